"""How much of a ruler's stated uncertainty is scatter, which the errors hold already."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.comparison import RunInfo
from nino_pose_verify.data.results import Hold, Target
from nino_pose_verify.estimation.solver import RADIUS_SIGMAS
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.limits import Limit

#: How often an instrument that is as good as stated may seem to scatter more than that.
_BY_CHANCE = 0.01


def instrument_scatter(
    targets: Sequence[Target], holds: Sequence[Hold], run_info: RunInfo, settings: Settings
) -> tuple[float, float]:
    """Return the 95% scatter of a table's errors between visits to a target, in m and rad.

    It is 0 if it is more than the stated uncertainty explains: that scatter is the robot's, and
    says nothing of the instrument.
    """
    stated = np.array(
        [Limit.position(settings).uncertainty, Limit.orientation(settings).uncertainty]
    )
    if not (run_info.is_posture_table and targets and stated.any()):
        return 0.0, 0.0
    from scipy.special import chdtri

    squares, freedom = np.zeros(2), 3 * sum(target.visits - 1 for target in targets)
    for target in targets:
        visits = [holds[index] for index in target.holds]
        measured = Pose.concatenate([hold.measured for hold in visits if hold.measured])
        errors = measured.minus(Pose.concatenate([hold.reported for hold in visits]))
        squares += np.sum((errors - errors.mean(axis=1, keepdims=True)) ** 2, axis=(1, 2))
    is_explained = squares <= chdtri(freedom, _BY_CHANCE) * (stated / RADIUS_SIGMAS) ** 2
    scatter_m, scatter_rad = (RADIUS_SIGMAS * np.sqrt(squares / freedom) * is_explained).tolist()
    return scatter_m, scatter_rad
