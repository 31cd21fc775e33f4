"""Recognise the frames in which a mocap system lost the marker or mistook it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm, runs
from nino_pose_verify.geometry.pose import METRES_PER_RAD

#: A frame's status depends on no more than this many frames before and after it.
HISTORY_FRAMES = 20
LOOK_AHEAD_FRAMES = 4

_NOISE_WINDOW, _NOISE_REVERSALS = 12, 8
#: Above what six decimals of a metre round off, and below any real system's noise.
_NOISE_FLOOR_M = 2e-6

_GLITCH_M, _GLITCH_RAD = 0.03, np.radians(15)
_GLITCH_RATIO = 4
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
    return (
        f"{len(lengths)} of {len(q)} quaternions have a length of about {np.median(lengths):.3g}, "
        "and a rotation's is 1. They are scaled to 1, but may be no orientations at all."
    )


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
        bent = (norm(bend) > _rounding_m(p)) & usable[:-2] & usable[1:-1] & usable[2:]
        reverses = bent[:-1] & bent[1:] & (np.sum(bend[:-1] * bend[1:], axis=1) < 0)
        noisy = sliding_window_view(reverses, _NOISE_WINDOW).sum(axis=1) >= _NOISE_REVERSALS
        if noisy.any():
            return start + int(np.argmax(noisy)) + _NOISE_WINDOW + 2
    return None


def _rounding_m(position_m: Floats) -> Floats:
    """Return, for each three frames in a row, the decimal step that they are rounded to."""
    step_m = np.full(len(position_m), _NOISE_FLOOR_M)
    for decimal_m in (1e-5, 1e-4, 1e-3):
        steps = position_m / decimal_m
        step_m[(np.abs(steps - np.round(steps)) < 1e-6).all(axis=1)] = decimal_m
    return np.asarray(sliding_window_view(step_m, 3).min(axis=1))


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


def glitches(stamps_ns: Ints, position_m: Floats, q: Floats, usable: Bools) -> Bools:
    """Return the single frames that leap away from their neighbours.

    An error that lasts two frames is no glitch. Steps are compared frame by frame and never as
    speeds, because drivers that stamp on arrival bunch their stamps.
    """
    linked = usable[:-1] & usable[1:] & (np.diff(stamps_ns) <= _NEIGHBOUR_NS)
    turn_rad = 2 * np.arccos(np.minimum(np.abs(np.einsum("ij,ij->i", q[:-1], q[1:])), 1))
    leaps = _leaps(norm(np.diff(position_m, axis=0)), linked, _GLITCH_M)
    leaps |= _leaps(turn_rad, linked, _GLITCH_RAD)
    leap, cut = np.pad(leaps, 1), np.pad(leaps | ~linked, 1, constant_values=True)
    return np.asarray(cut[:-1] & cut[1:] & (leap[:-1] | leap[1:]))


def _leaps(steps: Floats, linked: Bools, floor: float) -> Bools:
    """Return the steps that pass ``floor`` and dwarf the third smallest of the seven around."""
    leaps = linked & (steps > floor)
    if leaps.any():
        padded = np.pad(np.where(linked, steps, np.inf), 3, constant_values=np.inf)
        usual = np.sort(sliding_window_view(padded, 7)[leaps], axis=1)[:, 2]
        leaps[leaps.copy()] = steps[leaps] > _GLITCH_RATIO * usual
    return leaps
