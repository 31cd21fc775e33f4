"""The postures that a design may choose from, and the marker that it counts on."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import Joint, like_angle
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.trajectory import USED_ROOM, mid_range

#: Whole degrees are easy to type, and far enough apart for a fit to count as different postures.
_STEP_RAD = float(np.radians(1))
_ROUNDING = 1e-9
#: A point this near to an axis is on it. A marker is then this share of the chain's length away.
_ON_AXIS_M, _OFF_AXIS = 1e-3, 0.05


def around(arm: PlannedArm, home: Floats, swing_rad: float) -> Floats:
    """Return each joint's lowest and highest position (2, k): near home, clear of its limits."""
    middle, room = mid_range(arm.joints), USED_ROOM * (arm.upper - arm.lower) / 2
    swings = np.outer((-1, 1), [like_angle(joint, swing_rad) for joint in arm.joints])
    inner = middle - room, middle + room
    return np.asarray(np.clip(np.clip(home, *inner) + swings, *inner))


def candidates(joints: Sequence[Joint], bounds: Floats, most: int) -> Floats:
    """Return up to ``most`` different postures, drawn evenly from within the bounds (2, k)."""
    steps = np.array([like_angle(joint, _STEP_RAD) for joint in joints])
    first, last = np.ceil(bounds[0] / steps - _ROUNDING), np.floor(bounds[1] / steps + _ROUNDING)
    drawn = np.random.default_rng(0).uniform(first, np.maximum(first, last) + 1, (most, len(steps)))
    return np.asarray(np.unique(np.clip(np.floor(drawn) * steps, *bounds), axis=0))


def assumed_marker(chain: KinematicChain, X_GT: Pose, q: Floats) -> Pose:
    """Return X_GB: the tool centre or, if that is on the last axis at ``q``, a point beside it."""
    if not chain.angular.any():
        return X_GT
    twist = chain.jacobian(q)[:, np.flatnonzero(chain.angular)[-1]]
    velocity, axis = chain.forward(q).inverse().rotate_vectors(twist.reshape(2, 3))
    if norm(velocity + np.cross(axis, X_GT.position_m)) >= _ON_AXIS_M * norm(axis):
        return X_GT
    aside = np.cross(axis, np.eye(3)[np.argmin(np.abs(axis))])
    return Pose(_OFF_AXIS * max(chain.length_m, METRES_PER_RAD) * aside / norm(aside)) @ X_GT
