"""nino-verify calibrate."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from nino_pose_verify.cli import console, options
from nino_pose_verify.cli.help import Help
from nino_pose_verify.formats.output import claim_folder, save_text
from nino_pose_verify.report.exit_status import EXIT_DONE, EXIT_INCONCLUSIVE

if TYPE_CHECKING:
    from nino_pose_verify.calibration import CalibrationResult

HELP = Help(
    "Fit where the instrument's origin is, how the marker or board sits on the gripper, and how "
    "late the measurements are. 'verify --config' takes the file. Frames that are fitted to the "
    "robot show that it moves as it says, but not that it is where it says: 'survey' is for that.",
    {
        "A bag in which the gripper turns about several axes": (
            "calibrate run/bag --gripper-frame r_gripper --out rig"
        ),
        "Pictures of a printed board": "calibrate postures.csv --board boards/board.yaml --out rig",
    },
    "--out --config --gripper-frame --reference-frame --robot-model --board --mocap --mocap-topic "
    "--mocap-body --mocap-units --mocap-axes --keep",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument("input", metavar="INPUT", help="a table, a bag or a live run's folder")
    options.add_mocap_file(parser)
    options.add_keep(parser)
    options.add_out(parser, "calibration.yaml")
    options.add_json(parser)
    options.add_settings(parser, options.FOR_A_FIT)


def run(args: argparse.Namespace) -> int:
    """Fit the calibration, and write or print it."""
    from nino_pose_verify.api import calibrate
    from nino_pose_verify.report import calibration as report
    from nino_pose_verify.report.grippers import in_turn, of_grippers
    from nino_pose_verify.report.reading import brief_notes

    keep, settings = options.names_in(args.keep), options.all_grippers(args, args.input)
    path = None
    if args.out:
        path = claim_folder(args.out, [report.CALIBRATION_FILE]) / report.CALIBRATION_FILE
    with console.progress_bar("Reading") as progress:
        found = calibrate(args.input, settings, mocap=args.mocap, keep=keep, progress=progress)
    results = found if isinstance(found, dict) else {"": found}
    usable = all(map(report.is_usable, results.values()))
    text = "".join(map(report.calibration_file, results.values())) * usable
    if path and usable:
        save_text(path, text)
    console.warn_of_each({name: brief_notes(each.notes) for name, each in results.items()})
    if args.json:
        console.say_json(
            of_grippers({n: report.calibration_document(r) for n, r in results.items()})
        )
    else:
        said = in_turn({name: report.calibration_summary(each) for name, each in results.items()})
        console.say(f"{said}\n\n{_ending(args, next(iter(results.values())), text, path)}")
    return EXIT_DONE if usable else EXIT_INCONCLUSIVE


def _ending(
    args: argparse.Namespace, result: CalibrationResult, text: str, path: Path | None
) -> str:
    from nino_pose_verify.report.calibration import CALIBRATION_FILE

    if not text:
        return (
            "No file was written.\nNext: correct the mistake and calibrate again. If there is "
            "none, 'nino-verify verify --fit' looks for a fault in the robot."
        )
    saved = f"Saved: {path}"
    if path is None:
        saved = f"No file was written. --out DIR saves this as {CALIBRATION_FILE}:\n"
        saved += text
    return f"{saved}\nNext: {_verify_command(args, result, path or Path(CALIBRATION_FILE))}"


def _verify_command(args: argparse.Namespace, result: CalibrationResult, file: Path) -> str:
    """Return the command that verifies another recording, with what the file does not hold."""
    from nino_pose_verify.report.calibration import SAVED_SETTINGS, verify_command

    words = options.flags_again(args, [file], (*SAVED_SETTINGS, "mocap_clock_offset_s"))
    return verify_command(result, words, export=bool(args.mocap))
