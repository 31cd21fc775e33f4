"""Joint positions over time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.joint import Joint

#: A varied motion uses this share of the room between its centre and a joint's limit.
USED_ROOM = 0.9
#: How far to either side a sliding joint without limits is taken to go.
_ENDLESS_SLIDE_M = 0.1


@dataclass(frozen=True)
class Trajectory:
    """Postures in radians and metres at rising times, joined linearly in joint space."""

    joint_names: tuple[str, ...]
    times_s: Floats
    positions: Floats
    labels: tuple[str, ...]
    """For each row, the name of the move or hold that ends there."""

    @property
    def duration_s(self) -> float:
        """The time of the last row."""
        return float(self.times_s[-1])

    def at(self, times_s: Floats) -> Floats:
        """Return the postures at ``times_s``. The first and the last hold outside the span."""
        return np.column_stack([np.interp(times_s, self.times_s, q) for q in self.positions.T])


def limits(joints: Sequence[Joint]) -> tuple[Floats, Floats]:
    """Return the lower and the upper limits, which may be infinite."""
    return np.array([j.lower for j in joints], float), np.array([j.upper for j in joints], float)


def mid_range(joints: Sequence[Joint]) -> Floats:
    """Return the middle of each joint's range, or 0 if it has no limits."""
    return np.array([(j.lower + j.upper) / 2 if j.upper - j.lower < np.inf else 0 for j in joints])


def anywhere(joints: Sequence[Joint], count: int = 100) -> Floats:
    """Return postures (count, joints) from all over the ranges, but within one turn."""
    lower, upper = limits(joints)
    half = np.minimum((upper - lower) / 2, [np.pi if j.angular else np.inf for j in joints])
    shares = np.random.default_rng(0).uniform(-1, 1, (count, len(joints)))
    q = mid_range(joints) + shares * np.where(np.isinf(half), _ENDLESS_SLIDE_M, half)
    return np.asarray(np.clip(q, lower, upper))


def swing(joints: Sequence[Joint], centre: Floats) -> Floats:
    """Return how far each joint goes to either side of ``centre`` in a varied motion."""
    lower, upper = limits(joints)
    room = np.minimum(centre - lower, upper - centre).clip(0)
    return np.asarray(np.minimum([0.7 if j.angular else 0.08 for j in joints], USED_ROOM * room))
