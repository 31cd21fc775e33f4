"""The way from where a robot is to where its plan begins."""

import itertools

import numpy as np
from scipy.sparse.csgraph import dijkstra

from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.timing import Move, Pace, joint_line, least_time_s
from nino_pose_verify.kinematics.planning.trajectory import mid_range, swing

#: Stops that are drawn, and how many moves between them are tested, which takes a few seconds.
_STOPS, _MOST_TESTS = 150, 150


def approach(arm: PlannedArm, start: Floats | None, home: Floats) -> list[Move]:
    """Return the moves to home: one that is straight in joint space, or a few round an obstacle.

    The quickest way through some random stops is tested, and sought anew without each move that is
    blocked (a lazy probabilistic roadmap). The first move may begin inside the margin.
    """
    if start is None:
        return []
    leaving = arm.leaving(start)
    rng, shape = np.random.default_rng(3), (_STOPS, len(home))
    # A joint of a stop is at either end, or between, and then moved by up to twice its swing.
    between = start + (home - start) * rng.uniform(-1, 2, shape).clip(0, 1)
    aside = 2 * swing(arm.joints, mid_range(arm.joints)) * rng.uniform(-1, 1, shape)
    drawn = np.clip(between + aside * rng.random((_STOPS, 1)), arm.lower, arm.upper)
    stops = np.vstack([start, home, drawn[arm.is_clear(drawn)]])
    # Each stop costs a second.
    cost_s, tested = (
        least_time_s(arm, stops[:, None], stops[None], Pace()) + 1,
        set[tuple[int, int]](),
    )
    while len(tested) < _MOST_TESTS:
        before, way = dijkstra(cost_s, indices=0, return_predecessors=True)[1], [1]
        while way[0] > 0:
            way.insert(0, before[way[0]])
        if way[0] < 0:
            break
        for i, j in itertools.pairwise(way):
            if (i, j) not in tested:
                tested.add((i, j))
                if not (arm if i else leaving).can_follow(stops[[i, j]]):
                    cost_s[i, j] = np.inf
                    break
        else:
            lines = itertools.starmap(joint_line, itertools.pairwise(stops[way]))
            return [Move("approach", line, hold=False) for line in lines]
    raise leaving.refusal(
        leaving.blocked_on(stops[:2]),
        "no clear way was found from the robot's present posture to home",
        "Move the robot into the open first, or give a home nearer to it with --posture",
    )
