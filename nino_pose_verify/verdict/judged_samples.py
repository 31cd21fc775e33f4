"""What the checks work on: the judged samples, their weights and a few key poses among them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.results import Judged
from nino_pose_verify.geometry.arrays import Bools, Floats
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.pipeline.mocap.held_frames import without_frozen_start
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.holds import settled_rows
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.verdict.statistic import Weights, judged_statistic, rows_in
from nino_pose_verify.verdict.uncertainty.interval import measured_limits

#: Any verdict needs this many judged samples.
FEWEST_SAMPLES = 3
#: Poses count as different, and a move as made, at this many position tolerances.
SEVERAL_TOLERANCES = 3

#: This bounds the time of the checks that look at every pair of them.
_MOST_KEY_POSES = 400
#: Longer than a glitch, and shorter than a move.
_KEY_BLOCK_S = 0.3


@dataclass(frozen=True)
class JudgedSamples:
    """``judged`` selects the compared samples that ``judged_samples`` asks for."""

    rows: Comparison
    judged: Bools
    settings: Settings
    settled: Bools | None = None
    """Which samples are in holds, if those are known."""
    scatter: tuple[float, float] = (0.0, 0.0)
    """The part of the stated uncertainties that repeated visits show, in metres and radians."""

    @classmethod
    def of(cls, rows: Comparison, settings: Settings) -> JudgedSamples:
        """Select the rows as a verdict does, for the figures alone."""
        rows = without_frozen_start(rows)
        only_settled = settings.judged_samples == "settled"
        to_judge = settled_rows(rows, settings)[0] if only_settled else True
        return cls(rows, rows.compared & to_judge, settings)

    def or_all(self) -> JudgedSamples:
        """Return these samples or, if the robot never settles, all that are compared."""
        return self if self.judged.any() else replace(self, judged=self.rows.compared)

    @property
    def errors(self) -> Floats:
        """Each row's, as (1 or 2, n) in metres and radians. NaN where there is none."""
        both = self.rows.position_error_m, self.rows.orientation_error_rad
        return np.array(both[: 2 - self.rows.run_info.position_only])

    @property
    def figures(self) -> Floats | None:
        """The judged errors (1 or 2,) that a verdict is headed with, if any row is judged."""
        if not self.judged.any():
            return None
        name = self.settings.judged_statistic
        return np.array([judged_statistic(name, *each) for each in self.weighed(self.errors)])

    def weighed(self, errors: Floats) -> list[Floats]:
        """Return the judged among some errors (1 or 2, n) and their weights, each as (2, m)."""
        limits = Limit.position(self.settings), Limit.orientation(self.settings)
        found = (
            self.weights.of_errors(each, self.judged, limit.tolerance)
            for each, limit in zip(errors, limits, strict=False)
        )
        return [np.array([each.values, each.weights]) for each in found]

    @property
    def to_judge(self) -> Bools:
        """The rows that would be judged if all were compared."""
        if self.settled is None or self.settings.judged_samples == "all":
            return np.ones(len(self.rows), dtype=bool)
        return self.settled

    @property
    def enough(self) -> bool:
        """Whether there are enough of them for any verdict."""
        return bool(self.judged.sum() >= FEWEST_SAMPLES)

    @property
    def position(self) -> Limit:
        """The limit on position errors."""
        return self._limits[0]

    @property
    def orientation(self) -> Limit:
        """The limit on orientation errors."""
        return self._limits[1]

    @cached_property
    def _limits(self) -> tuple[Limit, Limit]:
        return measured_limits(self.rows, self.judged, self.weights, self.settings, self.scatter)

    @cached_property
    def weights(self) -> Weights:
        """The time that each sample counts for."""
        return Weights(self.rows, self.settings)

    def judge(self, errors: Floats, limit: Limit) -> Judged:
        """Hold the judged statistic of one error a row against a limit."""
        return limit.judge(self.weights.judged_error(errors, self.judged, limit.tolerance))

    @cached_property
    def key_poses(self) -> Comparison:
        """Judged samples that are spread over the motion, however long each part of it took.

        Each has the median error of its own short block of time, so that no single wild sample
        decides a check.
        """
        index = np.flatnonzero(self.judged)
        size = min(rows_in(self.rows, _KEY_BLOCK_S), max(len(index) // 10, 1))
        blocks = np.append(index[: len(index) // size * size], index[-size:]).reshape(-1, size)
        badness = self.rows.position_error_m[blocks]
        badness = badness + METRES_PER_RAD * np.nan_to_num(self.rows.orientation_error_rad[blocks])
        middle = np.argsort(badness, axis=1)[:, (size - 1) // 2]
        typical = self.rows[np.unique(blocks[np.arange(len(blocks)), middle])]
        return typical[spread_out(typical.reported)]


def spread_out(poses: Pose) -> Bools:
    """Choose poses one by one, each the farthest from those before."""
    chosen = np.full(len(poses), len(poses) <= _MOST_KEY_POSES)
    if len(poses) > _MOST_KEY_POSES:
        turn = poses.as_matrix()[:, :3, :2].reshape(-1, 6) * METRES_PER_RAD
        points = np.hstack([poses.position_m - poses.position_m[0], turn])
        squares = np.sum(points**2, axis=1)
        nearest = np.full(len(points), np.inf)
        for _ in range(_MOST_KEY_POSES):
            pick = int(np.argmax(nearest))
            chosen[pick] = True
            nearest = np.minimum(nearest, squares + squares[pick] - 2 * points @ points[pick])
            nearest[pick] = -np.inf
    return chosen
