"""A run of any length, thinned to what a plot can show without losing its extremes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, runs, to_ns

COLUMNS = 800
_COLUMNS_AT_ONCE = 8


@dataclass(frozen=True)
class Traces:
    """Errors in each pixel column, as rows of least and greatest. NaN breaks a line."""

    x: Floats
    """Seconds since the first sample, or the number of a posture."""
    extent: tuple[float, float]
    position_m: Floats
    orientation_rad: Floats
    judged_position_m: Floats
    judged_orientation_rad: Floats
    in_world_m: Floats
    """One trace for each axis."""
    in_gripper_m: Floats
    gaps: list[tuple[float, float]]
    """The start and width of the stretches in which most samples are missing."""
    dropouts: list[tuple[float, float]]
    """The same for those in which a few are."""
    rewinds: Floats
    """Where the stamps ran backwards."""
    is_posture_table: bool

    @classmethod
    def of(cls, result: VerificationResult) -> Traces:
        """Thin a result that has at least one sample."""
        rows = result.rows
        x, step, extent = _abscissa(rows)
        edges = np.linspace(*extent, COLUMNS + 1)
        starts = np.unique(np.searchsorted(x, edges[:-1]))
        starts = starts[starts < len(x)]
        pauses = _pauses(rows, result.settings.max_tf_gap_s)
        breaks = np.flatnonzero(pauses[starts])
        extremes = np.insert(_extremes(result, starts), breaks, np.nan, axis=1)
        missing = _missing_share(rows, x, step, pauses, edges)
        gaps = missing > 0.5
        near_gaps = np.convolve(gaps, [True] * 3, mode="same")
        position, orientation, judged_position, judged_orientation = extremes[:4]
        rewound = np.flatnonzero(np.diff(rows.stamps_ns) < 0) + 1
        return cls(
            np.insert(x[starts], breaks, x[starts[breaks]]),
            extent,
            position,
            orientation,
            judged_position,
            judged_orientation,
            in_world_m=extremes[4:7],
            in_gripper_m=extremes[7:],
            gaps=_spans(gaps, edges),
            dropouts=_spans((missing > 1e-6) & ~near_gaps, edges),
            rewinds=edges[np.unique(np.searchsorted(edges, x[rewound]))],
            is_posture_table=rows.run_info.is_posture_table,
        )


def path_rows(rows: Comparison, most: int) -> Ints:
    """Return at most so many samples, spread evenly, each the worst of those it stands for."""
    size = -(-len(rows) // most)
    errors_m = np.where(rows.compared, rows.position_error_m, -1.0)
    groups = np.pad(errors_m, (0, -len(rows) % size), constant_values=-2.0).reshape(-1, size)
    return np.asarray(np.arange(0, len(rows), size) + groups.argmax(axis=1))


def _abscissa(rows: Comparison) -> tuple[Floats, float, tuple[float, float]]:
    """Return the place of each sample, the usual step, and the limits of the axis."""
    if rows.run_info.is_posture_table:
        return np.arange(1.0, len(rows) + 1), 1.0, (0.5, len(rows) + 0.5)
    step_s = rows.period_ns / NS_PER_S
    end_s = float(rows.elapsed_s[-1]) + rows.run_info.trailing_silence_ns / NS_PER_S
    return rows.elapsed_s, step_s, (-step_s / 2, end_s + step_s / 2)


def _pauses(rows: Comparison, max_tf_gap_s: float) -> Bools:
    """Return which samples come after a silence of the robot."""
    steps_ns = np.diff(rows.stamps_ns, prepend=rows.stamps_ns[:1])
    paused = steps_ns > max(to_ns(max_tf_gap_s), 2 * rows.period_ns)
    return paused & (not rows.run_info.is_posture_table)


def _extremes(result: VerificationResult, starts: Ints) -> Floats:
    """Return the least and greatest of ten errors between each start and the next."""
    rows, blocks = result.rows, []
    bounds = np.append(starts, len(rows))
    for first in range(0, len(starts), _COLUMNS_AT_ONCE):
        edges = bounds[first : first + _COLUMNS_AT_ONCE + 1]
        part = slice(edges[0], edges[-1])
        sizes = np.stack([rows.position_error_m[part], rows.orientation_error_rad[part]])
        judged = np.where(result.judged_rows[part], sizes, np.nan)
        some = rows[part]
        errors = np.vstack([sizes, judged, some.error_in_world_m.T, some.error_in_gripper_m.T])
        extremes = [f.reduceat(errors, edges[:-1] - edges[0], axis=1) for f in (np.fmin, np.fmax)]
        blocks.append(np.stack(extremes, axis=-1))
    return np.concatenate(blocks, axis=1)


def _missing_share(
    rows: Comparison, x: Floats, step: float, pauses: Bools, edges: Floats
) -> Floats:
    """Return the share of each column that skipped samples and the robot's silences take up."""
    middles = (x[:-1] + x[1:]) / 2
    begins = np.append(x[0] - step / 2, np.where(pauses[1:], x[1:] - step / 2, middles))
    ends = np.append(np.where(pauses[1:], x[:-1] + step / 2, middles), x[-1] + step / 2)
    # Of a silence at the end, what is shorter than a usual step is no gap.
    if edges[-1] - ends[-1] < 2 * step:
        ends[-1] = edges[-1]
    covered = np.append(0.0, np.cumsum(np.where(rows.compared, ends - begins, 0.0)))
    last = np.clip(np.searchsorted(begins, edges, side="right") - 1, 0, None)
    within = np.clip(edges - begins[last], 0, ends[last] - begins[last]) * rows.compared[last]
    return np.asarray(1 - np.diff(covered[last] + within) / np.diff(edges))


def _spans(columns: Bools, edges: Floats) -> list[tuple[float, float]]:
    starts, ends = runs(columns)
    return list(zip(edges[starts].tolist(), (edges[ends] - edges[starts]).tolist(), strict=True))
