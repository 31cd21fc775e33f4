"""The checks that compare a move between two poses, as reported and as measured."""

import math

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.results import Check
from nino_pose_verify.geometry.arrays import Bools, Floats, norm
from nino_pose_verify.remarks import remark
from nino_pose_verify.verdict.judged_samples import SEVERAL_TOLERANCES, JudgedSamples
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.wording import MM

MOTION_CHECKS = (
    "move_world_x",
    "move_world_y",
    "move_world_z",
    "move_gripper_axis",
    "turn_in_place",
)

#: A move within this angle of an axis is a move along it.
_ALONG_RAD = math.radians(25)
#: By judgement. A tool centre that is 20 mm off then strays by 5 mm.
_TURN_RAD = math.radians(15)


def motion_checks(samples: JudgedSamples, tolerance_m: float) -> list[Check]:
    """Return the checks of `MOTION_CHECKS`, each over the pairs of key poses that exercise it."""
    moves = _Moves(samples.key_poses, samples.position, tolerance_m)
    held_ns = samples.rows.stamps_ns[slice(0) if samples.settled is None else samples.settled]
    return [
        *(moves.along_world_axis(axis) for axis in range(3)),
        moves.along_gripper_axis(samples.orientation.tolerance),
        moves.turn_in_place(np.isin(samples.key_poses.stamps_ns, held_ns)),
    ]


class _Moves:
    """The move from each key pose to each later one."""

    def __init__(self, poses: Comparison, limit: Limit, tolerance_m: float) -> None:
        self._poses, self._limit, self._tolerance_m = poses, limit, tolerance_m
        self._start, self._end = np.triu_indices(len(poses), k=1)
        reported_m, measured_m = poses.reported.position_m, poses.measured.position_m
        self._reported_m = reported_m[self._end] - reported_m[self._start]
        self._measured_m = measured_m[self._end] - measured_m[self._start]
        self._length_m = norm(self._reported_m)
        self._shortest_m = SEVERAL_TOLERANCES * tolerance_m
        self._long = self._length_m >= self._shortest_m
        self._along_m = self._length_m * math.cos(_ALONG_RAD)
        """How much of each move must lie along an axis."""

    def along_world_axis(self, axis: int) -> Check:
        name, what = MOTION_CHECKS[axis], f"world {'xyz'[axis]}"
        along = self._long & (np.abs(self._reported_m[:, axis]) >= self._along_m)
        return self._same_way(name, what, self._reported_m[along], self._measured_m[along], 0.0)

    def along_gripper_axis(self, tolerance_rad: float | None) -> Check:
        name, what = "move_gripper_axis", "a gripper axis"
        if (run_info := self._poses.run_info).position_only:
            # With a ruler, positions are all that can be asked for.
            needs = "" if run_info.is_posture_table else remark("needs_body")
            return Check(name, "not_tested", remark("no_orientations"), needs)
        if tolerance_rad is None:
            return Check(name, "not_tested", remark("no_tolerance", quantity="orientation"))
        start, moves_m = self._start[self._long], self._reported_m[self._long]
        reported_m = self._poses.reported.inverse()[start].rotate_vectors(moves_m)
        along = np.abs(reported_m).max(axis=1) >= self._along_m[self._long]
        X_measured = self._poses.measured.inverse()[start[along]]
        measured_m = X_measured.rotate_vectors(self._measured_m[self._long][along])
        return self._same_way(name, what, reported_m[along], measured_m, tolerance_rad)

    def turn_in_place(self, held: Bools) -> Check:
        """A path that merely crosses itself is no turn in place, unless it stops there twice."""
        if self._poses.run_info.reported_is_point:
            return Check("turn_in_place", "not_tested", remark("robot_is_point"))
        away = np.zeros((len(held), len(held)), dtype=bool)
        away[self._start, self._end] = self._length_m > self._tolerance_m
        stays = ~np.logical_or.accumulate(away, axis=1)
        near = np.flatnonzero((stays | (~away & np.outer(held, held)))[self._start, self._end])
        turn_rad = self._poses.reported[self._start[near]].angle_rad(
            self._poses.reported[self._end[near]]
        )
        turns = near[turn_rad >= _TURN_RAD]
        if not len(turns):
            return Check("turn_in_place", "not_tested", remark("no_turn", least_rad=_TURN_RAD))
        drift_m = float(np.median(norm(self._measured_m[turns] - self._reported_m[turns])))
        drift, standing = self._limit.amount(drift_m), self._limit.standing(drift_m)
        detail = remark("turn_in_place", turn_rad=turn_rad.max(), drift=drift, standing=standing)
        return Check("turn_in_place", self._limit.judge(drift_m).outcome, detail)

    def _same_way(
        self, name: str, what: str, reported_m: Floats, measured_m: Floats, slack_rad: float
    ) -> Check:
        """Judge half the difference between the moves, since either end may be a tolerance off.

        ``slack_rad`` allows for axes that may themselves be turned by that much.
        """
        if not len(reported_m):
            length = MM.brief(self._shortest_m)
            detail = remark("no_move", length=length, axis=what, within_rad=_ALONG_RAD)
            return Check(
                name, "not_tested", detail, remark("needs_move", length=length, axes=[what])
            )
        length_m, difference_m = norm(reported_m), norm(measured_m - reported_m)
        excess_m = float(np.median(np.maximum(difference_m - slack_rad * length_m, 0)))
        allowed_m = 2 * self._tolerance_m + slack_rad * float(np.median(length_m))
        off_rad = np.arctan2(
            norm(np.cross(reported_m, measured_m)), np.sum(reported_m * measured_m, 1)
        )
        outcome = self._limit.judge(excess_m / 2).outcome
        detail = remark(
            "typical_move",
            axis=what,
            difference=self._limit.amount(float(np.median(difference_m))),
            off_rad=float(np.median(off_rad)),
            allowed=self._limit.amount(allowed_m),
            unclear=outcome == "inconclusive",
        )
        return Check(name, outcome, detail)
