"""Links whose dimensions are not the model's."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.flaw import Flaw
from nino_pose_verify.estimation.terms.term import Term, shifts
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.geometry.twists import cross_matrix
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.joint_errors import directions
from nino_pose_verify.remarks import remark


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
        return isinstance(other, LinkShifts)

    def finding(self, model: ErrorModel) -> Finding:
        shift_m = float(norm(model.values[self]))
        return Finding(self.kind, remark("link_shift", joint=self.joints[0], shift_m=shift_m))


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
