"""The one solver: robust Gauss-Newton over any terms, with their priors.

It minimises ``sum_i w_i |r_i|^2 / sigma^2 + sum_j (value_j / prior_j)^2``. The noise ``sigma`` and
Cauchy's weights ``w`` are estimated anew from the residuals at each step, which is why this is no
call to scipy. The priors' widths can be learned on the way, too.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.evidence import Widths, agreement, learn
from nino_pose_verify.estimation.linear_system import SINGULAR, LinearSystem, newton_step, regular
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.terms import Term
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm

#: 95% of the lengths of three standard normal values are below this.
RADIUS_SIGMAS = 2.7955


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
        inverse, middle = np.linalg.inv(regular(Hs.sum(axis=0) + P)), P
        for H, J, r, weights, W in zip(Hs, system.J, system.r, w, system.W, strict=True):
            fitted, influence = float(np.trace(inverse @ H)), (W[:, None] * r)[known]
            freedom = max(count - fitted, 1)
            S = influence.T @ influence / weights.sum() * count / freedom
            S *= (stdtrit(freedom, 0.975) / 1.96) ** 2
            S *= agreement(influence, fitted) if correlated else 1.0
            middle = middle + np.tensordot(weights[:, None, None] * J, S @ J, ([0, 1], [0, 1]))
        return np.asarray(inverse @ middle @ inverse)

    @cached_property
    def open_directions(self) -> Floats:
        """The unit steps (m, k) that change no residual, so that only priors can settle them."""
        H = self.system.normal_equations()[0].sum(axis=0)
        scale = np.sqrt(np.diag(regular(H)))
        information, directions = np.linalg.eigh(H / np.outer(scale, scale))
        steps = directions.T[information < SINGULAR] / scale
        return np.asarray(steps / norm(steps)[:, None])

    def response(self, J: Floats) -> Floats:
        """Return the steps (k, m) that the fit would take if residuals changed by (2, n, 3, m)."""
        system = self.system
        H = system.normal_equations()[0].sum(axis=0) + np.diag(system.precision)
        weighted = system.W[..., None, None] * J[: len(system.r)]
        return newton_step(H, np.tensordot(system.J, weighted, ([0, 1, 2], [0, 1, 2])))

    def without(self, rows: Bools) -> ErrorModel:
        """Return the model, to first order, as it would be fitted without some observations."""
        step = self.system.step(*self.system.normal_equations(~rows))
        steps = {term: step[columns] for term, columns in self.system.columns.items()}
        return self.model.having({t: t.stepped(self.model, part) for t, part in steps.items()})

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
    learns: Widths | None = None,
    most_steps: int = 40,
    settled: float = 2e-3,
    hopeless: Callable[[Floats, float], bool] | None = None,
) -> Estimate:
    """Fit the terms, from ``start`` or else from no effect. Other terms of ``start`` are held.

    A step is not taken if it changes the residuals by less than ``settled`` times their noise, if
    ``hopeless`` says so of the residuals that it promises and that change, or if it leaves the
    robot's data covering under half of the observations. ``learns`` takes the width of each
    term's prior from the observations.
    """
    values = {term: np.zeros(term.size) for term in terms}
    model = ErrorModel(observations, {**values, **(start or {})})
    precision = None
    for steps in range(most_steps + 1):
        system = LinearSystem(model, terms, faulty)
        if learns:
            precision = learn(system, precision, learns)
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
