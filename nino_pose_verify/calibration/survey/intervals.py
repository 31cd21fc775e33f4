"""What 95% means for an error in three dimensions, and for a small sample."""

import numpy as np
from scipy.special import chdtri, stdtrit

from nino_pose_verify.geometry.arrays import Floats

#: How often a test may refuse a sound survey.
FALSE_ALARM = 0.001


def radius(covariance: Floats) -> float:
    """Return the length that 95% of errors of a (3, 3) covariance stay within (Satterthwaite)."""
    trace = np.trace(covariance)
    freedom = trace**2 / np.sum(covariance**2)
    return float(np.sqrt(trace / freedom * chdtri(freedom, 0.05)))


def widened_variance(squares: float, freedom: int) -> float:
    """Return the variance that a sum of squared residuals shows, such that 1.96 sigma holds 95%."""
    return float(squares / freedom * (stdtrit(freedom, 0.975) / 1.96) ** 2)
