"""Frames to start least squares from, found with no initial guess."""

from __future__ import annotations

from functools import cache

import numpy as np

from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Fit
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose

_OUTLIER_MEDIANS = 3


def closed_form(pairs: Observations, X_WM: Pose | None = None, X_BG: Pose | None = None) -> Fit:
    """Return a start at the pairs' own offset. A frame that is given is kept."""
    first = _solve(pairs, X_WM, X_BG)
    typical = np.all(norm(first.residuals()) <= _OUTLIER_MEDIANS * first.misfit()[:, None], axis=0)
    if typical.all() or typical.sum() < max(len(pairs) / 2, 6):
        return first
    second = _solve(pairs[typical], X_WM, X_BG)
    return min(first, Fit(pairs, second.X_WM, second.X_BG), key=Fit.cost)


def rotation_from_orientations(pairs: Observations) -> Floats:
    """Return the quaternion of R_WM in ``R_WM R_MB = R_WG R_GB``, by Shah's Kronecker product."""
    R_WG, R_MB = (quaternion.to_matrix(X.quaternion_xyzw) for X in (pairs.X_WG, pairs.X_MB))
    products = (R_WG.reshape(-1, 9).T @ R_MB.reshape(-1, 9)).reshape(3, 3, 3, 3)
    M = np.linalg.svd(products.transpose(0, 2, 1, 3).reshape(9, 9))[0][:, 0].reshape(3, 3)
    return quaternion.from_matrix(nearest_rotation(M if np.linalg.det(M) > 0 else -M))


def with_rotation(pairs: Observations, q_WM: Floats) -> Fit:
    """Return the best frames for a given R_WM. The rest of the problem is linear."""
    turned = Pose(quaternion_xyzw=q_WM) @ pairs.X_MB
    gap_m = pairs.X_WG.position_m - turned.position_m
    shifts_m = np.linalg.lstsq(_shift_matrix(pairs), gap_m.ravel(), rcond=1e-3)[0]
    X_GB = Pose(shifts_m[3:], _mean(pairs.X_WG.inverse() @ turned, pairs).quaternion_xyzw)
    return Fit(pairs, Pose(shifts_m[:3], q_WM), X_GB.inverse())


def nearest_rotation(M: Floats) -> Floats:
    """Return the rotation matrix that is nearest to a 3x3 matrix."""
    U, _, Vt = np.linalg.svd(M)
    return np.asarray(U @ np.diag([1, 1, np.linalg.det(U @ Vt)]) @ Vt)


def rotation_terms(pairs: Observations) -> Floats:
    """Return the matrix that takes R_WM's nine entries to the marker's path about its mean."""
    p_MB = pairs.X_MB.position_m - pairs.X_MB.position_m.mean(axis=0)
    return np.asarray(np.einsum("ij,nk->nijk", np.eye(3), p_MB).reshape(-1, 9))


def _solve(pairs: Observations, X_WM: Pose | None, X_BG: Pose | None) -> Fit:
    if X_WM is not None:
        if X_BG is None:
            X_BG = _mean(pairs.X_WG.inverse() @ X_WM @ pairs.X_MB, pairs).inverse()
        return Fit(pairs, X_WM, X_BG)
    if X_BG is not None:
        return Fit(pairs, _origin(pairs, pairs.X_WG @ X_BG.inverse()), X_BG)
    rotations = [_rotation_from_positions(pairs)]
    if not pairs.position_only:
        rotations.append(rotation_from_orientations(pairs))
    return min((with_rotation(pairs, q_WM) for q_WM in rotations), key=Fit.cost)


def _origin(pairs: Observations, X_WB: Pose) -> Pose:
    """Return the X_WM that takes the measured marker to ``X_WB``."""
    p_WB, p_MB = X_WB.position_m, pairs.X_MB.position_m
    if pairs.position_only:
        R_WM = nearest_rotation((p_WB - p_WB.mean(axis=0)).T @ (p_MB - p_MB.mean(axis=0)))
        q_WM = quaternion.from_matrix(R_WM)
    else:
        q_WM = quaternion.mean((X_WB @ pairs.X_MB.inverse()).quaternion_xyzw)
    return Pose(np.median(p_WB - quaternion.rotate(q_WM, p_MB), axis=0), q_WM)


def _rotation_from_positions(pairs: Observations) -> Floats:
    """Return the best of a grid of R_WM. With both shifts solved for, the cost is quadratic."""
    terms = np.column_stack([rotation_terms(pairs), -pairs.X_WG.position_m.ravel()])
    shifts = _shift_matrix(pairs)
    terms -= shifts @ np.linalg.lstsq(shifts, terms, rcond=1e-3)[0]
    q, entries = _rotation_grid()
    return np.asarray(q[np.argmin(np.sum(entries @ (terms.T @ terms) * entries, axis=1))])


@cache
def _rotation_grid() -> tuple[Floats, Floats]:
    """Return rotations about 10 degrees apart: quaternions, and matrix entries followed by 1."""
    q = np.random.default_rng(0).normal(size=(4000, 4))
    q /= norm(q)[:, None]
    return q, np.column_stack([quaternion.to_matrix(q).reshape(-1, 9), np.ones(len(q))])


def _shift_matrix(pairs: Observations) -> Floats:
    """Return the matrix that takes ``(p_WM, p_GB)`` to each pair's ``p_WM - R_WG p_GB``."""
    R_WG = quaternion.to_matrix(pairs.X_WG.quaternion_xyzw)
    return np.concatenate([np.broadcast_to(np.eye(3), R_WG.shape), -R_WG], axis=2).reshape(-1, 6)


def _mean(X_GB: Pose, pairs: Observations) -> Pose:
    q = quaternion.IDENTITY if pairs.position_only else quaternion.mean(X_GB.quaternion_xyzw)
    return Pose(np.median(X_GB.position_m, axis=0), q)
