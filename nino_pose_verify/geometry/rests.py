"""When a pose is at rest: while it stays within a radius, which depends on what is at rest."""

import math

import numpy as np

from nino_pose_verify.geometry.arrays import Bools, Ints
from nino_pose_verify.geometry.pose import Pose

#: A marker that is set down stays this near, and one in a hand does not.
SEATED_M = 0.002
#: A held gripper's reported pose stays this near, though the last digit of each servo flickers.
TREMOR_M = 0.004
#: A biped that stands and keeps its balance stays this near.
SWAY_M, SWAY_RAD = 0.02, math.radians(5)


def at_rest(poses: Pose, reach: int, radius_m: float, radius_rad: float = math.inf) -> Bools:
    """Return which poses are near those ``reach`` rows before and after, and half as far."""
    calm = np.ones(len(poses), dtype=bool)
    for lag in {max(reach, 1), max(round(reach / 2), 1)}:
        before, after = poses[:-lag], poses[lag:]
        near = before.distance_m(after) <= radius_m
        near[near.copy()] = before[near].angle_rad(after[near]) <= radius_rad
        calm[:-lag] &= near
        calm[lag:] &= near
    return calm


def stays_of(
    poses: Pose, radius_m: float, radius_rad: float, may_begin: Bools | None = None
) -> Ints:
    """Number the stretches in which the poses stay near where the stretch began.

    Poses between the end of one stretch and the next that ``may_begin`` one get -1.
    """
    points = poses.as_values().tolist()
    allowed = [True] * len(points) if may_begin is None else may_begin.tolist()
    least_dot = math.cos(min(radius_rad, math.pi) / 2)
    numbers, count, anchor = [], 0, None
    for point, may in zip(points, allowed, strict=True):
        if anchor is not None:
            dot = (
                point[3] * anchor[3]
                + point[4] * anchor[4]
                + point[5] * anchor[5]
                + point[6] * anchor[6]
            )
            if math.dist(point[:3], anchor[:3]) > radius_m or abs(dot) < least_dot:
                anchor = None
        if anchor is None and may:
            anchor, count = point, count + 1
        numbers.append(-1 if anchor is None else count - 1)
    return np.array(numbers, dtype=np.int64)
