"""Which rows to hold out, which rows are outliers, and whether a gain is real."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration.flaws import fit_flaws
from nino_pose_verify.calibration.frames_alone import FramesAlone
from nino_pose_verify.estimation.folds import postures_of
from nino_pose_verify.estimation.outliers import OUTLIER
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.terms import Flaw, Term
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm
from nino_pose_verify.kinematics.corrections import same_posture

#: This bounds the time of leaving outliers out.
_ROUNDS = 3
#: Outliers are many if fewer rows than this are left. They are predicted if the fit that has them
#: leaves the second share of the error.
_MOST, _PREDICTED = 0.95, 0.9
#: A smaller gain is not worth a new model, however sure it is.
LEAST_GAIN = 0.05
#: Of the bootstrap: 50 fall in each tail of a 95% interval.
_DRAWS = 2000


def units_of(rows: Stack, alone: FramesAlone) -> Ints:
    """Return each row's stretch of time, or else its posture. Such units are held out whole."""
    units, count = [], 0
    for model, stretches in zip(rows.models, alone.stretches, strict=True):
        if model.block.in_time:
            units.append(count + np.searchsorted(stretches.edges_ns, model.stamps_ns, side="right"))
            count += len(stretches.edges_ns) + 1
    # The tables come last, and may share postures.
    q = rows.feedback[sum(map(len, units)) :]
    return np.concatenate([*units, count + postures_of(q, same_posture(rows.first.arm.chain))])


def fit_without_outliers(
    rows: Stack, terms: Sequence[Term], flaws: Sequence[type[Flaw]], folds: Ints
) -> tuple[Estimate, Bools]:
    """Return the fit of the rows that are no outliers, and which those are.

    Up to half of the rows may be outliers. But many rows that stand apart may also be a part of
    the workspace. They are kept if the fit can then predict them from each other.
    """

    def held_out(fit: Estimate, usual: Bools) -> Floats:
        lengths = norm(rows.under(fit.stack.values).residuals)
        lengths[:, usual] = norm(fit.held_out(folds[usual]))
        return lengths

    def trusting(share: float) -> tuple[Estimate, Bools]:
        fit, usual = first, np.ones(len(folds), dtype=bool)
        for _ in range(_ROUNDS):
            lengths = held_out(fit, usual)
            limits = np.maximum([_limit(each, share) for each in lengths], least[: len(lengths)])
            before, usual = usual, np.all(lengths <= limits[:, None], axis=0)
            some = [replace(block, least_outlier=limits) for block in rows.only(usual).blocks]
            fit = fit_flaws(some, terms, flaws, fit.stack.values)
            if np.array_equal(before, usual):
                break
        return fit, usual

    least = rows.first.block.least_outlier
    first = fit_flaws(rows.blocks, terms, flaws, rows.values)
    strict = trusting(0.5)
    if strict[1].mean() >= _MOST:
        return strict
    lenient = trusting(_MOST)
    # Other frames alone would gain a little too, if the marker slipped for part of the rows.
    between = solve(lenient[0].stack.blocks, terms, strict[0].stack.values).stack
    left, other = np.sum(held_out(*lenient)[0, lenient[1]] ** 2), np.sum(between.residuals[0] ** 2)
    return lenient if left < _PREDICTED**2 * other else strict


def _limit(lengths: Floats, share: float) -> float:
    """Return the first limit, from a share of the lengths up, that the next length is beyond.

    A real robot's residuals have long tails, so the typical one is the RMS of those below.
    """
    ranked, start = np.sort(lengths), int(share * (len(lengths) - 1))
    limits = OUTLIER * np.sqrt(np.cumsum(ranked**2) / np.arange(1, len(ranked) + 1))
    return float(limits[start + np.argmax((np.append(ranked[1:], np.inf) > limits)[start:])])


def gains(before: Floats, after: Floats, units: Ints) -> Floats:
    """Return the share of the RMSE that is gone, with its 5th and 95th percentiles: (1 or 2, 3).

    The errors are (1 or 2, n). The percentiles come from drawing whole units anew.
    """
    unit = np.unique(units, return_inverse=True)[1]
    count = int(unit.max()) + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _DRAWS)
    squares = (np.transpose([np.bincount(unit, e**2) for e in each]) for each in (before, after))
    old, new = (np.vstack([each.sum(axis=0), draws @ each]) for each in squares)
    gone = 1 - np.sqrt((new + 1e-18) / (old + 1e-18))
    return np.column_stack([gone[0], *np.percentile(gone[1:], (5, 95), axis=0)])


def is_proven(gone: Floats, grippers: Sequence[Floats]) -> bool:
    """Return whether position or orientation surely gains, and position does not lose.

    Nor may it surely lose at any one of the grippers.
    """
    share, low, _ = gone.T
    is_harmless = share[0] >= 0 and all(each[0, -1] >= 0 for each in grippers)
    return bool(np.any((low > 0) & (share >= LEAST_GAIN)) and is_harmless)
