"""A table's time column as exact integer nanoseconds."""

import numpy as np

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.tables.block import Columns
from nino_pose_verify.formats.tables.cells import shortened
from nino_pose_verify.formats.tables.dates import DAY_NS, MAX_NS, clock_stamps
from nino_pose_verify.formats.tables.units import NS_EXPONENT
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, Ints
from nino_pose_verify.remarks import Remark, remark

_SECONDS = {unit: 10.0 ** (power - 9) for unit, power in NS_EXPONENT.items()} | {"days": 86_400.0}
_UNIX_TIMES_S = (9e8, 4e9)
#: Rows come no faster than the highest ``sample_rate_hz``.
_SHORTEST_STEP_S = 1e-4
#: The number of 1 January 1970 as a Julian day, in MATLAB, in spreadsheets, and in Unix.
_EPOCH_DAYS = (2440587.5, 719529, 25569, 0)
#: The years 2000 and 2100, in days since then.
_OUR_DAYS = (10957, 47482)
_SET_UNIT = "Set --time-units to s, ms, us, ns or days."


class UnusableTimesError(InputError):
    """Times that cannot be read. A table of still postures can do without them."""

    def __init__(self, columns: Columns, cause: str, row: int | None = None) -> None:
        line = None if row is None else columns.line_numbers[row]
        super().__init__(str(columns.sheet.error(cause, line)))
        self.cause = cause.partition(". ")[0].removesuffix(".")


class OneTimeError(UnusableTimesError):
    """All rows have one time, so that no unit and no format would tell them apart."""


def stamps_in_any_unit(
    columns: Columns, column: int, stated: str | None, setting: str | None, given: str
) -> tuple[Ints, Remark]:
    """Return a time column as stamps, and how it was read. ``given`` is its heading.

    The header's unit comes first, then ``setting``, and last a guess. One setting serves both
    tables of a run, so it gives way, with a note, where it cannot be true and the values are clear.
    """
    if column not in columns.exact:
        return _times_of_day(columns, column), remark("time_of_day", given=given)
    values = _values(columns, column)
    if not np.ptp(values):
        check_stamps_differ(columns, values)
    if stated and stated not in _SECONDS and not setting:
        cause = f"times are in {stated!r}, which is no known unit. {_SET_UNIT} Or convert them."
        raise UnusableTimesError(columns, cause)
    if stated in _SECONDS and (_is_possible(values, stated) or not setting):
        assert stated
        if not _is_possible(values, stated) and _is_possible(values, "s") and values.any():
            raise UnusableTimesError(
                columns,
                f"times advance by {_step(values):g} a row, which is too little if they are in "
                f"{stated} as the header says. Correct the header, or set --time-units.",
            )
        return read_stamps(columns, column, stated), remark("time_in", given=given, unit=stated)
    if (
        setting
        and not _is_possible(values, setting)
        and (evident := _evident_unit(values, _step(values)))
    ):
        columns.sheet.notes.append(
            remark(
                "time_units_overruled",
                setting=setting,
                step=_step(values),
                first=values[0],
                unit=evident,
            )
        )
        return read_stamps(columns, column, evident), remark("time_in", given=given, unit=evident)
    if setting:
        columns.sheet.applied.add("time_units")
        return read_stamps(columns, column, setting), remark(
            "time_as_set", given=given, unit=setting
        )
    unit = _guessed_unit(columns, values)
    return read_stamps(columns, column, unit), remark("time_guessed", given=given, unit=unit)


def read_stamps(columns: Columns, column: int, unit: str) -> Ints:
    """Return a time column in a known unit as stamps."""
    if column not in columns.exact:
        return _times_of_day(columns, column)
    values = _values(columns, column)
    if unit == "days":
        values = values - next((day for day in _EPOCH_DAYS if day <= values[0]), 0)
    too_large = np.abs(values) * _SECONDS[unit] * NS_PER_S > MAX_NS
    if too_large.any():
        row = int(np.argmax(too_large))
        cause = (
            f"the time {columns.values[column][row]:g} {unit} is out of range. Correct it, or the "
            "unit in the header or in --time-units."
        )
        raise UnusableTimesError(columns, cause, row)
    if unit == "days":
        return np.asarray(np.rint(values * DAY_NS), dtype=np.int64)
    return columns.exact[column].scaled(NS_EXPONENT[unit])


