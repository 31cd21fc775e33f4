"""Serialized messages, grouped by byte layout so that numpy reads a field of all of them at once.

ROS 2 writes CDR: four bytes that give the byte order, then fields aligned to their own size, and
strings that end in a zero. ROS 1 writes the same fields little-endian and packed, and its headers
begin with a sequence number.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, Ints

#: The bytes in front of a CDR message's first field. Alignment is counted from their end.
PREAMBLE = 4
BYTE_ORDERS = {b"\x00\x00": ">", b"\x00\x01": "<"}
#: Fast DDS leaves up to 12 spare bytes after a JointState. More than this means another type.
MAX_PADDING = 15

_MAX_CACHED_LAYOUTS = 512
_MAX_CACHED_SIZE = 32_768

Fields = TypeVar("Fields")


class UndecodableError(InputError):
    """A message that is not of the type it is said to be."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"a message cannot be decoded: {cause}. "
            "Check that its publisher was built with the usual definition of its type."
        )


def byte_order(message: bytes) -> str:
    """Return ``<`` or ``>`` for a CDR message."""
    try:
        return BYTE_ORDERS[message[:2]]
    except KeyError:
        raise UndecodableError("it is not plain CDR") from None


def text(raw: bytes, ros1: bool) -> str:
    """Return the string that ``raw``, the bytes after a string's length, holds."""
    if not ros1 and raw and raw[-1] != 0:
        raise UndecodableError("a string does not end where its length says")
    try:
        return (raw if ros1 else raw[:-1]).decode()
    except UnicodeDecodeError:
        raise UndecodableError("a string is not UTF-8") from None


class Cursor:
    """Walks through one message, and marks the bytes that decide its layout: counts and names."""

    def __init__(self, message: bytes, ros1: bool) -> None:
        self.message = message
        self.ros1 = ros1
        self.order = "<" if ros1 else byte_order(message)
        self.offset = 0 if ros1 else PREAMBLE
        self.mask = bytearray(len(message))
        if not ros1:
            self._mark(0, 2)

    def skip(self, item_size: int, count: int = 1) -> int:
        """Step over ``count`` numbers, and return the offset of the first."""
        if count and not self.ros1:
            self.offset += (PREAMBLE - self.offset) % item_size
        start = self.offset
        self.offset += item_size * count
        if self.offset > len(self.message):
            raise UndecodableError("it ends too early")
        return start

    def count(self) -> int:
        """Read the length of a list or string."""
        start = self.skip(4)
        self._mark(start, 4)
        return int(struct.unpack_from(self.order + "I", self.message, start)[0])

    def string(self) -> str:
        """Read a string."""
        size = self.count()
        start = self.skip(1, size)
        self._mark(start, size)
        return text(self.message[start : self.offset], self.ros1)

    def header(self) -> tuple[int, str]:
        """Read a header, and return the offset of its stamp, and its frame."""
        if self.ros1:
            self.skip(4)
        return self.skip(4, 2), self.string()

    def finish(self) -> None:
        """Check that the whole message has been read."""
        if len(self.message) - self.offset > MAX_PADDING:
            raise UndecodableError("it is longer than its type allows")

    def _mark(self, start: int, size: int) -> None:
        self.mask[start : start + size] = b"\xff" * size


@dataclass(frozen=True)
class ByteLayout(Generic[Fields]):
    """Holds for every message of one length whose masked bytes equal ``pattern``."""

    fields: Fields
    order: str
    ros1: bool
    mask: NDArray[np.uint8]
    pattern: bytes


@dataclass(frozen=True)
class Group(Generic[Fields]):
    """The messages of a batch that share a layout."""

    layout: ByteLayout[Fields]
    rows: Ints
    """Their places in the batch, rising."""
    data: NDArray[np.uint8]
    """Their bytes, a row a message."""

    def floats(self, offset: int, count: int) -> Floats:
        """Return ``count`` float64 values of each message."""
        return self._view(offset, "f8", count).astype(np.float64)

    def stamps_ns(self, offset: int) -> Ints:
        """Return the stamp of each message."""
        seconds = self._view(offset, "u4" if self.layout.ros1 else "i4", 1)[:, 0]
        nanoseconds = self._view(offset + 4, "u4", 1)[:, 0]
        return np.asarray(seconds.astype(np.int64) * NS_PER_S + nanoseconds)

    def _view(self, offset: int, kind: str, count: int) -> NDArray[Any]:
        strides = (self.data.shape[1], int(kind[1]))
        return np.ndarray(
            (len(self.rows), count), self.layout.order + kind, self.data, offset, strides
        )


class Layouts(Generic[Fields]):
    """The layouts of one message type. ``walk`` reads a message and says where its fields are."""

    def __init__(self, walk: Callable[[Cursor], Fields]) -> None:
        self._walk = walk
        self._known: dict[tuple[int, bool], list[ByteLayout[Fields]]] = {}
        self._known_count = 0

    def group(self, messages: Sequence[bytes], ros1: bool) -> list[Group[Fields]]:
        """Split a batch by layout. Equal length is not enough, so the names are compared too."""
        sizes, groups = np.fromiter(map(len, messages), np.int64, len(messages)), []
        for size in set(sizes.tolist()):
            rows: Ints = np.flatnonzero(sizes == size)
            same_size = (
                messages if len(rows) == len(sizes) else [messages[row] for row in rows.tolist()]
            )
            data = np.frombuffer(b"".join(same_size), np.uint8).reshape(len(rows), size)
            while True:
                layout = self._layout_of(data[0], ros1)
                varying = np.bitwise_or.reduce(data) ^ np.bitwise_and.reduce(data)
                suspects = np.flatnonzero(varying & layout.mask)
                if not len(suspects):
                    groups.append(Group(layout, rows, data))
                    break
                same = (data[:, suspects] == data[0, suspects]).all(axis=1)
                groups.append(Group(layout, rows[same], data[same]))
                rows, data = rows[~same], data[~same]
        return groups

    def _layout_of(self, message: NDArray[np.uint8], ros1: bool) -> ByteLayout[Fields]:
        key = (len(message), ros1)
        for layout in self._known.get(key, ()):
            if (message & layout.mask).tobytes() == layout.pattern:
                return layout
        cursor = Cursor(message.tobytes(), ros1)
        fields = self._walk(cursor)
        cursor.finish()
        mask = np.frombuffer(cursor.mask, np.uint8)
        layout = ByteLayout(fields, cursor.order, ros1, mask, (message & mask).tobytes())
        if len(message) <= _MAX_CACHED_SIZE:
            if self._known_count >= _MAX_CACHED_LAYOUTS:
                self._known, self._known_count = {}, 0
            self._known.setdefault(key, []).append(layout)
            self._known_count += 1
        return layout
