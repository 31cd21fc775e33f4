"""Every row of a long comparison, kept on disk so that memory stays flat."""

import bisect
import os
import pickle
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from nino_pose_verify.data.comparison import Comparison, RunInfo
from nino_pose_verify.formats.output import GrowingFile

CHUNK_ROWS = 500


class Spool:
    """An unnamed file, which goes with the process. One thread may append while others read.

    ``folder`` returns the folder for it, or raises OSError. Rows that the disk does not take stay
    in memory.
    """

    def __init__(self, folder: Callable[[], Path]) -> None:
        self.error: OSError | None = None
        """Why the latest rows are in memory, if they are."""
        self._folder = folder
        self._disk: GrowingFile | None = None
        self._starts: list[int] = []
        """The number of the first row of each chunk."""
        self._chunks: list[Callable[[], bytes]] = []
        """Each returns its pickled rows: from the file or, if the disk failed, from memory."""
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
            first = max(bisect.bisect_right(self._starts, start) - 1, 0)
            chunks = self._chunks[first : bisect.bisect_left(self._starts, end)]
            newest = list(self._newest) if end > self._stored else []
        rows = Comparison.concatenate(
            [*(pickle.loads(load()) for load in chunks), *newest], run_info
        )
        offset = self._starts[first] if chunks else 0
        return rows[start - offset : end - offset]

    def close(self) -> None:
        """Give the disk space back."""
        if self._disk:
            self._disk.file.close()

    def _store(self, rows: Comparison) -> None:
        data = pickle.dumps(rows)
        self._starts.append(self._stored)
        try:
            if self._disk is None:
                file = tempfile.TemporaryFile(dir=self._folder(), buffering=0)  # noqa: SIM115
                self._disk = GrowingFile(file)
            disk, size, offset = self._disk, len(data), self._disk.size
            disk.append(data)
            self.error = None
            self._chunks.append(lambda: os.pread(disk.file.fileno(), size, offset))
        except OSError as error:
            self.error = error.with_traceback(None)
            self._chunks.append(lambda: data)
