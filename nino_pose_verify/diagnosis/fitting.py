"""Fit an explanation's terms, and judge it on blocks of time that the fit has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.diagnosis.hypothesis import (
    BACKLASH,
    DELAY,
    DRIFT,
    SCALE,
    TOOL,
    WORLD,
    Hypothesis,
    Term,
    as_pose,
    as_vector,
)
from nino_pose_verify.diagnosis.slopes import DECOYS, Slopes
from nino_pose_verify.estimation.motion import spread
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose

#: Residuals under this share of the tolerance are all equally good.
NEGLIGIBLE = 0.03

#: A step has settled, or is slowing, if it changes the residuals by this share of their size.
_ITERATIONS, _SETTLED, _SLOWING = 10, 0.05, 0.3
#: A smaller unit may leave this share of the motion.
_LEFT_OF_MOTION = 0.6
_BLOCKS, _FOLDS = 10, 5
#: A residual has half its weight at this many medians, and counts for at most the second.
_HALF_WEIGHT_MEDIANS, _LARGEST_MEDIANS = 3.0, 4.0
_LARGEST_STEP_S, _LARGEST_STEP_RAD = 0.25, 0.7


@dataclass(frozen=True, eq=False)
class Fitted:
    """An explanation whose values are fitted."""

    hypothesis: Hypothesis
    size: Floats
    """The typical residual of each kind, under values that were fitted without its block."""
    steps: int
    """How much work the fit was."""

    @property
    def misfit(self) -> float:
        """A measure that needs no weighing of metres against radians."""
        return misfit(self.size, self.hypothesis.scene.scales)


class Linear:
    """Robustly weighted residuals and slopes, in units of the residuals' own size."""

    def __init__(self, hypothesis: Hypothesis, terms: Sequence[Term]) -> None:
        self.slopes = Slopes(hypothesis)
        blocks = [self.slopes(term) for term in terms]
        ends = np.cumsum([0] + [block.shape[-1] for block in blocks])
        self.columns = {term: np.arange(ends[i], ends[i + 1]) for i, term in enumerate(terms)}
        r, known = hypothesis.residuals, hypothesis.posture.known
        self.J = np.concatenate([np.empty((*r.shape, 0)), *blocks], axis=-1)
        self.r = r
        self._weigh(r, known, hypothesis.scene.scales)
        if any(term.name in DECOYS for term in hypothesis.values):
            own = self.indices(list(hypothesis.values))
            self._weigh(r + self.J[..., own] @ self.step(own), known, hypothesis.scene.scales)

    def indices(self, terms: Sequence[Term]) -> Ints:
        """Return the columns of some terms."""
        return np.concatenate([np.empty(0, np.int64), *(self.columns[term] for term in terms)])

    def step(self, columns: Ints | slice = slice(None), rows: Bools | None = None) -> Floats:
        """Return the change of the values that leaves the least of the residuals."""
        J, r = self.weighted_J[..., columns], self.weighted_r
        if rows is not None:
            J, r = J[:, rows], r[:, rows]
        J = J.reshape(r.size, -1)
        return solve(J.T @ J, J.T @ r.ravel())

    def _weigh(self, r: Floats, known: Bools, scales: Floats) -> None:
        lengths = norm(r)
        median = np.hypot(np.median(lengths, axis=1), NEGLIGIBLE * scales)[:, None]
        half = np.maximum(_HALF_WEIGHT_MEDIANS * median, scales[:, None] / 2)
        self.weights = known / np.sqrt(1 + (lengths / half) ** 2) / median
        self.weighted_r = self.r * self.weights[..., None]
        self.weighted_J = self.J * self.weights[..., None, None]


def solve(H: Floats, gradient: Floats) -> Floats:
    """Return the Gauss-Newton step. A direction that the data leaves open stays as it is."""
    diagonal = np.diag(H)
    damping = 1e-7 * diagonal + 1e-12 * diagonal.max(initial=0) + 1e-12
    return np.asarray(-np.linalg.solve(H + np.diag(damping), gradient))


