"""Batches of stamped rows, joined as they come without copying what is there already."""

import math
import mmap
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Generic

import numpy as np

from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.rows import Batch, Rows
from nino_pose_verify.geometry.timeline import needed_from, rising

#: Bounds a log whose stamps stand still: a minute of a stream at 2 kHz.
_MOST_RECENT_ROWS = 120_000


class RowLog(Generic[Batch]):
    """``rows`` is one batch, which stays as it is when the log changes later.

    A column that some batches lack, or have in another width than the latest, is NaN there.
    """

    def __init__(self, first: Batch, expected_rows: int = 0) -> None:
        self.rows, self._expected_rows = first, expected_rows
        self.dropped = 0
        """How many rows have been dropped from the start."""
        self._room = _columns(first)
        """Each column, with spare rows after it."""

    def __len__(self) -> int:
        return len(self.rows.stamps_ns)

    def append(self, batch: Batch) -> None:
        """Add rows at the end."""
        old, room = len(self), self._room
        new = {k: v for k, v in _columns(batch).items() if v.shape[1:] != (0,) or k not in room}
        end = old + len(batch.stamps_ns)
        if not old and room.keys() <= new.keys():
            self.rows, self._room = batch, new
        elif end > old:
            for key, like in (room | new).items():
                fits = key in room and room[key].shape[1:] == like.shape[1:]
                if not fits or len(room[key]) < end:
                    earlier = room[key][:old] if fits else np.nan
                    room[key] = _allocate(max(2 * end, self._expected_rows), like)
                    room[key][:old] = earlier
                room[key][old:end] = new.get(key, np.nan)
            self.rows = self._part(batch, slice(end))

    def insert(self, batch: Batch) -> None:
        """Sort rows in by stamp. Of two with one stamp, the first stays."""
        junction = max(len(self) - 1, 0)
        self.append(batch)
        if not isinstance(rising(self.rows.stamps_ns[junction:]), slice):
            order = rising(self.rows.stamps_ns)
            self._room = {key: room[order] for key, room in self._room.items()}
            self.rows = self._part(self.rows, slice(None))

    def take(self, count: int | None = None) -> Batch:
        """Drop the first ``count`` rows, or all, and return them."""
        count = len(self) if count is None else count
        taken, self.dropped = self._part(self.rows, slice(count)), self.dropped + count
        self._room = {key: room[count:] for key, room in self._room.items()}
        self.rows = self._part(self.rows, slice(len(self) - count))
        return taken

    def since(self, count: int) -> Batch:
        """Return the rows that are left after the first ``count`` that were ever added."""
        return self.rows[max(count - self.dropped, 0) :]

    def free(self, but_last: int = 0) -> None:
        """Drop the rows, and give their memory back."""
        self.take(len(self) - but_last)
        self._room = {key: room[:but_last].copy() for key, room in self._room.items()}
        self.rows = self._part(self.rows, slice(None))

    def forget_before(self, stamp_ns: int) -> None:
        """Drop the rows that no interpolation from ``stamp_ns`` on needs, if it has come."""
        if len(self) > 1 and self.rows.stamps_ns[-1] >= stamp_ns:
            self.take(needed_from(self.rows.stamps_ns, stamp_ns).start)

    def keep_last(self, span_ns: int) -> None:
        """Drop the rows that are more than ``span_ns`` older than the newest."""
        if len(self) > _MOST_RECENT_ROWS:
            self.take(len(self) - _MOST_RECENT_ROWS)
        if len(self):
            self.forget_before(int(self.rows.stamps_ns[-1]) - span_ns)

    def _part(self, like: Batch, rows: slice) -> Batch:
        values: dict[str, Any] = {}
        for (name, part), room in self._room.items():
            values[name] = Pose._unchecked(values[name], room[rows]) if part else room[rows]
        return replace(like, **values)


def joined(first: Batch, others: Iterable[Batch], expected_rows: int = 0) -> Batch:
    """Return consecutive batches as one. Knowing their size spares copies on the way."""
    log = RowLog(first, expected_rows)
    for batch in others:
        log.append(batch)
    return log.rows


def _allocate(count: int, like: Any) -> Any:
    """Return room for so many rows. Spare rows of a long column take no memory until written.

    The C library would keep the memory of each outgrown column, which a mapping gives back.
    """
    shape = (count, *like.shape[1:])
    size = like.itemsize * math.prod(shape)
    if like.dtype == object or size < 256 * mmap.PAGESIZE:
        return np.empty(shape, like.dtype)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), like.dtype).reshape(shape)


def _columns(batch: Rows) -> dict[tuple[str, int], Any]:
    """Return each array by its field's name and part, of which a pose has two."""
    columns: dict[tuple[str, int], Any] = {}
    for name, value in batch.columns.items():
        if isinstance(value, Pose):
            columns[name, 0], columns[name, 1] = value.position_m, value.quaternion_xyzw
        else:
            columns[name, 0] = value
    return columns
