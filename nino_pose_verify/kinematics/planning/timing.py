"""Paths in joint space, given times under speed limits."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.joint import like_angle
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.trajectory import Trajectory

#: The 50 Hz of a servo.
_ROW_PERIOD_S = 0.02
SHORTEST_MOVE_S = 0.5
_LONGEST_PLAN_S = 7200.0
_SAME_POSTURE = 1e-6
#: A move takes this long to get up to speed, or half of its time if that is less.
_RAMP_S = 0.5
#: Speeds are measured between waypoints, and may be a little higher within a step.
_MARGIN = 1.02


@dataclass(frozen=True)
class Pace:
    """How fast a plan goes."""

    tool_m_per_s: float = 0.1
    joint_rad_per_s: float = 0.5
    """Also bounded by the model's own limits. A sliding joint goes 0.1 m for each radian."""
    dwell_s: float = 1.5


@dataclass(frozen=True)
class Move:
    """Evenly spaced postures to pass through from rest to rest, and whether to hold the last."""

    label: str
    path: Floats
    hold: bool = True


def joint_line(q_from: Floats, q_to: Floats) -> Floats:
    """Return a path that is straight in joint space."""
    return np.linspace(q_from, q_to, 41)


def least_time_s(arm: PlannedArm, q_from: Floats, q_to: Floats, pace: Pace) -> Floats:
    """Return the time that the joints or the tool need between postures (..., k) at full speed."""
    caps = [
        min(joint.max_speed, like_angle(joint, pace.joint_rad_per_s) / joint.gearing)
        for joint in arm.joints
    ]
    tool_s = arm.pose(q_from).distance_m(arm.pose(q_to)) / pace.tool_m_per_s
    return np.asarray(np.maximum(tool_s, (np.abs(q_to - q_from) / caps).max(axis=-1)))


def timed(arm: PlannedArm, moves: list[Move], pace: Pace) -> Trajectory:
    """Return the moves one after the other, each as fast as the pace allows."""
    times_s, postures, labels = [np.zeros(1)], [moves[0].path[:1]], ["start"]
    for move in _without_jumps(moves):
        cruise_s = _cruise_s(arm, move.path, pace)
        if times_s[-1][-1] + cruise_s > _LONGEST_PLAN_S:
            raise InputError(
                f"the motion would take over {_LONGEST_PLAN_S / 3600:g} hours. Allow faster "
                "joints, here or in the model's limits, or ask for fewer visits or postures."
            )
        if cruise_s > 1e-6:
            t, progress = _profile(cruise_s)
            waypoints = np.linspace(0, 1, len(move.path))
            times_s.append(times_s[-1][-1] + t)
            postures.append(Trajectory(arm.joint_names, waypoints, move.path, ()).at(progress))
            labels += [f"to {move.label}" if move.hold else move.label] * len(t)
        if move.hold:
            times_s.append(times_s[-1][-1:] + pace.dwell_s)
            postures.append(postures[-1][-1:])
            labels.append(move.label)
    return Trajectory(
        arm.joint_names, np.concatenate(times_s), np.concatenate(postures), tuple(labels)
    )


def _without_jumps(moves: list[Move]) -> Iterator[Move]:
    """Join moves that do not meet: a redundant arm comes back to a pose in another posture."""
    yield moves[0]
    for before, move in itertools.pairwise(moves):
        if np.abs(move.path[0] - before.path[-1]).max() > _SAME_POSTURE:
            yield Move(f"to {move.label}", joint_line(before.path[-1], move.path[0]), hold=False)
        yield move


def _cruise_s(arm: PlannedArm, path: Floats, pace: Pace) -> float:
    """Return the time that the path takes at the highest even rate that the limits allow."""
    return float(_MARGIN * least_time_s(arm, path[:-1], path[1:], pace).max() * (len(path) - 1))


def _profile(cruise_s: float) -> tuple[Floats, Floats]:
    """Return times after 0 and the progress at each, with smooth ramps at both ends."""
    cruise_s = max(cruise_s, SHORTEST_MOVE_S / 2)
    ramp_s = min(_RAMP_S, cruise_s)
    rows = int(np.ceil((cruise_s + ramp_s) / _ROW_PERIOD_S))
    t = np.arange(1, rows + 1, dtype=np.float64) * _ROW_PERIOD_S
    from_end_s = np.minimum(t - _ROW_PERIOD_S / 2, t[-1] - t + _ROW_PERIOD_S / 2)
    progress = np.cumsum(np.sin(np.pi / 2 * np.minimum(from_end_s / ramp_s, 1)) ** 2)
    return t, progress / progress[-1]
