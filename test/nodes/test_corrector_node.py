import shutil
from dataclasses import replace

import corrected_arm as arm
import numpy as np
import pytest
from nodes.node_runs import columns, folder_of, ready, result_in, rows_of, stop_quietly
from ros_support import ERROR, OK, STALE, Driver, need_ros
from scenarios import EPOCH_NS, robot_times

from nino_pose_verify.nodes.topics.subscriptions import LATCHED

need_ros()
from sensor_msgs.msg import JointState  # noqa: E402
from std_msgs.msg import String  # noqa: E402

STATUS = "joint_corrector: joints"


@pytest.fixture
def config(tmp_path):
    folder = arm.write(tmp_path / "made").rename(tmp_path / "moved")
    return "--params-file", folder / "calibration.yaml"


def connect(ros):
    """Return a function that publishes a message, and the list of those that come back."""
    heard = ros.listen(JointState, "/joint_states_corrected")
    publisher = ros.node.create_publisher(JointState, "/joint_states", 100)

    def send(names, position, **more):
        message = JointState(name=names, position=position, **more)
        message.header.stamp.sec, message.header.stamp.nanosec = 100, 7
        message.header.frame_id = "x"
        publisher.publish(message)
        return message

    # Either direction may lose messages until discovery has ended.
    ros.wait_for(lambda: send(["neck"], [0.0]) and heard, "a first answer")
    last = send(["neck"], [1.0])
    ros.wait_for(lambda: heard[-1] == last, "the last answer")
    heard.clear()
    return send, heard


def test_only_the_positions_of_the_chain_change(ros, config):
    process = ready(ros, ros.start("joint_corrector", *config), "correcting ")
    ros.status(STATUS, STALE, "has no publisher")
    send, heard = connect(ros)
    timer = ros.node.create_timer(0.1, lambda: send(["elbow"], [1.0]))
    ros.status(STATUS, ERROR, "no position of 'shoulder'")
    timer.cancel()
    send(["elbow", "neck"], [1.0, 0.25], effort=[3.0, 4.0])
    whole = send(["neck", "elbow", "shoulder"], [0.25, 1.0, 0.5], velocity=[1.0, 2.0, 3.0])
    send(["elbow"], [1.2])
    no_positions = send(["elbow"], [], effort=[5.0])
    ros.wait_for(lambda: len(heard) == 4, "the messages")

    assert (heard[0].name, [*heard[0].position], [*heard[0].effort]) == (["neck"], [0.25], [4.0])
    assert heard[1].position == pytest.approx([0.25, *arm.by_hand([0.5, 1])[::-1]], abs=1e-9)
    whole.position = heard[1].position
    assert heard[1] == whole
    assert heard[2].position == pytest.approx([arm.by_hand([0.5, 1.2], -1)[1]], abs=1e-9)
    assert heard[3] == no_positions
    ros.node.create_timer(0.1, lambda: send(["elbow"], [1.0]))
    ros.status(STATUS, OK)
    stop_quietly(process)


def test_a_bad_message_costs_no_other(ros, config):
    process = ready(ros, ros.start("joint_corrector", *config), "correcting ")
    send, heard = connect(ros)
    ros.node.create_publisher(JointState, "/joint_states", 1).publish(b"\x00\x01\x00\x00junk")
    crowd = send([f"joint_{n}" for n in range(1001)], [0.0] * 1001)
    send(list(arm.NAMES), [0.5, 1.0])
    ros.wait_for(lambda: len(heard) == 2, "both messages")
    assert heard[0] == crowd
    assert heard[1].position == pytest.approx(arm.by_hand([0.5, 1]), abs=1e-9)
    stop_quietly(process)


def test_ros2_run_starts_it(ros, config):
    if shutil.which("ros2") is None:
        pytest.skip("there is no ros2 command")
    ros.run("ros2", "run", "nino_pose_verify", "joint_corrector", "--ros-args", *config)
    send, heard = connect(ros)
    send(list(arm.NAMES), [0.5, 1.0])
    assert ros.wait_for(lambda: heard)[0].position == pytest.approx(arm.by_hand([0.5, 1]), abs=1e-9)


@pytest.mark.parametrize(
    "arguments",
    [
        ("-p", "joint_states_topic:=joint_states_corrected"),
        ("-r", "joint_states_corrected:=joint_states"),
    ],
)
def test_a_loop_is_refused(ros, config, arguments):
    process = ros.start("joint_corrector", *config, *arguments)
    assert process.wait() == 2
    (line,) = process.output.splitlines()
    assert "correct its own messages" in line


def test_it_ends_if_the_state_publisher_has_another_model(ros, config):
    description = ros.node.create_publisher(String, "/robot_description", LATCHED)
    description.publish(String(data=arm.URDF))
    process = ros.start("joint_corrector", *config)
    ros.status(STATUS)
    description.publish(String(data=arm.OLD_URDF))
    assert process.wait() == 2
    assert "/robot_description holds another robot model" in process.output.splitlines()[-1]
    assert "Traceback" not in process.output


@pytest.mark.parametrize("backend", ["builtin", "tf2_ros"])
def test_the_sampler_and_the_verifier_take_the_corrected_pose_and_not_tf(ros, config, backend):
    need_ros(*[backend] * (backend == "tf2_ros"))
    given = {"pose_convention": "rep103", "position_tolerance_m": 0.003, "tf_backend": backend}
    nodes = [
        ros.start(name, *config, orientation_tolerance_deg=1.0, **given)
        for name in ("pose_verifier", "pose_sampler")
    ]
    ros.status("pose_verifier: tf", STALE, "no joint feedback")
    recording = replace(arm.recording(robot_times(8, 50)), robot_description=arm.OLD_URDF)
    driver = Driver(ros, recording, {"/tf": 2, "/joint_states": 2, "/mocap": 1})
    ros.status("pose_sampler: tf", OK, "calculated from corrected joint states")
    ros.status("pose_verifier: verdict", OK, "of the model only")
    driver.finish()
    stop_quietly(*nodes)

    result = result_in(folder_of(ros, "pose_verifier"))
    assert result["verdict"] == "pass"
    assert "NOT the pose that the robot reports" in " ".join(result["reasons"])
    rows = rows_of(folder_of(ros, "pose_sampler") / "poses.csv")
    t = np.array([int(row["stamp_ns"]) - EPOCH_NS for row in rows]) / 1e9
    assert len(t) > 50
    np.testing.assert_allclose(columns(rows, "x", "y", "z"), arm.truth(t)[0], atol=0.0013)
