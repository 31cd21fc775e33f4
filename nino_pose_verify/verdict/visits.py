"""Which holds are visits to one target: by their label, else their command, else their place."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from nino_pose_verify.estimation.motion import middle_of
from nino_pose_verify.geometry.arrays import Floats, Ints, norm, shorter_way
from nino_pose_verify.geometry.pose import Pose

#: Poses this many radii from their middle are different poses: 60 mm or 20 degrees at the least,
#: which is twice the scatter of a worn hobby arm.
_APART_RADII = 10
#: A label counts trials if other labels' poses are this many times nearer than its own.
_NEARER = 5
#: This bounds the time.
_MOST_COMPARED = 20


def group_visits(
    reported: Pose,
    labels: Sequence[str],
    commands: Sequence[Hashable],
    radius: tuple[float, float],
    joints: Floats | None = None,
) -> list[tuple[str, Ints]]:
    """Return the name and the indices of each group of two or more, in order of first visit.

    An empty label or command is none. Without either, poses within ``radius`` (m, rad) of a first
    one are a group. A group without a label of its own is named T1, T2 and so on. Visits whose
    ``joints`` (n, k) are far apart, as with the elbow up and down, are two groups.
    """
    folded = [label.casefold() for label in labels]
    groups: list[Ints] = []
    left = np.ones(len(labels), dtype=bool)
    for keys in (folded, commands):
        shared: dict[Hashable, list[int]] = {}
        for index in np.flatnonzero(left).tolist():
            if keys[index]:
                shared.setdefault(keys[index], []).append(index)
        for visits in map(np.array, shared.values()):
            if len(visits) > 1 and _is_one_pose(reported, visits, radius):
                groups.append(visits)
                left[visits] = False
    groups += _by_distance(reported, np.flatnonzero(left), radius)
    if joints is not None:
        groups = [part for visits in groups for part in _by_posture(joints, visits, radius[1])]

    named, uses = [], Counter(folded)
    numbers = (f"T{n}" for n in range(1, 2 * len(labels) + 1) if f"t{n}" not in uses)
    for visits in sorted(groups, key=lambda visits: visits[0]):
        own = [index for index in visits if folded[index]]
        alike = {folded[index] for index in own}
        has_label = len(alike) == 1 and uses[alike.pop()] == len(own)
        named.append((labels[own[0]] if has_label else next(numbers), visits))
    return named


def _is_one_pose(poses: Pose, visits: Ints, radius: tuple[float, float]) -> bool:
    """Go by the typical visit, so that a bad one stays in its group and shows there."""
    own = poses[visits]
    scatter = np.median(_radii(own, middle_of(own), radius))
    if scatter <= 1 or scatter > _APART_RADII:
        return bool(scatter <= 1)
    others = poses[np.setdiff1d(np.arange(len(poses)), visits)]
    some = visits[:: 1 + len(visits) // _MOST_COMPARED].tolist()
    nearest = [_radii(others, poses[index], radius).min(initial=np.inf) for index in some]
    return bool(scatter <= _NEARER * np.median(nearest))


def _radii(poses: Pose, other: Pose, radius: tuple[float, float]) -> Floats:
    return np.maximum(poses.distance_m(other) / radius[0], poses.angle_rad(other) / radius[1])


def _by_distance(poses: Pose, left: Ints, radius: tuple[float, float]) -> list[Ints]:
    p, q, groups = poses.position_m, poses.quaternion_xyzw, []
    while len(left):
        near = norm(p[left] - p[left[0]]) <= radius[0]
        near &= np.abs(q[left] @ q[left[0]]) >= math.cos(radius[1] / 2)
        groups.append(left[near])
        left = left[~near]
    return [visits for visits in groups if len(visits) > 1]


def _by_posture(joints: Floats, left: Ints, radius_rad: float) -> list[Ints]:
    groups = []
    while len(left):
        apart = np.abs(shorter_way(joints[left] - joints[left[0]], True))
        near = ~np.any(apart > _APART_RADII * radius_rad, axis=1)
        groups.append(left[near])
        left = left[~near]
    return [visits for visits in groups if len(visits) > 1]
