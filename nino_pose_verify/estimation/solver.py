"""The one solver: robust Gauss-Newton over any blocks and terms, with their priors.

It minimises ``sum_i w_i |r_i|^2 / sigma^2 + sum_j (value_j / prior_j)^2``. The noise ``sigma`` and
Cauchy's weights ``w`` are estimated anew from the residuals at each step, which is why this is no
call to scipy. The priors' widths can be learned on the way, too. A step that raises the cost by
much is shortened.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nino_pose_verify.estimation import folds
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.evidence import Widths, agreement, learn
from nino_pose_verify.estimation.linear_system import SINGULAR, LinearSystem, newton_step, regular
from nino_pose_verify.estimation.stack import Stack, Values
from nino_pose_verify.estimation.terms import Parameter, Term
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm

#: Six standard normal values have a larger sum of squares once in a thousand times.
SIX_VALUES_DIFFER = 22.5
#: A curved valley is quickest to follow by steps that climb its side. So the cost may rise by this
#: factor in all, and a step that goes higher is halved up to so many times.
_MOST_UPHILL, _HALVINGS = 2.0, 6


@dataclass(frozen=True, eq=False)
class Estimate:
    """Fitted terms, and how sure they are. Matrices are in the order of ``system.columns``."""

    stack: Stack
    system: LinearSystem
    """Linearised at ``stack``."""
    normal_equations: tuple[Floats, Floats]
    """Those of the system, for all rows."""
    steps: int

    @property
    def model(self) -> ErrorModel:
        """That of the first block. It holds the values of every term."""
        return self.stack.first

    @property
    def terms(self) -> list[Term]:
        """Those that were fitted."""
        return list(self.system.columns)

    @cached_property
    def columns(self) -> dict[Parameter, Ints]:
        """Where each parameter's values are in the matrices."""
        return {
            parameter: own
            for term, columns in self.system.columns.items()
            for parameter, own in zip(
                term.parameters, np.split(columns, len(term.parameters)), strict=True
            )
        }

    def __getitem__(self, parameter: tuple[str, str]) -> Floats:
        """Return the values of a parameter, such as ``("zero", "elbow")``."""
        values = np.concatenate([self.stack.values[term] for term in self.terms])
        return np.asarray(values[self.columns[Parameter(*parameter)]])

    def covariance(self, *, correlated: bool = False) -> Floats:
        """Return the (k, k) covariance of a step from the fitted values.

        It is the sandwich ``A^-1 (J^T W S W J + P) A^-1``, for the residuals' own scatter S and
        the priors' precision P, widened by Student's t so that 1.96 sigma holds 95%. ``correlated``
        widens it by how much neighbouring residuals agree, as a real robot's do.
        """
        from scipy.special import stdtrit

        system = self.system
        w, P = system.weights, np.diag(system.precision)
        # The slope of Cauchy's influence function, averaged over the three axes.
        slopes = np.sum(w - 2 / 3 * w * (1 - w), axis=1) / w.sum(axis=1)
        Hs = slopes[:, None, None] * self.normal_equations[0]
        inverse, middle = np.linalg.inv(regular(Hs.sum(axis=0) + P)), P
        influences = system.W[..., None] * system.r
        for H, J, influence, weights, known in zip(
            Hs, system.J, influences, w, system.known, strict=True
        ):
            fitted, influence = float(np.trace(inverse @ H)), influence[known]
            freedom = max(influence.size - fitted, 1)
            S = influence.T @ influence / weights.sum() * influence.size / freedom
            S *= (stdtrit(freedom, 0.975) / 1.96) ** 2
            S *= agreement(influence, fitted) if correlated else 1.0
            middle = middle + np.tensordot(weights[:, None, None] * J, S @ J, ([0, 1], [0, 1]))
        return np.asarray(inverse @ middle @ inverse)

    @cached_property
    def open_directions(self) -> Floats:
        """The unit steps (m, k) that change no residual, so that only priors can settle them."""
        H = self.normal_equations[0].sum(axis=0)
        scale = np.sqrt(np.diag(regular(H)))
        information, directions = np.linalg.eigh(H / np.outer(scale, scale))
        steps = directions.T[information < SINGULAR] / scale
        return np.asarray(steps / norm(steps)[:, None])

    def response(self, J: Floats) -> Floats:
        """Return the steps (k, m) that the fit would take if residuals changed by (2, n, 3, m)."""
        system = self.system
        H = self.normal_equations[0].sum(axis=0) + np.diag(system.precision)
        weighted = system.W[..., None, None] * system.whitened(J[: len(system.r)])
        return newton_step(H, np.tensordot(system.J, weighted, ([0, 1, 2], [0, 1, 2])))

    def without(self, rows: Bools) -> Stack:
        """Return the stack, to first order, as it would be fitted without some of its rows."""
        return _stepped(self.stack, self.system, self._step_without(rows))

    def lacking(self, terms: Collection[Term], held: Collection[Term], stack: Stack) -> Stack:
        """Return a stack near the fitted one, to first order, as it would be without some terms.

        The ``held`` terms stay as they are, and the others make up for what they can.
        """
        columns, step = self.system.columns, np.zeros(len(self.system.values))
        for term in terms:
            step[columns[term]] = -stack.values[term]
        free = [
            i for term in columns if term not in terms and term not in held for i in columns[term]
        ]
        H = self.normal_equations[0].sum(axis=0) + np.diag(self.system.precision)
        step[free] = -np.linalg.solve(regular(H[np.ix_(free, free)]), H[free] @ step)
        return _stepped(stack, self.system, step)

    def held_out(self, fold_of: Ints) -> Floats:
        """Return each residual, to first order, under values fitted without its fold of (n,)."""
        r, J = self.system.r, self.system.J
        return folds.held_out(fold_of, lambda at: r[:, at] + J[:, at] @ self._step_without(at))

    def _step_without(self, rows: Bools) -> Floats:
        (H, g), (own_H, own_g) = self.normal_equations, self.system.normal_equations(rows)
        # What the subtraction leaves of a direction that only these rows show is rounding.
        rounding = SINGULAR * np.diagonal(H, axis1=1, axis2=2)[..., None] * np.eye(H.shape[-1])
        return self.system.step(H - own_H + rounding, g - own_g)


