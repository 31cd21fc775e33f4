"""What every term of the error model has: named parameters, a prior, an effect and a Jacobian."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel, Part
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.remarks import remark

#: Over a turn of this size, sin(x) stays within a tenth of x.
_LARGEST_STEP_RAD = 0.7


class Parameter(NamedTuple):
    """Such as ``("zero", "elbow")``. Every block that has its owner shares its values."""

    kind: str
    owner: str = ""


@dataclass(frozen=True)
class Term(ABC):
    """One physical effect. An `ErrorModel` holds its values, and all zeros mean no effect.

    The effect is one or more of these methods, each of which returns its last argument, changed:

        on_clock(model, late_s)     how late each mocap stamp is, beyond the given offset: (n,)
        on_coverage(model, known)   where the robot's pose is known: (n,)
        on_origin(model, X_WM), on_marker(model, X_MB), on_mount(model, X_GB)
        on_lens(model, lens)        the lens that does what `on_marker` has done
        on_links(model, changes)    from each of the model's origins to the true one: (places,)
        on_joints(model, q)         the joint positions, in radians and metres: (n, joints)
        on_gripper(model, X_WG)
    """

    parameter: ClassVar[str]
    """The kind of its parameters."""
    width: ClassVar[int] = 1
    """How many values each of them has."""
    prior_sigma: ClassVar[float] = np.inf
    """The standard deviation of each value on a healthy robot. Infinity is no prior."""
    fault_scale: ClassVar[float] = 100.0
    """How many times wider the prior is for a fault, such as a gap of 0.2 rad."""
    has_known_prior: ClassVar[bool] = False
    """Whether the prior is a measurement, whose width no fit is to learn."""
    kind: ClassVar[str] = "unexplained"
    """That of its `finding`."""
    is_frame: ClassVar[bool] = False
    resembles_frame: ClassVar[bool] = False
    """Whether it can do what a frame does, and is then the likelier cause."""
    tried_alone: ClassVar[bool] = True
    """Whether a diagnosis tries its `candidates` as causes."""
    starts_at_zero: ClassVar[bool] = True
    """False if it is only worth fitting as one of another term's `look_alikes`."""

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        """Return the terms of this class that a block has the data for, one for each parameter."""
        return [cls()]

    @classmethod
    def shared_by(cls, blocks: Sequence[Block]) -> list[Term]:
        """Return the terms of this class that hold every parameter of some blocks."""
        return list(dict.fromkeys(term for block in blocks for term in cls.candidates(block)))

    @property
    def parameters(self) -> list[Parameter]:
        """What its values are of, in their order."""
        return [Parameter(self.parameter)]

    @property
    def size(self) -> int:
        """How many values it has."""
        return self.width

    def applies_to(self, block: Block) -> bool:
        """Return whether a block has any of its parameters."""
        return True

    def prior(self, model: ErrorModel) -> Floats:
        """Return `prior_sigma` for each value."""
        return np.full(self.size, self.prior_sigma)

    def from_prior(self, model: ErrorModel) -> Floats:
        """Return the step that leads from the middle of the prior to where the model stands."""
        return model.values.get(self, np.zeros(self.size))

    @abstractmethod
    def jacobian(self, model: ErrorModel) -> Floats:
        """Return d(residual) / d(step), as (2, n, 3, size): metres, then radians, in W."""

    def finding(self, model: ErrorModel) -> Finding:
        """Return the remark for people and any correction, at the model's values."""
        return Finding(self.kind, remark("effect", name=self.parameter))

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

    def makes_sense(self, model: ErrorModel) -> bool:
        """Return whether a real set-up can have its values."""
        return True

    def is_gross(self, model: ErrorModel) -> bool:
        """Return whether its values are a mistake in the set-up, whatever the tolerance."""
        return False

    def is_far(self, model: ErrorModel) -> bool:
        """Return whether its values are those that misread axes or units would give."""
        return False


@dataclass(frozen=True)
class LabTerm(Term):
    """A term of one origin, mount or clock. It acts on the blocks that give that its name."""

    owner: str = ""
    belongs_to: ClassVar[str]
    """The field of `Names` that ``owner`` is."""

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        return [cls(getattr(block.names, cls.belongs_to))]

    @property
    def parameters(self) -> list[Parameter]:
        return [Parameter(self.parameter, self.owner)]

    def applies_to(self, block: Block) -> bool:
        return bool(getattr(block.names, self.belongs_to) == self.owner)


def shifts(columns: Floats) -> Floats:
    """Return the Jacobian of a term that changes no orientation, from its (n, 3, ...)."""
    return np.stack([columns, np.zeros_like(columns)])
