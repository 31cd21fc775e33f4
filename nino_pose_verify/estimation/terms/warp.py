"""A mocap volume that is bent a little, as every real one is."""

from dataclasses import dataclass, field

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.term import Term
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.remarks import remark

#: Mocap's distortion changes by about its own size over this distance, or over a wider motion.
_LENGTH_M = 0.3
_PAIRS = np.triu_indices(3)
#: The values that shift x by x, y by y and z by z.
_STRETCHES = slice(3, 12, 4)


@dataclass(frozen=True)
class Warp(Term):
    """``p_MB`` is shifted by a quadratic in itself, and ``R_MB`` is turned. All is in metres.

    A mocap origin can do what the constant shift and the turn do. They are here so that the rest,
    which the data shows, says how far off that origin may be. It has no change of scale, or a fit
    could shrink both the links and the volume, and the noise with them.
    """

    middle_m: Floats = field(compare=False)
    length_m: float = field(compare=False)
    """The quadratic is in ``(p_MB - middle) / length``."""
    parameter, width = "warp", 33
    prior_sigma = 0.0006
    tried_alone = False

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        p_MB = block.X_MB.position_m
        middle_m = np.median(p_MB, axis=0)
        return [cls(middle_m, max(_LENGTH_M, float(np.median(norm(p_MB - middle_m)))))]

    def on_marker(self, model: ErrorModel, X_MB: Pose) -> Pose:
        shift_m, turn_rad = self._basis(model) @ model.values[self]
        turned = Pose.from_rotation_vector((0, 0, 0), turn_rad) @ X_MB
        return Pose(X_MB.position_m + shift_m, turned.quaternion_xyzw)

    def jacobian(self, model: ErrorModel) -> Floats:
        return np.asarray(quaternion.to_matrix(model.X_WM.quaternion_xyzw) @ self._basis(model))

    def finding(self, model: ErrorModel) -> Finding:
        return Finding(self.kind, remark("warp"))

    def _basis(self, model: ErrorModel) -> Floats:
        """Return the shift and the turn in M for each value, as (2, n, 3, size)."""
        x = (model.block.X_MB.position_m - self.middle_m) / self.length_m
        shapes = np.column_stack([np.ones(len(x)), x, x[:, _PAIRS[0]] * x[:, _PAIRS[1]]])
        basis = np.zeros((2, len(x), 3, self.size))
        for axis in range(3):
            basis[0, :, axis, axis:-3:3] = shapes
        basis[0, ..., _STRETCHES] -= x[..., None] / 3
        basis[1, ..., -3:] = np.eye(3) / self.length_m
        return basis
