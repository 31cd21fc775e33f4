"""The one solver: robust Gauss-Newton over any terms, with their priors.

It minimises ``sum_i w_i |r_i|^2 / sigma^2 + sum_j (value_j / prior_j)^2``. The noise ``sigma`` and
Cauchy's weights ``w`` are estimated anew from the residuals at each step, which is why this is no
call to scipy.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.terms import Term
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm

#: The median length of a vector of three standard normal values.
_MEDIAN_LENGTH = 1.538
#: A residual of this many medians, 4.6 sigma, has half its weight.
_HALF_WEIGHT_MEDIANS = 3.0
#: This share of a normal matrix's diagonal is too little to tell from rounding.
_SINGULAR = 1e-12
#: Residuals are averaged in this many blocks of time, to see how far neighbours agree.
_BLOCKS = 12


class LinearSystem:
    """A model's residuals r and their Jacobian J for some terms, whose k values have priors.

    ``faulty`` widens each prior by its term's ``fault_scale``.
    """

    def __init__(self, model: ErrorModel, terms: Sequence[Term], faulty: bool = False) -> None:
        observations, self.r = model.observations, model.residuals
        blocks = [term.jacobian(model)[: len(self.r)] for term in terms]
        ends = np.cumsum([0, *(block.shape[-1] for block in blocks)])
        self.columns = dict(zip(terms, map(np.arange, ends, ends[1:]), strict=True))
        self.J = np.concatenate([np.empty((*self.r.shape, 0)), *blocks], axis=-1)
        """(1 or 2, n, 3, k)"""

        lengths, median = norm(self.r), model.misfit()[:, None]
        least = observations.least_outlier[: len(self.r), None]
        half = np.maximum(_HALF_WEIGHT_MEDIANS * median, least)
        self.weights = model.known / (1 + (lengths / half) ** 2)
        """(1 or 2, n): near 1, and near 0 for an outlier."""
        self.W = self.weights * (_MEDIAN_LENGTH / median) ** 2
        """The weights over the variance of the noise."""

        self.precision, self.values = np.zeros((2, ends[-1]))
        """Of the priors, and where the model stands in them."""
        for term, columns in self.columns.items():
            sigma = np.multiply(term.prior_sigma, term.fault_scale if faulty else 1)
            self.precision[columns] = 1 / sigma**2
            self.values[columns] = model.values.get(term, 0.0)

    def normal_equations(self, rows: Bools | bool = True) -> tuple[Floats, Floats]:
        """Return ``J^T W J`` as (1 or 2, k, k) and ``J^T W r`` as (1 or 2, k), without priors."""
        J = self.J.reshape(len(self.r), self.r[0].size, -1)
        weighted = np.swapaxes(J, 1, 2) * np.repeat(self.W * rows, 3, axis=1)[:, None]
        return weighted @ J, (weighted @ self.r.reshape(len(J), -1, 1))[..., 0]

    def step(self, H: Floats, g: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """Return the best change of some values, given their normal equations."""
        P = self.precision[columns]
        return newton_step(H.sum(axis=0) + np.diag(P), g.sum(axis=0) + P * self.values[columns])


@dataclass(frozen=True, eq=False)
class Estimate:
    """Fitted terms, and how sure they are. Matrices are in the order of ``system.columns``."""

    model: ErrorModel
    system: LinearSystem
    """Linearised at ``model``."""
    steps: int

    def covariance(self, *, correlated: bool = False) -> Floats:
        """Return the (k, k) covariance of a step from the fitted values.

        It is the sandwich ``A^-1 (J^T W S W J + P) A^-1``, for the residuals' own scatter S and
        the priors' precision P, widened by Student's t so that 1.96 sigma holds 95%. ``correlated``
        widens it by how much neighbouring residuals agree, as a real robot's do.
        """
        from scipy.special import stdtrit

        system, known = self.system, self.model.known
        w, P, count = system.weights, np.diag(system.precision), 3 * known.sum()
        # The slope of Cauchy's influence function, averaged over the three axes.
        slopes = np.sum(w - 2 / 3 * w * (1 - w), axis=1) / w.sum(axis=1)
        Hs = slopes[:, None, None] * system.normal_equations()[0]
        inverse, middle = np.linalg.inv(_regular(Hs.sum(axis=0) + P)), P
        for H, J, r, weights, W in zip(Hs, system.J, system.r, w, system.W, strict=True):
            fitted, influence = float(np.trace(inverse @ H)), (W[:, None] * r)[known]
            freedom = max(count - fitted, 1)
            S = influence.T @ influence / weights.sum() * count / freedom
            S *= (stdtrit(freedom, 0.975) / 1.96) ** 2
            S *= _agreement(influence, fitted) if correlated else 1.0
            middle = middle + np.tensordot(weights[:, None, None] * J, S @ J, ([0, 1], [0, 1]))
        return np.asarray(inverse @ middle @ inverse)

    @cached_property
    def open_directions(self) -> Floats:
        """The unit steps (m, k) that change no residual, so that only priors can settle them."""
        H = self.system.normal_equations()[0].sum(axis=0)
        scale = np.sqrt(np.diag(_regular(H)))
        information, directions = np.linalg.eigh(H / np.outer(scale, scale))
        steps = directions.T[information < _SINGULAR] / scale
        return np.asarray(steps / norm(steps)[:, None])

    def held_out(self, folds: Ints) -> Floats:
        """Return each residual, to first order, under values fitted without its fold of (n,)."""
        system, left = self.system, self.system.r.copy()
        for fold in np.unique(folds):
            step = system.step(*system.normal_equations(folds != fold))
            left[:, folds == fold] += system.J[:, folds == fold] @ step
        return left


def solve(
    observations: Observations,
    terms: Sequence[Term],
    start: Mapping[Term, Floats] | None = None,
    *,
    faulty: bool = False,
    most_steps: int = 40,
    settled: float = 2e-3,
    hopeless: Callable[[Floats, float], bool] | None = None,
) -> Estimate:
    """Fit the terms, from ``start`` or else from no effect. Other terms of ``start`` are held.

    A step is not taken if it changes the residuals by less than ``settled`` times their noise, if
    ``hopeless`` says so of the residuals that it promises and that change, or if it leaves the
    robot's data covering under half of the observations.
    """
    values = {term: np.zeros(term.size) for term in terms}
    model = ErrorModel(observations, {**values, **(start or {})})
    for steps in range(most_steps + 1):
        system = LinearSystem(model, terms, faulty)
        step = system.step(*system.normal_equations())
        gain = system.J @ step
        change = float(np.sqrt(np.mean(system.W[..., None] * gain**2)))
        if steps == most_steps or change < settled:
            break
        parts = {term: step[columns] for term, columns in system.columns.items()}
        too_far = max(1.0, *(term.overreach(model, part) for term, part in parts.items()))
        moved = model.having({t: t.stepped(model, part / too_far) for t, part in parts.items()})
        if 2 * moved.known.sum() < len(observations) or (
            hopeless and hopeless(system.r + gain, change)
        ):
            break
        model = moved
    return Estimate(model, system, steps)


def newton_step(H: Floats, gradient: Floats) -> Floats:
    """Return ``-H^-1 gradient``. A direction that H leaves open stays as it is."""
    return np.asarray(-np.linalg.solve(_regular(H), gradient))


def _regular(H: Floats) -> Floats:
    diagonal = np.diag(H)
    return np.asarray(H + np.diag(_SINGULAR * diagonal + np.spacing(diagonal.max(initial=1.0))))


def _agreement(residuals: Floats, fitted: float) -> float:
    """Return how many times the variance of block means exceeds that of independent residuals."""
    blocks = np.array_split(residuals, min(_BLOCKS, len(residuals)))
    between = sum(np.sum(block.sum(axis=0) ** 2) / len(block) for block in blocks)
    within = np.sum(residuals**2) / max(residuals.size - fitted, 1)
    return max(1.0, float(between / max(3 * len(blocks) - fitted, 1) / within)) if within else 1.0
