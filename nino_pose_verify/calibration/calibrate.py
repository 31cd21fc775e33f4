"""A calibration from start to finish."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration.folds import fit_folds
from nino_pose_verify.calibration.offset_trials import NoMatchError
from nino_pose_verify.calibration.support import (
    fit_shortfall,
    is_poor,
    motion_shortfall,
)
from nino_pose_verify.calibration.time_offset import (
    LEAST_PAIRS,
    LONGEST_DELAY_S,
    find_offset_ns,
)
from nino_pose_verify.calibration.uncertainty import Covariance, mocap_noise
from nino_pose_verify.data.calibration_results import (
    CalibrationResult,
    CalibrationUncertainty,
    FitErrors,
    Fold,
    PoseUncertainty,
    as_setting,
)
from nino_pose_verify.data.frames import Frames, calibrated_for
from nino_pose_verify.data.results import ErrorStatistics
from nino_pose_verify.errors import CannotFitError, InputError, did_you_mean
from nino_pose_verify.estimation import solver as least_squares
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Fit, Free, refine
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, to_ns
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings

KEEPABLE = ("mocap_in_reference", "gripper_in_body", "mocap_delay_s")

#: If a given clock offset leaves more than this, it was only a rough one.
_LONGEST_REMAINDER_NS = NS_PER_S // 4
#: A frame is kept so that the robot's errors stay in sight, and they must not count as a poor fit.
_KEPT_FRAME_ALLOWANCE = 4.0
_MOST_PAIRS = 6000
_DECIMALS = (7, 10)
_LEAST_POSTURES, _LEAST_POINTS = 4, 6


def fit_calibration(
    segment: Segment, settings: Settings, keep: Collection[str] = ()
) -> CalibrationResult:
    """Fit the frames and the delay, except those named in ``keep``.

    Raises `CannotFitError`, with the motion to add, if the take cannot support the fit.
    """
    pairs, free, other_clock = _pair(segment, settings, _free(keep))
    unmatched = not (free.offset or segment.is_posture_table or "mocap_delay_s" in keep)
    fit = _fit(pairs, settings, free)
    blocks, fold_fits = fit_folds(fit, free)
    pairs, covariance = pairs.at(fit.pairs.offset_ns), Covariance.of(fit, free)

    fitted = _with_fit(settings, fit, free, other_clock)
    frames = Frames.of(fitted, segment.position_only)
    residual = _statistics([pairs.errors(frames)])
    noise = mocap_noise(pairs, frames)
    U = _measurement_uncertainty(noise, covariance.at_tool(fit.pairs, frames), residual)
    # What the user gave may hold what no recording shows. So may a fit that is partly kept.
    if not (settings.calibration_source == "fitted" and free.X_WM and free.X_BG):
        U = {name: max(value, getattr(settings, name)) for name, value in U.items()}
    base_body = "" if segment.base is None else segment.base.name
    fitted = fitted.replace(
        calibration_source="fitted" if free.X_WM or free.X_BG else settings.calibration_source,
        calibrated_for=calibrated_for(settings, segment.mocap.name, base_body),
        **U,
    )

    folds, held_out = [], []
    for index, fold_fit in enumerate(fold_fits):
        fold = Fold(_with_fit(fitted, fold_fit, free, other_clock), blocks, index)
        unseen = pairs[fold.holds_out(pairs.stamps_ns)].at(fold_fit.pairs.offset_ns)
        held_out.append(unseen.errors(Frames.of(fold.settings, segment.position_only)))
        folds.append(fold)
    uncertainty = _uncertainty(covariance.intervals(fit), fit, free, other_clock)
    return CalibrationResult(
        settings=fitted,
        uncertainty=uncertainty,
        pairs=len(pairs),
        residual=residual,
        held_out=_statistics(held_out),
        poor_fit=is_poor(fit, 1.0 if free.X_WM and free.X_BG else _KEPT_FRAME_ALLOWANCE),
        folds=tuple(folds),
        notes=_notes(settings, uncertainty, noise, unmatched),
    )


def _free(keep: Collection[str]) -> Free:
    for name in keep:
        if name not in KEEPABLE:
            raise InputError(
                f"{name!r} cannot be kept{did_you_mean(name, KEEPABLE)}. "
                f"Choose from {', '.join(KEEPABLE)}."
            )
    return Free(*(name not in keep for name in KEEPABLE))


def _pair(segment: Segment, settings: Settings, free: Free) -> tuple[Observations, Free, bool]:
    """Return every pair near the right offset, what to fit, and whether the clocks differ."""
    if segment.is_posture_table:
        return Observations.of(segment, settings, 0), replace(free, offset=False), False
    given_ns = Frames.of(settings, segment.position_only).offset_ns
    marker = segment.marker(settings)
    try:
        offset_ns = find_offset_ns(segment, settings, marker)
    except CannotFitError as error:
        pairs = Observations.of(segment, settings, given_ns)
        if len(pairs) >= LEAST_PAIRS and (isinstance(error, NoMatchError) or not free.offset):
            return pairs, replace(free, offset=False), False
        if free.X_WM and free.X_BG:
            _refuse(motion_shortfall(segment.robot, position_only=False))
        raise
    clock_ns = to_ns(settings.mocap_clock_offset_s)
    if abs(offset_ns - clock_ns) > (_LONGEST_REMAINDER_NS if clock_ns else to_ns(LONGEST_DELAY_S)):
        return Observations.of(segment, settings, offset_ns), replace(free, offset=True), True
    return Observations.of(segment, settings, offset_ns if free.offset else given_ns), free, False


def _fit(pairs: Observations, settings: Settings, free: Free) -> Fit:
    least = _LEAST_POINTS if pairs.position_only and free.X_WM and free.X_BG else _LEAST_POSTURES
    if len(pairs) < least:
        raise CannotFitError(
            f"a fit needs {least} measured poses and has {len(pairs)}. Record 10 or more "
            "postures, with the gripper turned about two different axes."
        )
    given = Frames.of(settings, pairs.position_only)
    kept = None if free.X_WM else given.X_WM, None if free.X_BG else given.X_BG
    start = closed_form(pairs.thinned(_MOST_PAIRS), *kept)
    # The search for the offset saw past any gross mistake. A poor fit would only spoil its result.
    fit = refine(start, replace(free, offset=False) if is_poor(start) else free)
    _refuse(fit_shortfall(fit, free))
    return fit


def _refuse(shortfall: str) -> None:
    if shortfall:
        raise CannotFitError(shortfall) from None


def _with_fit(settings: Settings, fit: Fit, free: Free, other_clock: bool) -> Settings:
    if free.X_WM:
        settings = settings.replace(mocap_in_reference=as_setting(fit.X_WM, *_DECIMALS))
    if free.X_BG:
        settings = settings.replace(gripper_in_body=as_setting(fit.X_BG, *_DECIMALS))
    if other_clock:
        rest_ns = fit.pairs.offset_ns - to_ns(settings.mocap_delay_s)
        return settings.replace(mocap_clock_offset_s=rest_ns / NS_PER_S)
    if free.offset:
        rest_ns = fit.pairs.offset_ns - to_ns(settings.mocap_clock_offset_s)
        return settings.replace(mocap_delay_s=round(rest_ns / NS_PER_S, 6))
    return settings


def _measurement_uncertainty(
    noise: Floats | None, from_fit: Floats, residual: FitErrors
) -> dict[str, float]:
    """Return the two settings that hold U, within their ranges."""
    turns = residual.orientation_error_rad
    # Scatter beyond the whole residual is quick motion that the robot reports too.
    ceiling = (residual.position_error_m.p95, turns.p95 if turns else 0.0)
    U_m, U_rad = np.hypot(0 if noise is None else np.minimum(noise, ceiling), from_fit)
    U_deg = np.degrees(U_rad) if turns else 0
    return {
        "position_uncertainty_m": float(f"{min(U_m, 1000):.3g}"),
        "orientation_uncertainty_deg": float(f"{min(U_deg, 180):.3g}"),
    }


def _statistics(parts: Sequence[tuple[Floats, Floats]]) -> FitErrors:
    position, orientation = (
        ErrorStatistics.of(np.concatenate(each)) for each in zip(*parts, strict=True)
    )
    assert position is not None
    return FitErrors(position, orientation)


def _uncertainty(
    intervals: Floats, fit: Fit, free: Free, other_clock: bool
) -> CalibrationUncertainty:
    def part(values: slice) -> tuple[float, ...]:
        return tuple(intervals[values].tolist())

    turn_BG = None if fit.pairs.position_only else part(least_squares.BG_TURN)
    X_WM = PoseUncertainty(part(least_squares.WM_SHIFT), part(least_squares.WM_TURN))
    X_BG = PoseUncertainty(part(least_squares.BG_SHIFT), turn_BG)
    offset_s = float(intervals[least_squares.OFFSET])
    return CalibrationUncertainty(
        mocap_in_reference=X_WM if free.X_WM else None,
        gripper_in_body=X_BG if free.X_BG else None,
        mocap_delay_s=offset_s if free.offset and not other_clock else None,
        mocap_clock_offset_s=offset_s if other_clock else None,
    )


def _notes(
    given: Settings, uncertainty: CalibrationUncertainty, noise: Floats | None, unmatched: bool
) -> tuple[str, ...]:
    notes = []
    if unmatched:
        notes.append(
            "The two motions agree at no time offset, so the stamps are taken as they are. "
            "Check that the recordings are of one take."
        )
    if given.mocap_clock_offset_s and uncertainty.mocap_delay_s is not None:
        notes.append(
            "The delay is what the given mocap_clock_offset_s leaves over, and is only as right "
            "as that."
        )
    if noise is None and not given.position_uncertainty_m:
        notes.append(
            "No posture is measured several times in a row, so the uncertainty leaves out the "
            "instrument's noise. Give that as position_uncertainty_m."
        )
    return tuple(notes)
