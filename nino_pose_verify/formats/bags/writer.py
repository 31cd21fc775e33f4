"""A recording as the messages of its topics, and those as a rosbag2 folder."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from nino_pose_verify.data.recording import PoseStream, Recording, absolute
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.storage import bag_libraries
from nino_pose_verify.formats.bags.topics import (
    DESCRIPTION,
    JOINT_COMMANDS,
    JOINT_STATES,
    TF,
    TF_STATIC,
)
from nino_pose_verify.formats.messages import encode
from nino_pose_verify.formats.messages.bodies import BODY_TYPES, NAMED_POSE_ARRAY, RIGID_BODIES
from nino_pose_verify.formats.messages.decode import (
    JOINT_STATE,
    POSE_SHAPES,
    POSE_STAMPED,
    STRING,
    TF_MESSAGE,
)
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


class Channel(NamedTuple):
    """One topic's messages. A latched topic has a single one, for the start of the run."""

    topic: str
    type: str
    series: encode.Series
    latched: bool = False


def channels_of(recording: Recording) -> Iterator[Channel]:
    """Yield each topic, the latched ones first. Poses of no stated type are PoseStamped."""
    if static := [edge for edge in recording.transforms if edge.static]:
        yield Channel(TF_STATIC, TF_MESSAGE, encode.encode_static(static), latched=True)
    if (text := recording.robot_description) is not None:
        yield Channel(DESCRIPTION, STRING, encode.encode_string(text), latched=True)
    if edges := [edge for edge in recording.transforms if not edge.static]:
        yield Channel(TF, TF_MESSAGE, encode.encode_transforms(edges))
    if recording.joints is not None:
        yield Channel(JOINT_STATES, JOINT_STATE, encode.encode_joints(recording.joints))
    if recording.joint_commands is not None:
        yield Channel(JOINT_COMMANDS, JOINT_STATE, encode.encode_joints(recording.joint_commands))
    types = {absolute(name): topic.type for name, topic in recording.topics.items()}
    by_topic = defaultdict(list)
    for stream in recording.streams:
        by_topic[absolute(stream.topic)].append(stream)
    for topic, streams in by_topic.items():
        yield _pose_channel(topic, types.get(topic, POSE_STAMPED), streams)


def write_bag(
    path: str | Path, recording: Recording, storage: Literal["mcap", "sqlite3"] = "mcap"
) -> None:
    """Write a new folder."""
    with bag_libraries():
        from rosbags.rosbag2 import StoragePlugin, Writer

    path = Path(path)
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} exists already. Give the name of a new folder for the bag.")
    if storage == "sqlite3" and set("?#%") & set(str(path)):
        # rosbags hands the path to SQLite as a URI, and another file would be written.
        raise InputError(f"{path} has ?, # or % in it. Choose another name, or mcap storage.")
    channels = [each for each in channels_of(recording) if len(each.series.times_ns)]
    times = _arrival_times([each.series.times_ns for each in channels if not each.latched])
    start_ns = np.array([min((each[0] for each in times), default=0)])
    times = [start_ns for each in channels if each.latched] + times
    times_ns = np.concatenate([start_ns[:0], *times])
    owners = np.repeat(np.arange(len(times)), [len(each) for each in times])
    order = np.argsort(times_ns, kind="stable")

    types = typestore()
    plugin = StoragePlugin[storage.upper()]
    try:
        with Writer(path, version=_METADATA_VERSION, storage_plugin=plugin) as writer:
            connections = [
                writer.add_connection(
                    topic, kind, typestore=types, offered_qos_profiles=[_qos(latched)]
                )
                for topic, kind, _, latched in channels
            ]
            for owner, at_ns in zip(owners[order].tolist(), times_ns[order].tolist(), strict=True):
                writer.write(connections[owner], at_ns, next(channels[owner].series.messages))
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


def _pose_channel(topic: str, message_type: str, streams: list[PoseStream]) -> Channel:
    if topic == "/":
        raise InputError("a pose stream has no topic. Name one, to write it to a bag.")
    if message_type in BODY_TYPES:
        return Channel(topic, message_type, encode.encode_bodies(message_type, streams))
    if message_type not in POSE_SHAPES or len(streams) > 1:
        raise InputError(
            f"{topic}, a {message_type}, cannot carry the poses of {len(streams)} bodies. "
            f"Give each body a pose topic, or make it a {RIGID_BODIES}."
        )
    return Channel(topic, message_type, encode.encode_poses(message_type, streams[0]))


def _arrival_times(times: list[Ints]) -> list[Ints]:
    """Start a topic whose clock is elsewhere together with the first, so that the bag plays."""
    arrivals = []
    for each in times:
        overlaps = each[0] <= times[0][-1] and each[-1] >= times[0][0]
        arrivals.append(np.maximum(each if overlaps else each - each[0] + times[0][0], 0))
    return arrivals


def _qos(latched: bool) -> Qos:
    from rosbags import interfaces

    unlimited = interfaces.QosTime(0, 0)
    durability = interfaces.QosDurability
    return interfaces.Qos(
        history=interfaces.QosHistory.KEEP_LAST,
        depth=1 if latched else 100,
        reliability=interfaces.QosReliability.RELIABLE,
        durability=durability.TRANSIENT_LOCAL if latched else durability.VOLATILE,
        deadline=unlimited,
        lifespan=unlimited,
        liveliness=interfaces.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unlimited,
        avoid_ros_namespace_conventions=False,
    )
