"""A round trip through postures, in a short order."""

import itertools

import numpy as np

from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.kinematics.planning.inverse import Arm
from nino_pose_verify.kinematics.planning.timing import Move, Pace, joint_line, least_time_s, timed
from nino_pose_verify.kinematics.planning.trajectory import Trajectory

_ROUNDING = 1e-9


def tour(
    arm: Arm, postures: Floats, pace: Pace, home: Floats, start: Floats | None = None
) -> tuple[dict[str, Floats], Trajectory]:
    """Return the postures by name in the order of their visits, and a motion that holds each.

    It goes from ``home`` and back to it, and begins at ``start`` if that is given.
    """
    stops = np.vstack([home, postures])
    order = short_order(least_time_s(arm, stops[:, None], stops[None], pace))
    visited = {f"posture {number}": stops[i] for number, i in enumerate(order[1:], 1)}
    paths = itertools.starmap(joint_line, itertools.pairwise([home, home, *visited.values(), home]))
    moves = [] if start is None else [Move("approach", joint_line(start, home), hold=False)]
    moves += map(Move, ["home", *visited, "home"], paths)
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
