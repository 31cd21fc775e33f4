"""What a live verifier heard, on disk as it goes, so that it can be read again as a bag is.

docs/reference/outputs.md describes raw.bin. A record's JSON points into the little-endian arrays
that follow it.
"""

import json
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from nino_pose_verify.data.recording import JointStream, PoseStream, Recording, Topic
from nino_pose_verify.data.recording_log import join_chunks
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.reader import Progress
from nino_pose_verify.formats.output import GrowingFile
from nino_pose_verify.geometry.tf_edge import Places, Transforms
from nino_pose_verify.remarks import remark

TAPE_FILE = "raw.bin"
_HEAD = b"nino_pose_verify raw 1\n"
_LENGTH = struct.Struct("<I")
#: What a record holds of a chunk, and the types within that.
_KEPT = (
    *("transforms", "streams", "reported", "joints", "joint_commands"),
    *("robot_description", "topics", "notes"),
)
_TYPES: dict[str, Any] = {
    each.__name__: each for each in (Transforms, Places, PoseStream, JointStream, Topic)
}
#: So many records make one chunk, since a chunk costs much the same whatever its length.
_JOINED = 240
#: No tick brings as much.
_MOST_RECORD_BYTES = 2**28


class Tape:
    """Writes a record for each chunk. ``folder`` returns the run's folder, or raises OSError."""

    def __init__(self, folder: Callable[[], Path]) -> None:
        self.disk: GrowingFile | None = None
        self.error: OSError | None = None
        """Why the latest chunk is not on disk, if it is not."""
        self._folder = folder
        self._statics: dict[str, Transforms] = {}
        self._description: str | None = None

    def append(self, chunk: Recording) -> None:
        """Add a chunk. One that the disk does not take leaves a gap in both sides."""
        try:
            self.disk = self.disk or GrowingFile((self._folder() / TAPE_FILE).open("w+b", 0))
            data = _record(chunk)
            if self.error or not self.disk.size:  # What was sent only once may be lacking.
                statics, text = [*self._statics.values()], self._description
                data = _record(Recording("", "bag", statics, robot_description=text)) + data
            self.disk.append(_HEAD * (not self.disk.size) + data)
            self.error = None
        except OSError as error:
            self.error = error.with_traceback(None)
        self._description = chunk.robot_description or self._description
        for each in chunk.transforms:
            if each.static and (sound := each[each.acceptable()]):
                self._statics[each.link[1]] = replace(sound[-1:], places=None)

    def restart(self) -> None:
        """Drop the chunks so far."""
        if self.disk:
            self.disk.size = 0
            self.append(Recording("", "bag"))


def tape_chunks(folder: Path, written_bytes: int, progress: Progress | None) -> Iterator[Recording]:
    """Yield at least one chunk. The last says so if less than ``written_bytes`` can be read."""
    path, parts = folder / TAPE_FILE, [Recording(str(folder), "bag")]
    try:
        with path.open("rb") as file:
            size = max(path.stat().st_size, written_bytes)
            if file.read(len(_HEAD)) != _HEAD:
                raise InputError(
                    f"{path} is damaged, or from a later release. Copy the folder again, or "
                    "update this package."
                )
            read_bytes = file.tell()
            for values in _records(file):
                parts.append(replace(parts[0], **values))
                read_bytes = file.tell()
                # The places of static transforms hold within their own record.
                if len(parts) > _JOINED or any(each.static for each in parts[-1].transforms):
                    yield from (join_chunks(some) for some in (parts[1:-1], parts[-1:]) if some)
                    parts[1:] = [replace(parts[0], topics=parts[-1].topics)]
                    if progress:
                        progress(read_bytes, size)
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}). Check the folder.") from None
    last = join_chunks(parts)
    if read_bytes < written_bytes:
        share = read_bytes / written_bytes
        said = remark("raw_cut", file=path.name, share=share)
        last = replace(last, notes=(*last.notes, said), damage=(said,), surviving_share=share)
    yield last


def _record(chunk: Recording) -> bytes:
    arrays = bytearray()

    def plain(value: Any) -> Any:
        if is_dataclass(value):
            own = {field.name: getattr(value, field.name) for field in fields(value)}
            return {"$type": type(value).__name__, **own}
        if value.dtype == object:
            return {"$names": value.tolist()}
        start, kind = len(arrays), "<i8" if value.dtype.kind == "i" else "<f8"
        arrays.extend(value.astype(kind, copy=False).tobytes())
        return {"$array": [value.shape, kind, start]}

    text = json.dumps({name: getattr(chunk, name) for name in _KEPT}, default=plain)
    packed = zlib.compress(text.encode() + b"\0" + arrays, 1)
    return _LENGTH.pack(len(packed)) + packed


def _records(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    """Yield the records up to the first that is cut, zeroed or otherwise spoilt."""

    def typed(entries: dict[str, Any]) -> Any:
        if "$array" in entries:
            shape, kind, start = entries["$array"]
            return np.frombuffer(arrays, kind, int(np.prod(shape)), start).reshape(shape).copy()
        if "$names" in entries:
            return np.array(entries["$names"], dtype=object)
        if "$type" in entries:
            made = _TYPES[entries.pop("$type")]
            return made(**{k: tuple(v) if isinstance(v, list) else v for k, v in entries.items()})
        return entries

    while True:
        try:
            (length,) = _LENGTH.unpack(file.read(_LENGTH.size))
            unpacking = zlib.decompressobj()
            data = unpacking.decompress(
                file.read(min(length, _MOST_RECORD_BYTES)), _MOST_RECORD_BYTES
            )
            if not unpacking.eof:
                return
            text, _, arrays = data.partition(b"\0")
            values = json.loads(text, object_hook=typed)
        except (struct.error, zlib.error, ValueError, TypeError, KeyError):
            return
        yield values | {"notes": tuple(values["notes"])}
