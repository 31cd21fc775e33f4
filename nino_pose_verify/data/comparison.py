"""Reported and measured poses side by side, a row a sample."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, blocks
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.rows import Rows

if TYPE_CHECKING:
    from nino_pose_verify.data.pictures import Pictures
    from nino_pose_verify.data.recording import JointStream, PoseStream
    from nino_pose_verify.kinematics.chain import KinematicChain
    from nino_pose_verify.remarks.instruments import Instrument

#: A longer step between samples is a pause, as it is by the default max_tf_gap_s.
_LONGEST_STEP_S = 0.25
#: To either side: several steps of a servo's feedback.
_VELOCITY_REACH_NS = NS_PER_S // 20


class Outcome(IntEnum):
    """What became of a sample. The names in lower case are the reasons that users see."""

    COMPARED = 0
    NO_MOCAP = 1
    MOCAP_GAP = 2
    MARKER_LOST = 3
    MOCAP_GLITCH = 4
    WRONG_FRAME = 5
    NOT_FITTED = 6
    MOCAP_STILL = 7
    """Mocap without noise repeats itself while the robot moves. Either may be stuck."""


@dataclass(frozen=True)
class RunInfo:
    """What holds for a comparison as a whole."""

    position_only: bool = False
    X_GP: Pose = field(default_factory=Pose, compare=False)
    """Where on the gripper the poses are taken: the tool centre, or a lone marker."""
    is_posture_table: bool = False
    """Whether the rows are the postures of a table."""
    posture_commands: Floats | None = field(default=None, compare=False)
    """For each row of a posture table, its commanded joints and poses as the table gives them."""
    joint_names: tuple[str, ...] = ()
    sliding_joints: tuple[str, ...] = ()
    """Those of the joints whose positions are in metres."""
    joint_limits: tuple[tuple[float, float], ...] = ()
    """The lowest and highest position of each joint, by the model."""
    calculated_stands_in: bool = False
    """Whether the reported pose is itself the calculated one."""
    judges_model: bool = False
    """Whether that pose may differ from the robot's own: it was asked for, or is corrected."""
    other_frames: tuple[str, ...] = ()
    """The reference frames of the samples that were skipped for theirs."""
    mocap_span_ns: tuple[int, int] | None = None
    """The first and last mocap stamps, on the mocap clock."""
    one_recording: bool = False
    """Whether both sides were recorded together, and not mocap in an export of its own."""
    interpolated_ns: int = 0
    """The mean time between the two mocap frames of a compared sample. 0 if it is on a frame."""
    surviving_share: float | None = None
    """If the robot's recording is damaged: how much of it was read, or 1 if that is not known."""
    trailing_silence_ns: int = 0
    """How long mocap ran on after the last sample."""
    first_change_ns: int | None = None
    """If mocap began by repeating one pose: until when, on the robot's clock."""
    noisy: bool = False
    """Whether mocap has shown noise."""
    unusable_rows: int = 0
    """Rows of a table, or stamps of a chain, that gave no reported pose."""
    shared_time_ns: int = 0
    """The step of a table's times, if they are rounded so far that different rows share one."""
    quaternions: int = 0
    non_unit_quaternions: int = 0
    """Of ``quaternions``, on the side where their share is larger."""
    reported_is_point: bool = False
    """Whether the robot reports positions only, so that its rotations mean nothing."""
    nothing_measured: bool = False
    """Whether the calculated pose stands where the measured one would."""
    chain: KinematicChain | None = field(default=None, compare=False)
    """The robot model's, from its anchor to the gripper."""
    typed_targets: PoseStream | None = field(default=None, compare=False)
    """A table's commanded poses of the gripper, in metres."""
    typed_commands: JointStream | None = field(default=None, compare=False)
    """A table's commanded joints, in radians and metres."""
    typed_joints: JointStream | None = field(default=None, compare=False)
    """Their feedback, where there is no model to take it."""
    pictures: Pictures | None = field(default=None, compare=False)
    """Those that the measured poses come from, if a camera is the instrument."""

    @property
    def instrument(self) -> Instrument:
        """What has measured: a camera, the user who filled in a table of postures, or mocap."""
        return "camera" if self.pictures else "measurements" if self.is_posture_table else "mocap"

    def posture(self, joints: Mapping[str, float]) -> list[float] | None:
        """Return the positions of the chain's joints in its order, if all of them are given."""
        if self.chain is None or not joints.keys() >= {*self.chain.joint_names}:
            return None
        return [joints[name] for name in self.chain.joint_names]

    def with_robot_quaternions(self, total: int, non_unit: int) -> RunInfo:
        """Take the robot's counts in place of mocap's, if its share of bad ones is the larger."""
        total = max(total, non_unit)
        if non_unit * max(self.quaternions, 1) > self.non_unit_quaternions * total:
            return replace(self, quaternions=total, non_unit_quaternions=non_unit)
        return self


