"""Links whose dimensions are not the model's."""

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel, cross_matrix
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.terms.term import Term, shifts
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose


@dataclass(frozen=True)
class LinkShifts(Term):
    """Each joint's origin, and the gripper frame, is shifted along its own axes, in metres."""

    size: int
    prior_sigma = 0.002
    is_named = False

    @classmethod
    def candidates(cls, observations: Observations) -> list[Term]:
        return [cls(3 * len(observations.arm.chain.columns) + 3)] if observations.arm else []

    def prior(self, model: ErrorModel) -> Floats:
        """`prior_sigma` is for each metre of the chain."""
        return super().prior(model) * max(model.arm.chain.length_m, METRES_PER_RAD)

    def places(self, model: ErrorModel) -> Pose:
        """Return the origins that it moves, as (n, size / 3)."""
        return model.origins

    def on_gripper(self, model: ErrorModel, X_WG: Pose) -> Pose:
        return Pose(self.places(model).rotate_vectors(self._each(model)).sum(axis=1)) @ X_WG

    def jacobian(self, model: ErrorModel) -> Floats:
        return shifts(-_side_by_side(self._axes(model)))

    def finding(self, model: ErrorModel) -> Finding:
        return Finding("unexplained", "the links had other dimensions than the model's")

    def _each(self, model: ErrorModel) -> Floats:
        return model.values[self].reshape(-1, 3)

    def _axes(self, model: ErrorModel) -> Floats:
        return quaternion.to_matrix(self.places(model).quaternion_xyzw)


class LinkTilts(LinkShifts):
    """Each is turned about its own axes by a small rotation vector, in radians."""

    prior_sigma = 0.005
    prior = Term.prior

    def on_gripper(self, model: ErrorModel, X_WG: Pose) -> Pose:
        places = self.places(model)
        turns = places.rotate_vectors(self._each(model))
        shift_m = np.cross(turns, X_WG.position_m[:, None] - places.position_m).sum(axis=1)
        turned = Pose.from_rotation_vector((0, 0, 0), turns.sum(axis=1)) @ X_WG
        return Pose(X_WG.position_m + shift_m, turned.quaternion_xyzw)

    def jacobian(self, model: ErrorModel) -> Floats:
        axes = self._axes(model)
        levers = cross_matrix(model.predicted.position_m[:, None] - self.places(model).position_m)
        return _side_by_side(np.stack([levers @ axes, -axes]))


@dataclass(frozen=True)
class LinkShift(LinkShifts):
    """The same for the one link that a joint moves. The last joint's is the marker's mount."""

    joint: int = 0

    @classmethod
    def candidates(cls, observations: Observations) -> list[Term]:
        joints = observations.arm.q.shape[1] if observations.arm else 0
        return [cls(3, joint) for joint in range(joints - 1)]

    def places(self, model: ErrorModel) -> Pose:
        last = np.flatnonzero(np.equal(model.arm.chain.columns, self.joint))[-1:]
        return model.origins[:, last + 1]

    def finding(self, model: ErrorModel) -> Finding:
        name = model.arm.chain.joint_names[self.joint]
        said = f"the link after the joint {name} had other dimensions than the model's"
        return Finding("unexplained", said)


def _side_by_side(blocks: Floats) -> Floats:
    """Return matrices (..., places, 3, 3) as one of (..., 3, 3 places)."""
    return blocks.swapaxes(-3, -2).reshape(*blocks.shape[:-3], 3, -1)
