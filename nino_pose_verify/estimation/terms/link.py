"""Links whose dimensions are not the model's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.flaw import Flaw
from nino_pose_verify.estimation.terms.term import Term, shifts
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.geometry.twists import cross_matrix
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.joint_errors import directions
from nino_pose_verify.remarks import remark

#: No link is bent or mismeasured by this much.
_FAR_M = 0.05
#: The robots of one family are within this factor of each other.
OTHER_SIZE = 3.0
#: A shorter offset is the rounding of a model's file. Less than this share of the largest change
#: of a length is not worth naming.
_LEAST_M, _NAMED_SHARE = 1e-4, 0.1


class PlaceFlaw(Flaw):
    """Three values for each of the chain's places, along or about the axes of its origin."""

    @classmethod
    def joints_of(cls, chain: KinematicChain) -> Sequence[Joint]:
        return [step.joint for step in chain.places]

    def unit(self, joint: Joint) -> Literal["m", "rad"]:
        return "rad"


class LinkShifts(PlaceFlaw):
    """Each origin is shifted, in metres, but not along a sliding joint: that is its zero."""

    parameter, group = "shift", "geometry"
    names = "shift along x", "shift along y", "shift along z"
    kind = "link_geometry"
    prior_sigma = 0.002
    tried_alone = True

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        """The first origin and the last are what the frames are."""
        places = block.arm.chain.places[1:] if block.arm else ()
        return [cls((step.joint.name,)) for step in places if step.joint.moves]

    def unit(self, joint: Joint) -> Literal["m"]:
        return "m"

    def sigma(self, chain: KinematicChain, joint: Joint) -> float:
        """`prior_sigma` is for each metre of the chain."""
        return self.prior_sigma * max(chain.length_m, METRES_PER_RAD)

    def on_links(self, model: ErrorModel, changes: Pose) -> Pose:
        return changes @ Pose(_times(_across(model, angular=False), self.each(model)))

    def chain_jacobian(self, model: ErrorModel) -> Floats:
        return shifts((-_axes(model) @ _across(model, angular=False)).swapaxes(1, 2))

    def overlaps(self, other: Term) -> bool:
        # Two could fold the arm away. Several small ones are for the fit of all flaws.
        return isinstance(other, LinkShifts | LinkLengths)

    def is_far(self, model: ErrorModel) -> bool:
        """A quarter turn of the joint before it moves an origin by more than its link is long."""
        link_m = norm(model.arm.chain.model_joints[self.joints[0]].origin.position_m)
        return bool(norm(model.values[self]) > max(float(link_m), _FAR_M))

    def finding(self, model: ErrorModel) -> Finding:
        shift_m = float(norm(model.values[self]))
        return Finding(self.kind, remark("link_shift", joint=self.joints[0], shift_m=shift_m))


