"""Mocap without noise repeats itself at rest, so only the robot can show that it is frozen."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.geometry.arrays import Bools, Floats
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose

#: Two steps make a straight way if their ends are this share of their length apart.
_STRAIGHT = 0.95
#: A reported pose that trembles by less than this is at rest.
_TREMOR_M = 0.005
#: A reported pose that has moved this far has gone somewhere else.
_ELSEWHERE_M = 0.02


def moving(poses: Pose) -> Bools:
    """Return which of consecutive poses differ both from the one before and the one after."""
    steps = _apart_m(poses[:-1], poses[1:]) > 1e-8
    padded = np.pad(steps, 1, constant_values=len(steps) > 0)
    return np.asarray(padded[:-1] & padded[1:])[: len(poses)]


def under_way(poses: Pose, origins: Pose) -> Bools:
    """Return which poses move straight on, or move and have left their origins behind.

    Encoder noise and interpolation make the reported pose of a resting robot tremble.
    """
    steps_m = _apart_m(poses[:-1], poses[1:])
    straight = np.ones(len(poses), dtype=bool)
    straight[1:-1] = _apart_m(poses[:-2], poses[2:]) > _STRAIGHT * (steps_m[:-1] + steps_m[1:])
    return moving(poses) & (straight | (_apart_m(origins, poses) > _TREMOR_M))


def without_frozen_start(rows: Comparison) -> Comparison:
    """Skip the samples at which mocap repeated its first pose, if hindsight shows it frozen.

    A driver that has lost the marker may send a pose from long ago. It has, if the stream turns
    out to be noisy. Without noise, and with a robot that went elsewhere, either side was stuck.
    """
    run_info = rows.run_info
    if run_info.first_change_ns is None or not len(rows):
        return rows
    rising = np.append(True, np.diff(rows.stamps_ns) > 0)
    early = np.logical_and.accumulate(rising & (rows.stamps_ns < run_info.first_change_ns))
    early &= np.isin(rows.outcome, (Outcome.COMPARED, Outcome.MOCAP_STILL))
    poses = rows.reported[early]
    if not (run_info.noisy or np.any(_apart_m(poses[:1], poses) > _ELSEWHERE_M)):
        return rows
    skipped = Outcome.MARKER_LOST if run_info.noisy else Outcome.MOCAP_STILL
    return replace(rows, outcome=np.where(early, skipped, rows.outcome))


def _apart_m(a: Pose, b: Pose) -> Floats:
    return a.distance_m(b) + METRES_PER_RAD * a.angle_rad(b)
