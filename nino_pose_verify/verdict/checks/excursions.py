"""Gross errors that are too brief to move the judged statistic."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.data.recording import row_number
from nino_pose_verify.geometry.arrays import Floats, runs
from nino_pose_verify.geometry.pose import METRES_PER_RAD
from nino_pose_verify.pipeline.mocap.faults import reach_m
from nino_pose_verify.remarks import Remark, remark
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.verdict.limits import Limit

#: A gross error fails if it lasts this long.
_GROSS_S = 0.5
#: An error is rising while it is between these shares of its peak, as in any rise time.
_RISING = (0.1, 0.9)
#: A sample is counted on to fall between two mocap frames if it does so more often than this.
_SELDOM = 1 / 3


@dataclass(frozen=True)
class Gross:
    """The gross errors of one quantity that count against a pass."""

    lasting: Remark | None
    """The longest run of them, if it is long enough to fail."""
    brief: tuple[float, float] | None
    """The largest that the gripper itself can have made, and its time in seconds."""

    def then(self, later: Gross) -> Gross:
        """Return those of these samples and the next together."""
        lasting = filter(None, (self.lasting, later.lasting))
        return Gross(
            max(lasting, key=lambda each: each.fields["lasts_s"], default=None),
            max(filter(None, (self.brief, later.brief)), default=None),
        )


def gross_errors(samples: JudgedSamples, errors: Floats, limit: Limit) -> Gross:
    """Look for them among one error a row."""
    lasting = _lasting(samples, errors, limit)
    return Gross(lasting, None if lasting else _possible(samples, errors, limit))


def _lasting(samples: JudgedSamples, errors: Floats, limit: Limit) -> Remark | None:
    rows, e, gross = samples.rows, errors[samples.judged], limit.gross
    starts, ends = runs(e > gross)
    if not len(starts):
        return None
    until_s = np.append(0, np.cumsum(rows.duration_s[samples.judged]))
    longest = np.argmax(until_s[ends] - until_s[starts])
    start, end = starts[longest], ends[longest]
    lasts_s = until_s[end] - until_s[start]
    # Stamps jitter, so half a second's worth of samples can come to a little less.
    if lasts_s < 0.98 * _GROSS_S:
        return None
    peak = limit.amount(float(e[start:end].max()))
    if rows.run_info.is_posture_table:
        worst_ns = rows.stamps_ns[samples.judged][start + np.argmax(e[start:end])]
        return remark("gross_row", row=row_number(worst_ns), peak=peak)
    from_s = rows.elapsed_s[samples.judged][start]
    return remark(
        "gross_stretch", from_s=from_s, gross=limit.amount(gross), lasts_s=lasts_s, peak=peak
    )


def _possible(samples: JudgedSamples, errors: Floats, limit: Limit) -> tuple[float, float] | None:
    """Mocap alone is to blame if an error comes or goes by a leap, and in no other way."""
    rows, size_m = samples.rows, errors * (1 if limit.quantity == "position" else METRES_PER_RAD)
    starts, ends = runs(errors > limit.gross)
    usual_m = float(np.median(size_m[samples.judged])) if len(starts) else 0.0
    peaks = [
        start + int(np.argmax(errors[start:end])) for start, end in zip(starts, ends, strict=True)
    ]
    for i in np.argsort(-errors[peaks], kind="stable") if peaks else ():
        if not samples.judged[starts[i] : ends[i]].any():
            continue
        sides = {
            _leaps(rows, size_m - usual_m, edge, step, peaks[i])
            for edge, step in ((starts[i], -1), (ends[i] - 1, 1))
        }
        if False in sides or True not in sides:
            return float(errors[peaks[i]]), float(rows.elapsed_s[peaks[i]])
    return None


def _leaps(rows: Comparison, size_m: Floats, edge: int, step: int, peak: int) -> bool | None:
    """Return whether an error leaps at one edge of its run, or None if mocap did not see that.

    A leap takes one mocap frame, so only the samples within that frame are on the rise. And it
    goes further than a gripper can in that time. ``step`` leads out of the run.
    """
    between = math.ceil(rows.run_info.interpolated_ns / rows.period_ns - _SELDOM)
    near = np.clip(edge + step * np.arange(-between, between + 2), 0, len(rows) - 1)
    outside = near[between + 1 :]
    if (rows.outcome[outside] == Outcome.MOCAP_GLITCH).any():
        return True
    if outside[0] == edge or not rows.compared[outside[0]]:
        return None
    inside, height_m = near[: between + 1], size_m[peak]
    low = np.flatnonzero(size_m[outside] <= _RISING[0] * height_m)
    high = np.flatnonzero(size_m[inside] >= _RISING[1] * height_m)
    if not (len(low) and len(high)):
        return False
    rising = low[0] + between - high[-1]
    seconds = abs(rows.elapsed_s[outside[low[0]]] - rows.elapsed_s[inside[high[-1]]])
    return bool(rising <= between and height_m > reach_m(seconds))
