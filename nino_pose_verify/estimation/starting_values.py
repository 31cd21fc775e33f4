"""Frames to start least squares from, found with no initial guess."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache

import numpy as np

from nino_pose_verify.estimation.error_model import ErrorModel, Model
from nino_pose_verify.estimation.motion import middle_of
from nino_pose_verify.estimation.outliers import cauchy_weights
from nino_pose_verify.estimation.terms.frames import FRAMES, MOUNT, ORIGIN, with_frames
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Bools, Floats, norm, percentile
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.registration import nearest_rotation, rotation_between


def closed_form(model: Model, terms: Collection[object] = FRAMES) -> Model:
    """Return the model with a first guess at those of its two frames that are among ``terms``."""
    first = _guess(model, terms)
    if (usual := without_outliers(first.residuals)) is None:
        return first
    return min(first, model.having(_guess(model.only(usual), terms).values), key=cost)


def without_outliers(residuals: Floats) -> Bools | None:
    """Return the rows of (1 or 2, n, 3) to guess again from: None if that is all, or too few."""
    lengths = norm(residuals)
    usual = np.all(cauchy_weights(lengths, percentile(lengths, 50)) >= 1 / 2, axis=0)
    return usual if max(len(usual) / 2, 6) <= usual.sum() < len(usual) else None


def cost(model: ErrorModel) -> float:
    """Return a measure of misfit that needs no weighing of metres against radians."""
    return float(np.log(model.misfit(75)).sum())


def rotation_from_orientations(model: ErrorModel) -> Floats:
    """Return the quaternion of R_WM in ``R_WM R_MB = R_WG R_GB``, by Shah's Kronecker product."""
    R_WG, R_MB = (quaternion.to_matrix(X.quaternion_xyzw) for X in (model.X_WG, model.X_MB))
    products = (R_WG.reshape(-1, 9).T @ R_MB.reshape(-1, 9)).reshape(3, 3, 3, 3)
    M = np.linalg.svd(products.transpose(0, 2, 1, 3).reshape(9, 9))[0][:, 0].reshape(3, 3)
    return quaternion.from_matrix(nearest_rotation(M if np.linalg.det(M) > 0 else -M))


def with_rotation(model: Model, q_WM: Floats) -> Model:
    """Return the best frames for a given R_WM. The gap left, ``p_WM - R_WG p_GB``, is linear."""
    turned = Pose(quaternion_xyzw=q_WM) @ model.X_MB
    gap_m = model.X_WG.position_m - turned.position_m
    R_WG = quaternion.to_matrix(model.X_WG.quaternion_xyzw)
    A = np.concatenate([np.broadcast_to(np.eye(3), R_WG.shape), -R_WG], axis=2).reshape(-1, 6)
    shifts_m = np.linalg.lstsq(A, gap_m.ravel(), rcond=1e-3)[0]
    q_GB = quaternion.mean((model.X_WG.inverse() @ turned).quaternion_xyzw)
    return with_frames(model, Pose(shifts_m[:3], q_WM), Pose(shifts_m[3:], q_GB))


def path_equations(model: ErrorModel) -> Floats:
    """Return ``[A, b]`` as (3 n, 10), where ``A vec(R_WM) = b`` makes the two paths the same.

    Whatever shifts of the two frames can make up for is taken out of both.
    """
    p_MB, p_WG = (X.position_m - X.position_m.mean(axis=0) for X in (model.X_MB, model.X_WG))
    Ab = np.column_stack([np.einsum("ij,nk->nijk", np.eye(3), p_MB).reshape(-1, 9), p_WG.ravel()])
    R_WG = quaternion.to_matrix(model.X_WG.quaternion_xyzw)
    lever = (R_WG - R_WG.mean(axis=0)).reshape(-1, 3)
    # The ridge keeps a marker far from the gripper from standing in for the whole motion.
    ridge = 1e-4 * len(R_WG) * np.eye(3)
    return np.asarray(Ab - lever @ np.linalg.solve(lever.T @ lever + ridge, lever.T @ Ab))


def _guess(model: Model, terms: Collection[object]) -> Model:
    if ORIGIN in terms and MOUNT in terms:
        rotations = [_rotation_from_positions(model)]
        if model.block.has_orientation:
            rotations.append(rotation_from_orientations(model))
        return min((with_rotation(model, q_WM) for q_WM in rotations), key=cost)
    if MOUNT in terms:
        return with_frames(model, X_GB=middle_of(model.X_WG.inverse() @ model.measured))
    return with_frames(model, _origin(model)) if ORIGIN in terms else model


def _origin(model: ErrorModel) -> Pose:
    """Return the X_WM that takes the measured marker to the predicted one."""
    p_WB, p_MB = model.predicted.position_m, model.X_MB.position_m
    if model.block.has_orientation:
        q_WM = quaternion.mean((model.predicted @ model.X_MB.inverse()).quaternion_xyzw)
    else:
        R_WM = rotation_between(p_WB - p_WB.mean(axis=0), p_MB - p_MB.mean(axis=0))
        q_WM = quaternion.from_matrix(R_WM)
    return Pose(np.median(p_WB - quaternion.rotate(q_WM, p_MB), axis=0), q_WM)


def _rotation_from_positions(model: ErrorModel) -> Floats:
    """Return the best of a grid of R_WM. With both shifts solved for, the cost is quadratic."""
    A = path_equations(model)
    q, entries = _rotation_grid()
    return np.asarray(q[np.argmin(np.sum(entries @ (A.T @ A) * entries, axis=1))])


@cache
def _rotation_grid() -> tuple[Floats, Floats]:
    """Return rotations about 10 degrees apart: quaternions, and matrix entries followed by -1."""
    q = np.random.default_rng(0).normal(size=(4000, 4))
    q /= norm(q)[:, None]
    return q, np.column_stack([quaternion.to_matrix(q).reshape(-1, 9), -np.ones(len(q))])
