"""Serialize messages that share a layout, all at once, as little-endian CDR."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nino_pose_verify.formats.messages.cdr import PREAMBLE
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, Ints


class Encoder:
    """Takes the fields in order: counts and names once, and numbers with a row for each message."""

    def __init__(self, message_count: int) -> None:
        self._message_count = message_count
        self._template = bytearray(b"\x00\x01\x00\x00")
        self._columns: list[tuple[int, NDArray[np.uint8]]] = []

    def count(self, value: int) -> None:
        """Add the length of a list or string."""
        self._align(4)
        self._template += struct.pack("<I", value)

    def string(self, value: str) -> None:
        """Add a string."""
        raw = value.encode() + b"\x00"
        self.count(len(raw))
        self._template += raw

    def header(self, stamps_ns: Ints, frame: str) -> None:
        """Add a header."""
        self._numbers(np.stack(np.divmod(stamps_ns, NS_PER_S), axis=1).astype("<i4"))
        self.string(frame)

    def floats(self, values: Floats) -> None:
        """Add float64 values."""
        self._numbers(np.ascontiguousarray(values, "<f8"))

    def messages(self) -> list[bytes]:
        """Return the finished messages."""
        data = np.tile(np.frombuffer(self._template, np.uint8), (self._message_count, 1))
        for offset, column in self._columns:
            data[:, offset : offset + column.shape[1]] = column
        return [row.tobytes() for row in data]

    def _numbers(self, values: NDArray[Any]) -> None:
        if values.size:
            self._align(values.itemsize)
            column = values.reshape(self._message_count, -1).view(np.uint8)
            self._columns.append((len(self._template), column))
            self._template += bytes(column.shape[1])

    def _align(self, size: int) -> None:
        self._template += bytes((PREAMBLE - len(self._template)) % size)
