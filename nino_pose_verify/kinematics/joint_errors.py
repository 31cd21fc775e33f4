"""The shapes of a joint's errors, which a fit sizes and a correction then adds.

Each ``_shapes`` function returns how far each joint moves for each value: (n, joints, values).
"""

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, cross, shorter_way
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain

#: Under this share of the full load, friction is taken to hold a joint against gravity.
_FRICTION = 0.07
#: Where a joint may be before its drive has moved.
ANYWHERE = (-np.inf, np.inf)


def ranges_of(chain: KinematicChain, q: Floats) -> Floats:
    """Return the lowest and highest of positions (n, joints), as (2, joints) without a wrap."""
    middle = np.angle(np.exp(1j * q).mean(axis=0))
    q = _near(chain, q, middle)
    return np.array([q.min(axis=0), q.max(axis=0)])


def beyond_ranges(chain: KinematicChain, q: Floats, ranges: Floats) -> Floats:
    """Return by how much positions (n, joints) lie above their ranges (2, joints), or below."""
    q = _near(chain, q, np.where(np.isfinite(ranges), ranges, 0).mean(axis=0))
    return np.asarray(q - np.clip(q, *ranges))


def _near(chain: KinematicChain, q: Floats, middle: Floats) -> Floats:
    """Take each angle that may wrap within half a turn of its middle."""
    endless = np.array([joint.endless for joint in chain.joints])
    return np.where(endless, middle + shorter_way(q - middle, endless), q)


def gear_shapes(chain: KinematicChain, q: Floats, middle: Floats) -> Floats:
    """Return q. An angle that may wrap is taken without a wrap near its middle position."""
    endless = np.array([joint.endless for joint in chain.joints])
    return (shorter_way(q - middle, endless) + shorter_way(middle, endless))[..., None]


def harmonic_shapes(chain: KinematicChain, q: Floats) -> Floats:
    """Return sin q, sin 2 q, cos q and cos 2 q, or zeros for a sliding joint."""
    angles = q[..., None] * (1, 2)
    waves = np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)
    return np.asarray(waves * chain.angular[:, None])


def gap_shapes(torques: Floats, sides: Floats) -> Floats:
    """Return half a gap: as gravity loads it, as a move left it, and that again at small loads."""
    # A curve that only nears 1 would give a loaded joint faint shapes, for a fit to misuse.
    loaded = np.clip(torques / _FRICTION, -1, 1)
    return np.asarray(np.stack([loaded, sides, sides * (1 - np.abs(loaded))], axis=-1) / 2)


def play(drive: Floats, gap: float | Floats, before: ArrayLike = ANYWHERE) -> tuple[Floats, Floats]:
    """Return where in its gap a driven joint lies, from -1 (trailing a rise) to 1.

    The joint follows ``y = clip(y, drive - gap / 2, drive + gap / 2)``. Two clips in a row are
    one clip, so all of them are composed by doubling. Until the drive has crossed the gap once,
    the joint could be anywhere in it, which NaN stands for. The second result is the range that
    the joint is left in, to pass as ``before`` with the rows that follow. ``drive`` is (n,), or
    (n, joints) with a gap for each.
    """
    low, high = ranges = np.empty((2, 1 + len(drive), *drive.shape[1:]))
    low[0], high[0] = np.asarray(before)
    low[1:], high[1:] = drive - gap / 2, drive + gap / 2
    reach = 1
    while reach < len(low) and np.any(low[reach:] < high[reach:]):
        low[reach:], high[reach:] = (
            np.minimum(np.maximum(low[:-reach], low[reach:]), high[reach:]),
            np.minimum(np.maximum(high[:-reach], low[reach:]), high[reach:]),
        )
        reach *= 2
    sides = np.where(low[1:] == high[1:], (low[1:] - drive) / (gap / 2), np.nan)
    return sides, ranges[:, -1].copy()


def bent(chain: KinematicChain, source: Pose, origins: Pose, turns_rad: Floats) -> Pose:
    """Return the source after small turns (n, places, 3) of the origins, each in its own axes."""
    turns = origins.rotate_vectors(turns_rad) * directions(chain)[:, None]
    shift_m = cross(turns, source.position_m[:, None] - origins.position_m).sum(axis=1)
    turn = quaternion.from_rotation_vector(turns.sum(axis=1))
    return Pose(source.position_m + shift_m, quaternion.multiply(turn, source.quaternion_xyzw))


def directions(chain: KinematicChain) -> Floats:
    """Return 1 for each place whose change moves the source with it, and -1 for an upward one."""
    return np.array([-1.0 if step.upward else 1.0 for step in chain.places])
