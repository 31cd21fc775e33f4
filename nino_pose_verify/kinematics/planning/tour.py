"""A round trip through postures, in a short order."""

import itertools
from collections.abc import Callable

import numpy as np

from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.kinematics.planning.approach import approach
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.timing import Move, Pace, joint_line, least_time_s, timed
from nino_pose_verify.kinematics.planning.trajectory import Trajectory

_ROUNDING = 1e-9
#: Among obstacles, so many times the postures are ranked, and each is tried at so many places.
_SPARE, _PLACES_TRIED = 3, 6


def chosen_in_order(
    arm: PlannedArm,
    home: Floats,
    q: Floats,
    count: int,
    best: Callable[[Floats, int], Ints],
    pace: Pace,
) -> Floats:
    """Return ``count`` of the clear postures q in the order of a short round trip that keeps clear.

    ``best`` gives so many rows of some postures, the most wanted first. Each move, from home and
    back to it, is straight in joint space, so whoever visits the rows by hand makes the same moves.
    """
    stops = np.vstack([home, q[best(q, count)]])
    stops = stops[short_order(least_time_s(arm, stops[:, None], stops[None], pace))]
    if not len(blocked := arm.blocked_on(np.vstack([stops, home]))):
        return np.asarray(stops[1:])

    # Postures behind an obstacle are informative, and would crowd out those that can be reached.
    for share in (0.5, 0.25, 0.75):
        q = q[arm.is_clear(home + share * (q - home))]
    trip = np.array([home, home])
    for stop in q[best(q, _SPARE * count)] if len(q) >= count else ():
        to_stop_s = least_time_s(arm, trip, stop, pace)
        added_s = to_stop_s[:-1] + to_stop_s[1:] - least_time_s(arm, trip[:-1], trip[1:], pace)
        for i in np.argsort(added_s)[:_PLACES_TRIED]:
            if arm.can_follow(np.array([trip[i], stop, trip[i + 1]])):
                trip = np.insert(trip, i + 1, stop, axis=0)
                break
        if len(trip) == count + 2:
            return trip[1:-1]
    remedy = "Ask for fewer postures, or give a home with more room in --posture"
    raise arm.refusal(blocked, "no round trip through the postures keeps clear", remedy)


def tour(
    arm: PlannedArm, postures: Floats, pace: Pace, home: Floats, start: Floats | None = None
) -> tuple[dict[str, Floats], Trajectory]:
    """Return the postures by name, and a motion that holds each in turn.

    It goes from ``home`` and back to it, and begins at ``start`` if that is given.
    """
    visited = {f"posture {number}": q for number, q in enumerate(postures, 1)}
    paths = itertools.starmap(joint_line, itertools.pairwise([home, home, *postures, home]))
    moves = [*approach(arm, start, home), *map(Move, ["home", *visited, "home"], paths)]
    return visited, timed(arm, moves, pace)


def short_order(cost: Floats) -> Ints:
    """Return a cheap round trip from stop 0, for symmetric costs (n, n).

    It goes to the nearest stop each time, and then reverses stretches while that saves (2-opt).
    """
    nearest = [0]
    while len(nearest) < len(cost):
        rest = np.delete(np.arange(len(cost)), nearest)
        nearest.append(rest[np.argmin(cost[nearest[-1], rest])])
    order = np.array(nearest)
    while True:
        after = np.roll(order, -1)
        legs = cost[order, after]
        savings = legs[:, None] + legs - cost[np.ix_(order, order)] - cost[np.ix_(after, after)]
        savings = np.triu(savings, 1)
        if savings.max() <= _ROUNDING * legs.sum():
            return order
        i, j = divmod(int(np.argmax(savings)), len(order))
        order[i + 1 : j + 1] = order[j:i:-1]
