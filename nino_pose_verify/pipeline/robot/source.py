"""The robot's side of a recording: its reported poses, from tf, a topic, a table or its joints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from nino_pose_verify.data.recording import METRES_PER_UNIT, JointStream, PoseStream, Recording
from nino_pose_verify.data.samples import Periods, SampleBatch
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry.arrays import Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import bracket, rising
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.pipeline.mocap.faults import count_non_unit, present
from nino_pose_verify.pipeline.rewinds import recorded_passes
from nino_pose_verify.pipeline.robot.joints import Feedback
from nino_pose_verify.pipeline.robot.sampler import Sampler, reported_transforms
from nino_pose_verify.pipeline.selection import on_topic, pick_body
from nino_pose_verify.settings import Settings

_Stream = TypeVar("_Stream", Transforms, PoseStream, JointStream)
_APART_NS = to_ns(60)


@dataclass(frozen=True)
class RobotSide:
    """The reported poses of one stretch of time that does not run backwards."""

    samples: SampleBatch
    origin: str
    """Where the poses come from, in words."""
    tree: TfTree
    sampler: Sampler | None = None
    feedback: Feedback | None = None
    calculated_stands_in: bool = False
    unusable_rows: int = 0
    non_unit_quaternions: int = 0
    notes: tuple[str, ...] = ()

    @property
    def runs_on_ns(self) -> int:
        """How long some link above the gripper goes on after the last pose."""
        if not (self.sampler and self.samples):
            return 0
        moving = self.tree.moving(self.tree.lineage(self.sampler.source))
        last_ns = int(self.samples.stamps_ns[-1])
        return max([last_ns, *(self.tree.edges[child].newest_ns for child in moving)]) - last_ns


def split_at_rewinds(recording: Recording) -> list[Recording]:
    """Return a recording for each pass over time. What does not run backwards is in them all."""

    def split(stream: _Stream, name: str) -> list[_Stream]:
        return [stream[part] for part in recorded_passes(stream.stamps_ns, name)]

    def nth(parts: Sequence[_Stream], n: int) -> _Stream:
        return parts[min(n, len(parts) - 1)]

    transforms = [[t] if t.static else split(t, t.child) for t in recording.transforms]
    streams = [split(stream, stream.name or recording.path) for stream in recording.streams]
    reported = split(recording.reported, recording.path) if recording.reported else []
    joints = split(recording.joints, "the joint states") if recording.joints else []
    commands = split(recording.joint_commands, "the commands") if recording.joint_commands else []
    count = max(1, len(reported), len(joints), *map(len, transforms), *map(len, streams))
    return [
        replace(
            recording,
            transforms=[nth(parts, n) for parts in transforms],
            streams=[nth(parts, n) for parts in streams],
            reported=nth(reported, n) if reported else recording.reported,
            joints=nth(joints, n) if joints else None,
            joint_commands=nth(commands, n) if commands else None,
        )
        for n in range(count)
    ]


def robot_side(recording: Recording, model: RobotModel | None, settings: Settings) -> RobotSide:
    """Return the poses that the robot reports, or failing those the ones its joints give."""
    tree = TfTree(recording.transforms)
    gripper = settings.gripper_frame
    if gripper == settings.compared_frame:
        raise InputError(f"gripper_frame and the reference frame are both {gripper!r}. Change one.")
    on_tf = recording.kind == "bag" and (settings.pose_topic or gripper in tree.frames)
    reports = bool(on_tf) or recording.reported is not None
    feedback, notes = _feedback(recording, model, settings, tree, needed=not reports)
    if recording.reported is not None:
        side = _from_stream(recording.reported, recording.path, settings, tree)
    elif on_tf:
        side = _from_tf(recording, settings, tree)
    elif feedback:
        side = _from_joints(recording, feedback, settings, tree)
    else:
        raise InputError(_no_robot(recording, settings, tree))
    return replace(side, feedback=feedback, notes=(*notes, *side.notes))


def _feedback(
    recording: Recording, model: RobotModel | None, settings: Settings, tree: TfTree, needed: bool
) -> tuple[Feedback | None, list[str]]:
    """A model that merely came with the bag is passed over, with a note, if it does not serve."""
    if model is None:
        return None, []
    try:
        if recording.joints is None:
            raise InputError(
                f"{recording.path} has no joint feedback for the robot model. Record "
                f"{settings.joint_states_topic}, or give a table a column for each joint."
            )
        feedback = Feedback(model, settings, tree)
        feedback.joints.add(recording.joints)
        if feedback.joints.missing:
            raise InputError(
                f"{recording.path} has no positions of {listing(feedback.joints.missing)}, which "
                f"lie between {feedback.anchor!r} and the gripper. "
                f"It has {listing(recording.joints.names)}."
            )
    except InputError as error:
        if needed and (settings.robot_model or not tree.edges):
            raise
        return None, [f"No pose is calculated from the robot model: {error}"]
    if recording.joint_commands:
        feedback.commands.add(recording.joint_commands)
    return feedback, []


def _from_tf(recording: Recording, settings: Settings, tree: TfTree) -> RobotSide:
    origin = f"tf, {settings.compared_frame!r} to {settings.gripper_frame!r}"
    non_unit = 0
    if settings.pose_topic:
        origin = f"the topic {settings.pose_topic!r}"
        streams = on_topic(recording, settings.pose_topic, "pose_topic")
        stream = pick_body(streams, settings.pose_body, "pose_body", origin)
        for transforms in reported_transforms(stream, settings):
            tree.add(transforms)
        non_unit = 0 if stream.quaternion is None else count_non_unit(stream.quaternion)
    sampler = Sampler(settings, tree)
    samples = sampler.sample_recording(_span_ns(recording))
    above = tree.lineage(sampler.source)
    non_unit += sum(
        int(t.misshapen().sum()) for t in recording.transforms if t.child.removeprefix("/") in above
    )
    return RobotSide(samples, origin, tree, sampler, non_unit_quaternions=non_unit)


def _from_joints(
    recording: Recording, feedback: Feedback, settings: Settings, tree: TfTree
) -> RobotSide:
    stream = feedback.as_reported()
    side = _from_stream(stream, "joint feedback and the robot model", settings, tree)
    note = "The pose calculated from joint feedback stands in for a reported one"
    if feedback.anchor != settings.compared_frame:
        note += f", from the model's link {feedback.anchor!r}"
    if recording.kind != "bag" and recording.joints:
        unusable = _count_unusable(recording.joints.stamps_ns, stream.stamps_ns, settings)
        side = replace(side, unusable_rows=unusable)
    return replace(side, calculated_stands_in=True, notes=(note + ".",))


def _from_stream(stream: PoseStream, origin: str, settings: Settings, tree: TfTree) -> RobotSide:
    if stream.quaternion is None:
        raise InputError(
            f"the robot's side in {origin} has positions only. "
            "Add its orientation, or give joint columns and robot_model."
        )
    # The robot, unlike a marker, may well be at the origin.
    usable = present(np.abs(stream.position) + 1, stream.quaternion)
    rows = np.flatnonzero(usable)[rising(stream.stamps_ns[usable])]
    unusable = _count_unusable(stream.stamps_ns, stream.stamps_ns[rows], settings)
    if settings.sample_rate_hz:
        rows = rows[Periods(settings.sample_rate_hz).first_in_each(stream.stamps_ns[rows])]
    scale = METRES_PER_UNIT[settings.pose_units or stream.units or "m"]
    q = stream.quaternion[rows]
    frames = np.full(len(rows), "", object) if stream.frames is None else stream.frames[rows]
    for frame in set(frames):
        frames[frames == frame] = frame.removeprefix("/") or settings.compared_frame
    return RobotSide(
        SampleBatch(stream.stamps_ns[rows], Pose(stream.position[rows] * scale, q), frames),
        origin,
        tree,
        unusable_rows=unusable,
        non_unit_quaternions=count_non_unit(q),
    )


def _count_unusable(rows_ns: Ints, poses_ns: Ints, settings: Settings) -> int:
    """Count the samples that a table's blank rows cost. A robot may be slower than the table."""
    if not len(poses_ns):
        return len(rows_ns)
    blank_ns = rows_ns[~bracket(poses_ns, rows_ns).covered(to_ns(settings.max_tf_gap_s))]
    if not settings.sample_rate_hz:
        return len(blank_ns)
    periods = Periods(settings.sample_rate_hz)
    return len(np.setdiff1d(periods.index(blank_ns), periods.index(poses_ns)))


