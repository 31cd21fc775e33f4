"""Whole columns of decimal numbers, parsed at once from a matrix of their characters.

A float rounds a Unix time to 0.2 us. With the times kept exact beside them, pandas, numpy's readers
and ``float`` each make ``verify`` on two long TUM files take about 1.5 times as long.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, runs

_MAX_LENGTH = 40
_ROOM = _MAX_LENGTH + 1
_LOWER_CASE = 0x20
#: So many digits fit in 64 bits. Later ones are dropped.
_MAX_DIGITS = 19
_MAX_EXPONENT = 300
_INTEGER_POWERS = np.array([10**n for n in range(_MAX_DIGITS + 1)], np.uint64)
_POWERS = np.cumprod([1] + [10] * _MAX_EXPONENT, dtype=np.longdouble)


@dataclass(frozen=True)
class Cells:
    """Cells of text, each the span of ``data`` from its start to its end."""

    data: bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> Cells:
        """Pack texts, none of which holds a line break."""
        data = _packed(texts)
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        return cls(data, np.append(0, ends + 1)[:-1], ends)

    def texts(self, rows: Ints | slice = slice(None)) -> list[str]:
        """Return the cells without their padding."""
        spans = zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        return [self.data[start:end].decode().strip() for start, end in spans]

    def characters(self) -> NDArray[np.uint8]:
        """Return a column of characters for each cell, with zeros below its end."""
        lengths = np.minimum(self.ends - self.starts, _MAX_LENGTH).astype(np.uint8)
        size = int(lengths.max(initial=1))
        count = len(self.data) - size + 1
        windows: NDArray[np.void] = np.ndarray((count,), f"V{size}", self.data, 0, (1,))
        chars = np.ascontiguousarray(windows[self.starts].view(np.uint8).reshape(-1, size).T)
        chars *= np.arange(size, dtype=np.uint8)[:, None] < lengths
        return chars

    def characters_at(self, places: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Return one character from each cell, or from just after it."""
        return np.frombuffer(self.data, np.uint8).take(self.starts + places)


def split_columns(
    lines: Sequence[str], delimiter: str, columns: Iterable[int], least: int, width: int
) -> dict[int, Cells] | None:
    """Return some columns, or None unless all lines have the same number of cells and no quotes.

    That number is ``least`` or more, and cells after the first ``width`` are empty.
    """
    data = _packed(lines)
    chars = np.frombuffer(data, np.uint8)[:-_ROOM]
    if b'"' in data or not lines:
        return None
    if delimiter == " ":
        starts, ends = runs(chars > ord(" "))
    else:
        ends = np.flatnonzero((chars == ord(delimiter)) | (chars == ord("\n")))
        starts = np.append(0, ends[:-1] + 1)
        starts += chars[starts] == ord(" ")
    count, rest = divmod(len(ends), len(lines))
    if rest or count < least:
        return None
    starts, ends = starts.reshape(-1, count), ends.reshape(-1, count)
    breaks = np.flatnonzero(chars == ord("\n"))
    even = np.all(ends[:, -1] <= breaks) and np.all(starts[1:, 0] > breaks[:-1])
    if not even or np.any(ends[:, width:] > starts[:, width:]):
        return None
    return {i: Cells(data, starts[:, i].copy(), ends[:, i].copy()) for i in columns}


def _packed(lines: Sequence[str]) -> bytes:
    """Return the lines with room after them, so that any cell can be read at full length."""
    return "\n".join([*lines, "\0" * _ROOM]).encode()


