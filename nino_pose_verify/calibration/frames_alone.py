"""The frames and the delay, fitted as if the robot were perfect. Every fit starts here."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from nino_pose_verify.calibration.pairs import Pairs
from nino_pose_verify.calibration.support import fit_shortfall
from nino_pose_verify.data.calibration_results import (
    Blocks,
)
from nino_pose_verify.errors import CannotFitError, InputError, did_you_mean
from nino_pose_verify.estimation.cross_validation import blocks_of
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.estimation.terms import DELAY, FRAMES, MOUNT, Term
from nino_pose_verify.estimation.terms.frames import MOUNT_TURN
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import COMPANIONS

KEEPABLE = tuple(COMPANIONS)

#: A frame is kept so that the robot's errors stay in sight, and they must not count as a poor fit.
_KEPT_FRAME_ALLOWANCE = 4.0
_MOST_OBSERVATIONS = 6000
_LEAST_POSTURES, _LEAST_POINTS = 4, 6
#: Shorter blocks are tried if a long one holds all of some motion that the fit needs.
_BLOCK_COUNTS, _FOLD_LENIENCY = (10, 20, 40), 2.0


@dataclass(frozen=True)
class FramesAlone:
    """A fit of the terms that are not kept, and the same without each fold."""

    pairs: Pairs
    estimate: Estimate
    blocks: Blocks
    folds: list[ErrorModel]

    @classmethod
    def of(cls, pairs: Pairs, unkept_terms: Sequence[Term]) -> FramesAlone:
        """Raises `CannotFitError`, with the motion to add, if the pairs cannot support the fit."""
        terms = [term for term in unkept_terms if term.is_frame] + [DELAY] * pairs.fits_delay
        estimate = _fit(pairs.observations, terms)
        return cls(pairs, estimate, *_fit_folds(estimate.model, terms))

    @property
    def terms(self) -> list[Term]:
        """Those that are fitted."""
        return list(self.estimate.system.columns)

    def is_poor(self, fit: ErrorModel) -> bool:
        """Return whether this fit, or one that goes on from it, leaves too much of the motion."""
        return fit.is_poor(1.0 if set(FRAMES) <= set(self.terms) else _KEPT_FRAME_ALLOWANCE)


def unkept(keep: Collection[str], settings: Settings) -> tuple[list[Term], Settings]:
    """Return the terms to fit, and the settings to start from."""
    for name in keep:
        if name not in KEEPABLE:
            raise InputError(
                f"{name!r} cannot be kept{did_you_mean(name, KEEPABLE)}. "
                f"Choose from {', '.join(KEEPABLE)}."
            )
    terms: dict[str, Term] = dict(zip(KEEPABLE, (*FRAMES, DELAY), strict=True))
    if "gripper_in_body" in keep and settings.gripper_in_body_source == "pivoted":
        terms["its rotation"] = MOUNT_TURN
    fitted = [term for name, term in terms.items() if name not in keep]
    # What the user gave may hold what no recording shows. So may a fit that is partly kept.
    return fitted, settings.with_own_uncertainty() if set(FRAMES) <= set(fitted) else settings


def _fit(observations: Observations, terms: Sequence[Term]) -> Estimate:
    if MOUNT_TURN in terms:
        observations = _roughly_turned(observations, terms)
    frames = [term for term in terms if term.is_frame]
    least = _LEAST_POSTURES if observations.has_orientation or len(frames) < 2 else _LEAST_POINTS
    if len(observations) < least:
        raise CannotFitError(
            f"a fit needs {least} measured poses and has {len(observations)}. Record 10 or more "
            "postures, with the gripper turned about two different axes."
        )
    some = observations.thinned(_MOST_OBSERVATIONS)
    if MOUNT in terms:  # So that a lone marker's mount is a pure shift.
        some = replace(some, frames=replace(some.frames, X_BG=Pose()))
    start = closed_form(ErrorModel(some), terms)
    # The search for the offset saw past any gross mistake. A poor fit would only spoil its result.
    fit = solve(some, frames if start.is_poor() else terms, start.values).model
    if shortfall := fit_shortfall(fit, terms):
        raise CannotFitError(shortfall)
    return solve(some, terms, fit.values, most_steps=0)


def _roughly_turned(observations: Observations, terms: Sequence[Term]) -> Observations:
    """Return the observations with a fitted rotation of the mount about the given tool centre."""
    if not observations.has_orientation:
        raise InputError(
            "gripper_in_body comes from pivoting a rigid body, but this mocap gives positions "
            "only. Track the whole body, or leave out --keep gripper_in_body."
        )
    free = _fit(observations, [MOUNT if term == MOUNT_TURN else term for term in terms]).model
    given = observations.frames
    turned = free.X_GB.inverse() @ given.X_GT
    X_BT = Pose((given.X_BG @ given.X_GT).position_m, turned.quaternion_xyzw)
    return replace(observations, frames=replace(given, X_BG=X_BT @ given.X_GT.inverse()))


def _fit_folds(fit: ErrorModel, terms: Sequence[Term]) -> tuple[Blocks, list[ErrorModel]]:
    """Return the blocks, and for each fold the fit to the observations outside it."""
    for count in _BLOCK_COUNTS:
        blocks = blocks_of(fit.observations, count)
        rests = [fit.only(blocks.fold_of(fit.stamps_ns) != i) for i in range(blocks.folds)]
        if not any(fit_shortfall(rest, terms, _FOLD_LENIENCY) for rest in rests):
            return blocks, [solve(rest.observations, terms, fit.values).model for rest in rests]
    raise CannotFitError(
        "the fit rests on a single posture or moment, so nothing is left to check it against. "
        "Add more postures, with the gripper turned about two different axes."
    )