def _span_ns(recording: Recording) -> tuple[int, int] | None:
    moving = [t.stamps_ns for t in recording.transforms if not t.static]
    stamps = [s for s in (*moving, *(stream.stamps_ns for stream in recording.streams)) if len(s)]
    if not stamps:
        return None
    # Streams may be on clocks that are years apart, so only the fullest stretch of time counts.
    all_ns = np.sort(np.concatenate(stamps))
    fullest = max(np.split(all_ns, 1 + np.flatnonzero(np.diff(all_ns) > _APART_NS)), key=len)
    return int(fullest[0]), int(fullest[-1])


def _no_robot(recording: Recording, settings: Settings, tree: TfTree) -> str:
    path = recording.path
    if recording.kind != "bag":
        return (
            f"{path} has no reported pose. Give its mocap with --mocap, name the robot's body "
            "with pose_body, or set robot_model if it has joint columns."
        )
    if not tree.edges:
        return (
            f"{path} has no tf; its topics are {listing(recording.topics)}. "
            "Set pose_topic, or robot_model if it has joint states."
        )
    if settings.gripper_frame:
        missing = tree.missing_link(settings.compared_frame, settings.gripper_frame, 0)
        return (
            f"{path}: {missing}. Set gripper_frame to one of the {len(tree.frames)} frames "
            "that 'nino-verify doctor' draws."
        )
    return f"set gripper_frame. The ends of the tf tree in {path} are {listing(tree.leaves)}."
