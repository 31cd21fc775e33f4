"""From compared samples to the verdict."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.results import (
    ArmTrack,
    Check,
    ErrorStatistics,
    Fitted,
    Verdict,
    VerificationResult,
    worst,
)
from nino_pose_verify.geometry.arrays import norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import CHECKS
from nino_pose_verify.verdict import commanded
from nino_pose_verify.verdict.accounting import count_samples, shortfalls
from nino_pose_verify.verdict.checks.procedure import run_checks
from nino_pose_verify.verdict.claims import (
    IDENTICAL_M,
    calibration_notes,
    caveats,
    claim_of,
    unproven,
)
from nino_pose_verify.verdict.description import deciding_check
from nino_pose_verify.verdict.scope import scope_of
from nino_pose_verify.verdict.statistic import statistics_of
from nino_pose_verify.verdict.tally import Tally, tallied
from nino_pose_verify.verdict.targets import find_targets, target_distances
from nino_pose_verify.verdict.tilt import tilt_note
from nino_pose_verify.verdict.uncertainty.noise import instrument_scatter

_ERROR_CHECKS = ("position_error", "orientation_error")


def evaluate(
    rows: Comparison,
    settings: Settings,
    notes: Sequence[str] = (),
    *,
    fitted: Fitted = "nothing",
    labels: Sequence[str] = (),
    tally: Tally | None = None,
) -> VerificationResult:
    """Judge the rows. ``labels`` names each row of a posture table.

    With the ``tally`` of a longer run, they are only examples of that.
    """
    samples, own = tallied(rows, settings, labels)
    rows, tally = samples.rows, tally or own
    holds = tally.holds
    targets = find_targets(holds, settings, rows.run_info)
    if any(scatter := instrument_scatter(targets, holds, rows.run_info, settings)):
        samples = replace(samples, scatter=scatter)
    counts = count_samples(samples, tally)
    as_judged = [statistics_of(each.values, each.weights) for each in tally.errors]
    tally = own = replace(tally, errors=())  # The checks of a long run need that memory.
    position, orientation = (
        limit.judge(getattr(each, settings.judged_statistic) if each else None)
        for limit, each in zip((samples.position, samples.orientation), as_judged, strict=True)
    )
    checks = run_checks(samples, tally, (position, orientation), targets)
    required = CHECKS if "all" in settings.required_checks else settings.required_checks
    untested = [c.name for c in checks if c.outcome == "not_tested" and c.name in required]
    checks = tuple(_required(c) if c.name in untested and samples.enough else c for c in checks)
    sent_errors_m = commanded.commanded_errors(holds)
    following = commanded.following_errors(holds, rows.run_info)
    sent = commanded.judge_commands(sent_errors_m, samples.position, settings)
    # Where the examples of a long run are too few for the checks, the run is.
    at_hand = counts if samples.enough else replace(counts, judged=int(samples.judged.sum()))
    lacks, unjudged = shortfalls(rows, at_hand, settings), list[str]()
    if settings.command_tolerance_m is not None:
        checks += (commanded.command_check(sent, samples.position, following, settings),)
    elif said := commanded.sentence(sent, following, settings):
        unjudged = [remark("commands_unjudged", said=said)]
    motion, reasons = _verdict(checks, lacks, untested)
    if no_test := _why_no_test(rows):
        motion, reasons = worst([motion, "inconclusive"]), [no_test, *reasons]
    unusual = settings.unusual_lengths
    if unusual and max(unusual.values()) > _extent_m(rows):  # No such robot could fail.
        motion = worst([motion, "inconclusive"])
    hints = [remark("in_metres", name=n, value=v, meant=v / 1000) for n, v in unusual.items()]
    claim, hidden = claim_of(settings, fitted), unproven(samples, fitted)
    is_unearned = motion == "pass" and claim == "pose" and bool(hidden)
    reasons = [*hidden.values(), *reasons] if is_unearned else [*reasons, *hidden.values()]
    scope, chain = scope_of(samples, tally.excursions), rows.run_info.chain
    return VerificationResult(
        verdict="inconclusive" if is_unearned else motion,
        claim=claim,
        motion_verdict=motion,
        unproven=tuple(hidden) if is_unearned else (),
        reasons=(*hints, *reasons, *unjudged, *caveats(samples, scope, fitted)),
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
        notes=tuple(dict.fromkeys((*notes, *_tilt(rows, settings), *calibration_notes(settings)))),
        scope=scope,
        commanded_error_m=ErrorStatistics.of(sent_errors_m),
        judged_command_m=sent,
        following=following,
        arm=ArmTrack(chain, rows.joints, "model") if chain and rows.joints.size else None,
        as_judged=tuple(as_judged),
    )


def _extent_m(rows: Comparison) -> float:
    return float(norm(np.ptp(rows.reported.position_m, axis=0))) if len(rows) else 0.0


def _tilt(rows: Comparison, settings: Settings) -> list[str]:
    chain, known = rows.run_info.chain, np.flatnonzero(np.isfinite(rows.calculated[:, :1]))
    if chain is None or not len(known):
        return []
    X_WG = Pose.from_values(rows.calculated[known[0]]) @ rows.run_info.X_GP.inverse()
    return tilt_note(settings, chain, rows.joints[known[0]], X_WG)


def _why_no_test(rows: Comparison) -> str:
    """Say so if the measured side is no measurement."""
    if rows.run_info.nothing_measured:
        return remark("nothing_measured")
    errors_m = rows.position_error_m[rows.compared]
    return remark("identical_sides") if len(errors_m) and errors_m.max() < IDENTICAL_M else ""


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
        others = [
            c
            for c in others
            if c.name == commanded.CHECK or (c.name in apart and verdict == "inconclusive")
        ]
    reasons = [check.detail for check in errors]
    reasons += [c.detail if verdict == "pass" else deciding_check(c) for c in others]
    return verdict, reasons + lacks if verdict == "fail" else lacks + reasons


def _required(check: Check) -> Check:
    detail = remark("check_required", detail=check.detail, needs=check.needs)
    return replace(check, outcome="inconclusive", detail=detail)
