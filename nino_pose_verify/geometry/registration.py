"""The rotation that brings two sets of points together (Kabsch)."""

import numpy as np

from nino_pose_verify.geometry.arrays import Floats


def nearest_rotation(M: Floats) -> Floats:
    """Return the rotation matrices that are nearest to matrices (..., 3, 3)."""
    U, _, Vt = np.linalg.svd(M)
    U[..., 2] *= np.linalg.det(U @ Vt)[..., None]
    return np.asarray(U @ Vt)


def rotation_between(p_A: Floats, p_B: Floats) -> Floats:
    """Return the ``R_AB`` that minimises ``sum |p_A - R_AB p_B|^2`` of centred (..., n, 3)."""
    return nearest_rotation(np.swapaxes(p_A, -1, -2) @ p_B)
