"""The frames and the delay, fitted as if the robot were perfect. Every fit starts here.

Such frames bend to cancel the robot's error. So their residual, which most other tools report, is
the least that any frames can leave, and is no measure of the robot.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.calibration.support import LEAST_POINTS, LEAST_POSTURES, fit_shortfall
from nino_pose_verify.calibration.takes import Take
from nino_pose_verify.data.calibration_results import Stretches
from nino_pose_verify.errors import CannotFitError, InputError, did_you_mean
from nino_pose_verify.estimation.error_model import GROSS_ERROR, ErrorModel
from nino_pose_verify.estimation.folds import stretches_of
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.outliers import outlier_limit
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.stack import Stack, Values
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.estimation.terms import DELAY, FRAMES, MOUNT, ORIGIN, Term
from nino_pose_verify.estimation.terms.clock import Delay
from nino_pose_verify.estimation.terms.frames import MOUNT_TURN, Move
from nino_pose_verify.estimation.terms.lens import Lens
from nino_pose_verify.geometry.arrays import Floats, Ints, runs
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import COMPANIONS

KEEPABLE = tuple(COMPANIONS)

#: A frame is kept so that the robot's errors stay in sight, and they must not count as a poor fit.
_KEPT_FRAME_ALLOWANCE = 4.0
#: Mocap mistakes a marker for no longer than this, and few people mistype more rows in a row.
_SCATTERED_S, _SCATTERED_ROWS = 1.0, 3
#: This bounds the time. Mocap's noise is averaged away long before.
_MOST_OBSERVATIONS = 6000
#: Shorter stretches are tried if a long one holds all of some motion that the fit needs.
_STRETCH_COUNTS, _FOLD_LENIENCY = (10, 20, 40), 2.0


@dataclass(frozen=True)
class FramesAlone:
    """A fit of the terms that are not kept, and the same without each fold."""

    takes: Sequence[Take]
    estimate: Estimate
    stretches: list[Stretches]
    """Those of each take."""
    folds: list[Values]

    @classmethod
    def of(cls, takes: Sequence[Take], unkept_terms: Sequence[Term]) -> FramesAlone:
        """Raises `CannotFitError`, with the motion to add, if the takes cannot support the fit."""
        delays = Delay.shared_by([take.observations for take in takes if take.fits_delay])
        moves = Move.shared_by([take.observations for take in takes])
        # Of recordings that have all been moved, one has to carry the origin.
        moves = moves[all(t.observations.names.place for t in takes) and ORIGIN in unkept_terms :]
        terms = [term for term in unkept_terms if term.is_frame] + moves + delays
        # Beside a frame that is kept, a lens could hide what that frame is there to show.
        if set(FRAMES) <= set(terms):
            terms += Lens.shared_by([take.observations for take in takes])
        estimate = fit_alone([take.observations for take in takes], terms)
        return cls(takes, estimate, *_fit_folds(estimate.stack, terms))

    @property
    def terms(self) -> list[Term]:
        """Those that are fitted."""
        return self.estimate.terms

    def own(self, values: Values) -> Values:
        """Return the values of these terms alone, from a fit that may have more."""
        return {term: values[term] for term in self.terms}

    def is_poor(self, fit: Stack) -> bool:
        """Return whether this fit, or one that goes on from it, leaves too much of the motion."""
        own = Stack(tuple(model for model in fit.models if not model.block.names.mount))
        return own.as_one.is_poor(self._allowance)

    @property
    def is_gross(self) -> bool:
        """Whether these frames leave errors that no sound robot has, beside scattered outliers."""
        usual = np.hstack([_without_scattered(model) for model in self.estimate.stack.models])
        limits = self._allowance * np.array(GROSS_ERROR[: len(usual)])
        return bool(np.any(np.sqrt(np.mean(usual**2, axis=1)) > limits))

    @property
    def _allowance(self) -> float:
        return 1.0 if set(FRAMES) <= set(self.terms) else _KEPT_FRAME_ALLOWANCE


def _without_scattered(model: ErrorModel) -> Floats:
    """Return the errors (1 or 2, m), less the outliers that do not last as a robot's fault does."""
    errors, given = model.errors[:, model.known], model.observations
    far = np.any(errors > outlier_limit(errors), axis=0)
    elapsed_s = given.elapsed_s[model.known]
    for start, end in zip(*runs(far), strict=True):
        is_brief = given.in_time and elapsed_s[end - 1] - elapsed_s[start] <= _SCATTERED_S
        far[start:end] = is_brief or end - start <= _SCATTERED_ROWS
    return np.asarray(errors[:, ~far])


