"""An arm that gives way under its weight."""

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.motion import sparse
from nino_pose_verify.estimation.terms.joints import JointZeros
from nino_pose_verify.estimation.terms.term import Term, shifts
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose

_SAGGED = Finding("unexplained", "the arm sagged")


class Sag(Term):
    """The gripper's height is off by a cubic in its x and y in W. It needs no robot model."""

    size = 8
    is_named = False

    def on_gripper(self, model: ErrorModel, X_WG: Pose) -> Pose:
        return Pose(self._lifts(model, X_WG) @ model.values[self]) @ X_WG

    def jacobian(self, model: ErrorModel) -> Floats:
        return shifts(-self._lifts(model, model.X_WG))

    def overreach(self, model: ErrorModel, step: Floats) -> float:
        return 0.0

    def finding(self, model: ErrorModel) -> Finding:
        return _SAGGED

    def _lifts(self, model: ErrorModel, X_WG: Pose) -> Floats:
        middle_m = sparse(model.observations.robot, 200).poses.position_m.mean(axis=0)
        x, y, _ = (X_WG.position_m - middle_m).T
        square = x * x + y * y
        shapes = np.stack([x**0, x, y, x * x, x * y, y * y, x * square, y * square], axis=1)
        return np.asarray(np.eye(3)[2, :, None] * shapes[:, None, :])


class Compliance(JointZeros):
    """``q + values * load``: zeros that grow with the torque of a weight at the gripper."""

    prior_sigma = 0.005
    fault_scale = Term.fault_scale
    is_named = False

    def on_joints(self, model: ErrorModel, q: Floats) -> Floats:
        return q + self._loads(model) * model.values[self]

    def jacobian(self, model: ErrorModel) -> Floats:
        return -model.twists * self._loads(model)[:, None]

    def finding(self, model: ErrorModel) -> Finding:
        return _SAGGED

    def _loads(self, model: ErrorModel) -> Floats:
        """Return ``J^T down`` as (n, joints), where 1 is the torque on an arm stretched level."""
        down = model.arm.anchor_at(model.where).inverse().rotate_vectors((0, 0, -1))
        J = model.arm.chain.jacobian(model.arm.at(model.where))[:, :3]
        return np.asarray(np.sum(down[..., None] * J, axis=1) / (model.arm.chain.length_m or 1))
