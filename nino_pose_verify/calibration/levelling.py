"""What the vertical shows of a robot that is tilted as a whole, or at its first joint.

A fit with the robot's flaws has the level as a prior of its origin. Frames that are fitted alone
have no flaw to leave the tilt to, so they are turned back afterwards.
"""

import math

import numpy as np

from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.level import level_sigma_rad, robots_share, tilt_rad
from nino_pose_verify.estimation.stack import Values
from nino_pose_verify.estimation.terms import ORIGIN
from nino_pose_verify.geometry.arrays import Floats


def excess_rad(alone: ErrorModel) -> Floats:
    """Return the rotation vector (3,) by which frames fitted alone follow a tilted robot."""
    share = robots_share(alone.X_WM, alone.observations.settings) * (ORIGIN in alone.values)
    return share * tilt_rad(alone.X_WM)


def levelled(alone: ErrorModel) -> Values:
    """Return the values without that tilt, turned amid the data so as to blame the robot least."""
    if not (excess := excess_rad(alone)).any():
        return alone.values
    return {**alone.values, ORIGIN: ORIGIN.stepped(alone, np.append(np.zeros(3), -excess))}


def levelling_spread(alone: ErrorModel) -> Floats:
    """Return a (6, 2) factor of the covariance that `levelled` adds to ``mocap_in_reference``."""
    settings = alone.observations.settings
    if not excess_rad(alone).any():
        return np.zeros((6, 2))
    sigma_rad = math.sqrt(robots_share(alone.X_WM, settings)) * level_sigma_rad(settings)
    return np.asarray(ORIGIN.in_setting(alone)[:, 3:5] * sigma_rad)
