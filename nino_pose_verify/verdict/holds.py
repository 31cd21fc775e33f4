"""Where the robot has settled, and one pose for each such hold."""

import math
from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.data.results import Hold
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.rests import at_rest
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.verdict.statistic import rows_in, stays

#: A sample is settled if the poses this long before and after it are within the settling radius.
_WINDOW_S = 0.25
#: With the window on either side, a pause of under a second is a hold.
_SHORTEST_HOLD_S = 0.2
#: A hold ends once the pose is this many radii from where it began.
_HOLD_RADII = 3


def settling_radius(settings: Settings) -> tuple[float, float]:
    """Return half of each tolerance, kept within 3 to 6 mm and 1 to 2 degrees, in m and rad."""
    half_m = (settings.position_tolerance_m or 0) / 2
    half_rad = (Limit.orientation(settings).tolerance or 0) / 2
    return min(max(half_m, 0.003), 0.006), min(max(half_rad, math.radians(1)), math.radians(2))


def find_holds(
    rows: Comparison, settings: Settings, labels: Sequence[str] = (), first: int = 0
) -> tuple[Bools, tuple[Hold, ...]]:
    """Return which samples are settled, and the holds that begin at the row ``first`` or later.

    Each row of a posture table is one.
    """
    settled, groups = settled_rows(rows, settings)
    groups = [group for group in groups if group[0] >= first]
    names = [labels[group[0]] if labels else str(i) for i, group in enumerate(groups, start=1)]
    return settled, tuple(_reduce(rows, *each) for each in zip(groups, names, strict=True))


def settled_rows(rows: Comparison, settings: Settings) -> tuple[Bools, list[Ints]]:
    """Return which samples are settled, and the rows of each hold."""
    in_frame = np.asarray(rows.outcome != Outcome.WRONG_FRAME)
    if rows.run_info.is_posture_table:
        return in_frame, list(np.flatnonzero(in_frame)[:, None])
    groups = _settled_groups(rows, in_frame, *settling_radius(settings))
    settled = np.zeros(len(rows), dtype=bool)
    for group in groups:
        settled[group] = True
    return settled, groups


def _settled_groups(
    rows: Comparison, in_frame: Bools, radius_m: float, radius_rad: float
) -> list[Ints]:
    calm = in_frame & at_rest(rows.reported, rows_in(rows, _WINDOW_S), radius_m, radius_rad)
    if not calm.any():
        return []
    stay = stays(rows, _HOLD_RADII * radius_m, _HOLD_RADII * radius_rad, may_begin=calm)
    members = np.flatnonzero(calm & (stay >= 0))
    groups = np.split(members, 1 + np.flatnonzero(np.diff(stay[members])))
    shortest = max(2, rows_in(rows, _SHORTEST_HOLD_S))
    return [_after_sway(rows, group, radius_m) for group in groups if len(group) >= shortest]


def _after_sway(rows: Comparison, group: Ints, radius_m: float) -> Ints:
    """Drop the start of a hold while mocap still sees the body swing, but never more than half."""
    seen = rows.compared[group]
    early = np.arange(len(group)) < len(group) // 2
    if not (seen & ~early).any():
        return group
    measured_m = rows.measured.position_m[group]
    away = norm(measured_m - np.median(measured_m[seen & ~early], axis=0)) > radius_m
    return group[np.flatnonzero(seen & early & away).max(initial=-1) + 1 :]


def _reduce(rows: Comparison, group: Ints, label: str) -> Hold:
    """Reduce by medians, over the samples that mocap saw if there are any."""
    seen = group[rows.compared[group]]
    used = seen if len(seen) else group
    reported = _median_pose(rows.reported[used])
    measured = _median_pose(rows.measured[used]) if len(seen) else None
    calculated = rows.calculated[used]
    calculated = calculated[~np.isnan(calculated).any(axis=1)]
    oriented = None if rows.run_info.position_only else measured
    return Hold(
        label=label,
        start_s=float(rows.elapsed_s[group[0]]),
        duration_s=float(np.ptp(rows.elapsed_s[group])) + rows.period_ns / NS_PER_S,
        stamp_ns=int(rows.stamps_ns[group[0]]),
        reported=reported,
        measured=measured,
        calculated=_median_pose(Pose.from_values(calculated)) if calculated.size else None,
        joints=_median_joints(rows.run_info.joint_names, rows.joints[used]),
        commanded_joints=_median_joints(rows.run_info.joint_names, rows.commands[used]),
        position_error_m=float(reported.distance_m(measured)) if measured else None,
        orientation_error_rad=float(reported.angle_rad(oriented)) if oriented else None,
    )


def _median_pose(poses: Pose) -> Pose:
    if len(poses) == 1:
        return poses[0]
    q = poses.quaternion_xyzw
    q = q * np.where(q @ quaternion.mean(q) < 0, -1.0, 1.0)[:, None]
    return Pose.from_values(np.median(np.hstack([poses.position_m, q]), axis=0))


def _median_joints(names: Sequence[str], positions: Floats) -> dict[str, float]:
    known = ~np.isnan(positions).all(axis=0)
    positions = positions[:, known]
    positions = positions[~np.isnan(positions).any(axis=1)]
    if not positions.size:
        return {}
    return dict(
        zip(np.array(names)[known].tolist(), np.median(positions, axis=0).tolist(), strict=True)
    )
