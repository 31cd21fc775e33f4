"""nino-verify calibrate."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from nino_pose_verify.cli import console, options
from nino_pose_verify.formats.output import claim_folder
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings import fields as groups
from nino_pose_verify.settings.kinds import specs

if TYPE_CHECKING:
    from nino_pose_verify.calibration import CalibrationResult

_SHOWN = (
    *("reference_frame", "gripper_frame", "max_tf_gap_s"),
    *(groups.ROBOT, groups.SOURCE, groups.READING, groups.TABLES, groups.CALIBRATION),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "input", metavar="INPUT", help="a bag, a pose table, a posture table or a sampler recording"
    )
    options.add_mocap_file(parser)
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="NAME",
        help="do not fit mocap_in_reference, gripper_in_body or mocap_delay_s; may be repeated",
    )
    options.add_out(parser, "calibration.yaml")
    options.add_json(parser)
    options.add_settings(parser, _SHOWN)


def run(args: argparse.Namespace) -> int:
    """Fit the calibration, and write or print it."""
    from nino_pose_verify.api import calibrate
    from nino_pose_verify.report import calibration as report

    keep = [name.strip().replace("-", "_") for names in args.keep for name in names.split(",")]
    settings = options.settings_from(args)
    path = None
    if args.out:
        path = claim_folder(args.out, [report.CALIBRATION_FILE]) / report.CALIBRATION_FILE
    with console.progress_bar("Reading") as progress:
        result = calibrate(args.input, settings, mocap=args.mocap, keep=keep, progress=progress)
    usable = report.is_usable(result)
    if path and usable:
        with path.open("x", encoding="utf-8") as file:
            file.write(report.calibration_file(result))
    for note in result.notes:
        console.warn(note)
    if args.json:
        console.say_json(report.calibration_document(result))
    else:
        console.say(f"{report.calibration_summary(result)}\n\n{_ending(args, result, path)}")
    return console.EXIT_DONE if usable else console.EXIT_INCONCLUSIVE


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
    from nino_pose_verify.report.calibration import SAVED_SETTINGS

    words = [
        "nino-verify",
        "verify",
        "NEW_TAKE",
        *(["--mocap", "NEW_EXPORT"] if args.mocap else []),
    ]
    if result.settings.mocap_clock_offset_s:
        words.append("--sync")
    for path in (*args.config, file):
        words += ["--config", str(path)]
    for name, spec in specs(Settings).items():
        value = getattr(args, name)
        if value is not None and name not in (*SAVED_SETTINGS, "mocap_clock_offset_s"):
            words += [spec.flag, *(value if isinstance(value, list) else [value])]
    if result.settings.position_tolerance_m is None:
        words += ["--position-tolerance-m", "METRES"]
    if result.settings.orientation_tolerance_deg is None and result.residual.orientation_error_rad:
        words += ["--orientation-tolerance-deg", "DEGREES"]
    return shlex.join(words)
