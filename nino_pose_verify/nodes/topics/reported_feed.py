"""Everything that can give the robot's reported pose, fed into one tf tree."""

from __future__ import annotations

from rclpy.node import Node

from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.nodes.topics.model_feed import ModelFeed
from nino_pose_verify.nodes.topics.pose_topic_feed import PoseTopicFeed
from nino_pose_verify.nodes.topics.subscriptions import TfSubscription
from nino_pose_verify.nodes.topics.tf_feed import TfFeed, new_tree
from nino_pose_verify.pipeline.rewinds import REWIND_NS
from nino_pose_verify.pipeline.robot.joints import Feedback
from nino_pose_verify.pipeline.robot.sampler import reported_transforms
from nino_pose_verify.settings import Settings

#: Joint states must run this long without tf for the gripper before they stand in for it.
_TF_WAIT_NS = 5 * NS_PER_S


class ReportedFeed:
    """tf, or ``pose_topic``, or the pose calculated from joint states where tf has no gripper."""

    def __init__(self, node: Node, settings: Settings) -> None:
        if not (settings.gripper_frame or settings.pose_topic or settings.robot_model):
            raise InputError("set gripper_frame to the gripper's tf frame, or set pose_topic.")
        if settings.gripper_frame == settings.compared_frame:
            raise InputError(
                f"gripper_frame and the reference frame are both {settings.gripper_frame!r}. "
                "Change one."
            )
        self.tree = new_tree(settings.tf_backend)
        self._settings = settings
        self._tf_inbox = TfSubscription(node)
        frames = (settings.reference_frame, settings.fallback_reference_frame)
        self._tf = TfFeed(self.tree, (*frames, settings.gripper_frame, settings.gaze_frame))
        self._poses = PoseTopicFeed(node, settings, self._tf) if settings.pose_topic else None
        self._model = None if self._poses else ModelFeed(node, settings, self._tf)
        self._calculated_until_ns: int | None = None

    @property
    def calculated_stands_in(self) -> bool:
        """Whether the poses come from joint states."""
        return self._calculated_until_ns is not None

    @property
    def topic(self) -> str:
        """The topic that the poses come from."""
        if self._poses:
            return self._poses.topic
        joints_topic = self._settings.joint_states_topic
        return joints_topic if self.calculated_stands_in else self._tf_inbox.topic

    @property
    def obstacles(self) -> list[str]:
        """What has arrived but could not be used, in case that explains a lack of poses."""
        found = []
        if dropped := self.tree.rejected_ns:
            found.append(f"transforms of {listing(dropped)} had NaN or no unit quaternion")
        if self._model and self._model.obstacle:
            found.append(self._model.obstacle)
        if self._model and self._model.feedback and self._model.feedback.joints.missing:
            found.append(f"the joint states lack {listing(self._model.feedback.joints.missing)}")
        return found

    def poll(self, *, final: bool = False) -> None:
        """Add what has arrived to the tree. ``final`` gives up waiting for tf."""
        self._tf.add(*self._tf_inbox.take())
        if self._poses:
            self._poses.poll()
        elif self._model and self._settings.gripper_frame in self.tree.frames:
            self._model.close()
            self._model = self._calculated_until_ns = None
        elif self._model:
            self._model.poll()
            if self._model.feedback:
                self._stand_in(self._model.feedback, final)

    def keep_last(self, span_ns: int) -> None:
        """Drop older data."""
        self.tree.keep_last(span_ns)
        if self._model:
            self._model.keep_last(span_ns)

    def _stand_in(self, feedback: Feedback, final: bool) -> None:
        if feedback.joints.missing or not feedback.joints.stamps_ns:
            return
        stamps_ns, after_ns = feedback.joints.stamps_ns[-1], self._calculated_until_ns
        if after_ns is None and not final and stamps_ns[-1] - stamps_ns[0] < _TF_WAIT_NS:
            return
        if after_ns is not None and stamps_ns[-1] < after_ns - REWIND_NS:
            after_ns = None
        if stream := feedback.as_reported(after_ns):
            self._calculated_until_ns = int(stream.stamps_ns[-1])
            for transforms in reported_transforms(stream, self._settings):
                self._tf.add_reported(transforms)
