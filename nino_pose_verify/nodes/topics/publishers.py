"""Publishers of messages that are serialized a batch at a time."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile

from nino_pose_verify.data.recording import Names, PoseStream
from nino_pose_verify.formats.bags.topics import JOINT_STATES, TF
from nino_pose_verify.formats.bags.writer import Channel
from nino_pose_verify.formats.messages.encode import encode_poses
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.nodes.topics.subscriptions import LATCHED, RELIABLE, message_class


class PosePublisher:
    """Serializes a batch at once, and only if somebody listens."""

    def __init__(self, node: Node, topic: str, kind: type = PoseStamped) -> None:
        self.publisher = node.create_publisher(kind, topic, RELIABLE)

    @property
    def wanted(self) -> bool:
        """Whether the topic has a subscriber."""
        return bool(self.publisher.get_subscription_count())

    def publish(self, stamps_ns: Ints, values: Pose | Floats, frames: Names) -> None:
        """Publish a message for each pose or, on a topic of stamped vectors, for each vector."""
        if isinstance(values, Pose):
            stream = PoseStream(stamps_ns, values.position_m, values.quaternion_xyzw, frames=frames)
        else:
            stream = PoseStream(stamps_ns, values, None, frames=frames)
        for message in encode_poses(stream).messages:
            self.publisher.publish(message)


class Playout:
    """Queues consecutive parts of a recording, and publishes them as their time comes."""

    def __init__(self, node: Node, mocap_qos: QoSProfile = RELIABLE) -> None:
        self.publishers: dict[str, Any] = {}
        self._node, self._mocap_qos = node, mocap_qos
        self.queue: deque[tuple[int, str, bytes]] = deque()
        """The time, topic and bytes of each message that is yet to be published."""

    def announce(self, channels: Iterable[Channel]) -> None:
        """Create the publishers, and publish what is latched."""
        for topic, kind, series, latched in channels:
            qos = RELIABLE if topic in (TF, JOINT_STATES) else self._mocap_qos
            publisher = self._node.create_publisher(
                message_class(kind), topic, LATCHED if latched else qos
            )
            self.publishers[topic] = publisher
            if latched:
                publisher.publish(next(series.messages))

    def enqueue(self, channels: Iterable[Channel]) -> None:
        """Add the messages that are not latched. Their topics must have been announced."""
        messages = [
            (time_ns, topic, message)
            for topic, _, series, latched in channels
            if not latched
            for time_ns, message in zip(series.times_ns.tolist(), series.messages, strict=True)
        ]
        self.queue.extend(sorted(messages, key=lambda entry: entry[0]))

    def publish_until(self, time_ns: int) -> None:
        """Publish the queued messages up to that time."""
        while self.queue and self.queue[0][0] <= time_ns:
            _, topic, message = self.queue.popleft()
            self.publishers[topic].publish(message)

    def flush(self, timeout_s: float) -> None:
        """Give reliable subscribers time to receive what has been published."""
        for publisher in self.publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=timeout_s / len(self.publishers)))
