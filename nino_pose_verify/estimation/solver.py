"""Robust least squares for the two frames and the time offset.

Residuals are taken at the marker, where mocap's noise in position and in orientation are
separate. A step has 13 values: a shift and a turn of X_WM in W, the same of X_BG in B, and the
change of the offset in seconds.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Bools, Floats, norm, to_ns
from nino_pose_verify.geometry.pose import Pose

WM_SHIFT, WM_TURN, BG_SHIFT, BG_TURN = (slice(i, i + 3) for i in range(0, 12, 3))
OFFSET = 12

#: The median length of a vector of three standard normal values.
_MEDIAN_LENGTH = 1.538
#: In metres and radians: what rounding leaves of data without noise.
_LEAST_RESIDUAL = np.array([1e-7, 1e-6])
#: A residual has half its weight at this many times the median, and never below the second.
_HALF_WEIGHT_MEDIANS, _LEAST_HALF_WEIGHT = 3.0, np.array([5e-4, 2e-3])
_LARGEST_STEP_S, _LARGEST_TURN_RAD = 0.1, 0.5
#: A step that changes the residuals by less than this share of their noise is the last.
_SETTLED = 2e-3


@dataclass(frozen=True)
class Free:
    """Which parts a fit may change."""

    X_WM: bool = True
    X_BG: bool = True
    offset: bool = True

    def columns(self, pairs: Observations) -> Bools:
        """Return which of the 13 values of a step are fitted to these pairs."""
        turn_BG = self.X_BG and not pairs.position_only
        parts = [self.X_WM, self.X_BG, turn_BG, self.offset and not pairs.is_posture_table]
        return np.repeat(parts, [6, 3, 3, 1])


@dataclass(frozen=True)
class Fit:
    """Pairs at some offset, and frames for which ``X_WM @ X_MB @ X_BG`` is near ``X_WG``."""

    pairs: Observations
    X_WM: Pose
    X_BG: Pose

    def residuals(self) -> Floats:
        """Return the `differences` at the marker, in W."""
        measured, reported = self.X_WM @ self.pairs.X_MB, self.pairs.X_WG @ self.X_BG.inverse()
        return differences(measured, reported, self.pairs.position_only)

    def misfit(self, percentile: float = 50) -> Floats:
        """Return a percentile of the residuals' lengths, for each kind."""
        lengths = np.percentile(norm(self.residuals()), percentile, axis=1)
        return np.asarray(np.maximum(lengths, _LEAST_RESIDUAL[: len(lengths)]))

    def cost(self) -> float:
        """Return a measure of misfit that needs no weighing of metres against radians."""
        return float(np.log(self.misfit(75)).sum())


@dataclass(frozen=True)
class Linearised:
    """A fit's residuals and their derivatives, in units of the noise that each kind shows."""

    residuals: Floats
    """(kinds, n, 3)"""
    jacobian: Floats
    """(kinds, n, 3, 13)"""
    weights: Floats
    """(kinds, n), Cauchy's: near 1, and near 0 for an outlier."""
    pivot_m: Floats
    """The point in W that X_WM turns about. Amid the data, so the origin may be far away."""

    @classmethod
    def of(cls, fit: Fit, free: Free) -> Linearised:
        """Linearise about a fit."""
        pairs, r = fit.pairs, fit.residuals()
        kinds, lengths = len(r), norm(r)
        median = np.maximum(np.median(lengths, axis=1), _LEAST_RESIDUAL[:kinds])
        half = np.maximum(_HALF_WEIGHT_MEDIANS * median, _LEAST_HALF_WEIGHT[:kinds])
        weights = 1 / (1 + (lengths / half[:, None]) ** 2)

        X_GB = fit.X_BG.inverse()
        p_WB = fit.X_WM.transform_points(pairs.X_MB.position_m)
        R_WB = quaternion.to_matrix((pairs.X_WG @ X_GB).quaternion_xyzw)
        pivot_m = np.median(p_WB, axis=0)
        J = np.zeros((2, len(pairs), 3, 13))
        J[0, ..., WM_SHIFT] = J[1, ..., WM_TURN] = np.eye(3)
        J[0, ..., WM_TURN] = -cross_matrix(p_WB - pivot_m)
        J[0, ..., BG_SHIFT] = J[1, ..., BG_TURN] = R_WB
        J[0, ..., BG_TURN] = R_WB @ cross_matrix(fit.X_BG.position_m)
        if free.columns(pairs)[OFFSET]:
            J[..., OFFSET] = pairs.velocity(X_GB)
        noise = (median / _MEDIAN_LENGTH)[:, None, None]
        return cls(r / noise, J[:kinds] / noise[..., None], weights, pivot_m)

    def normal_equations(self, columns: Bools) -> tuple[Floats, Floats]:
        """Return ``J^T W J`` and ``J^T W r`` for the fitted values."""
        J = self.jacobian.reshape(-1, 13)
        weighted = J.T * np.repeat(self.weights.ravel(), 3)
        return (weighted @ J)[columns][:, columns], (weighted @ self.residuals.ravel())[columns]


