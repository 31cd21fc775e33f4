"""The robot's side of a diagnosis: reported poses and, where a model bears them out, joints."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import Brackets, PoseTimeline
from nino_pose_verify.pipeline.robot.joints import JointTrack

if TYPE_CHECKING:
    from nino_pose_verify.kinematics.chain import KinematicChain

#: The model bears the reported poses out if it typically comes this near.
_AGREE_M, _AGREE_RAD = 0.003, 0.02
_ROWS_CHECKED = 60
#: In radians or metres.
_REVERSAL_BOUNDS, _FULL_DRAG_PER_S = (1e-5, 5e-3), 0.02


@dataclass(frozen=True)
class Arm:
    """Joint positions and the pose of the chain's anchor A, at the stamps of the reported poses."""

    chain: KinematicChain
    stamps_ns: Ints
    q: Floats
    X_WA: Pose
    misread_by: float = 1.0
    """The factor that the joint angles needed before they gave the reported poses."""

    @classmethod
    def of(cls, feedback: JointTrack | None, robot: PoseTimeline) -> tuple[Arm | None, Bools]:
        """Return the arm at the rows of ``robot`` that have joints, and which those are."""
        every_row = np.ones(len(robot), dtype=bool)
        if feedback is None or not feedback.chain.joint_names:
            return None, every_row
        q = feedback.joints_at(robot.stamps_ns)
        X_WA, known = feedback.anchor_at(robot.stamps_ns)
        known = known & np.isfinite(q).all(axis=1)
        if 2 * known.sum() <= len(robot) + 1:
            return None, every_row
        X_WA = X_WA[known] if X_WA.shape else X_WA
        arm = cls(feedback.chain, robot.stamps_ns[known], q[known], X_WA)
        for factor in (1.0, np.pi / 180, 180 / np.pi):
            read = replace(arm, q=arm.q * arm.gains(factor), misread_by=factor)
            if read._gives(robot.poses[known]):
                return read, known
        return None, every_row

    def gains(self, angle_factor: float) -> Floats:
        """Return a factor for each joint that leaves the sliding ones as they are."""
        return np.where(self.chain.angular, angle_factor, 1.0)

    def joints_at(self, where: Brackets, gains: Floats) -> Floats:
        """Return ``gains * q`` between rows. An angle may wrap from one row to the next."""
        before, after = gains * self.q[where.before], gains * self.q[where.after]
        step = after - before
        step -= self.chain.angular * 2 * np.pi * np.round(step / (2 * np.pi))
        return np.asarray(before + where.fraction[:, None] * step)

    def anchor_at(self, where: Brackets) -> Pose:
        """Return X_WA between rows."""
        if not self.X_WA.shape:
            return self.X_WA
        return self.X_WA[where.before].slerp(self.X_WA[where.after], where.fraction)

    def play(self, joint: int, gain: float, gap: float) -> Floats:
        """Return `play` at each row. A drive must reverse by more than its feedback flickers."""
        if (joint, gain, gap) not in self._sides:
            drive = gain * self.q[:, joint]
            flicker = np.percentile(np.abs(np.diff(drive[:2000], 4)), 80) if len(drive) > 4 else 0
            least = float(np.clip(flicker, *_REVERSAL_BOUNDS))
            self._sides[joint, gain, gap] = play(drive, max(gap, least))
        return self._sides[joint, gain, gap]

    def drag(self, joint: int, gain: float) -> Floats:
        """Return where in its gap a joint lies that trails its drive only while that moves."""
        if (joint, gain, None) not in self._sides:
            times_s = (self.stamps_ns - self.stamps_ns[0]) / NS_PER_S
            speed = gain * np.gradient(self.q[:, joint], times_s)
            self._sides[joint, gain, None] = -np.tanh(speed / _FULL_DRAG_PER_S)
        return self._sides[joint, gain, None]

    @cached_property
    def _sides(self) -> dict[tuple[int, float, float | None], Floats]:
        return {}

    def _gives(self, X_WG: Pose) -> bool:
        rows: Ints = np.arange(0, len(self.q), 1 + len(self.q) // _ROWS_CHECKED)
        X_WA = self.X_WA[rows] if self.X_WA.shape else self.X_WA
        calculated = X_WA @ self.chain.forward(self.q[rows])
        return bool(
            np.median(calculated.distance_m(X_WG[rows])) < _AGREE_M
            and np.median(calculated.angle_rad(X_WG[rows])) < _AGREE_RAD
        )


def play(drive: Floats, gap: float) -> Floats:
    """Return where in its gap a driven joint lies, from -1 (trailing a rise) to 1.

    The joint follows ``y = clip(y, drive - gap / 2, drive + gap / 2)``. Two clips in a row are
    one clip, so all of them are composed by doubling. Until the drive has crossed the gap once,
    the joint could be anywhere in it, which NaN stands for.
    """
    low, high = drive - gap / 2, drive + gap / 2
    reach = 1
    while reach < len(drive) and np.any(low[reach:] < high[reach:]):
        low[reach:], high[reach:] = (
            np.minimum(np.maximum(low[:-reach], low[reach:]), high[reach:]),
            np.minimum(np.maximum(high[:-reach], low[reach:]), high[reach:]),
        )
        reach *= 2
    return np.where(low == high, (low - drive) / (gap / 2), np.nan)