def fit(hypothesis: Hypothesis, rival: float = np.inf) -> Fitted | None:
    """Return the fit near an explanation, or None if it makes no sense.

    A fit whose misfit stays far above ``rival`` is not finished.
    """
    terms, scales = sorted(hypothesis.values), hypothesis.scene.scales
    for steps in range(1, _ITERATIONS + 1):
        if 2 * hypothesis.posture.known.sum() < len(hypothesis.scene):
            return None
        linear = Linear(hypothesis, terms)
        step = linear.step()
        real = linear.indices([term for term in terms if term.name not in DECOYS])
        change = np.sqrt(3 * np.mean((linear.weighted_J[..., real] @ step[real]) ** 2))
        if steps == _ITERATIONS or change < _SETTLED:
            break
        if (
            change < _SLOWING
            and misfit(typical(linear.r + linear.J @ step, scales), scales) > rival
        ):
            break
        hypothesis = _stepped(hypothesis, linear, step)
    held_out = linear.r.copy()
    fold = folds(len(hypothesis.scene))
    for index in range(_FOLDS if terms else 0):
        unseen = fold == index
        held_out[:, unseen] += linear.J[:, unseen] @ linear.step(rows=~unseen)
    size = typical(held_out[:, hypothesis.posture.known], scales)
    return None if _shrinks_away(hypothesis, size) else Fitted(hypothesis, size, steps)


def _shrinks_away(hypothesis: Hypothesis, size: Floats) -> bool:
    """Return whether a smaller unit merely makes the motion vanish, and the error with it."""
    if not hypothesis.scene.moves:
        return False
    smaller = hypothesis.value(SCALE) < -0.2 or "units" in hypothesis.causes
    if hypothesis.convention.joint_factor < 1:
        motion = np.array(spread(hypothesis.posture.X_WG))[: len(size)]
        # With both sides shrunk, any two smooth motions are much alike.
        share = _LEFT_OF_MOTION / (10 if SCALE in hypothesis.values and smaller else 1)
        return bool(np.any(size > share * motion + NEGLIGIBLE * hypothesis.scene.scales))
    return bool(smaller and size[0] > _LEFT_OF_MOTION * spread(hypothesis.X_MB)[0])


def folds(count: int) -> Ints:
    """Return the fold of each of so many frames in order of time. Neighbours share theirs."""
    return np.arange(count) * _BLOCKS // count % _FOLDS


def typical(residuals: Floats, scales: Floats) -> Floats:
    """Return the RMS length of each kind of residual, in which no outlier weighs much."""
    lengths = norm(residuals)
    largest = np.maximum(_LARGEST_MEDIANS * np.median(lengths, axis=1), scales / 2)
    return np.asarray(np.sqrt(np.mean(np.minimum(lengths, largest[:, None]) ** 2, axis=1)))


def misfit(size: Floats, scales: Floats) -> float:
    """Return the sum of the logarithms of the residuals' sizes."""
    return float(np.log(np.hypot(size / scales, NEGLIGIBLE)).sum())


def _stepped(hypothesis: Hypothesis, linear: Linear, step: Floats) -> Hypothesis:
    steps = {t: step[columns] for t, columns in linear.columns.items() if t.name not in DECOYS}
    in_time_s = steps.get(DELAY, 0.0) + steps.get(DRIFT, 0.0) * hypothesis.scene.elapsed_s
    others = [
        s[3:] if t in (WORLD, TOOL) else s for t, s in steps.items() if t not in (DELAY, DRIFT)
    ]
    too_far = max(
        1.0,
        np.abs(in_time_s).max() / _LARGEST_STEP_S,
        *(np.abs(each).max() / _LARGEST_STEP_RAD for each in others),
    )
    values = dict(hypothesis.values)
    for term, whole in steps.items():
        change, pivot_m = whole / too_far, linear.slopes.pivot_m
        if term == WORLD:
            moved = Pose(pivot_m) @ as_pose(change) @ Pose(-pivot_m)
            values[term] = as_vector(moved @ as_pose(values[term]))
        elif term == TOOL:
            values[term] = as_vector(as_pose(values[term]) @ as_pose(change))
        elif term.name in BACKLASH:
            values[term] = np.maximum(values[term] + change, 0.0)
        elif term == SCALE:
            values[term] = values[term] + np.log1p(change)
        else:
            values[term] = values[term] + change
    return hypothesis.with_values(values)
