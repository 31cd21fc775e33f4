"""The scope of a verdict: where, how fast and how far off the gripper was."""

import math
from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.recording import row_number
from nino_pose_verify.data.scope import Excursion, JointRange, Scope, Speeds
from nino_pose_verify.geometry.arrays import Floats, norm, runs
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.verdict.statistic import rows_in, weighted_quantile
from nino_pose_verify.verdict.uncertainty.region import beyond, region_of

#: Stretches over the tolerance are one if the error is back within it for less than this.
_APART_S = 0.5


def scope_of(samples: JudgedSamples, excursions: Sequence[Excursion]) -> Scope | None:
    """Return the scope of the judged samples, if there are any."""
    rows, index = samples.rows, np.flatnonzero(samples.judged)
    if not (len(index) and excursions):
        return None
    step = rows_in(rows, 0.1)
    some, weights = index[::step], samples.weights.seconds(samples.judged)[::step]
    reported = rows.reported[some]
    speed_m, speed_rad = (
        None
        if rows.run_info.is_posture_table
        else Speeds(weighted_quantile(v, weights, 0.5), v.max())
        for v in norm(rows.velocity(some))
    )
    region, p = samples.settings.calibration.region, rows.reported.position_m
    low, high = zip(
        *((float(v.min()), float(v.max())) for v in (a[index] for a in p.T)), strict=True
    )
    outside = beyond(region, reported @ rows.run_info.X_GP.inverse())
    return Scope(
        frames=samples.settings.calibration.sources,
        box_m=(low, high),
        turn_rad=region_of(reported)[-1],
        joints=_joint_ranges(samples),
        speed_m_per_s=speed_m,
        speed_rad_per_s=speed_rad,
        worst_position_m=excursions[0],
        worst_orientation_rad=next(iter(excursions[1:]), None),
        beyond_calibration=weighted_quantile(outside, weights, 0.95) if region else None,
    )


def _joint_ranges(samples: JudgedSamples) -> tuple[JointRange, ...]:
    run_info, ranges = samples.rows.run_info, []
    columns = zip(run_info.joint_names, run_info.joint_limits, samples.rows.joints.T, strict=False)
    for name, (lower, upper), q in columns:
        if len(q := q[samples.judged & ~np.isnan(q)]):
            ranges.append(JointRange.of(name, name in run_info.sliding_joints, q, lower, upper))
    return tuple(ranges)


def excursion(
    samples: JudgedSamples, errors: Floats, limit: Limit, labels: Sequence[str], first: int
) -> Excursion:
    """Return that of the judged rows from ``first`` on. ``labels`` names a table's rows."""
    rows, errors = samples.rows, np.where(samples.judged, errors, -1.0)
    row, over = first + int(np.argmax(errors[first:])), errors > (limit.tolerance or math.inf)
    if rows.run_info.is_posture_table:
        posture, number = labels[row] if labels else str(row + 1), row_number(rows.stamps_ns[row])
        return Excursion(float(errors[row]), None, posture, int(over.sum()), None, number)
    starts, ends = runs(over)
    apart = rows.elapsed_s[starts] - np.append(-np.inf, rows.elapsed_s[ends[:-1]]) >= _APART_S
    return Excursion(
        float(errors[row]),
        float(rows.elapsed_s[row]),
        None,
        times_over=int(np.sum(apart & (starts >= first))),
        seconds_over=float(rows.duration_s[first:][over[first:]].sum()),
        first_s=float(rows.elapsed_s[starts[0]]) if len(starts) else None,
    )
