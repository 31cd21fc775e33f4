"""An arm that gives way under its weight."""

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.motion import sparse
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.terms.joints import JointZeros
from nino_pose_verify.estimation.terms.term import Term, shifts
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose

_SAGGED = Finding("unexplained", "the arm sagged")
_FULL_LOAD_SIGMA_RAD = 0.005


class Sag(Term):
    """The gripper's height is off by a cubic in its x and y in W. It needs no robot model."""

    is_named = False

    def size(self, observations: Observations) -> int:
        return 8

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
    """``q + values * torque``: zeros that grow with the torque of a unit weight at the gripper."""

    is_named = False

    def prior_sigma(self, observations: Observations) -> float:
        # At full load the lever is the arm's length.
        reach_m = ErrorModel(observations).arm.chain.length_m
        return _FULL_LOAD_SIGMA_RAD / reach_m if reach_m else _FULL_LOAD_SIGMA_RAD

    def on_joints(self, model: ErrorModel, q: Floats) -> Floats:
        return q + self._torques(model) * model.values[self]

    def jacobian(self, model: ErrorModel) -> Floats:
        return -model.twists * self._torques(model)[:, None]

    def finding(self, model: ErrorModel) -> Finding:
        return _SAGGED

    def _torques(self, model: ErrorModel) -> Floats:
        """Return ``J^T down`` at the joints' feedback, as (n, joints) in metres."""
        down = model.arm.anchor_at(model.where).inverse().rotate_vectors((0, 0, -1))
        J = model.arm.chain.jacobian(model.arm.at(model.where))[:, :3]
        return np.asarray(np.sum(down[..., None] * J, axis=1))
