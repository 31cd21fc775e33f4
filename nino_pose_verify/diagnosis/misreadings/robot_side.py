"""Ways to read the robot's own numbers: its joints, its model and its rotations."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from nino_pose_verify.data.euler import euler_quaternions
from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.geometry.arrays import Floats, Ints, shorter_way
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline, bracket
from nino_pose_verify.kinematics.dh import in_other_convention
from nino_pose_verify.kinematics.wiring import Wiring
from nino_pose_verify.pipeline.robot.joints import JointTrack
from nino_pose_verify.pipeline.segment import Segment

W_FIRST = "wxyz"


@dataclass(frozen=True, kw_only=True)
class RobotConvention:
    """How the robot's side is read. By default, as it came."""

    robot_scale: float = 1.0
    joint_factor: float = 1.0
    """Multiplies every joint angle."""
    wiring: Wiring = field(default_factory=Wiring)
    other_dh: bool = False
    """Whether a DH table is in the convention that it was not read in."""
    stale: bool = False
    """Whether a value holds only at the stamp at which it first comes."""
    robot_rotation: str = ""
    """`W_FIRST`, or the true order or unit of a table's Euler angles."""

    @property
    def of_robot(self) -> RobotConvention:
        """These fields alone."""
        return RobotConvention(**{name: getattr(self, name) for name in vars(RobotConvention())})

    def reread(
        self, robot: PoseTimeline, arm: Arm | None, angles: PoseStream | None
    ) -> tuple[PoseTimeline, Arm | None]:
        """Return the reported poses and the arm behind them. ``angles`` are a table's, as typed."""
        X_WG, stamps_ns = robot.poses, robot.stamps_ns
        if arm and (self.wiring or self.joint_factor != 1 or self.other_dh or self.stale):
            arm = arm.reread(self.joint_factor)
            q = _between_news(stamps_ns, arm.q, arm.chain.angular) if self.stale else arm.q
            chain = in_other_convention(arm.chain) if self.other_dh else None
            arm = replace(
                arm, chain=chain or arm.chain, q=self.wiring.true(arm.chain.joint_names, q)
            )
            X_WG = arm.poses()
        elif self.stale:
            turns = X_WG.quaternion_xyzw
            flips = np.append(1, np.cumprod(np.sign(np.sum(turns[1:] * turns[:-1], axis=1))))
            values = np.column_stack([X_WG.position_m, turns * np.where(flips, flips, 1)[:, None]])
            X_WG = Pose.from_values(_between_news(stamps_ns, values, False))
        turns = X_WG.quaternion_xyzw
        if self.robot_rotation == W_FIRST:
            turns, arm = turns[:, [1, 2, 3, 0]], None
        elif self.robot_rotation and angles and angles.euler:
            euler = angles[bracket(angles.stamps_ns, stamps_ns).nearest].euler
            assert euler
            way = self.robot_rotation
            euler = (
                replace(euler, units=way) if way in ("deg", "rad") else replace(euler, order=way)
            )
            turns, arm = euler_quaternions(euler), None
        return PoseTimeline(stamps_ns, Pose(X_WG.position_m * self.robot_scale, turns)), arm

    def corrected(self, segment: Segment) -> Segment:
        """Return a whole recording with its robot's side read so."""
        if self.of_robot == RobotConvention():
            return segment
        arm, robot = Arm.of(segment.feedback, segment.robot)
        robot, arm = self.reread(robot, arm, segment.reported_angles)
        feedback = None if arm else segment.feedback
        if arm:
            anchor = None if Pose() == arm.X_WA else arm.X_WA.as_values()
            frames = np.full(len(robot), "", object)
            samples = SampleBatch(robot.stamps_ns, robot.poses, frames, arm.q, anchor=anchor)
            feedback = JointTrack(arm.chain, samples)
        return replace(segment, robot=robot, feedback=feedback, links=None)


def stale_ns(given: Observations) -> Floats:
    """Return how long each joint typically repeats its value, or else each axis of the position."""
    values = given.arm.q if given.arm else given.robot.poses.position_m
    return _repeats_ns(given.robot.stamps_ns, values) * given.in_time


def _repeats_ns(stamps_ns: Ints, values: Floats) -> Floats:
    """Return how long each column of values (n, k) typically repeats, or 0 if it does not."""
    periods = []
    for column in values.T:
        news = np.flatnonzero(np.diff(column)) + 1
        is_held = len(news) > 2 and np.median(np.diff(news)) > 1
        periods.append(np.median(np.diff(stamps_ns[news])) if is_held else 0.0)
    return np.array(periods)


def _between_news(stamps_ns: Ints, values: Floats, angular: object) -> Floats:
    """Interpolate each column between the rows at which it changes.

    A value that repeats for much longer than usual is a true rest, up to one period before its end.
    """
    from scipy.interpolate import Akima1DInterpolator

    values, t = values.copy(), (stamps_ns - stamps_ns[0]).astype(np.float64)
    wraps = np.broadcast_to(np.array(angular), values.shape[1])
    for column, period, wrap in zip(values.T, _repeats_ns(stamps_ns, values), wraps, strict=True):
        if period:
            news = np.flatnonzero(np.diff(column, prepend=np.nan))
            rests = news[1:][np.diff(t[news]) > 2 * period]
            news = np.union1d(news, np.searchsorted(t, t[rests] - period).clip(max=rests - 1))
            steps = shorter_way(np.diff(column[news], prepend=0), wrap)
            curve = Akima1DInterpolator(t[news], np.cumsum(steps))
            column[:] = curve(t, extrapolate=True)
            column[t > t[news[-1]] + period] = curve(t[news[-1]])
    return values