@dataclass(frozen=True)
class Decimals:
    """Numbers as ``digits * 10 ** exponent``. Where ``known`` is false they mean nothing."""

    known: Bools
    negative: Bools
    digits: NDArray[np.uint64]
    exponent: NDArray[np.int16]

    @classmethod
    def concatenate(cls, parts: Sequence[Decimals]) -> Decimals:
        """Join consecutive parts of a column."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def take(self, rows: Ints) -> Decimals:
        """Return some of the numbers."""
        return Decimals(*(each[rows] for each in vars(self).values()))

    def put(self, rows: Ints, others: Decimals) -> None:
        """Overwrite some of the numbers."""
        for mine, theirs in zip(vars(self).values(), vars(others).values(), strict=True):
            mine[rows] = theirs

    def as_floats(self) -> Floats:
        """Return the nearest floats, or past 15 digits rarely a neighbour, and NaN if not known."""
        kind: Any = np.float64 if self.digits.max(initial=0) < 2**53 else np.longdouble
        sizes, powers = self.digits.astype(kind), _POWERS.astype(kind)
        sizes /= powers.take(-self.exponent, mode="clip")
        with np.errstate(over="ignore"):
            if self.exponent.max(initial=0) > 0:
                sizes *= powers.take(self.exponent, mode="clip")
            values = sizes.astype(np.float64) * (1 - 2.0 * self.negative)
        values[~self.known] = np.nan
        return values

    def scaled(self, exponent: int) -> Ints:
        """Return the values times ``10 ** exponent``, rounded. They must fit in 64 bits."""
        shift = self.exponent + exponent
        raised = self.digits * _INTEGER_POWERS[np.clip(shift, 0, _MAX_DIGITS)]
        tenths = self.digits // _INTEGER_POWERS[np.clip(-shift - 1, 0, _MAX_DIGITS)]
        sizes = np.where(shift >= 0, raised, (tenths + 5) // 10).astype(np.int64)
        return np.where(self.negative, -sizes, sizes)


def parse_decimals(cells: Cells, mark: str) -> Decimals:
    """Read the cells that are spelled like ``12``, ``-1.5`` or ``1.5e-3``, and nothing else."""
    length = cells.ends - cells.starts
    chars = cells.characters()
    place = np.arange(len(chars), dtype=np.uint8)[:, None]
    values = chars - np.uint8(ord("0"))
    is_digit = values < 10
    e_at = _first((chars | _LOWER_CASE) == ord("e"), length)
    mark_at = _first(chars == ord(mark), e_at)
    has_mark, has_e = mark_at < e_at, e_at < np.minimum(length, len(chars))
    sign, exponent_sign = chars[0], cells.characters_at(e_at + 1) * has_e
    signed, exponent_signed = ((c == ord("-")) | (c == ord("+")) for c in (sign, exponent_sign))
    in_mantissa = is_digit & (place < e_at)
    count = _count(in_mantissa)
    exponent_count = _count(is_digit) - count
    known = (
        (count + signed + has_mark + has_e + exponent_signed + exponent_count == length)
        & (count > 0)
        & ((exponent_count > 0) == has_e)
        & (exponent_count <= 4)
    )
    if count.max(initial=0) > _MAX_DIGITS:
        start = _first(in_mantissa & (values > 0), e_at)
        end = start + _MAX_DIGITS
        in_mantissa &= place < end + ((start < mark_at) & (mark_at < end))
        count = _count(in_mantissa)
    exponent = mark_at.astype(np.int16) - signed - count
    if has_e.any():
        late = slice(int(e_at[has_e].min()), None)
        stated = _integers(values[late], is_digit[late] & (place[late] > e_at)).astype(np.int16)
        exponent += np.where(exponent_sign == ord("-"), -stated, stated)
    return Decimals(known, sign == ord("-"), _integers(values, in_mantissa), exponent)


def _first(mask: Bools, otherwise: NDArray[Any]) -> NDArray[np.uint8]:
    """Return the first true place in each column. ``argmax`` is slow along this axis."""
    to_go = _MAX_LENGTH - np.arange(len(mask), dtype=np.uint8)[:, None]
    first = _MAX_LENGTH - (mask.view(np.uint8) * to_go).max(axis=0)
    return np.asarray(np.minimum(first, otherwise), np.uint8)


def _count(mask: Bools) -> NDArray[np.uint8]:
    return np.asarray(mask.view(np.uint8).sum(axis=0, dtype=np.uint8))


def _integers(values: NDArray[np.uint8], chosen: Bools) -> NDArray[np.uint64]:
    """Return the integer that each column's chosen digits spell, joining places two by two."""
    takes = chosen.view(np.uint8)
    total: NDArray[Any] = values * takes
    power: NDArray[Any] = takes * 9 + 1
    for kind in (np.uint8, np.uint16, np.uint32, np.uint64, np.uint64, np.uint64):
        if len(total) > 1:
            pairs = len(total) // 2
            lower_total, lower_power = total[1::2], power[1::2]
            total, power = total[::2].astype(kind), power[::2].astype(kind)
            total[:pairs] *= lower_power
            total[:pairs] += lower_total
            power[:pairs] *= lower_power
    return np.asarray(total[0], np.uint64)
