"""Publish batches of poses as PoseStamped."""

from __future__ import annotations

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from nino_pose_verify.data.recording import Names, PoseStream
from nino_pose_verify.formats.messages.decode import POSE_STAMPED
from nino_pose_verify.formats.messages.encode import encode_poses
from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.nodes.topics.subscriptions import RELIABLE


class PosePublisher:
    """Serializes a batch at once, and only if somebody listens."""

    def __init__(self, node: Node, topic: str) -> None:
        self.publisher = node.create_publisher(PoseStamped, topic, RELIABLE)

    @property
    def wanted(self) -> bool:
        """Whether the topic has a subscriber."""
        return bool(self.publisher.get_subscription_count())

    def publish(self, stamps_ns: Ints, poses: Pose, frames: Names) -> None:
        """Publish a message for each pose."""
        stream = PoseStream(stamps_ns, poses.position_m, poses.quaternion_xyzw, frames=frames)
        for message in encode_poses(POSE_STAMPED, stream).messages:
            self.publisher.publish(message)
