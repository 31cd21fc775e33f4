"""Blocks of time to hold out. Shuffled pairs would be judged by their own neighbours."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration.support import fit_shortfall
from nino_pose_verify.data.calibration_results import Blocks
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.motion import progress
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Fit, Free, refine

_FOLDS = 5
#: Shorter blocks are tried if a long one holds all of some motion that the fit needs.
_BLOCK_COUNTS = (10, 20, 40)
_LENIENCY = 2.0


def fit_folds(fit: Fit, free: Free) -> tuple[Blocks, list[Fit]]:
    """Return the blocks, and for each fold the fit to the pairs outside it."""
    for count in _BLOCK_COUNTS:
        blocks = _blocks(fit.pairs, count)
        fold = blocks.fold_of(fit.pairs.stamps_ns)
        starts = [replace(fit, pairs=fit.pairs[fold != index]) for index in range(blocks.folds)]
        if not any(fit_shortfall(start, free, _LENIENCY) for start in starts):
            return blocks, [refine(start, free) for start in starts]
    raise CannotFitError(
        "the fit rests on a single posture or moment, so nothing is left to check it against. "
        "Add more postures, with the gripper turned about two different axes."
    )


def _blocks(pairs: Observations, count: int) -> Blocks:
    """Cut where equal shares of the motion are done, or of the pairs if there is hardly any."""
    stamps_ns = pairs.stamps_ns
    # Motion that mocap missed does not count.
    steps = np.diff(progress(pairs.robot, stamps_ns, pairs.is_posture_table))
    if np.count_nonzero(steps) < 2:
        steps = np.ones(len(steps))
    done = np.append(0.0, np.cumsum(np.minimum(steps, 10 * np.median(steps[steps > 0]))))
    firsts = np.unique(np.searchsorted(done, np.arange(1, count) / count * done[-1]))
    edges_ns = stamps_ns[firsts - 1] + (stamps_ns[firsts] - stamps_ns[firsts - 1] + 1) // 2
    return Blocks(tuple(edges_ns.tolist()), min(_FOLDS, len(firsts) + 1))
