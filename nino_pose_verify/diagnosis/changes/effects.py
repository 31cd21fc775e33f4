"""The terms by which two runs may differ, and those that take up what they share.

The runs are laid end to end, and need not have the same motion.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms import Parameter, Term
from nino_pose_verify.geometry.arrays import Bools, Floats, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.geometry.twists import frame_jacobian

#: A smooth field is a sum of bumps around this many of the poses.
_BUMPS = 24


@dataclass(frozen=True)
class Displacement(Term):
    """Moves the marker by ``basis @ values``, with a (2, n, 3, size) basis of twists in W."""

    name: str
    sigma: float
    basis: Floats = field(compare=False)
    parameter = "displacement"

    @property
    def parameters(self) -> list[Parameter]:
        return [Parameter(self.parameter, self.name)]

    @property
    def size(self) -> int:
        return int(self.basis.shape[-1])

    def during(self, rows: Bools) -> Displacement:
        """Return the term that acts on these rows alone."""
        return replace(self, basis=self.basis * rows[:, None, None])

    def prior(self, model: ErrorModel) -> Floats:
        return np.full(self.size, self.sigma)

    def on_gripper(self, model: ErrorModel, X_WG: Pose) -> Pose:
        X_WB, (shift_m, turn_rad) = X_WG @ model.X_GB, self.basis @ model.values[self]
        turned = Pose.from_rotation_vector((0, 0, 0), turn_rad) @ X_WB
        return Pose(X_WB.position_m + shift_m, turned.quaternion_xyzw) @ model.X_GB.inverse()

    def jacobian(self, model: ErrorModel) -> Floats:
        return -self.basis

    def overreach(self, model: ErrorModel, step: Floats) -> float:
        return 0.0


def places(poses: Pose) -> Floats:
    """Return (n, 12) points, whose distances in metres count both a shift and a turn."""
    X = poses.as_matrix()
    return np.hstack([X[:, :3, 3], X[:, :3, :3].reshape(-1, 9) * METRES_PER_RAD / np.sqrt(2)])


def reach_m(points: Floats) -> float:
    """Return the RMS distance of `places` from their middle."""
    return float(np.sqrt(np.mean(norm(points - points.mean(axis=0)) ** 2)))


def smooth_field(points: Floats, length_m: float) -> Floats:
    """Return a basis for any error that changes little over ``length_m``, in metres."""
    centres = [0]
    while len(centres) < _BUMPS:
        nearest_m = norm(points[:, None] - points[centres]).min(axis=1)
        if nearest_m.max() < length_m / 10:
            break
        centres.append(int(np.argmax(nearest_m)))
    bumps = np.exp(-((norm(points[:, None] - points[centres]) / length_m) ** 2) / 2)
    bumps /= np.sqrt(np.mean(np.sum(bumps**2, axis=1)))
    basis: Floats = np.einsum("nb,sij->snibj", bumps, _unit_twists())
    return basis.reshape(2, len(points), 3, -1)


def rigid_motions(X_WB: Pose) -> dict[str, Floats]:
    """Return the bases of a moved origin and of a moved marker, in metres."""
    levers_m, units = (
        X_WB.position_m - X_WB.position_m.mean(axis=0),
        _unit_twists().sum(axis=(0, 1)),
    )
    return {
        "origin": frame_jacobian(levers_m) * units,
        "marker": frame_jacobian(0 * levers_m, X_WB.as_matrix()[:, :3, :3]) * units,
    }


def _unit_twists() -> Floats:
    """Return (2, 3, 6): three shifts, and three turns that are worth a metre."""
    return np.stack([np.eye(3, 6), np.eye(3, 6, 3) / METRES_PER_RAD])
