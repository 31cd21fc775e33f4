"""The sampler's recording: poses.csv, and events.jsonl beside it."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import GrowingFile
from nino_pose_verify.formats.tables.block import find_block
from nino_pose_verify.formats.tables.cells import Sheet, shortened
from nino_pose_verify.formats.tables.plain.layout import POSE_COLUMNS
from nino_pose_verify.formats.tables.streams import pose_stream
from nino_pose_verify.formats.tables.times import check_stamps_differ, read_stamps
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.geometry.axes import CONVENTIONS, gaze_alignment, resolve_gaze_convention
from nino_pose_verify.settings import Settings

POSES_FILE, EVENTS_FILE = "poses.csv", "events.jsonl"
FORMAT_VERSION = 1

_TITLE = "nino_pose_verify poses"
_FIXED = {"units": "m", "quaternion_order": "xyzw"}
_GAZE_COLUMNS = (*(f"gaze_{name}" for name in POSE_COLUMNS), "gaze_is_gripper")
# Whatever would split a cell, end a line or start a formula.
_UNSAFE = re.compile(r"""[%,;|"'\s\x00-\x1f\x7f\ud800-\udfff]|^[=+@#-]""")


class RecordingWriter:
    """Appends samples to a new recording in ``folder``, a whole batch or none of it.

    Any failure of the file system is an ``OSError``, after which it can write again.
    """

    def __init__(self, folder: str | Path, settings: Settings) -> None:
        if settings.pose_convention is None:
            raise InputError(f"set pose_convention to one of {', '.join(CONVENTIONS)}.")
        self._axes = CONVENTIONS[settings.pose_convention]
        details = {
            "reference_frame": settings.reference_frame,
            "fallback_reference_frame": settings.fallback_reference_frame,
            "gripper_frame": settings.gripper_frame,
            "pose_convention": settings.pose_convention,
        }
        if settings.judges_calculated:
            details["judged_pose"] = settings.judged_pose
        columns = ["reference_frame"]
        self._gaze_alignment = None
        if settings.gaze_frame:
            gaze = resolve_gaze_convention(settings.gaze_frame, settings.gaze_frame_convention)
            self._gaze_alignment = gaze_alignment(settings.pose_convention, gaze)
            details.update(gaze_frame=settings.gaze_frame, gaze_frame_convention=gaze)
            columns += _GAZE_COLUMNS
        Path(folder).mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as undo:
            self._poses = _new_file(Path(folder) / POSES_FILE, undo)
            self._events = _new_file(Path(folder) / EVENTS_FILE, undo)
            self._poses.append(_header(details, columns).encode())
            undo.pop_all()

    def write(self, batch: SampleBatch) -> None:
        """Hand a batch's samples and events to the operating system."""
        position = self._axes.map_positions(batch.poses.position_m)
        quaternion = self._axes.map_quaternions(batch.poses.quaternion_xyzw)
        cells = [
            _numbers(np.hstack([position, quaternion])),
            [_escaped(frame) for frame in batch.frames],
        ]
        if self._gaze_alignment and batch.gaze is not None and batch.gaze_is_gripper is not None:
            gaze = self._axes.apply(batch.gaze) @ self._gaze_alignment
            cells += [_numbers(gaze.as_values()), [str(int(b)) for b in batch.gaze_is_gripper]]
        self._poses.append(_rows(batch.stamps_ns, *cells).encode())
        events = ({"stamp_ns": e.stamp_ns, "event": e.name, **e.details} for e in batch.events)
        lines = (json.dumps(event, default=lambda x: x.tolist()) + "\n" for event in events)
        self._events.append("".join(lines).encode())

    def close(self) -> None:
        """Close both files."""
        self._poses.file.close()
        self._events.file.close()

    def __enter__(self) -> RecordingWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def poses_text(stamps_ns: Ints, values: Floats, details: Mapping[str, str]) -> str:
    """Return a poses.csv that does not say whose poses they are, from rows of 3 or 7 values."""
    header = _header({**details, "pose_convention": "rep103"}, [], values.shape[1])
    return header + _rows(stamps_ns, _numbers(values))


