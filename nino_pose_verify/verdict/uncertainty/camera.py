"""What a camera adds to the budget: each picture's noise, the lens, the print and the focus."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.pictures import Pictures
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import RADIUS_SIGMAS, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.twists import frame_jacobian
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: A scatter along the line of sight is the focus's if its variance is this many times that across.
#: With the second number of degrees of freedom or more, that comes by chance in 1 run of 500.
_ALONG, _LEAST_FREEDOM = 7.0, 6
#: An autofocus changes the focal length by no more than this share, RMS.
_MOST_BREATHING = 0.02


@dataclass(frozen=True)
class CameraErrors:
    """The pictures behind some poses, with their changes as those of the measured tool in W."""

    pictures: Pictures
    rows: Ints
    to_tool: Floats
    """(2, n, 3, 6)"""

    @classmethod
    def of(cls, pictures: Pictures, stamps_ns: Ints, X_WP: Pose, frames: Frames) -> CameraErrors:
        """Take the measured poses at some stamps."""
        lever_m = X_WP.position_m - (frames.X_WM @ frames.marker(X_WP)).position_m
        R_WM = quaternion.to_matrix(frames.X_WM.quaternion_xyzw)
        return cls(pictures, pictures.rows_at(stamps_ns), frame_jacobian(lever_m, R_WM))

    @classmethod
    def at(cls, rows: Comparison, index: Ints, settings: Settings) -> CameraErrors | None:
        """Take some rows of a comparison, if a camera has measured them."""
        if not ((pictures := rows.run_info.pictures) and len(index)):
            return None
        frames = Frames.of(settings, rows.run_info.position_only)
        return cls.of(pictures, rows.stamps_ns[index], rows.measured[index], frames)

    @property
    def by_lens(self) -> Floats:
        """(2, n, 3, 19)"""
        return np.asarray(self.to_tool @ self.pictures.by_lens[self.rows])

    @property
    def by_focus(self) -> Floats:
        """(2, n, 3, 1)"""
        return np.asarray(self.to_tool @ self.pictures.by_focus[self.rows, :, None])

    @property
    def covariance(self) -> Floats:
        """(2, n, 3, 3)"""
        J = self.to_tool
        return np.asarray(J @ self.pictures.covariance[self.rows] @ J.swapaxes(-1, -2))

    @property
    def noise(self) -> Floats:
        """The 95% noise (2,) of one picture. What lies along one axis takes 1.96 sigma."""
        variances = np.linalg.eigvalsh(self.covariance).mean(axis=1)
        least, rest = variances[:, 0], variances - variances[:, :1]
        return np.asarray(np.sqrt(RADIUS_SIGMAS**2 * least + 1.96**2 * rest.sum(axis=1)))

    def breathing_m(self, reported: Pose, errors_m: Floats) -> float:
        """Return the 95% scatter of errors (n, 3) along the line of sight, if it stands out, or 0.

        A focus that changes leaves no trace in a small board's pixels. But it acts along that line
        only, and unlike a robot's error it does not follow the posture.
        """
        sight_m = self.by_focus[0, ..., 0]
        posture = np.hstack([*reported.minus(reported[0]), np.ones((len(errors_m), 1))])
        if (freedom := len(errors_m) - posture.shape[1]) < _LEAST_FREEDOM:
            return 0.0
        left = errors_m - posture @ np.linalg.lstsq(posture, errors_m, rcond=1e-6)[0]
        unit = sight_m / np.maximum(norm(sight_m), 1e-9)[:, None]
        along = np.sum(left * unit, axis=1)
        across = (np.sum(left**2) - along @ along) / freedom / 2
        noise = np.einsum("ni,nij,nj->", unit, self.covariance[0], unit) / len(unit)
        # The median leaves a few wrong rows to be what they are.
        sigma_m = float(np.median(np.abs(along)) / 0.6745 * np.sqrt(len(along) / freedom))
        stands_out = sigma_m**2 > _ALONG * max(across, noise)
        may_be_focus = sigma_m < _MOST_BREATHING * np.median(norm(sight_m))
        return (
            1.96 * sigma_m * bool(stands_out and may_be_focus and not self.pictures.focus_is_steady)
        )


def breathing_m(rows: Comparison, settings: Settings) -> float:
    """Return `CameraErrors.breathing_m` of the compared rows, or 0 without a camera."""
    if not (camera := CameraErrors.at(rows, index := np.flatnonzero(rows.compared), settings)):
        return 0.0
    return camera.breathing_m(rows.reported[index], rows.error_in_world_m[index])


def focus_notes(rows: Comparison, settings: Settings) -> list[str]:
    """Say so if the errors look like those of an autofocus."""
    scatter_m = breathing_m(rows, settings)
    return [remark("focus_or_robot", scatter_m=scatter_m)] if scatter_m else []
