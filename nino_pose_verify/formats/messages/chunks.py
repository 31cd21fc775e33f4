"""From serialized messages to a chunk of a recording, for bags and for subscriptions alike."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from nino_pose_verify.data.recording import OWN_FRAMES, Recording
from nino_pose_verify.data.recording_log import join_chunks
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.messages.cdr import UndecodableError
from nino_pose_verify.formats.messages.decode import (
    decode_joints,
    decode_poses,
    decode_string,
    decode_transforms,
)
from nino_pose_verify.formats.messages.pictures import decode_frames, decode_info

Role = Literal[
    "tf",
    "tf_static",
    "poses",
    "joints",
    "joint_commands",
    "robot_description",
    "pictures",
    "camera_info",
]
LATCHED_ROLES: tuple[Role, ...] = ("tf_static", "robot_description")
#: Is given a topic, and why a message on it is left out.
OnError = Callable[[str, InputError], None]


class Messages(NamedTuple):
    """Consecutive messages of one topic, and what they are read as."""

    role: Role
    topic: str
    type: str
    data: Sequence[bytes]
    ros1: bool = False
    arrivals_ns: Sequence[int] = ()
    """When each was received, if that is needed."""


def counting(undecodable: Counter[str]) -> OnError:
    """Return what counts the messages that cannot be decoded, and raises any other error."""

    def count(topic: str, error: InputError) -> None:
        if not isinstance(error, UndecodableError):
            raise error
        undecodable[topic] += 1

    return count


def decode_chunk(empty: Recording, batches: Iterable[Messages], on_error: OnError) -> Recording:
    """Return ``empty`` with the messages in it, but for those that go to ``on_error``."""
    topics = []
    for batch in batches:
        parts = [part for _, part in decoded_parts(empty, batch, on_error)]
        try:
            topics += [join_chunks(parts)] if len(parts) > 1 else parts
        except InputError as error:  # Only together do they name too many joints or bodies.
            on_error(batch.topic, error)
    return join_chunks([empty, *topics])


def decoded_parts(
    empty: Recording, batch: Messages, on_error: OnError
) -> Iterator[tuple[Messages, Recording]]:
    """Yield each run of good messages, and what it holds. Halving leaves the bad ones alone."""
    try:
        if batch.data:
            yield batch, _decoded(empty, batch)
    except InputError as error:
        if not (middle := len(batch.data) // 2):
            on_error(batch.topic, error)
        for half in (slice(middle), slice(middle, None)) if middle else ():
            some = batch._replace(data=batch.data[half], arrivals_ns=batch.arrivals_ns[half])
            yield from decoded_parts(empty, some, on_error)


def _decoded(empty: Recording, batch: Messages) -> Recording:
    role, topic, message_type, data, ros1, arrivals_ns = batch
    if role == "poses":
        return replace(empty, streams=decode_poses(message_type, topic, data, ros1=ros1))
    if role == "pictures":
        return replace(empty, frames=decode_frames(message_type, topic, data, ros1=ros1))
    if role == "camera_info":
        return replace(empty, camera_info=decode_info(data[-1], ros1=ros1))
    if role == "joints":
        return replace(empty, joints=decode_joints(data, ros1=ros1))
    if role == "joint_commands":
        return replace(empty, joint_commands=decode_joints(data, ros1=ros1))
    if role == "robot_description":
        return replace(empty, robot_description=decode_string(data[-1], ros1=ros1))
    edges = decode_transforms(data, role == "tf_static", ros1=ros1, arrivals_ns=arrivals_ns)
    return replace(empty, transforms=[edge for edge in edges if OWN_FRAMES not in edge.child])
