"""A table's Euler angles as quaternions."""

import numpy as np

from nino_pose_verify.data.recording import EulerAngles
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose


def euler_quaternions(euler: EulerAngles) -> Floats:
    """Return a quaternion (x y z w) for each row of angles, and NaN where an angle is missing."""
    angles = np.radians(euler.angles) if euler.units == "deg" else euler.angles
    if euler.by_axis:
        axes = euler.order[1:]
        if len(set(axes)) < 3:
            raise InputError(
                f"the table has one angle about each of x, y and z, which the order {euler.order} "
                "does not. Change --euler-order, or name the columns euler1, euler2 and euler3."
            )
        angles = angles[:, ["xyz".index(axis) for axis in axes]]
    known = np.isfinite(angles).all(axis=1)
    quaternions = np.full((len(angles), 4), np.nan)
    quaternions[known] = Pose.from_euler((0, 0, 0), angles[known], euler.order).quaternion_xyzw
    return quaternions
