"""Which way gravity points, where the sag shows that the model or tf has it wrong."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration.flaws import fit_flaws
from nino_pose_verify.estimation.folds import FOLDS
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.terms import Flaw, Term
from nino_pose_verify.estimation.terms.gravity import Compliance
from nino_pose_verify.geometry.arrays import Floats, Ints, norm
from nino_pose_verify.remarks import remark

#: This bounds the time of the trials.
_MOST_ROWS = 300
#: An axis is taken if it fits better by so many standard errors: by chance, once in a thousand.
_SIGMAS = 3.1


def with_gravity(
    rows: Stack, terms: Sequence[Term], flaws: Sequence[type[Flaw]], units: Ints
) -> tuple[Stack, list[str]]:
    """Return the rows with gravity along the axis of the chain's start that predicts them best.

    That is the given direction, unless another is clearly better. A note then says so.
    """
    if Compliance not in flaws:
        return rows, []
    tried = np.arange(len(units)) % (1 + len(units) // _MOST_ROWS) == 0
    some, unit = rows.only(tried), np.unique(units[tried], return_inverse=True)[1]

    def trial(stack: Stack) -> tuple[Estimate, Floats]:
        """Return a fit, and the mean log of each unit's held-out error, which no outlier sways."""
        fit = fit_flaws(stack.blocks, terms, flaws, stack.values)
        lengths = np.hypot(norm(fit.held_out(unit % FOLDS)[0]), fit.model.block.noise_floor[0])
        return fit, np.bincount(unit, np.log(lengths)) / np.bincount(unit)

    trials = [trial(_pulled(some, axis)) for axis in np.eye(3)]
    axis = min(range(3), key=lambda each: float(trials[each][1].mean()))
    fit, gains = trials[axis][0], trial(some)[1] - trials[axis][1]
    if gains.mean() <= _SIGMAS * gains.std(ddof=1) / np.sqrt(len(gains)):
        return rows, []
    # The opposite direction fits as well, with joints that rise under their load.
    yields = sum(v.sum() for term, v in fit.stack.values.items() if isinstance(term, Compliance))
    down = np.eye(3)[axis] * (1 if yields > 0 else -1) + 0.0
    link = rows.first.arm.chain.target
    return _pulled(rows, down), [remark("gravity", axis="xyz"[axis], plus=yields > 0, link=link)]


def _pulled(rows: Stack, down: Floats) -> Stack:
    arms = (replace(model.arm, found_down=tuple(down.tolist())) for model in rows.models)
    blocks = [replace(block, arm=arm) for block, arm in zip(rows.blocks, arms, strict=True)]
    return Stack.of(blocks, rows.values)
