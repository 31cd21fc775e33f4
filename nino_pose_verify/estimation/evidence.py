"""Learn from the observations how large each kind of flaw is, and how much they really say.

The values of one term share a width. Those that the motion shows set it, and it then also holds
for those that no motion can show, such as the first joint's zero. A width may rest on two or three
values, so the terms also share a level: a robot with good links is likely to have good joints.
"""

from typing import Literal

import numpy as np

from nino_pose_verify.estimation.linear_system import LinearSystem, regular
from nino_pose_verify.estimation.terms import Term
from nino_pose_verify.geometry.arrays import Floats, Ints

#: A width may rest on few values. Its mean errs on the wide side, as an interval must. Its
#: geometric mean is the likelier width, and predicts better.
Widths = Literal["wide", "likely"]


def _pull(variances: Floats, rise: float, fall: float) -> Floats:
    """Return chances that go as ``width ** rise`` below a width of 1, and as ``width ** -fall``."""
    density = variances ** (rise / 2) / (1 + variances**2) ** ((rise + fall) / 4)
    return np.asarray(density / density.sum(axis=-1, keepdims=True))


#: The variances that a term, or the level, may have, as multiples of the starting prior's.
_VARIANCES = np.geomspace(1e-7, 1e4, 111)
#: The chance of each level, and of each variance at each level. Both pull only weakly upwards, so
#: that a flaw which the robot lacks shrinks to nothing. They were chosen on the seeds of
#: bench.trust below FIRST_SEED.
_LEVELS, _AT_LEVEL = _pull(_VARIANCES, 0.5, 3), _pull(_VARIANCES / _VARIANCES[:, None], 1.5, 4)
#: A wide variance is a power mean of this order, chosen on the same seeds.
_CAUTION = 1.1
#: At the first step of a fit. Each later step makes one more.
_SWEEPS = 3
#: Residuals are averaged in so many blocks of time, to see how far neighbours agree. A fit may
#: have used up this share of their means at most.
_BLOCKS, _MOST_USED = (6, 8, 12, 24, 48, 96), 0.85


def learn(
    system: LinearSystem, Hs: Floats, gs: Floats, precision: Floats | None, widths: Widths
) -> tuple[Floats, Floats]:
    """Set the system's priors and the scale of its weights, and return its normal equations anew.

    The search starts from ``precision``, if an earlier step has one. Each term in turn takes the
    variance to expect, given the evidence for each. That is MacKay's update, but with the mean in
    place of the peak.
    """
    start = system.precision
    P, scales = (start if precision is None else precision).copy(), np.ones(len(Hs))
    learned = {
        term: columns
        for term, columns in system.columns.items()
        if start[columns].all() and not term.has_known_prior
    }

    def posterior() -> tuple[Floats, Floats]:
        covariance = np.linalg.inv(regular(np.tensordot(scales, Hs, 1) + np.diag(P)))
        step = -covariance @ (scales @ gs + P * system.values)
        return np.asarray(covariance), system.values + step

    def seen(columns: Ints) -> Floats:
        unit, variance = np.sqrt(start[columns]), start[columns[0]] / P[columns[0]]
        own = covariance[np.ix_(columns, columns)] * np.outer(unit, unit)
        return _evidence(own, fitted[columns] * unit, variance)

    covariance, fitted = posterior()
    for _ in range(_SWEEPS if precision is None else 1):
        left = system.r + system.J @ (fitted - system.values)
        least = system.noise_share(left) ** 2
        for i, (H, r) in enumerate(zip(Hs, np.sqrt(system.W)[..., None] * left, strict=True)):
            used = scales[i] * float(np.sum(covariance * H))
            scales[i] = 1 / max(_variance(r[system.W[i] > 0], used, system.in_time), least[i])
        covariance, fitted = posterior()
        evidence = {term: seen(columns) for term, columns in learned.items()}
        for term, columns in learned.items():
            evidence[term], own = seen(columns), covariance[np.ix_(columns, columns)]
            more = start[columns] / _expected_variance(term, evidence, widths) - P[columns]
            # The posterior with that much more precision, by Woodbury's identity.
            gain = covariance[:, columns] * more @ np.linalg.inv(np.eye(len(own)) + own * more)
            covariance = covariance - gain @ covariance[columns]
            fitted, P[columns] = fitted - gain @ fitted[columns], P[columns] + more
    system.precision, system.W = P, system.W * scales[:, None]
    return scales[:, None, None] * Hs, scales[:, None] * gs


def agreement(residuals: Floats, fitted: float) -> float:
    """Return how many times the variance of block means exceeds that of independent residuals."""
    within = np.sum(residuals**2) / max(residuals.size - fitted, 1)
    return _variance(residuals, fitted) / within if within else 1.0


def _variance(residuals: Floats, fitted: float, in_time: bool = True) -> float:
    """Return the variance that independent residuals (n, 3) would need to scatter as these do."""
    variances = [np.sum(residuals**2) / max(residuals.size - fitted, 1)]
    for count in _BLOCKS if in_time else ():
        if fitted < _MOST_USED * 3 * count and count < len(residuals):
            starts = np.arange(count) * len(residuals) // count
            sums, sizes = np.add.reduceat(residuals, starts), np.diff(starts, append=len(residuals))
            variances.append(np.sum(sums**2 / sizes[:, None]) / (3 * count - fitted))
    return float(max(variances))


def _evidence(covariance: Floats, mean: Floats, variance: float) -> Floats:
    """Return how likely the observations are at each of `_VARIANCES`, from a term's posterior."""
    spreads, axes = np.linalg.eigh(covariance)
    spreads = np.clip(spreads, 1e-12 * variance, variance)
    # What the observations alone say along each axis: a precision, and that times a mean.
    information, pulls = 1 / spreads - 1 / variance, mean @ axes / spreads
    gains = 1 + np.outer(_VARIANCES, information)
    log_p = np.sum(np.outer(_VARIANCES, pulls**2) / gains - np.log(gains), axis=1) / 2
    return np.asarray(np.exp(log_p - log_p.max()))


def _expected_variance(term: Term, evidence: dict[Term, Floats], widths: Widths) -> float:
    """The robot's terms share one level, and mocap's another."""
    levels = _LEVELS
    for other, each in evidence.items():
        if other != term and other.acts_on("marker") == term.acts_on("marker"):
            levels = levels * (_AT_LEVEL @ each)
    chances = levels @ _AT_LEVEL * evidence[term]
    if widths == "wide":
        return float(np.average(_VARIANCES**_CAUTION, weights=chances) ** (1 / _CAUTION))
    return float(np.exp(np.average(np.log(_VARIANCES), weights=chances)))
