"""The checks of the acceptance procedure."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.results import Check, Judged, Target, worst
from nino_pose_verify.geometry.arrays import Bools, Floats, norm
from nino_pose_verify.settings.fields import CHECKS
from nino_pose_verify.verdict.checks import frames
from nino_pose_verify.verdict.checks.excursions import lasting_excess, possible_excursion
from nino_pose_verify.verdict.checks.losses import unseen_poses
from nino_pose_verify.verdict.checks.motion import motion_checks
from nino_pose_verify.verdict.judged_samples import (
    FEWEST_SAMPLES,
    SEVERAL_TOLERANCES,
    JudgedSamples,
)
from nino_pose_verify.verdict.limits import REMEDY, Limit

_FEWEST_VISITS = 3


def run_checks(
    samples: JudgedSamples,
    position: Judged,
    orientation: Judged,
    targets: Sequence[Target],
    to_judge: Bools,
) -> tuple[Check, ...]:
    """Return every check, in the order of `CHECKS`."""
    rows = samples.rows
    if not samples.enough:
        return _untested(CHECKS, "There are too few samples to judge.")
    errors = (
        _error(samples, rows.position_error_m, position, samples.position),
        _error(samples, rows.orientation_error_rad, orientation, samples.orientation),
        unseen_poses(samples, to_judge),
    )
    tolerance_m = position.tolerance
    if tolerance_m is None:
        return errors + _untested(CHECKS[len(errors) :], "No position tolerance is set.")
    different = _different_poses(samples, tolerance_m)
    return (
        *errors,
        different,
        frames.valid_rotations(samples, tolerance_m),
        frames.transform_direction(samples, tolerance_m),
        *motion_checks(samples, tolerance_m),
        frames.origin(samples, different_poses=different.outcome == "pass"),
        _repeatability(targets, Limit.position(samples.settings), samples.scatter[0] > 0),
        _calculated_pose(samples),
    )


def _untested(names: Sequence[str], why: str) -> tuple[Check, ...]:
    return tuple(Check(name, "not_tested", why) for name in names)


def _error(samples: JudgedSamples, errors: Floats, judged: Judged, limit: Limit) -> Check:
    name = f"{limit.quantity}_error"
    T = limit.tolerance
    if judged.error is None or judged.interval is None:
        if T is None:
            return Check(name, "not_tested", "There are no orientations to compare.")
        is_robot = samples.rows.run_info.reported_is_point
        side, remedy = ("the robot", "Add one") if is_robot else ("mocap", "Track a rigid body")
        detail = (
            f"{limit.setting} is set, but {side} gives no orientation to test it. {remedy}, "
            "or unset it (an empty text will do) to judge positions alone."
        )
        return Check(name, "inconclusive", detail)
    statistic = samples.settings.judged_statistic
    size = f"The {limit.quantity} error's {statistic} is {limit.text(judged.error)}"
    if T is None:
        return Check(name, "inconclusive", f"{size}. Set {limit.setting} to have it judged.")
    bound, (low, high) = f"the limit of {limit.text(T)}", judged.interval
    if judged.outcome == "fail":
        return Check(name, "fail", f"{size}, over {bound}.")
    if lasting := lasting_excess(samples, errors, limit):
        return Check(name, "fail", f"{size}, but {lasting}, against {bound}.")
    if judged.outcome == "pass":
        if brief := possible_excursion(samples, errors, limit):
            remedy = "Look for a slip or a knock then, or for markers that were hidden"
            return Check(name, "inconclusive", f"{size}, but {brief}. {remedy}, and record again.")
        return Check(name, "pass", f"{size}, within {bound}.")
    if high - judged.error >= T and not judged.hangs_on_frames:
        detail = (
            f"{size}, but nothing can pass: the measurement's uncertainty of "
            f"{limit.text(high - judged.error)} is no smaller than {bound}. Measure more "
            f"precisely, or raise {limit.setting}."
        )
    else:
        detail = (
            f"{size}, which is too close to call: with the measurement's uncertainty it may be "
            f"from {limit.text(low)} to {limit.text(high)}, against {bound}. {REMEDY}"
        )
    return Check(name, "inconclusive", detail)


def _different_poses(samples: JudgedSamples, tolerance_m: float) -> Check:
    p = samples.key_poses.reported.position_m
    a = p[np.argmax(norm(p - p.mean(axis=0)))]
    side = p[np.argmax(norm(p - a))] - a
    length_m = float(norm(side))
    height_m = float(norm(np.cross(p - a, side)).max()) / length_m if length_m else 0.0
    needed_m, text = SEVERAL_TOLERANCES * tolerance_m, samples.position.text
    extent = (
        f"The poses lie up to {text(length_m)} apart, and up to {text(height_m)} from the line "
        "between those two"
    )
    if height_m >= needed_m:
        return Check("different_poses", "pass", f"{extent}.")
    detail = (
        f"{extent}, which can hide a swapped axis. Move the gripper to three places that are "
        f"{text(needed_m)} apart and not in a line."
    )
    return Check("different_poses", "inconclusive", detail)


def _repeatability(targets: Sequence[Target], limit: Limit, is_the_instruments: bool) -> Check:
    """Scatter that the robot reports itself is no disagreement with mocap, so it does not count."""
    scatter_m = {
        target.name: min(target.repeatability_m, target.unreported_repeatability_m)
        for target in targets
        if target.visits >= _FEWEST_VISITS
    }
    if not scatter_m:
        return Check("repeatability", "not_tested", f"No pose is held {_FEWEST_VISITS} times.")
    name = max(scatter_m, key=scatter_m.__getitem__)
    widest = max((t for t in targets if t.name in scatter_m), key=lambda t: t.repeatability_m)
    detail = (
        f"Visits to one target scatter by up to {limit.text(widest.repeatability_m)} "
        f"(at {widest.name}). This repeatability, RP, is their mean distance from their centre "
        "plus three standard deviations."
    )
    if limit.text(scatter_m[name]) != limit.text(widest.repeatability_m):
        detail += (
            " The robot reports part of that scatter itself, which is no error in its report. "
            f"The rest is at most {limit.text(scatter_m[name])}, at {name}."
        )
    # The instrument's error can only add to a scatter.
    limit = replace(limit, margins=(limit.uncertainty, 0.0))
    outcome = limit.judge(scatter_m[name]).outcome
    if outcome == "inconclusive" and is_the_instruments:
        detail += " Your measurements are too uncertain to show the robot's own."
        return Check("repeatability", "not_tested", detail)
    return Check("repeatability", outcome, f"{detail} {limit.standing(scatter_m[name])}")


def _calculated_pose(samples: JudgedSamples) -> Check:
    rows, name = samples.rows, "calculated_pose"
    if rows.run_info.judges_model:
        return Check(name, "not_tested", "The calculated pose is judged, and no reported one.")
    if rows.run_info.calculated_stands_in:
        return Check(
            name, "not_tested", "The calculated pose is the only one that the robot gives."
        )
    both = rows.calculated_errors
    if np.sum(samples.judged & ~np.isnan(both[0])) < FEWEST_SAMPLES:
        return Check(name, "not_tested", "It takes a robot model and joint feedback.")
    outcomes, sizes = [], []
    limits = Limit.position(samples.settings), Limit.orientation(samples.settings)
    for limit, errors in zip(limits, both, strict=True):
        judged = samples.judge(errors, limit)
        sizes.append(limit.text(judged.error or 0.0))
        if limit.tolerance is not None:
            outcomes.append(judged.outcome)
    detail = (
        f"The pose calculated from joint feedback is {' and '.join(sizes)} from the reported one."
    )
    if worst(outcomes) == "inconclusive":
        detail += " That is too close to the limits to call, given the stated uncertainty. "
        detail += "Check that the model is the one that the robot uses."
    return Check(name, worst(outcomes), detail)