def check_stamps_differ(columns: Columns, times: Ints | Floats) -> None:
    """Refuse stamps that have lost their last digits, as they do in a spreadsheet."""
    if len(times) >= 5 and np.mean(np.diff(times) == 0) > 0.75:
        raise (UnusableTimesError if np.ptp(times) else OneTimeError)(
            columns,
            "most rows have the same time as the row above. A spreadsheet may have rounded the "
            "times: use the original file, or save them with all their digits.",
        )


def frame_stamps(columns: Columns, frames: Floats, rate_hz: float) -> Ints:
    """Return the stamps of frames that count from 0."""
    if not 1e-3 <= rate_hz <= 1e6:
        raise columns.sheet.error("the header gives no usable frame rate. Export it again.")
    bad = ~(np.abs(frames) < MAX_NS / NS_PER_S * rate_hz)
    columns.refuse(
        bad, "the frame number is missing or out of range. Correct it, or delete the row."
    )
    return np.asarray(np.rint(frames * NS_PER_S / rate_hz), dtype=np.int64)


def stamps_of_frames(columns: Columns, time: int, frames: Floats, rate_hz: float) -> Ints:
    """Return times in seconds, or frame over rate where an export has rounded them to 1 ms."""
    stamps_ns = read_stamps(columns, time, "s")
    if rate_hz > 0 and not np.any(stamps_ns % 1_000_000):
        exact_ns = frame_stamps(columns, frames, rate_hz)
        if np.all(np.abs(exact_ns - stamps_ns) <= 500_001):
            return exact_ns
    return stamps_ns


def _values(columns: Columns, column: int) -> Floats:
    if (blank := columns.blank(column)).any():
        cause = "the row has no time. Give it one, or delete the row."
        raise UnusableTimesError(columns, cause, int(np.argmax(blank)))
    return columns.values[column]


def _times_of_day(columns: Columns, column: int) -> Ints:
    cells = columns.texts[column]
    try:
        return clock_stamps(cells)
    except ValueError as error:
        row, problem = error.args
        cause = f"the time {shortened(cells[row])!r} {problem}. "
        cause += "Give seconds, or the form 2024-01-31 14:05:09.25."
        raise (OneTimeError if len({*cells}) == 1 else UnusableTimesError)(
            columns, cause, row
        ) from None


def _some(values: Floats) -> Floats:
    """Return enough of the values for a median."""
    return values[:: 1 + len(values) // 10_000]


def _step(values: Floats) -> float:
    steps = np.abs(np.diff(values))
    return float(np.median(_some(steps[steps > 0]))) if steps.any() else 0.0


def _is_possible(values: Floats, unit: str | None) -> bool:
    """Stamps may come in bursts, so this goes by the mean step."""
    seconds, changes = _SECONDS[unit or "s"], np.count_nonzero(np.diff(values))
    is_slow_enough = np.ptp(values) * seconds >= 0.999 * _SHORTEST_STEP_S * changes
    in_range = unit == "days" or abs(values[len(values) // 2]) * seconds * NS_PER_S < MAX_NS
    return bool(is_slow_enough and in_range)


def _evident_unit(values: Floats, step: float) -> str | None:
    """Return the unit of Unix times, or seconds for steps below 1."""
    typical = float(np.median(_some(values)))
    for unit in NS_EXPONENT:
        seconds = _SECONDS[unit]
        if _UNIX_TIMES_S[0] < typical * seconds < _UNIX_TIMES_S[1] and step * seconds < 3600:
            return unit
    return "s" if step < 1 and _is_possible(values, "s") else None


def _guessed_unit(columns: Columns, values: Floats) -> str:
    step, span = _step(values), float(np.ptp(values))
    unit = _evident_unit(values, step)
    said = f"times advance by {step:g} a row"
    is_date = any(_OUR_DAYS[0] < values[0] - day < _OUR_DAYS[1] for day in _EPOCH_DAYS[:-1])
    if 0 < step < 1 and (unit is None or (is_date and span < 1)):
        cause = f"{said}, as the day numbers of a spreadsheet do. {_SET_UNIT}"
        raise UnusableTimesError(columns, cause)
    # Nanoseconds since a computer started look like Unix times in a larger unit, but slower.
    step_s = step * _SECONDS[unit or "s"]
    is_steady = len(values) > 2 and np.median(np.abs(_some(np.diff(values)) - step)) < step / 100
    if unit in ("ms", "us") and step_s > 1 and is_steady:
        cause = f"{said}: {step_s:g} s if they are Unix times, or else less. {_SET_UNIT}"
        raise UnusableTimesError(columns, cause)
    if unit or (step <= 2 and span < 1000):
        return unit or "s"
    raise UnusableTimesError(columns, f"{said}, and the header gives no unit. {_SET_UNIT}")
