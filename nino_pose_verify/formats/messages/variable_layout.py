"""A cursor in every message of a batch at once, for types whose layout changes all the time.

A list of visible markers differs from frame to frame, so grouping by layout would leave groups of
one. Here each message keeps its own offset, and one numpy call reads the next field of them all.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nino_pose_verify.formats.messages.cdr import MAX_PADDING, PREAMBLE, UndecodableError, text
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, Ints


class Cursors:
    """Walks through messages of one byte order. ``rows`` picks the messages that take a step."""

    def __init__(self, messages: Sequence[bytes], order: str, ros1: bool) -> None:
        self.order = order
        self.ros1 = ros1
        self.data = b"".join(messages)
        sizes = np.fromiter(map(len, messages), np.int64, len(messages))
        self.ends = np.cumsum(sizes)
        self.origins = self.ends - sizes + (0 if ros1 else PREAMBLE)
        self.offsets = self.origins.copy()

    def skip(self, rows: Ints, item_size: int, count: int | Ints = 1) -> Ints:
        """Step over ``count`` numbers, and return the offsets of the first."""
        starts = self.offsets[rows]
        if item_size > 1 and not self.ros1:
            starts += (self.origins[rows] - starts) & (item_size - 1)
        stops = starts + item_size * count
        if (stops > self.ends[rows]).any():
            raise UndecodableError("it ends too early")
        self.offsets[rows] = stops
        return starts

    def counts(self, rows: Ints) -> Ints:
        """Read the length of a list or string."""
        return self._read(self.skip(rows, 4), self.order + "u4").astype(np.int64)

    def items(self, rows: Ints) -> Iterator[Ints]:
        """Read the length of a list, then yield for each place the rows with an item there."""
        counts = self.counts(rows)
        for place in range(counts.max()):
            yield rows[counts > place]

    def floats(self, rows: Ints, count: int) -> Floats:
        """Read ``count`` float64 values."""
        raw = self._read(self.skip(rows, 8, count), f"V{8 * count}")
        return raw.view(self.order + "f8").reshape(-1, count).astype(np.float64)

    def stamps_ns(self, rows: Ints) -> Ints:
        """Read a header as far as its stamp."""
        if self.ros1:
            self.skip(rows, 4)
        seconds = self._read(self.skip(rows, 4), self.order + ("u4" if self.ros1 else "i4"))
        return np.asarray(seconds.astype(np.int64) * NS_PER_S + self.counts(rows))

    def strings(self, rows: Ints) -> list[tuple[str, Ints]]:
        """Read a string, and return each value with its places in ``rows``."""
        sizes = self.counts(rows)
        starts = self.skip(rows, 1, sizes)
        found = []
        places = np.arange(len(rows))
        while len(places):
            start, size = starts[places[0]], sizes[places[0]]
            raw = self.data[start : start + size]
            same = sizes[places] == size
            if size:
                same[same] = self._read(starts[places[same]], f"S{size}") == np.bytes_(raw)
            found.append((text(raw, self.ros1), places[same]))
            places = places[~same]
        return found

    def finish(self) -> None:
        """Check that every message has been read to its end."""
        if (self.ends - self.offsets > MAX_PADDING).any():
            raise UndecodableError("it is longer than its type allows")

    def _read(self, offsets: Ints, kind: str) -> NDArray[Any]:
        dtype = np.dtype(kind)
        count = len(self.data) - dtype.itemsize + 1
        at_every_byte: NDArray[Any] = np.ndarray((count,), dtype, self.data, 0, (1,))
        return at_every_byte[offsets]
