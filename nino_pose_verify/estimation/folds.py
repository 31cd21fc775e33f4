"""Which rows are held out together, so that a fit is tested on what it has not seen.

Rows that are alike form a unit: a stretch of a motion, or the visits to one posture. Units are
dealt to the folds in turn. Shuffled rows would be judged by their own neighbours.
"""

from collections.abc import Callable, Sequence

import numpy as np

from nino_pose_verify.data.calibration_results import Stretches
from nino_pose_verify.estimation.motion import progress
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints

#: The usual choice in cross-validation: each fit sees four fifths of the data.
FOLDS = 5


def stretches_of(observations: Observations, count: int = 2 * FOLDS) -> Stretches:
    """Cut where equal shares of the motion are done, or of the rows if there is hardly any."""
    stamps_ns = observations.stamps_ns
    if len(stamps_ns) < 2:
        return Stretches((), 1)
    # Motion that mocap missed does not count.
    steps = np.diff(progress(observations.robot, stamps_ns, observations.is_posture_table))
    if np.count_nonzero(steps) < 2:
        steps = np.ones(len(steps))
    done = np.append(0.0, np.cumsum(np.minimum(steps, 10 * np.median(steps[steps > 0]))))
    firsts = np.unique(np.searchsorted(done, np.arange(1, count) / count * done[-1]))
    edges_ns = stamps_ns[firsts - 1] + (stamps_ns[firsts] - stamps_ns[firsts - 1] + 1) // 2
    return Stretches(tuple(edges_ns.tolist()), min(FOLDS, len(firsts) + 1))


def folds_of(observations: Observations) -> Ints:
    """Return the fold that holds out each observation, by its stretch."""
    return stretches_of(observations).fold_of(observations.stamps_ns)


def shuffled(count: int) -> Ints:
    """Return the fold of each of some rows that are far enough apart to be units of their own."""
    # A table may go round its postures, which folds in turn would hold out all at once.
    return np.asarray(np.random.default_rng(0).permutation(count) % FOLDS)


def postures_of(q: Floats, same: Floats) -> Ints:
    """Number the rows of q (n, joints). Those that differ by less than ``same`` share a number."""
    units, count = np.full(len(q), -1), 0
    for row in range(len(q)):
        if units[row] < 0:
            units[(units < 0) & np.all(np.abs(q - q[row]) < same, axis=1)] = count
            count += 1
    return units


def held_out(folds: Ints, predict: Callable[[Bools], Floats]) -> Floats:
    """Return (c, n, ...) from ``predict(unseen)``, which gives (c, m, ...) at one fold's m rows."""
    return in_order(folds, [predict(folds == fold) for fold in np.unique(folds)])


def in_order(folds: Ints, parts: Sequence[Floats]) -> Floats:
    """Return (c, n, ...) from the (c, m, ...) of each fold in turn."""
    return np.concatenate(parts, axis=1)[:, np.argsort(np.argsort(folds, kind="stable"))]
