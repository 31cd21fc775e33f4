"""Which of a bag's topics a replay plays, and under which names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from nino_pose_verify.data.recording import Recording, Topic, absolute
from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.formats.bags.files import METADATA, is_bag
from nino_pose_verify.formats.bags.topics import Selection, TopicRoles, robot_topics
from nino_pose_verify.nodes.launching.live_settings import check_topic, named
from nino_pose_verify.nodes.launching.recording import BAG, LATCHED, RELIABLE, SETTINGS_FILE
from nino_pose_verify.paths import user_path
from nino_pose_verify.pipeline.robot.choice import judged_source
from nino_pose_verify.pipeline.selection import only_topic
from nino_pose_verify.settings import Settings

_ACKNOWLEDGE_MS = 5000


def find_bag(text: str) -> Path:
    """Return the bag that is named, directly or by its recording's folder."""
    if not text:
        raise InputError("name the bag to play: bag:=PATH.")
    path = user_path(text).resolve()
    if not path.exists():
        raise InputError(f"bag: no file or folder {text!r}. Check the path.")
    for bag in (path / BAG, path.parent if path.name == METADATA else path):
        if is_bag(bag):
            return bag
    raise InputError(f"bag: {text!r} is no bag. Give the folder that the recorder wrote.")


def saved_settings(bag: Path) -> Path | None:
    """Return the settings that were saved beside the bag, if any were."""
    folder = bag.parent if bag.is_file() and (bag.parent / METADATA).is_file() else bag
    file = folder.parent / SETTINGS_FILE
    return file if file.is_file() else None


def bag_topics(bag: Path) -> dict[str, Topic]:
    """Return the topics as the player will see them."""
    import rosbag2_py  # type: ignore[import-not-found, unused-ignore]

    try:
        metadata = rosbag2_py.Info().read_metadata(str(bag), "")
    except RuntimeError as error:
        raise InputError(
            f"rosbag2 cannot play {bag}: {' '.join(str(error).split()).rstrip('.')}. "
            "'nino-verify verify' also reads damaged bags and those of other ROS releases."
        ) from None
    return {
        each.topic_metadata.name: Topic(each.topic_metadata.type, each.message_count)
        for each in metadata.topics_with_message_count
    }


@dataclass
class Playback:
    """A replay of one bag."""

    grippers: list[Settings] = field(default_factory=list)
    """The given settings, with the mocap topic if that was left to choose."""
    names: dict[str, str] = field(default_factory=dict)
    """Each topic to play, with the name that it is played under."""
    remappings: dict[str, str] = field(default_factory=dict)
    """Recorded joint commands are played under names that no robot obeys."""
    notes: list[str] = field(default_factory=list)
    _latched: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, topics: Mapping[str, Topic], grippers: Sequence[Settings]) -> Playback:
        """Choose the topics as ``verify`` does, and raise if one that is needed is missing."""
        playback = cls()
        for settings in grippers:
            playback._add(topics, settings)
        playback.notes = list(dict.fromkeys(playback.notes))
        return playback

    def _add(self, topics: Mapping[str, Topic], settings: Settings) -> None:
        selection = Selection(
            tf_topic=settings.tf_topic,
            joint_states_topic=settings.joint_states_topic,
            joint_commands_topic=settings.joint_commands_topic,
            joints_need_description=not settings.robot_model,
            camera_topic=settings.camera_topic,
        )
        plan = TopicRoles(dict(topics), selection)
        self.notes += plan.notes
        if not (settings.mocap_topic or settings.mocap_frame or settings.camera_topic):
            bag = Recording("the bag", "bag", topics=dict(topics))
            settings = settings.replace(mocap_topic=only_topic(bag, plan.poses, settings))
            self.notes.append(f"Mocap is taken from {settings.mocap_topic}, the only candidate.")
        _check_robot(topics, plan, settings)
        tf_static, tf, description = robot_topics(settings.tf_topic)
        self._latched |= {tf_static, description}
        names = {name: tf_static if static else tf for name, static in plan.tf.items()}
        names[plan.joint_states] = absolute(settings.joint_states_topic)
        if plan.joint_commands:
            harmless = f"/replay/{named(settings, 'joint_commands')}"
            names[plan.joint_commands] = self.names.get(plan.joint_commands, harmless)
            self.remappings[absolute(settings.joint_commands_topic)] = names[plan.joint_commands]
        names["" if settings.robot_model else plan.description] = description
        names.pop("", None)
        names |= {topic: topic for topic in plan.camera}
        for setting in ("pose_topic", "mocap_topic", "mocap_base_topic"):
            if topic := absolute(getattr(settings, setting)):
                _check_poses(topic, setting, plan)
                names[topic] = topic
        for topic, name in names.items():
            check_topic(topic, "the bag")
            if self.names.setdefault(topic, name) != name:
                raise InputError(
                    f"the grippers read the bag's {topic} under two names, {self.names[topic]} "
                    f"and {name}. Give it the same name in both sections."
                )
        self.grippers.append(settings)

    @property
    def listeners(self) -> list[str]:
        """Each ``node topic`` whose subscription must be there before the first message."""
        found = []
        for settings in self.grippers:
            sampler, verifier = named(settings, "pose_sampler"), named(settings, "pose_verifier")
            source = absolute(judged_source(settings))
            measured = settings.mocap_topic, settings.mocap_base_topic, settings.camera_topic
            mocap = map(absolute, filter(None, measured))
            heard = [f"/{sampler}/pose", f"/{sampler}/pose_all", *mocap]
            heard += [source] * settings.judges_calculated
            found += [f"{sampler} {source}", *(f"{verifier} {topic}" for topic in heard)]
        return found

    def qos(self) -> str:
        """Return rosbag2's QoS file. Nothing is lost under it, whatever the drivers offered."""
        return yaml.safe_dump(
            {
                old: dict(LATCHED if new in self._latched else RELIABLE)
                for old, new in self.names.items()
            }
        )

    def command(self, bag: Path, qos_file: Path) -> list[str]:
        """Return the command of a player that waits to be resumed."""
        remaps = [f"{old}:={new}" for old, new in self.names.items() if old != new]
        return [
            *("ros2", "bag", "play", str(bag), "--clock", "--start-paused"),
            *("--disable-keyboard-controls", "--wait-for-all-acked", str(_ACKNOWLEDGE_MS)),
            *("--qos-profile-overrides-path", str(qos_file), "--topics", *self.names),
            *(("--remap", *remaps) if remaps else ()),
        ]


def _check_robot(topics: Mapping[str, Topic], plan: TopicRoles, settings: Settings) -> None:
    if settings.mocap_frame and not plan.tf:
        raise InputError("the bag has no tf to hold mocap_frame. Set mocap_topic instead.")
    if settings.judges_calculated and not plan.joint_states:
        raise InputError(
            "judged_pose is calculated, but the bag has no joint states with a robot model; "
            f"its topics are {listing(topics)}. Set joint_states_topic and robot_model, or "
            "set judged_pose to reported."
        )
    if not (plan.tf or plan.joint_states or settings.pose_topic):
        raise InputError(
            f"the bag has no tf and no joint states; its topics are {listing(topics)}. "
            "Set pose_topic if one of them is the robot's pose."
        )


def _check_poses(topic: str, setting: str, plan: TopicRoles) -> None:
    if topic not in plan.poses:
        raise InputError(
            f"the bag has no poses on {topic!r}{did_you_mean(topic, plan.poses)}. "
            f"Set {setting}; the topics with poses are {listing(plan.poses)}."
        )
