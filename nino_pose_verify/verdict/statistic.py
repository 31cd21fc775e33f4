"""Statistics in which idle time dilutes nothing."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.results import ErrorStatistics
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, to_ns
from nino_pose_verify.geometry.rests import SWAY_M, SWAY_RAD, stays_of
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.limits import Limit

#: The most that one rest counts for, in the judged error and in coverage.
REST_CAP_S = 2.0
#: In a posture table, so many rows in one place count in full. A p95 is then a spreadsheet's.
_ROWS_A_REST = 5
#: Once they are tallied, errors that differ by less than this share are one: 0.005 of 5 mm, which
#: no result shows.
_RESOLUTION = 1e-3
#: Smaller errors are those of arithmetic, in metres or radians.
_NOTHING = 1e-9


def rows_in(rows: Comparison, seconds: float) -> int:
    """Return how many samples span that time: at least one."""
    return max(1, round(seconds * NS_PER_S / rows.period_ns))


def missed_periods(gaps_ns: Ints, period_ns: int, settings: Settings) -> int:
    """Count the samples that would have come in those of some gaps that are not bridged."""
    long_ns = gaps_ns[gaps_ns > max(to_ns(settings.max_tf_gap_s), period_ns) + period_ns]
    return int(np.sum(np.round(long_ns / period_ns) - 1))


def stays(
    rows: Comparison, radius_m: float, radius_rad: float, may_begin: Bools | None = None
) -> Ints:
    """Do as `stays_of` does, for the reported poses at ten a second."""
    stride = rows_in(rows, 0.1)
    allowed = None if may_begin is None else may_begin[::stride]
    numbers = stays_of(rows.reported[::stride], radius_m, radius_rad, allowed)
    return np.repeat(numbers, stride)[: len(rows)]


@dataclass(frozen=True)
class Weighed:
    """Values (n,) of samples, and the time that each stands for."""

    values: Floats
    seconds: Floats
    groups: Ints
    """Twice the number of its rest, plus 1 if it is over the tolerance. -1 once it is capped."""

    @property
    def weights(self) -> Floats:
        """The seconds, scaled so that no group's add up to more than `REST_CAP_S`."""
        return np.where(self.groups < 0, self.seconds, _capped(self.seconds, self.groups + 1))

    def statistic(self, name: str) -> float | None:
        """Return the ``max``, ``rmse`` or ``p95`` of the values, or None if there are none."""
        return judged_statistic(name, self.values, self.weights) if len(self.values) else None

    def from_rest(self, first: int) -> Weighed:
        """Number the rests from this one."""
        return replace(self, groups=np.maximum(self.groups - 2 * first, -1)) if first else self

    def binned(self, last_rest: int) -> Weighed:
        """Return the same in few values. Only the last rest may go on, so the others are capped."""
        goes_on = self.groups // 2 == last_rest
        seconds = np.where(goes_on, self.seconds, self.weights)
        which = 3 * np.rint(np.log1p(self.values / _NOTHING) / _RESOLUTION).astype(np.int64)
        which[goes_on] += 1 + self.groups[goes_on] % 2
        keys = np.flatnonzero(sums := np.bincount(which, seconds))
        sums_s = sums[keys].astype(np.float64)
        values = np.sqrt(np.bincount(which, seconds * self.values**2)[keys] / sums_s)
        return Weighed(values, sums_s, np.where(keys % 3, 2 * last_rest + keys % 3 - 1, -1))

    def then(self, later: Weighed, last_rest: int) -> Weighed:
        """Return these values in bins, and then later ones, whose first rest is ``last_rest``."""
        own = self.binned(last_rest).from_rest(last_rest)
        values, seconds = np.append(own.values, later.values), np.append(own.seconds, later.seconds)
        return Weighed(values, seconds, np.append(own.groups, later.groups))


