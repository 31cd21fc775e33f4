"""nino-verify doctor."""

from __future__ import annotations

import argparse
import shlex
from typing import TYPE_CHECKING

from nino_pose_verify.cli import console, options
from nino_pose_verify.cli.help import Help
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import claim_folder, save_text
from nino_pose_verify.report.exit_status import EXIT_DONE, EXIT_FAIL
from nino_pose_verify.settings import fields as groups
from nino_pose_verify.settings.kinds import Spec, number

if TYPE_CHECKING:
    from collections.abc import Callable

    from nino_pose_verify.data.recording import Recording
    from nino_pose_verify.doctor import Examination, LiveFacts


_DURATION = Spec("duration_s", 5.0, number(0.5, 120), "", "how long to listen to the live system")

HELP = Help(
    "Check a recording or the live system before you trust it: frames, topics, rates, clocks and "
    "units. Each problem comes with its remedy, and you get a file of settings to start from.",
    {
        "A bag": "doctor run/bag --out lab",
        "Pictures of a printed board": "doctor postures.csv --board boards/board.yaml",
        "The live system, while you move the gripper": "doctor --duration-s 15 --out lab",
    },
    "--out --config --duration-s --gripper-frame --reference-frame --robot-model --board "
    "--camera-topic --mocap --mocap-topic --mocap-body",
    "Exit status: 0 no failure, 1 a failure, 2 bad input.",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "input", nargs="?", metavar="INPUT", help="a bag or a table; without one, the live system"
    )
    options.add_mocap_file(parser)
    parser.add_argument(_DURATION.flag, metavar="NUMBER", help=f"{_DURATION.help} (default: 5)")
    options.add_out(parser, "a parameter file to start from")
    options.add_json(parser)
    options.add_settings(parser, (*options.FOR_A_FIT, groups.SAMPLING, "min_coverage"))


def run(args: argparse.Namespace) -> int:
    """Examine the input. The status is 1 if any line is a failure."""
    from nino_pose_verify.report import doctor as report
    from nino_pose_verify.report.next_step import LAB_LAUNCH

    folder = claim_folder(args.out, [report.STARTER_FILE]) if args.out else None
    examination = _examine(args, options.each_gripper(args))
    starter = report.starter_file(examination)
    if folder:
        save_text(folder / report.STARTER_FILE, starter)
    if args.json:
        console.say_json(report.doctor_document(examination))
    else:
        console.say(report.doctor_text(examination))
        if folder:
            console.say(f"A parameter file to start from: {folder / report.STARTER_FILE}")
            if args.input is None and not examination.count("failure"):
                argument = shlex.quote(f"config:={folder / report.STARTER_FILE}")
                console.say(f"Read it, and then run: {LAB_LAUNCH} {argument} auto_calibrate:=true")
        elif not args.config:
            console.say(f"\nSave this, or add --out DIR, and give it with --config:\n\n{starter}")
    return EXIT_FAIL if examination.count("failure") else EXIT_DONE


def _examine(args: argparse.Namespace, grippers: list[groups.Settings]) -> Examination:
    from nino_pose_verify.doctor import examine
    from nino_pose_verify.formats.inputs import both_sides, with_model

    if args.input is None:
        heard, live = _listen(args, grippers)
        return examine(lambda each: ([with_model(heard(each), each)], None), grippers, live)
    with console.progress_bar("Reading") as progress:
        return examine(
            lambda each: both_sides(args.input, each, args.mocap, progress, every_topic=True),
            grippers,
        )


def _listen(
    args: argparse.Namespace, grippers: list[groups.Settings]
) -> tuple[Callable[[groups.Settings], Recording], LiveFacts]:
    if args.mocap:
        raise InputError("--mocap goes with a recording. Give that as INPUT.")
    duration_s = _DURATION.convert(args.duration_s)
    try:
        from nino_pose_verify.nodes.graph_probe import probe_graph
    except ImportError as error:
        raise InputError(
            f"examining the live system needs ROS 2 ({error}). "
            "Source its setup.bash, or give a recording as INPUT."
        ) from None
    console.warn(f"listening for {duration_s:g} s. Move each gripper meanwhile, one at a time.")
    return probe_graph(grippers, duration_s)