def solve(
    blocks: Sequence[Block],
    terms: Sequence[Term],
    start: Values | None = None,
    *,
    faulty: bool = False,
    learns: Widths | None = None,
    most_steps: int = 40,
    settled: float = 2e-3,
    gives_up: Callable[[Floats, float], bool] | None = None,
) -> Estimate:
    """Fit the terms, from ``start`` or else from no effect. Other terms of ``start`` are held.

    The blocks share every parameter of the same name. A step is not taken if it changes the
    residuals by less than ``settled`` times their noise, if ``gives_up`` says so of the residuals
    that it promises and that change, or if it leaves the robot's data covering under half of the
    observations. ``learns`` takes the width of each term's prior from the observations.
    """
    stack = Stack.of(blocks, {**{term: np.zeros(term.size) for term in terms}, **(start or {})})
    precision, uphill = None, 1.0
    for steps in range(most_steps + 1):
        system = LinearSystem(stack, terms, faulty)
        H, g = system.normal_equations()
        if learns:
            H, g = learn(system, H, g, precision, learns)
            precision = system.precision
        step = system.step(H, g)
        gain = system.J @ step
        change = float(np.sqrt(np.mean(system.W[..., None] * gain**2)))
        if steps == most_steps or change < settled:
            break
        reaches = (t.overreach(stack.model_of(t), step[at]) for t, at in system.columns.items())
        step, cost = step / max(1.0, *reaches), system.cost(stack)
        for _ in range(_HALVINGS):
            moved, step = _stepped(stack, system, step), step / 2
            if (rise := uphill * system.cost(moved) / cost) <= _MOST_UPHILL:
                break
        else:
            break
        uphill = max(rise, 1.0)
        if 2 * sum(model.known.sum() for model in moved.models) < len(stack) or (
            gives_up and gives_up(system.r + gain, change)
        ):
            break
        stack = moved
    return Estimate(stack, system, (H, g), steps)


def _stepped(stack: Stack, system: LinearSystem, step: Floats) -> Stack:
    new = {t: t.stepped(stack.model_of(t), step[at]) for t, at in system.columns.items()}
    return stack.under({**stack.values, **new})
