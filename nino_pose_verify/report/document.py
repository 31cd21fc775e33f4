"""A result as the content of result.json.

The keys are written out, so that renaming a field cannot change the format.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from nino_pose_verify import __version__
from nino_pose_verify.data.comparison import RunInfo
from nino_pose_verify.data.results import (
    Budget,
    Check,
    ErrorStatistics,
    Finding,
    Following,
    Hold,
    Judged,
    SampleCounts,
    Target,
    TargetDistance,
    VerificationResult,
)
from nino_pose_verify.data.scope import Excursion, JointRange, Scope, Speeds
from nino_pose_verify.formats.result_folder import FORMAT_VERSION
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.report.terminal import headline


def result_document(result: VerificationResult) -> dict[str, Any]:
    """Return the result in the types of strict JSON, with None for what is unknown."""
    settings = result.settings
    run_info = result.rows.run_info
    document = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "verdict": result.verdict,
        "claim": result.claim,
        "motion_verdict": result.motion_verdict,
        "headline": headline(result),
        "reasons": result.reasons,
        "procedure_complete": not result.missing_motions,
        "samples": _samples(result.samples),
        "position_error_m": statistics_entry(result.position_error_m),
        "orientation_error_rad": statistics_entry(result.orientation_error_rad),
        "commanded_error_m": statistics_entry(result.commanded_error_m),
        "following_errors": [_following(each) for each in result.following],
        "nothing_measured": run_info.nothing_measured,
        "judged": {
            "statistic": settings.judged_statistic,
            "samples": settings.judged_samples,
            "position": _judged(result.judged_position_m, "m"),
            "orientation": _judged(result.judged_orientation_rad, "rad"),
            "command": result.judged_command_m and _judged(result.judged_command_m, "m"),
        },
        "scope": result.scope and _scope(result.scope),
        "calibration": {
            "source": result.calibration_source,
            "fitted_here": result.fitted,
            "mocap_in_reference": settings.mocap_in_reference,
            "gripper_in_body": settings.gripper_in_body,
            "mocap_delay_s": settings.mocap_delay_s,
            "mocap_clock_offset_s": settings.mocap_clock_offset_s,
        },
        "checks": [_check(check) for check in result.checks],
        "findings": [finding_entry(finding) for finding in result.findings],
        "targets": [_target(target, run_info) for target in result.targets],
        "target_distances": [_distance(distance) for distance in result.target_distances],
        "holds": [_hold(hold, run_info) for hold in result.holds],
        "notes": result.notes,
        "settings": settings.as_dict(),
        "inputs": result.inputs,
    }
    return {name: json_ready(value) for name, value in document.items()}


def json_ready(value: Any) -> Any:
    """Return plain lists, dicts and scalars. A pose is seven values, and NaN is None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Pose):
        return json_ready(value.as_values())
    if isinstance(value, np.ndarray | np.generic):
        return json_ready(value.tolist())
    if isinstance(value, Mapping):
        return {str(name): json_ready(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    return value


def pose_values(pose: Pose | None, position_only: bool = False) -> Floats:
    """Return x, y, z, qx, qy, qz, qw, with NaN for what was not measured."""
    if pose is None:
        return np.full(7, np.nan)
    return np.where(np.arange(7) < (3 if position_only else 7), pose.as_values(), np.nan)


def statistics_entry(errors: ErrorStatistics | None) -> dict[str, float] | None:
    """Return error statistics as every document holds them."""
    if errors is None:
        return None
    return {
        "rmse": errors.rmse,
        "mean": errors.mean,
        "median": errors.median,
        "std": errors.std,
        "p95": errors.p95,
        "max": errors.max,
    }


def finding_entry(finding: Finding) -> dict[str, Any]:
    """Return a finding as every document holds it."""
    return {
        "kind": finding.kind,
        "message": finding.message,
        "position_before_m": finding.position_before_m,
        "position_after_m": finding.position_after_m,
        "orientation_before_rad": finding.orientation_before_rad,
        "orientation_after_rad": finding.orientation_after_rad,
        "settings": finding.settings,
        "joints": finding.joints,
    }


def _samples(samples: SampleCounts) -> dict[str, Any]:
    return {
        "total": samples.total,
        "compared": samples.compared,
        "skipped": samples.skipped,
        "judged": samples.judged,
        "coverage": samples.coverage,
    }


def _check(check: Check) -> dict[str, Any]:
    return {
        "name": check.name,
        "outcome": check.outcome,
        "detail": check.detail,
        "needs": check.needs,
    }


def _hold(hold: Hold, run_info: RunInfo) -> dict[str, Any]:
    return {
        "label": hold.label,
        "start_s": hold.start_s,
        "duration_s": hold.duration_s,
        "stamp_ns": hold.stamp_ns,
        "reported": pose_values(hold.reported, run_info.reported_is_point),
        "measured": None
        if hold.measured is None
        else pose_values(hold.measured, run_info.position_only),
        "calculated": hold.calculated,
        "joints": hold.joints,
        "commanded_joints": hold.commanded_joints,
        "position_error_m": hold.position_error_m,
        "orientation_error_rad": hold.orientation_error_rad,
        "commanded": hold.commanded,
        "commanded_error_m": hold.commanded_error_m,
    }


def _following(joint: Following) -> dict[str, Any]:
    return {
        "joint": joint.name,
        "unit": "m" if joint.slides else "rad",
        "mean": joint.mean,
        "rms": joint.rms,
        "worst": joint.worst,
        "effect_m": joint.effect_m,
    }


def _target(target: Target, run_info: RunInfo) -> dict[str, Any]:
    return {
        "name": target.name,
        "holds": target.holds,
        "reported": pose_values(target.reported, run_info.reported_is_point),
        "measured": pose_values(target.measured, run_info.position_only),
        "accuracy_m": target.accuracy_m,
        "repeatability_m": target.repeatability_m,
        "unreported_repeatability_m": target.unreported_repeatability_m,
        "orientation_accuracy_rad": target.orientation_accuracy_rad,
        "orientation_repeatability_rad": target.orientation_repeatability_rad,
        "commanded_accuracy_m": target.commanded_accuracy_m,
        "visits": target.visits,
    }


def _distance(distance: TargetDistance) -> dict[str, Any]:
    return {
        "start": distance.start,
        "end": distance.end,
        "reported_m": distance.reported_m,
        "measured_m": distance.measured_m,
        "accuracy_m": distance.accuracy_m,
    }


def _judged(judged: Judged, unit: str) -> dict[str, Any]:
    return {
        f"error_{unit}": judged.error,
        f"tolerance_{unit}": judged.tolerance,
        f"uncertainty_{unit}": judged.uncertainty,
        f"interval_{unit}": judged.interval,
        f"budget_{unit}": judged.budget and _budget(judged.budget),
        "outcome": judged.outcome,
    }


def _budget(budget: Budget) -> dict[str, float]:
    return {
        "mocap_noise": budget.mocap_noise,
        "slow_mocap_error": budget.slow_mocap_error,
        "timing": budget.timing,
        "frames": budget.frames,
        **({"lens_and_print": budget.lens_and_print} if budget.lens_and_print else {}),
    }


def _scope(scope: Scope) -> dict[str, Any]:
    return {
        "frames": scope.frames,
        "box_m": {"min": scope.box_m[0], "max": scope.box_m[1]},
        "turn_rad": scope.turn_rad,
        "joints": [joint_range_entry(joint) for joint in scope.joints],
        "speed_m_per_s": _speeds(scope.speed_m_per_s),
        "speed_rad_per_s": _speeds(scope.speed_rad_per_s),
        "worst_position": _excursion(scope.worst_position_m, "m"),
        "worst_orientation": _excursion(scope.worst_orientation_rad, "rad"),
        "beyond_calibration": scope.beyond_calibration,
    }


def joint_range_entry(joint: JointRange) -> dict[str, Any]:
    """Return how far a joint moved, as every document holds it."""
    return {
        "name": joint.name,
        "unit": "m" if joint.slides else "rad",
        "covered": joint.covered,
        "limits": joint.limits,
        "share": joint.share,
    }


def _speeds(speeds: Speeds | None) -> dict[str, float] | None:
    return None if speeds is None else {"median": speeds.median, "max": speeds.highest}


def _excursion(excursion: Excursion | None, unit: str) -> dict[str, Any] | None:
    if excursion is None:
        return None
    return {
        f"error_{unit}": excursion.peak,
        "at_s": excursion.at_s,
        "posture": excursion.posture,
        "row": excursion.row,
        "times_over": excursion.times_over,
        "seconds_over": excursion.seconds_over,
    }
