"""nino-verify survey."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from nino_pose_verify.cli import console, options
from nino_pose_verify.cli.help import Help
from nino_pose_verify.formats.output import claim_folder, save_text
from nino_pose_verify.report.exit_status import EXIT_DONE
from nino_pose_verify.settings.fields import CALIBRATION_CONTEXT, CAMERA, READING

if TYPE_CHECKING:
    from nino_pose_verify.data.survey_results import SurveyResult

_BODY = ("mocap_body", "mocap_topic", "mocap_frame")
_SHOWN = (
    *("namespace", "reference_frame", "gripper_frame", "tool_in_gripper", "tf_topic"),
    *(*_BODY, "mocap_origin_frame", "mocap_base_body", "mocap_base_topic", "max_gap_s"),
    *("max_tf_gap_s", CAMERA, READING, "sheet", "mocap_sheet", "columns", "mocap_columns"),
    *("table_kind", "time_units", "angle_units", "euler_order", "mocap_in_reference"),
    *("gripper_in_body", "position_uncertainty_m", "orientation_uncertainty_deg"),
    "calibrated_for",
)
_INPUTS = (
    *("points", "touches", "probe", "points_uncertainty_m"),
    *("rests", "rests_uncertainty_m", "rests_uncertainty_deg"),
    *("pivot", "bar", "bar_bodies", "bar_length_m"),
)

HELP = Help(
    "Measure how the marker or board sits on the gripper, where the instrument's origin is, or "
    "how good the instrument is, without trusting the robot's joints. A PASS of the pose rests on "
    "such frames. Give one or more of --rests, --points, --pivot and --bar.",
    {
        "The mount, from a table of the gripper at rest in known poses": (
            "survey --rests rests.csv --out lab"
        ),
        "The origin, from points that are known to 0.5 mm": (
            "survey --points points.csv --points-uncertainty-m 0.0005 --out lab"
        ),
    },
    "--rests --rests-uncertainty-m --points --points-uncertainty-m --pivot --bar --bar-length-m "
    "--mocap-body --board --config --out",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    add = parser.add_argument_group(
        "the marker's mount, from the gripper at rest in a known pose",
        "With the instrument's origin on the robot's, this is all that a full PASS needs.",
    ).add_argument
    add(
        "--rests",
        metavar="TABLE",
        help="find the mount from a row for each rest: known_x_mm, ... and measured_x_m, ...",
    )
    add(
        "--rests-uncertainty-m",
        metavar="METRES",
        type=float,
        help="how far the gripper may be from a known position, at 95%% (default: 0.001)",
    )
    add(
        "--rests-uncertainty-deg",
        metavar="DEGREES",
        type=float,
        help="the same for its orientation (default: 0.5)",
    )
    add = parser.add_argument_group("the origin, from three or more known points").add_argument
    add(
        "--points",
        metavar="TABLE",
        help="find the origin from a row for each point: known_x_mm, ... and measured_x_mm, ...",
    )
    add(
        "--touches",
        metavar="RECORDING",
        help="measure the points here instead: a rest on each in turn",
    )
    add("--probe", metavar="NAME", default="", help="the body, topic or frame that touches them")
    add(
        "--points-uncertainty-m",
        metavar="METRES",
        type=float,
        help="how far the marker may be from a known position, at 95%% (default: 0.001)",
    )
    add = parser.add_argument_group("the tool centre, by pivoting").add_argument
    add(
        "--pivot",
        metavar="RECORDING",
        help="find the tool centre from the gripper as it tilts on its tip",
    )
    add = parser.add_argument_group("the instrument's own error, from a rigid bar").add_argument
    add(
        "--bar",
        metavar="RECORDING",
        help="find the instrument's error from a rigid bar that is swept through the volume",
    )
    add(
        "--bar-bodies",
        nargs=2,
        metavar=("A", "B"),
        default=(),
        help="the bar's ends, among several bodies",
    )
    add(
        "--bar-length-m",
        metavar="METRES",
        type=float,
        help="the true distance between the bar's ends",
    )
    options.add_out(parser, "survey.yaml")
    options.add_json(parser)
    options.add_settings(parser, _SHOWN)


def run(args: argparse.Namespace) -> int:
    """Survey the parts that are given, and write or print them."""
    from nino_pose_verify.api import survey
    from nino_pose_verify.report import survey as report

    inputs = {name: getattr(args, name) for name in _INPUTS}
    with console.progress_bar("Reading") as progress:
        result = survey(options.settings_from(args), **inputs, progress=progress)
    path, text = Path(report.SURVEY_FILE), report.survey_file(result)
    saved = f"No file was written. --out DIR saves this as {path}:\n{text}"
    if args.out:
        path = claim_folder(args.out, [path.name]) / path
        save_text(path, text)
        saved = f"Saved: {path}"
    for note in result.notes:
        console.warn(note)
    command = _calibrate_command(args, result, path)
    if args.json:
        console.say_json({**report.survey_document(result), "next": command})
    else:
        console.say(f"{report.survey_summary(result)}\n\n{saved}\nNext: {command}")
    return EXIT_DONE


def _calibrate_command(args: argparse.Namespace, result: SurveyResult, file: Path) -> str:
    """Return the command that fits the rest, with what the file does not hold."""
    held = {*result.saved, *(result.settings.made_for.keys() & CALIBRATION_CONTEXT)}
    # Only in these parts is the chosen body sure to be the gripper's.
    dropped = held if result.pivot or result.rests else {*held, *_BODY}
    words = ["nino-verify", "calibrate", "TAKE", *options.flags_again(args, [file], dropped)]
    for name in result.settings.calibration.surveyed:
        words += ["--keep", name]
    return shlex.join([*words, "--out", str(file.parent) if args.out else "DIR"])
