"""A robot that reports its transform the wrong way round."""

from dataclasses import replace
from functools import partial

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.quoting import Candidate
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.estimation.error_model import GROSS_ERROR
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.remarks import remark


def inverted_robot(subsample: Subsample) -> Finding | None:
    """Return a finding if the given frames fit the robot's inverse, and not mocap's.

    Without frames the two are the same, and the search names the inversion.
    """

    def is_near(hypothesis: Hypothesis) -> bool:
        return bool(np.all(hypothesis.estimated_errors < GROSS_ERROR[: len(subsample.scales)]))

    given = Hypothesis.as_given(subsample)
    if is_near(given) or subsample.reported_by == "joints":
        return None
    for how in ("pose", "rotation"):
        inverted = _inverted(given, how)
        either = given.observations.has_orientation and is_near(given.read_with(inverted=how))
        if is_near(inverted) and not either:
            before, after = given.estimated_errors, inverted.estimated_errors
            finding = Finding("inverted_transform", remark(f"robot_inverts_{how}"))
            return Candidate.of(finding, before, after, corrected=partial(_in_full, given, how))
    return None


def _inverted(given: Hypothesis, how: str) -> Hypothesis:
    robot = given.observations.robot
    X_GW = robot.poses.inverse()
    poses = X_GW if how == "pose" else Pose(robot.poses.position_m, X_GW.quaternion_xyzw)
    robot = PoseTimeline(robot.stamps_ns, poses)
    return replace(given, block=replace(given.observations, robot=robot, arm=None))


def _in_full(given: Hypothesis, how: str) -> Hypothesis:
    return _inverted(given.in_full(), how)
