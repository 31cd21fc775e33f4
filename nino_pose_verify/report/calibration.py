"""A calibration as terminal text, as JSON and as calibration.yaml."""

import math
import shlex
from collections.abc import Iterable
from typing import Any

from nino_pose_verify import __version__
from nino_pose_verify.data.calibration_results import (
    CalibrationResult,
    CalibrationUncertainty,
    FitErrors,
    PoseUncertainty,
)
from nino_pose_verify.formats.result_folder import FORMAT_VERSION
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.report.document import finding_entry, json_ready, statistics_entry
from nino_pose_verify.report.tables import Table
from nino_pose_verify.report.terminal import finding_lines
from nino_pose_verify.settings.fields import RECORD_SETTINGS, Settings
from nino_pose_verify.settings.parameter_files import format_parameter_file
from nino_pose_verify.verdict.claims import fitted_frames
from nino_pose_verify.wording import DEG, MM, MS, Unit, paragraphs

CALIBRATION_FILE = "calibration.yaml"
_VALUES = (
    "mocap_in_reference",
    "gripper_in_body",
    "mocap_delay_s",
    "position_uncertainty_m",
    "orientation_uncertainty_deg",
)
#: What the file holds. The clock offset belongs to one recording, and is not among them.
SAVED_SETTINGS = (
    *_VALUES,
    *("level_within_deg", "mocap_units", "camera_on", "calibration_source", "calibrated_for"),
    *RECORD_SETTINGS,
)

#: A held-out error of this many times U is more than measurement noise.
_BEYOND_NOISE = 2
_CAMERA_SUSPECTS = (
    "Check that each picture is in its own posture's row, and camera_on, square_m, joint_units, "
    "the gripper frame and any frame that is kept."
)
_SUSPECTS = (
    "Check mocap_units, mocap_axes, mocap_quaternion_order, mocap_inverted and joint_units, the "
    "names of the body and the gripper frame, and any frame that is kept."
)


def suspects(result: CalibrationResult) -> str:
    """Say what to check after a poor fit that has no finding."""
    return _CAMERA_SUSPECTS if result.settings.camera_lens else _SUSPECTS


def is_usable(result: CalibrationResult) -> bool:
    """Return whether the fit is good, and no gross mistake was found behind it."""
    return not (result.poor_fit or result.findings)


def calibration_file(result: CalibrationResult) -> str:
    """Return the parameter file that the nodes and ``--config`` take."""
    return settings_file(result.settings, "calibrate", calibration_headline(result))


def settings_file(settings: Settings, command: str, headline: str, more: Iterable[str] = ()) -> str:
    """Return calibration.yaml as a command writes it, with ``more`` settings before the frames."""
    comments = [f"Made by nino-verify {command} {__version__}.", headline]
    comments.append("Poses are x, y, z in metres, then the quaternion x, y, z, w.")
    names = [*(name for name in more if name not in SAVED_SETTINGS), *SAVED_SETTINGS]
    return format_parameter_file(
        {name: getattr(settings, name) for name in names}, comments, settings.namespace
    )


def verify_command(result: CalibrationResult, arguments: Iterable[str], *, export: bool) -> str:
    """Return the command that verifies a new recording, which may have a mocap ``export``."""
    settings, words = result.settings, ["nino-verify", "verify", "NEW_TAKE"]
    if export:
        words += ["--mocap", "NEW_EXPORT"]
    if settings.mocap_clock_offset_s:
        words.append("--sync")
    words += arguments
    if settings.position_tolerance_m is None:
        words += ["--position-tolerance-m", "METRES"]
    if settings.orientation_tolerance_deg is None and result.residual.orientation_error_rad:
        words += ["--orientation-tolerance-deg", "DEGREES"]
    return shlex.join(words)


def frames_entries(result: CalibrationResult) -> dict[str, Any]:
    """Return a document's entries for the values and for their uncertainty."""
    settings = result.settings
    return {
        "calibration": {
            "source": "fitted" if settings.calibration.is_fitted else "given",
            **{name: getattr(settings, name) for name in (*_VALUES, "mocap_clock_offset_s")},
        },
        "uncertainty": _uncertainty_entry(result.uncertainty),
    }


def calibration_document(result: CalibrationResult) -> dict[str, Any]:
    """Return the result in the types of strict JSON."""
    document = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "headline": calibration_headline(result),
        "poor_fit": not is_usable(result),
        **frames_entries(result),
        "pairs": result.pairs,
        "residual": errors_entry(result.residual),
        "held_out": errors_entry(result.held_out),
        "expected": errors_entry(result.expected),
        "findings": [finding_entry(finding) for finding in result.findings],
        "notes": result.notes,
        "settings": result.settings.as_dict(),
        "inputs": result.inputs,
    }
    return {name: json_ready(value) for name, value in document.items()}


def calibration_summary(result: CalibrationResult) -> str:
    """Return the outcome, the values with their uncertainty, the errors and what the fit hides."""
    if is_usable(result):
        blocks = [
            [calibration_headline(result)],
            frames_table(result).lines(),
            [*time_lines(result), _uncertainty_line(result)],
            _errors_table(result).lines(),
            _caveats(result),
        ]
    else:
        blocks = [
            [calibration_headline(result), "  The two sides disagree too much for a calibration."],
            finding_lines(result.findings) or [suspects(result)],
            _errors_table(result).lines(),
        ]
    return paragraphs(blocks)