def unkept(keep: Collection[str], settings: Settings) -> tuple[list[Term], Settings]:
    """Return the terms to fit, and the settings to start from."""
    for name in keep:
        if name not in KEEPABLE:
            raise InputError(
                f"{name!r} cannot be kept{did_you_mean(name, KEEPABLE)}. "
                f"Choose from {', '.join(KEEPABLE)}."
            )
    terms: dict[str, Term] = dict(zip(KEEPABLE, (*FRAMES, DELAY), strict=True))
    if "gripper_in_body" in keep and settings.calibration.mount.source == "pivoted":
        terms["its rotation"] = MOUNT_TURN
    fitted = [term for name, term in terms.items() if name not in keep]
    # What the user gave may hold what no recording shows. So may a fit that is partly kept.
    return fitted, settings.with_own_uncertainty() if set(FRAMES) <= set(fitted) else settings


def fit_alone(blocks: Sequence[Observations], terms: Sequence[Term]) -> Estimate:
    """Fit frames and delays from no guess. Raises `CannotFitError`, with the motion to add."""
    if MOUNT_TURN in terms:
        blocks = _roughly_turned(blocks, terms)
    frames, count = [term for term in terms if term.is_frame], sum(map(len, blocks))
    least = LEAST_POSTURES if blocks[0].has_orientation or len(frames) < 2 else LEAST_POINTS
    if count < least:
        raise CannotFitError(
            f"a fit needs {least} measured poses and has {count}. Record 10 or more "
            "postures, with the gripper turned about two different axes."
        )
    some = [block.thinned(_MOST_OBSERVATIONS // len(blocks)) for block in blocks]
    if MOUNT in terms:  # So that a lone marker's mount is a pure shift.
        some = _mounted(some, Pose())
    start = closed_form(Stack.of(some).as_one, terms)
    # The search for the offset saw past any gross mistake. A poor fit would only spoil its result.
    fit = solve(some, frames if start.is_poor() else terms, start.values)
    if shortfall := fit_shortfall(fit.stack, terms):
        raise CannotFitError(shortfall)
    return fit if fit.terms == terms else solve(some, terms, fit.stack.values, most_steps=0)


def _roughly_turned(blocks: Sequence[Observations], terms: Sequence[Term]) -> list[Observations]:
    """Return the blocks with a fitted rotation of the mount about the given tool centre."""
    if not blocks[0].has_orientation:
        raise InputError(
            "gripper_in_body comes from pivoting a rigid body, but only positions are "
            "measured here. Track the whole body, or leave out --keep gripper_in_body."
        )
    free = fit_alone(blocks, [MOUNT if term == MOUNT_TURN else term for term in terms]).model
    given = blocks[0].frames
    turned = free.X_GB.inverse() @ given.X_GT
    X_BT = Pose((given.X_BG @ given.X_GT).position_m, turned.quaternion_xyzw)
    return _mounted(blocks, X_BT @ given.X_GT.inverse())


def _mounted(blocks: Sequence[Observations], X_BG: Pose) -> list[Observations]:
    return [replace(block, frames=replace(block.frames, X_BG=X_BG)) for block in blocks]


def folds_in(stack: Stack, stretches: Sequence[Stretches]) -> Ints:
    """Return the fold of each row, given the stretches of each recording."""
    return np.concatenate([stretches[m.block.recording].fold_of(m.stamps_ns) for m in stack.models])


def _fit_folds(fit: Stack, terms: Sequence[Term]) -> tuple[list[Stretches], list[Values]]:
    """Return each block's stretches, and for each fold the fit to the observations outside it."""
    for count in _STRETCH_COUNTS:
        stretches = [stretches_of(model.observations, count) for model in fit.models]
        fold_of = folds_in(fit, stretches)
        rests = [fit.only(fold_of != i) for i in range(max(each.folds for each in stretches))]
        if not any(fit_shortfall(rest, terms, _FOLD_LENIENCY) for rest in rests):
            return stretches, [solve(rest.blocks, terms, fit.values).model.values for rest in rests]
    raise CannotFitError(
        "the fit rests on a single posture or moment, so nothing is left to check it against. "
        "Add more postures, with the gripper turned about two different axes."
    )
