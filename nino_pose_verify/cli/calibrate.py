"""nino-verify calibrate."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from nino_pose_verify.cli import console, options
from nino_pose_verify.formats.output import claim_folder, save_text
from nino_pose_verify.report.exit_status import EXIT_DONE, EXIT_INCONCLUSIVE

if TYPE_CHECKING:
    from nino_pose_verify.calibration import CalibrationResult


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "input", metavar="INPUT", help="a bag, a pose table, a posture table or a sampler recording"
    )
    options.add_mocap_file(parser)
    options.add_keep(parser)
    options.add_out(parser, "calibration.yaml")
    options.add_json(parser)
    options.add_settings(parser, options.FOR_A_FIT)


def run(args: argparse.Namespace) -> int:
    """Fit the calibration, and write or print it."""
    from nino_pose_verify.api import calibrate
    from nino_pose_verify.report import calibration as report

    keep = options.names_in(args.keep)
    settings = options.settings_from(args)
    path = None
    if args.out:
        path = claim_folder(args.out, [report.CALIBRATION_FILE]) / report.CALIBRATION_FILE
    with console.progress_bar("Reading") as progress:
        result = calibrate(args.input, settings, mocap=args.mocap, keep=keep, progress=progress)
    usable = report.is_usable(result)
    if path and usable:
        save_text(path, report.calibration_file(result))
    for note in result.notes:
        console.warn(note)
    if args.json:
        console.say_json(report.calibration_document(result))
    else:
        console.say(f"{report.calibration_summary(result)}\n\n{_ending(args, result, path)}")
    return EXIT_DONE if usable else EXIT_INCONCLUSIVE


def _ending(args: argparse.Namespace, result: CalibrationResult, path: Path | None) -> str:
    from nino_pose_verify.report.calibration import CALIBRATION_FILE, calibration_file, is_usable

    if not is_usable(result):
        return (
            "No file was written.\nNext: correct the mistake and calibrate again. If there is "
            "none, 'nino-verify verify --fit' looks for a fault in the robot."
        )
    saved = f"Saved: {path}"
    if path is None:
        saved = f"No file was written. --out DIR saves this as {CALIBRATION_FILE}:\n"
        saved += calibration_file(result)
    return f"{saved}\nNext: {_verify_command(args, result, path or Path(CALIBRATION_FILE))}"


def _verify_command(args: argparse.Namespace, result: CalibrationResult, file: Path) -> str:
    """Return the command that verifies another recording, with what the file does not hold."""
    from nino_pose_verify.report.calibration import SAVED_SETTINGS, verify_command

    words = options.flags_again(args, file, (*SAVED_SETTINGS, "mocap_clock_offset_s"))
    return verify_command(result, words, export=bool(args.mocap))
