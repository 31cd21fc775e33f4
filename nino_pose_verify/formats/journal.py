"""A live run on disk as it goes, so that memory stays flat and a power cut costs a second at most.

samples.bin grows by records of fixed size. run.json says how to read them and how many have
reached the disk, and holds the rest of the run. docs/reference/outputs.md describes both.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from nino_pose_verify.data.comparison import Comparison, RunInfo
from nino_pose_verify.data.live_run import LiveRun
from nino_pose_verify.data.results import Finding, Hold
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.chain_document import chain_document, chain_from
from nino_pose_verify.formats.output import GrowingFile, write_whole
from nino_pose_verify.formats.tape import TAPE_FILE, Tape
from nino_pose_verify.geometry.arrays import norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

SAMPLES_FILE, RUN_FILE = "samples.bin", "run.json"
FORMAT_VERSION = 1
_MODEL_COLUMNS = ("calculated", "joints", "commands")
#: One read of the system takes 2 GB at most.
_MOST_READ_BYTES = 2**26


@dataclass(frozen=True)
class _Part:
    """Consecutive records of one layout."""

    start_byte: int
    count: int
    widths: tuple[int, ...]
    """Of the columns that come with a robot model."""
    position_only: bool
    X_GP: tuple[float, ...]

    @property
    def record(self) -> "np.dtype[Any]":  # numpy 1.21 cannot evaluate this.
        whole = [(name, "<i8") for name in ("stamps_ns", "outcome", "silence_ns")]
        widths = {"reported": 7, "measured": 7} | dict(
            zip(_MODEL_COLUMNS, self.widths, strict=True)
        )
        return np.dtype([*whole, *((name, "<f8", (width,)) for name, width in widths.items())])

    @property
    def end_byte(self) -> int:
        return self.start_byte + self.count * self.record.itemsize

    def rows(self, data: bytes) -> Comparison:
        records = np.frombuffer(data, self.record, self.count)
        columns: dict[str, Any] = {name: records[name] for name in self.record.names or ()}
        columns |= {name: Pose.from_values(columns[name]) for name in ("reported", "measured")}
        run_info = RunInfo(position_only=self.position_only, X_GP=Pose.from_values(self.X_GP))
        return Comparison(**columns, run_info=run_info)


def _encoded(rows: Comparison, start_byte: int) -> tuple[_Part, bytes]:
    widths = tuple(getattr(rows, name).shape[1] for name in _MODEL_COLUMNS)
    X_GP = tuple(rows.run_info.X_GP.as_values().tolist())
    part = _Part(start_byte, len(rows), widths, rows.run_info.position_only, X_GP)
    records = np.empty(len(rows), part.record)
    for name, column in rows.columns.items():
        records[name] = column.as_values() if isinstance(column, Pose) else column
    return part, records.tobytes()


@dataclass(frozen=True)
class KeptRows:
    """The rows up to some moment. Any thread may read them, also while more are added."""

    file: Any = None
    parts: tuple[_Part, ...] = ()
    in_memory: tuple[Comparison, ...] = ()
    """The latest rows, if the disk has not taken them."""
    count: int = 0

    def read(self, run_info: RunInfo, start: int = 0, end: int = sys.maxsize) -> Comparison:
        """Return the rows from one number up to another."""
        return Comparison.concatenate(self._between(start, end), run_info)

    def _between(self, start: int, end: int) -> Iterator[Comparison]:
        for part in self.parts:
            size, last = part.record.itemsize, min(end, part.count)
            for first in range(max(start, 0), last, step := _MOST_READ_BYTES // size):
                piece = replace(part, count=min(step, last - first))
                start_byte = part.start_byte + first * size
                yield piece.rows(os.pread(self.file.fileno(), piece.count * size, start_byte))
            start, end = start - part.count, end - part.count
        for rows in self.in_memory:
            if start < len(rows) and end > 0:
                yield rows[max(start, 0) : end]
            start, end = start - len(rows), end - len(rows)


class Journal:
    """Writes a run. ``folder`` returns the folder for it, or raises OSError."""

    def __init__(self, folder: Callable[[], Path]) -> None:
        self.kept, self.tape = KeptRows(), Tape(folder)
        self.error: OSError | None = None
        """Why the latest rows are in memory, if they are."""
        self._folder = folder
        self._disk: GrowingFile | None = None

    def __len__(self) -> int:
        return self.kept.count

    def append(self, rows: Comparison) -> None:
        """Add rows. Those that the disk does not take stay in memory until it does."""
        parts, waiting = self.kept.parts, [*self.kept.in_memory, *[rows[:]] * bool(rows)]
        try:
            self._disk = self._disk or GrowingFile((self._folder() / SAMPLES_FILE).open("w+b", 0))
            while waiting:
                new, data = _encoded(waiting[0], self._disk.size)
                self._disk.append(data)
                waiting.pop(0)
                if parts and replace(parts[-1], start_byte=new.start_byte, count=new.count) == new:
                    new, parts = replace(parts[-1], count=parts[-1].count + new.count), parts[:-1]
                parts += (new,)
            self.error = None
        except OSError as error:
            self.error = error.with_traceback(None)
        file = self._disk and self._disk.file
        self.kept = KeptRows(file, parts, tuple(waiting), len(self) + len(rows))

    def restart(self) -> None:
        """Leave the rows so far out of the run."""
        self.kept = KeptRows()

    def commit(self, kept: KeptRows, run: LiveRun) -> None:
        """Make the run up to ``kept`` outlast a power cut. May raise OSError."""
        raw = self.tape.disk
        raw_bytes = raw.size if raw else 0
        for file in filter(None, (kept.file, raw.file if raw else None)):
            os.fsync(file.fileno())
        document = {
            "format_version": FORMAT_VERSION,
            "parts": kept.parts,
            "raw_bytes": raw_bytes,
            "run": replace(run, ended=run.ended and not kept.in_memory),
        }
        text = json.dumps(document, default=_plain)
        write_whole(self._folder() / RUN_FILE, [text.encode()], durable=True)

    def discard(self) -> None:
        """Give the disk space back. May raise OSError."""
        for name in (RUN_FILE, SAMPLES_FILE, TAPE_FILE):
            (self._folder() / name).unlink(missing_ok=True)
        self.close()

    def close(self) -> None:
        """Close the files, after which no rows can be read."""
        for disk in filter(None, (self._disk, self.tape.disk)):
            disk.file.close()


def is_journal(folder: Path) -> bool:
    """Return whether this is the folder of a live verifier."""
    return (folder / RUN_FILE).is_file() and (folder / SAMPLES_FILE).is_file()


def read_journal(folder: Path) -> tuple[Comparison, LiveRun]:
    """Return the rows and the rest of the run in a verifier's folder, also while it runs.

    A power cut can leave zeros in place of the last rows. Those count as lost.
    """
    parts, run, _ = read_run(folder)
    path = folder / SAMPLES_FILE
    try:
        with path.open("rb") as file:
            if path.stat().st_size < max((part.end_byte for part in parts), default=0):
                raise InputError(f"{path} is cut short. Copy the verifier's folder again, whole.")
            sound = tuple(_sound(parts, file))
            if (kept := sum(p.count for p in sound)) < (count := sum(p.count for p in parts)):
                if not kept:
                    raise InputError(f"{path} holds only zeros. Verify the bag, or record anew.")
                run_info = replace(run.run_info, surviving_share=kept / count)
                note = remark("journal_zeroed", file=path.name, kept=kept, count=count)
                run = replace(run, run_info=run_info, notes=(note, *run.notes), ended=False)
            return KeptRows(file, sound).read(run.run_info), run
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}). Check the folder.") from None


def _sound(parts: Iterable[_Part], file: IO[bytes]) -> Iterator[_Part]:
    """Yield the parts up to the first record whose rotations show that it was zeroed."""
    for part in parts:
        records = np.memmap(file, part.record, "r", part.start_byte, (part.count,))
        lengths = [norm(records[name][:, 3:]) for name in ("reported", "measured")]
        zeroed = np.flatnonzero(np.any(np.abs(np.array(lengths) - 1) > 1e-6, axis=0))
        if len(zeroed):
            # If its first pose is gone, the zeros may begin in the joints of the record before.
            begins_earlier = any(part.widths) and not records["stamps_ns"][zeroed[0]]
            yield replace(part, count=max(int(zeroed[0]) - begins_earlier, 0))
            return
        yield part


class StoredRun(NamedTuple):
    """What run.json holds."""

    parts: tuple[_Part, ...]
    run: LiveRun
    raw_bytes: int
    """How much of raw.bin has reached the disk."""


def read_run(folder: Path) -> StoredRun:
    """Read run.json."""
    path = folder / RUN_FILE
    try:
        document = json.loads(path.read_bytes().rstrip(b"\0"), object_hook=_typed)
        if document["format_version"] != FORMAT_VERSION:
            raise InputError(f"{path} is from a later release. Update this package to read it.")
        run = document["run"]
        if run["run_info"].pop("begins_with_mocap", False):  # As 0.1.0 called it.
            run["run_info"]["one_recording"] = True
        run |= {
            "settings": Settings.from_values(run["settings"]),
            "run_info": RunInfo(**run["run_info"]),
            "findings": tuple(Finding(**each) for each in run["findings"]),
            "captures": tuple(Hold(**each) for each in run["captures"]),
        }
        parts = tuple(_Part(**each) for each in document["parts"])
        return StoredRun(parts, LiveRun(**run), int(document.get("raw_bytes", 0)))
    except InputError:
        raise
    except (OSError, ValueError, TypeError, KeyError):
        raise InputError(
            f"{path} is not as a verifier wrote it. Copy the folder again, or verify the bag."
        ) from None


def _plain(value: Any) -> Any:
    if isinstance(value, Pose):
        return {"x_y_z_qx_qy_qz_qw": value.as_values()}
    if isinstance(value, KinematicChain):
        return chain_document(value)
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value.tolist()


def _typed(entries: Mapping[str, Any]) -> Any:
    if "x_y_z_qx_qy_qz_qw" in entries:
        return Pose.from_values(entries["x_y_z_qx_qy_qz_qw"])
    if "steps" in entries and "from_link" in entries:
        return chain_from(entries)
    return {name: _tuples(value) for name, value in entries.items()}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
