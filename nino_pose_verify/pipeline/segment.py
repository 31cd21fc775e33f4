"""The raw pairs of one pass over time, for fitting and diagnosis."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from nino_pose_verify.data.comparison import Comparison, RunInfo
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.recording import NO_POSES, PoseStream
from nino_pose_verify.data.samples import SampleBatch, first_in_periods
from nino_pose_verify.geometry.arrays import NS_PER_S, to_ns
from nino_pose_verify.geometry.timeline import PoseTimeline, bracket
from nino_pose_verify.pipeline.comparator import Comparator
from nino_pose_verify.pipeline.mocap.held_frames import moving
from nino_pose_verify.pipeline.mocap.validity import MocapCleaner, Validity, clean
from nino_pose_verify.pipeline.robot.joints import JointTrack
from nino_pose_verify.pipeline.robot.tf_links import Links
from nino_pose_verify.pipeline.rounded_times import Rounding
from nino_pose_verify.remarks.instruments import Instrument
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import TIMING_SETTINGS


@dataclass(frozen=True)
class Segment:
    """One stretch of time that does not run backwards."""

    robot: PoseTimeline
    """X_WG: every reported pose that is in the compared frame."""
    mocap: PoseStream
    """As it came: no setting has been applied."""
    base: PoseStream | None = None
    feedback: JointTrack | None = None
    links: Links | None = None
    """The edges of tf from the compared frame to the gripper, a few times a second."""
    calculated_stands_in: bool = False
    is_posture_table: bool = False
    """Whether the poses are the rows of a posture table, so that stamps only pair them up."""
    silence: Literal["all", "gaps", "none"] = "all"
    """Which of the robot's silences count while mocap runs. A separate export may run on."""
    roundings: tuple[Rounding, ...] = ()
    """The sides whose times have too few digits."""
    reported_is_point: bool = False
    """Whether the robot reports positions only, so that its rotations mean nothing."""
    reported_angles: PoseStream | None = None
    """The robot's side of a table, if its rotations are Euler angles."""
    static_changes: tuple[tuple[int, str], ...] = ()
    """The robot's stamp and the frame of each static transform that changed under either side."""
    run_start_ns: int | None = None
    """The first stamp of the run, if this is only its end."""

    @property
    def instrument(self) -> Instrument:
        """What has measured."""
        run_info = RunInfo(is_posture_table=self.is_posture_table, pictures=self.mocap.pictures)
        return run_info.instrument

    @classmethod
    def of(cls, samples: SampleBatch, mocap: PoseStream, settings: Settings) -> Segment:
        """Build from reported poses at rising stamps."""
        in_frame = np.asarray(samples.frames == settings.compared_frame)
        robot = PoseTimeline(samples.stamps_ns, samples.poses)
        return cls(robot if in_frame.all() else robot[in_frame], mocap)

    @property
    def position_only(self) -> bool:
        """Whether mocap measures a point and no orientation."""
        return self.mocap.quaternion is None

    def last(self, span_ns: int, run_start_ns: int | None = None) -> Segment:
        """Return the segment with the robot's latest poses only, and mocap's of as long a time."""
        marker, base = (
            s and s[s.stamps_ns >= s.stamps_ns[-1] - span_ns - NS_PER_S]
            for s in (self.mocap, self.base)
        )
        assert marker is not None
        robot = self.robot[self.robot.stamps_ns >= self.robot.stamps_ns.max(initial=0) - span_ns]
        return replace(self, robot=robot, mocap=marker, base=base, run_start_ns=run_start_ns)

    def comparer(self, settings: Settings) -> Callable[[Frames], Comparison]:
        """Return what compares the two sides under any frames, as a verification does."""
        if self.is_posture_table:
            settings = settings.replace(**dict.fromkeys(TIMING_SETTINGS))
        seen = Comparator(settings, is_posture_table=self.is_posture_table)
        for body, stream in enumerate([self.mocap, self.base][: 1 + settings.has_base_body]):
            seen.add_mocap(stream or NO_POSES, body)
        stamps_ns = self.robot.stamps_ns
        robot = self.robot[first_in_periods(stamps_ns, settings.sample_rate_hz, stamps_ns[:0])]
        names = np.full(len(robot), settings.compared_frame, dtype=object)

        def compare(frames: Frames) -> Comparison:
            comparator = seen.under(
                replace(frames, offset_ns=0) if self.is_posture_table else frames
            )
            comparator.add_samples(SampleBatch(robot.stamps_ns, robot.poses, names))
            return replace(comparator.advance(final=True), run_info=comparator.run_info)

        return compare

    def compare(self, settings: Settings) -> Comparison:
        """Return the rows under the frames of the settings."""
        return self.comparer(settings)(Frames.of(settings, self.position_only))

    def marker(self, settings: Settings, offset_ns: int | None = None) -> PoseTimeline:
        """Return X_MB at the stamps of the frames that hold a measurement, on the mocap clock.

        With a base body, M is that body. In a stream without noise only the robot can tell a
        frozen frame from one at rest: give the time offset to keep the latter.
        """
        cleaner = MocapCleaner(settings, is_posture_table=self.is_posture_table)
        track = cleaner.push(self.mocap, final=True)
        keep = track.status == Validity.VALID
        held = np.flatnonzero(track.status == Validity.HELD)
        if offset_ns is not None and len(held) and self.robot and not cleaner.noisy:
            where = bracket(self.robot.stamps_ns, track.stamps_ns[held] - offset_ns)
            keep[held] = ~moving(self.robot.poses)[where.before]
        marker = PoseTimeline(track.stamps_ns, track.poses)[keep]
        if pictures := self.mocap.pictures:
            X_MB = pictures.under(settings.camera_lens[2:], marker.poses, marker.stamps_ns)
            return PoseTimeline(marker.stamps_ns, X_MB)
        if self.base is None:
            return marker
        base = clean(self.base, settings, is_posture_table=self.is_posture_table)
        X_MS, status = base.at(marker.stamps_ns, to_ns(settings.max_gap_s))
        return PoseTimeline(marker.stamps_ns, X_MS.inverse() @ marker.poses)[
            status <= Validity.HELD
        ]
