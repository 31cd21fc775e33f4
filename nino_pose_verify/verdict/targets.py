"""Accuracy and repeatability at poses that are visited again, by the formulas of ISO 9283."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.results import Hold, Target, TargetDistance
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.holds import settling_radius

#: Holds whose reported poses are within this many settling radii are visits to one target.
_TARGET_RADII = 2
#: With more targets than this, distances are given from each to the next only.
_ALL_PAIRS_UP_TO = 6


def repeatability_m(points_m: Floats) -> float:
    """Return RP: the mean distance to the barycentre plus 3 S, with S over n - 1."""
    distances_m = norm(points_m - points_m.mean(axis=0))
    return float(distances_m.mean() + 3 * distances_m.std(ddof=1))


def find_targets(
    holds: Sequence[Hold], settings: Settings, position_only: bool
) -> tuple[Target, ...]:
    """Group the holds that mocap saw by their reported pose, in order of first visit."""
    seen = np.array([i for i, hold in enumerate(holds) if hold.measured], dtype=np.int64)
    reported = Pose.concatenate([hold.reported for hold in holds if hold.measured])
    measured = Pose.concatenate([hold.measured for hold in holds if hold.measured])
    radius_m, radius_rad = (_TARGET_RADII * radius for radius in settling_radius(settings))
    p, q = reported.position_m, reported.quaternion_xyzw
    targets: list[Target] = []
    left = np.arange(len(seen))
    while len(left):
        near = norm(p[left] - p[left[0]]) <= radius_m
        near &= np.abs(q[left] @ q[left[0]]) >= math.cos(radius_rad / 2)
        visits, left = left[near], left[~near]
        if len(visits) > 1:
            name, indices = f"T{len(targets) + 1}", tuple(seen[visits].tolist())
            targets.append(
                _target(name, indices, reported[visits], measured[visits], position_only)
            )
    return tuple(targets)


def target_distances(targets: Sequence[Target]) -> tuple[TargetDistance, ...]:
    """Return the distances between barycentres, as reported and as measured."""
    few = len(targets) <= _ALL_PAIRS_UP_TO
    return tuple(
        TargetDistance(
            a.name,
            b.name,
            float(a.reported.distance_m(b.reported)),
            float(a.measured.distance_m(b.measured)),
        )
        for a, b in (itertools.combinations(targets, 2) if few else itertools.pairwise(targets))
    )


def _target(
    name: str, holds: tuple[int, ...], reported: Pose, measured: Pose, position_only: bool
) -> Target:
    claimed, reached = _barycentre(reported), _barycentre(measured)
    spread_rad = 3 * (measured @ reached.inverse()).as_rotation_vector_rad().std(axis=0, ddof=1)
    return Target(
        name=name,
        holds=holds,
        reported=claimed,
        measured=reached,
        accuracy_m=float(claimed.distance_m(reached)),
        repeatability_m=repeatability_m(measured.position_m),
        unreported_repeatability_m=repeatability_m(measured.position_m - reported.position_m),
        orientation_accuracy_rad=None if position_only else float(claimed.angle_rad(reached)),
        orientation_repeatability_rad=None if position_only else tuple(spread_rad.tolist()),
    )


def _barycentre(poses: Pose) -> Pose:
    return Pose(poses.position_m.mean(axis=0), quaternion.mean(poses.quaternion_xyzw))
