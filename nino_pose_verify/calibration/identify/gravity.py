"""Which way gravity points, where the sag shows that the model or tf has it wrong."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nino_pose_verify.calibration.flaws import fit_flaws
from nino_pose_verify.estimation.folds import FOLDS
from nino_pose_verify.estimation.linear_system import newton_step
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.terms import Flaw, Term
from nino_pose_verify.estimation.terms.gravity import Compliance
from nino_pose_verify.geometry.arrays import Floats, Ints, norm
from nino_pose_verify.kinematics.loads import direction_in
from nino_pose_verify.remarks import remark

#: These bound the time of the trials.
_MOST_ROWS, _MOST_STEPS = 300, 5
#: A direction is taken if it fits better by so many standard errors: by chance, once in a thousand.
_SIGMAS = 3.1
#: Of a finite difference, and the longest step. A smaller slant than the first changes no load
#: much.
_SLIGHT_RAD, _LONGEST_RAD = 0.02, 0.6


class _Trial(NamedTuple):
    down: Floats
    fit: Estimate
    errors: Floats
    """The mean log of each unit's held-out error, which no outlier sways."""

    def beats(self, other: "_Trial") -> bool:
        gains = other.errors - self.errors
        return bool(gains.mean() > _SIGMAS * gains.std(ddof=1) / np.sqrt(len(gains)))


def with_gravity(
    rows: Stack, terms: Sequence[Term], flaws: Sequence[type[Flaw]], units: Ints
) -> tuple[Stack, list[str]]:
    """Return the rows with the direction of gravity that predicts them best.

    That is the given one, unless an axis of the chain's start is clearly better, or a slant is
    clearly better than both. A note then says so.
    """
    if Compliance not in flaws:
        return rows, []
    tried = np.arange(len(units)) % (1 + len(units) // _MOST_ROWS) == 0
    some, unit = rows.only(tried), np.unique(units[tried], return_inverse=True)[1]

    def trial(down: Floats, start: Stack = some) -> _Trial:
        fit = fit_flaws(_pulled(some, down).blocks, terms, flaws, start.values)
        lengths = np.hypot(norm(fit.held_out(unit % FOLDS)[0]), fit.model.block.noise_floor[0])
        return _Trial(down, fit, np.bincount(unit, np.log(lengths)) / np.bincount(unit))

    arm = rows.first.arm
    given = trial(arm.limbs.down(arm.limb))
    axes = [trial(axis) for axis in np.eye(3) if abs(axis @ given.down) < np.cos(_SLIGHT_RAD)]
    slanted = on_axis = min([given, *axes], key=lambda each: each.errors.mean())
    for _ in range(_MOST_STEPS):
        if (down := _towards_best(slanted)) is None:
            break
        slanted = trial(down, slanted.fit.stack)
    best = on_axis if on_axis.beats(given) else given
    best = slanted if slanted.beats(best) and slanted.beats(on_axis) else best
    if best is given:
        return rows, []
    # The opposite direction fits as well, with joints that rise under their load.
    yields = sum(
        v.sum() for term, v in best.fit.stack.values.items() if isinstance(term, Compliance)
    )
    down, axis = best.down * (1 if yields > 0 else -1) + 0.0, int(np.argmax(np.abs(best.down)))
    along = remark("along_axis", axis="xyz"[axis], plus=down[axis] > 0)
    if best is not on_axis:
        along = remark("along_slant", parts=[f"{each:.2f}" for each in down])
    return _pulled(rows, down), [remark("gravity", along=along, link=arm.chain.target)]


def _towards_best(trial: _Trial) -> Floats | None:
    """Return the direction after one Gauss-Newton step, unless that step is slight or unsure."""
    fit, system = trial.fit, trial.fit.system
    across = np.linalg.svd(trial.down[None])[2][1:]
    moved = [_pulled(fit.stack, trial.down + _SLIGHT_RAD * each).residuals for each in across]
    J = np.stack([each - fit.stack.residuals for each in moved], axis=-1) / _SLIGHT_RAD
    # What is left of the slant's effect once the other values have made up for what they can.
    J = system.whitened(J)
    left = J + system.J @ fit.response(J)
    H = np.einsum("kn,knia,knib->ab", system.W, J, left)
    step = newton_step(H, np.einsum("kn,knia,kni->a", system.W, J, system.r))
    if norm(step @ across) < _SLIGHT_RAD or step @ H @ step < _SIGMAS**2:
        return None
    down = trial.down + step @ across * min(1.0, _LONGEST_RAD / float(norm(step @ across)))
    return np.asarray(down / norm(down))


def _pulled(rows: Stack, down: Floats) -> Stack:
    link = rows.first.arm.chain.target
    arms = (
        replace(m.arm, found_down=tuple(direction_in(m.arm.chain, down, link).tolist()))
        for m in rows.models
    )
    blocks = [replace(block, arm=arm) for block, arm in zip(rows.blocks, arms, strict=True)]
    return Stack.of(blocks, rows.values)
