"""Postures in round numbers, for a check by hand: home, a move along each axis, and a far one."""

import contextlib
import functools
from collections.abc import Collection, Mapping

import numpy as np

from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.planning.clearance import BlockedError
from nino_pose_verify.kinematics.planning.home import MORE_ROOM, held_at, homes
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.trajectory import mid_range

NAMES = ("home", "along_x", "along_y", "along_z", "far")

#: Postures are multiples of 5 degrees or 5 mm, within 60 degrees or 100 mm of the middle.
_STEP_RAD, _STEP_M, _STEPS_RAD, _STEPS_M = np.radians(5), 0.005, 12, 20
#: These bound the time of the search.
_CANDIDATES, _HOMES, _HOMES_TRIED, _TRIES = 3000, 100, 3, 20
#: With a smaller share of clear postures around mid-range, the middle moves to where there is room.
_FEWEST_CLEAR = 0.5
#: A move counts as along an axis within this angle, which leaves a real robot room for its errors.
_ALONG_RAD = np.radians(12)
#: A ruler needs no longer move.
_LONG_ENOUGH_M = 0.1
#: An arm has no more. A longer chain is likely to bend the trunk, which could tip the robot over.
_MOST_JOINTS = 7


def arm_joints(chain: KinematicChain, legs: Collection[str]) -> list[str]:
    """Return the joints that may move without being asked to, or none if that is not clear."""
    free = [j.name for j in chain.joints if j.name not in legs and j.lower < j.upper]
    return free if len(free) <= _MOST_JOINTS else []


def exercise_postures(arm: PlannedArm, given: Mapping[str, float]) -> dict[str, Floats]:
    """Return the arm's postures by name. The straight move between any two of them keeps clear.

    ``given`` holds the middle of some joints' motion. A move that the joints cannot make is
    replaced by another posture that is far from the rest.
    """
    with contextlib.suppress(BlockedError):
        if tuple(chosen := _postures(arm, given)) == NAMES:
            return chosen
    return _postures(arm.eased(), given)


def _postures(arm: PlannedArm, given: Mapping[str, float]) -> dict[str, Floats]:
    usual = zip(arm.joint_names, mid_range(arm.joints), strict=True)
    middle = np.array([given.get(name, position) for name, position in usual])
    q, steps, reach = _round_postures(arm, middle)
    if (clear := arm.is_clear(q)).mean() < _FEWEST_CLEAR:
        with contextlib.suppress(BlockedError):
            middle = homes(arm, held_at(arm, given))[0]
        q, steps, reach = _round_postures(arm, middle)
        clear = arm.is_clear(q)
    refusal = functools.partial(arm.refusal, q, "there is no room for five postures", MORE_ROOM)
    if not clear.any():
        raise refusal()
    q = q[clear]
    p, effort = arm.pose(q).position_m, norm((q - middle) / steps / reach)

    def moves_from(home: int) -> Floats:
        """Return how good each candidate is as a move along each axis, as (candidates, 3)."""
        moves_m = p - p[home]
        along = np.abs(moves_m) > np.cos(_ALONG_RAD) * norm(moves_m)[:, None]
        return np.asarray(along * np.minimum(np.abs(moves_m), _LONG_ENOUGH_M))

    def best(scores: Floats, chosen: Collection[int]) -> int | None:
        """Return the row with the highest score that has a clear move to each of the chosen."""
        rows = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
        # The best few, and then ever more modest ones.
        ranks = np.unique(np.geomspace(1, max(len(rows), 1), _TRIES).astype(int)) - 1
        for row in rows[ranks[: len(rows)]]:
            if all(arm.can_follow(q[[row, other]]) for other in chosen):
                return int(row)
        return None

    def around(home: int) -> dict[str, int]:
        chosen, nearness = {"home": home}, -1e-6 * norm((q - q[home]) / steps)
        for name, score in zip(NAMES[1:], moves_from(home).T, strict=False):
            scores = np.where(score > _LONG_ENOUGH_M / 5, score + nearness, -np.inf)
            if (row := best(scores, chosen.values())) is not None:
                chosen[name] = row
        for number in range(len(NAMES) - len(chosen)):
            nearest_m = norm(p[:, None] - p[list(chosen.values())]).min(axis=1)
            if (row := best(nearest_m, chosen.values())) is not None:
                chosen["far" + f"_{number + 1}" * bool(number)] = row
        return chosen

    central = np.argsort(effort)[: len(q) // 2 + 1 : len(q) // 2 // _HOMES + 1].tolist()
    central.sort(key=lambda each: -float(np.sqrt(moves_from(each).max(axis=0)).sum()))
    tried = []
    for home in central[:_HOMES_TRIED]:
        tried.append(around(home))
        if tuple(tried[-1]) == NAMES:
            break
    chosen = max(tried, key=lambda each: (len(each), len(each.keys() & NAMES)))
    if len(chosen) < len(NAMES):
        raise refusal()
    return {name: q[row] for name, row in chosen.items()}


def _round_postures(arm: PlannedArm, middle: Floats) -> tuple[Floats, Floats, Floats]:
    """Return postures around ``middle``, each joint's step, and how many steps it may go."""
    angular = [joint.angular for joint in arm.joints]
    steps, reach = np.where(angular, _STEP_RAD, _STEP_M), np.where(angular, _STEPS_RAD, _STEPS_M)
    centre = np.round(middle / steps)
    # One step is kept from each limit.
    low = np.maximum(centre - reach, np.ceil(arm.lower / steps) + 1)
    high = np.minimum(centre + reach, np.floor(arm.upper / steps) - 1)
    shares = np.random.default_rng(0).random((_CANDIDATES, len(steps)))
    return (
        np.where(low <= high, np.round(low + shares * (high - low)) * steps, middle),
        steps,
        reach,
    )
