"""How far a motion that is still going on has come towards a good calibration."""

import numpy as np

from nino_pose_verify.calibration.support import (
    SWING_BOUNDS_RAD,
    WIDTH_BOUNDS_M,
    axis_name,
    motion_shortfall,
)
from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.estimation.motion import mostly_moving, seconds_moving, swings_rad
from nino_pose_verify.geometry.arrays import to_ns
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import DEG, MM

#: A fit takes less, but these are enough at any noise.
_GOOD_SWING_RAD, _GOOD_WIDTH_M = SWING_BOUNDS_RAD[1], WIDTH_BOUNDS_M[1]
#: Long enough for the delay, and for folds that each hold a different part of the motion.
_GOOD_MOTION_S = 20.0
#: A robot that cannot make a good motion has shown what it can after this long.
_PATIENT_S = 60.0


def motion_progress(segment: Segment, settings: Settings) -> tuple[float, tuple[str, ...]]:
    """Return the share of a good motion that mocap has seen, and what to do for the rest.

    It needs no frames. Nothing is left to do once the motion suffices.
    """
    offset_ns, robot = given_offset_ns(settings), segment.robot
    seen_ns = segment.marker(settings, offset_ns).stamps_ns - offset_ns
    reach_ns = to_ns(settings.max_gap_s) * np.array([[-1], [1]])
    first, last = np.searchsorted(seen_ns, robot.stamps_ns + reach_ns)
    robot = robot[last > first]
    if len(robot) < 2:
        return 0.0, ("bring the gripper's markers into view of mocap",)
    moving_s = seconds_moving(robot)
    poses = robot.poses[mostly_moving(robot, robot.stamps_ns, 5000)]
    swings, directions = swings_rad(poses)
    widths_m = np.sqrt(np.maximum(np.linalg.eigvalsh(np.cov(poses.position_m.T)), 0))
    axes = "about two different axes"
    if swings[2] >= _GOOD_SWING_RAD and swings[2] > 2 * swings[0]:
        axes = f"about a second axis, at right angles to {axis_name(directions[0])}"
    shares = swings[0] / _GOOD_SWING_RAD, widths_m[1] / _GOOD_WIDTH_M, moving_s / _GOOD_MOTION_S
    requests = (
        f"turn the gripper by 30 degrees or more {axes} "
        f"({int(swings[0] * DEG.scale)} of {DEG.brief(_GOOD_SWING_RAD)} RMS so far)",
        "move the gripper by 100 mm or more in two directions "
        f"({int(widths_m[1] * MM.scale)} of {MM.brief(_GOOD_WIDTH_M)} RMS so far)",
        f"keep it moving ({int(moving_s)} of {_GOOD_MOTION_S:g} s so far)",
    )
    missing = tuple(what for what, share in zip(requests, shares, strict=True) if share < 1)
    if not missing or (
        moving_s > _PATIENT_S and not motion_shortfall(robot, segment.position_only)
    ):
        return 1.0, ()
    return float(np.minimum(shares, 1).mean()), missing
