"""A recording as the messages of its topics, and those as a rosbag2 folder."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from nino_pose_verify.data.pose_types import COMPRESSED_IMAGE, POINT_STAMPED, POSE_STAMPED
from nino_pose_verify.data.recording import Recording, absolute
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
from nino_pose_verify.formats.messages.decode import JOINT_STATE, STRING, TF_MESSAGE
from nino_pose_verify.formats.messages.pictures import encode_frames

if TYPE_CHECKING:
    from rosbags.interfaces import Qos

#: The newest version of metadata.yaml whose QoS profiles Humble can parse.
_METADATA_VERSION: Literal[8] = 8


class Channel(NamedTuple):
    """One topic's messages. A latched topic has a single one, for the start of the run."""

    topic: str
    type: str
    series: encode.Series
    latched: bool = False


def channels_of(recording: Recording) -> Iterator[Channel]:
    """Yield each topic, the latched ones first. Each pose stream has a topic to itself."""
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
    for stream in recording.streams:
        kind = POINT_STAMPED if stream.quaternion is None else POSE_STAMPED
        yield Channel(absolute(stream.topic), kind, encode.encode_poses(stream))
    for topic in (name for name, each in recording.topics.items() if each.type == COMPRESSED_IMAGE):
        yield Channel(topic, COMPRESSED_IMAGE, encode_frames(recording.frames))


def write_bag(path: str | Path, recording: Recording) -> None:
    """Write a new folder, with mcap storage."""
    with bag_libraries():
        from rosbags.rosbag2 import StoragePlugin, Writer
        from rosbags.typesys import Stores, get_typestore

    path = Path(path)
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} exists already. Give the name of a new folder for the bag.")
    channels = [each for each in channels_of(recording) if len(each.series.times_ns)]
    start_ns = min((each.series.times_ns[0] for each in channels if not each.latched), default=0)
    times = [np.array([start_ns]) if each.latched else each.series.times_ns for each in channels]
    times_ns = np.concatenate([np.empty(0, np.int64), *times])
    owners = np.repeat(np.arange(len(times)), [len(each) for each in times])
    order = np.argsort(times_ns, kind="stable")

    types = get_typestore(Stores.ROS2_JAZZY)
    with Writer(path, version=_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP) as writer:
        connections = [
            writer.add_connection(
                topic, kind, typestore=types, offered_qos_profiles=[_qos(latched)]
            )
            for topic, kind, _, latched in channels
        ]
        for owner, at_ns in zip(owners[order].tolist(), times_ns[order].tolist(), strict=True):
            writer.write(connections[owner], at_ns, next(channels[owner].series.messages))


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
