"""Folders and files for results. Nothing is ever written over an earlier run."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from nino_pose_verify.errors import InputError
from nino_pose_verify.paths import user_path


def claim_folder(folder: str | Path, names: Iterable[str]) -> Path:
    """Create ``folder`` if need be, and refuse it if it already holds one of the ``names``."""
    path = user_path(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
        taken = [name for name in names if (path / name).exists()]
    except OSError as error:
        raise InputError(
            f"cannot use the folder {str(path)!r} ({error.strerror}). Choose another."
        ) from None
    if taken:
        raise _taken(path, taken[0])
    return path


@contextlib.contextmanager
def all_or_none(folder: Path, *, merge: bool = False) -> Iterator[Path]:
    """Yield a place to write files, which then appear in ``folder``: all of them whole, or none.

    Of two runs that have claimed one folder, the second to end is refused. With ``merge``, files
    may go into subfolders that exist. May raise OSError.
    """
    draft = None
    try:
        with tempfile.TemporaryDirectory(prefix=".partial_", dir=folder) as name:
            yield (draft := Path(name))
            move_into(folder, draft.iterdir(), merge=merge)
    except OSError as error:
        file, path = Path(error.filename or ""), folder
        if draft:
            path /= file.relative_to(draft) if file.is_relative_to(draft) else file.name
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def move_into(folder: Path, files: Iterable[Path], *, merge: bool = False) -> None:
    """Move all of the files or folders, or none if one of their names is taken."""

    def moves(into: Path, some: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
        for file in sorted(some):
            if merge and file.is_dir() and (into / file.name).is_dir():
                yield from moves(into / file.name, file.iterdir())
            else:
                yield file, into / file.name

    with contextlib.ExitStack() as undo:
        for file, target in moves(folder, files):
            # Only one run can create a name. A hard link would take one step, but FAT has none.
            try:
                target.mkdir() if file.is_dir() else target.touch(exist_ok=False)
            except FileExistsError:
                raise _taken(target.parent, file.name) from None
            undo.callback(shutil.rmtree if file.is_dir() else os.unlink, target)
            file.replace(target)
        undo.pop_all()


def save_text(path: Path, text: str) -> None:
    """Write the only file of a run, which must be new. May raise OSError."""
    with all_or_none(path.parent) as draft:
        write_text(draft / path.name, text)


def _taken(folder: Path, name: str) -> InputError:
    return InputError(
        f"{str(folder)!r} already holds {name} from an earlier run. Choose a new folder."
    )


def new_run_folder(parent: str | Path, prefix: str) -> Path:
    """Create a folder under ``parent`` that is named after the present time. May raise OSError."""
    stem = user_path(parent) / f"{prefix}_{time.strftime('%Y%m%d_%H%M%S')}"
    stem.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        folder = stem if number == 1 else stem.with_name(f"{stem.name}_{number}")
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    return folder


def write_text(path: Path, text: str) -> None:
    """Write or replace a file, whole or not at all. May raise OSError."""
    # A file name that is not UTF-8 reaches here with surrogates in it.
    write_whole(path, [text.encode(errors="backslashreplace")])


def write_whole(path: Path, pieces: Iterable[bytes], *, durable: bool = False) -> None:
    """Write the file under another name first, so that it is never seen half written.

    ``durable`` waits for the disk, so that this holds after a power cut too.
    """
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(pieces)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
    if durable:
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


class GrowingFile:
    """An empty, unbuffered file that grows by whole pieces, also when the disk fills up."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.size = file, 0

    def append(self, data: bytes) -> None:
        """Write all of the data, or raise OSError and leave none of it."""
        rest = memoryview(data)
        try:
            self._trim()
            while rest:
                rest = rest[self.file.write(rest) :]
        except OSError:
            with contextlib.suppress(OSError):
                self._trim()
            raise
        self.size += len(data)

    def _trim(self) -> None:
        if self.file.tell() != self.size:
            self.file.truncate(self.size)
            self.file.seek(self.size)
