"""Decode a bag's messages batch by batch into the parts of a recording."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from nino_pose_verify.data.recording import JointStream, PoseStream, Recording, Topic
from nino_pose_verify.errors import listing
from nino_pose_verify.formats.bags.tf import TfCollector
from nino_pose_verify.formats.bags.topics import Plan
from nino_pose_verify.formats.messages.bodies import BODY_TYPES, NAMED_POSE_ARRAY, Bodies
from nino_pose_verify.formats.messages.cdr import UndecodableError
from nino_pose_verify.formats.messages.decode import (
    decode_joints,
    decode_poses,
    decode_string,
    join_joints,
)
from nino_pose_verify.geometry.tf_edge import Transforms


class Contents:
    """What has been decoded so far of the topics in a plan."""

    def __init__(self, topics: dict[str, Topic], plan: Plan, frames: Collection[str] | None):
        self._topics = topics
        self._plan = plan
        self.tf = TfCollector(frames)
        self._bodies: dict[str, Bodies] = {}
        self._poses: dict[str, list[PoseStream]] = {}
        self._joints: dict[str, list[JointStream]] = {}
        self._description: str | None = None
        self._undecodable: Counter[str] = Counter()

        self.decoders: dict[str, Callable[[Sequence[bytes], bool], None]] = {
            name: partial(self.tf.add, static) for name, static in plan.tf.items()
        }
        for name in plan.poses:
            if topics[name].type in BODY_TYPES:
                self._bodies[name] = Bodies(topics[name].type, name)
                self.decoders[name] = self._bodies[name].add
            else:
                self.decoders[name] = partial(self._add_poses, name)
        for name in filter(None, (plan.joint_states, plan.joint_commands)):
            self.decoders[name] = partial(self._add_joints, name)
        if plan.description:
            self.decoders[plan.description] = self._add_description

    def add(self, topic: str, messages: Sequence[bytes], ros1: bool) -> None:
        """Decode a batch, halving it until the messages that cannot be decoded stand alone."""
        try:
            self.decoders[topic](messages, ros1)
            return
        except UndecodableError:
            middle = len(messages) // 2
        if middle:
            self.add(topic, messages[:middle], ros1)
            self.add(topic, messages[middle:], ros1)
        else:
            self._undecodable[topic] += 1

    def recording(self, path: str, damage: Sequence[str]) -> Recording:
        """Return everything decoded. ``damage`` is what was found wrong with the files."""
        damage = [*damage] + [
            f"{count} of the {self._topics[name].count} messages on {name} cannot be decoded "
            f"as {self._topics[name].type}, and were left out."
            for name, count in self._undecodable.items()
        ]
        joints = {name: join_joints(parts) for name, parts in self._joints.items()}
        streams = [stream for name in self._plan.poses for stream in self._streams(name)]
        transforms = self.tf.transforms()
        return Recording(
            path,
            "bag",
            transforms=transforms,
            streams=streams,
            joints=joints.get(self._plan.joint_states),
            joint_commands=joints.get(self._plan.joint_commands),
            robot_description=self._description,
            topics=self._topics,
            notes=(*damage, *self._plan.notes, *_unstamped(streams, joints, transforms)),
            incomplete=bool(damage),
        )

    def _streams(self, topic: str) -> list[PoseStream]:
        if topic not in self._bodies:
            parts = self._poses.pop(topic, None)
            return [PoseStream.concatenate(parts)] if parts else []
        streams = self._bodies.pop(topic).streams()
        if self._topics[topic].type != NAMED_POSE_ARRAY:
            return streams
        return [
            each if _has_orientation(each) else replace(each, quaternion=None) for each in streams
        ]

    def _add_poses(self, topic: str, messages: Sequence[bytes], ros1: bool) -> None:
        streams = decode_poses(self._topics[topic].type, topic, messages, ros1=ros1)
        self._poses.setdefault(topic, []).extend(streams)

    def _add_joints(self, topic: str, messages: Sequence[bytes], ros1: bool) -> None:
        joints = decode_joints(messages, ros1=ros1)
        self._joints.setdefault(topic, []).append(joints)

    def _add_description(self, messages: Sequence[bytes], ros1: bool) -> None:
        self._description = decode_string(messages[-1], ros1=ros1)


def _unstamped(
    streams: list[PoseStream], joints: dict[str, JointStream], transforms: list[Transforms]
) -> list[str]:
    """Return a note for each topic, and one for tf, whose publisher never sets the stamp."""
    stamped = {stream.topic: stream.stamps_ns.any() for stream in streams}
    stamped |= {name: stream.stamps_ns.any() for name, stream in joints.items()}
    sources = [name for name in stamped if not stamped[name]]
    moving = [edge for edge in transforms if not edge.static and len(edge.stamps_ns) > 1]
    if frames := [edge.child for edge in moving if not edge.stamps_ns.any()]:
        sources.append(f"the tf of {listing(frames)}")
    return [
        f"Every header stamp of {source} is zero. Have its publisher set header.stamp."
        for source in sources
    ]


def _has_orientation(stream: PoseStream) -> bool:
    return stream.quaternion is not None and bool(np.isfinite(stream.quaternion).all(axis=1).any())
