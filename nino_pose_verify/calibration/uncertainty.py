"""How sure the fitted values are, and the uncertainty U of a measurement made with them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.estimation.motion import progress, scatter
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import (
    BG_SHIFT,
    BG_TURN,
    OFFSET,
    WM_SHIFT,
    WM_TURN,
    Fit,
    Free,
    Linearised,
    cross_matrix,
    pseudo_inverse,
)
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm

_BLOCKS = 12
_OUTLIER_MEDIANS = 5
_LEAST_REPEATS = 3
_DRAWS = 8000


@dataclass(frozen=True)
class Covariance:
    """Of the 13 values of a step, scaled so that 1.96 standard deviations hold 95%."""

    independent: Floats
    """If every pair's residual were its own."""
    correlated: Floats
    """Widened by how much neighbouring residuals agree, as a real robot's do."""
    pivot_m: Floats

    @classmethod
    def of(cls, fit: Fit, free: Free) -> Covariance:
        """Return the sandwich covariance of the robust fit."""
        from scipy.special import stdtrit

        columns, linear = free.columns(fit.pairs), Linearised.of(fit, free)
        independent, correlated = np.zeros((2, 13, 13))
        if not columns.any():
            return cls(independent, correlated, linear.pivot_m)
        w, count = linear.weights, len(fit.pairs)
        # The slope of Cauchy's influence function, averaged over the three axes.
        slopes = np.sum(w - 2 / 3 * w * (1 - w), axis=1) / w.sum(axis=1)
        Js = linear.jacobian[..., columns] * np.sqrt(w)[..., None, None]
        Hs = [slope * _gram(J, J) for slope, J in zip(slopes, Js, strict=True)]
        inverse = pseudo_inverse(np.sum(Hs, axis=0))
        for J, H, weight, r in zip(Js, Hs, w, linear.residuals, strict=True):
            fitted, influence = float(np.trace(inverse @ H)), weight[:, None] * r
            freedom = max(3 * count - fitted, 1)
            noise = influence.T @ influence / weight.sum() * 3 * count / freedom
            part = inverse @ _gram(J, noise @ J) @ inverse * (stdtrit(freedom, 0.975) / 1.96) ** 2
            independent[np.ix_(columns, columns)] += part
            correlated[np.ix_(columns, columns)] += part * _agreement(influence, fitted)
        return cls(independent, correlated, linear.pivot_m)

    def intervals(self, fit: Fit) -> Floats:
        """Return half the 95% interval of each value, with X_WM turning about its own origin."""
        to_origin = np.eye(13)
        to_origin[WM_SHIFT, WM_TURN] = -cross_matrix(fit.X_WM.position_m - self.pivot_m)
        return np.asarray(
            1.96 * np.sqrt(np.abs(np.diag(to_origin @ self.correlated @ to_origin.T)))
        )

    def at_tool(self, pairs: Observations, frames: Frames) -> Floats:
        """Return what the values' scatter adds to a measurement, at 95%, in metres and radians."""
        measured = frames.measured(pairs.X_MB)
        R_WB = quaternion.to_matrix((pairs.X_WG @ frames.X_BG.inverse()).quaternion_xyzw)
        J = np.zeros((2, len(pairs), 3, 13))
        J[0, ..., WM_SHIFT] = J[1, ..., WM_TURN] = np.eye(3)
        J[0, ..., WM_TURN] = -cross_matrix(measured.position_m - self.pivot_m)
        J[0, ..., BG_SHIFT] = J[1, ..., BG_TURN] = R_WB
        J[0, ..., BG_TURN] = -R_WB @ cross_matrix(
            frames.X_BG.rotate_vectors(frames.X_GT.position_m)
        )
        if self.independent[OFFSET, OFFSET]:
            J[..., OFFSET] = pairs.velocity(frames.X_GP)
        variances, axes = np.linalg.eigh(self.independent)
        draws = np.random.default_rng(0).normal(size=(_DRAWS, 13)) * np.sqrt(np.abs(variances))
        errors = np.einsum("knij,nj->kni", J[:, np.arange(_DRAWS) % len(pairs)], draws @ axes.T)
        return np.asarray(np.percentile(norm(errors), 95, axis=1))


def mocap_noise(pairs: Observations, frames: Frames) -> Floats | None:
    """Return mocap's 95% noise at the tool centre in metres and radians, or None if none shows.

    It is read from the scatter between frames, or between rows that repeat a posture.
    """
    measured = frames.measured(pairs.X_MB)
    if pairs.is_posture_table:
        repeats = np.diff(progress(pairs.robot, pairs.stamps_ns, is_posture_table=True)) == 0
        if repeats.sum() < _LEAST_REPEATS:
            return None
        error = (pairs.X_WG @ frames.X_GP).inverse() @ measured
        first, second = error[:-1][repeats], error[1:][repeats]
        samples = first.distance_m(second) / np.sqrt(2), first.angle_rad(second) / np.sqrt(2)
    else:
        samples = scatter(measured)
    return np.array([np.percentile(s[s <= _OUTLIER_MEDIANS * np.median(s)], 95) for s in samples])


def _gram(A: Floats, B: Floats) -> Floats:
    return A.reshape(-1, A.shape[-1]).T @ B.reshape(-1, B.shape[-1])


def _agreement(residuals: Floats, fitted: float) -> float:
    """Return how many times the variance of block means exceeds that of independent residuals."""
    blocks = np.array_split(residuals, min(_BLOCKS, len(residuals)))
    between = sum(np.sum(block.sum(axis=0) ** 2) / len(block) for block in blocks)
    within = np.sum(residuals**2) / max(residuals.size - fitted, 1)
    return max(1.0, float(between / max(3 * len(blocks) - fitted, 1) / within)) if within else 1.0
