"""The robot model and its joint feedback, live."""

from __future__ import annotations

import copy

from rclpy.node import Node

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.topics import DESCRIPTION
from nino_pose_verify.formats.messages.decode import (
    JOINT_STATE,
    STRING,
    decode_joints,
    decode_string,
)
from nino_pose_verify.formats.models.reader import load_model
from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.nodes.topics.subscriptions import BEST_EFFORT, LATCHED, PolledSubscription
from nino_pose_verify.nodes.topics.tf_feed import TfFeed
from nino_pose_verify.pipeline.robot.joints import Feedback
from nino_pose_verify.settings import Settings
from nino_pose_verify.sim.robot import STAND_IN_NAME


class ModelFeed:
    """Keeps a `Feedback` for ``robot_model`` or, if that is unset, for /robot_description."""

    def __init__(self, node: Node, settings: Settings, tf: TfFeed) -> None:
        self.feedback: Feedback | None = None
        """None until there are a model and joint states."""
        self.obstacle = ""
        """Why the model on /robot_description cannot be used."""
        self.is_stand_in = False
        """Whether /robot_description shows that the robot is the simulator's."""
        self._settings, self._tf, self._tree = settings, tf, tf.tree
        self._model: RobotModel | None = None
        self._links: dict[str, str] = {}
        self._inboxes: dict[str, PolledSubscription] = {}
        if settings.robot_model:
            self._use(load_model(settings.robot_model, settings.dh_convention))
        else:
            self._inboxes["model"] = PolledSubscription(node, DESCRIPTION, STRING, LATCHED)
        for role, topic in (
            ("joints", settings.joint_states_topic),
            ("commands", settings.joint_commands_topic),
        ):
            if topic:
                self._inboxes[role] = PolledSubscription(node, topic, JOINT_STATE, BEST_EFFORT)

    def poll(self) -> None:
        """Take what has arrived. Call it after the tree has been fed."""
        arrived = {role: inbox.take() for role, inbox in self._inboxes.items()}
        if arrived.get("model") and self._model is None:
            try:
                description = decode_string(arrived["model"][-1])
                self.is_stand_in = STAND_IN_NAME in description
                self._use(parse_urdf(description))
            except InputError as error:
                self.obstacle = f"{DESCRIPTION} is not used: {error}"
        if self._model is None or not (self.feedback or arrived.get("joints")):
            return
        feedback = self._anchored(self._model)
        for role, history in (("joints", feedback.joints), ("commands", feedback.commands)):
            if arrived.get(role):
                history.add(decode_joints(arrived[role]))

    def keep_last(self, span_ns: int) -> None:
        """Drop older joint positions."""
        if self.feedback:
            self.feedback.joints.keep_last(span_ns)
            self.feedback.commands.keep_last(span_ns)

    def snapshot(self) -> Feedback | None:
        """Return a copy of the feedback that another thread may use."""
        if self._model is None or self.feedback is None:
            return None
        tree = TfTree()
        tree.edges = copy.deepcopy(self._tree.edges)
        try:
            feedback = Feedback(self._model, self._settings, tree)
        except InputError:  # tf has a loop, which the node reports.
            return None
        feedback.joints = copy.deepcopy(self.feedback.joints)
        return feedback

    def close(self) -> None:
        """Stop listening."""
        for inbox in self._inboxes.values():
            inbox.close()
        self._inboxes, self.feedback = {}, None

    def _use(self, model: RobotModel) -> None:
        Feedback(model, self._settings)  # Raises if the model lacks the gripper.
        self._model, self.obstacle = model, ""

    def _anchored(self, model: RobotModel) -> Feedback:
        """Return the feedback, made anew if tf has changed its shape."""
        links = {child: edge.parent for child, edge in self._tree.edges.items()}
        if self.feedback is None or links != self._links:
            old, self.feedback = self.feedback, Feedback(model, self._settings, self._tree)
            self._links = links
            self._tf.want(self.feedback.anchor)
            if old and old.chain.joint_names == self.feedback.chain.joint_names:
                self.feedback.joints, self.feedback.commands = old.joints, old.commands
        return self.feedback