def _uncertainty_entry(sure: CalibrationUncertainty) -> dict[str, Any]:
    return {
        "mocap_in_reference": _intervals_entry(sure.mocap_in_reference),
        "gripper_in_body": _intervals_entry(sure.gripper_in_body),
        "mocap_delay_s": sure.mocap_delay_s,
        "mocap_clock_offset_s": sure.mocap_clock_offset_s,
    }


def _intervals_entry(sure: PoseUncertainty | None) -> dict[str, Any] | None:
    if sure is None:
        return None
    return {"position_m": sure.position_m, "orientation_rad": sure.orientation_rad}


def errors_entry(errors: FitErrors) -> dict[str, Any]:
    """Return the errors of a fit as every document holds them."""
    return {
        "position_error_m": statistics_entry(errors.position_error_m),
        "orientation_error_rad": statistics_entry(errors.orientation_error_rad),
    }


def calibration_headline(result: CalibrationResult) -> str:
    """Return the outcome and the error that is left, on one line."""
    errors = [MM.amount(result.expected.position_error_m.rmse)]
    if result.expected.orientation_error_rad:
        errors.append(DEG.amount(result.expected.orientation_error_rad.rmse))
    outcome = "CALIBRATED" if is_usable(result) else "POOR FIT"
    return f"{outcome}  held-out rmse {' and '.join(errors)}, from {result.pairs} pairs of poses"


def frames_table(result: CalibrationResult) -> Table:
    """Return the two frames, each value with its interval."""
    rows = []
    for name in ("mocap_in_reference", "gripper_in_body"):
        X = Pose.from_values(getattr(result.settings, name))
        sure: PoseUncertainty | None = getattr(result.uncertainty, name)
        position = interval_cells(MM, X.position_m, sure.position_m if sure else None)
        rotation = interval_cells(
            DEG, X.as_rotation_vector_rad(), sure.orientation_rad if sure else None
        )
        rows.append([name if sure else f"{name} (kept)", "position (mm)", *position])
        if not sure or sure.orientation_rad:
            rows.append(["", "rotation vector (deg)", *rotation])
    return Table(["Frame", "+/- at 95%", "x", "y", "z"], rows, text_columns=2)


def interval_cells(
    unit: Unit, values: Iterable[float], intervals: tuple[float, ...] | None
) -> list[str]:
    """Return each value with its interval, to the second digit of the largest interval."""
    if not intervals:
        return [unit.fixed(value, 2) for value in values]
    largest = max(max(intervals) * unit.scale, 1e-3)
    decimals = max(1 - math.floor(math.log10(largest)), 0)
    return [
        f"{unit.fixed(value, decimals)} +/- {unit.fixed(interval, decimals)}"
        for value, interval in zip(values, intervals, strict=True)
    ]


def time_lines(result: CalibrationResult) -> list[str]:
    """Return the delay, and any clock offset."""
    settings, sure = result.settings, result.uncertainty
    if settings.camera_lens:
        return []
    delay = f"{MS.fixed(settings.mocap_delay_s, 1)} ms (not fitted)"
    if sure.mocap_delay_s is not None:
        delay = f"{interval_cells(MS, [settings.mocap_delay_s], (sure.mocap_delay_s,))[0]} ms"
    lines = [f"Delay: {delay}"]
    if sure.mocap_clock_offset_s is not None:
        lines.append(
            f"Clock offset: {settings.mocap_clock_offset_s:.4f} s +/- "
            f"{MS.amount(sure.mocap_clock_offset_s)}. It includes the delay and holds for this "
            "recording only, so it is not saved."
        )
    return lines


def _uncertainty_line(result: CalibrationResult) -> str:
    if lens := result.settings.camera_lens:
        return (
            "Lens, for {:g} by {:g} pixels: focal length {:.1f} and {:.1f}, centre {:.1f} and "
            "{:.1f}. It is saved with the frames, so leave the camera and its focus as they are."
        ).format(*lens)
    amounts = [MM.amount(result.settings.position_uncertainty_m)]
    if result.residual.orientation_error_rad:
        amounts.append(DEG.amount(math.radians(result.settings.orientation_uncertainty_deg)))
    return f"Uncertainty of a measurement (95%), apart from the frames: {' and '.join(amounts)}"


def _errors_table(result: CalibrationResult) -> Table:
    fits = {"held-out": result.expected}
    if result.robot_error:
        fits["residual of frames fitted alone"] = result.residual
    shifts = [("Position", MM, kind, fit.position_error_m) for kind, fit in fits.items()]
    turns = [("Orientation", DEG, kind, fit.orientation_error_rad) for kind, fit in fits.items()]
    rows = [
        [f"{name} ({unit.name})", kind, *unit.numbers([each.rmse, each.p95, each.max])]
        for name, unit, kind, each in (*shifts, *turns)
        if each
    ]
    return Table(["Error", "", "rmse", "p95", "max"], rows, text_columns=2)


def what_it_hides(settings: Settings) -> list[str]:
    """Say what a verdict on fitted frames can be, if any frame is fitted."""
    more = "A verdict with this file tests the motion only. For a full PASS, survey the frames."
    return [f"{fitted_frames(settings)} {more}"] * settings.calibration.is_fitted


def _caveats(result: CalibrationResult) -> list[str]:
    lines = what_it_hides(result.settings)
    noise_m = result.settings.position_uncertainty_m
    is_beyond = result.expected.position_error_m.p95 > _BEYOND_NOISE * max(noise_m, 1e-4)
    if is_beyond and not result.settings.camera_lens:
        lines.append(
            "The error is larger than the measurement's uncertainty. The rest is the robot's own, "
            "or a distortion of the measured volume: 'nino-verify verify' looks for its cause."
        )
    return lines
