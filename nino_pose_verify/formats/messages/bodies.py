"""Mocap messages that hold a list of named bodies: RigidBodies and NamedPoseArray."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from nino_pose_verify.data.recording import Names, PoseStream
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.messages.cdr import byte_order
from nino_pose_verify.formats.messages.variable_layout import Cursors
from nino_pose_verify.geometry.arrays import Floats, Ints

RIGID_BODIES = "mocap4r2_msgs/msg/RigidBodies"
NAMED_POSE_ARRAY = "motion_capture_tracking_interfaces/msg/NamedPoseArray"
BODY_TYPES = (RIGID_BODIES, NAMED_POSE_ARRAY)

MAX_BODIES = 500

#: A body's name, the rows of the messages that hold it, and its seven pose values in each.
_Sighting = tuple[str, Ints, Floats]


class Bodies:
    """Gathers consecutive batches of one topic into a stream for each body."""

    def __init__(self, message_type: str, topic: str, expected: Iterable[str] = ()) -> None:
        self._has_markers = message_type == RIGID_BODIES
        self._topic = topic
        self._count = 0
        self._stamps_ns: list[Ints] = []
        self._frames: list[Names] = []
        self._seen: dict[str, list[tuple[Ints, Floats]]] = {name: [] for name in expected}

    def add(self, messages: Sequence[bytes], ros1: bool = False) -> None:
        """Decode a batch. If a message cannot be decoded, none of the batch is kept."""
        by_order = defaultdict(list)
        for row, message in enumerate(messages):
            by_order["<" if ros1 else byte_order(message)].append(row)
        stamps_ns = np.empty(len(messages), dtype=np.int64)
        frames = np.empty(len(messages), dtype=object)
        sightings: list[_Sighting] = []
        for order, places in by_order.items():
            cursors = Cursors([messages[row] for row in places], order, ros1)
            rows, everyone = np.array(places), np.arange(len(places))
            stamps_ns[rows] = cursors.stamps_ns(everyone)
            for frame, some in cursors.strings(everyone):
                frames[rows[some]] = frame
            for name, some, values in self._walk(cursors, everyone):
                sightings.append((name, self._count + rows[some], values))
        self._count += len(messages)
        self._stamps_ns.append(stamps_ns)
        self._frames.append(frames)
        for name, rows, values in sightings:
            self._seen.setdefault(name, []).append((rows, values))
        if len(self._seen) > MAX_BODIES:
            raise InputError(
                f"{self._topic} names more than {MAX_BODIES} bodies. "
                "Have the mocap driver publish only named rigid bodies."
            )

    def streams(self) -> list[PoseStream]:
        """Return each body's stream, with NaN wherever a message left the body out."""
        if not self._count:
            return []
        stamps_ns, frames = np.concatenate(self._stamps_ns), np.concatenate(self._frames)
        streams = []
        for name, sightings in self._seen.items():
            poses = np.full((self._count, 7), np.nan)
            # Backwards, so that of two bodies with one name in a message the first stays.
            for rows, values in reversed(sightings):
                poses[rows] = values
            streams.append(
                PoseStream(stamps_ns, poses[:, :3], poses[:, 3:], self._topic, name, frames=frames)
            )
        return streams

    def _walk(self, cursors: Cursors, everyone: Ints) -> list[_Sighting]:
        if self._has_markers:
            cursors.skip(everyone, 4)  # frame_number
        sightings = []
        for rows in cursors.items(everyone):
            names = cursors.strings(rows)
            if self._has_markers:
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
