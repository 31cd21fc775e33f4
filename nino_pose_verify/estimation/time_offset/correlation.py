"""Time offsets at which two recordings speed up and slow down together.

Speeds do not depend on frames, axes or the order of a quaternion, nor their correlation on units.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints
from nino_pose_verify.geometry.timeline import PoseTimeline

_Spectrum = NDArray[np.complex128]

#: Several to any move of an arm. The second bounds the time.
_STEP_NS, _MOST_STEPS = NS_PER_S // 20, 200_000
#: A speed is taken over this many steps, and then the median of this many speeds.
_SPAN, _MEDIAN_OF = 4, 5
#: Of stretches that are further apart, only the one with the most poses is searched.
_LONGEST_PAUSE_NS = 3600 * NS_PER_S
#: About one move. Shorter stretches are all alike.
_LEAST_OVERLAP_NS = 2 * NS_PER_S
#: The overlap must hold this share of the change of speed in one of the recordings.
_LEAST_SHARE = 0.02
#: Of peaks that are closer together, only the highest counts.
_LEAST_DISTANCE_NS = NS_PER_S // 4


@dataclass(frozen=True)
class Peaks:
    """The local maxima of the correlation, the most convincing first."""

    offsets_ns: Ints
    correlation: Floats


def correlate(robot: PoseTimeline, marker: PoseTimeline, has_orientation: bool) -> Peaks:
    """Correlate linear and angular speed at every offset at which the recordings overlap."""
    robot, marker = _main_stretch(robot), _main_stretch(marker)
    span_ns = max(int(np.ptp(robot.stamps_ns)), int(np.ptp(marker.stamps_ns)))
    step_ns = max(_STEP_NS, span_ns // _MOST_STEPS)
    if min(np.ptp(robot.stamps_ns), np.ptp(marker.stamps_ns)) < (_SPAN + _MEDIAN_OF) * step_ns:
        return Peaks(np.empty(0, np.int64), np.empty(0))
    (a, a_known), (b, b_known) = _speeds(robot, step_ns), _speeds(marker, step_ns)
    used = slice(1 + has_orientation)
    r, overlap = _masked_correlation(a[used], a_known, b[used], b_known)
    r[:, overlap * step_ns < _LEAST_OVERLAP_NS] = 0
    # Fisher's z, so that a long fair match counts for more than a short chance one.
    score = np.arctanh(np.clip(r, 0, 0.995)).sum(axis=0) * np.sqrt(overlap)
    reach = max(_LEAST_DISTANCE_NS // step_ns, 1)
    highest = sliding_window_view(np.pad(score, reach), 2 * reach + 1).max(axis=1)
    lags = np.flatnonzero((score == highest) & (score > 0))
    lags = lags[np.argsort(-score[lags], kind="stable")]
    first_ns = marker.stamps_ns[0] - robot.stamps_ns[0] - (len(a_known) - 1) * step_ns
    return Peaks(first_ns + lags * step_ns, r[:, lags].max(axis=0))


def _main_stretch(timeline: PoseTimeline) -> PoseTimeline:
    pauses = 1 + np.flatnonzero(np.diff(timeline.stamps_ns) > _LONGEST_PAUSE_NS)
    edges = np.concatenate([[0], pauses, [len(timeline)]])
    longest = int(np.argmax(np.diff(edges)))
    return timeline[edges[longest] : edges[longest + 1]]


def _speeds(timeline: PoseTimeline, step_ns: int) -> tuple[Floats, Bools]:
    """Return the linear and the angular speed on a grid, in any unit, and where they are known."""
    stamps_ns = timeline.stamps_ns
    max_gap_ns = max(_SPAN * step_ns, int(3 * np.median(np.diff(stamps_ns))))
    poses, known = timeline.at(np.arange(stamps_ns[0], stamps_ns[-1] + 1, step_ns), max_gap_ns)
    before, after = poses[:-_SPAN], poses[_SPAN:]
    speeds = np.stack([before.distance_m(after), before.angle_rad(after)])
    speeds = np.median(sliding_window_view(speeds, _MEDIAN_OF, axis=1), axis=2)
    return speeds, np.asarray(sliding_window_view(known, _SPAN + _MEDIAN_OF).all(axis=1))


def _masked_correlation(
    a: Floats, a_known: Bools, b: Floats, b_known: Bools
) -> tuple[Floats, Floats]:
    """Return Pearson's r of each row at each lag, over what both know, and how much that is."""
    lags = len(a_known) + len(b_known) - 1
    size = 1 << (lags - 1).bit_length()

    def spectra(x: Floats, known: Bools) -> tuple[_Spectrum, ...]:
        x = (x - np.sum(x * known, axis=1, keepdims=True) / max(known.sum(), 1)) * known
        x /= np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-9)
        return tuple(np.fft.rfft(term, size) for term in (known * 1.0, x, x * x))

    def total(of_a: _Spectrum, of_b: _Spectrum) -> Floats:
        return np.fft.irfft(of_a * of_b, size)[..., :lags]

    A1, A, AA = spectra(a[:, ::-1], a_known[::-1])
    B1, B, BB = spectra(b, b_known)
    count = np.maximum(np.round(total(A1, B1)), 1)
    sum_a, sum_b = total(A, B1), total(A1, B)
    change_a, change_b = total(AA, B1) - sum_a**2 / count, total(A1, BB) - sum_b**2 / count
    most, least = np.maximum(change_a, change_b), np.minimum(change_a, change_b)
    telling, together = (most > _LEAST_SHARE) & (least > 1e-6), total(A, B) - sum_a * sum_b / count
    return together / np.sqrt(np.where(telling, change_a * change_b, np.inf)), count
