"""A calibration from start to finish."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nino_pose_verify.calibration import uncertainty
from nino_pose_verify.calibration.flaws import with_flaws
from nino_pose_verify.calibration.support import fit_shortfall, motion_shortfall
from nino_pose_verify.data.calibration_results import (
    Blocks,
    CalibrationResult,
    FitErrors,
    Fold,
    as_setting,
)
from nino_pose_verify.data.frames import calibrated_for, given_offset_ns
from nino_pose_verify.data.results import ErrorStatistics
from nino_pose_verify.data.spread import spread_settings
from nino_pose_verify.errors import CannotFitError, InputError, did_you_mean
from nino_pose_verify.estimation.cross_validation import blocks_of
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.estimation.terms import DELAY, FRAMES, MOUNT, ORIGIN, Term
from nino_pose_verify.estimation.terms.clock import LONGEST_DELAY_S
from nino_pose_verify.estimation.terms.frames import MOUNT_TURN
from nino_pose_verify.estimation.time_offset.search import LEAST_PAIRS, find_offset_ns
from nino_pose_verify.estimation.time_offset.trials import NoMatchError
from nino_pose_verify.geometry.arrays import NS_PER_S, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.pipeline.marks import marks_of
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import COMPANIONS
from nino_pose_verify.verdict.uncertainty.noise import Noise
from nino_pose_verify.verdict.uncertainty.region import region_of

KEEPABLE = tuple(COMPANIONS)

#: If a given clock offset leaves more than this, it was only a rough one.
_LONGEST_REMAINDER_NS = NS_PER_S // 4
#: A frame is kept so that the robot's errors stay in sight, and they must not count as a poor fit.
_KEPT_FRAME_ALLOWANCE = 4.0
_MOST_OBSERVATIONS = 6000
_DECIMALS = (7, 10)
_LEAST_POSTURES, _LEAST_POINTS = 4, 6
#: Shorter blocks are tried if a long one holds all of some motion that the fit needs.
_BLOCK_COUNTS, _FOLD_LENIENCY = (10, 20, 40), 2.0


def fit_calibration(
    segment: Segment, settings: Settings, keep: Collection[str] = ()
) -> CalibrationResult:
    """Fit the frames and the delay, except those named in ``keep``.

    Raises `CannotFitError`, with the motion to add, if the recording cannot support the fit.
    """
    terms = _unkept(keep, settings)
    frames = [term for term in terms if term.is_frame]
    # What the user gave may hold what no recording shows. So may a fit that is partly kept.
    given = settings.with_own_uncertainty() if frames == [*FRAMES] else settings
    observations, fits_delay, other_clock = _paired(segment, given, terms)
    terms = [*frames, DELAY] if fits_delay else frames
    alone = _fit(observations, terms)
    blocks, alone_folds = _fit_folds(alone.model, terms)
    poor_fit = alone.model.is_poor(1.0 if frames == [*FRAMES] else _KEPT_FRAME_ALLOWANCE)

    every = replace(observations, frames=alone.model.observations.frames)
    whole = ErrorModel(every, alone.model.values)
    whole = whole.only(whole.known)
    fold_of = blocks.fold_of(whole.stamps_ns)
    noise = Noise.of(whole.stamps_ns, *whole.at_tool)

    def held_out(fits: Sequence[ErrorModel]) -> FitErrors:
        values = [{term: fit.values[term] for term in terms} for fit in fits]
        return _statistics([whole.only(fold_of == i).having(v) for i, v in enumerate(values)])

    estimate, chain = (alone, "none") if poor_fit or not terms else with_flaws(alone, segment)
    fold_fits = alone_folds
    if chain != "none":
        fitted_fold = blocks.fold_of(estimate.model.stamps_ns)
        fold_fits = [estimate.without(fitted_fold == i) for i in range(blocks.folds)]
    covariance = uncertainty.covariance(estimate, given, noise)
    record = spread_settings(covariance) | _sources(given, frames)
    record["calibrated_for"] = calibrated_for(
        given, segment.mocap.name, "" if segment.base is None else segment.base.name
    )
    if frames:
        record |= {"calibration_chain": chain, "calibration_region": region_of(whole.X_WG)}
        record |= {"calibration_source": "fitted", "calibration_marks": marks_of(segment)}
    given, notes = uncertainty.with_noise(given, noise, estimate)
    fitted, *of_folds = (
        _with_fit(given, fit, other_clock).replace(**record) for fit in (estimate.model, *fold_fits)
    )

    if given.mocap_clock_offset_s and fits_delay and not other_clock:
        notes.append(
            "The delay is what the given mocap_clock_offset_s leaves over, and is only as right "
            "as that."
        )
    if not (fits_delay or segment.is_posture_table or "mocap_delay_s" in keep):
        notes.append(
            "The two motions agree at no time offset, so the stamps are taken as they are. "
            "Check that the recordings are of one run."
        )
    return CalibrationResult(
        settings=fitted,
        uncertainty=uncertainty.of_values(covariance, estimate.model, other_clock),
        pairs=len(whole.observations),
        residual=_statistics([whole]),
        held_out=held_out(alone_folds),
        poor_fit=poor_fit,
        folds=tuple(Fold(each, blocks, i) for i, each in enumerate(of_folds)),
        notes=tuple(notes),
        robot_error=None if chain == "none" else held_out(fold_fits),
    )


def _unkept(keep: Collection[str], settings: Settings) -> list[Term]:
    for name in keep:
        if name not in KEEPABLE:
            raise InputError(
                f"{name!r} cannot be kept{did_you_mean(name, KEEPABLE)}. "
                f"Choose from {', '.join(KEEPABLE)}."
            )
    terms: dict[str, Term] = dict(zip(KEEPABLE, (*FRAMES, DELAY), strict=True))
    if "gripper_in_body" in keep and settings.gripper_in_body_source == "pivoted":
        terms["its rotation"] = MOUNT_TURN
    return [term for name, term in terms.items() if name not in keep]


def _sources(given: Settings, frames: Collection[Term]) -> dict[str, Any]:
    origin, mount = given.frame_sources.values()
    mount = "pivoted_and_fitted" if MOUNT_TURN in frames else mount
    return {
        "mocap_in_reference_source": "fitted" if ORIGIN in frames else origin,
        "gripper_in_body_source": "fitted" if MOUNT in frames else mount,
    }


def _paired(
    segment: Segment, settings: Settings, terms: Sequence[Term]
) -> tuple[Observations, bool, bool]:
    """Return observations near the right offset, whether to fit that, and if the clocks differ."""
    if segment.is_posture_table:
        return Observations.of(segment, settings, 0), False, False
    given_ns, fits_delay = given_offset_ns(settings), DELAY in terms
    marker = segment.marker(settings)
    try:
        offset_ns = find_offset_ns(segment, settings, marker)
    except CannotFitError as error:
        observations = Observations.of(segment, settings, given_ns)
        if len(observations) >= LEAST_PAIRS and (isinstance(error, NoMatchError) or not fits_delay):
            return observations, False, False
        if ORIGIN in terms and MOUNT in terms:
            _refuse(motion_shortfall(segment.robot, position_only=False))
        raise
    clock_ns = to_ns(settings.mocap_clock_offset_s)
    longest_ns = _LONGEST_REMAINDER_NS if clock_ns else to_ns(LONGEST_DELAY_S)
    other_clock = abs(offset_ns - clock_ns) > longest_ns
    fits_delay |= other_clock
    observations = Observations.of(segment, settings, offset_ns if fits_delay else given_ns)
    return observations, fits_delay, other_clock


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
    _refuse(fit_shortfall(fit, terms))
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


def _refuse(shortfall: str) -> None:
    if shortfall:
        raise CannotFitError(shortfall) from None


def _with_fit(settings: Settings, fit: ErrorModel, other_clock: bool) -> Settings:
    if ORIGIN in fit.values:
        settings = settings.replace(mocap_in_reference=as_setting(fit.X_WM, *_DECIMALS))
    if MOUNT in fit.values or MOUNT_TURN in fit.values:
        settings = settings.replace(gripper_in_body=as_setting(fit.X_GB.inverse(), *_DECIMALS))
    if other_clock:
        rest_ns = fit.offset_ns - to_ns(settings.mocap_delay_s)
        return settings.replace(mocap_clock_offset_s=rest_ns / NS_PER_S)
    if DELAY in fit.values:
        rest_ns = fit.offset_ns - to_ns(settings.mocap_clock_offset_s)
        return settings.replace(mocap_delay_s=round(rest_ns / NS_PER_S, 6))
    return settings


def _statistics(models: Sequence[ErrorModel]) -> FitErrors:
    errors = np.hstack([model.errors[:, model.known] for model in models])
    position, *orientation = map(ErrorStatistics.of, errors)
    assert position is not None
    return FitErrors(position, orientation[0] if orientation else None)
