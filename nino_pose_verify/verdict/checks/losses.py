"""The check that mocap's losses do not follow the pose, where they could hide an error.

It is a scan statistic with a permutation test. Each row of an array of ``depths`` (m, n) orders n
poses from the inside of a region outwards, so that its first k poses are a region for every k.
"""

import math
from itertools import product

import numpy as np
from numpy.random import Generator

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.data.results import Check
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm, runs
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.remarks import Remark, remark
from nino_pose_verify.verdict.holds import settling_radius
from nino_pose_verify.verdict.judged_samples import JudgedSamples

#: The share of runs with random losses that may be inconclusive.
_FALSE_ALARMS = 0.01
#: The same for held poses, whose scores tie and so stay well under it. It is just over the chance
#: that three blank rows of a table are the three visits to one of five targets, 5 / C(15, 3).
_FALSE_ALARMS_HELD = 0.015
#: These resolve 1%: it is 10 shuffles, and 5 of the places that a loss can take.
_SHUFFLES, _POINTS = 1000, 500
#: Unseen poses matter once a gross error there would fail, or p95 would move.
_MATTERS_S, _MATTERS_SHARE = 0.5, 0.05
#: A region is unseen at this many lost samples a seen one: a rest of 2 s that is lost 0.5 s late.
_LOST_PER_SEEN = 3
#: A loss hides nothing if it is no longer than the gaps that are interpolated by default.
_BRIEF_S = 0.05
#: Balls have this many centres on the path, so that 97% of the regions of 10 points hold one.
_CENTRES = 150
#: Where slabs are centred on each axis, as quantiles: two to a region that would move p95.
_SLABS = np.arange(0, 1, _MATTERS_SHARE / 2)
#: Directions about 20 degrees apart, with the axes first.
_STEPS = np.array([v for v in product(range(-2, 3), repeat=3) if math.gcd(*v) == 1], dtype=float)
_DIRECTIONS = (_STEPS / norm(_STEPS)[:, None])[np.argsort(norm(_STEPS), kind="stable")]


