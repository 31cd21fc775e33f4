"""Decode batches of serialized messages with numpy alone, for bags and for raw subscriptions.

Values stay as they were published, and stamps are those of the headers. A message that cannot be
decoded is an `InputError`. ``ros1`` selects the serialization of ROS 1 in place of CDR.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nino_pose_verify.data.pose_types import BODIES_SHAPES, POSE_SHAPES, TYPES_READ, PoseShape
from nino_pose_verify.data.recording import JointStream, PoseStream, joint_columns
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.messages.bodies import decode_bodies
from nino_pose_verify.formats.messages.cdr import Cursor, Group, Layouts
from nino_pose_verify.geometry.tf_edge import Transforms

JOINT_STATE = "sensor_msgs/msg/JointState"
STRING = "std_msgs/msg/String"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TF_MESSAGE = "tf2_msgs/msg/TFMessage"
TF_TYPES = (TF_MESSAGE, "tf/msg/tfMessage")


class _Slot(NamedTuple):
    """One transform in a message: which of them it is, and the offsets of its fields."""

    place: int
    link: tuple[str, str]
    """The parent and the child, as published."""
    stamp: int
    pose: int


def decode_transforms(
    messages: Sequence[bytes], static: bool, *, ros1: bool = False, arrivals_ns: Sequence[int] = ()
) -> list[Transforms]:
    """Return each link's transforms in order of arrival, with any times of that.

    Links are in order of first arrival, or of last arrival if static, where the last one holds.
    """
    found: dict[tuple[str, str], list[tuple[Group[list[_Slot]], _Slot]]] = {}
    for group in sorted(_TF_LAYOUTS.group(messages, ros1), key=lambda group: group.rows[0]):
        for slot in group.layout.fields:
            found.setdefault(slot.link, []).append((group, slot))
    links = list(found)
    if static:
        links.sort(key=lambda link: max((g.rows[-1], slot.place) for g, slot in found[link]))
    edges, times_ns = [], np.array(arrivals_ns, np.int64)
    for link in links:
        slots = found[link]
        stamps = [group.stamps_ns(slot.stamp) for group, slot in slots]
        values = [group.floats(slot.pose, 7) for group, slot in slots]
        stamps_ns, poses, rows = stamps[0], values[0], slots[0][0].rows
        if len(slots) > 1:
            rows = np.concatenate([group.rows for group, _ in slots])
            arrival = np.argsort(rows, kind="stable")
            stamps_ns, poses = np.concatenate(stamps)[arrival], np.concatenate(values)[arrival]
            rows = rows[arrival]
        arrived_ns = times_ns[rows] if len(times_ns) else None
        edges.append(Transforms(*link, stamps_ns, poses[:, :3], poses[:, 3:], static, arrived_ns))
    return edges


def decode_poses(
    message_type: str, topic: str, messages: Sequence[bytes], *, ros1: bool = False
) -> list[PoseStream]:
    """Return a stream for each body, with a row for each message, or none for no messages."""
    if message_type in BODIES_SHAPES:
        return decode_bodies(BODIES_SHAPES[message_type], topic, messages, ros1)
    if message_type not in POSE_SHAPES:
        raise no_pose_error(topic, message_type)
    if not messages:
        return []
    width = POSE_SHAPES[message_type].pose_values
    stamps_ns = np.empty(len(messages), dtype=np.int64)
    frames = np.empty(len(messages), dtype=object)
    poses = np.empty((len(messages), width))
    for group in _POSE_LAYOUTS[message_type].group(messages, ros1):
        stamp, frame, pose = group.layout.fields
        stamps_ns[group.rows] = group.stamps_ns(stamp)
        frames[group.rows] = frame
        poses[group.rows] = group.floats(pose, width)
    quaternion = poses[:, 3:] if width == 7 else None
    return [PoseStream(stamps_ns, poses[:, :3], quaternion, topic, frames=frames)]


def no_pose_error(topic: str, message_type: str) -> InputError:
    """Return the error for a topic that is of none of the `POSE_TYPES`."""
    return InputError(f"{topic} is a {message_type}, which holds no stamped pose. {TYPES_READ}")


def info_topic(camera_topic: str) -> str:
    """Return the topic on which a camera's driver says what its lens is."""
    return camera_topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"


def no_picture_error(topic: str, message_type: str) -> InputError:
    """Return the error for a topic that is of none of the `PICTURE_TYPES`."""
    return InputError(
        f"{topic} is a {message_type}. Set camera_topic to an Image or a CompressedImage."
    )


def decode_joints(messages: Sequence[bytes], *, ros1: bool = False) -> JointStream:
    """Return the positions in JointState messages.

    A message that has not one position for each name gives none, as in robot_state_publisher.
    """
    groups = sorted(_JOINT_LAYOUTS.group(messages, ros1), key=lambda group: group.rows[0])
    columns = joint_columns(group.layout.fields[1] for group in groups)
    stamps_ns = np.empty(len(messages), dtype=np.int64)
    positions = np.full((len(messages), len(columns)), np.nan)
    for group in groups:
        stamp, names, position = group.layout.fields
        stamps_ns[group.rows] = group.stamps_ns(stamp)
        if position is not None:
            cells = np.ix_(group.rows, np.array([columns[name] for name in names]))
            positions[cells] = group.floats(position, len(names))
    return JointStream(stamps_ns, tuple(columns), positions)


def decode_string(message: bytes, *, ros1: bool = False) -> str:
    """Return the text of a std_msgs String."""
    cursor = Cursor(message, ros1)
    value = cursor.string()
    cursor.finish()
    return value


def _walk_tf(cursor: Cursor) -> list[_Slot]:
    slots = []
    for place in range(cursor.count()):
        stamp, parent = cursor.header()
        slots.append(_Slot(place, (parent, cursor.string()), stamp, cursor.skip(8, 7)))
    return slots


def _walk_pose(shape: PoseShape, cursor: Cursor) -> tuple[int, str, int]:
    stamp, frame = cursor.header()
    if shape.has_child_frame:
        cursor.string()
    return stamp, frame, cursor.skip(8, shape.pose_values + shape.other_values)


def _walk_joints(cursor: Cursor) -> tuple[int, list[str], int | None]:
    stamp, _ = cursor.header()
    names = [cursor.string() for _ in range(cursor.count())]
    count = cursor.count()
    position = cursor.skip(8, count)
    cursor.skip(8, cursor.count())  # velocity
    cursor.skip(8, cursor.count())  # effort
    return stamp, names, position if names and count == len(names) else None


_TF_LAYOUTS = Layouts(_walk_tf)
_POSE_LAYOUTS = {name: Layouts(partial(_walk_pose, shape)) for name, shape in POSE_SHAPES.items()}
_JOINT_LAYOUTS = Layouts(_walk_joints)
