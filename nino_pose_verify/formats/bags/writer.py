"""Write a recording as a rosbag2 folder."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from nino_pose_verify.data.recording import PoseStream, Recording, absolute
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.storage import bag_libraries
from nino_pose_verify.formats.bags.topics import DESCRIPTION, TF, TF_STATIC
from nino_pose_verify.formats.messages.bodies import BODY_TYPES, NAMED_POSE_ARRAY, RIGID_BODIES
from nino_pose_verify.formats.messages.decode import JOINT_STATE, POSE_SHAPES, POSE_STAMPED, STRING
from nino_pose_verify.formats.messages.encode import (
    Series,
    encode_bodies,
    encode_joints,
    encode_poses,
    encode_static,
    encode_string,
    encode_transforms,
)
from nino_pose_verify.formats.messages.tf import TF_MESSAGE
from nino_pose_verify.geometry.arrays import Ints

if TYPE_CHECKING:
    from rosbags.interfaces import Qos
    from rosbags.typesys.store import Typestore

_MOCAP_DEFINITIONS = {
    RIGID_BODIES: "std_msgs/Header header\nuint32 frame_number\nRigidBody[] rigidbodies",
    "mocap4r2_msgs/msg/RigidBody": (
        "string rigid_body_name\nMarker[] markers\ngeometry_msgs/Pose pose"
    ),
    "mocap4r2_msgs/msg/Marker": (
        "int8 id_type\nint32 marker_index\nstring marker_name\ngeometry_msgs/Point translation"
    ),
    NAMED_POSE_ARRAY: "std_msgs/Header header\nNamedPose[] poses",
    "motion_capture_tracking_interfaces/msg/NamedPose": "string name\ngeometry_msgs/Pose pose",
}
#: The newest version of metadata.yaml whose QoS profiles Humble can parse.
_METADATA_VERSION: Literal[8] = 8


class _Channel(NamedTuple):
    topic: str
    type: str
    series: Series
    latched: bool = False


def write_bag(
    path: str | Path, recording: Recording, storage: Literal["mcap", "sqlite3"] = "mcap"
) -> None:
    """Write a new folder. A stream's type is that in ``recording.topics``, else PoseStamped."""
    with bag_libraries():
        from rosbags.rosbag2 import StoragePlugin, Writer

    path = Path(path)
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} exists already. Give the name of a new folder for the bag.")
    if storage == "sqlite3" and set("?#%") & set(str(path)):
        # rosbags hands the path to SQLite as a URI, and another file would be written.
        raise InputError(f"{path} has ?, # or % in it. Choose another name, or mcap storage.")
    moving = [channel for channel in _moving(recording) if len(channel.series.times_ns)]
    times = _arrival_times([channel.series.times_ns for channel in moving])
    start_ns = np.array([min((each[0] for each in times), default=0)])
    latched = list(_latched(recording, start_ns))
    channels = latched + moving
    times = [start_ns] * len(latched) + times
    times_ns = np.concatenate([start_ns[:0], *times])
    owners = np.repeat(np.arange(len(times)), [len(each) for each in times])
    order = np.argsort(times_ns, kind="stable")

    types = typestore()
    plugin = StoragePlugin[storage.upper()]
    try:
        with Writer(path, version=_METADATA_VERSION, storage_plugin=plugin) as writer:
            connections = [
                writer.add_connection(
                    each.topic,
                    each.type,
                    typestore=types,
                    offered_qos_profiles=[_qos(each.latched)],
                )
                for each in channels
            ]
            for owner, time_ns in zip(
                owners[order].tolist(), times_ns[order].tolist(), strict=True
            ):
                writer.write(connections[owner], time_ns, next(channels[owner].series.messages))
    except OSError as error:
        raise InputError(
            f"cannot write the bag {path}: {error.strerror}. Choose a writable folder with room."
        ) from None


def typestore() -> Typestore:
    """Return rosbags' message types for Jazzy, with those of the mocap drivers."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_JAZZY)
    for name, definition in _MOCAP_DEFINITIONS.items():
        store.register(get_types_from_msg(definition, name))
    return store


def _latched(recording: Recording, start_ns: Ints) -> Iterator[_Channel]:
    static = [edge for edge in recording.transforms if edge.static]
    if static:
        yield _Channel(TF_STATIC, TF_MESSAGE, Series(start_ns, iter([encode_static(static)])), True)
    if recording.robot_description is not None:
        message = encode_string(recording.robot_description)
        yield _Channel(DESCRIPTION, STRING, Series(start_ns, iter([message])), True)


def _moving(recording: Recording) -> Iterator[_Channel]:
    edges = [edge for edge in recording.transforms if not edge.static and len(edge.stamps_ns)]
    if edges:
        yield _Channel(TF, TF_MESSAGE, encode_transforms(edges))
    if recording.joints is not None:
        yield _Channel("/joint_states", JOINT_STATE, encode_joints(recording.joints))
    if recording.joint_commands is not None:
        yield _Channel("/joint_commands", JOINT_STATE, encode_joints(recording.joint_commands))
    types = {absolute(name): topic.type for name, topic in recording.topics.items()}
    by_topic = defaultdict(list)
    for stream in filter(len, recording.streams):
        by_topic[absolute(stream.topic)].append(stream)
    for topic, streams in by_topic.items():
        yield _pose_channel(topic, types.get(topic, POSE_STAMPED), streams)


def _pose_channel(topic: str, message_type: str, streams: list[PoseStream]) -> _Channel:
    if topic == "/":
        raise InputError("a pose stream has no topic. Name one, to write it to a bag.")
    if message_type in BODY_TYPES:
        return _Channel(topic, message_type, encode_bodies(message_type, streams))
    if message_type not in POSE_SHAPES or len(streams) > 1:
        raise InputError(
            f"{topic}, a {message_type}, cannot carry the poses of {len(streams)} bodies. "
            f"Give each body a pose topic, or make it a {RIGID_BODIES}."
        )
    return _Channel(topic, message_type, encode_poses(message_type, streams[0]))


def _arrival_times(times: list[Ints]) -> list[Ints]:
    """Start a topic whose clock is elsewhere together with the first, so that the bag plays."""
    arrivals = []
    for each in times:
        overlaps = each[0] <= times[0][-1] and each[-1] >= times[0][0]
        arrivals.append(np.maximum(each if overlaps else each - each[0] + times[0][0], 0))
    return arrivals


def _qos(latched: bool) -> Qos:
    from rosbags.interfaces import (
        Qos,
        QosDurability,
        QosHistory,
        QosLiveliness,
        QosReliability,
        QosTime,
    )

    unlimited = QosTime(0, 0)
    return Qos(
        history=QosHistory.KEEP_LAST,
        depth=1 if latched else 100,
        reliability=QosReliability.RELIABLE,
        durability=QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE,
        deadline=unlimited,
        lifespan=unlimited,
        liveliness=QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unlimited,
        avoid_ros_namespace_conventions=False,
    )
