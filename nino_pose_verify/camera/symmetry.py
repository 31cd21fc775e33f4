"""Which end is which, of a plain chessboard that looks the same when it is turned."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.camera.board import Rig
from nino_pose_verify.camera.lens import LensFit
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings


def turned_as(
    fit: LensFit, views: Ints, rig: Rig, turns: Floats | None, settings: Settings
) -> LensFit:
    """Return the fit with each of the views turned about the board's z, so that all agree.

    Between any two postures, the board turns by the same angle as the gripper, whose quaternions
    are ``turns``. Without them it is taken to turn as little as it can. Which way round all of them
    are is then a matter of the frames, so it follows any that are given.
    """
    ways = Pose.from_axis_angle(
        (0, 0, 0), (0, 0, 1), 2 * np.pi * np.arange(rig.board.look_alikes) / rig.board.look_alikes
    )
    X_CB = fit.X_CB[views][:, None] @ ways
    q, each = X_CB.quaternion_xyzw, np.arange(len(views))
    q_WG = np.tile(quaternion.IDENTITY, (len(views), 1)) if turns is None else turns
    said, chosen = quaternion.angle_between(q_WG[:, None], q_WG), np.zeros(len(views), dtype=int)
    for is_first in (True, False, False):
        for row in each[1:]:
            others = each < row if is_first else each != row
            seen = quaternion.angle_between(q[row, :, None], q[each, chosen][others])
            chosen[row] = np.argmin(np.nansum(np.abs(seen - said[row, others]), axis=1))
    options = [X_CB[each, (chosen + k) % len(ways)] for k in range(len(ways))]
    best = options[0]
    if turns is not None and settings.calibration.has_frames and not rig.reference:
        frames = Frames.of(settings, position_only=False)

        def misfit_rad(X: Pose) -> float:
            X_WG = frames.X_WM @ (X.inverse() if rig.on_gripper else X) @ frames.X_BG
            return float(np.nanmedian(quaternion.angle_between(X_WG.quaternion_xyzw, turns)))

        best = min(options, key=misfit_rad)
    values = fit.X_CB.as_values()
    values[views] = best.as_values()
    return replace(fit, X_CB=Pose.from_values(values))
