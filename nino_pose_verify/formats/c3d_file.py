"""The markers of a C3D file, read through the library c3d."""

import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.tables.cells import MAX_FILE_BYTES
from nino_pose_verify.formats.tables.streams import export_reading, pose_stream
from nino_pose_verify.formats.tables.units import METRES, unit_named
from nino_pose_verify.geometry.arrays import NS_PER_S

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
        raise InputError(
            "C3D files need the Python package 'c3d', which is not installed. "
            "Run: python3 -m pip install c3d"
        ) from None
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES / 1e9:g} GB. Export less.")
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A cut is found below, and analog data is not used.
            reader = _reader(c3d, file, path.stat().st_size)
            count, rate_hz = int(reader.point_used), float(reader.point_rate)
            names = [str(label).strip() for label in reader.point_labels[:count]] if count else []
            stated = reader.get("POINT:UNITS")
            units = unit_named(stated.string_value.strip("\0") if stated else "")
            first, expected = int(reader.first_frame), int(reader.frame_count)
            frames = [p for _, p, _ in reader.read_frames(analog_transform=False)] if names else []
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
    streams = [
        pose_stream(stamps_ns, name, positions[:, i].copy(), units if units in METRES else None)
        for i, name in enumerate(names)
    ]
    cut = f"{path.name} ends after {len(points)} of its {expected} frames."
    damage = (cut,) * (len(points) < expected)
    said = f"{path.name} is read as a C3D file: {export_reading(streams)}."
    return Recording(str(path), "table", streams=streams, notes=(*damage, said), damage=damage)


def _reader(c3d: Any, file: IO[bytes], size: int) -> Any:
    """C3D counts frames in 16 bits, and programs differ in how they go on. The size tells."""
    reader = c3d.Reader(file)
    words = 4 * int(reader.point_used) + int(reader.analog_used) * int(reader.analog_per_frame)
    frame_bytes = max(words, 1) * (4 if reader.point_scale < 0 else 2)
    room = (size - (int(reader.header.data_block) - 1) * _BLOCK_BYTES) // frame_bytes
    if room < _MOST_COUNTED or int(reader.frame_count) >= room - _BLOCK_BYTES // frame_bytes:
        return reader
    last = {"last_frame": int(reader.first_frame) + room - 1}
    return type("LongReader", (c3d.Reader,), last)(file)
