"""A calibration from start to finish."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nino_pose_verify.calibration import uncertainty
from nino_pose_verify.calibration.flaws import MOST_OBSERVATIONS, fit_flaws, with_arm
from nino_pose_verify.calibration.frames_alone import FramesAlone, folds_in, unkept
from nino_pose_verify.calibration.levelling import excess_rad, levelled
from nino_pose_verify.calibration.quoting import comparer, pooled, unseen_rows
from nino_pose_verify.calibration.takes import Take
from nino_pose_verify.calibration.together import Together, with_limbs
from nino_pose_verify.data.calibration_results import (
    CalibrationResult,
    CalibrationUncertainty,
    FitErrors,
    Fold,
    as_setting,
)
from nino_pose_verify.data.frames import calibrated_for
from nino_pose_verify.data.results import ErrorStatistics
from nino_pose_verify.data.spread import spread_settings
from nino_pose_verify.data.summary import FitSamples
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.stack import Stack, Values
from nino_pose_verify.estimation.terms import DELAY, FLAWS, MOUNT, ORIGIN, Term
from nino_pose_verify.estimation.terms.clock import with_early_mark
from nino_pose_verify.estimation.terms.frames import MOUNT_TURN
from nino_pose_verify.geometry.arrays import NS_PER_S, to_ns
from nino_pose_verify.pipeline.marks import marks_of
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.claims import seeming_early_s
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.verdict.tilt import robots_tilt, tilt_note
from nino_pose_verify.verdict.uncertainty.camera import focus_notes
from nino_pose_verify.verdict.uncertainty.noise import Noise
from nino_pose_verify.verdict.uncertainty.region import region_of

#: Of metres and of a quaternion: far finer than any instrument.
_DECIMALS = (7, 10)


@dataclass(frozen=True)
class FittedFrames:
    """A calibration whose errors are yet to be judged."""

    alone: FramesAlone
    settings: Settings
    """The given ones, with the fitted values and the measurement's uncertainty."""
    uncertainty: CalibrationUncertainty
    fold_values: Sequence[Values]
    folds: tuple[Fold, ...]
    poor_fit: bool
    shows_robot: bool
    """Whether the frames leave the robot's error in sight, and are not just those that fit best."""
    notes: tuple[str, ...]


def fit_calibration(
    segment: Segment, settings: Settings, keep: Collection[str] = ()
) -> CalibrationResult:
    """Do as `fit_frames` does, and judge the errors."""
    return calibration_of(fit_frames(segment, settings, keep))


def fit_frames(segment: Segment, settings: Settings, keep: Collection[str] = ()) -> FittedFrames:
    """Fit the frames and the delay, except those named in ``keep``.

    Raises `CannotFitError`, with the motion to add, if the recording cannot support the fit.
    """
    return fit_grippers([frames_alone(segment, settings, keep)], keep)[0]


def frames_alone(segment: Segment, settings: Settings, keep: Collection[str]) -> FramesAlone:
    """Return the fit that `fit_grippers` goes on from. Raises as `fit_frames` does."""
    terms, given = unkept(
        {*keep, "gripper_in_body"} if segment.reported_is_point else keep, settings
    )
    return FramesAlone.of([Take.of(segment, given, terms)], terms)


def fit_grippers(alones: Sequence[FramesAlone], keep: Collection[str]) -> list[FittedFrames]:
    """Fit the frames again with the robot's flaws, so that they do not bend to hide those.

    The grippers of one recording share those flaws, and the origin. A poor fit is left by itself.
    """
    sound = [each for each in alones if each.terms and not each.is_poor(each.estimate.stack)]
    fitted = dict(zip(map(id, sound), _together(sound, keep), strict=True))
    return [fitted.get(id(a)) or frames_of(a, a.estimate, "none", keep) for a in alones]


def _together(alones: Sequence[FramesAlone], keep: Collection[str]) -> Iterator[FittedFrames]:
    if not alones:
        return
    together, segments = Together(alones), [each.takes[0].segment for each in alones]
    thinned = (each.estimate.model.observations.thinned(MOST_OBSERVATIONS) for each in alones)
    blocks, chains = zip(*map(with_arm, thinned, segments), strict=True)
    if "none" in chains:
        if len(alones) > 1:
            alones = together.with_one_origin()
        yield from (frames_of(each, each.estimate, "none", keep) for each in alones)
        return
    if {*chains} == {"model"}:
        tracks = [each.feedback for each in segments if each.feedback]
        limbs = [each.chain for each in tracks]
        blocks = tuple(with_limbs(each, i, limbs, tracks) for i, each in enumerate(blocks))
    named = [together.block(*each) for each in enumerate(blocks)]
    fit = fit_flaws(named, together.terms, FLAWS, together.start, "wide")
    for gripper, (alone, chain) in enumerate(zip(alones, chains, strict=True)):
        yield frames_of(
            alone, together.seen_by(gripper, fit, "wide") if gripper else fit, chain, keep
        )


