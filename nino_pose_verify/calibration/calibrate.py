"""A calibration from start to finish."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nino_pose_verify.calibration import uncertainty
from nino_pose_verify.calibration.flaws import with_flaws
from nino_pose_verify.calibration.frames_alone import FramesAlone, unkept
from nino_pose_verify.calibration.levelling import excess_rad, levelled
from nino_pose_verify.calibration.pairs import Pairs
from nino_pose_verify.data.calibration_results import (
    CalibrationResult,
    FitErrors,
    Fold,
    as_setting,
)
from nino_pose_verify.data.frames import calibrated_for
from nino_pose_verify.data.spread import spread_settings
from nino_pose_verify.data.summary import FitSamples
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.terms import DELAY, MOUNT, ORIGIN, Term
from nino_pose_verify.estimation.terms.clock import with_early_mark
from nino_pose_verify.estimation.terms.frames import MOUNT_TURN
from nino_pose_verify.geometry.arrays import NS_PER_S, to_ns
from nino_pose_verify.pipeline.marks import marks_of
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.claims import early_sentence, seeming_early_s
from nino_pose_verify.verdict.tilt import robots_tilt, tilt_note
from nino_pose_verify.verdict.uncertainty.noise import Noise
from nino_pose_verify.verdict.uncertainty.region import region_of

_DECIMALS = (7, 10)


def fit_calibration(
    segment: Segment, settings: Settings, keep: Collection[str] = ()
) -> CalibrationResult:
    """Fit the frames and the delay, except those named in ``keep``.

    Raises `CannotFitError`, with the motion to add, if the recording cannot support the fit.
    """
    keep = {*keep, "gripper_in_body"} if segment.reported_is_point else keep
    terms, given = unkept(keep, settings)
    alone = FramesAlone.of(Pairs.of(segment, given, terms), terms)
    estimate, chain = alone.estimate, "none"
    if alone.terms and not alone.is_poor(estimate.model):
        estimate, chain = with_flaws(estimate, segment)
    return calibration_of(alone, estimate, chain, [segment], keep)


def calibration_of(
    alone: FramesAlone,
    estimate: Estimate,
    chain: str,
    segments: Sequence[Segment],
    keep: Collection[str],
) -> CalibrationResult:
    """Return the frames of an estimate that goes on from ``alone``, with what stays unknown."""
    terms, blocks, first = alone.terms, alone.blocks, alone.estimate.model
    frames, segment = [term for term in terms if term.is_frame], segments[0]
    observations, given = alone.pairs.observations, alone.pairs.observations.settings
    fits_delay, other_clock = alone.pairs.fits_delay, alone.pairs.other_clock
    every = replace(observations, frames=first.observations.frames)
    whole = ErrorModel(every, first.values)
    whole = whole.only(whole.known)
    fold_of = blocks.fold_of(whole.stamps_ns)
    noise = Noise.of(whole.stamps_ns, *whole.at_tool)

    def held_out(fits: Sequence[ErrorModel]) -> list[ErrorModel]:
        values = [{term: fit.values[term] for term in terms} for fit in fits]
        return [whole.only(fold_of == i).having(v) for i, v in enumerate(values)]

    final, is_levelled = estimate.model, chain == "none" and excess_rad(first).any()
    if chain == "none":
        final, *fold_fits = map(levelled, (final, *alone.folds))
    else:
        fitted_fold = blocks.fold_of(estimate.model.stamps_ns)
        fold_fits = [estimate.without(fitted_fold == i) for i in range(blocks.folds)]
    covariance = uncertainty.covariance(estimate, given, noise)
    record = spread_settings(covariance) | _sources(given, frames)
    record["calibrated_for"] = calibrated_for(
        given, segment.mocap.name, "" if segment.base is None else segment.base.name
    )
    if frames:
        record |= {"calibration_chain": chain, "calibration_region": region_of(whole.X_WG)}
        record |= {"calibration_source": "fitted", "calibration_marks": marks_of(segments)}
    given, notes = uncertainty.with_noise(given, noise, estimate)
    fitted, *of_folds = (
        _with_fit(given, fit, other_clock).replace(**record) for fit in (final, *fold_fits)
    )

    notes += _suspicions(fitted, first, estimate.model, fits_delay)
    if given.mocap_clock_offset_s and fits_delay and not other_clock:
        notes.append(
            "The delay is what the given mocap_clock_offset_s leaves over, and is only as right "
            "as that."
        )
    if not (fits_delay or observations.is_posture_table or "mocap_delay_s" in keep):
        notes.append(
            "The two motions agree at no time offset, so the stamps are taken as they are. "
            "Check that the recordings are of one run."
        )
    expected, errors = held_out(fold_fits), np.full(whole.errors.shape, np.nan)
    for i, model in enumerate(expected):
        errors[:, fold_of == i] = model.errors
    return CalibrationResult(
        settings=fitted,
        uncertainty=uncertainty.of_values(covariance, estimate.model, other_clock),
        pairs=len(whole.observations),
        residual=_statistics([whole]),
        held_out=_statistics(held_out(alone.folds)),
        poor_fit=alone.is_poor(estimate.model),
        folds=tuple(Fold(each, blocks, i) for i, each in enumerate(of_folds)),
        notes=tuple(notes),
        robot_error=_statistics(expected) if chain != "none" or is_levelled else None,
        per_sample=FitSamples.of(whole.at_tool[0].position_m, errors),
    )


def _suspicions(
    fitted: Settings, alone: ErrorModel, fit: ErrorModel, fits_delay: bool
) -> list[str]:
    """Say which of the values look like a fault of the robot."""
    said = [robots_tilt(alone.X_WM)] * bool(excess_rad(alone).any())
    if fit.observations.arm:
        said += tilt_note(fitted, fit.arm.chain, fit.arm.q[0], fit.arm.poses(slice(1))[0])
    if fits_delay and (early_s := seeming_early_s(fitted, is_fitted=True, one_recording=False)):
        said.append(early_sentence(early_s))
    return said


def _sources(given: Settings, frames: Collection[Term]) -> dict[str, Any]:
    origin, mount = given.frame_sources.values()
    mount = "pivoted_and_fitted" if MOUNT_TURN in frames else mount
    return {
        "mocap_in_reference_source": "fitted" if ORIGIN in frames else origin,
        "gripper_in_body_source": "fitted" if MOUNT in frames else mount,
    }


def _with_fit(settings: Settings, fit: ErrorModel, other_clock: bool) -> Settings:
    if ORIGIN in fit.values:
        settings = settings.replace(mocap_in_reference=as_setting(fit.X_WM, *_DECIMALS))
    if MOUNT in fit.values or MOUNT_TURN in fit.values:
        settings = settings.replace(gripper_in_body=as_setting(fit.X_GB.inverse(), *_DECIMALS))
    if other_clock:
        rest_ns = fit.offset_ns - to_ns(settings.mocap_delay_s)
        offset = {"mocap_clock_offset_s": rest_ns / NS_PER_S}
        return settings.replace(**with_early_mark(settings, offset))
    if DELAY in fit.values:
        rest_ns = fit.offset_ns - to_ns(settings.mocap_clock_offset_s)
        return settings.replace(mocap_delay_s=round(rest_ns / NS_PER_S, 6))
    return settings


def _statistics(models: Sequence[ErrorModel]) -> FitErrors:
    return FitErrors.of(np.hstack([model.errors[:, model.known] for model in models]))
