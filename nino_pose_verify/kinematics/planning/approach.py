"""The way from where a robot is to where its plan begins."""

import itertools
import math
from collections.abc import Mapping

import numpy as np
from scipy.sparse.csgraph import dijkstra

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import like_angle
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.timing import Move, Pace, joint_line, least_time_s
from nino_pose_verify.kinematics.planning.trajectory import mid_range, swing
from nino_pose_verify.settings import Settings

#: Stops that are drawn, and how many moves between them are tested, which takes a few seconds.
_STOPS, _MOST_TESTS = 150, 150

#: Feedback may lie this far from a limit, or from where a plan starts: a hobby servo's dead band.
_SLACK_RAD = math.radians(2)


def present_positions(
    chain: KinematicChain, found: Mapping[str, float], settings: Settings
) -> dict[str, float]:
    """Return a robot's feedback in radians and metres. Raises if no plan may start from it."""
    angles = [abs(found[joint.name]) for joint in chain.joints if joint.angular]
    if settings.joint_units == "deg" and _SLACK_RAD < max(angles, default=0) <= math.tau:
        raise InputError(
            f"joint_units is deg, but the angles on {settings.joint_states_topic} look like "
            "radians, and the robot would jump if they are. Leave joint_units out and type "
            "radians, or first move a joint past 7 degrees. Nothing was sent."
        )
    joints = chain.model_joints
    posture = {name: q * joints[name].unit_size(settings.joint_units) for name, q in found.items()}
    for joint in chain.joints:
        if clause := joint.outside_limits(posture[joint.name], like_angle(joint, _SLACK_RAD)):
            raise InputError(f"{clause}. Check the model and joint_units. Nothing was sent.")
    return posture


def refuse_moved(
    chain: KinematicChain, start: Mapping[str, float], present: Mapping[str, float]
) -> None:
    """Raise unless the robot still stands where the plan starts."""
    for name, position in present.items():
        if abs(position - start[name]) > like_angle(chain.model_joints[name], _SLACK_RAD):
            raise InputError(
                f"{name!r} has moved since the plan was made, so nothing was sent. "
                "Let the robot come to rest, and plan again."
            )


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
