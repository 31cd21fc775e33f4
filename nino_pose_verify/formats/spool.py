"""Every row of a long comparison, kept on disk so that memory stays flat."""

from __future__ import annotations

import bisect
import contextlib
import os
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from nino_pose_verify.data.comparison import Comparison, RunInfo
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose

CHUNK_ROWS = 500
#: A row is three integers, two poses, and then the columns of a model.
_INTEGERS, _MODEL = 3, 17


@dataclass(frozen=True)
class _Chunk:
    start: int
    count: int
    model_widths: tuple[int, int, int]
    run_info: RunInfo
    place: int | bytes
    """The offset in the file or, if the disk failed, the data."""


class Spool:
    """An unnamed file, which goes with the process. One thread may append while others read.

    ``folder`` returns the folder for it, or raises OSError. Rows that the disk does not take stay
    in memory.
    """

    def __init__(self, folder: Callable[[], Path]) -> None:
        self.error: OSError | None = None
        """Why the latest rows are in memory, if they are."""
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._size = 0
        self._chunks: list[_Chunk] = []
        self._newest: list[Comparison] = []
        self._stored = self._count = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self._count

    def append(self, rows: Comparison) -> None:
        """Add rows."""
        if not rows:
            return
        with self._lock:
            self._newest.append(rows[:])
            self._count += len(rows)
            if self._count - self._stored >= CHUNK_ROWS:
                self._store(Comparison.concatenate(self._newest, rows.run_info))
                self._newest, self._stored = [], self._count

    def read(self, run_info: RunInfo, start: int = 0, end: int | None = None) -> Comparison:
        """Return the rows from ``start`` up to ``end``."""
        with self._lock:
            end = self._count if end is None else end
            first = max(bisect.bisect_right(self._chunks, start, key=lambda c: c.start) - 1, 0)
            last = bisect.bisect_left(self._chunks, end, key=lambda c: c.start)
            chunks = self._chunks[first:last]
            newest = list(self._newest) if end > self._stored else []
        rows = Comparison.concatenate([*map(self._load, chunks), *newest], run_info)
        offset = chunks[0].start if chunks else 0
        return rows[start - offset : end - offset]

    def close(self) -> None:
        """Give the disk space back."""
        if self._file:
            self._file.close()

    def _store(self, rows: Comparison) -> None:
        integers = np.stack([rows.stamps_ns, rows.outcome, rows.silence_ns], axis=1)
        model = (rows.calculated, rows.joints, rows.commands)
        poses = (rows.reported.as_values(), rows.measured.as_values())
        data = np.hstack([integers.view(np.float64), *poses, *model]).tobytes()
        place: int | bytes = self._size
        try:
            self._write(data)
            self.error = None
        except OSError as error:
            self.error, place = error.with_traceback(None), data
        calculated, joints, commands = (columns.shape[1] for columns in model)
        widths = calculated, joints, commands
        self._chunks.append(_Chunk(self._stored, len(rows), widths, rows.run_info, place))

    def _write(self, data: bytes) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile(dir=self._folder(), buffering=0)  # noqa: SIM115
        written = 0
        try:
            while written < len(data):
                written += os.pwrite(self._file.fileno(), data[written:], self._size + written)
        except OSError:
            with contextlib.suppress(OSError):
                self._file.truncate(self._size)
            raise
        self._size += written

    def _load(self, chunk: _Chunk) -> Comparison:
        width = _MODEL + sum(chunk.model_widths)
        data = chunk.place
        if isinstance(data, int):
            assert self._file is not None
            data = os.pread(self._file.fileno(), 8 * width * chunk.count, data)
        table: Floats = np.frombuffer(data).reshape(chunk.count, width)
        stamps_ns, outcome, silence_ns = table[:, :_INTEGERS].copy().view(np.int64).T
        calculated, joints, commands = np.split(
            table[:, _MODEL:].copy(), np.cumsum(chunk.model_widths[:2]), axis=1
        )
        reported, measured = np.split(table[:, _INTEGERS:_MODEL], 2, axis=1)
        return Comparison(
            stamps_ns,
            outcome,
            Pose.from_values(reported),
            Pose.from_values(measured),
            silence_ns,
            calculated,
            joints,
            commands,
            chunk.run_info,
        )
