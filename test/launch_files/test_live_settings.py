import pytest

from nino_pose_verify.errors import InputError
from nino_pose_verify.nodes.launching.live_settings import demo_settings, for_each, node_settings

ENOUGH = {"gripper_frame": "hand", "pose_convention": "rep103", "position_tolerance_m": 0.01}


def test_the_nodes_rate_is_stated():
    assert node_settings(ENOUGH).sample_rate_hz is None


def test_one_error_names_all_that_is_missing():
    with pytest.raises(InputError, match=r"gripper_frame.*pose_convention.*position_tolerance_m"):
        node_settings({})


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"mocap_topic": "/mocap/1/pose"}, "mocap_topic: '/mocap/1/pose' is no valid topic"),
        ({"joint_states_topic": "/joint states"}, "joint_states_topic"),
        ({"robot_model": "nowhere.urdf"}, "cannot read the robot model nowhere.urdf"),
    ],
)
def test_bad_values_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        node_settings({**ENOUGH, **values})


def test_the_demo_follows_the_simulator_unless_told_otherwise():
    simulated, (settings,) = demo_settings(
        [{"true_mocap_delay_s": 0.05, "mocap_output": "tf", "position_tolerance_m": 0.02}]
    )
    assert simulated["mocap_output"] == "tf"
    assert "position_tolerance_m" not in simulated
    assert (settings.mocap_delay_s, settings.position_tolerance_m) == (0.05, 0.02)
    assert settings.mocap_frame and not settings.mocap_topic


def test_the_demo_refuses_a_fault_that_messages_cannot_hold():
    with pytest.raises(InputError, match="nino-verify simulate"):
        demo_settings([{"fault": ("euler_order",)}])


def test_the_grippers_of_a_demo_share_the_simulator():
    with pytest.raises(InputError, match="one simulated robot"):
        demo_settings([{"namespace": "left", "duration_s": 5.0}, {"namespace": "right"}])


def test_a_topic_means_the_same_in_a_namespace_as_in_a_bag():
    settings = node_settings({**ENOUGH, "namespace": "left", "mocap_topic": "mocap/hand"})
    assert settings.mocap_topic == "/mocap/hand"


def test_an_error_names_its_gripper():
    with pytest.raises(InputError, match=r"^right: settings without a default"):
        for_each([{**ENOUGH, "namespace": "left"}, {"namespace": "right"}])