def unseen_poses(samples: JudgedSamples) -> Check:
    """Look for poses in which mocap loses the gripper more often than chance explains."""
    rows, to_judge, name = samples.rows, samples.to_judge, "unseen_poses"
    is_table = rows.run_info.is_posture_table
    watched, lost_rows = _losses(rows)
    passed = Check(name, "pass", remark("losses_random"))
    if not (lost_rows & to_judge).any() or not samples.judged.any():
        return passed
    rng = np.random.default_rng(0)
    index, seconds = _resample(np.flatnonzero(watched), samples.weights.seconds(watched), rng)
    poses, lost, wanted = rows.reported[index], lost_rows[index], to_judge[index]
    depths = _depths(poses, rng, is_table=is_table)
    orders = {family: np.argsort(depths[family], axis=1) for family in depths}
    gain = np.where(lost, wanted, -_LOST_PER_SEEN).astype(np.int16)
    gains = {family: np.cumsum(gain[orders[family]], axis=1, dtype=np.int16) for family in orders}
    family = max(gains, key=lambda each: gains[each].max())
    row, last = divmod(int(gains[family].argmax()), len(index))
    order = orders[family][row]
    unseen = order[: last + 1][gain[order[: last + 1]] > 0]
    unseen_s, total_s = seconds[unseen].sum(), seconds[wanted].sum()
    if not len(unseen) or unseen_s < min(0 if is_table else _MATTERS_S, _MATTERS_SHARE * total_s):
        return passed
    spread_m = np.median(poses[unseen].distance_m(poses[unseen[len(unseen) // 2]]))
    held = is_table or spread_m < settling_radius(samples.settings)[0]
    level = _FALSE_ALARMS_HELD if held else _FALSE_ALARMS
    if _chance(orders, lost, rng, is_table=is_table) > level:
        return passed
    edge = float(depths[family][row, order[last : last + 2]].mean())
    detail = remark(
        "unseen_region",
        where=_where(family, row, edge, poses[unseen]),
        share=unseen_s / total_s,
        is_table=is_table,
        postures=round(len(unseen) * watched.sum() / len(index)),
        unseen_s=unseen_s,
    )
    return Check(name, "inconclusive", detail)


def stuck(samples: JudgedSamples) -> str:
    """Say so if mocap stood still, and the robot would not pass if the gripper did too."""
    rows = samples.rows
    if not (still := samples.to_judge & (rows.outcome == Outcome.MOCAP_STILL)).any():
        return ""
    limits = [samples.position, samples.orientation][: 2 - rows.run_info.position_only]
    for errors, limit in zip(norm(rows.measured.minus(rows.reported)), limits, strict=False):
        worst, T = int(np.argmax(errors * still)), limit.tolerance or math.inf
        with_them = samples.weights.judged_error(errors, samples.judged | still, T) or 0.0
        if errors[worst] > limit.gross or (errors[worst] > T and with_them > T):
            return remark(
                "mocap_stands_still",
                still_s=rows.duration_s[still].sum(),
                error=limit.amount(float(errors[worst])),
                at_s=rows.elapsed_s[worst],
            )
    return ""


def _losses(rows: Comparison) -> tuple[Bools, Bools]:
    """Return the rows between mocap's start and its end, and those of them that it lost."""
    watched = (rows.outcome != Outcome.WRONG_FRAME) & (rows.outcome != Outcome.NOT_FITTED)
    lost = watched & ~rows.compared
    if lost.any() and not rows.run_info.is_posture_table:
        running = watched & (rows.outcome != Outcome.NO_MOCAP)
        watched[: running.argmax()] = watched[len(rows) - running[::-1].argmax() :] = False
        starts, ends = runs(lost)
        until_s = np.append(0, np.cumsum(rows.duration_s))
        lost[lost] = np.repeat(until_s[ends] - until_s[starts] > _BRIEF_S, ends - starts)
    return watched, lost & watched


def _resample(index: Ints, seconds: Floats, rng: Generator) -> tuple[Ints, Floats]:
    """Thin rows by their weights, in uneven steps so as not to beat with a periodic motion."""
    if len(index) <= _POINTS:
        return index, seconds
    until_s = np.cumsum(seconds)
    step_s = until_s[-1] / _POINTS
    at_s = (np.arange(_POINTS) + rng.random(_POINTS)) * step_s
    return index[np.searchsorted(until_s, at_s)], np.full(_POINTS, step_s)


def _depths(poses: Pose, rng: Generator, *, is_table: bool) -> dict[str, Floats]:
    """Return the families of regions. A table's targets can differ by their orientation alone."""
    # Noise of a micrometre breaks ties, or a region could cut a rest by time.
    X = poses.as_matrix()[:, :3] + rng.normal(0, 1e-6, (len(poses), 3, 4))
    p, R = X[:, :, 3], X[:, :, :3]
    points = np.hstack([p, R.reshape(-1, 9) * METRES_PER_RAD * is_table])
    points -= points.mean(axis=0)
    centres = rng.permutation(points)[:_CENTRES]
    # A motion can skirt an obstacle, so half as many centres again lie towards its middle.
    centres = np.vstack([centres, centres[::2] * rng.random((len(centres[::2]), 1))])
    return {
        "below": p[None, :, 2],
        "near": norm(points) ** 2 - 2 * centres @ points.T,
        "beyond": -_DIRECTIONS @ p.T,
        "between": np.vstack([abs(along - np.quantile(along, _SLABS)[:, None]) for along in p.T]),
        "turned": np.vstack([-_DIRECTIONS @ axis for axis in R.T]),
    }


def _chance(orders: dict[str, Ints], lost: Bools, rng: Generator, *, is_table: bool) -> float:
    """Return the share of shuffles of the losses in time that fit a region as well as they do.

    A loss moves as a whole, but a table's rows move singly. A family's score is the most by which
    lost points outnumber seen ones in one of its regions, and the rarest score counts (min-p).
    """
    starts, ends = runs(lost)
    lengths = lost.astype(int) if is_table else np.append(ends - starts, lost[~lost])
    lengths = rng.permuted(np.tile(lengths.astype(np.int16), (_SHUFFLES, 1)), axis=1).ravel()
    shuffled = np.repeat(lengths > 0, np.maximum(lengths, 1)).reshape(_SHUFFLES, -1)
    votes = 2 * np.vstack([lost, shuffled]).T.astype(np.int8, order="C") - 1
    # No unseen region is larger than this. The cap bounds the time, and keeps a score in a byte.
    most = min(lost.sum() + lost.sum() // _LOST_PER_SEEN, np.iinfo(np.int8).max)
    rarest = np.full(_SHUFFLES + 1, np.inf)
    for family, order in orders.items():
        total, best = np.zeros((2, len(order), _SHUFFLES + 1), np.int8)
        for points in order.T[:most]:
            total += votes[points]
            np.maximum(best, total, out=best)
        scores = best.max(axis=0)
        as_high = len(scores) - np.searchsorted(np.sort(scores), scores)
        # A motion is likeliest to meet something below, so that counts as much as all the rest.
        prior = len(orders) - 1 if family == "below" and not is_table else 1
        rarest = np.minimum(rarest, as_high / prior)
    return float(np.mean(rarest <= rarest[0]))


def _where(family: str, row: int, edge: float, unseen: Pose) -> Remark:
    """Describe the region in which one row of a family's depths is under ``edge``."""
    axis, direction = row // len(_DIRECTIONS), _DIRECTIONS[row % len(_DIRECTIONS)]
    x, y, z = unseen.position_m.mean(axis=0)
    place = remark("place", x=x, y=y, z=z)
    towards = remark("direction", x=direction[0], y=direction[1], z=direction[2])
    if family == "below":
        return remark("region_below", edge_m=edge)
    if family == "near":
        return remark("region_near", place=place)
    if family == "between":
        along_m = unseen.position_m[:, (axis := row // len(_SLABS))]
        return remark("region_between", axis="xyz"[axis], low_m=along_m.min(), high_m=along_m.max())
    if family == "turned":
        angle_rad = math.acos(np.clip(-edge, -1, 1))
        return remark("region_turned", axis="xyz"[axis], angle_rad=angle_rad, towards=towards)
    if np.count_nonzero(direction) > 1:
        return remark("region_far", towards=towards, place=place)
    name, sign = "xyz"[np.flatnonzero(direction)[0]], direction.sum()
    return remark("region_beyond", axis=name, over=sign > 0, edge_m=-sign * edge)
