"""What the solver takes: the observations of one body in one recording."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.pictures import Pictures
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import Brackets

AnyBlock = TypeVar("AnyBlock", bound="Block")


class Names(NamedTuple):
    """Blocks share the parameters whose names they share. Joints have those of their model."""

    origin: str = ""
    mount: str = ""
    clock: str = ""
    place: str = ""
    """Where the instrument stood, if it or the robot has been moved from where the origin is."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Block(ABC):
    """n measured poses, and m poses that the gripper is said to have."""

    frames: Frames
    """The frames and the time offset before any term acts on them."""
    arm: Arm | None = None
    """The joints at the m poses."""
    recording: int = 0
    """Which of a fit's recordings it is of, from 0."""
    names: Names = field(default_factory=Names)
    covariance: Floats | None = None
    """(n, 6, 6): of a shift of each X_MB in metres, then a turn in radians, both in M's axes.

    It says how the observations weigh against each other. The size of the noise still comes from
    the residuals. Without it, they weigh the same in every direction.
    """
    pictures: Pictures | None = None
    """A camera's. They give each covariance in full, and the robot's scatter is added to it."""
    noise_floor: Floats = field(default_factory=lambda: np.array([1e-7, 1e-6]))
    """In metres and radians: smaller residuals count as none. By default, what rounding leaves."""
    least_outlier: Floats = field(default_factory=lambda: np.array([5e-4, 2e-3]))
    """Smaller residuals are never outliers. By default, the noise of ordinary optical mocap."""
    level_sigma_rad: float = math.inf
    """How far M's up and W's z may be apart, about x and about y."""
    robot_is_point: bool = False
    """The gripper has no known orientation, so nothing can be placed in its axes."""

    @property
    @abstractmethod
    def X_MB(self) -> Pose:
        """What the instrument measured, (n,)."""

    @property
    @abstractmethod
    def X_WG(self) -> Pose:
        """Where the gripper is said to be, (m,)."""

    @abstractmethod
    def locate(self, late_s: Floats) -> tuple[Brackets, Bools]:
        """Return where the observations fall among the m poses, and which of them those cover.

        ``late_s`` (n,) is how late each was stamped, beyond the given time offset.
        """

    @abstractmethod
    def measuring(self: AnyBlock, X_MB: Pose) -> AnyBlock:
        """Return the block with other measured poses in the same rows."""

    @property
    def stated_covariance(self) -> Floats | None:
        """``covariance``, or that of the pictures."""
        return self.covariance

    @property
    def in_time(self) -> bool:
        """Whether the rows are instants of a motion, so that neighbours' residuals may agree."""
        return False

    @property
    def has_orientation(self) -> bool:
        """Whether the instrument measures a body, and not a lone marker."""
        return not self.frames.position_only

    def __len__(self) -> int:
        return len(self.X_MB)

    def __getitem__(self: AnyBlock, index: Ints | Bools | slice) -> AnyBlock:
        return self if self.covariance is None else replace(self, covariance=self.covariance[index])


@dataclass(frozen=True, eq=False)
class Paired(Block):
    """Observations that need no clock, as each comes with its own pose of the gripper."""

    measured: Pose
    said: Pose
    rows: Ints
    """(n,): which of ``said`` goes with each of ``measured``."""

    @classmethod
    def of(cls, X_MB: Pose, X_WG: Pose, frames: Frames, arm: Arm | None = None) -> Paired:
        """Pair n poses of each kind in their order."""
        return cls(X_MB, X_WG, np.arange(len(X_MB)), frames=frames, arm=arm)

    @classmethod
    def exact(
        cls, arm: Arm, X_GB: Pose, *, position_only: bool, X_WG: Pose | None = None
    ) -> Paired:
        """Return postures of an arm as a perfect instrument in W would see them.

        The gripper is where the arm says, or else at ``X_WG``.
        """
        said, frames = arm.poses(), Frames(Pose(), X_GB.inverse(), X_GB, 0, position_only)
        return cls.of((said if X_WG is None else X_WG) @ X_GB, said, frames, arm)

    @property
    def X_MB(self) -> Pose:
        return self.measured

    @property
    def X_WG(self) -> Pose:
        return self.said

    def locate(self, late_s: Floats) -> tuple[Brackets, Bools]:
        every = np.ones(len(self), dtype=bool)
        return Brackets(self.rows, self.rows, np.zeros(len(self)), every, 0 * self.rows), every

    def measuring(self, X_MB: Pose) -> Paired:
        return replace(self, measured=X_MB)

    def __getitem__(self, index: Ints | Bools | slice) -> Paired:
        rest = super().__getitem__(index)
        return replace(rest, measured=self.measured[index], rows=self.rows[index])
