"""Choose among the topics and bodies on offer: the one that is named, or the only one."""

from collections.abc import Container, Mapping, Sequence

from nino_pose_verify.data.pose_types import POSE_TYPES, TYPES_READ
from nino_pose_verify.data.recording import PoseStream, Recording, absolute
from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.settings import Settings

#: What a body without a name is called among others.
_UNNAMED = "unnamed"


def candidate_topics(types: Mapping[str, str], settings: Settings) -> list[str]:
    """Return the pose topics that could be the gripper's mocap.

    This package's own topics are left out: mistaking one for mocap would give a perfect score.
    """

    def own(topic: str) -> bool:
        node, _, name = topic.rpartition("/")
        from_sampler = node.endswith("pose_sampler") or f"{node}/scene_pose" in types
        return name in ("scene_pose", "measured_pose") or (
            name in ("pose", "pose_all") and from_sampler
        )

    taken = {absolute(settings.pose_topic)}
    if not settings.mocap_base_body:
        taken.add(absolute(settings.mocap_base_topic))
    return sorted(topic for topic in types if topic not in taken and not own(topic))


def pick_body(
    streams: Sequence[PoseStream], wanted: str, setting_name: str, where: str
) -> PoseStream:
    """Return the body that ``setting_name`` names, or the only one. A nameless one is any body."""
    names = [stream.body or _UNNAMED for stream in streams]
    if len(streams) == 1 and not (wanted and streams[0].body):
        return streams[0]
    if not streams:
        raise InputError(f"{where} holds no poses to take for {setting_name}. Check the file.")
    if not wanted:
        points = sum(each.quaternion is None and not each.topic for each in streams)
        joined = ", or join markers as 'a+b+c'" * (points > 2 and "mocap" in setting_name)
        raise InputError(
            f"{where} holds {len(names)} bodies: {listing(names)}. "
            f"Set {setting_name} to one{joined}."
        )
    matches = [stream for stream in streams if stream.body == wanted]
    named = zip(streams, names, strict=True)
    matches = matches or [stream for stream, name in named if name.lower() == wanted.lower()]
    if len(matches) != 1:
        raise InputError(
            f"no body {wanted!r} in {where}{did_you_mean(wanted, names)}. "
            f"Set {setting_name} to one of {listing(names)}."
        )
    return matches[0]


def on_topic(recording: Recording, topic: str, setting_name: str) -> list[PoseStream]:
    """Return the bodies on one topic of a bag, or raise with what the bag has instead."""
    topic = absolute(topic)
    streams = [stream for stream in recording.streams if stream.topic == topic]
    if streams:
        return streams
    found = recording.topics.get(topic)
    if found is None:
        problem = f"no topic {topic!r} in {recording.path}{did_you_mean(topic, recording.topics)}"
    elif found.type not in POSE_TYPES:
        raise InputError(
            f"{topic!r} in {recording.path} is a {found.type}. {TYPES_READ} Set {setting_name} "
            f"to such a topic; its topics are {listing(recording.topics)}."
        )
    elif found.count:
        problem = f"{topic!r} in {recording.path} is a {found.type} with no poses that can be read"
    else:
        problem = f"{topic!r} in {recording.path} has no messages"
    raise InputError(f"{problem}. Set {setting_name}; its topics are {listing(recording.topics)}.")


def pick_mocap(recording: Recording, settings: Settings) -> tuple[PoseStream, PoseStream | None]:
    """Return the gripper's marker body and the base's, from a table or the topics of a bag."""
    streams, where = list(recording.streams), recording.path
    base_streams = streams
    if recording.kind != "bag" and not streams:
        raise InputError(
            f"{where} holds no measured poses. Fill in columns such as measured_x, or give the "
            "file that has them with --mocap."
        )
    if recording.kind == "bag":
        topic = settings.mocap_topic or only_topic(recording, {s.topic for s in streams}, settings)
        streams = base_streams = on_topic(recording, topic, "mocap_topic")
        if settings.mocap_base_topic:
            base_streams = on_topic(recording, settings.mocap_base_topic, "mocap_base_topic")
        where = repr(absolute(topic))
    base = None
    if settings.has_base_body:
        base = pick_body(base_streams, settings.mocap_base_body, "mocap_base_body", where)
        streams = [stream for stream in streams if stream is not base]
        if not streams or base.name == settings.mocap_body:
            raise InputError(
                f"the base and the gripper are the same body in {where}. "
                "Give each its own body or topic, or unset mocap_base_body and mocap_base_topic."
            )
    wanted = settings.mocap_body
    if not wanted and settings.made_for.get("mocap_body") in {s.body for s in streams}:
        wanted = settings.made_for["mocap_body"]
    if not wanted:
        streams = _measured(streams, where)
    return pick_body(streams, wanted, "mocap_body", where), base


def _measured(streams: list[PoseStream], where: str) -> list[PoseStream]:
    if measured := [stream for stream in streams if stream.role in ("measured", "stand_in")]:
        return measured
    raise InputError(
        f"{where} holds no measured poses: by the name, {listing(s.body for s in streams)} is "
        "calculated or commanded. Add columns such as measured_x, or give the file that has them "
        "with --mocap. If it was measured after all, set mocap_body to it."
    )


def only_topic(recording: Recording, with_poses: Container[str], settings: Settings) -> str:
    """Return the one topic that can be mocap, or raise."""
    types = {name: topic.type for name, topic in recording.topics.items()}
    topics = [topic for topic in candidate_topics(types, settings) if topic in with_poses]
    if settings.mocap_body:
        named = {s.topic for s in recording.streams if s.body == settings.mocap_body}
        topics = [topic for topic in topics if topic in named] or topics
    if settings.made_for.get("mocap_body") in topics:
        return settings.made_for["mocap_body"]
    if len(topics) == 1:
        return topics[0]
    if topics:
        raise InputError(
            f"{recording.path} has {len(topics)} topics with poses: {listing(topics)}. "
            "Set mocap_topic to the gripper's, or mocap_frame if mocap is on tf."
        )
    raise InputError(
        f"{recording.path} has no mocap topic; its topics are {listing(recording.topics)}. "
        f"Set mocap_frame if mocap is on tf, or give an export with --mocap. {TYPES_READ}"
    )
