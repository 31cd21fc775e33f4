"""Numbers and names as people read them: millimetres, degrees and plain words."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

UNKNOWN = "-"
_MOST_DECIMALS = 4
#: Anything smaller, in metres or radians, is what arithmetic leaves of a zero.
_ROUNDING = 1e-10


@dataclass(frozen=True)
class Unit:
    """A unit to show, and how many of it make a metre, a radian or a second."""

    name: str
    scale: float

    def number(self, value: float | None) -> str:
        """Return the value in this unit, to three significant digits, or two if it is below 1."""
        small = value is not None and _ROUNDING < abs(value) < 1 / self.scale
        return self.numbers([value], digits=2 if small else 3)[0]

    def numbers(self, values: Sequence[float | None], digits: int = 3) -> list[str]:
        """Return values that stand together with the same decimals, chosen for a typical one."""
        sizes = [abs(v) * self.scale for v in values if v and _ROUNDING < abs(v) < math.inf]
        magnitude = math.floor(math.log10(statistics.median(sizes))) if sizes else 0
        decimals = min(max(digits - 1 - magnitude, 0), _MOST_DECIMALS)
        return [self.fixed(value, decimals) for value in values]

    def fixed(self, value: float | None, decimals: int) -> str:
        """Return the value in this unit with so many decimals, and never as minus zero."""
        if value is None or not math.isfinite(value):
            return UNKNOWN
        shown = round(float(value) * self.scale, decimals) + 0.0
        return f"{shown:.{decimals}f}" if abs(shown) < 1e9 else f"{shown:.2e}"

    def limit(self, value: float | None) -> str:
        """Return a setting in this unit, with the digits that the user gave it."""
        return UNKNOWN if value is None else str(float(f"{value * self.scale:.6g}"))

    def brief(self, value: float) -> str:
        """Return a round figure, such as a multiple of a setting, with the unit."""
        return f"{value * self.scale:g} {self.name}"

    def amount(self, value: float | None) -> str:
        """Return the number and the unit."""
        return UNKNOWN if value is None else f"{self.number(value)} {self.name}"


MM = Unit("mm", 1000.0)
DEG = Unit("deg", 180 / math.pi)
MS = Unit("ms", 1000.0)


@dataclass(frozen=True)
class Amount:
    """A value in metres or radians, where a sentence can have either."""

    value: float
    unit: Unit
    decimals: int | None = None

    def __str__(self) -> str:
        if self.decimals is None:
            return self.unit.amount(self.value)
        return f"{self.unit.fixed(self.value, self.decimals)} {self.unit.name}"


def words(name: str) -> str:
    """Return one of the package's own identifiers as words."""
    return name.replace("_", " ")


def title(name: str) -> str:
    """Return one of the package's own identifiers as a heading."""
    return words(name[:1].upper() + name[1:])


def printable(text: str) -> str:
    """Spell out control characters, so that a name in a file cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    """Return ``1 hold`` or ``2 holds``."""
    return f"{count} {noun}" + ("" if count == 1 else "s")


def joined(items: Sequence[str], most: int | None = None) -> str:
    """Return ``a, b and c``, cut short after ``most`` items."""
    if most is not None and len(items) > most:
        items = [*items[:most], f"{len(items) - most} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def first_sentence(text: str) -> tuple[str, str]:
    """Return the first sentence without its full stop, and the rest."""
    first, _, rest = text.partition(". ")
    return first.removesuffix("."), rest


def paragraphs(blocks: Iterable[Sequence[str]]) -> str:
    """Return the blocks of lines that are not empty, with a blank line between them."""
    return "\n\n".join("\n".join(block) for block in blocks if block)


def row_name(number: int | None, label: str | None) -> str:
    """Return ``row 8 (P3)``, or ``row 8`` for a posture without a name of its own."""
    return f"row {number}" + f" ({label})" * bool(label and label != str(number))
