"""The checks of the acceptance procedure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nino_pose_verify.data.results import Check, Judged, Target, worst
from nino_pose_verify.geometry.arrays import norm
from nino_pose_verify.remarks import remark, together
from nino_pose_verify.settings.fields import CHECKS
from nino_pose_verify.verdict.checks import frames
from nino_pose_verify.verdict.checks.excursions import Gross
from nino_pose_verify.verdict.checks.losses import unseen_poses
from nino_pose_verify.verdict.checks.motion import motion_checks
from nino_pose_verify.verdict.judged_samples import (
    FEWEST_SAMPLES,
    SEVERAL_TOLERANCES,
    JudgedSamples,
)
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.verdict.tally import Tally

#: Two visits are equally far from their centre, so they show no deviation.
_FEWEST_VISITS = 3


def run_checks(
    samples: JudgedSamples, tally: Tally, judged: Sequence[Judged], targets: Sequence[Target]
) -> tuple[Check, ...]:
    """Return every check, in the order of `CHECKS`. ``judged`` is position, then orientation."""
    if not samples.enough:
        return _untested(CHECKS, remark("too_few_to_judge"))
    limits, gross = (samples.position, samples.orientation), (*tally.gross, Gross(None, None))
    errors = (
        *(_error(samples, *each) for each in zip(judged, limits, gross, strict=False)),
        Check("unseen_poses", "inconclusive", tally.stuck)
        if tally.stuck
        else unseen_poses(samples),
    )
    tolerance_m = samples.position.tolerance
    if tolerance_m is None:
        return errors + _untested(
            CHECKS[len(errors) :], remark("no_tolerance", quantity="position")
        )
    different = _different_poses(samples, tolerance_m)
    return (
        *errors,
        different,
        frames.valid_rotations(samples, tolerance_m),
        frames.transform_direction(samples, tolerance_m),
        *motion_checks(samples, tolerance_m),
        frames.origin(samples, different_poses=different.outcome == "pass"),
        _repeatability(targets, Limit.position(samples.settings), samples.scatter[0] > 0),
        _calculated_pose(samples, tally),
    )


def _untested(names: Sequence[str], why: str) -> tuple[Check, ...]:
    return tuple(Check(name, "not_tested", why) for name in names)


def _error(samples: JudgedSamples, judged: Judged, limit: Limit, gross: Gross) -> Check:
    name, T, amount = f"{limit.quantity}_error", limit.tolerance, limit.amount
    if judged.error is None or judged.interval is None:
        if T is None:
            return Check(name, "not_tested", remark("no_orientations"))
        of_robot = samples.rows.run_info.reported_is_point
        detail = remark("orientation_lacking", setting=limit.setting, of_robot=of_robot)
        return Check(name, "inconclusive", detail)
    size: dict[str, Any] = {"quantity": limit.quantity, "error": amount(judged.error)}
    size["statistic"] = samples.settings.judged_statistic
    if T is None:
        return Check(name, "inconclusive", remark("error_unjudged", setting=limit.setting, **size))
    size["limit"], (low, high) = amount(T), judged.interval
    if judged.outcome == "fail":
        return Check(name, "fail", remark("error_over", **size))
    if gross.lasting:
        return Check(name, "fail", remark("error_lasts", excess=gross.lasting, **size))
    if judged.outcome == "pass" and not gross.brief:
        return Check(name, "pass", remark("error_within", **size))
    if judged.outcome == "pass" and gross.brief:
        detail = remark("error_brief", peak=amount(gross.brief[0]), at_s=gross.brief[1], **size)
    elif high - judged.error >= T and not judged.hangs_on_frames:
        uncertainty = amount(high - judged.error)
        detail = remark("too_uncertain", uncertainty=uncertainty, setting=limit.setting, **size)
    else:
        detail = remark("too_close", low=amount(low), high=amount(high), **size)
    return Check(name, "inconclusive", detail)


def _different_poses(samples: JudgedSamples, tolerance_m: float) -> Check:
    p = samples.key_poses.reported.position_m
    a = p[np.argmax(norm(p - p.mean(axis=0)))]
    side = p[np.argmax(norm(p - a))] - a
    length_m = float(norm(side))
    height_m = float(norm(np.cross(p - a, side)).max()) / length_m if length_m else 0.0
    needed_m, amount = SEVERAL_TOLERANCES * tolerance_m, samples.position.amount
    extent = {"length": amount(length_m), "height": amount(height_m)}
    if height_m >= needed_m:
        return Check("different_poses", "pass", remark("poses_differ", **extent))
    detail = remark("poses_in_line", needed=amount(needed_m), **extent)
    return Check("different_poses", "inconclusive", detail)


def _repeatability(targets: Sequence[Target], limit: Limit, is_the_instruments: bool) -> Check:
    """Scatter that the robot reports itself is no disagreement with mocap, so it does not count."""
    scatter_m = {
        target.name: target.judged_repeatability_m
        for target in targets
        if target.visits >= _FEWEST_VISITS
    }
    if not scatter_m:
        return Check("repeatability", "not_tested", remark("no_revisits", visits=_FEWEST_VISITS))
    name = max(scatter_m, key=scatter_m.__getitem__)
    widest = max((t for t in targets if t.name in scatter_m), key=lambda t: t.repeatability_m)
    whole, unreported = limit.amount(widest.repeatability_m), limit.amount(scatter_m[name])
    said = [remark("repeatability", scatter=whole, target=widest.name)]
    if str(unreported) != str(whole):
        said.append(remark("scatter_reported", scatter=unreported, target=name))
    # The instrument's error can only add to a scatter.
    limit = replace(limit, margins=(limit.uncertainty, 0.0))
    outcome = limit.judge(scatter_m[name]).outcome
    if outcome == "inconclusive" and is_the_instruments:
        return Check(
            "repeatability", "not_tested", together(*said, remark("scatter_of_instrument"))
        )
    return Check("repeatability", outcome, together(*said, limit.standing(scatter_m[name])))


def _calculated_pose(samples: JudgedSamples, tally: Tally) -> Check:
    run_info, settings, name = samples.rows.run_info, samples.settings, "calculated_pose"
    if run_info.judges_model:
        return Check(name, "not_tested", remark("calculated_is_judged"))
    if run_info.calculated_stands_in:
        return Check(name, "not_tested", remark("calculated_is_reported"))
    if tally.with_joints < FEWEST_SAMPLES:
        return Check(name, "not_tested", remark("calculated_needs_model"))
    limits = Limit.position(settings), Limit.orientation(settings)
    sizes = [each.statistic(settings.judged_statistic) or 0.0 for each in tally.calculated]
    judged = map(Limit.judge, limits, sizes)
    outcome = worst([each.outcome for each in judged if each.tolerance is not None])
    distance, angle = map(Limit.amount, limits, sizes)
    unclear = outcome == "inconclusive"
    detail = remark("calculated_differs", distance=distance, angle=angle, unclear=unclear)
    return Check(name, outcome, detail)
