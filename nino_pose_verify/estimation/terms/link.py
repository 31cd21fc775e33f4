"""Links whose dimensions are not the model's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel, cross_matrix
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.terms.term import Flaw, Term, shifts
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.joint_errors import directions
from nino_pose_verify.wording import MM


class PlacesTerm(Flaw):
    """Three values for each of the chain's places, along or about the axes of its origin."""

    prior = Term.prior

    @classmethod
    def joints(cls, chain: KinematicChain) -> Sequence[Joint]:
        return [step.joint for step in chain.places]

    def unit(self, joint: Joint) -> Literal["m", "rad"]:
        return "rad"


class LinkShifts(PlacesTerm):
    """Each origin is shifted, in metres, but not along a sliding joint: that is its zero."""

    group, names = "geometry", ("shift along x", "shift along y", "shift along z")
    prior_sigma = 0.002
    kind, said = "link_geometry", "The links or the joints' axes differ from the model's"

    def unit(self, joint: Joint) -> Literal["m"]:
        return "m"

    def prior(self, model: ErrorModel) -> Floats:
        """`prior_sigma` is for each metre of the chain."""
        return super().prior(model) * max(model.arm.chain.length_m, METRES_PER_RAD)

    def on_links(self, model: ErrorModel, changes: Pose) -> Pose:
        return changes @ Pose(_times(_across(model, angular=False), self.each(model)))

    def jacobian(self, model: ErrorModel) -> Floats:
        return shifts(side_by_side(-_axes(model) @ _across(model, angular=False)))


class LinkTilts(PlacesTerm):
    """Each origin is turned by a rotation vector, in radians, but not about a joint's own axis."""

    group, names = "geometry", ("tilt about x", "tilt about y", "tilt about z")
    prior_sigma = 0.005
    kind, said = LinkShifts.kind, LinkShifts.said

    def on_links(self, model: ErrorModel, changes: Pose) -> Pose:
        turns_rad = _times(_across(model, angular=True), self.each(model))
        return changes @ Pose.from_rotation_vector((0, 0, 0), turns_rad)

    def jacobian(self, model: ErrorModel) -> Floats:
        return side_by_side(by_turns(model) @ _across(model, angular=True))


@dataclass(frozen=True)
class LinkShift(LinkShifts):
    """The same for one origin. The first and the last are what the frames are."""

    place: int = 0

    @classmethod
    def candidates(cls, observations: Observations) -> list[Term]:
        places = observations.arm.chain.places if observations.arm else ()
        return [cls(3, i) for i, step in enumerate(places) if i and step.joint.moves]

    def each(self, model: ErrorModel) -> Floats:
        return np.outer(np.eye(len(model.arm.chain.places))[self.place], model.values[self])

    def jacobian(self, model: ErrorModel) -> Floats:
        return super().jacobian(model)[..., 3 * self.place : 3 * self.place + 3]

    def finding(self, model: ErrorModel) -> Finding:
        name, size_m = model.arm.chain.places[self.place].joint.name, norm(model.values[self])
        said = f"The joint {name} is {MM.amount(float(size_m))} from where the model has it."
        return Finding(self.kind, said)


def by_turns(model: ErrorModel) -> Floats:
    """Return the residuals' change for a turn of each origin, as (2, n, places, 3, 3)."""
    axes = _axes(model)
    levers = cross_matrix(model.unbent.position_m[:, None] - model.origins.position_m)
    return np.stack([levers @ axes, -axes])


def side_by_side(blocks: Floats) -> Floats:
    """Return matrices (..., places, 3, 3) as one of (..., 3, 3 places)."""
    return blocks.swapaxes(-3, -2).reshape(*blocks.shape[:-3], 3, -1)


def _axes(model: ErrorModel) -> Floats:
    signs = directions(model.arm.chain)[:, None, None]
    return signs * quaternion.to_matrix(model.origins.quaternion_xyzw)


def _across(model: ErrorModel, *, angular: bool) -> Floats:
    """Return the (places, 3, 3) that remove from a shift or a turn what a joint's zero does."""
    joints = [step.joint for step in model.arm.chain.places]
    own = [joint.moves and not joint.mimic and joint.angular == angular for joint in joints]
    axes = np.array([joint.axis for joint in joints]) * np.array(own)[:, None]
    return np.asarray(np.eye(3) - axes[:, :, None] * axes[:, None])


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray((matrices @ vectors[..., None])[..., 0])
