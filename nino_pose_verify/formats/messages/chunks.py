"""From serialized messages to a chunk of a recording, for bags and for subscriptions alike."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from nino_pose_verify.data.recording import OWN_FRAMES, Recording
from nino_pose_verify.data.recording_log import join_chunks
from nino_pose_verify.formats.messages.cdr import UndecodableError
from nino_pose_verify.formats.messages.decode import (
    decode_joints,
    decode_poses,
    decode_string,
    decode_transforms,
)

Role = Literal["tf", "tf_static", "poses", "joints", "joint_commands", "robot_description"]


class Messages(NamedTuple):
    """Consecutive messages of one topic, and what they are read as."""

    role: Role
    topic: str
    type: str
    data: Sequence[bytes]
    ros1: bool = False


def decode_chunk(
    empty: Recording, batches: Iterable[Messages], undecodable: Counter[str]
) -> Recording:
    """Return ``empty`` with the messages in it. Those that cannot be decoded are only counted."""

    def parts(batch: Messages) -> Iterator[Recording]:
        """Halve a batch until such messages stand alone."""
        try:
            yield _decoded(empty, batch)
        except UndecodableError:
            if middle := len(batch.data) // 2:
                yield from parts(batch._replace(data=batch.data[:middle]))
                yield from parts(batch._replace(data=batch.data[middle:]))
            else:
                undecodable[batch.topic] += 1

    return join_chunks([empty, *(part for batch in batches if batch.data for part in parts(batch))])


def _decoded(empty: Recording, batch: Messages) -> Recording:
    role, topic, message_type, data, ros1 = batch
    if role == "poses":
        return replace(empty, streams=decode_poses(message_type, topic, data, ros1=ros1))
    if role == "joints":
        return replace(empty, joints=decode_joints(data, ros1=ros1))
    if role == "joint_commands":
        return replace(empty, joint_commands=decode_joints(data, ros1=ros1))
    if role == "robot_description":
        return replace(empty, robot_description=decode_string(data[-1], ros1=ros1))
    edges = decode_transforms(data, role == "tf_static", ros1=ros1)
    return replace(empty, transforms=[edge for edge in edges if OWN_FRAMES not in edge.child])
