"""Blocks of time to hold out. Shuffled observations would be judged by their own neighbours."""

import numpy as np

from nino_pose_verify.data.calibration_results import Blocks
from nino_pose_verify.estimation.motion import progress
from nino_pose_verify.estimation.observations import Observations

_FOLDS = 5


def blocks_of(observations: Observations, count: int = 2 * _FOLDS) -> Blocks:
    """Cut where equal shares of the motion are done, or of the rows if there is hardly any."""
    stamps_ns = observations.stamps_ns
    # Motion that mocap missed does not count.
    steps = np.diff(progress(observations.robot, stamps_ns, observations.is_posture_table))
    if np.count_nonzero(steps) < 2:
        steps = np.ones(len(steps))
    done = np.append(0.0, np.cumsum(np.minimum(steps, 10 * np.median(steps[steps > 0]))))
    firsts = np.unique(np.searchsorted(done, np.arange(1, count) / count * done[-1]))
    edges_ns = stamps_ns[firsts - 1] + (stamps_ns[firsts] - stamps_ns[firsts - 1] + 1) // 2
    return Blocks(tuple(edges_ns.tolist()), min(_FOLDS, len(firsts) + 1))
