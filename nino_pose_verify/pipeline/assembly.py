"""Put the robot's side and the mocap side of recordings together as takes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from nino_pose_verify.data.frames import refuse_other_setup
from nino_pose_verify.data.recording import POSTURE_SPACING_NS, PoseStream, Recording, absolute
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import bracket
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.pipeline.mocap.faults import noise_onset, present
from nino_pose_verify.pipeline.mocap.on_tf import TfMocap
from nino_pose_verify.pipeline.notes import describe, segment_notes, tf_notes
from nino_pose_verify.pipeline.robot.sampler import REPORTED_FRAME
from nino_pose_verify.pipeline.robot.source import RobotSide, robot_side, split_at_rewinds
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.pipeline.selection import pick_body, pick_mocap
from nino_pose_verify.settings import Settings


@dataclass(frozen=True)
class Assembly:
    """The takes of one recording: more than one if its time runs backwards."""

    segments: tuple[Segment, ...]
    settings: Settings
    """Those given, with whatever the recording settled."""
    notes: tuple[str, ...]
    inputs: dict[str, str | bool | None]
    labels: tuple[str, ...]
    """The name of each sample of a posture table."""

    @property
    def longest(self) -> Segment:
        """The take with the most reported poses."""
        return max(self.segments, key=lambda segment: len(segment.robot))


def assemble(
    recording: Recording, separate: Recording | None, model: RobotModel | None, settings: Settings
) -> Assembly:
    """Choose the two sides. ``separate`` holds the mocap if ``recording`` does not."""
    notes = [*recording.notes, *(separate.notes if separate else ())]
    settings = with_gripper(recording, settings, notes)
    recording = with_reported(recording, separate is not None, model, settings)
    is_posture_table = recording.kind == "postures"
    if separate is not None:
        separate = _as_mocap_file(separate, recording)
    elif settings.mocap_topic and absolute(settings.mocap_topic) == absolute(settings.pose_topic):
        _refuse_same_body(settings)
    if is_posture_table:
        settings = settings.replace(sample_rate_hz=None, mocap_delay_s=0, mocap_clock_offset_s=0)
    parts = split_at_rewinds(recording)
    mocap_parts = split_at_rewinds(separate) if separate else parts
    every_pose = settings.replace(sample_rate_hz=None, gaze_frame="")
    if len(mocap_parts) > len(parts):
        raise InputError(
            f"time runs backwards in {mocap_parts[0].path}, but not in {recording.path}. "
            "Sort its rows by time, or export one take at a time."
        )
    sides = [robot_side(part, model, every_pose) for part in parts]
    segments: list[Segment] = []
    for n, side in enumerate(sides):
        source = mocap_parts[min(n, len(mocap_parts) - 1)]
        mocap, base = mocap_side(source, None if separate else side.tree, settings)
        sampled = robot_side(parts[n], model, settings) if settings.sample_rate_hz else side
        segment = replace(
            Segment.of(side.samples, mocap, settings),
            samples=sampled.samples,
            base=base,
            feedback=side.feedback,
            calculated_stands_in=side.calculated_stands_in,
            is_posture_table=is_posture_table,
            silence=_silence(recording, separate),
            runs_on_ns=side.runs_on_ns,
            unusable_rows=sampled.unusable_rows,
            non_unit_quaternions=side.non_unit_quaternions,
        )
        if not (segments and _same_stamps(segment, segments[-1])):
            segments.append(segment)
    refuse_no_samples(recording, sides)
    first = segments[0]
    refuse_other_setup(settings, first.mocap.name, "" if first.base is None else first.base.name)
    notes += [
        *sides[0].notes,
        *tf_notes(sides[0].tree, settings),
        *segment_notes(segments, settings),
    ]
    for side in sides:
        _release_tf(side, settings)
    rows = first.samples.stamps_ns // POSTURE_SPACING_NS
    return Assembly(
        tuple(segments),
        settings,
        tuple(dict.fromkeys(notes)),
        {
            "input": recording.path,
            "mocap": separate.path if separate else None,
            "robot": sides[0].origin,
            "mocap_source": describe(first.mocap, settings) or (separate or recording).path,
            "incomplete": recording.incomplete or bool(separate and separate.incomplete),
        },
        tuple(recording.labels[row] if recording.labels else str(row + 1) for row in rows)
        if is_posture_table
        else (),
    )


def with_gripper(recording: Recording, settings: Settings, notes: list[str]) -> Settings:
    """Return the settings with the gripper that the recording names, or its only candidate."""
    recorded, wanted = recording.gripper_frame, settings.gripper_frame
    if recorded and wanted and recorded != wanted:
        raise InputError(
            f"{recording.path} is a recording of {recorded!r}, but gripper_frame is {wanted!r}. "
            "Change it, or record that frame."
        )
    if wanted or settings.pose_topic:
        return settings
    leaves = TfTree(t[:1] for t in recording.transforms).leaves
    leaves = [
        leaf for leaf in leaves if leaf not in (settings.mocap_frame, settings.mocap_base_body)
    ]
    if len(leaves) == 1:
        notes.append(f"The gripper is taken to be {leaves[0]!r}, the only end of the tf tree.")
        recorded = leaves[0]
    return settings.replace(gripper_frame=recorded)


def refuse_no_samples(recording: Recording, sides: list[RobotSide]) -> None:
    """Raise, naming the missing link, if the robot's side gave no pose at all."""
    if not any(side.samples for side in sides):
        sampler = sides[0].sampler
        why = sampler.missing_link if sampler and sampler.missing_link else "it has no valid pose"
        raise InputError(
            f"{recording.path} gives no pose of the gripper: {why}. "
            "Check reference_frame and gripper_frame with 'nino-verify doctor'."
        )


