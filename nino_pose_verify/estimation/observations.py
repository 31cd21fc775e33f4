"""Mocap frames, each with the robot's pose at the same instant."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.estimation.motion import mostly_moving
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings

_REACH_NS = 15_000_000


@dataclass(frozen=True)
class Observations:
    """The marker at its own stamps, and the robot interpolated to them.

    Interpolating mocap instead would average its noise between frames, and so draw a fitted
    delay towards the middle of two frames.
    """

    marker: PoseTimeline
    """X_MB, on the mocap clock."""
    X_WG: Pose
    offset_ns: int
    """A mocap stamp minus the robot's stamp for the same instant."""
    robot: PoseTimeline
    max_gap_ns: int
    position_only: bool
    is_posture_table: bool

    @classmethod
    def of(
        cls,
        segment: Segment,
        settings: Settings,
        offset_ns: int,
        marker: PoseTimeline | None = None,
    ) -> Observations:
        """Pair every frame that the robot's data covers. ``marker`` saves cleaning mocap again."""
        offset_ns = 0 if segment.is_posture_table else offset_ns
        marker = segment.marker(settings, offset_ns) if marker is None else marker
        max_gap_ns = 0 if segment.is_posture_table else to_ns(settings.max_tf_gap_s)
        X_WG, known = segment.robot.at(marker.stamps_ns - offset_ns, max_gap_ns)
        rows = marker[known], X_WG[known]
        return cls(
            *rows,
            offset_ns,
            segment.robot,
            max_gap_ns,
            segment.position_only,
            segment.is_posture_table,
        )

    @property
    def X_MB(self) -> Pose:
        """What mocap measured."""
        return self.marker.poses

    @property
    def stamps_ns(self) -> Ints:
        """On the robot's clock."""
        return self.marker.stamps_ns - self.offset_ns

    def __len__(self) -> int:
        return len(self.marker)

    def __getitem__(self, index: Ints | Bools | slice) -> Observations:
        return replace(self, marker=self.marker[index], X_WG=self.X_WG[index])

    def at(self, offset_ns: int) -> Observations:
        """Return the same frames at another offset, less those that the robot no longer covers."""
        if offset_ns == self.offset_ns:
            return self
        X_WG, known = self.robot.at(self.marker.stamps_ns - offset_ns, self.max_gap_ns)
        return replace(self, X_WG=X_WG, offset_ns=offset_ns)[known]

    def with_marker(self, X_MB: Pose) -> Observations:
        """Return the pairs with another reading of the same frames."""
        return replace(self, marker=PoseTimeline(self.marker.stamps_ns, X_MB))

    def thinned(self, most: int) -> Observations:
        """Return up to ``most`` pairs from all of the take, in which a rest cannot dominate."""
        if self.is_posture_table:
            return self[:: 1 + len(self) // most]
        return self[mostly_moving(self.robot, self.stamps_ns, most)]

    def velocity(self, X_GP: Pose) -> tuple[Floats, Floats]:
        """Return the linear and angular velocity in W of a frame P on the reported gripper.

        The difference reaches past the poses that ``X_WG`` was interpolated from, so that it does
        not share their noise.
        """
        known_ns, last = self.robot.stamps_ns, len(self.robot) - 1
        first = np.maximum(np.searchsorted(known_ns, self.stamps_ns - _REACH_NS) - 2, 0)
        second = np.minimum(np.searchsorted(known_ns, self.stamps_ns + _REACH_NS) + 1, last)
        before, after = self.robot.poses[first] @ X_GP, self.robot.poses[second] @ X_GP
        turn = quaternion.multiply(
            after.quaternion_xyzw, quaternion.conjugate(before.quaternion_xyzw)
        )
        span_s = np.maximum(known_ns[second] - known_ns[first], 1)[:, None] / NS_PER_S
        shift_m = after.position_m - before.position_m
        return shift_m / span_s, quaternion.to_rotation_vector(turn) / span_s

    def errors(self, frames: Frames) -> tuple[Floats, Floats]:
        """Return a verification's errors, in metres and radians. A lone marker's angles are NaN."""
        reported, measured = self.X_WG @ frames.X_GP, frames.measured(self.X_MB)
        if self.position_only:
            return reported.distance_m(measured), np.full(len(self), np.nan)
        return reported.distance_m(measured), reported.angle_rad(measured)
