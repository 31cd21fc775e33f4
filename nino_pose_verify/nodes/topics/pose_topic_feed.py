"""The robot's poses from ``pose_topic``, fed into a tf tree."""

from __future__ import annotations

from rclpy.node import Node

from nino_pose_verify.formats.messages.decode import decode_poses
from nino_pose_verify.nodes.topics.subscriptions import PoseSubscription
from nino_pose_verify.nodes.topics.tf_feed import TfFeed
from nino_pose_verify.pipeline.mocap.faults import count_non_unit
from nino_pose_verify.pipeline.robot.sampler import REPORTED_FRAME, reported_transforms
from nino_pose_verify.pipeline.selection import pick_body
from nino_pose_verify.settings import Settings


class PoseTopicFeed:
    """The poses enter the tree as the sampler's stand-in frame, under their own ``frame_id``."""

    def __init__(self, node: Node, settings: Settings, tf: TfFeed) -> None:
        self._inbox = PoseSubscription(node, settings.pose_topic)
        self.topic = self._inbox.topic
        self._settings, self._tf = settings, tf

    def poll(self) -> None:
        """Add what has arrived."""
        if not (messages := self._inbox.take()):
            return
        streams = decode_poses(self._inbox.type, self.topic, messages)
        stream = pick_body(streams, self._settings.pose_body, "pose_body", self.topic)
        for transforms in reported_transforms(stream, self._settings):
            self._tf.add_reported(transforms)
        if stream.quaternion is not None:
            self._tf.non_unit[REPORTED_FRAME] += count_non_unit(stream.quaternion)
