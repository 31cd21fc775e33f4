"""How far the mocap origin is tilted, and how much of that a level lab leaves to the robot."""

import math

import numpy as np

from nino_pose_verify.geometry.arrays import Floats, cross, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings

#: 95% of the lengths of two standard normal values are below this.
_RADIUS_SIGMAS = 2.4477
_UP = np.array([0.0, 0.0, 1.0])


def tilt_rad(X_WM: Pose) -> Floats:
    """Return the rotation vector (3,) from W's z to mocap's up, which is its nearest axis."""
    R_WM = X_WM.as_matrix()[:3, :3]
    axis = int(np.argmax(np.abs(R_WM[2])))
    sine = cross(_UP, R_WM[:, axis] * np.sign(R_WM[2, axis]))
    return np.asarray(sine / np.sinc(np.arcsin(norm(sine)) / np.pi))


def level_sigma_rad(settings: Settings) -> float:
    """Return the standard deviation of that tilt about x and y. Infinity if nothing is stated.

    The two frames err independently. A body on the base need not be level at all.
    """
    if settings.level_within_deg is None or settings.has_base_body:
        return math.inf
    return math.sqrt(2) * math.radians(settings.level_within_deg) / _RADIUS_SIGMAS


def robots_share(X_WM: Pose, settings: Settings) -> float:
    """Return the share of a fitted origin's tilt that is beyond what the lab can have.

    It is the shrinkage of empirical Bayes, for a robot that is as tilted as it takes.
    """
    allowed_rad, found_rad = _RADIUS_SIGMAS * level_sigma_rad(settings), float(norm(tilt_rad(X_WM)))
    return 1 - (allowed_rad / found_rad) ** 2 if found_rad > allowed_rad else 0.0