class Weights:
    """Weighs samples by the time that they stand for, a rest by at most `REST_CAP_S`."""

    def __init__(self, rows: Comparison, settings: Settings) -> None:
        self._rest = stays(
            rows,
            max(SWAY_M, 2 * (settings.position_tolerance_m or 0)),
            max(SWAY_RAD, 2 * (Limit.orientation(settings).tolerance or 0)),
        )
        self._duration_s = rows.duration_s
        self.period_s = rows.period_ns / NS_PER_S
        """What a usual sample counts for."""
        if rows.run_info.is_posture_table:
            self.period_s = REST_CAP_S / _ROWS_A_REST
            self._duration_s = np.full(len(rows), self.period_s)
        self._block = rows_in(rows, 0.5)
        self._statistic = settings.judged_statistic

    def seconds(self, selected: Bools) -> Floats:
        """Return the weight of each selected sample."""
        return _capped(self._duration_s[selected], self._rest[selected])

    def rest_at(self, row: int) -> int:
        """Return the number of the rest that a row is in. Rests count from 0."""
        return int(self._rest[: row + 1].max(initial=0))

    def of_flags(self, flags: Bools, selected: Bools) -> Weighed:
        """Return 1 and 0 for each rest, with the time in which selected rows are flagged or not."""
        seconds = np.bincount(
            2 * self._rest[selected] + flags[selected], self._duration_s[selected]
        )
        keys = np.flatnonzero(seconds)
        return Weighed(np.asarray(keys % 2, float), np.asarray(seconds[keys], float), keys // 2 * 2)

    def judged_error(
        self, errors: Floats, selected: Bools, tolerance: float | None
    ) -> float | None:
        """Return ``judged_statistic`` of the selected errors, or None if there are none."""
        return self.of_errors(errors, selected, tolerance).statistic(self._statistic)

    def representatives(
        self, errors: Floats, selected: Bools, tolerance: float | None, count: int
    ) -> Ints:
        """Return so many rows that weigh the same, from the least error to the largest."""
        index = np.flatnonzero(selected & ~np.isnan(errors))
        order = np.argsort(errors[index], kind="stable")
        done = np.cumsum(self.of_errors(errors, selected, tolerance).weights[order])
        return index[order[np.searchsorted(done, np.linspace(0, done[-1], count))]]

    def of_errors(self, errors: Floats, selected: Bools, tolerance: float | None) -> Weighed:
        """Return the selected errors that are not NaN.

        Of one rest, the time over the tolerance and the time within it are capped separately. So
        a gripper that sags for a while is not drowned by the minutes in which it did not.
        """
        index = np.flatnonzero(selected & ~np.isnan(errors))
        block = np.arange(len(index)) // self._block
        means = np.bincount(block, errors[index]) / np.bincount(block)
        over = means[block] > (tolerance or np.inf)
        return Weighed(errors[index], self._duration_s[index], 2 * self._rest[index] + over)


def statistics_of(errors: Floats, weights: Floats) -> ErrorStatistics | None:
    """Return every statistic of weighted errors (n,), or None if there are none."""
    if not len(errors):
        return None
    mean = float(np.average(errors, weights=weights))
    rmse, p95 = (judged_statistic(name, errors, weights) for name in ("rmse", "p95"))
    std, median = math.sqrt(max(rmse**2 - mean**2, 0)), weighted_quantile(errors, weights, 0.5)
    return ErrorStatistics(rmse, mean, median, std, p95, float(errors.max()))


def judged_statistic(name: str, errors: Floats, weights: Floats | None = None) -> float:
    """Return the ``max``, ``rmse`` or ``p95`` of errors (n,), which by default weigh the same."""
    return float(judged_statistics(name, errors, weights))


def judged_statistics(name: str, errors: Floats, weights: Floats | None = None) -> Floats:
    """Return the same for each row of errors (..., n). Weights take a single row."""
    if name == "max":
        return np.asarray(errors.max(axis=-1))
    if name == "rmse":
        return np.asarray(np.sqrt(np.average(errors**2, axis=-1, weights=weights)))
    if weights is None:
        return np.asarray(np.quantile(errors, 0.95, axis=-1))
    return np.asarray(weighted_quantile(errors, weights, 0.95))


def _capped(duration_s: Floats, group: Ints) -> Floats:
    """Scale the durations so that no group's add up to more than `REST_CAP_S`."""
    return np.asarray(
        duration_s * np.minimum(1, REST_CAP_S / np.bincount(group, duration_s)[group])
    )


def weighted_quantile(values: Floats, weights: Floats, quantile: float) -> float:
    """Return the quantile. For equal weights it is numpy's, which interpolates linearly."""
    order = np.argsort(values)
    w = weights[order]
    centres = np.cumsum(w) - w / 2
    wanted = centres[0] + quantile * (centres[-1] - centres[0])
    return float(np.interp(wanted, centres, values[order]))
