"""A link whose dimensions are not the model's."""

from dataclasses import dataclass

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.terms.term import Term, shifts
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose


@dataclass(frozen=True)
class LinkShift(Term):
    """``p_WG + R_WL values``, in metres, for the link L that a joint moves.

    The last joint has none, as its link is the marker's mount.
    """

    joint: int
    size = 3
    prior_sigma = 0.002
    is_named = False

    @classmethod
    def candidates(cls, observations: Observations) -> list[Term]:
        return [cls(j) for j in range(observations.arm.q.shape[1] - 1)] if observations.arm else []

    def on_gripper(self, model: ErrorModel, X_WG: Pose) -> Pose:
        return Pose(self._R_WL(model) @ model.values[self]) @ X_WG

    def jacobian(self, model: ErrorModel) -> Floats:
        return shifts(-self._R_WL(model))

    def finding(self, model: ErrorModel) -> Finding:
        name = model.arm.chain.joint_names[self.joint]
        said = f"the link after the joint {name} had other dimensions than the model's"
        return Finding("unexplained", said)

    def _R_WL(self, model: ErrorModel) -> Floats:
        X_WL = model.arm.anchor_at(model.where) @ model.arm.chain.after_joint(model.q, self.joint)
        return quaternion.to_matrix(X_WL.quaternion_xyzw)
