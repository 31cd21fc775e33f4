"""The docs' commands, and the files that a reader would bring to them."""

import re
import shlex
from pathlib import Path

import numpy as np
import survey_samples as survey

from bench import camera_lab
from nino_pose_verify import Settings
from nino_pose_verify.cli.main import main
from nino_pose_verify.data.recording import PoseStream, Recording
from nino_pose_verify.formats.bags.writer import write_bag
from nino_pose_verify.formats.inputs import with_model
from nino_pose_verify.live.run_folder import RunFolder
from nino_pose_verify.live.verification import Verification
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
LIMITS = {
    "position_tolerance_m": 0.005,
    "orientation_tolerance_deg": 2,
    "pose_convention": "rep103",
}
LIVE_DOCTOR = ["nino-verify", "doctor", "--duration-s", "15", "--out", "lab"]


def blocks(page, language=r"\w*"):
    fenced = re.findall(r"^```(\w*\n)(.*?)^```$", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    return [text for kind, text in fenced if re.fullmatch(f"{language}\n", kind)]


def commands(page, program, language=r"\w*"):
    """Return each command's words, and the exit status that its comment gives."""
    lines = "".join(blocks(page, language)).replace("\\\n", " ").splitlines()
    return [
        (shlex.split(line, comments=True), int(line.partition("# exits with ")[2] or 0))
        for line in lines
        if line.startswith(f"{program} ")
    ]


def lay_out(page):
    """Write the files that the page shows under their names, and those that it assumes."""
    for text in blocks(page):
        if named := re.match(r"# (\w+\.\w+)\n", text):
            Path(named[1]).write_text(text)
    _ASSUMED.get(page.name, lambda: None)()


def _surveys():
    rng = np.random.default_rng(0)
    left, right = survey.sweeping(rng)
    survey.write_table("known.csv", False, known=(survey.POINTS, None))
    for name, bodies in {
        "touches_bag": {"wand": survey.touching(rng, survey.in_mocap(survey.POINTS))},
        "pivot_bag": {"hand": survey.pivoting(rng)},
        "bar_bag": {"left": left, "right": right},
    }.items():
        streams = []
        for body, (p, R) in bodies.items():
            stamps_ns = 10**18 + np.arange(len(p)) * (10**9 // survey.RATE_HZ)
            q = np.tile([0.0, 0, 0, 1], (len(p), 1)) if R is None else R.as_quat()
            streams.append(PoseStream(stamps_ns, p, q, f"/vrpn/{body}/pose"))
        write_bag(name, Recording("", "bag", (), streams))


def _pictures():
    """Two sittings before a webcam."""
    lab = camera_lab.Lab(camera_lab.Arm(1.0))
    for name, seed in (("first", 0), ("second", 1)):
        lab.record(name, 24, seed)
    Path("first/robot.urdf").rename("robot.urdf")


def live_run():
    """What a launch leaves of a robot whose elbow is off."""
    simulator = Simulator(SimSettings(fault="joint_offset:r_elbow:6", duration_s=20))
    settings = Settings(**simulator.true_settings(), **LIMITS, output_dir="runs")
    folder = RunFolder(settings, "pose_verifier", is_run=True)
    run = Verification(settings, folder, Pipeline(settings, live=True))
    run.add(with_model(simulator.recording(), settings))
    run.conclude()
    run.journal.close()


_ASSUMED = {
    "camera.md": _pictures,
    "calibration.md": _surveys,
    "identify.md": live_run,
    "ros.md": lambda: main(["simulate", "--out", "."]),
}
