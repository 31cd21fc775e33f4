"""From inputs and settings to a result."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.data.results import Finding, Fitted, VerificationResult
from nino_pose_verify.errors import CannotFitError, InputError
from nino_pose_verify.formats.inputs import Progress, read_input, read_model
from nino_pose_verify.pipeline.assembly import Assembly, assemble
from nino_pose_verify.pipeline.segment import compare
from nino_pose_verify.settings import Settings
from nino_pose_verify.sim.robot import STAND_IN_NAME, STAND_IN_NOTE
from nino_pose_verify.verdict.evaluation import evaluate

if TYPE_CHECKING:
    from nino_pose_verify.calibration import CalibrationResult


def verify(
    recording: str | Path,
    settings: Settings | None = None,
    *,
    mocap: str | Path | None = None,
    sync: bool = False,
    fit: bool = False,
    progress: Progress | None = None,
) -> VerificationResult:
    """Compare the gripper's reported pose with mocap, and judge it.

    ``recording`` is a bag, a pose table, a posture table or a sampler recording, and ``mocap`` a
    separate export. ``sync`` first fits the time offset. ``fit`` first fits the frames too, and
    judges each sample by a fit that left it out. ``progress`` is called with (done, total).

    Raises `InputError` for input or settings that cannot be used. If the data cannot support
    the fit, the result is inconclusive and its first reason says why.
    """
    given = settings or Settings()
    data = load(recording, _for_new_fit(given) if fit else given, mocap, progress)
    try:
        result = _verify_fitted(data) if fit else _verify_given(data, sync)
    except CannotFitError as error:
        result = _unfitted(data, error)
    else:
        if result.verdict != "pass":
            from nino_pose_verify.diagnosis import diagnose

            result = replace(result, findings=diagnose(data.segments, result.settings, fitted=fit))
    reasons = result.reasons
    if data.inputs["incomplete"]:
        reasons += ("The recording is incomplete, so this covers only the part that survives.",)
    return replace(result, reasons=reasons, inputs=data.inputs)


def calibrate(
    recording: str | Path,
    settings: Settings | None = None,
    *,
    mocap: str | Path | None = None,
    keep: Collection[str] = (),
    progress: Progress | None = None,
) -> CalibrationResult:
    """Fit ``mocap_in_reference``, ``gripper_in_body`` and ``mocap_delay_s``, but for ``keep``.

    The other arguments are those of `verify`. Raises `InputError` as that does, and
    `CannotFitError` if the data cannot support a fit.
    """
    from nino_pose_verify.calibration import fit_calibration

    given = settings or Settings()
    keeps_frames = not set(keep).isdisjoint({"mocap_in_reference", "gripper_in_body"})
    data = load(recording, given if keeps_frames else _for_new_fit(given), mocap, progress)
    try:
        result = fit_calibration(data.longest, data.settings, keep)
    except CannotFitError as error:
        mistakes = " ".join(finding.message for finding in _gross_mistakes(data))
        raise CannotFitError(f"{error} A likely cause: {mistakes}") if mistakes else error from None
    notes = (*data.notes, *result.notes)
    return replace(result, notes=notes, findings=_gross_mistakes(data), inputs=data.inputs)


def load(
    recording: str | Path, settings: Settings, mocap: str | Path | None, progress: Progress | None
) -> Assembly:
    """Read the inputs and choose the robot's side and the mocap side."""
    same = mocap is not None and Path(mocap).resolve() == Path(recording).resolve()
    main = read_input(recording, settings, progress, mocap=mocap is None or same)
    separate = None if mocap is None or same else read_input(mocap, settings, progress, robot=False)
    if separate and Path(separate.path).resolve() == Path(main.path).resolve():
        same, separate = True, None
    if same and main.kind != "bag" and len(main.streams) + (main.reported is not None) < 2:
        raise InputError(
            f"{main.path} is given as both the robot's poses and mocap, so it would be compared "
            "with itself. Give the mocap system's file with --mocap."
        )
    model, notes = read_model(main, settings)
    if STAND_IN_NAME in (main.robot_description or ""):
        notes.append(STAND_IN_NOTE)
    return assemble(replace(main, notes=(*main.notes, *notes)), separate, model, settings)


def _for_new_fit(settings: Settings) -> Settings:
    """A calibration that is about to be replaced need not suit this set-up."""
    return settings.replace(calibrated_for=())


def _verify_given(data: Assembly, sync: bool) -> VerificationResult:
    settings = data.settings
    if sync:
        from nino_pose_verify.calibration import fit_time_offset

        settings = fit_time_offset(data.longest, settings)
    fitted: Fitted = "time_offset" if sync else "nothing"
    return evaluate(
        compare(data.segments, settings), settings, data.notes, fitted=fitted, labels=data.labels
    )


def _verify_fitted(data: Assembly) -> VerificationResult:
    from nino_pose_verify.calibration import fit_calibration

    calibration = fit_calibration(data.longest, data.settings)
    rows, notes = _held_out(data, calibration), (*data.notes, *calibration.notes)
    return evaluate(rows, calibration.settings, notes, fitted="everything", labels=data.labels)


def _unfitted(data: Assembly, error: CannotFitError) -> VerificationResult:
    """Judge nothing, since errors under frames or a clock that nobody vouches for mean nothing."""
    rows = compare(data.segments, data.settings)
    rows = replace(rows, outcome=np.full(len(rows), Outcome.NOT_FITTED))
    result = evaluate(rows, data.settings, data.notes, labels=data.labels)
    return replace(
        result, reasons=(f"Cannot fit: {error}",), holds=(), findings=_gross_mistakes(data)
    )


def _gross_mistakes(data: Assembly) -> tuple[Finding, ...]:
    from nino_pose_verify.diagnosis import gross_mistakes

    return gross_mistakes(data.longest, data.settings)


def _held_out(data: Assembly, calibration: CalibrationResult) -> Comparison:
    """Return every row as compared under the fold that did not see it."""
    parts, indices = [], []
    for fold in calibration.folds:
        rows = compare(data.segments, fold.settings)
        indices.append(np.flatnonzero(fold.holds_out(rows.stamps_ns)))
        parts.append(rows[indices[-1]])
    return Comparison.concatenate(parts, parts[0].run_info)[np.argsort(np.concatenate(indices))]
