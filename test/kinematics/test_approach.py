import numpy as np
import pytest
from clearance_oracle import Swept, finely, urdf_of

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.kinematics.planning.approach import approach
from nino_pose_verify.kinematics.planning.clearance import Clearance
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.support import support_of

URDF = urdf_of(
    [
        ("base", "post", "0.4 0 0", None),
        ("post", "top", "0 0 0.3", None),
        ("base", "a", "0 0 0.15", "0 0 1"),
        ("a", "b", "0 0 0", "0 1 0"),
        ("b", "c", "0.3 0 0", "0 1 0"),
        ("c", "tip", "0.3 0 0", None),
    ]
)
HOME = np.array([1.0, -0.2, 0.2])


def way_from(start):
    model = parse_urdf(URDF)
    chain = model.chain("base", "tip")
    names, support = chain.joint_names, support_of(model, chain, {})
    arm = PlannedArm(
        chain, names, clearance=Clearance(model, chain, names, {}, np.zeros(3), support, 0.03)
    )
    q = np.vstack([move.path for move in approach(arm, np.array(start), HOME)])
    assert (*q[0], *q[-1]) == pytest.approx((*start, *HOME))
    return Swept(URDF, names, finely(q))


def test_the_way_home_goes_round_a_post():
    start = (-1.0, -0.2, 0.2)
    straight = Swept(URDF, ["a_joint", "b_joint", "c_joint"], finely(np.array([start, HOME])))
    robot = way_from(start)
    assert straight.nearest(0.03) < 0.015
    assert min(robot.nearest(0.03), robot.lowest()) >= 0.03


def test_a_hand_that_lies_on_the_table_is_lifted_off_it():
    assert way_from((1.5, 0, np.arcsin(0.5))).lowest() == pytest.approx(0, abs=1e-5)


def test_a_robot_that_seems_to_be_under_its_table_is_refused():
    with pytest.raises(InputError, match="'tip' goes 150 mm through the surface"):
        way_from((1.5, 0, np.pi / 2))
