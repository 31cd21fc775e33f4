"""What stays unknown about a calibration: the covariance of 13 small changes to its values.

    0 to 5     mocap_in_reference: a shift in metres, then a turn in radians about its own origin,
               both in the axes of the reference frame
    6 to 11    gripper_in_body: the same, in the axes of the marker body
    12         mocap_delay_s, in seconds

With a camera, the 19 values of its lens follow.

Settings hold the rows of its Cholesky factor L, each up to the diagonal. Any numbers there give a
valid covariance ``L L^T``, and the rows of frames from separate files are independent.
"""

from typing import Any

import numpy as np

from nino_pose_verify.data.pictures import LENS_SIZE, Pictures
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.twists import about
from nino_pose_verify.settings.fields import COMPANIONS, Settings

SIZE = 13
#: The rows of each calibrated value.
ROWS = dict(zip(COMPANIONS, (slice(0, 6), slice(6, 12), slice(12, 13)), strict=True))
LENS_ROWS = slice(SIZE, SIZE + LENS_SIZE)
_STORED = np.tri(LENS_ROWS.stop, dtype=bool)
_SETTINGS = {COMPANIONS[name][-1]: rows for name, rows in ROWS.items()}
_SETTINGS["camera_lens_spread"] = LENS_ROWS
#: Added to a correlation matrix, so that values that are known together still have a factor.
_JITTER = 1e-10


def spread_of(settings: Settings, *, lens: bool = False) -> Floats:
    """Return L as (13, 13), or with the ``lens`` (32, 32), with zeros where there is no spread."""
    L = np.zeros(_STORED.shape)
    for name, rows in _SETTINGS.items():
        L[rows][_STORED[rows]] = getattr(settings, name) or 0.0
    return L if lens else L[:SIZE, :SIZE]


def spread_with(pictures: Pictures | None, settings: Settings) -> Floats:
    """Return `spread_of`, and with pictures (32, 32) with what they leave unknown beside it.

    That is their own lens, unless one is saved, and how well each board is where it is said to be.
    """
    L = spread_of(settings, lens=bool(pictures))
    if pictures is None:
        return L
    if not settings.camera_lens:
        L[LENS_ROWS] = np.pad(pictures.lens_spread, ((0, 0), (SIZE, 0)))
    pivots_m = np.zeros(3), -np.array(settings.gripper_in_body[:3])
    for frame, sigmas, pivot_m in zip(
        settings.calibration.frames, pictures.placed, pivots_m, strict=True
    ):
        if frame.source == "given" and not frame.spread:
            L[ROWS[frame.name], ROWS[frame.name]] = about(pivot_m) * np.repeat(sigmas, 3)
    return L


def spread_settings(covariance: Floats) -> dict[str, Any]:
    """Return the settings that hold a covariance of 13 or 32 values. An exact value's is empty."""
    sigma = np.sqrt(np.maximum(np.diag(covariance), 0))
    scale = np.where(sigma > 0, sigma, np.inf)
    variances, axes = np.linalg.eigh(covariance / np.outer(scale, scale))
    L = sigma[:, None] * np.linalg.cholesky(axes * np.maximum(variances, _JITTER) @ axes.T)
    stored = {n: L[rows][_STORED[rows, : len(L)]] for n, rows in _SETTINGS.items() if len(L[rows])}
    return {
        name: tuple(float(f"{value:.6g}") + 0.0 for value in values) if values.any() else ()
        for name, values in stored.items()
    }
