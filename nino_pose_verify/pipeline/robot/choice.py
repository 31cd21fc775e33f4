"""Which frame, topic or body is the robot's gripper."""

from collections.abc import Sequence
from dataclasses import replace

from nino_pose_verify.data.recording import NO_BODY, PoseStream, Recording, absolute
from nino_pose_verify.errors import InputError
from nino_pose_verify.pipeline.selection import on_topic, pick_body
from nino_pose_verify.settings import Settings


class PoseTopic:
    """The robot's body on ``pose_topic``: the one that is named, or the only one so far."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._topic = settings, absolute(settings.pose_topic)
        self._bodies: dict[str, PoseStream] = {}

    @property
    def chosen(self) -> list[PoseStream]:
        """The robot's body without its poses, once one has come and is sure."""
        try:
            return [self._pick()] if self._bodies else []
        except InputError:  # The body may yet turn up.
            return []

    def poses(self, streams: Sequence[PoseStream]) -> PoseStream | None:
        """Return the robot's poses among a chunk's streams, if it has any."""
        offered = {s.body: s for s in streams if s.topic == self._topic and s.body != NO_BODY}
        for body, stream in offered.items():
            if body not in self._bodies or stream.quaternion is not None:
                self._bodies[body] = stream[:0]
        own = next((offered.get(body.body) for body in self.chosen), None)
        return own if own and own.quaternion is not None else None

    def check(self, recording: Recording | None = None) -> None:
        """Raise if what has come gives no pose. With the whole recording, also if nothing has."""
        if recording is not None:
            on_topic(
                replace(recording, streams=[*self._bodies.values()]), self._topic, "pose_topic"
            )
        if self._bodies and (stream := self._pick()).quaternion is None:
            raise InputError(
                f"{stream.name!r} holds positions only, and the robot's side needs whole poses. "
                "Set pose_topic to a topic with orientations."
            )

    def _pick(self) -> PoseStream:
        where = f"the topic {self._settings.pose_topic!r}"
        return pick_body([*self._bodies.values()], self._settings.pose_body, "pose_body", where)


def judged_source(settings: Settings) -> str:
    """Return the topic that the settings take the robot's side from."""
    if settings.judges_calculated:
        return settings.joint_states_topic
    return settings.pose_topic or settings.tf_topic


def with_recorded_gripper(recording: Recording, settings: Settings) -> Settings:
    """Return the settings with the gripper that a sampler's recording names."""
    recorded, wanted = recording.gripper_frame, settings.gripper_frame
    if recorded and wanted and recorded != wanted:
        raise InputError(
            f"{recording.path} is a recording of {recorded!r}, but gripper_frame is {wanted!r}. "
            "Change it, or record that frame."
        )
    return settings if wanted or settings.pose_topic else settings.replace(gripper_frame=recorded)


def with_reported(recording: Recording, settings: Settings, *, holds_mocap: bool) -> Recording:
    """Move the robot's body of a table out of its streams, into ``reported``."""
    streams, wanted = list(recording.streams), settings.pose_body
    if recording.kind == "bag" or (recording.reported is not None and not wanted):
        return recording
    if recording.reported is not None:
        streams.append(replace(recording.reported, role="calculated"))
    offered = streams
    has_joints = recording.model is not None and recording.joints is not None
    if not wanted and (has_joints or settings.judges_calculated):
        return recording
    if holds_mocap and not wanted:
        mocap_bodies = (settings.mocap_body, settings.mocap_base_body)
        streams = [stream for stream in streams if stream.body not in mocap_bodies]
        if not settings.mocap_body or len(streams) != 1:
            return recording
    reported = pick_body(streams, wanted, "pose_body", recording.path)
    others = [stream for stream in offered if stream is not reported]
    return replace(recording, reported=reported, streams=others)
