"""The instrument's noise, as far as a recording or the visits of a table show it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.comparison import RunInfo
from nino_pose_verify.data.results import Hold, Target
from nino_pose_verify.estimation.motion import FOURTH_DIFFERENCE, SAME_POSTURE_M, steps_m
from nino_pose_verify.estimation.outliers import outlier_limit
from nino_pose_verify.geometry.arrays import NS_PER_S, RADIUS_SIGMAS, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.limits import Limit

#: Samples that are closer share the frames they are interpolated from. Between samples that are
#: further apart, the robot's own error has time to change.
_NEAREST_NS, _FURTHEST_NS = NS_PER_S // 50, NS_PER_S // 4
#: The first bounds the time. Fewer than the second have no median that is robust.
_MOST_WINDOWS, _LEAST_WINDOWS = 2000, 3

#: How often an instrument that is as good as stated may seem to scatter more than that.
_BY_CHANCE = 0.01


@dataclass(frozen=True)
class Noise:
    """Each field is (2,), in metres and radians."""

    mocap: Floats
    """The 95% noise of one measurement."""
    jitter: Floats
    """What it has beyond that along the motion, as uneven stamps cause."""
    rough: Floats
    """The median size of all that changes from one error to the next."""

    @classmethod
    def of(cls, stamps_ns: Ints, measured: Pose, reported: Pose) -> Noise | None:
        """Return the noise, or None if no samples are close in time and no posture is repeated."""
        if (windows := _windows(stamps_ns)) is not None:
            weights, middle = FOURTH_DIFFERENCE, windows[:, 2:3]
        else:
            repeats = np.flatnonzero(steps_m(reported) <= SAME_POSTURE_M)
            windows, weights = repeats[:, None] + (0, 1), np.array([1, -1]) / np.sqrt(2)
            middle = windows[:, :1]
        if len(windows) < _LEAST_WINDOWS:
            return None
        seen, said = (X[windows].minus(X[middle]) for X in (measured, reported))
        parts = map(_split, weights @ seen, weights @ (seen - said), said[:, :, -1] - said[:, :, 0])
        return cls(*np.transpose(list(parts)))


def _windows(stamps_ns: Ints) -> Ints | None:
    """Return the rows (m, 5) of evenly spaced samples, or None if they are too far apart."""
    if len(stamps_ns) < 5:
        return None
    usual_ns = max(float(np.median(stamps_ns[4:] - stamps_ns[:-4])) / 4, 1.0)
    stride = int(np.ceil(_NEAREST_NS / usual_ns))
    firsts = np.arange(0, len(stamps_ns) - 4 * stride, 1 + len(stamps_ns) // _MOST_WINDOWS)
    windows = firsts[:, None] + stride * np.arange(5)
    spans_ns = stamps_ns[windows[:, -1]] - stamps_ns[windows[:, 0]]
    even = np.abs(spans_ns / (stride * usual_ns) - 4) < 0.5
    return windows[even] if usual_ns <= _FURTHEST_NS and even.sum() >= _LEAST_WINDOWS else None


def _split(of_measured: Floats, of_error: Floats, moves: Floats) -> tuple[float, float, float]:
    """Return the fields of `Noise` from two sets of (m, 3) differences, and the moves there.

    The measured poses also hold quick motion, and the errors the steps of the robot's feedback.
    Both hold mocap's noise, so the smaller of the two is nearer to it.
    """
    samples = min(of_measured, of_error, key=lambda each: float(np.median(norm(each))))
    lengths = norm(samples)
    usual = lengths <= outlier_limit(lengths)
    along = np.sum(samples * moves, axis=1) / np.maximum(norm(moves), np.finfo(float).tiny)
    squares, whole = lengths[usual] ** 2, float(np.percentile(lengths[usual], 95))
    # Two thirds of the noise lie across the motion, and none of the jitter.
    across = 1 - np.sum(along[usual] ** 2) / (squares.sum() or 1)
    noise = whole * float(np.sqrt(np.clip(1.5 * across, 0, 1)))
    return noise, float(np.sqrt(whole**2 - noise**2)), float(np.median(norm(of_error)))


def instrument_scatter(
    targets: Sequence[Target], holds: Sequence[Hold], run_info: RunInfo, settings: Settings
) -> tuple[float, float]:
    """Return the 95% scatter of a table's errors between visits to a target, in m and rad.

    It is 0 if it is more than the stated uncertainty explains: that scatter is the robot's, and
    says nothing of the instrument.
    """
    stated = np.array(
        [Limit.position(settings).uncertainty, Limit.orientation(settings).uncertainty]
    )
    if not (run_info.is_posture_table and targets and stated.any()):
        return 0.0, 0.0
    from scipy.special import chdtri

    squares, freedom = np.zeros(2), 3 * sum(target.visits - 1 for target in targets)
    for target in targets:
        visits = [holds[index] for index in target.holds]
        measured = Pose.concatenate([hold.measured for hold in visits if hold.measured])
        errors = measured.minus(Pose.concatenate([hold.reported for hold in visits]))
        squares += np.sum((errors - errors.mean(axis=1, keepdims=True)) ** 2, axis=(1, 2))
    is_explained = squares <= chdtri(freedom, _BY_CHANCE) * (stated / RADIUS_SIGMAS) ** 2
    scatter_m, scatter_rad = (RADIUS_SIGMAS * np.sqrt(squares / freedom) * is_explained).tolist()
    return scatter_m, scatter_rad
