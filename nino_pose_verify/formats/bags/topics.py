"""Decide which of a bag's topics to read."""

from collections.abc import Collection
from dataclasses import dataclass

from nino_pose_verify.data.pose_types import PICTURE_TYPES, POSE_TYPES
from nino_pose_verify.data.recording import Topic, absolute
from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.formats.messages.chunks import Role
from nino_pose_verify.formats.messages.decode import (
    CAMERA_INFO,
    JOINT_STATE,
    STRING,
    TF_TYPES,
    info_topic,
    no_picture_error,
)
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

TF, TF_STATIC, DESCRIPTION = "/tf", "/tf_static", "/robot_description"
JOINT_STATES, JOINT_COMMANDS = Settings.joint_states_topic, Settings.joint_commands_topic


def robot_topics(tf_topic: str) -> tuple[str, str, str]:
    """Return the topics of static tf, of tf and of the robot description, which go together."""
    tf = absolute(tf_topic)
    return f"{tf}_static", tf, tf.rpartition("/")[0] + DESCRIPTION


@dataclass(frozen=True)
class Selection:
    """What to read from a bag. Topics match with or without their leading slash."""

    pose_topics: Collection[str] | None = None
    """None reads every topic of a pose type."""
    tf: bool = True
    tf_topic: str = TF
    """/tf also stands for the only tf of a bag that has it in a namespace."""
    joint_states_topic: str = ""
    joint_commands_topic: str = ""
    joints_need_description: bool = False
    """Read joints only if the bag has a robot description, or no tf."""
    camera_topic: str = ""


class TopicRoles:
    """The topics that a selection comes to in one bag. An empty name stands for none."""

    def __init__(self, topics: dict[str, Topic], selection: Selection) -> None:
        self._topics = {name: topic for name, topic in topics.items() if topic.count}
        self.notes: list[str] = []
        tf = self._of_type(TF_TYPES)
        *names, description = robot_topics(selection.tf_topic)
        self._namespace = description.removesuffix(DESCRIPTION)
        if TF in names:
            self._namespace = self._tf_namespace()
            names = [TF_STATIC, self._namespace + TF_STATIC, self._namespace + TF]
        elif selection.tf and not set(names) & set(tf):
            raise InputError(
                f"the bag has no tf on {names[-1]!r}. Set tf_topic; its topics with tf are "
                f"{listing(tf)}."
            )
        self.tf = {name: name != names[-1] for name in names if name in tf}
        """Whether each tf topic is static, static ones first."""
        has_tf = bool(self.tf)
        if not selection.tf:
            self.tf, self.notes = {}, []

        self.poses = self._of_type(POSE_TYPES)
        if selection.pose_topics is not None:
            asked = {absolute(name) for name in selection.pose_topics}
            self.poses = [name for name in self.poses if name in asked]

        self.camera = self._of_camera(absolute(selection.camera_topic))
        self.description = self._description()
        self.joint_states = self.joint_commands = ""
        if self.description or not has_tf or not selection.joints_need_description:
            self.joint_states = self._joints(selection.joint_states_topic)
            self.joint_commands = self._joints(selection.joint_commands_topic)

    @property
    def roles(self) -> dict[str, Role]:
        """What each topic is read as."""
        roles: dict[str, Role] = dict.fromkeys(self.tf, "tf")
        roles |= {name: "tf_static" for name, static in self.tf.items() if static}
        roles |= dict.fromkeys(self.poses, "poses")
        roles[self.joint_commands] = "joint_commands"
        roles[self.joint_states] = "joints"
        roles[self.description] = "robot_description"
        return {name: role for name, role in (roles | self.camera).items() if name}

    def _of_camera(self, topic: str) -> dict[str, Role]:
        if not topic:
            return {}
        if topic not in self._topics:
            cameras = self._of_type(PICTURE_TYPES)
            raise InputError(
                f"the bag has no pictures on {topic!r}{did_you_mean(topic, cameras)}. Set "
                f"camera_topic; its topics with pictures are {listing(cameras)}."
            )
        if self._topics[topic].type not in PICTURE_TYPES:
            raise no_picture_error(topic, self._topics[topic].type)
        infos = [name for name in self._of_type([CAMERA_INFO]) if name == info_topic(topic)]
        return {topic: "pictures", **dict.fromkeys(infos, "camera_info")}

    def _of_type(self, types: Collection[str]) -> list[str]:
        return sorted(name for name, topic in self._topics.items() if topic.type in types)

    def _tf_namespace(self) -> str:
        tf = self._of_type(TF_TYPES)
        found = [name for name in tf if name.endswith(TF)]
        found = found or [name for name in tf if name.endswith(TF_STATIC)]
        if not found or TF in found or TF_STATIC in found:
            return ""
        if len(found) > 1:
            self.notes.append(remark("tf_in_namespaces", topics=found))
            return ""
        self.notes.append(remark("tf_in_namespace", topic=found[0]))
        return found[0].rpartition("/")[0]

    def _description(self) -> str:
        found = [name for name in self._of_type([STRING]) if name.endswith(DESCRIPTION)]
        for name in (self._namespace + DESCRIPTION, DESCRIPTION):
            if name in found:
                return name
        return found[0] if len(found) == 1 else ""

    def _joints(self, asked: str) -> str:
        names = (absolute(asked), self._namespace + absolute(asked)) if asked else ()
        name = next((name for name in names if name in self._topics), "")
        if name and self._topics[name].type != JOINT_STATE:
            self.notes.append(
                remark("other_type", topic=name, type=self._topics[name].type, wanted=JOINT_STATE)
            )
            return ""
        return name
