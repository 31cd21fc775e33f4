"""What the terms of a single joint share."""

from abc import abstractmethod
from dataclasses import dataclass

from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.terms.term import Term
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.wording import DEG, MM


@dataclass(frozen=True)
class JointTerm(Term):
    """``q[joint] + basis @ values``, where ``joint`` is an index into the arm's chain."""

    joint: int

    @classmethod
    def candidates(cls, observations: Observations) -> list[Term]:
        return [cls(j) for j in range(observations.arm.q.shape[1])] if observations.arm else []

    @abstractmethod
    def basis(self, model: ErrorModel) -> Floats:
        """Return how far the joint moves for each value, as (n, size)."""

    def on_joints(self, model: ErrorModel, q: Floats) -> Floats:
        q[:, self.joint] += self.basis(model) @ model.values[self]
        return q

    def jacobian(self, model: ErrorModel) -> Floats:
        return -model.twists[..., self.joint, None] * self.basis(model)[:, None]

    def name(self, model: ErrorModel) -> str:
        """Return the joint's name."""
        return model.arm.chain.joint_names[self.joint]

    def travel(self, model: ErrorModel, value: float) -> str:
        """Return a movement of the joint as people read it."""
        return (DEG if model.arm.chain.angular[self.joint] else MM).amount(value)
