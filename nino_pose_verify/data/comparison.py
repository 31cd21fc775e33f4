"""Reported and measured poses side by side, a row a sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints
from nino_pose_verify.geometry.pose import Pose

_LONGEST_STEP_S = 0.25


class Outcome(IntEnum):
    """What became of a sample. The names in lower case are the reasons that users see."""

    COMPARED = 0
    NO_MOCAP = 1
    MOCAP_GAP = 2
    MARKER_LOST = 3
    MOCAP_GLITCH = 4
    WRONG_FRAME = 5
    NOT_FITTED = 6


@dataclass(frozen=True)
class RunInfo:
    """What holds for a comparison as a whole."""

    position_only: bool = False
    is_posture_table: bool = False
    """Whether the rows are the postures of a table."""
    joint_names: tuple[str, ...] = ()
    sliding_joints: tuple[str, ...] = ()
    """Those of the joints whose positions are in metres."""
    calculated_stands_in: bool = False
    """Whether the reported pose is itself the calculated one."""
    other_frames: tuple[str, ...] = ()
    """The reference frames of the samples that were skipped for theirs."""
    mocap_span_ns: tuple[int, int] | None = None
    """The first and last mocap stamps, on the mocap clock."""
    trailing_silence_ns: int = 0
    """How long mocap ran on after the last sample."""
    first_change_ns: int | None = None
    """If mocap began by repeating one pose: until when, on the robot's clock."""
    noisy: bool = False
    """Whether mocap has shown noise."""
    unusable_rows: int = 0
    """Rows of a table that gave no reported pose."""
    quaternions: int = 0
    non_unit_quaternions: int = 0
    """Of ``quaternions``, on the side where their share is larger."""

    def with_robot_quaternions(self, total: int, non_unit: int) -> RunInfo:
        """Take the robot's counts in place of mocap's, if its share of bad ones is the larger."""
        total = max(total, non_unit)
        if non_unit * max(self.quaternions, 1) > self.non_unit_quaternions * total:
            return replace(self, quaternions=total, non_unit_quaternions=non_unit)
        return self


@dataclass(frozen=True)
class Comparison:
    """Poses of the tool centre, or of a lone marker, in the reference frame."""

    stamps_ns: Ints
    outcome: Ints
    reported: Pose
    measured: Pose
    """Means nothing where a sample was skipped. A lone marker has the reported rotation."""
    silence_ns: Ints
    """How long mocap ran since the sample before, where that is longer than ``max_tf_gap_s``."""
    calculated: Floats
    """Rows of x, y, z, qx, qy, qz, qw, NaN where unknown. No columns without a model."""
    joints: Floats
    commands: Floats
    run_info: RunInfo = field(default_factory=RunInfo)

    def __len__(self) -> int:
        return len(self.stamps_ns)

    def __getitem__(self, index: Ints | Bools | slice) -> Comparison:
        columns = {name: getattr(self, name)[index] for name in _COLUMNS}
        return replace(self, **columns)

    @staticmethod
    def concatenate(parts: Sequence[Comparison], run_info: RunInfo) -> Comparison:
        """Join consecutive parts, of which the early ones may lack a model's columns."""
        if len(parts) == 1:
            return replace(parts[0], run_info=run_info)
        nothing = np.empty(0, np.int64)
        return Comparison(
            np.concatenate([nothing, *(part.stamps_ns for part in parts)]),
            np.concatenate([nothing, *(part.outcome for part in parts)]),
            Pose.concatenate([part.reported for part in parts]),
            Pose.concatenate([part.measured for part in parts]),
            np.concatenate([nothing, *(part.silence_ns for part in parts)]),
            _stack([part.calculated for part in parts]),
            _stack([part.joints for part in parts]),
            _stack([part.commands for part in parts]),
            run_info,
        )

    @cached_property
    def compared(self) -> Bools:
        """Which samples have a measurement."""
        return np.asarray(self.outcome == Outcome.COMPARED)

    @cached_property
    def position_error_m(self) -> Floats:
        """The distance from reported to measured, NaN where a sample was skipped."""
        return np.where(self.compared, self.reported.distance_m(self.measured), np.nan)

    @cached_property
    def orientation_error_rad(self) -> Floats:
        """The angle from reported to measured, NaN where there is none."""
        known = self.compared & (not self.run_info.position_only)
        return np.where(known, self.reported.angle_rad(self.measured), np.nan)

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
        """The time since the first sample. It goes on rising where the stamps ran backwards."""
        steps_ns = np.diff(self.stamps_ns, prepend=self.stamps_ns[:1])
        steps_ns[1:] = np.where(steps_ns[1:] > 0, steps_ns[1:], self.period_ns)
        return np.asarray(np.cumsum(steps_ns) / NS_PER_S)


_COLUMNS = (
    "stamps_ns", "outcome", "reported", "measured", "silence_ns", "calculated", "joints", "commands"
)  # fmt: skip


def _stack(blocks: Sequence[Floats]) -> Floats:
    """Stack blocks of rows, with NaN for those that are not as wide as the last."""
    width = blocks[-1].shape[1] if blocks else 0
    fitting = (b if b.shape[1] == width else np.full((len(b), width), np.nan) for b in blocks)
    return np.concatenate([np.empty((0, width)), *fitting])
