"""A take: the robot's side and the mocap side of a recording, chosen and ready to compare."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.geometry.arrays import to_ns
from nino_pose_verify.geometry.timeline import PoseTimeline, bracket
from nino_pose_verify.pipeline.comparator import Comparator, refuse_point_as_base
from nino_pose_verify.pipeline.mocap.held_frames import moving
from nino_pose_verify.pipeline.mocap.validity import MocapCleaner, Status, clean
from nino_pose_verify.pipeline.robot.joints import Feedback
from nino_pose_verify.settings import Settings


@dataclass(frozen=True)
class Segment:
    """One stretch of time that does not run backwards."""

    robot: PoseTimeline
    """X_WG: every reported pose that is in the compared frame."""
    samples: SampleBatch
    """The poses to judge, at ``sample_rate_hz`` and in whatever frame they were given."""
    mocap: PoseStream
    """As it came: no setting has been applied."""
    base: PoseStream | None = None
    feedback: Feedback | None = None
    calculated_stands_in: bool = False
    is_posture_table: bool = False
    """Whether the poses are the rows of a posture table, so that stamps only pair them up."""
    silence: Literal["all", "gaps", "none"] = "all"
    """Which of the robot's silences count while mocap runs. A separate export may run on."""
    runs_on_ns: int = 0
    """How long the robot's own recording goes on after its last pose."""
    unusable_rows: int = 0
    non_unit_quaternions: int = 0
    """On the robot's side."""

    @classmethod
    def of(cls, samples: SampleBatch, mocap: PoseStream, settings: Settings) -> Segment:
        """Build from reported poses at rising stamps, all of which are to be judged."""
        in_frame = np.asarray(samples.frames == settings.compared_frame)
        return cls(PoseTimeline(samples.stamps_ns, samples.poses)[in_frame], samples, mocap)

    @property
    def position_only(self) -> bool:
        """Whether mocap measures a point and no orientation."""
        return self.mocap.quaternion is None

    def marker(self, settings: Settings, offset_ns: int | None = None) -> PoseTimeline:
        """Return X_MB at the stamps of the frames that hold a measurement, on the mocap clock.

        With a base body, M is that body. In a stream without noise only the robot can tell a
        frozen frame from one at rest: give the time offset to keep the latter.
        """
        cleaner = MocapCleaner(settings, is_posture_table=self.is_posture_table)
        track = cleaner.push(self.mocap, final=True)
        keep = track.status == Status.VALID
        held = np.flatnonzero(track.status == Status.HELD)
        if offset_ns is not None and len(held) and self.robot and not cleaner.noisy:
            where = bracket(self.robot.stamps_ns, track.stamps_ns[held] - offset_ns)
            keep[held] = ~moving(self.robot.poses)[where.before]
        marker = PoseTimeline(track.stamps_ns, track.poses)[keep]
        if self.base is None:
            return marker
        refuse_point_as_base(self.base)
        base = clean(self.base, settings, is_posture_table=self.is_posture_table)
        X_MS, status = base.at(marker.stamps_ns, to_ns(settings.max_gap_s))
        return PoseTimeline(marker.stamps_ns, X_MS.inverse() @ marker.poses)[status <= Status.HELD]


def compare(segments: Sequence[Segment], settings: Settings) -> Comparison:
    """Run the comparison stage over the takes of one recording."""
    first = segments[0]
    comparator = Comparator(settings, is_posture_table=first.is_posture_table)
    for segment in segments:
        comparator.restart()
        comparator.feedback = segment.feedback
        comparator.add_mocap(segment.mocap)
        if segment.base is not None:
            comparator.add_mocap(segment.base, base=True)
        comparator.add_samples(segment.samples)
    rows = comparator.advance(final=True)
    trailing_ns = rows.run_info.trailing_silence_ns
    if first.silence != "all":
        trailing_ns = min(trailing_ns, sum(segment.runs_on_ns for segment in segments))
    run_info = replace(
        rows.run_info,
        calculated_stands_in=first.calculated_stands_in,
        unusable_rows=sum(segment.unusable_rows for segment in segments),
        trailing_silence_ns=trailing_ns,
    ).with_robot_quaternions(
        sum(len(segment.robot) for segment in segments),
        sum(segment.non_unit_quaternions for segment in segments),
    )
    silence_ns = rows.silence_ns * (first.silence != "none")
    return replace(rows, silence_ns=silence_ns, run_info=run_info)
