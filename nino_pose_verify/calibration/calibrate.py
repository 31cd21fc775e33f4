"""A calibration from start to finish."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration import uncertainty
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
from nino_pose_verify.errors import CannotFitError, InputError, did_you_mean
from nino_pose_verify.estimation.cross_validation import blocks_of
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.estimation.terms import DELAY, FRAMES, MOUNT, ORIGIN, Term
from nino_pose_verify.estimation.terms.clock import LONGEST_DELAY_S
from nino_pose_verify.estimation.time_offset.search import LEAST_PAIRS, find_offset_ns
from nino_pose_verify.estimation.time_offset.trials import NoMatchError
from nino_pose_verify.geometry.arrays import NS_PER_S, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings

KEEPABLE = ("mocap_in_reference", "gripper_in_body", "mocap_delay_s")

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
    frames = [term for term in _unkept(keep) if term.is_frame]
    # What the user gave may hold what no recording shows. So may a fit that is partly kept.
    given = settings.with_own_uncertainty() if len(frames) == 2 else settings
    observations, fits_delay, other_clock = _paired(segment, given, _unkept(keep))
    terms = [*frames, DELAY] if fits_delay else frames
    estimate = _fit(observations, terms)
    fit = estimate.model
    blocks, fold_fits = _fit_folds(fit, terms)

    whole = ErrorModel(replace(observations, frames=fit.observations.frames), fit.values)
    whole = whole.only(whole.known)
    residual, noise = _statistics([whole]), uncertainty.mocap_noise(whole)
    base_body = "" if segment.base is None else segment.base.name
    fitted = given.replace(
        calibration_source="fitted" if frames else given.calibration_source,
        calibrated_for=calibrated_for(given, segment.mocap.name, base_body),
    ).with_fitted_uncertainty(*uncertainty.of_measurement(estimate, noise, residual))

    notes = []
    if not (fits_delay or segment.is_posture_table or "mocap_delay_s" in keep):
        notes.append(
            "The two motions agree at no time offset, so the stamps are taken as they are. "
            "Check that the recordings are of one run."
        )
    if given.mocap_clock_offset_s and fits_delay and not other_clock:
        notes.append(
            "The delay is what the given mocap_clock_offset_s leaves over, and is only as right "
            "as that."
        )
    if noise is None and not given.position_uncertainty_m:
        notes.append(
            "No posture is measured several times in a row, so the uncertainty leaves out the "
            "instrument's noise. Give that as position_uncertainty_m."
        )
    fold_of = blocks.fold_of(whole.stamps_ns)
    unseen = [whole.only(fold_of == i).having(f.values) for i, f in enumerate(fold_fits)]
    folds = [Fold(_with_fit(fitted, f, other_clock), blocks, i) for i, f in enumerate(fold_fits)]
    return CalibrationResult(
        settings=_with_fit(fitted, fit, other_clock),
        uncertainty=uncertainty.of_values(estimate, other_clock),
        pairs=len(whole.observations),
        residual=residual,
        held_out=_statistics(unseen),
        poor_fit=fit.is_poor(1.0 if len(frames) == 2 else _KEPT_FRAME_ALLOWANCE),
        folds=tuple(folds),
        notes=tuple(notes),
    )


def _unkept(keep: Collection[str]) -> list[Term]:
    for name in keep:
        if name not in KEEPABLE:
            raise InputError(
                f"{name!r} cannot be kept{did_you_mean(name, KEEPABLE)}. "
                f"Choose from {', '.join(KEEPABLE)}."
            )
    return [term for name, term in zip(KEEPABLE, (*FRAMES, DELAY), strict=True) if name not in keep]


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
    if MOUNT in fit.values:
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
