"""Recognise the frames in which a mocap system lost the marker or mistook it.

Drivers show a lost marker in their own ways. mocap4r2 for OptiTrack and natnet_ros2 repeat the last
pose, the Vicon drivers send zeros, mocap_optitrack falls silent, motion_capture_tracking leaves the
body out, and vrpn_mocap passes on whatever its server sends.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, norm, runs
from nino_pose_verify.geometry.pose import METRES_PER_RAD
from nino_pose_verify.remarks import remark

#: A frame's status depends on no more than this many frames before and after it.
HISTORY_FRAMES = 20
LOOK_AHEAD_FRAMES = 4

#: Of so many steps, noise reverses two in three, and a motion hardly any.
_NOISE_WINDOW, _NOISE_REVERSALS = 12, 8
#: Above what six decimals of a metre round off, and below any real system's noise.
_NOISE_FLOOR_M = 2e-6

#: By judgement, a smaller leap may be noise, and a mistaken marker makes a larger one.
_GLITCH_M, _GLITCH_RAD = 0.03, np.radians(15)
#: By judgement, no gripper's step is so many times the one beside it.
_GLITCH_RATIO = 4
#: Three times gravity: more than a servo arm that is knocked, or that drops, can do.
_MOST_M_PER_S2 = 30.0
#: A step goes on from another if the cosine between them is over this, or 25 degrees.
_SAME_WAY = 0.9
#: Frames further apart than this say nothing about each other.
_NEIGHBOUR_NS = 110_000_000
_LARGEST_VALUE = 1e12
#: A quaternion whose length is further from 1 is still normalised and used, but counted.
_UNIT_LENGTH_TOLERANCE = 0.05


def present(position: Floats, q: Floats | None) -> Bools:
    """Return which frames hold a pose, as against zeros, NaN or a zero quaternion."""
    with np.errstate(invalid="ignore", over="ignore"):
        distance = norm(position)
        found = (distance > 0) & (distance < _LARGEST_VALUE)
        if q is not None:
            length = norm(q)
            found &= (length > 1e-6) & (length < _LARGEST_VALUE)
    return found


def count_non_unit(q: Floats) -> int:
    """Return how many quaternions are not of unit length. NaN and zeros are missing data."""
    return len(_odd_lengths(q))


def non_unit_note(q: Floats | None) -> str:
    """Say how long the quaternions are that are not of unit length, if there are any."""
    if q is None or not len(lengths := _odd_lengths(q)):
        return ""
    return remark("non_unit", count=len(lengths), total=len(q), length=np.median(lengths))


def _odd_lengths(q: Floats) -> Floats:
    length = norm(q[present(np.ones((len(q), 3)), q)])
    return length[np.abs(length - 1) > _UNIT_LENGTH_TOLERANCE]


def repeats(position: Floats, q: Floats) -> Bools:
    """Return which frames equal the one before, to the last digit."""
    same = np.zeros(len(position), dtype=bool)
    rows = 1 + np.flatnonzero(position[1:, 0] == position[:-1, 0])
    same[rows] = (position[rows] == position[rows - 1]).all(1) & (q[rows] == q[rows - 1]).all(1)
    return same


def noise_onset(position_m: Floats, fresh: Bools) -> int | None:
    """Return the first frame by which the stream has shown noise, or None.

    Noise makes a path zigzag about the chords between its points. A smooth path bends the same
    way from one frame to the next, however unevenly it is sampled. Rounding is no noise.
    """
    block = 4096
    for start in range(0, len(position_m), block):
        part = slice(start, start + block + _NOISE_WINDOW + 3)
        p, usable = position_m[part], fresh[part]
        if len(p) < _NOISE_WINDOW + 3:
            break
        chord, bend = p[2:] - p[:-2], p[1:-1] - p[:-2]
        along = np.sum(bend * chord, axis=1) / np.maximum(np.sum(chord * chord, axis=1), 1e-30)
        bend = bend - along[:, None] * chord
        bent_m = norm(bend) * (usable[:-2] & usable[1:-1] & usable[2:])
        zigzag_m = np.minimum(bent_m[:-1], bent_m[1:]) * (np.sum(bend[:-1] * bend[1:], axis=1) < 0)
        reverses = sliding_window_view(zigzag_m, _NOISE_WINDOW) > _rounding_m(p)[:, None]
        noisy = reverses.sum(axis=1) >= _NOISE_REVERSALS
        if noisy.any():
            return start + int(np.argmax(noisy)) + _NOISE_WINDOW + 2
    return None


def _rounding_m(position_m: Floats) -> Floats:
    """Return, for each window of frames, the largest bend that rounding can give a straight path.

    Second differences of rounded values are multiples of the step, so the least of them is no
    smaller. A step along each of three axes bends a path by the root of 3 times as much.
    """
    seconds_m = np.abs(np.diff(position_m, 2, axis=0))
    least_m = np.where(seconds_m > _NOISE_FLOOR_M / 4, seconds_m, np.inf).min(axis=1)
    step_m = sliding_window_view(least_m, _NOISE_WINDOW + 1).min(axis=1)
    return np.asarray(np.maximum(np.sqrt(3) * step_m, _NOISE_FLOOR_M))


def came_to_rest(position_m: Floats, q: Floats, found: Bools, first_repeats: Ints) -> Bools:
    """Return which runs of repeats follow a slowing down, as a freeze in mid-motion does not."""
    a, b, c = (np.maximum(first_repeats - back, 0) for back in (3, 2, 1))
    slows = _step_m(position_m, q, b, c) < _step_m(position_m, q, a, b) / 2
    return np.asarray((first_repeats >= 3) & found[a] & found[b] & slows)


def end_in_leaps(position_m: Floats, q: Floats, held: Bools) -> Bools:
    """Return the ``held`` frames after which the stream leaps to where the body has got to."""
    starts, ends = runs(held)
    last = len(held) - 1
    before = _step_m(position_m, q, np.maximum(starts - 2, 0), starts - 1)
    after = _step_m(position_m, q, ends - 1, np.minimum(ends, last))
    frozen = held.copy()
    frozen[held] = np.repeat((starts > 1) & (after > _GLITCH_RATIO * before), ends - starts)
    return frozen


def _step_m(position_m: Floats, q: Floats, i: Ints, j: Ints) -> Floats:
    turn_rad = quaternion.angle_between(q[i], q[j])
    return norm(position_m[j] - position_m[i]) + METRES_PER_RAD * turn_rad


def reach_m(seconds: Floats | float) -> Floats:
    """Return how far a gripper can get from one rest to the next in some time."""
    return np.asarray(_MOST_M_PER_S2 * np.square(seconds) / 4)


def glitches(stamps_ns: Ints, position_m: Floats, q: Floats, usable: Bools) -> Bools:
    """Return the single frames that leap away from their neighbours, as no gripper can.

    An error that lasts two frames is no glitch. Steps are compared frame by frame and not as
    speeds, because drivers that stamp on arrival bunch their stamps.
    """
    apart_ns = np.diff(stamps_ns)
    linked = usable[:-1] & usable[1:] & (apart_ns <= _NEIGHBOUR_NS)
    can_m = reach_m(apart_ns / NS_PER_S)
    leaps = _leaps(np.diff(position_m, axis=0), linked, np.maximum(_GLITCH_M, can_m))
    # Half the turn between two quaternions is about the step from one to the other.
    flips = np.cumprod(np.where(np.einsum("ij,ij->i", q[:-1], q[1:]) < 0, -1.0, 1.0))
    turns_rad = 2 * np.diff(q * np.append(1.0, flips)[:, None], axis=0)
    leaps |= _leaps(turns_rad, linked, np.maximum(_GLITCH_RAD, can_m / METRES_PER_RAD))
    leap, cut = np.pad(leaps, 1), np.pad(leaps | ~linked, 1, constant_values=True)
    return np.asarray(cut[:-1] & cut[1:] & (leap[:-1] | leap[1:]))


def _leaps(steps: Floats, linked: Bools, floor: Floats) -> Bools:
    """Return the steps (n, k) that pass ``floor`` and dwarf the third smallest of the seven around.

    One that another continues is part of a move, however quick.
    """
    sizes = norm(steps)
    leaps = linked & (sizes > floor)
    if leaps.any():
        padded = np.pad(np.where(linked, sizes, np.inf), 3, constant_values=np.inf)
        usual = np.sort(sliding_window_view(padded, 7)[leaps], axis=1)[:, 2]
        leaps[leaps.copy()] = sizes[leaps] > _GLITCH_RATIO * usual
        alike = np.einsum("ij,ij->i", steps[:-1], steps[1:]) > _SAME_WAY * sizes[:-1] * sizes[1:]
        alike &= _GLITCH_RATIO * np.minimum(sizes[:-1], sizes[1:]) > np.maximum(
            sizes[:-1], sizes[1:]
        )
        alike &= linked[:-1] & linked[1:]
        leaps &= ~(np.append(alike, False) | np.append(False, alike))
    return leaps
