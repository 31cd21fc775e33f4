"""The units that table headers name."""

import math
import re
from decimal import Decimal

METRES = {
    "m": 1.0, "mm": 1e-3, "cm": 1e-2, "dm": 0.1, "um": 1e-6, "in": 0.0254, "ft": 0.3048,
}  # fmt: skip
RADIANS = {"rad": 1.0, "deg": math.pi / 180}
ANGLE_UNITS = tuple(RADIANS)
#: The power of ten that takes each unit of time to nanoseconds.
NS_EXPONENT = {"s": 9, "ms": 6, "us": 3, "ns": 0}

_SPELLINGS = {
    "m": "meter meters metre metres",
    "mm": "millimeter millimeters millimetre millimetres",
    "cm": "centimeter centimeters centimetre centimetres",
    "dm": "",
    "um": "\u03bcm micron microns",
    "in": "inch inches",
    "ft": "foot feet",
    "rad": "rads radian radians",
    "deg": "degs degree degrees ° º",
    "s": "sec secs second seconds",
    "ms": "msec millis millisecond milliseconds",
    "us": "\u03bcs usec micros microsecond microseconds",
    "ns": "nsec nsecs nanos nanosec nanosecs nanosecond nanoseconds",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in [unit, *words.split()]}
_WIDE_BRACKETS = str.maketrans("\uff08\uff09\uff3b\uff3d", "()[]")
_BRACKETED = re.compile(r"[\[({]([^\[\](){}]*)[\])}]$")
#: MATLAB and R turn ``x (mm)`` into ``x_mm_`` and ``x..mm.``.
_SUFFIX = re.compile(r"(?:[ _]in[ _]|[ _/.,-]|(?=°))([^\W\d_]+|°)[_.]?$")
_CAMEL_SUFFIX = re.compile(r"(?<=[a-z\dXYZ])([A-Z][a-z]+)$")
#: These are parts of names more often than units.
_ALSO_WORDS = ("in", "ft", "foot", "feet", "us", "um", "dm", "m", "s", "second")


def unit_named(text: str) -> str | None:
    """Return the short name of a unit, such as ``mm`` for ``[Millimeters]``, if it is one."""
    return _UNITS.get(text.strip("[](){} ").casefold().removeprefix("in "))


def converted(number: str, unit: str, to: str | None) -> str | None:
    """Return a number in another unit, with all its digits, or None if that is of another kind."""
    for sizes in (METRES, RADIANS, {name: 10.0**power for name, power in NS_EXPONENT.items()}):
        if unit in sizes and to in sizes:
            return str(Decimal(number) * Decimal(repr(sizes[unit])) / Decimal(repr(sizes[to])))
    return None


def unit_in_name(word: str) -> str | None:
    """Return the unit of length or angle that a word can only be, wherever in a name it stands."""
    unit = None if word.lower() in _ALSO_WORDS else unit_named(word)
    return None if unit in NS_EXPONENT else unit


def split_unit(header: str) -> tuple[str, str | None]:
    """Split ``x (mm)``, ``x [mm]``, ``x/mm`` or ``x_mm`` into the name and the unit's short name.

    Text in brackets that is no known unit is returned as it stands, for the caller to judge.
    """
    header = header.translate(_WIDE_BRACKETS)
    if bracketed := _BRACKETED.search(header):
        name, text = header[: bracketed.start()].rstrip(" _"), bracketed[1].strip()
        if name and not text.isdigit():
            return name, None if text in ("", "-") else unit_named(text) or text
    suffix = _SUFFIX.search(header)
    if not (suffix and unit_named(suffix[1])):
        suffix = _CAMEL_SUFFIX.search(header)
        suffix = None if suffix and suffix[1].lower() in _ALSO_WORDS else suffix
    # A foot is a body part more often than a unit.
    if suffix and suffix[1].lower() not in ("foot", "feet"):
        name, unit = header[: suffix.start()].rstrip(" _/,."), unit_named(suffix[1])
        if name and unit:
            return name, unit
    return header, None