def refine(fit: Fit, free: Free, iterations: int = 40) -> Fit:
    """Return the robust fit near ``fit``, by reweighted Gauss-Newton steps.

    The noise is estimated anew at each step, which is why this is no call to scipy. A direction
    that the pairs do not determine is left as it is.
    """
    pairs, columns = fit.pairs, free.columns(fit.pairs)
    for _ in range(iterations if columns.any() else 0):
        linear = Linearised.of(fit, free)
        H, gradient = linear.normal_equations(columns)
        step = np.zeros(13)
        step[columns] = -pseudo_inverse(H) @ gradient
        change = np.sqrt(abs(step[columns] @ gradient) / linear.residuals.size)
        turn_rad = max(norm(step[WM_TURN]), norm(step[BG_TURN]))
        step /= max(1.0, abs(step[OFFSET]) / _LARGEST_STEP_S, turn_rad / _LARGEST_TURN_RAD)
        moved = pairs.at(fit.pairs.offset_ns + to_ns(step[OFFSET]))
        if 2 * len(moved) < len(pairs):
            break
        fit = _stepped(fit, moved, step, linear.pivot_m)
        if change < _SETTLED:
            break
    return fit


def differences(measured: Pose, reported: Pose, position_only: bool) -> Floats:
    """Return measured minus reported, as (kinds, n, 3): metres, then radians if any."""
    shift = measured.position_m - reported.position_m
    if position_only:
        return shift[None]
    return np.stack([shift, (measured @ reported.inverse()).as_rotation_vector_rad()])


def pseudo_inverse(H: Floats) -> Floats:
    """Invert a normal matrix whose rows have different units, where it can be inverted."""
    scale = np.sqrt(np.diag(H))
    scale = np.maximum(scale, 1e-9 * scale.max(initial=1.0))
    scales = np.outer(scale, scale)
    return np.asarray(np.linalg.pinv(H / scales, 1e-11, hermitian=True) / scales)


def cross_matrix(v: Floats) -> Floats:
    """Return the matrices that take ``u`` to ``v x u``."""
    return np.asarray(np.cross(np.eye(3), v[..., None, :]))


def _stepped(fit: Fit, pairs: Observations, step: Floats, pivot_m: Floats) -> Fit:
    about_pivot = Pose.from_rotation_vector(pivot_m + step[WM_SHIFT], step[WM_TURN])
    turn_BG = quaternion.from_rotation_vector(step[BG_TURN])
    X_BG = Pose(
        fit.X_BG.position_m + step[BG_SHIFT], quaternion.multiply(turn_BG, fit.X_BG.quaternion_xyzw)
    )
    return Fit(pairs, about_pivot @ Pose(-pivot_m) @ fit.X_WM, X_BG)
