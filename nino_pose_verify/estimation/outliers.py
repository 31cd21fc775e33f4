"""How far a residual may lie out before it counts for less, and before it counts for nothing."""

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.geometry.arrays import Floats, percentile

#: A residual of this many medians has half its weight: 4.6 sigma, if it is normal on three axes.
_HALF_WEIGHT = 3.0
#: An outlier is this many times the typical residual. That is 3.4 sigma even if all the noise lies
#: along one axis, as that of uneven stamps does.
OUTLIER = 5.0


def cauchy_weights(lengths: Floats, median: Floats, least: ArrayLike = 0.0) -> Floats:
    """Return ``1 / (1 + (length / half)^2)`` for (..., n). Up to ``least`` it is over a half."""
    half = np.maximum(np.maximum(_HALF_WEIGHT * median, least), np.finfo(float).eps)
    return np.asarray(1 / (1 + (lengths / half[..., None]) ** 2))


def outlier_limit(lengths: Floats, least: ArrayLike = 0.0) -> Floats:
    """Return, as (..., 1), the length beyond which one of (..., n) is an outlier."""
    return np.asarray(np.maximum(OUTLIER * percentile(lengths, 50), least))[..., None]
