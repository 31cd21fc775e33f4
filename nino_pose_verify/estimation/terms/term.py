"""What every term of the error model has: a size, a prior, an effect, a Jacobian and a sentence."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel, Part
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import METRES_PER_RAD
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.wording import DEG, MM

#: Over a turn of this size, sin(x) stays within a tenth of x.
_LARGEST_STEP_RAD = 0.7


@dataclass(frozen=True)
class Term(ABC):
    """One physical effect. An `ErrorModel` holds its values, and all zeros mean no effect.

    The effect is one or more of these methods, each of which returns its last argument, changed:

        on_clock(model, late_s)     how late each mocap stamp is, beyond the given offset: (n,)
        on_coverage(model, known)   where the robot's pose is known: (n,)
        on_origin(model, X_WM), on_marker(model, X_MB), on_mount(model, X_GB)
        on_links(model, changes)    from each of the model's origins to the true one: (places,)
        on_joints(model, q)         the joint positions, in radians and metres: (n, joints)
        on_gripper(model, X_WG)
    """

    size = 1
    """How many values it has."""
    prior_sigma: ClassVar[ArrayLike] = np.inf
    """The standard deviation of each value on a healthy robot. Infinity is no prior."""
    fault_scale: ClassVar[float] = 100.0
    """How many times wider the prior is for a fault, such as a gap of 0.2 rad."""
    is_frame: ClassVar[bool] = False
    resembles_frame: ClassVar[bool] = False
    """Whether it can do what a frame does, and is then the likelier cause."""
    starts_at_zero: ClassVar[bool] = True
    """False if it is only worth fitting as one of another term's `look_alikes`."""

    @classmethod
    def candidates(cls, observations: Observations) -> list[Term]:
        """Return the terms of this class that the observations have the data for."""
        return [cls()]

    def prior(self, model: ErrorModel) -> Floats:
        """Return `prior_sigma` for each value."""
        return np.full(self.size, self.prior_sigma)

    def from_prior(self, model: ErrorModel) -> Floats:
        """Return the step that leads from the middle of the prior to where the model stands."""
        return model.values.get(self, np.zeros(self.size))

    @abstractmethod
    def jacobian(self, model: ErrorModel) -> Floats:
        """Return d(residual) / d(step), as (2, n, 3, size): metres, then radians, in W."""

    @abstractmethod
    def finding(self, model: ErrorModel) -> Finding:
        """Return the sentence for people and any correction, at the model's values."""

    def acts_on(self, part: Part) -> bool:
        """Return whether the term changes a part of the error model."""
        return hasattr(self, f"on_{part}")

    def stepped(self, model: ErrorModel, step: Floats) -> Floats:
        """Return the values after a step in the coordinates of `jacobian`."""
        return model.values[self] + step

    def in_setting(self, model: ErrorModel) -> Floats:
        """Return the matrix that takes a step to a change of the setting, as in `data.spread`."""
        return np.eye(self.size)

    def overreach(self, model: ErrorModel, step: Floats) -> float:
        """Return how many times longer a step is than the Jacobian can be trusted for."""
        return float(np.abs(step).max()) / _LARGEST_STEP_RAD

    def overlaps(self, other: Term) -> bool:
        """Return whether one of the two says nothing new beside the other."""
        return self == other

    def look_alikes(self, model: ErrorModel) -> dict[Term, Floats]:
        """Return terms to try in its place, with values to start from."""
        return {}

    def is_gross(self, model: ErrorModel) -> bool:
        """Return whether its values are a mistake in the set-up, whatever the tolerance."""
        return False

    def is_far(self, model: ErrorModel) -> bool:
        """Return whether its values are those that misread axes or units would give."""
        return False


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
        moved = q.copy()
        moved[:, self.joint] += self.basis(model) @ model.values[self]
        return moved

    def jacobian(self, model: ErrorModel) -> Floats:
        return -model.twists[..., self.joint, None] * self.basis(model)[:, None]

    def name(self, model: ErrorModel) -> str:
        """Return the joint's name."""
        return model.arm.chain.joint_names[self.joint]

    def travel(self, model: ErrorModel, value: float) -> str:
        """Return a movement of the joint as people read it."""
        return (DEG if model.arm.chain.angular[self.joint] else MM).amount(value)


@dataclass(frozen=True)
class Flaw(Term):
    """A flaw of the whole arm, with the same few values for each joint."""

    size: int
    group: ClassVar[str]
    """The name under which users switch it off."""
    names: ClassVar[tuple[str, ...]]
    """Those of one joint's values."""
    kind: ClassVar[str]
    said: ClassVar[str]
    """The kind of its group's finding, and the sentence without its full stop."""

    @classmethod
    def candidates(cls, observations: Observations) -> list[Term]:
        arm = observations.arm
        return [cls(len(cls.names) * len(cls.joints(arm.chain)))] if arm else []

    @classmethod
    def joints(cls, chain: KinematicChain) -> Sequence[Joint]:
        """Return the joints that it has values for."""
        return chain.joints

    def unit(self, joint: Joint) -> Literal["m", "rad", "ratio"]:
        """Return the unit of one joint's values."""
        return "rad" if joint.angular else "m"

    def each(self, model: ErrorModel) -> Floats:
        """Return the values as (joints, names)."""
        return model.values[self].reshape(-1, len(self.names))

    def prior(self, model: ErrorModel) -> Floats:
        """A `prior_sigma` in radians also serves a sliding joint."""
        scales = [1.0 if joint.angular else METRES_PER_RAD for joint in model.arm.chain.joints]
        return np.asarray(super().prior(model) * np.repeat(scales, len(self.names)))

    def finding(self, model: ErrorModel) -> Finding:
        return Finding(self.kind, f"{self.said}.")


class EveryJointTerm(Flaw):
    """``q + sum(basis * values)``, with one shape of error for each of the `names`."""

    @abstractmethod
    def basis(self, model: ErrorModel) -> Floats:
        """Return how far each joint moves for each of its values, as (n, joints, shapes)."""

    def on_joints(self, model: ErrorModel, q: Floats) -> Floats:
        return np.asarray(q + np.sum(self.basis(model) * self.each(model), axis=-1))

    def jacobian(self, model: ErrorModel) -> Floats:
        J = -model.twists[..., None] * self.basis(model)[:, None]
        return np.asarray(J.reshape(*J.shape[:3], -1), dtype=np.float64)


def shifts(columns: Floats) -> Floats:
    """Return the Jacobian of a term that changes no orientation, from its (n, 3, size)."""
    return np.stack([columns, np.zeros_like(columns)])
