"""The least-squares problem of one step: residuals, their Jacobian, weights and priors."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms import Term
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm

#: The median length of a vector of three standard normal values.
_MEDIAN_LENGTH = 1.538
#: A residual of this many medians, 4.6 sigma, has half its weight.
_HALF_WEIGHT_MEDIANS = 3.0
#: This share of a normal matrix's diagonal is too little to tell from rounding.
SINGULAR = 1e-12


class LinearSystem:
    """A model's residuals r and their Jacobian J for some terms, whose k values have priors.

    ``faulty`` widens each prior by its term's ``fault_scale``.
    """

    def __init__(self, model: ErrorModel, terms: Sequence[Term], faulty: bool = False) -> None:
        observations, self.r = model.observations, model.residuals
        self.in_time = not observations.is_posture_table
        """Whether neighbouring rows are close in time, so that their residuals may agree."""
        blocks = [term.jacobian(model)[: len(self.r)] for term in terms]
        ends = np.cumsum([0, *(block.shape[-1] for block in blocks)])
        self.columns = dict(zip(terms, map(np.arange, ends, ends[1:]), strict=True))
        self.J = np.concatenate([np.empty((*self.r.shape, 0)), *blocks], axis=-1)
        """(1 or 2, n, 3, k)"""

        lengths, median = norm(self.r), model.misfit()[:, None]
        self._known, self._median = model.known, median[:, 0]
        self._floor = observations.noise_floor[: len(self.r)]
        least = observations.least_outlier[: len(self.r), None]
        half = np.maximum(_HALF_WEIGHT_MEDIANS * median, least)
        self.weights = model.known / (1 + (lengths / half) ** 2)
        """(1 or 2, n): near 1, and near 0 for an outlier."""
        self.W = self.weights * (_MEDIAN_LENGTH / median) ** 2
        """The weights over the variance of the noise."""

        self.precision, self.values = np.zeros((2, ends[-1]))
        """Of the priors, and where the model stands in them."""
        for term, columns in self.columns.items():
            sigma = term.prior(model) * (term.fault_scale if faulty else 1)
            self.precision[columns] = 1 / sigma**2
            self.values[columns] = term.from_prior(model)

    def noise_share(self, left: Floats) -> Floats:
        """Return the share (1 or 2,) of the present residuals that a step would leave as noise."""
        after = np.maximum(np.median(norm(left)[:, self._known], axis=1), self._floor)
        return np.asarray(np.minimum(after / self._median, 1.0))

    def normal_equations(self, rows: Bools | bool = True) -> tuple[Floats, Floats]:
        """Return ``J^T W J`` as (1 or 2, k, k) and ``J^T W r`` as (1 or 2, k), without priors."""
        J = self.J.reshape(len(self.r), self.r[0].size, -1)
        weighted = np.swapaxes(J, 1, 2) * np.repeat(self.W * rows, 3, axis=1)[:, None]
        return weighted @ J, (weighted @ self.r.reshape(len(J), -1, 1))[..., 0]

    def step(self, H: Floats, g: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """Return the best change of some values, given their normal equations."""
        P = self.precision[columns]
        return newton_step(H.sum(axis=0) + np.diag(P), g.sum(axis=0) + P * self.values[columns])


def newton_step(H: Floats, gradient: Floats) -> Floats:
    """Return ``-H^-1 gradient``. A direction that H leaves open stays as it is."""
    return np.asarray(-np.linalg.solve(regular(H), gradient))


def regular(H: Floats) -> Floats:
    """Return a normal matrix that can be inverted, even if it leaves some direction open."""
    diagonal = np.diag(H)
    return np.asarray(H + np.diag(SINGULAR * diagonal + np.spacing(diagonal.max(initial=1.0))))
