"""A bound on what frames have absorbed if they were fitted without the robot's joints."""

from collections.abc import Collection

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.spread import ROWS, SIZE
from nino_pose_verify.estimation.motion import LEVER_M, swings_rad
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.twists import about
from nino_pose_verify.verdict.uncertainty.noise import Noise

#: The frames take up the constant part of each joint's error, and leave what changes as the arm
#: swings. So the absorbed part is about the residual over the swing, times this in position and
#: in orientation. The two were chosen on the seeds of bench.trust below FIRST_SEED.
_PER_SWING = np.array([1.1, 0.65])
_LEAST_SWING_RAD = 0.1
#: Backlash looks like a delay, of about this share of the residual over the speed. Chosen likewise.
_PER_SPEED = 0.25


def absorbed_spread(
    measured: Pose,
    reported: Pose,
    noise: Noise | None,
    frames: Frames,
    names: Collection[str],
    speed_m_per_s: float = np.inf,
) -> Floats:
    """Return a (13, 13) factor of the covariance of the frames named, from what their fit left.

    Give the RMS speed if the delay was fitted too.
    """
    errors = measured.minus(reported)
    left = np.median(norm(errors - np.median(errors, axis=1, keepdims=True)), axis=1)
    left = np.sqrt(np.maximum(left**2 - (noise.rough**2 if noise else 0), 0))
    if frames.position_only:
        left[1] = left[0] / LEVER_M
    swing_rad = max(float(swings_rad(reported)[0][-1]), _LEAST_SWING_RAD)
    sigmas = np.repeat(_PER_SWING * left / swing_rad, 3)
    pivots_m = (
        np.median(reported.position_m, axis=0) - frames.X_WM.position_m,
        frames.X_BG.rotate_vectors(frames.X_GP.position_m),
    )
    spread = np.zeros((SIZE, SIZE))
    spread[-1, -1] = _PER_SPEED * left[0] / speed_m_per_s
    for (name, rows), pivot_m in zip(ROWS.items(), pivots_m, strict=False):
        spread[rows, rows] = about(pivot_m) * sigmas * (name in names)
    return spread
