"""A robot that reports its transform the wrong way round."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.findings import with_errors
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.scene import GROSS_ERROR, Scene
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline


def inverted_robot(scene: Scene) -> Finding | None:
    """Return a finding if the given frames fit the robot's inverse, and not mocap's.

    Without frames the two are the same, and the search names the inversion.
    """

    def is_near(hypothesis: Hypothesis) -> bool:
        return bool(np.all(hypothesis.judged_errors < GROSS_ERROR[: len(scene.scales)]))

    given, robot = Hypothesis.as_given(scene), scene.observations.robot
    if is_near(given) or scene.reported_by == "joints":
        return None
    X_WG = robot.poses
    turned_back = Pose(X_WG.position_m, quaternion.conjugate(X_WG.quaternion_xyzw))
    for how, X in (("pose", X_WG.inverse()), ("rotation", turned_back)):
        observations = replace(given.observations, robot=PoseTimeline(robot.stamps_ns, X), arm=None)
        inverted = replace(given, observations=observations)
        either = given.observations.has_orientation and is_near(given.read_with(inverted=how))
        if is_near(inverted) and not either:
            said = {
                "pose": "The robot reports the inverse pose: the reference frame as seen from the "
                "gripper. Swap the two frames where the transform is looked up or published.",
                "rotation": "The robot reports the inverse of the gripper's rotation, though its "
                "position is right. Correct the program that makes its quaternions.",
            }[how]
            before, after = given.judged_errors, inverted.judged_errors
            return with_errors(Finding("inverted_transform", said), before, after)
    return None
