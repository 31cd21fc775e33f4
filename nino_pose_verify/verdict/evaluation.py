"""From compared samples to the verdict."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.results import (
    Check,
    ErrorStatistics,
    Fitted,
    Verdict,
    VerificationResult,
    worst,
)
from nino_pose_verify.pipeline.mocap.held_frames import without_frozen_start
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.accounting import count_samples, shortfalls
from nino_pose_verify.verdict.checks.procedure import run_checks
from nino_pose_verify.verdict.holds import find_holds
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.verdict.scope import scope_of
from nino_pose_verify.verdict.targets import find_targets, target_distances

_ERROR_CHECKS = ("position_error", "orientation_error")
_SAID = {"fail": "fails", "inconclusive": "is inconclusive"}
_IDENTICAL_M = 1e-9


def evaluate(
    rows: Comparison,
    settings: Settings,
    notes: Sequence[str] = (),
    *,
    fitted: Fitted = "nothing",
    labels: Sequence[str] = (),
) -> VerificationResult:
    """Judge the rows. ``labels`` names each row of a posture table."""
    rows = without_frozen_start(rows)
    settled, holds = find_holds(rows, settings, labels)
    to_judge = settled if settings.judged_samples == "settled" else np.ones(len(rows), dtype=bool)
    samples = JudgedSamples(rows, to_judge & rows.compared, settings, settled)
    counts = count_samples(samples, to_judge)
    position = samples.judge(rows.position_error_m, samples.position)
    orientation = samples.judge(rows.orientation_error_rad, samples.orientation)
    targets = find_targets(holds, settings, rows.run_info)
    checks = run_checks(
        samples, position, orientation, targets, frames_fitted_here=fitted == "everything"
    )
    verdict, reasons = _verdict(checks, shortfalls(rows, counts, settings))
    return VerificationResult(
        verdict=verdict,
        reasons=(*reasons, *_untested(rows, settings, fitted)),
        samples=counts,
        position_error_m=ErrorStatistics.of(rows.position_error_m),
        orientation_error_rad=ErrorStatistics.of(rows.orientation_error_rad),
        judged_position_m=position,
        judged_orientation_rad=orientation,
        checks=checks,
        holds=holds,
        targets=targets,
        target_distances=target_distances(targets),
        settings=settings,
        fitted=fitted,
        rows=rows,
        judged_rows=samples.judged,
        notes=tuple(notes),
        scope=scope_of(samples, labels),
    )


def _verdict(checks: Sequence[Check], lacks: list[str]) -> tuple[Verdict, list[str]]:
    """A failed check fails the run. A pass needs enough data, and no inconclusive check."""
    verdict = worst([check.outcome for check in checks] + ["inconclusive"] * len(lacks))
    deciding = [check for check in checks if check.outcome == verdict]
    # Where the errors themselves decide, the other checks only show the same from other sides.
    errors = [check for check in deciding if check.name in _ERROR_CHECKS]
    others = [check for check in deciding if check.name not in _ERROR_CHECKS]
    if errors:
        others = [c for c in others if c.name == "different_poses" and verdict == "inconclusive"]
    reasons = [check.detail for check in errors]
    reasons += [f"The check {check.name} {_SAID[verdict]}. {check.detail}" for check in others]
    return verdict, reasons + lacks if verdict == "fail" else lacks + reasons


def _untested(rows: Comparison, settings: Settings, fitted: Fitted) -> list[str]:
    """Say what the verdict has not tested."""
    said = []
    if settings.calibration_source != "given":
        how = (
            "fitted to the robot's own poses"
            if settings.calibration_source == "fitted"
            else "suggested by a diagnosis"
        )
        held_out = " Each sample is judged by a fit that left it out." * (fitted == "everything")
        said.append(
            f"The frames were {how}, so this cannot see a constant bias: it has not tested the "
            "robot's origin, or the zeros of its first and last joints. Survey the frames to test "
            f"those.{held_out}"
        )
    if fitted == "time_offset":
        said.append(
            "The time offset was fitted to this recording, so this has not tested whether the "
            "robot reports its pose late."
        )
    if rows.compared.any() and np.nanmax(rows.position_error_m) < _IDENTICAL_M:
        said.append(
            "Measured and reported positions are identical. Unless this is a simulation, the "
            "mocap source is the robot's own pose, and nothing has been tested."
        )
    if rows.run_info.position_only:
        said.append("Mocap gives positions only, so orientation is not tested.")
    return said
