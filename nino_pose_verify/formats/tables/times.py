"""A table's time column as exact integer nanoseconds."""

import re
from datetime import datetime, timedelta, timezone

import numpy as np

from nino_pose_verify.formats.tables.block import Columns
from nino_pose_verify.formats.tables.cells import shortened
from nino_pose_verify.formats.tables.units import NS_EXPONENT
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, Ints, to_ns

_MAX_NS = 4.6e18
_UNIX_TIMES_S = (9e8, 4e9)
_DAY_NS = 86_400 * NS_PER_S
_SHORTEST_STEP_S = 2e-4
_CLOCK = re.compile(
    r"(?:(\d{4})[-/](\d\d)[-/](\d\d)[T ])?(\d\d?):(\d\d):(\d\d)([.,]\d+)? ?(Z|UTC|[+-]\d\d:?\d\d)?",
    re.ASCII,
)


def read_stamps(
    columns: Columns, column: int, stated: str | None, setting: str | None = None
) -> Ints:
    """Return a time column as stamps, in the header's unit, else the values', else ``setting``."""
    if is_time_of_day(columns, column):
        return _clock_stamps(columns, column)
    values = columns.values[column]
    columns.refuse(np.isnan(values), "the row has no time. Give it one, or delete the row.")
    unit = stated or _unit(columns, values, setting)
    too_large = np.abs(values) * 10.0 ** NS_EXPONENT[unit] > _MAX_NS
    if too_large.any():
        row = int(np.argmax(too_large))
        raise columns.sheet.error(
            f"the time {values[row]:g} {unit} is out of range. Correct it, or the unit "
            "in the header or in --time-units.",
            columns.line_numbers[row],
        )
    return columns.exact[column].scaled(NS_EXPONENT[unit])


def is_time_of_day(columns: Columns, column: int) -> bool:
    """Return whether a time column holds hours and minutes."""
    return column not in columns.exact


def check_stamps_differ(columns: Columns, stamps_ns: Ints) -> None:
    """Refuse stamps that have lost their last digits, as they do in a spreadsheet."""
    if len(stamps_ns) >= 5 and np.mean(np.diff(stamps_ns) == 0) > 0.75:
        raise columns.sheet.error(
            "most rows have the same time as the row above. A spreadsheet may have rounded the "
            "times: use the original file, or save them with all their digits."
        )


def frame_stamps(columns: Columns, frames: Floats, rate_hz: float) -> Ints:
    """Return the stamps of frames that count from 0."""
    if not 1e-3 <= rate_hz <= 1e6:
        raise columns.sheet.error("the header gives no usable frame rate. Export it again.")
    bad = ~(np.abs(frames) < _MAX_NS / NS_PER_S * rate_hz)
    columns.refuse(
        bad, "the frame number is missing or out of range. Correct it, or delete the row."
    )
    return np.asarray(np.rint(frames * NS_PER_S / rate_hz), dtype=np.int64)


def _unit(columns: Columns, values: Floats, setting: str | None) -> str:
    steps = np.abs(np.diff(values))
    step = float(np.median(steps[steps > 0])) if steps.any() else 0.0
    typical = float(np.median(values))
    for unit, exponent in NS_EXPONENT.items():
        seconds = 10.0 ** (exponent - 9)
        if _UNIX_TIMES_S[0] < typical * seconds < _UNIX_TIMES_S[1] and step * seconds < 3600:
            return unit
    # One setting serves both tables of a run, so it is not forced on one that it cannot fit.
    if setting and (step >= 1 or step * 10.0 ** (NS_EXPONENT[setting] - 9) >= _SHORTEST_STEP_S):
        columns.sheet.applied.add("time_units")
        return setting
    if step < 1 and not setting:
        return "s"
    if step < 1 or (step <= 2 and np.ptp(values) < 1000):
        columns.sheet.notes.append(f"Times advance by {step:g} a row, so they are read as seconds.")
        return "s"
    raise columns.sheet.error(
        f"times advance by {step:g} a row, and the header gives no unit. "
        "Set --time-units to s, ms, us or ns."
    )


def _clock_stamps(columns: Columns, column: int) -> Ints:
    stamps = []
    for cell, line in zip(columns.texts[column], columns.line_numbers, strict=True):
        try:
            stamps.append(_clock_ns(cell))
        except ValueError:
            raise columns.sheet.error(
                f"cannot read the time {shortened(cell)!r}. "
                "Give seconds, or the form 2024-01-31 14:05:09.25.",
                line,
            ) from None
    columns.sheet.notes.append("Times of day are read as UTC unless they name an offset.")
    stamps_ns = np.array(stamps, dtype=np.int64)
    if stamps_ns.max() < _DAY_NS:  # Without a date, midnight shows only as a long step back.
        stamps_ns[1:] += _DAY_NS * np.cumsum(np.diff(stamps_ns) < -_DAY_NS // 2)
    return stamps_ns


def _clock_ns(cell: str) -> int:
    # Only a fraction tells minutes and seconds from hours and minutes.
    match = _CLOCK.fullmatch(re.sub(r"^(\d\d?):(?=\d\d[.,])", lambda m: f"0:{m[1]:0>2}:", cell))
    if not match:
        raise ValueError(cell)
    *fields, fraction, zone = match.groups()
    year, month, day, hour, minute, second = map(
        int, fields if fields[0] else (1970, 1, 1, *fields[3:])
    )
    offset = timedelta()
    if zone and zone[0] in "+-":
        offset = timedelta(hours=int(zone[:3]), minutes=int(zone[0] + zone[-2:]))
    whole = datetime(year, month, day, hour, minute, second, tzinfo=timezone(offset)).timestamp()
    if abs(whole) * NS_PER_S > _MAX_NS:
        raise ValueError(cell)
    return int(whole) * NS_PER_S + to_ns(float("0." + (fraction or ".0")[1:]))
