import numpy as np
import pytest

from nino_pose_verify import Pose
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.kinematics.planning.candidates import assumed_marker

JOINTS = [
    Joint("shoulder", "continuous", "base", "arm", axis=(0.0, 1.0, 0.0)),
    Joint("wrist", "continuous", "arm", "hand", Pose((1, 0, 0)), (0.0, 0.0, 1.0)),
]
CHAIN = RobotModel(["base", "arm", "hand"], JOINTS).chain("base", "hand")


@pytest.mark.parametrize(
    ("tool_m", "from_axis_m"), [((0, 0, 0), 0.05), ((0, 0, 0.2), 0.05), ((0.01, 0, 0.2), 0.01)]
)
def test_a_marker_is_taken_to_be_off_the_last_axis(tool_m, from_axis_m):
    x, y, z = assumed_marker(CHAIN, Pose(tool_m), np.array([0.4, -1.0])).position_m
    assert (np.hypot(x, y), z) == pytest.approx((from_axis_m, tool_m[2]))