def with_reported(
    recording: Recording, separate: bool, model: RobotModel | None, settings: Settings
) -> Recording:
    """Move the robot's body of a table out of its streams, into ``reported``."""
    if recording.kind == "bag" or recording.reported is not None:
        return recording
    streams, wanted = list(recording.streams), settings.pose_body
    if not wanted and model is not None and recording.joints is not None:
        return recording
    if not (wanted or separate):
        streams = [
            s for s in streams if s.body not in (settings.mocap_body, settings.mocap_base_body)
        ]
        if not settings.mocap_body or len(streams) != 1:
            return recording
    reported = pick_body(streams, wanted, "pose_body", recording.path)
    others = [stream for stream in recording.streams if stream is not reported]
    return replace(recording, reported=reported, streams=others)


def _as_mocap_file(separate: Recording, recording: Recording) -> Recording:
    if separate.reported is not None and not separate.streams:
        separate = replace(separate, streams=[separate.reported], reported=None)
    if (separate.kind == "postures") != (recording.kind == "postures"):
        timeless = separate if separate.kind == "postures" else recording
        raise InputError(
            f"{timeless.path} has no time column, so its rows cannot be paired with timed poses. "
            "Add one, or put joints and measurements in one posture table."
        )
    if recording.kind == "postures":
        rows = len(recording.reported or recording.joints or ())
        if any(len(stream) != rows for stream in separate.streams):
            raise InputError(
                f"{recording.path} has {rows} postures and {separate.path} has "
                f"{len(separate.streams[0])}. They are paired by row, so give both the same rows."
            )
    return separate


def _refuse_same_body(settings: Settings) -> None:
    if (
        not (settings.pose_body and settings.mocap_body)
        or settings.pose_body == settings.mocap_body
    ):
        raise InputError(
            f"pose_topic and mocap_topic are both {settings.pose_topic!r}, so the robot would be "
            "compared with itself. Change one."
        )


def mocap_side(
    recording: Recording, tree: TfTree | None, settings: Settings
) -> tuple[PoseStream, PoseStream | None]:
    """Return the gripper's marker body and the base's. ``tree`` is the recording's, if built."""
    if not (settings.mocap_frame and recording.kind == "bag"):
        marker, base = pick_mocap(recording, settings)
        if tree:
            refuse_copy(tree, marker, settings)
        return marker, base
    tree = tree or TfTree(recording.transforms)

    def read(frame: str) -> PoseStream:
        body = TfMocap(frame, settings, tree)
        stream = body.advance(final=True)
        if stream is None:
            raise InputError(
                f"{recording.path} has no mocap on tf: {body.missing_link()}. "
                "Check mocap_frame and mocap_origin_frame."
            )
        return stream

    if settings.mocap_base_topic:
        raise InputError(
            "with mocap_frame, name the base's tf frame in mocap_base_body, not a topic."
        )
    base = read(settings.mocap_base_body) if settings.mocap_base_body else None
    return read(settings.mocap_frame), base


def refuse_copy(tree: TfTree, marker: PoseStream, settings: Settings) -> None:
    """Raise if the robot's side repeats mocap's very noise, as a driver's own tf frame does."""
    source = REPORTED_FRAME if settings.pose_topic else settings.gripper_frame
    for child in tree.moving(tree.lineage(source))[:1]:
        edge, seen = tree.edges[child], present(marker.position, marker.quaternion)
        nearest = bracket(edge.stamps_ns, marker.stamps_ns[seen]).before
        copied = (edge.poses.position_m[nearest] == marker.position[seen]).all(axis=1)
        if copied.sum() > 0.9 * len(copied) and noise_onset(marker.position[seen], copied):
            where = settings.pose_topic or child
            raise InputError(
                f"{where!r} holds the same poses as {marker.name!r}, noise and all, so mocap would "
                "be compared with itself. Name the robot's own frame or topic, and give the mocap "
                "body a name that the robot does not use."
            )


def _release_tf(side: RobotSide, settings: Settings) -> None:
    """Free the edges that have been sampled. The calculated pose still needs its anchor's."""
    ends = (settings.compared_frame, side.feedback.anchor) if side.feedback else ()
    needed = {frame for end in ends for frame in side.tree.lineage(end)}
    for child in side.tree.edges.keys() - needed:
        side.tree.forget(child)


def _same_stamps(a: Segment, b: Segment) -> bool:
    """Return whether time ran backwards only in some stream that neither side uses."""
    return a.mocap is b.mocap and np.array_equal(a.samples.stamps_ns, b.samples.stamps_ns)


def _silence(recording: Recording, separate: Recording | None) -> Literal["all", "gaps", "none"]:
    if separate is None:
        return "all"
    return "gaps" if recording.kind in ("bag", "sampler") else "none"
