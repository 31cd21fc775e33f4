"""nino-verify doctor."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from nino_pose_verify.cli import console, options
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import claim_folder
from nino_pose_verify.report.exit_status import EXIT_DONE, EXIT_FAIL
from nino_pose_verify.settings import fields as groups
from nino_pose_verify.settings.kinds import Spec, number

if TYPE_CHECKING:
    from nino_pose_verify.data.recording import Recording
    from nino_pose_verify.doctor import Examination, LiveFacts

_DURATION = Spec("duration_s", 5.0, number(0.5, 120), "", "how long to listen to the live system")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "input", nargs="?", metavar="INPUT", help="a bag or a table; without one, the live system"
    )
    options.add_mocap_file(parser)
    parser.add_argument(_DURATION.flag, metavar="NUMBER", help=f"{_DURATION.help} (default: 5)")
    options.add_out(parser, "a parameter file to start from")
    options.add_json(parser)
    options.add_settings(parser, (groups.SAMPLING, groups.SOURCE, *groups.ROBOT_SOURCE))


def run(args: argparse.Namespace) -> int:
    """Examine the input. The status is 1 if any line is a failure."""
    from nino_pose_verify.report import doctor as report

    folder = claim_folder(args.out, [report.STARTER_FILE]) if args.out else None
    examination = _examine(args, options.settings_from(args))
    starter = report.starter_file(examination)
    if folder:
        (folder / report.STARTER_FILE).write_text(starter, encoding="utf-8")
    if args.json:
        console.say_json(report.doctor_document(examination))
    else:
        console.say(report.doctor_text(examination))
        if folder:
            console.say(f"A parameter file to start from: {folder / report.STARTER_FILE}")
        elif not args.config:
            console.say(f"\nSave this, or add --out DIR, and give it with --config:\n\n{starter}")
    return EXIT_FAIL if examination.count("failure") else EXIT_DONE


def _examine(args: argparse.Namespace, settings: groups.Settings) -> Examination:
    from nino_pose_verify.doctor import examine
    from nino_pose_verify.formats.inputs import input_chunks, with_model

    if args.input is None:
        recording, live = _listen(args, settings)
        return examine([with_model(recording, settings)], None, settings, live)
    with console.progress_bar("Reading") as progress:
        chunks = input_chunks(args.input, settings, progress, every_topic=True)
        separate = input_chunks(args.mocap, settings, robot=False) if args.mocap else None
        return examine(chunks, separate, settings)


def _listen(args: argparse.Namespace, settings: groups.Settings) -> tuple[Recording, LiveFacts]:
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
    console.warn(f"listening to the live system for {duration_s:g} s. Move the gripper meanwhile.")
    return probe_graph(settings, duration_s)