def is_recording(sheet: Sheet) -> bool:
    """Return whether a table is a poses.csv."""
    return any(text == _TITLE for _, text in sheet.comments())


def read_recording(sheet: Sheet) -> Recording:
    """Read a poses.csv into ROS axes: the sampler's as the robot's poses, others as a body's."""
    details = _details(sheet)
    header = next(sheet.rows(), None)
    names = [cell.lower() for cell in header.cells] if header else []
    wanted = POSE_COLUMNS if set(names) & set(POSE_COLUMNS[3:]) else POSE_COLUMNS[:3]
    if header is None or not {"stamp_ns", *wanted} <= set(names):
        raise sheet.error(f"the columns stamp_ns,{','.join(wanted)} are missing. Restore them.")
    numbers, stamp = [names.index(name) for name in wanted], names.index("stamp_ns")
    frame = [names.index("reference_frame")] if "reference_frame" in names else []
    block = find_block(sheet, header.line, ends_with_newline=True)
    columns = block.read(len(names), numbers, times=[stamp], texts=frame)
    block.note_unread(header.cells, {stamp, *numbers, *frame})
    stamps_ns = read_stamps(columns, stamp, "ns")
    check_stamps_differ(columns, stamps_ns)
    to_ros, values = CONVENTIONS[details["pose_convention"]].inverse(), columns.stack(numbers)
    stream = pose_stream(
        stamps_ns,
        details.get("body", ""),
        to_ros.map_positions(values[:, :3]),
        "m",
        to_ros.map_quaternions(values[:, 3:]) if len(wanted) == 7 else None,
    )
    if frame:
        frames = [unquote(cell) for cell in columns.texts[frame[0]]]
        stream = replace(stream, frames=np.array(frames, dtype=object))
    if "gripper_frame" not in details:
        return block.recording("", [stream])
    recording = block.recording(
        "", [], "sampler", reported=stream, gripper_frame=details["gripper_frame"]
    )
    return replace(recording, reported_is_calculated=details.get("judged_pose") == "calculated")


def _new_file(path: Path, undo: contextlib.ExitStack) -> GrowingFile:
    file = path.open("xb", buffering=0)
    undo.callback(path.unlink)
    return GrowingFile(undo.enter_context(file))


def _header(details: Mapping[str, str], more_columns: Iterable[str], values: int = 7) -> str:
    stated = {"format_version": str(FORMAT_VERSION), **details, **_FIXED}
    lines = [f"# {key}: {_escaped(text)}".rstrip() for key, text in stated.items()]
    names = ",".join(["stamp_ns", *POSE_COLUMNS[:values], *more_columns])
    return "\n".join([f"# {_TITLE}", *lines, names, ""])


def _details(sheet: Sheet) -> dict[str, str]:
    pairs = (text.partition(":") for _, text in sheet.comments())
    details = {key: unquote(value.strip()) for key, _, value in pairs}
    version = details.get("format_version", "")
    if version.isdecimal() and version != str(FORMAT_VERSION):
        raise sheet.error(
            f"format version {shortened(version)}, but this release reads {FORMAT_VERSION}. "
            "Update nino_pose_verify."
        )
    allowed = {
        "format_version": [str(FORMAT_VERSION)],
        "pose_convention": list(CONVENTIONS),
        **{key: [value] for key, value in _FIXED.items()},
    }
    for key, values in allowed.items():
        if details.get(key) not in values:
            raise sheet.error(
                f"the line '# {key}: ...' is missing or changed. "
                f"Restore it: it can say {' or '.join(values)}."
            )
    return details


def _numbers(values: Floats) -> list[str]:
    return [",".join(map(repr, row)) for row in values.tolist()]


def _rows(stamps_ns: Ints, *cells: list[str]) -> str:
    rows = zip(map(str, stamps_ns.tolist()), *cells, strict=True)
    return "".join(",".join(row) + "\n" for row in rows)


def _escaped(name: str) -> str:
    return _UNSAFE.sub(lambda m: quote(m[0], errors="surrogatepass").replace("-", "%2D"), name)
