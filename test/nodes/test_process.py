"""Refusals to start: one line, and exit status 2."""

import sys

import pytest
from nodes.node_runs import SAMPLER, VERIFIER

OTHER_GRIPPER = {**VERIFIER, "calibrated_for": ["gripper_frame=l_hand"]}


@pytest.mark.parametrize(
    ("program", "parameters", "said"),
    [
        ("pose_sampler", {"gripper_frame": "hand"}, "pose_convention has no default"),
        ("pose_sampler", {"pose_convention": "gltf"}, "set gripper_frame"),
        ("pose_sampler", {**SAMPLER, "sample_rate": 5.0}, "did you mean 'sample_rate_hz'"),
        ("pose_sampler", {**SAMPLER, "pose_topic": "a b"}, "no valid topic name"),
        ("pose_sampler", {**SAMPLER, "robot_model": "absent.urdf"}, "cannot read the robot model"),
        ("pose_verifier", {"gripper_frame": "hand"}, "Set position_tolerance_m"),
        ("pose_verifier", OTHER_GRIPPER, "was made for gripper_frame 'l_hand'"),
        ("pose_verifier", {**VERIFIER, "mocap_topic": "/pose_sampler/pose"}, "with itself"),
        ("joint_corrector", {"gripper_frame": "hand"}, "robot_corrections is not set"),
        ("joint_corrector", {"robot_corrections": "absent.yaml"}, "absent.yaml: cannot read"),
        ("nino_sim", {"fault": "unit"}, "did you mean 'units'"),
    ],
)
def test_a_refusal_is_one_line(ros, program, parameters, said):
    process = ros.start(program, **parameters)
    assert process.wait() == 2
    (line,) = process.output.splitlines()
    assert line.startswith("error: ")
    assert said in line
    assert not (ros.folder / "ros_home" / "nino_results").exists()


def test_a_list_that_ros_refuses_is_explained(ros):
    process = ros.start("pose_verifier", tool_in_gripper=[0, 0, 0.1, 0, 0, 0, 1])
    assert process.wait() == 2
    assert "Traceback" not in process.output
    assert "with a point" in process.output.splitlines()[-1]


def test_the_nodes_load_neither_rosbags_nor_mcap(ros):
    code = (
        "import sys\n"
        "from nino_pose_verify.nodes import corrector_node, sampler_node, sim_node\n"
        "from nino_pose_verify.nodes.verifier import node\n"
        "print(sorted({'rosbags', 'mcap'} & set(sys.modules)))"
    )
    process = ros.run(sys.executable, "-c", code)
    assert (process.wait(), process.output.strip()) == (0, "[]")
