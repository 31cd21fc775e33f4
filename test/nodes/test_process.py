"""How a node starts. A refusal is one line, and exit status 2."""

import sys

import pytest
import yaml
from nodes.node_runs import SAMPLER, VERIFIER

from nino_pose_verify import Settings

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


@pytest.mark.parametrize(
    ("program", "parameters"), [("pose_sampler", SAMPLER), ("pose_verifier", VERIFIER)]
)
def test_a_dump_of_the_parameters_loads_again(ros, program, parameters):
    from rcl_interfaces.srv import GetParameters, ListParameters
    from rclpy.parameter import parameter_value_to_python

    def dump(process):
        """Return what 'ros2 param dump' prints, which has null for an unset parameter."""
        ros.wait_for(lambda: "[INFO]" in process.output, "the node")
        names = ros.ask(ListParameters, f"/{program}/list_parameters").result.names
        request = GetParameters.Request(names=names)
        values = ros.ask(GetParameters, f"/{program}/get_parameters", request).values
        assert process.stop() == 0
        found = dict(zip(names, map(parameter_value_to_python, values), strict=True))
        return yaml.dump({f"/{program}": {"ros__parameters": found}})

    file = ros.folder / "dump.yaml"
    file.write_text(dump(ros.start(program, **parameters)))
    assert ": null" in file.read_text()
    assert dump(ros.start(program, "--params-file", file)) == file.read_text()
    assert Settings.load(file, sample_rate_hz=10) == Settings(**parameters, sample_rate_hz=10)
