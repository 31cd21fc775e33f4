"""A flaw of the robot: the same few values for each of some joints, which go by their names.

A diagnosis tries it on one joint at a time, and a fit on all of them. A subclass works on every
joint of a block's chain, and never sees which of those the term has.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.term import Parameter, Term
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import METRES_PER_RAD
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.wording import DEG, MM, Amount


@dataclass(frozen=True)
class Flaw(Term):
    """Its values are (joints, names), flattened."""

    joints: tuple[str, ...]
    names: ClassVar[tuple[str, ...]]
    """Those of one joint's values."""
    group: ClassVar[str] = ""
    """The name under which users switch it off, if every fit has it."""
    tried_alone = False

    @classmethod
    def of(cls, joints: Sequence[str], blocks: Sequence[Block]) -> Flaw:
        """Return the flaw of some of the blocks' joints."""
        return cls(tuple(joints))

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        return [cls.of([joint], [block]) for joint in cls._names_in(block)]

    @classmethod
    def shared_by(cls, blocks: Sequence[Block]) -> list[Term]:
        joints = dict.fromkeys(joint for block in blocks for joint in cls._names_in(block))
        return [cls.of(list(joints), blocks)] if joints else []

    @classmethod
    def joints_of(cls, chain: KinematicChain) -> Sequence[Joint]:
        """Return the joints of a chain that can have it."""
        return chain.joints

    @property
    def parameters(self) -> list[Parameter]:
        return [Parameter(self.parameter, joint) for joint in self.joints]

    @property
    def size(self) -> int:
        return len(self.joints) * len(self.names)

    def applies_to(self, block: Block) -> bool:
        return not set(self.joints).isdisjoint(self._names_in(block))

    def unit(self, joint: Joint) -> Literal["m", "rad", "ratio"]:
        """Return the unit of one joint's values."""
        return "rad" if joint.angular else "m"

    def sigma(self, chain: KinematicChain, joint: Joint) -> float:
        """Return the prior of one joint's values. One in radians also serves a sliding joint."""
        return self.prior_sigma * (METRES_PER_RAD if self.unit(joint) == "m" else 1.0)

    def prior(self, model: ErrorModel) -> Floats:
        chain = model.arm.chain
        sigmas = {joint.name: self.sigma(chain, joint) for joint in self.joints_of(chain)}
        # Another block gives the prior of a joint that this one lacks.
        least = min(sigmas.values())
        return np.repeat([sigmas.get(joint, least) for joint in self.joints], len(self.names))

    def each(self, model: ErrorModel) -> Floats:
        """Return the values for all of the chain's joints, as (joints, names). Others' are 0."""
        values = model.values[self].reshape(-1, len(self.names))
        return _reordered(values, 0, self.joints, self._names_in(model.block))

    @abstractmethod
    def chain_jacobian(self, model: ErrorModel) -> Floats:
        """Return `jacobian` for all of the chain's joints, as (2, n, 3, joints, names)."""

    def jacobian(self, model: ErrorModel) -> Floats:
        J = _reordered(self.chain_jacobian(model), 3, self._names_in(model.block), self.joints)
        return J.reshape(*J.shape[:3], self.size)

    def travel(self, model: ErrorModel) -> Amount:
        """Return the value of a flaw of one joint as people read a movement of that joint."""
        angular = model.arm.chain.model_joints[self.joints[0]].angular
        return Amount(model.value(self), DEG if angular else MM)

    @classmethod
    def _names_in(cls, block: Block) -> tuple[str, ...]:
        return tuple(joint.name for joint in cls.joints_of(block.arm.chain)) if block.arm else ()


class JointFlaw(Flaw):
    """``q + sum(basis * values)``, with one shape of error for each of the `names`."""

    @abstractmethod
    def basis(self, model: ErrorModel) -> Floats:
        """Return how far each joint moves for each of its values, as (n, joints, names)."""

    def on_joints(self, model: ErrorModel, q: Floats) -> Floats:
        return np.asarray(q + np.sum(self.basis(model) * self.each(model), axis=-1))

    def chain_jacobian(self, model: ErrorModel) -> Floats:
        return np.asarray(model.twists[..., None] * -self.basis(model)[:, None])


def _reordered(array: Floats, axis: int, given: Sequence[str], wanted: Sequence[str]) -> Floats:
    """Return the array with the ``wanted`` names along an axis, and zeros for any that it lacks."""
    if given == wanted:
        return array
    picked = array.take([given.index(name) if name in given else 0 for name in wanted], axis)
    picked[(slice(None),) * axis + ([name not in given for name in wanted],)] = 0
    return picked
