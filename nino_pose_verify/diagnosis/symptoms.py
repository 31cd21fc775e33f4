"""The finding for what no fitted cause accounts for. These have a pattern, but no correction."""

from itertools import compress

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.jumps import jump
from nino_pose_verify.diagnosis.residual_pattern import ResidualPattern
from nino_pose_verify.remarks import remark

#: One side turns like this if its angles were multiplied by 57, short of where they alias.
_WILD_RAD_PER_S, _WILD_RATIO = 4.0, 8.0


def symptom(hypothesis: Hypothesis) -> Finding:
    """Return what the residuals look like."""
    pattern, errors = ResidualPattern(hypothesis), hypothesis.estimated_errors
    if found := _spinning(hypothesis) or jump(hypothesis):
        return found
    if pattern.like_base_motion:
        return Finding("base_motion", remark("base_wanders"))
    if pattern.outlier_share:
        return Finding("unexplained", remark("outliers", share=pattern.outlier_share))
    over = list(compress(("position", "orientation"), errors > hypothesis.subsample.limits))
    if pattern.varies_with in ("noise", "constant"):
        return Finding("unexplained", remark(f"like_{pattern.varies_with}", over=over))
    return Finding("unexplained", remark("varies_with", over=over, variable=pattern.varies_with))


def _spinning(hypothesis: Hypothesis) -> Finding | None:
    """Return a finding if one side turns as no gripper does, and the other does not."""
    before, after = hypothesis.neighbours
    span_s = float(np.median(after.observations.elapsed_s - before.observations.elapsed_s))
    if not hypothesis.observations.has_orientation or span_s <= 0:
        return None
    turns = before.X_WG.angle_rad(after.X_WG), before.X_MB.angle_rad(after.X_MB)
    robot, mocap = np.percentile(turns, 75, axis=1) / span_s
    if max(robot, mocap) < max(_WILD_RAD_PER_S, _WILD_RATIO * min(robot, mocap)):
        return None
    return Finding(
        "angle_units", remark("robot_spins") if robot > mocap else remark("marker_spins")
    )
