"""Small motions of rigid bodies. A twist is a shift in metres, then a turn in radians."""

import numpy as np

from nino_pose_verify.geometry.arrays import Floats

_CROSS = np.cross(np.eye(3), np.eye(3)[:, None, :]).reshape(3, 9)


def cross_matrix(v: Floats) -> Floats:
    """Return the matrices (..., 3, 3) that take ``u`` to ``v x u``."""
    return np.asarray((v @ _CROSS).reshape(*v.shape, 3))


def carried(twists: Floats, lever_m: Floats) -> Floats:
    """Return twists (2, n, 3, k) at points further on by (n, 3): ``(v + w x lever, w)``."""
    return np.stack([twists[0] - cross_matrix(lever_m) @ twists[1], twists[1]])


def frame_jacobian(levers_m: Floats, R_WF: Floats | None = None) -> Floats:
    """Return the twists (2, n, 3, 6) in W of points that move with a frame F, for a twist of F.

    The points lie at ``levers_m`` (n, 3) from where F turns, in W's axes. F's twist is in the axes
    ``R_WF``, (3, 3) or (n, 3, 3), which by default are W's.
    """
    R = np.eye(3) if R_WF is None else R_WF
    J = np.zeros((2, len(levers_m), 3, 6))
    J[0, ..., :3] = J[1, ..., 3:] = R
    J[0, ..., 3:] = -cross_matrix(levers_m) if R_WF is None else -cross_matrix(levers_m) @ R
    return J


def about(point_m: Floats) -> Floats:
    """Return the (6, 6) that takes a twist about a point to one about the origin."""
    return frame_jacobian(-point_m[None]).reshape(6, 6)