def frames_of(
    alone: FramesAlone,
    estimate: Estimate,
    chain: str,
    keep: Collection[str],
    corrected: Estimate | None = None,
) -> FittedFrames:
    """Return the frames of an estimate that goes on from ``alone``, with what stays unknown.

    If they are for the ``corrected`` robot, the fit of that says what is unknown.
    """
    lead, first, stretches = alone.takes[0], alone.estimate.model, alone.stretches
    frames, segment = (
        [term for term in alone.terms if term in (ORIGIN, MOUNT, MOUNT_TURN)],
        lead.segment,
    )
    given, whole = lead.observations.settings, _whole(alone)
    measured, reported = (X[whole.first.known] for X in whole.first.at_tool)
    noise = Noise.of(whole.first.stamps_ns[whole.first.known], measured, reported)
    if chain == "none":
        final, *fold_values = (levelled(first.having(v)) for v in (first.values, *alone.folds))
    else:
        final, fold_of = estimate.stack.values, folds_in(estimate.stack, stretches)
        fold_values = [estimate.without(fold_of == i).values for i in range(len(alone.folds))]
    fold_values = [alone.own(values) for values in fold_values]

    covariance = uncertainty.covariance(corrected or estimate, given, noise)
    record = spread_settings(covariance) | _sources(given, frames)
    record["calibrated_for"] = calibrated_for(
        given, segment.mocap.name, "" if segment.base is None else segment.base.name
    )
    if frames:
        marks = marks_of([take.segment for take in alone.takes])
        region = region_of(whole.as_one.X_WG[whole.as_one.known])
        record |= {"calibration_chain": chain, "calibration_region": region}
        record |= {"calibration_source": "fitted", "calibration_marks": marks}
    given, notes = uncertainty.with_noise(given, noise, estimate)
    fitted, *of_folds = (
        _with_fit(given, ErrorModel(first.block, values), lead.other_clock).replace(**record)
        for values in (alone.own(final), *fold_values)
    )
    notes += _suspicions(fitted, first, estimate.model, lead.fits_delay)
    if given.mocap_clock_offset_s and lead.fits_delay and not lead.other_clock:
        notes.append(remark("delay_left_over"))
    if not (lead.fits_delay or segment.is_posture_table or "mocap_delay_s" in keep):
        notes.append(remark("no_time_offset"))
    return FittedFrames(
        alone,
        fitted,
        uncertainty.of_values(covariance, estimate.model, lead.other_clock),
        fold_values,
        folds=tuple(Fold(each, stretches[0], i) for i, each in enumerate(of_folds)),
        poor_fit=alone.is_poor(estimate.stack) or alone.is_gross,
        shows_robot=chain != "none" or bool(excess_rad(first).any()),
        notes=tuple(notes),
    )


def calibration_of(fit: FittedFrames) -> CalibrationResult:
    """Return the result, with the errors that `verify` gives under each fold's frames."""
    alone, settings, whole, judged = fit.alone, fit.settings, _whole(fit.alone), []
    for take, block, stretches in zip(alone.takes, whole.blocks, alone.stretches, strict=True):
        rows = unseen_rows(map(comparer(take, block), fit.fold_values), stretches.fold_of)
        judged.append(JudgedSamples.of(rows, settings).or_all())
    fold_of, expected = folds_in(whole, alone.stretches), pooled(judged)
    unseen = [whole.only(fold_of == i).under(values) for i, values in enumerate(alone.folds)]
    return CalibrationResult(
        settings=settings,
        uncertainty=fit.uncertainty,
        pairs=int(whole.known[0].sum()),
        residual=_residuals([whole]),
        held_out=_residuals(unseen),
        poor_fit=fit.poor_fit,
        folds=fit.folds,
        notes=(*fit.notes, *focus_notes(judged[0].rows, settings)),
        expected=expected,
        robot_error=expected if fit.shows_robot else None,
        per_sample=FitSamples.of(
            np.vstack([each.rows.measured.position_m[each.judged] for each in judged]),
            np.hstack([each.errors[:, each.judged] for each in judged]),
        ),
    )


def _residuals(stacks: Sequence[Stack]) -> FitErrors:
    models = [model for stack in stacks for model in stack.models]
    return FitErrors.of(map(ErrorStatistics.of, np.hstack([m.errors[:, m.known] for m in models])))


def _whole(alone: FramesAlone) -> Stack:
    """Return the fit of the frames alone at every observation, and not just those that it took."""
    fit = alone.estimate.stack
    pairs = zip(alone.takes, fit.blocks, strict=True)
    return Stack.of([replace(t.observations, frames=b.frames) for t, b in pairs], fit.values)


def _suspicions(
    fitted: Settings, alone: ErrorModel, fit: ErrorModel, fits_delay: bool
) -> list[str]:
    """Say which of the values look like a fault of the robot."""
    said = [robots_tilt(alone.X_WM)] * bool(excess_rad(alone).any())
    if fit.observations.arm:
        said += tilt_note(fitted, fit.arm.chain, fit.arm.q[0], fit.arm.poses(slice(1))[0])
    if fits_delay and (early_s := seeming_early_s(fitted, is_fitted=True, one_recording=False)):
        said.append(remark("mocap_early", early_s=early_s))
    return said


def _sources(given: Settings, frames: Collection[Term]) -> dict[str, Any]:
    origin, mount = given.calibration.sources.values()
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
    if pictures := fit.block.pictures:
        lens = (float(f"{value:.8g}") for value in fit.frames.lens or pictures.lens)
        settings = settings.replace(camera_lens=(*pictures.size, *lens))
    if other_clock:
        rest_ns = fit.offset_ns - to_ns(settings.mocap_delay_s)
        offset = {"mocap_clock_offset_s": rest_ns / NS_PER_S}
        return settings.replace(**with_early_mark(settings, offset))
    if DELAY in fit.values:
        rest_ns = fit.offset_ns - to_ns(settings.mocap_clock_offset_s)
        return settings.replace(mocap_delay_s=round(rest_ns / NS_PER_S, 6))
    return settings
