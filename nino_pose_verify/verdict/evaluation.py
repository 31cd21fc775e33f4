"""From compared samples to the verdict."""

from collections.abc import Collection, Sequence
from dataclasses import replace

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
from nino_pose_verify.settings.fields import CHECKS
from nino_pose_verify.verdict.accounting import before_mocap, count_samples, shortfalls
from nino_pose_verify.verdict.caveats import calibration_notes, caveats
from nino_pose_verify.verdict.checks.procedure import run_checks
from nino_pose_verify.verdict.holds import find_holds
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.verdict.scope import scope_of
from nino_pose_verify.verdict.targets import find_targets, target_distances

_ERROR_CHECKS = ("position_error", "orientation_error")
_SAID = {"fail": "fails", "inconclusive": "is inconclusive"}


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
    early = before_mocap(rows, settings)
    to_judge = ~early & (settled | (settings.judged_samples == "all"))
    samples = JudgedSamples(rows, to_judge & rows.compared, settings, settled)
    counts = count_samples(samples, to_judge)
    position = samples.judge(rows.position_error_m, samples.position)
    orientation = samples.judge(rows.orientation_error_rad, samples.orientation)
    targets = find_targets(holds, settings, rows.run_info)
    checks = run_checks(
        samples, position, orientation, targets, to_judge, frames_fitted_here=fitted == "everything"
    )
    required = CHECKS if "all" in settings.required_checks else settings.required_checks
    untested = [c.name for c in checks if c.outcome == "not_tested" and c.name in required]
    checks = tuple(_required(c) if c.name in untested and samples.enough else c for c in checks)
    verdict, reasons = _verdict(checks, shortfalls(rows, counts, settings), untested)
    scope = scope_of(samples, labels)
    return VerificationResult(
        verdict=verdict,
        reasons=(*reasons, *caveats(samples, scope, fitted, rows.duration_s[early].sum())),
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
        notes=(*notes, *calibration_notes(settings)),
        scope=scope,
    )


def _verdict(
    checks: Sequence[Check], lacks: list[str], required: Collection[str]
) -> tuple[Verdict, list[str]]:
    """A failed check fails the run. A pass needs enough data, and no inconclusive check."""
    verdict = worst([check.outcome for check in checks] + ["inconclusive"] * len(lacks))
    deciding = [check for check in checks if check.outcome == verdict]
    # Where the errors themselves decide, the other checks only show the same from other sides.
    errors = [check for check in deciding if check.name in _ERROR_CHECKS]
    others = [check for check in deciding if check.name not in _ERROR_CHECKS]
    if errors:
        apart = ("different_poses", "unseen_poses", *required)
        others = [c for c in others if c.name in apart and verdict == "inconclusive"]
    reasons = [check.detail for check in errors]
    reasons += [f"The check {check.name} {_SAID[verdict]}. {check.detail}" for check in others]
    return verdict, reasons + lacks if verdict == "fail" else lacks + reasons


def _required(check: Check) -> Check:
    needs = f" It needs {check.needs}." * bool(check.needs)
    detail = f"It is required, and was not tested. {check.detail}{needs}"
    return replace(check, outcome="inconclusive", detail=detail)
