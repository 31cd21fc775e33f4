"""nino-verify simulate: a bag of the simulated robot, and the settings to verify it with."""

import argparse
import shlex
import shutil

from nino_pose_verify.cli.console import say
from nino_pose_verify.cli.help import Help
from nino_pose_verify.cli.options import add_out, add_settings, given_values
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import all_or_none, claim_folder, write_text
from nino_pose_verify.report.exit_status import EXIT_DONE
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import specs
from nino_pose_verify.settings.parameter_files import format_parameter_file
from nino_pose_verify.sim.faults import KINDS
from nino_pose_verify.sim.settings import SimSettings

BAG, SETTINGS_FILE, TABLE_FILE = "bag", "settings.yaml", "mocap.csv"
MAX_MESSAGES = 2_000_000

HELP = Help(
    "Write a bag of a simulated robot and its measurements, and the settings to verify it with.",
    {
        "A sound robot": "simulate --out run",
        "One whose elbow is 3 degrees off": "simulate --fault joint_offset:r_elbow:3 --out bent",
    },
    "--out --fault --duration-s --motion --measured-by --flaw-scale --lab --seed --true-model "
    "--true-gripper-link",
    f"Kinds of fault: {', '.join(KINDS)}.",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_out(parser, f"{BAG}/ and {SETTINGS_FILE}", required=True)
    parser.add_argument(
        "--mocap-table", action="store_true", help=f"also write mocap as {TABLE_FILE}, from time 0"
    )
    add_settings(parser, settings_class=SimSettings)


def run(args: argparse.Namespace) -> int:
    """Write the run, and print the command that verifies it."""
    from nino_pose_verify.formats.bags.writer import write_bag
    from nino_pose_verify.geometry.arrays import NS_PER_S
    from nino_pose_verify.sim.camera import BOARD_FILES
    from nino_pose_verify.sim.mocap import write_table
    from nino_pose_verify.sim.simulator import Simulator

    given = given_values(args, SimSettings, Settings)
    settings = SimSettings(**{name: given[name] for name in given.keys() & specs(SimSettings)})
    wants_table = args.mocap_table or settings.needs_table
    if wants_table and (
        settings.measured_by == "camera"
        or settings.has_base_body
        or settings.second_gripper_link
        or settings.mocap_output == "tf"
    ):
        raise InputError(
            "the mocap table holds one body's topic. Leave out other bodies, tf and the camera."
        )
    simulator = Simulator(settings)
    if simulator.duration_s * max(settings.tf_rate_hz, settings.mocap_rate_hz) > MAX_MESSAGES:
        raise InputError(
            f"that makes over {MAX_MESSAGES:,} messages a topic. Lower duration_s or the rates."
        )
    folder = claim_folder(
        args.out,
        [
            BAG,
            SETTINGS_FILE,
            TABLE_FILE,
            *(p.name for p in BOARD_FILES.values() if settings.measured_by == "camera"),
        ],
    )
    recording = simulator.recording()
    values = simulator.true_settings() | simulator.settings.judged
    boards = {name: path for name, path in BOARD_FILES.items() if name in values}
    values |= {name: path.name for name, path in boards.items()}
    command = ["nino-verify", "verify", str(folder / BAG), "--config", str(folder / SETTINGS_FILE)]
    if wants_table:
        stream = recording.streams[0]
        zero_ns = int(stream.stamps_ns[0]) if len(stream) else simulator.start_ns
        offset = f"{-zero_ns / NS_PER_S:.6f}"
        command += ["--mocap", str(folder / TABLE_FILE), "--mocap-clock-offset-s", offset]
        values["euler_order"] = stream.euler and stream.euler.order
    comments = ["The simulated run's true frames and calibration. They correct none of its faults."]
    comments += recording.notes
    text = format_parameter_file(values, comments)
    if settings.second_gripper_link:
        second = simulator.true_settings(1) | settings.judged
        text = format_parameter_file(values, comments, "first") + format_parameter_file(
            second, (), "second"
        )
    with all_or_none(folder) as draft:
        write_bag(draft / BAG, recording)
        write_text(draft / SETTINGS_FILE, text)
        for path in boards.values():
            shutil.copyfile(path, draft / path.name)
        if wants_table:
            write_table(draft / TABLE_FILE, stream, zero_ns)

    faults = f"with the faults {', '.join(settings.fault)}" if settings.fault else "without faults"
    say(f"Simulated {simulator.duration_s:.1f} s {faults}, into {folder}.")
    for note in recording.notes:
        say(note)
    if settings.flaw_scale:
        say(simulator.true_errors().sentence())
    say(f"Next: {shlex.join(command)}")
    return EXIT_DONE
