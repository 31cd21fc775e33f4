"""The markers of a C3D file, read through the library c3d."""

import itertools
import warnings
from collections import Counter
from pathlib import Path
from typing import IO, Any

import numpy as np

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.libraries import missing_library
from nino_pose_verify.formats.tables.cells import MAX_FILE_BYTES
from nino_pose_verify.formats.tables.streams import export_reading, pose_stream
from nino_pose_verify.formats.tables.units import METRES, unit_named
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.remarks import remark
from nino_pose_verify.text import decode_text

#: The second byte of every C3D file. The first is the small number of a block.
_KEY = 0x50
_BLOCK_BYTES, _MOST_COUNTED = 512, 2**15


def is_c3d(path: Path) -> bool:
    """Return whether a file begins as C3D does, and no text does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(24)
    return len(start) == 24 and start[1] == _KEY and 0 < start[0] < 32 and 0 in start


def read_c3d(path: Path) -> Recording:
    """Read every marker as a point. Frame 1 is time 0."""
    try:
        import c3d
    except ImportError:
        raise missing_library("C3D files", "c3d") from None
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES / 1e9:g} GB. Export less.")
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A cut is found below, and analog data is not used.
            reader, undeclared = _reader(c3d, file, path.stat().st_size)
            count, rate_hz = int(reader.point_used), float(reader.point_rate)
            labels, stated = (_texts(reader, f"POINT:{name}") for name in ("LABELS", "UNITS"))
            first, expected = int(reader.first_frame), int(reader.frame_count)
            frames = [p for _, p, _ in reader.read_frames(analog_transform=False)] if count else []
    except MemoryError:
        raise
    except Exception:  # The library passes on whatever its parsing raises.
        raise InputError(f"{path} is a damaged C3D file. Export it again.") from None
    if not (frames and 1e-3 <= rate_hz <= 1e6):
        raise InputError(f"{path} holds no frames of markers. Export it with its 3D data.")
    points = np.array(frames, dtype=np.float64)
    positions = np.where(
        (points[..., 3:4] < 0) | ~points.any(axis=2, keepdims=True), np.nan, points[..., :3]
    )
    stamps_ns = np.rint((np.arange(len(points)) + first - 1) * NS_PER_S / rate_hz).astype(np.int64)
    markers = zip(_names(labels, count), _units(stated, count, path), strict=True)
    streams = [
        pose_stream(stamps_ns, name, positions[:, i].copy(), units)
        for i, (name, units) in enumerate(markers)
    ]
    cut = remark("c3d_cut", file=path.name, count=len(points), declared=expected)
    damage = (cut,) * (len(points) < expected)
    notes = [*damage, remark("c3d_read", file=path.name, holds=export_reading(streams))]
    if not any(stated):
        notes.append(remark("c3d_in_mm", file=path.name))
    if undeclared:
        notes.append(remark("c3d_undeclared", file=path.name, declared=expected, more=undeclared))
    return Recording(str(path), "table", streams=streams, notes=tuple(notes), damage=damage)


def _texts(reader: Any, name: str) -> list[str]:
    """Return a parameter's texts. One holds 255 at most, and NAME2, NAME3 and so on the rest."""
    texts = []
    for number in itertools.count(1):
        if (parameter := reader.get(f"{name}{number if number > 1 else ''}")) is None:
            break
        data, size = parameter.bytes, [*parameter.dimensions, 0][0] or len(parameter.bytes) or 1
        texts += [data[start : start + size] for start in range(0, len(data), size)]
    return [decode_text(text.partition(b"\0")[0]).strip() for text in texts]


def _names(labels: list[str], count: int) -> list[str]:
    """Return a name of its own for each marker. Its number mends a missing or repeated label."""
    names = [*labels, *[""] * count][:count]
    uses = Counter(names)
    return [
        name if name and uses[name] == 1 else f"{name}#{number}"
        for number, name in enumerate(names, 1)
    ]


def _units(stated: list[str], count: int, path: Path) -> list[str]:
    """Return each marker's unit. The file has one for all, or one for each, and by default mm."""
    units = [unit_named(text.partition(" ")[0]) or text for text in stated]
    if unknown := [unit for unit in units if unit and unit not in METRES]:
        raise InputError(f"{path} is in {unknown[0]!r}, which is no known length. Export it in mm.")
    usual = next(filter(None, units), "mm")
    return [unit or usual for unit in [*units, *[""] * count][:count]]


def _reader(c3d: Any, file: IO[bytes], size: int) -> tuple[Any, int]:
    """Return the reader, and how many frames lie beyond those that the file declares.

    C3D counts frames in 16 bits, and programs differ in how they go on. There the size tells.
    """
    reader = c3d.Reader(file)
    words = 4 * int(reader.point_used) + int(reader.analog_used) * int(reader.analog_per_frame)
    frame_bytes = max(words, 1) * (4 if reader.point_scale < 0 else 2)
    start, declared = (int(reader.header.data_block) - 1) * _BLOCK_BYTES, int(reader.frame_count)
    room = (size - start) // frame_bytes
    if room >= _MOST_COUNTED and declared < room - _BLOCK_BYTES // frame_bytes:
        last = {"last_frame": int(reader.first_frame) + room - 1}
        return type("LongReader", (c3d.Reader,), last)(file), 0
    # Zeros fill the last block. Rotations of segments, which some programs add, follow the frames.
    file.seek(start + max(declared, 0) * frame_bytes)
    rest = b"" if reader.get("ROTATION:USED") else file.read().rstrip(b"\0")
    return reader, round(len(rest) / frame_bytes)
