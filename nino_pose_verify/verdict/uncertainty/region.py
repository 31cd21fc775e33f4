"""The poses that a calibration was fitted in, and how far beyond them it is used."""

import numpy as np

from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose

#: No region counts as smaller than this, in metres and radians.
_LEAST_RADII = (0.01, 0.05)


def region_of(X_WG: Pose) -> tuple[float, ...]:
    """Return the value of ``calibration_region`` for a fit to these poses of the gripper."""
    p, middle = X_WG.position_m, quaternion.mean(X_WG.quaternion_xyzw)
    turn_rad = quaternion.angle_between(X_WG.quaternion_xyzw, middle).max()
    values = np.hstack([p.min(axis=0), p.max(axis=0), middle, turn_rad])
    return tuple((values.round(4) + 0.0).tolist())


def beyond(region: tuple[float, ...], X_WG: Pose) -> Floats:
    """Return how far each pose lies outside a region, in radii of that region: 0 inside."""
    if not region:
        return np.zeros(len(X_WG))
    low, high, middle, (turn_rad,) = np.split(np.array(region), (3, 6, 10))
    away_m = norm(X_WG.position_m - np.clip(X_WG.position_m, low, high))
    away_rad = quaternion.angle_between(X_WG.quaternion_xyzw, middle / (norm(middle) or 1))
    radius_m, radius_rad = np.maximum((norm(high - low) / 2, turn_rad), _LEAST_RADII)
    return np.asarray(np.maximum(away_m / radius_m, (away_rad - turn_rad) / radius_rad))
