"""Publish a recording's messages, each on its topic and at its time."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.formats.bags.topics import DESCRIPTION, TF, TF_STATIC
from nino_pose_verify.formats.messages.bodies import BODY_TYPES
from nino_pose_verify.formats.messages.decode import JOINT_STATE, STRING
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
from nino_pose_verify.nodes.topics.subscriptions import LATCHED, RELIABLE, message_class

JOINT_STATES = "/joint_states"


class Playout:
    """Queues consecutive parts of a recording, and publishes them as their time comes."""

    def __init__(self, node: Node, mocap_qos: QoSProfile = RELIABLE) -> None:
        self.publishers: dict[str, Any] = {}
        self._node, self._mocap_qos = node, mocap_qos
        self._queue: deque[tuple[int, str, bytes]] = deque()

    def announce(self, recording: Recording) -> None:
        """Create the recording's publishers, and publish what is latched."""
        for topic, message_type, _ in _moving(recording):
            own = topic in (TF, JOINT_STATES)
            self._publisher(topic, message_type, RELIABLE if own else self._mocap_qos)
        if static := [edge for edge in recording.transforms if edge.static]:
            self._publisher(TF_STATIC, TF_MESSAGE, LATCHED).publish(encode_static(static))
        if text := recording.robot_description:
            self._publisher(DESCRIPTION, STRING, LATCHED).publish(encode_string(text))

    def enqueue(self, recording: Recording) -> None:
        """Add the messages that are not latched. Their topics must have been announced."""
        messages = [
            (time_ns, topic, message)
            for topic, _, series in _moving(recording)
            for time_ns, message in zip(series.times_ns.tolist(), series.messages, strict=True)
        ]
        self._queue.extend(sorted(messages, key=lambda entry: entry[0]))

    @property
    def next_ns(self) -> int | None:
        """The time of the next message, if one is queued."""
        return self._queue[0][0] if self._queue else None

    def publish_until(self, time_ns: int) -> None:
        """Publish the queued messages up to that time."""
        while self._queue and self._queue[0][0] <= time_ns:
            _, topic, message = self._queue.popleft()
            self.publishers[topic].publish(message)

    def flush(self, timeout_s: float) -> None:
        """Give reliable subscribers time to receive what has been published."""
        for publisher in self.publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=timeout_s / len(self.publishers)))

    def _publisher(self, topic: str, message_type: str, qos: QoSProfile) -> Any:
        if topic not in self.publishers:
            self.publishers[topic] = self._node.create_publisher(
                message_class(message_type), topic, qos
            )
        return self.publishers[topic]


def _moving(recording: Recording) -> list[tuple[str, str, Series]]:
    """Return the topic, the type and the messages of everything that is not latched."""
    channels = []
    if edges := [edge for edge in recording.transforms if not edge.static]:
        channels.append((TF, TF_MESSAGE, encode_transforms(edges)))
    if recording.joints is not None:
        channels.append((JOINT_STATES, JOINT_STATE, encode_joints(recording.joints)))
    by_topic = defaultdict(list)
    for stream in recording.streams:
        by_topic[stream.topic].append(stream)
    for topic, streams in by_topic.items():
        kind = recording.topics[topic].type
        series = (
            encode_bodies(kind, streams) if kind in BODY_TYPES else encode_poses(kind, *streams)
        )
        channels.append((topic, kind, series))
    return channels
