"""An arm that gives way under its weight."""

from dataclasses import dataclass, field

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.flaw import JointFlaw
from nino_pose_verify.estimation.terms.link import PlaceFlaw, by_turns
from nino_pose_verify.estimation.terms.term import Term, shifts
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.joint_errors import bent
from nino_pose_verify.remarks import remark

#: A sag varies by more than this share of its mean, as the reach does in any test motion.
_CONSTANT = 0.1


@dataclass(frozen=True)
class Sag(Term):
    """The gripper's height is off by a cubic in its x and y in W. It needs no robot model."""

    middle_m: Floats = field(compare=False)
    """Where x and y count from."""
    parameter, width = "sag", 8

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        return [cls(block.X_WG.position_m.mean(axis=0))]

    def on_gripper(self, model: ErrorModel, X_WG: Pose) -> Pose:
        return Pose(self._lifts(X_WG) @ model.values[self]) @ X_WG

    def jacobian(self, model: ErrorModel) -> Floats:
        return shifts(-self._lifts(model.X_WG))

    def overreach(self, model: ErrorModel, step: Floats) -> float:
        return 0.0

    def is_far(self, model: ErrorModel) -> bool:
        """A lift that hardly changes with the reach is no sag, but an origin at another height."""
        lifts_m = self._lifts(model.X_WG)[:, 2] @ model.values[self]
        return bool(lifts_m.std() < _CONSTANT * abs(lifts_m.mean()))

    def finding(self, model: ErrorModel) -> Finding:
        lifts_m = self._lifts(model.X_WG)[:, 2] @ model.values[self]
        lift_m = float(np.abs(lifts_m).max())
        if lifts_m.mean() > 0:
            return Finding("unexplained", remark("lift", lift_m=lift_m))
        return Finding(Compliance.kind, remark("sag", lift_m=lift_m))

    def _lifts(self, X_WG: Pose) -> Floats:
        x, y, _ = (X_WG.position_m - self.middle_m).T
        square = x * x + y * y
        shapes = np.stack([x**0, x, y, x * x, x * y, y * y, x * square, y * square], axis=1)
        return np.asarray(np.eye(3)[2, :, None] * shapes[:, None, :])


class Compliance(JointFlaw):
    """``q + values * load``: each joint gives way under gravity, by so much at the full load."""

    parameter = group = kind = "compliance"
    names = ("yield at full load",)
    prior_sigma = 0.015

    def basis(self, model: ErrorModel) -> Floats:
        return model.loads.torques[..., None]


class Flex(PlaceFlaw):
    """Each joint bends about its other axes too, by so many radians at the full load."""

    parameter, group = "flex", Compliance.group
    names = "flex about x", "flex about y", "flex about z"
    prior_sigma = 0.002
    kind = Compliance.kind

    def on_gripper(self, model: ErrorModel, X_WG: Pose) -> Pose:
        return bent(model.chain, X_WG, model.origins, model.loads.bending * self.each(model))

    def chain_jacobian(self, model: ErrorModel) -> Floats:
        return by_turns(model) * model.loads.bending[:, None]
