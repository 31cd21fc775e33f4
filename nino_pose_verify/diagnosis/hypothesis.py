"""A hypothesis about the errors: an input convention, and terms whose values are fitted."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.diagnosis.misreadings.conventions import InputConvention
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms import DELAY, FRAMES, Term
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats
from nino_pose_verify.verdict.statistic import judged_statistic

#: A term, or the name of a field in which the convention is not the given one.
Cause = Term | str


@dataclass(frozen=True, eq=False, kw_only=True)
class Hypothesis(ErrorModel):
    """The error model of a subsample that is read under some convention."""

    subsample: Subsample
    convention: InputConvention

    @classmethod
    def of(
        cls, subsample: Subsample, convention: InputConvention, values: Mapping[Term, Floats]
    ) -> Hypothesis:
        """Read the subsample under a convention."""
        return cls(convention.read(subsample), values, subsample=subsample, convention=convention)

    @classmethod
    def as_given(cls, subsample: Subsample) -> Hypothesis:
        """Return what the settings say, at the time offset that the subsample was chosen at."""
        chosen = subsample.observations
        late_ns = chosen.frames.offset_ns - given_offset_ns(chosen.settings)
        delay: dict[Term, Floats] = {DELAY: np.array([late_ns / NS_PER_S])} if late_ns else {}
        return cls.of(subsample, InputConvention.given(subsample), delay)

    def read_with(self, **changes: Any) -> Hypothesis:
        """Return the hypothesis with some fields of its convention changed."""
        return self.of(self.subsample, replace(self.convention, **changes), self.values)

    def without(self, cause: Cause) -> Hypothesis:
        """Return the hypothesis less a term, or with a field of the convention as it was given."""
        if isinstance(cause, Term):
            return replace(self, values={t: v for t, v in self.values.items() if t != cause})
        return self.read_with(**{cause: getattr(InputConvention.given(self.subsample), cause)})

    def in_full(self) -> Hypothesis:
        """Return the hypothesis about every frame of the recording."""
        return self.of(self.subsample.in_full(), self.convention, self.values)

    @cached_property
    def neighbours(self) -> list[ErrorModel]:
        """The model at the mocap frames before the subsample's, and at those after."""
        return [
            ErrorModel(self.convention.read(self.subsample, side), self.values) for side in (1, 2)
        ]

    @cached_property
    def causes(self) -> tuple[Cause, ...]:
        """The mistakes of the convention, then the terms."""
        return (*self.convention.mistakes(InputConvention.given(self.subsample)), *self.values)

    @property
    def far_terms(self) -> int:
        """How many terms have the values that a misreading would give."""
        return sum(term.is_far(self) for term in self.values)

    @cached_property
    def far_frames(self) -> int:
        """How many frames are nowhere near the given ones: both, before a calibration."""
        return sum(frame.is_far(self) for frame in FRAMES)

    @cached_property
    def estimated_errors(self) -> Floats:
        """The judged errors (1 or 2,) as far as the subsample shows them. They are never quoted."""
        counted, name = (
            self.known & self.subsample.judged,
            self.observations.settings.judged_statistic,
        )
        errors = self.errors[:, counted] if counted.any() else self.errors
        return np.array([judged_statistic(name, each) for each in errors])
