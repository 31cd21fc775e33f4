"""The result of a calibration, and its parts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nino_pose_verify.data.results import ErrorStatistics, Finding
from nino_pose_verify.data.summary import FitSamples, Summarised
from nino_pose_verify.geometry.arrays import Bools, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings


@dataclass(frozen=True)
class FitErrors:
    """Errors at the tool centre."""

    position_error_m: ErrorStatistics
    orientation_error_rad: ErrorStatistics | None
    """None for position-only data."""

    @classmethod
    def of(cls, statistics: Iterable[ErrorStatistics | None]) -> FitErrors:
        """Take those of the position, and then any of the orientation."""
        position, *orientation = statistics
        assert position
        return cls(position, orientation[0] if orientation else None)

    @property
    def rmse(self) -> list[float]:
        """In metres, and then in radians if there is an orientation."""
        return [each.rmse for each in (self.position_error_m, self.orientation_error_rad) if each]

    def exceeds(self, limits: Sequence[float]) -> bool:
        """Return whether either RMSE is over its limit."""
        return any(own > limit for own, limit in zip(self.rmse, limits, strict=False))


@dataclass(frozen=True)
class PoseUncertainty:
    """Half the 95% interval along, and about, each axis of the frame that a pose is given in."""

    position_m: tuple[float, ...]
    orientation_rad: tuple[float, ...] | None
    """None for a lone marker, which has no orientation."""


@dataclass(frozen=True)
class CalibrationUncertainty:
    """The 95% uncertainty of each value, or None for one that was not fitted."""

    mocap_in_reference: PoseUncertainty | None
    gripper_in_body: PoseUncertainty | None
    mocap_delay_s: float | None
    mocap_clock_offset_s: float | None


@dataclass(frozen=True)
class Stretches:
    """All of the robot's time, cut into stretches that are dealt to the folds in turn."""

    edges_ns: tuple[int, ...]
    folds: int

    def fold_of(self, stamps_ns: Ints) -> Ints:
        """Return the fold that each stamp belongs to."""
        edges_ns = np.array(self.edges_ns, dtype=np.int64)
        return np.searchsorted(edges_ns, stamps_ns, side="right") % self.folds


@dataclass(frozen=True)
class Fold:
    """A calibration that was fitted without some stretches of time."""

    settings: Settings
    _stretches: Stretches = field(repr=False)
    _index: int = field(repr=False)

    def holds_out(self, stamps_ns: Ints) -> Bools:
        """Return which of the robot's stamps this fit has not seen. One fold holds out each."""
        return np.asarray(self._stretches.fold_of(stamps_ns) == self._index)


@dataclass(frozen=True)
class CalibrationResult(Summarised):
    """The fitted frames and delay, how sure they are, and how well they fit."""

    settings: Settings
    """The given ones, with the fitted values and the measurement's uncertainty."""
    uncertainty: CalibrationUncertainty
    pairs: int
    """How many mocap frames have a reported pose at the same instant."""
    residual: FitErrors
    """Of frames that are fitted alone, at mocap's own frames and with no outlier removed."""
    held_out: FitErrors
    """The same, with each pair under the fold that has not seen it."""
    poor_fit: bool
    """Whether so much of the motion is left unexplained that a mistake is likely."""
    folds: tuple[Fold, ...] = field(repr=False)
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    """The most likely first."""
    inputs: dict[str, Any] = field(default_factory=dict)
    robot_error: FitErrors | None = None
    """``expected``, if the frames leave the robot's error in sight and do not just fit best."""
    per_sample: FitSamples | None = field(default=None, repr=False, compare=False)
    """The errors of `expected` as arrays."""
    expected: FitErrors = field(kw_only=True)
    """The errors to expect of a new recording: those that `verify` gives this one with ``fit``."""


def as_setting(X: Pose, position_decimals: int, quaternion_decimals: int) -> tuple[float, ...]:
    """Return a frame's seven values, rounded, with no negative w and no minus zero."""
    q = X.quaternion_xyzw * (-1 if X.quaternion_xyzw[3] < 0 else 1)
    values = np.append(X.position_m.round(position_decimals), q.round(quaternion_decimals))
    return tuple((values + 0.0).tolist())
