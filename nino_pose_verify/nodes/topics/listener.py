"""What a node hears in one tick, as a chunk of a recording."""

from collections.abc import Collection
from dataclasses import replace

from rclpy.node import Node
from rclpy.qos import QoSProfile

from nino_pose_verify.data.recording import NO_JOINTS, Recording, Topic
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.topics import robot_topics
from nino_pose_verify.formats.inputs import with_model
from nino_pose_verify.formats.messages.chunks import Messages, Role, decode_chunk
from nino_pose_verify.formats.messages.decode import (
    CAMERA_INFO,
    JOINT_STATE,
    STRING,
    TF_MESSAGE,
    info_topic,
)
from nino_pose_verify.formats.messages.places import with_places
from nino_pose_verify.formats.models.corrections import load_robot
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.nodes.topics.subscriptions import (
    BEST_EFFORT,
    LATCHED,
    RELIABLE,
    PictureSubscription,
    PolledSubscription,
    PoseSubscription,
    resolved,
)
from nino_pose_verify.pipeline.robot.corrector import JointCorrector
from nino_pose_verify.pipeline.robot.joints import ModelChain
from nino_pose_verify.settings import Settings

LIVE_SYSTEM = "the live system"

#: Added to the name of the sampler's ~/pose, for the topic that has every pose.
EVERY_POSE = "_all"

_POSE_TOPICS = ("pose_topic", "mocap_topic", "mocap_base_topic", "camera_topic")


def doubled_samplers(node: Node, topic: str) -> str:
    """Say so if several nodes publish samples on the topic, which would mix their grippers."""
    if (count := node.count_publishers(topic)) < 2:
        return ""
    return (
        f"{count} samplers publish on {topic}, and their poses cannot be told apart. Stop all but "
        "one, or give each gripper its own namespace, as in namespace:=right."
    )


def live_robot_topics(node: Node, settings: Settings) -> tuple[str, str, str]:
    """Return the topics of static tf, of tf and of the robot description, as a node names them."""
    tf = settings.tf_topic
    return robot_topics(tf if tf.startswith("/") else resolved(node, tf))


def robot_subscriptions(node: Node, settings: Settings) -> dict[Role, PolledSubscription]:
    """Subscribe to tf, and to the model and the joints where the settings want them."""
    tf_static, tf, description = live_robot_topics(node, settings)
    wanted: dict[Role, tuple[str, str, QoSProfile]] = {
        "tf_static": (tf_static, TF_MESSAGE, LATCHED),
        "tf": (tf, TF_MESSAGE, RELIABLE),
        "robot_description": ("" if settings.has_model else description, STRING, LATCHED),
        "joints": (settings.joint_states_topic, JOINT_STATE, BEST_EFFORT),
        "joint_commands": (settings.joint_commands_topic, JOINT_STATE, BEST_EFFORT),
    }
    return {role: PolledSubscription(node, *how) for role, how in wanted.items() if how[0]}


class Listener:
    """Subscribes to tf, the robot's model and joints, and the pose topics that it is told to."""

    def __init__(self, node: Node, settings: Settings) -> None:
        named = {name: topic for name in _POSE_TOPICS if (topic := getattr(settings, name))}
        self.settings = settings.replace(**{k: resolved(node, v) for k, v in named.items()})
        """With the topics' full names, which are those in the chunks."""
        self.obstacles: dict[str, str] = {}
        """What was wrong with a topic in the latest tick."""
        self._node, self._poses = node, dict[str, PoseSubscription]()
        self._cameras: dict[str, PoseSubscription] = {}
        self._topics: dict[str, Topic] = {}
        self._unsent = model, corrections = load_robot(settings)
        if model:  # Each of these raises if it does not go with the settings.
            ModelChain(model, settings, TfTree())
            if corrections:
                JointCorrector.each_of(model, corrections, settings)
        self._subscriptions = robot_subscriptions(node, settings)
        self.tf_topic = self._subscriptions["tf"].topic
        self.follow(())

    def follow(self, topics: Collection[str]) -> None:
        """Listen to a judged ``pose_topic`` and these pose topics, and to no other."""
        wanted = set(filter(None, (*topics, self.settings.judged_topic)))
        for topic in self._poses.keys() - wanted:
            self._poses.pop(topic).close()
        for topic in sorted(wanted - self._poses.keys()):
            self._poses[topic] = PoseSubscription(self._node, topic)

    def follow_camera(self) -> None:
        """Listen to ``camera_topic`` too, and to what its driver says of the lens."""
        topic = self.settings.camera_topic
        self._cameras = {topic: PictureSubscription(self._node, topic)}
        info = PolledSubscription(self._node, info_topic(topic), CAMERA_INFO, BEST_EFFORT)
        self._subscriptions["camera_info"] = info

    def ignore_model(self) -> None:
        """Stop listening to all but tf and poses."""
        for role in self._subscriptions.keys() - {"tf", "tf_static"}:
            self._subscriptions.pop(role).close()

    def take(self, *more: Messages) -> Recording:
        """Return what has arrived since the last call, and ``more``. Bad messages are left out."""
        batches = []
        for role, each in self._subscriptions.items():
            # A chunk holds one description, and none may go unseen.
            data = each.take(1) if role == "robot_description" else each.take()
            batches.append(Messages(role, each.topic, each.type, data, False, each.arrivals_ns))
        for topic, subscription in (heard := self._poses | self._cameras).items():
            if data := subscription.take():
                kind, arrivals_ns = subscription.type, subscription.arrivals_ns
                role = "pictures" if topic in self._cameras else "poses"
                batches.append(Messages(role, topic, kind, data, False, arrivals_ns))
                self._topics[topic] = Topic(kind, len(data))
        self.obstacles = {topic: s.obstacle for topic, s in heard.items() if s.obstacle}
        empty = Recording(LIVE_SYSTEM, "bag", topics=self._topics)
        (model, corrections), self._unsent = self._unsent, (None, None)
        chunk = decode_chunk(empty, [*batches, *more], self._leave_out)
        chunk = replace(with_places(chunk, batches), model=model, corrections=corrections)
        if chunk.robot_description:
            return with_model(replace(chunk, joints=chunk.joints or NO_JOINTS), self.settings)
        return chunk

    def _leave_out(self, topic: str, error: InputError) -> None:
        self.obstacles[topic] = f"on {topic}, {error}"
