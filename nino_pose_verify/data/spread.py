"""What stays unknown about a calibration: the covariance of 13 small changes to its values.

    0 to 5     mocap_in_reference: a shift in metres, then a turn in radians about its own origin,
               both in the axes of the reference frame
    6 to 11    gripper_in_body: the same, in the axes of the marker body
    12         mocap_delay_s, in seconds

Settings hold the rows of its Cholesky factor L, each up to the diagonal. Any numbers there give a
valid covariance ``L L^T``, and the rows of frames from separate files are independent.
"""

from typing import Any

import numpy as np

from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.settings.fields import COMPANIONS, Settings

SIZE = 13
#: The rows of each calibrated value.
ROWS = dict(zip(COMPANIONS, (slice(0, 6), slice(6, 12), slice(12, 13)), strict=True))
_STORED = np.tri(SIZE, dtype=bool)
#: Added to a correlation matrix, so that values that are known together still have a factor.
_JITTER = 1e-10


def spread_of(settings: Settings) -> Floats:
    """Return L as (13, 13), with zeros for a value that has no spread."""
    L, given = np.zeros((SIZE, SIZE)), settings.calibration
    spreads = given.origin.spread, given.mount.spread, given.delay_spread
    for rows, spread in zip(ROWS.values(), spreads, strict=True):
        L[rows][_STORED[rows]] = spread or 0.0
    return L


def spread_settings(covariance: Floats) -> dict[str, Any]:
    """Return the three settings that hold a (13, 13) covariance. An exact value's is empty."""
    sigma = np.sqrt(np.maximum(np.diag(covariance), 0))
    scale = np.where(sigma > 0, sigma, np.inf)
    variances, axes = np.linalg.eigh(covariance / np.outer(scale, scale))
    L = sigma[:, None] * np.linalg.cholesky(axes * np.maximum(variances, _JITTER) @ axes.T)
    stored = {COMPANIONS[name][-1]: L[rows][_STORED[rows]] for name, rows in ROWS.items()}
    return {
        name: tuple(float(f"{value:.6g}") + 0.0 for value in values) if values.any() else ()
        for name, values in stored.items()
    }
