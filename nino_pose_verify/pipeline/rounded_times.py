"""Times that were saved with too few digits, so that they no longer follow the motion."""

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.geometry.arrays import Floats, Ints

#: This bounds the time.
_MOST_STEPS = 2000
#: Steps are told apart to this, and a grid that is finer than the second does no harm.
_RESOLUTION_NS, _FINEST_NS = 10_000, 900_000
#: Fewer odd steps than this share are accidents, such as a row that was written twice.
_ACCIDENTS = 0.05


@dataclass(frozen=True)
class Rounding:
    """The grid that the times of one side lie on."""

    what: str
    """The rows and their file, as a sentence names them."""
    step_ns: int
    repeats: bool
    """Whether rows with different values share a time."""


def rounding_of(what: str, stamps_ns: Ints, values: Floats) -> Rounding | None:
    """Return the grid of the stamps, if it is coarse enough to make their steps uneven.

    Lost rows make uneven steps too, but then the values (n, k) move further in a longer step.
    """
    rows = np.arange(len(stamps_ns) - 2)
    if len(rows) > _MOST_STEPS:  # Runs of rows, since every nth might beat with the grid.
        rows = rows[rows // (_MOST_STEPS // 4) % (1 + len(rows) // _MOST_STEPS) == 0]
    around = rows[:, None] + np.arange(3)
    steps = np.round(np.diff(stamps_ns[around]) / _RESOLUTION_NS) * _RESOLUTION_NS
    moves = np.diff(values[around], axis=1)
    usable = (steps >= 0).all(axis=1) & np.isfinite(moves).all(axis=(1, 2))
    steps, moves = steps[usable], moves[usable]
    sizes, counts = np.unique(steps, return_counts=True)
    apart = np.diff(sizes)[np.diff(sizes) > _RESOLUTION_NS]
    if not len(apart) or (grid_ns := apart.min()) < _FINEST_NS:
        return None
    repeats = bool(np.mean(steps == 0) > _ACCIDENTS)
    on_grid = np.abs(sizes / grid_ns - np.round(sizes / grid_ns)) < _ACCIDENTS
    uneven = np.flatnonzero(np.abs(steps[:, 0] - steps[:, 1]) > grid_ns / 2)
    if counts[on_grid].sum() < (1 - _ACCIDENTS) * counts.sum():
        return None
    if not (repeats or len(uneven) > 2 * _ACCIDENTS * len(steps)):
        return None
    short, long = (pick(steps[uneven], axis=1) for pick in (np.argmin, np.argmax))
    lesser, greater = moves[uneven, short], moves[uneven, long]
    # The move in the shorter step is the same as in the longer if the times are rounded, and in
    # proportion to the step if they are right. The nearer of the two is taken.
    between = (1 + steps[uneven, short] / steps[uneven, long]) / 2
    if np.sum(lesser * greater) <= between @ np.sum(greater**2, axis=1):
        return None
    return Rounding(what, int(grid_ns), repeats)
