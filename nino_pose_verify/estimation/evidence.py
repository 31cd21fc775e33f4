"""Learn from the observations how large each kind of flaw is, and how much they really say.

The values of one term share a width. Those that the motion shows set it, and it then also holds
for those that no motion can show, such as the first joint's zero.
"""

import numpy as np

from nino_pose_verify.estimation.linear_system import LinearSystem, regular
from nino_pose_verify.geometry.arrays import Floats

#: The variances that a term may have, as multiples of its starting prior's.
_VARIANCES = np.geomspace(1e-7, 1e4, 111)
#: The pull to the starting width, as the log of a density over log width: it rises as the square
#: root of the width up to there, and falls as the cube beyond.
_PULL = np.log(_VARIANCES) / 4 - 1.75 * np.log1p(_VARIANCES)
_SWEEPS = 3
#: Residuals are averaged in so many blocks of time, to see how far neighbours agree.
_BLOCKS = (12, 24, 48, 96)


def learn(system: LinearSystem, precision: Floats | None) -> Floats:
    """Set the system's priors and the scale of its weights, and return the priors' precision.

    The search starts from ``precision``, if an earlier step has one. Each term in turn takes the
    variance to expect, given the evidence for each. That is MacKay's update, but with the mean in
    place of the peak, so that a width which rests on two or three values errs on the wide side.
    """
    start, (Hs, gs) = system.precision, system.normal_equations()
    P, scales = (start if precision is None else precision).copy(), np.ones(len(Hs))

    def posterior() -> tuple[Floats, Floats]:
        covariance = np.linalg.inv(regular(np.tensordot(scales, Hs, 1) + np.diag(P)))
        return covariance, -covariance @ (scales @ gs + P * system.values)

    for _ in range(_SWEEPS):
        covariance, step = posterior()
        left = np.sqrt(system.W)[..., None] * (system.r + system.J @ step)
        for i, (H, r) in enumerate(zip(Hs, left, strict=True)):
            fitted = scales[i] * float(np.sum(covariance * H))
            scales[i] = 1 / max(_variance(r[system.W[i] > 0], fitted), 1.0)
        for columns in system.columns.values():
            if start[columns].all():
                covariance, step = posterior()
                unit = np.sqrt(start[columns])
                P[columns] = start[columns] / _expected_variance(
                    covariance[np.ix_(columns, columns)] * np.outer(unit, unit),
                    (system.values + step)[columns] * unit,
                    start[columns[0]] / P[columns[0]],
                )
    system.precision, system.W = P, system.W * scales[:, None]
    return P


def agreement(residuals: Floats, fitted: float) -> float:
    """Return how many times the variance of block means exceeds that of independent residuals."""
    within = np.sum(residuals**2) / max(residuals.size - fitted, 1)
    return _variance(residuals, fitted) / within if within else 1.0


def _variance(residuals: Floats, fitted: float) -> float:
    """Return the variance that independent residuals (n, 3) would need to scatter as these do."""
    variances = [np.sum(residuals**2) / max(residuals.size - fitted, 1)]
    for count in _BLOCKS:
        if fitted < 2 * count and count < len(residuals):
            starts = np.arange(count) * len(residuals) // count
            sums, sizes = np.add.reduceat(residuals, starts), np.diff(starts, append=len(residuals))
            variances.append(np.sum(sums**2 / sizes[:, None]) / (3 * count - fitted))
    return float(max(variances))


def _expected_variance(covariance: Floats, mean: Floats, variance: float) -> float:
    """Return the mean variance of some values, given their posterior under this prior variance."""
    spreads, axes = np.linalg.eigh(covariance)
    spreads = np.clip(spreads, 1e-12 * variance, variance)
    # What the observations alone say along each axis: a precision, and that times a mean.
    information, pulls = 1 / spreads - 1 / variance, mean @ axes / spreads
    gains = 1 + np.outer(_VARIANCES, information)
    log_p = _PULL + np.sum(np.outer(_VARIANCES, pulls**2) / gains - np.log(gains), axis=1) / 2
    return float(np.average(_VARIANCES, weights=np.exp(log_p - log_p.max())))
