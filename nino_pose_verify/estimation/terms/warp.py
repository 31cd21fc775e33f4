"""A mocap volume that is bent a little, as every real one is."""

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.term import Term
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose

#: Mocap's distortion changes by about its own size over this distance, or over a wider motion.
_LENGTH_M = 0.3
_PAIRS = np.triu_indices(3)


class Warp(Term):
    """``p_MB`` is shifted by a quadratic in itself, and ``R_MB`` is turned. All is in metres.

    A mocap origin can do what the constant shift and the turn do. They are here so that the rest,
    which the data shows, says how far off that origin may be.
    """

    size = 33
    prior_sigma = 0.0006
    is_named = False

    def on_marker(self, model: ErrorModel, X_MB: Pose) -> Pose:
        shapes, length_m = self._shapes(model)
        values = model.values[self].reshape(-1, 3)
        turned = Pose.from_rotation_vector((0, 0, 0), values[-1] / length_m) @ X_MB
        return Pose(X_MB.position_m + shapes @ values[:-1], turned.quaternion_xyzw)

    def jacobian(self, model: ErrorModel) -> Floats:
        shapes, length_m = self._shapes(model)
        R_WM = quaternion.to_matrix(model.X_WM.quaternion_xyzw)
        J = np.zeros((2, len(shapes), 3, self.size))
        J[0, ..., :-3] = np.kron(shapes[:, None], R_WM)
        J[1, ..., -3:] = R_WM / length_m
        return J

    def finding(self, model: ErrorModel) -> Finding:
        return Finding("unexplained", "mocap's volume was distorted")

    def _shapes(self, model: ErrorModel) -> tuple[Floats, float]:
        p_MB = model.observations.marker.poses.position_m
        away_m = p_MB - np.median(p_MB, axis=0)
        length_m = max(_LENGTH_M, float(np.median(norm(away_m))))
        x = away_m / length_m
        return np.column_stack([np.ones(len(x)), x, x[:, _PAIRS[0]] * x[:, _PAIRS[1]]]), length_m
