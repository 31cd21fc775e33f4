"""Poses over time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.geometry.arrays import Bools, Floats, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.rows import Rows


@dataclass(frozen=True)
class Brackets:
    """Where stamps fall among known ones. On a known stamp, ``before`` equals ``after``."""

    before: Ints
    after: Ints
    fraction: Floats
    inside: Bools
    """False before the first known stamp and after the last. The indices there are an end's."""
    gap_ns: Ints

    @property
    def nearest(self) -> Ints:
        """The index of the nearer of the two."""
        return np.where(self.fraction < 0.5, self.before, self.after)

    def covered(self, max_gap_ns: int | None) -> Bools:
        """Return which stamps need no extrapolation, and no longer gap bridged."""
        return self.inside if max_gap_ns is None else self.inside & (self.gap_ns <= max_gap_ns)


def bracket(known_ns: Ints, stamps_ns: Ints) -> Brackets:
    """Locate ``stamps_ns`` in ``known_ns``, which must rise strictly and not be empty."""
    before = np.maximum(np.searchsorted(known_ns, stamps_ns, side="right") - 1, 0)
    after = np.minimum(before + (stamps_ns > known_ns[before]), len(known_ns) - 1)
    gap_ns = known_ns[after] - known_ns[before]
    fraction = np.where(gap_ns > 0, (stamps_ns - known_ns[before]) / np.maximum(gap_ns, 1), 0.0)
    inside = (stamps_ns >= known_ns[0]) & (stamps_ns <= known_ns[-1])
    return Brackets(before, after, fraction, inside, gap_ns)


def interpolate(poses: Pose, where: Brackets) -> Pose:
    """Return the poses between the bracketing ones: linear, and slerp."""
    if not where.gap_ns.any():
        return poses[where.before]
    return poses[where.before].slerp(poses[where.after], where.fraction)


def rising(stamps_ns: Ints) -> Ints | slice:
    """Return the index that sorts the stamps, and keeps only the first of equal ones."""
    if np.all(stamps_ns[1:] > stamps_ns[:-1]):
        return slice(None)
    return np.unique(stamps_ns, return_index=True)[1]


def needed_from(known_ns: Ints, stamp_ns: int) -> slice:
    """Return the part of the rising stamps that interpolation from ``stamp_ns`` on needs."""
    return slice(max(int(np.searchsorted(known_ns, stamp_ns, side="right")) - 1, 0), None)


@dataclass(frozen=True)
class PoseTimeline(Rows):
    """Poses at strictly rising stamps."""

    stamps_ns: Ints
    poses: Pose

    def at(self, stamps_ns: Ints, max_gap_ns: int | None = None) -> tuple[Pose, Bools]:
        """Return the pose at each stamp, and whether it is known. Unknown ones mean nothing."""
        if not len(self):
            return identities(len(stamps_ns)), np.zeros(len(stamps_ns), dtype=bool)
        where = bracket(self.stamps_ns, stamps_ns)
        return interpolate(self.poses, where), where.covered(max_gap_ns)


def identities(count: int) -> Pose:
    """Return a batch of identity poses."""
    return Pose(np.zeros((count, 3)))


def replaced(poses: Pose, rows: Ints | Bools, others: Pose) -> Pose:
    """Return a copy of a batch with ``others`` in place of some rows."""
    values = poses.as_values()
    values[rows] = others.as_values()
    return Pose.from_values(values)
