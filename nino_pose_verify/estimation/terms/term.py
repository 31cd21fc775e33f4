"""What every term of the error model has: a size, a prior, an effect, a Jacobian and a sentence."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel, Part
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.geometry.arrays import Floats

#: Over a turn of this size, sin(x) stays within a tenth of x.
LARGEST_STEP_RAD = 0.7


@dataclass(frozen=True)
class Term(ABC):
    """One physical effect. An `ErrorModel` holds its values, and all zeros mean no effect.

    The effect is one or more of these methods, each of which returns its last argument, changed:

        on_clock(model, late_s)     how late each mocap stamp is, beyond the given offset: (n,)
        on_coverage(model, known)   where the robot's pose is known: (n,)
        on_origin(model, X_WM), on_marker(model, X_MB), on_mount(model, X_GB)
        on_joints(model, q)         the joint positions, in radians and metres: (n, joints)
        on_gripper(model, X_WG)
    """

    is_named: ClassVar[bool] = True
    """Whether it has its own kind of finding. If not, its sentence goes on from "as if"."""
    is_frame: ClassVar[bool] = False
    resembles_frame: ClassVar[bool] = False
    """Whether it can do what a frame does, and is then the likelier cause."""
    starts_at_zero: ClassVar[bool] = True
    """False if it is only worth fitting as one of another term's `look_alikes`."""

    @classmethod
    def candidates(cls, observations: Observations) -> list[Term]:
        """Return the terms of this class that the observations have the data for."""
        return [cls()]

    def size(self, observations: Observations) -> int:
        """Return how many values the term has."""
        return 1

    def prior_sigma(self, observations: Observations) -> Floats | float:
        """Return the standard deviation of each value on a healthy robot. Infinity is no prior."""
        return np.inf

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

    def overreach(self, model: ErrorModel, step: Floats) -> float:
        """Return how many times longer a step is than the Jacobian can be trusted for."""
        return float(np.abs(step).max()) / LARGEST_STEP_RAD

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


def shifts(columns: Floats) -> Floats:
    """Return the Jacobian of a term that changes no orientation, from its (n, 3, size)."""
    return np.stack([columns, np.zeros_like(columns)])
