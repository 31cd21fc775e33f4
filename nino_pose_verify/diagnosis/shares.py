"""A fit of all of a robot's flaws, split into each kind's share of the error."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

import numpy as np

from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.folds import folds_of
from nino_pose_verify.estimation.linear_system import jacobian
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.stack import Values
from nino_pose_verify.estimation.terms import Flaw, Term
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.twists import carried
from nino_pose_verify.verdict.statistic import judged_statistic

#: A flaw's group, or a term of the lab.
Part = str | Term


class Shares:
    """The errors are a sum of parts, ``e = sum e_i``, and a part's share is ``e_i . e / e . e``.

    Shares add up to 1. That of a part which cancels the others is negative.
    """

    def __init__(self, fit: Estimate, scales: Floats) -> None:
        """``scales`` (1 or 2,) are errors in metres and radians that count as equally bad."""
        self.fit, system, model = fit, fit.system, fit.model
        lever_m = model.at_tool[1].position_m - model.predicted.position_m
        J = jacobian(model, fit.terms)
        J = carried(J, lever_m) if len(J) > 1 else J
        effects = J[:, model.known] / scales[:, None, None, None] * system.values
        used = [i for term, columns in system.columns.items() if not term.is_frame for i in columns]
        whole = effects[..., used].sum(axis=-1)
        each = np.tensordot(whole, effects, 3) / (np.sum(whole**2) or 1)
        self._of = {term: each[at] for term, at in system.columns.items() if not term.is_frame}

    @cached_property
    def ranked(self) -> dict[Part, float]:
        """Each part's share, the largest first."""
        shares: dict[Part, float] = defaultdict(float)
        for term, each in self._of.items():
            shares[_part(term)] += float(each.sum())
        return dict(sorted(shares.items(), key=lambda item: -item[1]))

    def by_joint(self, group: str) -> dict[str, float]:
        """Return each joint's share in a group of flaws, the largest first."""
        shares: dict[str, float] = defaultdict(float)
        for term, each in self._of.items():
            if isinstance(term, Flaw) and term.group == group:
                for joint, own in zip(term.joints, each.reshape(len(term.joints), -1), strict=True):
                    shares[joint] += float(own.sum())
        return dict(sorted(shares.items(), key=lambda item: -item[1]))

    def left(self, corrected: Collection[Part]) -> Floats:
        """Estimate the judged errors (1 or 2,) with some parts corrected, on held-out rows."""
        errors = []
        for fold in self._folds:
            model = ErrorModel(fold.block, with_parts(fold.values, corrected))
            errors.append(model.errors[:, model.known])
        name = self.fit.model.observations.settings.judged_statistic
        return np.array([judged_statistic(name, each) for each in np.hstack(errors)])

    @cached_property
    def _folds(self) -> list[ErrorModel]:
        folds = folds_of(self.fit.model.observations)
        return [self.fit.without(folds == i).first.only(folds == i) for i in np.unique(folds)]


def with_parts(values: Values, parts: Collection[Part]) -> Values:
    """Return the values of the frames, and of those parts."""
    return {term: v for term, v in values.items() if term.is_frame or _part(term) in parts}


def _part(term: Term) -> Part:
    return term.group if isinstance(term, Flaw) else term
