"""What someone needs to know to repeat a test, as labelled lines."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timezone
from pathlib import Path
from typing import Any

from nino_pose_verify import __version__
from nino_pose_verify.data.results import Judged, VerificationResult
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.remarks.instruments import words_for
from nino_pose_verify.report.terminal import sample_noun
from nino_pose_verify.settings.calibration import IDENTITY
from nino_pose_verify.settings.fields import Settings
from nino_pose_verify.settings.kinds import changed_values
from nino_pose_verify.settings.parameter_files import format_parameter_file
from nino_pose_verify.wording import DEG, MM, MS, Unit, title, words

#: Earlier stamps than 2000 count from the start of a simulation or of an export.
_EARLIEST_DATE_S = 946_684_800
_LONGEST_INPUT = 400

_INVERTED = {"none": "", "pose": ", pose inverted", "rotation": ", rotation inverted"}
_INPUTS = {"mocap": "Measured file", "mocap_source": "Measured poses", "robot": "Reported poses"}


def instrument_name(result: VerificationResult) -> str:
    """Return what has measured, as a sentence names it."""
    return words_for(result.rows.run_info.instrument)["@instrument"]


def record(result: VerificationResult) -> dict[str, dict[str, str]]:
    """Return groups of labelled lines."""
    return {
        "Test": _test(result),
        "Frames and conventions": _conventions(result),
        "Calibration": _calibration(result),
    }


def changed_settings(settings: Settings) -> str:
    """Return a parameter file of the settings that are not at their default, if there are any."""
    changed = changed_values(settings)
    return format_parameter_file(changed) if changed else ""


def recorded_at(result: VerificationResult) -> str:
    """Return the date of the first sample, or nothing if its clock has none."""
    return date_of(int(result.rows.stamps_ns[0]) if len(result.rows) else 0)


def caption(result: VerificationResult) -> dict[str, str]:
    """Return who tested which robot, and when."""
    settings, recorded = result.settings, recorded_at(result)
    return {
        "Date": f"{date.today():%Y-%m-%d}" + f"; recorded {recorded}" * bool(recorded),
        "Author": settings.author or "not stated (--author)",
        "Robot": settings.robot_name
        or Path(settings.robot_model).name
        or "not stated (--robot-name)",
    }


def date_of(stamp_ns: int) -> str:
    """Return a stamp as a date and a time, or nothing if its clock has none."""
    if (start_s := stamp_ns // NS_PER_S) < _EARLIEST_DATE_S:
        return ""
    return f"{datetime.fromtimestamp(start_s, timezone.utc):%Y-%m-%d %H:%M} UTC"


def _test(result: VerificationResult) -> dict[str, str]:
    settings = result.settings
    inputs = {_INPUTS.get(n, title(n)): _text(value) for n, value in result.inputs.items()}
    return {
        "Posture and support": settings.test_conditions or "not stated (test_conditions)",
        **{name: _cut(text) for name, text in inputs.items() if text},
        "Position tolerance": _tolerance(result.judged_position_m, MM),
        "Orientation tolerance": _tolerance(result.judged_orientation_rad, DEG),
        "Judged on": f"the {settings.judged_statistic} of {settings.judged_samples} "
        f"{sample_noun(result)}s, with a coverage of at least {settings.min_coverage * 100:g}%",
        "Software": f"nino_pose_verify {__version__}",
    }


def _conventions(result: VerificationResult) -> dict[str, str]:
    settings = result.settings
    return {
        "Reference frame": settings.compared_frame,
        "Gripper frame": settings.gripper_frame or "as the input gives it",
        "Tool centre in gripper": _pose(settings.tool_in_gripper),
        "Axes": "REP 103, right-handed: x forward, y left, z up",
        "Transform direction": "A pose is the tool centre in the reference frame: it takes a point "
        "from tool coordinates to reference coordinates.",
        "Errors": "Errors are the measured minus the reported pose, unless they name the command.",
        "Orientation": "Roll, pitch and yaw about the fixed x, y and z axes, in that order. "
        "In the files, quaternions x, y, z, w.",
        "Units": "Millimetres and degrees here. Metres, radians and nanoseconds in the files.",
        f"{title(instrument_name(result))} read as": f"axes {settings.mocap_axes}"
        + f", quaternions {settings.mocap_quaternion_order}"
        + (f", positions in {settings.mocap_units}" if settings.mocap_units else "")
        + _INVERTED[settings.mocap_inverted],
    }


def _calibration(result: VerificationResult) -> dict[str, str]:
    settings, name = result.settings, instrument_name(result)
    origin = "Base body" if settings.has_base_body else f"Origin of {name}"
    body = {"camera": "board", "measurements": "measured frame", "mocap": "marker body"}
    lines = {
        "Source": _source(result),
        f"{origin} in reference": _pose(settings.mocap_in_reference),
        f"Gripper in {body[result.rows.run_info.instrument]}": _pose(settings.gripper_in_body),
    }
    if result.rows.run_info.is_posture_table:
        return lines
    return lines | {
        f"Delay of {name}": f"{MS.fixed(settings.mocap_delay_s, 1)} ms",
        f"Clock offset of {name}": f"{settings.mocap_clock_offset_s:.4f} s",
    }


def _source(result: VerificationResult) -> str:
    if result.fitted == "everything":
        return "fitted to this recording, with --fit"
    source = {
        "identity": "none: what was measured is taken to be the gripper in the reference frame",
        "given": "given in the settings",
        "fitted": f"{result.settings.calibration_source} from a recording",
    }[result.calibration_source]
    timed = result.fitted == "time_offset"
    return f"{source}; the time offset is fitted to this recording" if timed else source


def _tolerance(judged: Judged, unit: Unit) -> str:
    if judged.tolerance is None:
        return "not set"
    uncertainty = unit.amount(judged.uncertainty) if judged.uncertainty else "not stated"
    return f"{unit.limit(judged.tolerance)} {unit.name}; measurement uncertainty {uncertainty}"


def _pose(values: Sequence[float]) -> str:
    if tuple(values) == IDENTITY:
        return "identity"
    pose = Pose.from_values(values)
    position = ", ".join(MM.fixed(m, 2) for m in pose.position_m)
    angles = ", ".join(DEG.fixed(angle, 2) for angle in pose.as_euler_rad("sxyz"))
    return f"x, y, z {position} mm; roll, pitch, yaw {angles} deg"


def _text(value: Any) -> str:
    """Return any JSON value as a phrase, which is empty for what is absent or false."""
    if isinstance(value, Mapping):
        items = ((words(name), _text(item)) for name, item in value.items())
        return "; ".join(f"{name}: {text}" for name, text in items if text)
    if isinstance(value, list | tuple):
        return ", ".join(filter(None, map(_text, value)))
    if isinstance(value, bool) or value is None:
        return "yes" if value else ""
    return str(value)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_INPUT else f"{text[:_LONGEST_INPUT]}... (see result.json)"
