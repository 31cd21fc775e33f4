"""nino-verify identify."""

import argparse

from nino_pose_verify.cli import console, options
from nino_pose_verify.cli.help import Help
from nino_pose_verify.errors import InputError
from nino_pose_verify.paths import user_path
from nino_pose_verify.report.exit_status import EXIT_DONE, EXIT_INCONCLUSIVE
from nino_pose_verify.settings.fields import VERDICT

HELP = Help(
    "Fit the robot's own flaws, such as joint zeros, link lengths and sag, and write a corrected "
    "model. It needs a robot model, and the joint positions with each measurement.",
    {
        "Pictures of a printed board": (
            "identify postures.csv --board boards/board.yaml --robot-model robot.urdf "
            "--gripper-frame hand --out corrected"
        ),
        "A bag, whose frames are known and stay as they are": (
            "identify run/bag --config run/settings.yaml "
            "--keep mocap_in_reference,gripper_in_body --out corrected"
        ),
    },
    "--out --config --robot-model --dh-convention --gripper-frame --reference-frame "
    "--position-uncertainty-m --board --mocap --keep --without --details",
    "Exit status: 0 a better model, 2 bad input, 3 no gain or no fit.",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a live run's folder, or a bag or a table with joints; several are fitted together",
    )
    parser.add_argument(
        "--mocap",
        action="append",
        metavar="FILE",
        help=f"{options.MOCAP_HELP}; once for each INPUT, in their order",
    )
    options.add_keep(parser)
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        metavar="GROUP",
        help="do not fit zeros, geometry, compliance, backlash, gear_ratio or harmonics; "
        "may be repeated",
    )
    options.add_out(parser, "the corrected model, its calibration and the report", required=True)
    options.add_details(parser)
    options.add_json(parser)
    options.add_settings(parser, (*options.FOR_BOTH_SIDES, VERDICT, "test_conditions"))


def run(args: argparse.Namespace) -> int:
    """Identify the robot, write the files, and say what was gained."""
    from nino_pose_verify.api import identify
    from nino_pose_verify.report.identify.document import identification_document
    from nino_pose_verify.report.identify.terminal import identification_summary
    from nino_pose_verify.report.reading import brief_notes

    if not args.out:
        raise InputError("--out is empty. Give the folder for the corrected model.")
    with console.progress_bar("Reading") as progress:
        found = identify(
            args.inputs,
            options.all_grippers(args, args.inputs[-1]),
            mocap=args.mocap,
            keep=options.names_in(args.keep),
            without=options.names_in(args.without),
            out=args.out,
            progress=progress,
        )
    results = found if isinstance(found, dict) else {"": found}
    shown = list if args.details else brief_notes
    console.warn_of_each({name: shown(each.notes) for name, each in results.items()})
    if args.json:
        console.say_json(identification_document(results))
    else:
        console.say(identification_summary(results, user_path(args.out), details=args.details))
    return EXIT_DONE if all(each.improved for each in results.values()) else EXIT_INCONCLUSIVE