@dataclass(frozen=True)
class Comparison(Rows):
    """Poses of the tool centre, or of a lone marker, in the reference frame."""

    stamps_ns: Ints
    outcome: Ints
    reported: Pose
    measured: Pose
    """Means nothing if skipped, but as `MOCAP_STILL`. A lone marker has the reported rotation."""
    silence_ns: Ints
    """How long mocap ran since the sample before, where that is longer than ``max_tf_gap_s``."""
    calculated: Floats
    """Rows of x, y, z, qx, qy, qz, qw, NaN where unknown. No columns without a model."""
    joints: Floats
    commands: Floats
    run_info: RunInfo = field(default_factory=RunInfo)
    start_s: float = 0.0
    """How far into the run the first of them is."""

    @staticmethod
    def concatenate(parts: Iterable[Comparison], run_info: RunInfo) -> Comparison:
        """Join consecutive parts, of which the early ones may lack a model's columns."""
        whole = joined(NO_ROWS, (part._with_hindsight(run_info) for part in parts))
        return replace(whole, run_info=run_info)

    def _with_hindsight(self, later: RunInfo) -> Comparison:
        """A body that shows an orientation after all was no lone marker until then, but lost."""
        if self.run_info.position_only == later.position_only:
            return self
        X_PP = self.run_info.X_GP.inverse() @ later.X_GP
        calculated, outcome = self.calculated.copy(), self.outcome.copy()
        if calculated.size:
            known = ~np.isnan(calculated).any(axis=1)
            calculated[known] = (Pose.from_values(calculated[known]) @ X_PP).as_values()
        outcome[~np.isin(outcome, (Outcome.NO_MOCAP, Outcome.WRONG_FRAME))] = Outcome.MARKER_LOST
        return replace(self, outcome=outcome, reported=self.reported @ X_PP, calculated=calculated)

    @cached_property
    def compared(self) -> Bools:
        """Which samples have a measurement."""
        return np.asarray(self.outcome == Outcome.COMPARED)

    @cached_property
    def position_error_m(self) -> Floats:
        """The distance from reported to measured, NaN where a sample was skipped."""
        return np.where(self.compared, self._apart(Pose.distance_m), np.nan)

    @cached_property
    def orientation_error_rad(self) -> Floats:
        """The angle from reported to measured, NaN where there is none."""
        known = self.compared & (not self.run_info.position_only)
        return np.where(known, self._apart(Pose.angle_rad), np.nan)

    def _apart(self, measure: Callable[[Pose, Pose], Floats]) -> Floats:
        parts = [measure(self.reported[b], self.measured[b]) for b in blocks(len(self))]
        return np.concatenate(parts)

    @property
    def calculated_errors(self) -> Floats:
        """The distance and the angle from reported to calculated as (2, n), NaN where unknown."""
        errors = np.full((2, len(self)), np.nan)
        for block in blocks(len(self)) if self.calculated.size else ():
            rows = block.start + np.flatnonzero(~np.isnan(self.calculated[block, 0]))
            reported, calculated = self.reported[rows], Pose.from_values(self.calculated[rows])
            errors[:, rows] = reported.distance_m(calculated), reported.angle_rad(calculated)
        return errors

    @property
    def error_in_world_m(self) -> Floats:
        """Measured minus reported, in the axes of the reference frame."""
        error_m = self.measured.position_m - self.reported.position_m
        return np.where(self.compared[:, None], error_m, np.nan)

    @property
    def error_in_gripper_m(self) -> Floats:
        """Measured minus reported, in the reported axes of the tool."""
        q_TW = quaternion.conjugate(self.reported.quaternion_xyzw)
        return quaternion.rotate(q_TW, self.error_in_world_m)

    def velocity(self, index: Ints) -> Floats:
        """Return the reported linear and angular velocity at some rows, as (2, n, 3).

        It is taken over a tenth of a second or more, which evens out the steps of the feedback.
        """
        if self.run_info.is_posture_table:
            return np.zeros((2, len(index), 3))
        reach = max(1, round(_VELOCITY_REACH_NS / self.period_ns))
        before, after = np.clip([index - reach, index + reach], 0, len(self) - 1)
        span_s = np.maximum(self.elapsed_s[after] - self.elapsed_s[before], 1e-9)
        return np.asarray(self.reported[after].minus(self.reported[before]) / span_s[:, None])

    @cached_property
    def period_ns(self) -> int:
        """The usual time between samples. Single steps would mislead where stamps bunch."""
        for lag in (4, 1):
            steps_ns = self.stamps_ns[lag:] - self.stamps_ns[:-lag]
            if np.sum(steps_ns > 0) >= lag**2:
                return max(round(float(np.median(steps_ns[steps_ns > 0])) / lag), 1)
        return NS_PER_S // 10

    @cached_property
    def duration_s(self) -> Floats:
        """The time that each sample stands for: until the next one, unless the robot pauses."""
        period_s = self.period_ns / NS_PER_S
        steps_s = np.diff(self.elapsed_s, append=np.inf)
        return np.where(steps_s <= max(2 * period_s, _LONGEST_STEP_S), steps_s, period_s)

    @cached_property
    def elapsed_s(self) -> Floats:
        """The time since the run's start. It goes on rising where the stamps ran backwards."""
        steps_ns = np.diff(self.stamps_ns, prepend=self.stamps_ns[:1])
        steps_ns[1:] = np.where(steps_ns[1:] > 0, steps_ns[1:], self.period_ns)
        return np.asarray(np.cumsum(steps_ns) / NS_PER_S + self.start_s)


_NO_STAMPS, _NO_POSES, _NO_COLUMNS = np.empty(0, np.int64), Pose.concatenate([]), np.empty((0, 0))
NO_ROWS = Comparison(
    _NO_STAMPS, _NO_STAMPS, _NO_POSES, _NO_POSES, _NO_STAMPS, _NO_COLUMNS, _NO_COLUMNS, _NO_COLUMNS
)
