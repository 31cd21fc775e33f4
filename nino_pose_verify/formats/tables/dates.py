"""Times of day, with or without a date."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone

import numpy as np

from nino_pose_verify.geometry.arrays import NS_PER_S, Ints, to_ns

MAX_NS = 4.6e18
DAY_NS = 86_400 * NS_PER_S

_CLOCK = re.compile(
    r"(?:(?P<date>\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})[T_ ,]+)?"
    r"(?P<time>\d\d?:\d\d:\d\d)(?P<fraction>[.,]\d+)? ?(?P<half>[AP]M)? ?"
    r"(?P<zone>Z|UTC|[+-]\d\d:?\d\d)?",
    re.ASCII | re.IGNORECASE,
)
#: Only a fraction tells minutes and seconds from hours and minutes.
_MINUTES = re.compile(r"^(\d\d?):(?=\d\d[.,])")


def clock_stamps(cells: Sequence[str]) -> Ints:
    """Return the stamps. A ``ValueError`` holds the row that cannot be read, and why."""
    matches = [_CLOCK.fullmatch(_MINUTES.sub(lambda m: f"0:{m[1]:0>2}:", c)) for c in cells]
    dates = {match["date"] for match in matches if match and match["date"]}
    # Dots mean that the day is first. Otherwise only a number over 12 tells it from the month.
    day_first = any("." in date or 12 < _numbers(date)[0] < 32 for date in dates)
    is_open = not (day_first or any(_numbers(date)[1] > 12 for date in dates))
    stamps = []
    for row, match in enumerate(matches):
        if match is None:
            raise ValueError(row, "cannot be read")
        year, month, day = _numbers(match["date"] or "1970-1-1")
        if day > 31:
            if is_open and year != month:
                raise ValueError(row, "may have the day or the month first")
            year, month, day = (day, month, year) if day_first else (day, year, month)
        try:
            stamps.append(_ns(match, year, month, day))
        except (ValueError, OverflowError):
            raise ValueError(row, "does not exist") from None
    stamps_ns = np.array(stamps, dtype=np.int64)
    if not dates:  # Without a date, midnight shows only as a long step back.
        stamps_ns[1:] += DAY_NS * np.cumsum(np.diff(stamps_ns) < -DAY_NS // 2)
    return stamps_ns


def _numbers(text: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", text)))


def _ns(match: re.Match[str], year: int, month: int, day: int) -> int:
    (hour, minute, second), zone = _numbers(match["time"]), match["zone"] or "Z"
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].upper() == "PM")
    offset = timedelta()
    if zone[0] in "+-":
        offset = timedelta(hours=int(zone[:3]), minutes=int(zone[0] + zone[-2:]))
    whole = datetime(year, month, day, hour, minute, second, tzinfo=timezone(offset)).timestamp()
    if abs(whole) * NS_PER_S > MAX_NS:
        raise OverflowError
    return int(whole) * NS_PER_S + to_ns(float("0." + (match["fraction"] or ".0")[1:]))
