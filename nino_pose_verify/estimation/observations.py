"""Mocap frames at their own stamps, and the robot's poses and joints around them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.level import level_sigma_rad
from nino_pose_verify.estimation.motion import mostly_moving
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import Brackets, PoseTimeline, bracket
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings


@dataclass(frozen=True, eq=False)
class Observations(Block):
    """A block with stamps. The robot is interpolated to them.

    Interpolating mocap instead would average its noise between frames, and so draw a fitted
    delay towards the middle of two frames.
    """

    marker: PoseTimeline
    """X_MB, on the mocap clock."""
    robot: PoseTimeline
    """X_WG, as reported."""
    settings: Settings
    is_posture_table: bool
    start_ns: int
    """The mocap stamp that `elapsed_s` counts from."""

    @classmethod
    def of(
        cls,
        segment: Segment,
        settings: Settings,
        offset_ns: int,
        marker: PoseTimeline | None = None,
    ) -> Observations:
        """Take every usable frame that the robot's data covers, with mocap so much later.

        ``marker`` saves cleaning mocap again.
        """
        marker = segment.marker(settings, offset_ns) if marker is None else marker
        frames = replace(Frames.of(settings, segment.position_only), offset_ns=offset_ns)
        start_ns = int(marker.stamps_ns[0]) if marker else 0
        every = cls(
            marker,
            segment.robot,
            settings,
            segment.is_posture_table,
            start_ns,
            frames=frames,
            pictures=segment.mocap.pictures,
            level_sigma_rad=level_sigma_rad(settings),
            robot_is_point=segment.reported_is_point,
        )
        return every[every.locate(np.zeros(len(marker)))[1]] if segment.robot else every[:0]

    @property
    def X_MB(self) -> Pose:
        return self.marker.poses

    @property
    def X_WG(self) -> Pose:
        return self.robot.poses

    @property
    def stated_covariance(self) -> Floats | None:
        if self.pictures is None:
            return self.covariance
        return self.pictures.covariance[self.pictures.rows_at(self.marker.stamps_ns)]

    @property
    def in_time(self) -> bool:
        return not self.is_posture_table

    def locate(self, late_s: Floats) -> tuple[Brackets, Bools]:
        where = bracket(self.robot.stamps_ns, self.instants_ns(late_s))
        return where, where.covered(to_ns(self.settings.max_tf_gap_s) * self.in_time)

    def measuring(self, X_MB: Pose) -> Observations:
        return replace(self, marker=PoseTimeline(self.marker.stamps_ns, X_MB))

    @property
    def offset_ns(self) -> int:
        """The given time offset. The rows of a posture table have none."""
        return self.frames.offset_ns * self.in_time

    @property
    def stamps_ns(self) -> Ints:
        """On the robot's clock."""
        return self.marker.stamps_ns - self.offset_ns

    def instants_ns(self, late_s: Floats) -> Ints:
        """Return `stamps_ns` for stamps that are later still by (n,) seconds."""
        return self.stamps_ns - np.round(late_s * NS_PER_S).astype(np.int64)

    @property
    def elapsed_s(self) -> Floats:
        """The time since the start, as (n,)."""
        return (self.marker.stamps_ns - self.start_ns) / NS_PER_S

    def __getitem__(self, index: Ints | Bools | slice) -> Observations:
        return replace(super().__getitem__(index), marker=self.marker[index])

    def thinned(self, most: int) -> Observations:
        """Return up to ``most`` from all of the recording, in which a rest cannot dominate."""
        if self.is_posture_table:
            return self[:: 1 + len(self) // most]
        return self[mostly_moving(self.robot, self.stamps_ns, most)]
