"""Fit a hypothesis, and score it on blocks of time that the fit has not seen."""

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.subsample import NEGLIGIBLE
from nino_pose_verify.estimation.motion import spread
from nino_pose_verify.estimation.outliers import outlier_limit
from nino_pose_verify.estimation.solver import solve
from nino_pose_verify.estimation.terms import SCALE
from nino_pose_verify.geometry.arrays import Floats, norm

#: A fit that leaves this share of the motion explains nothing.
LEFT_OF_MOTION = 0.6

#: A fit has settled, or is slowing, if a step changes the residuals by this share of their noise.
_MOST_STEPS, _SETTLED, _SLOWING = 9, 0.045, 0.27


@dataclass(frozen=True, eq=False)
class Fitted:
    """A hypothesis whose values are fitted."""

    hypothesis: Hypothesis
    size: Floats
    """The `typical` held-out residual."""
    misfit: float
    steps: int


def fit(start: Hypothesis, rival: float = np.inf) -> Fitted | None:
    """Return the fit near a hypothesis, or None if it makes no sense.

    A fit whose misfit stays far above ``rival`` is not finished.
    """
    subsample, scales = start.subsample, start.subsample.scales
    if 2 * start.known.sum() < len(subsample):
        return None
    estimate = solve(
        [start.block],
        list(start.values),
        start.values,
        faulty=True,
        most_steps=_MOST_STEPS,
        settled=_SETTLED,
        gives_up=lambda r, change: change < _SLOWING and misfit(typical(r, scales), scales) > rival,
    )
    # The held-out residuals are to first order, and so promise too much of a fit that is cut short.
    both = estimate.held_out(subsample.folds), estimate.model.residuals
    size = np.maximum(*(typical(each[:, estimate.model.known], scales) for each in both))
    fitted = Fitted(start.having(estimate.model.values), size, misfit(size, scales), estimate.steps)
    if not all(term.makes_sense(fitted.hypothesis) for term in start.values):
        return None
    return None if subsample.moves and _shrinks_away(fitted.hypothesis, size) else fitted


def typical(residuals: Floats, scales: Floats) -> Floats:
    """Return the RMS lengths (1 or 2,) of residuals (1 or 2, n, 3). No outlier weighs much."""
    lengths = norm(residuals)
    lengths = np.minimum(lengths, outlier_limit(lengths, scales / 2))
    return np.asarray(np.sqrt(np.mean(lengths**2, axis=1)))


def misfit(size: Floats, scales: Floats) -> float:
    """Return the sum of the sizes' logarithms, which needs no weighing of metres and radians."""
    return float(np.log(np.hypot(size / scales, NEGLIGIBLE)).sum())


def _shrinks_away(hypothesis: Hypothesis, size: Floats) -> bool:
    """Return whether a smaller unit merely makes the motion vanish, and the error with it."""
    smaller = hypothesis.value(SCALE) < -0.2 or "units" in hypothesis.causes
    if hypothesis.convention.joint_factor < 1:
        motion = np.array(spread(hypothesis.X_WG))[: len(size)]
        # With both sides shrunk, any two smooth motions are much alike.
        share = LEFT_OF_MOTION / (10 if SCALE in hypothesis.values and smaller else 1)
        return bool(np.any(size > share * motion + hypothesis.observations.noise_floor))
    return bool(smaller and size[0] > LEFT_OF_MOTION * spread(hypothesis.X_MB)[0])
