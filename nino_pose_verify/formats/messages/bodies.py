"""Mocap messages that hold a list of named bodies: RigidBodies and NamedPoseArray."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.pose_types import BodiesShape
from nino_pose_verify.data.recording import NO_BODY, PoseStream
from nino_pose_verify.data.recording_log import refuse_many_bodies
from nino_pose_verify.formats.messages.cdr import byte_order
from nino_pose_verify.formats.messages.variable_layout import Cursors
from nino_pose_verify.geometry.arrays import Floats, Ints

#: A body's name, the rows of the messages that hold it, and its seven pose values in each.
_Sighting = tuple[str, Ints, Floats]


def decode_bodies(
    shape: BodiesShape, topic: str, messages: Sequence[bytes], ros1: bool
) -> list[PoseStream]:
    """Return each body's stream, with NaN wherever a message left the body out.

    A NamedPoseArray gives a lone marker a quaternion of NaN, so a body without any is a point.
    """
    by_order = defaultdict(list)
    for row, message in enumerate(messages):
        by_order["<" if ros1 else byte_order(message)].append(row)
    stamps_ns = np.empty(len(messages), dtype=np.int64)
    frames = np.empty(len(messages), dtype=object)
    seen: dict[str, list[tuple[Ints, Floats]]] = {}
    for order, places in by_order.items():
        cursors = Cursors([messages[row] for row in places], order, ros1)
        rows, everyone = np.array(places), np.arange(len(places))
        stamps_ns[rows] = cursors.stamps_ns(everyone)
        for frame, some in cursors.strings(everyone):
            frames[rows[some]] = frame
        for name, some, values in _walk(cursors, everyone, shape):
            seen.setdefault(name, []).append((rows[some], values))
    refuse_many_bodies(topic, len(seen))
    streams = []
    for name, sightings in (seen or {NO_BODY: []}).items():
        poses = np.full((len(messages), 7), np.nan)
        # Backwards, so that of two bodies with one name in a message the first stays.
        for rows, values in reversed(sightings):
            poses[rows] = values
        turns = shape.has_markers or np.isfinite(poses[:, 3:]).all(axis=1).any()
        quaternion = poses[:, 3:] if turns else None
        streams.append(PoseStream(stamps_ns, poses[:, :3], quaternion, topic, name, frames=frames))
    return streams if messages else []


def _walk(cursors: Cursors, everyone: Ints, shape: BodiesShape) -> list[_Sighting]:
    if shape.has_markers:
        cursors.skip(everyone, 4)  # frame_number
    if shape.has_latencies:
        cursors.skip(everyone, 8)  # The vendor's own time.
        for rows in cursors.items(everyone):
            cursors.skip(rows, 1, cursors.counts(rows))
            cursors.skip(rows, 4)
    sightings = []
    for rows in cursors.items(everyone) if shape.is_list else [everyone]:
        names = cursors.strings(rows)
        if shape.has_markers:
            _skip_markers(cursors, rows)
        values = cursors.floats(rows, 7)
        sightings += [(name, rows[some], values[some]) for name, some in names]
    cursors.finish()
    return sightings


def _skip_markers(cursors: Cursors, bodies: Ints) -> None:
    for rows in cursors.items(bodies):
        # An int8 and an int32. In CDR they follow a count or a float64, so the padding is fixed.
        cursors.skip(rows, 1, 5 if cursors.ros1 else 8)
        cursors.skip(rows, 1, cursors.counts(rows))
        cursors.skip(rows, 8, 3)
