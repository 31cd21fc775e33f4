"""The docs' commands, and the files that a reader would bring to them."""

import re
import shlex
from pathlib import Path

import corrected_arm
import numpy as np
import survey_samples as survey
from scenarios import bag, edge, mocap, robot_times, wander

from nino_pose_verify.cli.main import main
from nino_pose_verify.data.recording import PoseStream, Recording
from nino_pose_verify.formats.bags.writer import write_bag
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.tf_edge import Transforms

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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


def _export():
    survey.write_table("take.csv", hand=survey.pivoting(np.random.default_rng(0)))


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
    origin = map(str, (*survey.P_WM, *survey.R_WM.as_quat()))
    assert main(["simulate", "--out", "take", "--true-mocap-in-reference", *origin]) == 0


def _tags():
    """A camera at 30 Hz, whose frame is no part of the robot's tree, sees a tag on the hand."""
    seen = mocap(wander, robot_times(30, 30), noise_m=0.001)
    X_CW = Pose.from_euler((0.1, 0.3, 0.2), (1.7, 0.1, 1.4), "sxyz")
    X = X_CW @ Pose(seen.position, seen.quaternion) @ Pose((0.02, 0, 0.04))
    tag = Transforms(
        "camera_optical_frame", "tag36h11:0", seen.stamps_ns, X.position_m, X.quaternion_xyzw
    )
    write_bag("tags_bag", bag([edge(wander, robot_times(30, 50)), tag]))


_ASSUMED = {
    "files.md": _export,
    "kinematics.md": lambda: corrected_arm.write(Path("better")),
    "launch.md": lambda: main(["simulate", "--out", "."]),
    "mocap.md": _tags,
    "survey.md": _surveys,
}