@dataclass(frozen=True)
class LinkLengths(Term):
    """A robot of the same build in another size: each offset of the model is longer, in metres.

    An offset is a coordinate of a link that is not zero.
    """

    offsets: tuple[tuple[int, int], ...]
    """The place of each, and its row in `_directions`."""
    parameter, kind = "length", LinkShifts.kind
    prior_sigma = LinkShifts.prior_sigma

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        found = np.argwhere(_directions(block.arm.chain).any(axis=2)).tolist() if block.arm else []
        return [cls(tuple((place, row) for place, row in found))] if len(found) > 1 else []

    @property
    def size(self) -> int:
        return len(self.offsets)

    def on_links(self, model: ErrorModel, changes: Pose) -> Pose:
        return changes @ Pose(self._shifts(model) @ model.values[self])

    def jacobian(self, model: ErrorModel) -> Floats:
        return shifts(-np.sum(_axes(model) @ self._shifts(model), axis=1))

    def makes_sense(self, model: ErrorModel) -> bool:
        """An offset that changes its sign stands in for a mirror, and a robot cannot vanish."""
        given_m = np.abs(_links(model.arm.chain).position_m)[tuple(np.transpose(self.offsets))]
        true_m = given_m + model.values[self]
        return bool(np.all(true_m > -given_m / 2) and OTHER_SIZE * true_m.sum() > given_m.sum())

    def finding(self, model: ErrorModel) -> Finding:
        chain = model.arm.chain
        links = _links(chain)
        true = links @ Pose(self._shifts(model) @ model.values[self])
        more_m = (norm(true.position_m) - norm(links.position_m)).tolist()
        longer_m = {step.joint.name: m for step, m in zip(chain.places, more_m, strict=True)}
        least_m = _NAMED_SHARE * max(map(abs, longer_m.values()))
        longer_m = {name: size_m for name, size_m in longer_m.items() if abs(size_m) >= least_m}
        sizes = [
            remark("link_length", joint=name, size_m=abs(size_m), longer=size_m > 0)
            for name, size_m in longer_m.items()
        ]
        return Finding(self.kind, remark("link_lengths", sizes=sizes), joints=longer_m)

    def _shifts(self, model: ErrorModel) -> Floats:
        """Return how far each origin moves in its own axes for each value, (places, 3, size)."""
        each = _directions(model.arm.chain)
        found = np.zeros((len(each), 3, self.size))
        for column, (place, row) in enumerate(self.offsets):
            found[place, :, column] = each[place, row]
        return found


def _links(chain: KinematicChain) -> Pose:
    """Return each place's origin as seen from the joint before it. A DH link begins in a tail."""
    tails = {step.joint.child: step.joint.tail for step in chain.steps}
    joints = (step.joint for step in chain.places)
    return Pose.concatenate([tails.get(j.parent, Pose()) @ j.origin for j in joints])


def _directions(chain: KinematicChain) -> Floats:
    """Return (places, 3, 3): the unit vector of each offset in its origin's axes, or zeros."""
    links = _links(chain)
    signs = np.sign(links.position_m) * (np.abs(links.position_m) > _LEAST_M)
    return np.asarray(signs[..., None] * quaternion.to_matrix(links.quaternion_xyzw))


class LinkTilts(PlaceFlaw):
    """Each origin is turned by a rotation vector, in radians, but not about a joint's own axis."""

    parameter, group = "tilt", LinkShifts.group
    names = "tilt about x", "tilt about y", "tilt about z"
    kind = LinkShifts.kind
    prior_sigma = 0.005

    def on_links(self, model: ErrorModel, changes: Pose) -> Pose:
        turns_rad = _times(_across(model, angular=True), self.each(model))
        return changes @ Pose.from_rotation_vector((0, 0, 0), turns_rad)

    def chain_jacobian(self, model: ErrorModel) -> Floats:
        return by_turns(model, _axes(model) @ _across(model, angular=True))


def by_turns(model: ErrorModel, axes: Floats | None = None) -> Floats:
    """Return the residuals' change for turns of each origin, as (2, n, 3, places, 3).

    The turns are about the origins' own axes, or about the columns of (n, places, 3, 3) in W.
    """
    axes = _axes(model) if axes is None else axes
    levers = cross_matrix(model.rigid_X_WB.position_m[:, None] - model.origins.position_m)
    return np.stack([levers @ axes, -axes]).swapaxes(2, 3)


def _axes(model: ErrorModel) -> Floats:
    return directions(model.arm.chain)[:, None, None] * model.origin_axes


def _across(model: ErrorModel, *, angular: bool) -> Floats:
    """Return the (places, 3, 3) that remove from a shift or a turn what a joint's zero does."""
    joints = [step.joint for step in model.arm.chain.places]
    own = [joint.moves and not joint.mimic and joint.angular == angular for joint in joints]
    axes = np.array([joint.axis for joint in joints]) * np.array(own)[:, None]
    return np.asarray(np.eye(3) - axes[:, :, None] * axes[:, None])


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray((matrices @ vectors[..., None])[..., 0])
