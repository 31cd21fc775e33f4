import signal
from dataclasses import replace

import numpy as np
import pytest
from formats.table_samples import read_table
from nodes.node_runs import columns, events_in, folder_of, rows_of, start_sampler, stop_quietly
from ros_support import ERROR, OK, STALE, WARN, Driver, need_ros
from scenarios import EPOCH_NS, bag, edge, mocap, ns, robot_times, static, wander

from nino_pose_verify.data.recording import JointStream, Topic
from nino_pose_verify.settings import Settings

need_ros()
from geometry_msgs.msg import PoseStamped  # noqa: E402

TF_STATUS = "pose_sampler: tf"
ONE_JOINT = """<robot name="lever"><link name="base"/><link name="arm"/><link name="hand"/>
<joint name="pivot" type="continuous"><parent link="base"/><child link="arm"/><axis xyz="0 0 1"/>
</joint><joint name="end" type="fixed"><parent link="arm"/><child link="hand"/>
<origin xyz="0.5 0 0"/></joint></robot>"""


def recorded(ros):
    rows = rows_of(folder_of(ros, "pose_sampler") / "poses.csv")
    return rows, (np.array([int(row["stamp_ns"]) for row in rows]) - EPOCH_NS) / 1e9


def walking(t):
    return np.outer(t, (0.1, 0, 0)), np.tile((0, 0, 0, 1.0), (len(t), 1))


def jumping(t):
    position, quaternion = wander(t)
    return position + np.outer(t >= 4, (0.8, 0, 0)), quaternion


@pytest.mark.parametrize("backend", ["builtin", "tf2_ros"])
def test_it_publishes_and_records_with_fallback_jumps_and_gaze(ros, backend):
    need_ros(*[backend] * (backend == "tf2_ros"))
    sampler = start_sampler(
        ros,
        "-p",
        "sample_rate_hz:=50",
        pose_convention="unity",
        gaze_frame="eye",
        reference_frame_grace_s=1.0,
        tf_backend=backend,
        motion="rest",
    )
    poses = ros.listen(PoseStamped, "/pose_sampler/pose")
    scene = ros.listen(PoseStamped, "/pose_sampler/scene_pose")
    ros.status(TF_STATUS)
    t = robot_times(6)

    def is_posture_table(t):
        return np.zeros((len(t), 3)), np.tile((0, 0, 0, 1.0), (len(t), 1))

    edges = [
        edge(jumping, t, "odom"),
        edge(is_posture_table, t[300:], "world", "odom"),
        edge(is_posture_table, t[500:], "odom", "eye"),
    ]
    Driver(ros, bag(edges), {"/tf": 1}, speed=3).finish()
    ros.wait_for(lambda: len(poses) == len(scene) == 250, "the samples")
    assert sampler.stop(signal.SIGTERM) == 0

    rows, times = recorded(ros)
    np.testing.assert_allclose(times, np.arange(1, 5.99, 0.02), atol=1e-9)
    x, y, z = jumping(t[100::2])[0].T
    np.testing.assert_allclose(columns(rows, *"xyz"), np.stack([-y, z, x], axis=1), atol=1e-9)
    assert [row["reference_frame"] for row in rows] == ["odom"] * 100 + ["world"] * 150
    assert [row["gaze_is_gripper"] for row in rows] == ["1"] * 200 + ["0"] * 50
    assert (poses[0].header.frame_id, poses[0].header.stamp.sec) == ("odom", 1_700_000_001)
    assert poses[-1].pose.position.x == pytest.approx(x[-1])
    assert scene[-1].pose.position.z == pytest.approx(x[-1])
    unavailable, changed, jump = events_in(folder_of(ros, "pose_sampler"))
    assert unavailable.items() >= {"wanted": "world", "using": "odom"}.items()
    assert changed.items() >= {"event": "reference_frame_changed", "from": "odom"}.items()
    assert (jump["event"], jump["kind"], jump["stamp_ns"]) == ("jump", "translation", ns(4))
    assert "'hand' in 'world' (fallback 'odom') at 50 Hz; pose_convention unity" in sampler.output
    assert "Traceback" not in sampler.output


def test_it_names_the_missing_link_goes_stale_and_follows_time_backwards(ros):
    sampler = start_sampler(ros, gripper_frame="<b>hand")
    assert "/tf has no publisher" in ros.status(TF_STATUS, STALE).message
    first = Driver(ros, bag([edge(wander, 100 + robot_times(90), child="arm")]), {"/tf": 1})
    ros.wait_for(lambda: "no frame '<b>hand' in tf" in sampler.output, "a warning")
    status = ros.status(TF_STATUS, ERROR)
    assert "&lt;b&gt;hand" in status.text
    assert int(status.values["failed_lookups"]) > 0

    Driver(ros, bag([static("arm", "<b>hand"), edge(wander, [0], child="other")]), {"/tf": 1})
    ros.status(TF_STATUS, OK)
    first.stop()
    stuck = edge(wander, np.full(3000, 190.0), child="arm")
    repeating = Driver(ros, bag([stuck[:1000]]), {"/tf": 1})
    assert "has a publisher" in ros.status(TF_STATUS, STALE).message
    repeating.stop()
    Driver(ros, bag([edge(wander, 80 + robot_times(90), child="arm")]), {"/tf": 1})
    ros.status(TF_STATUS, OK)
    stop_quietly(sampler)

    _, times = recorded(ros)
    assert np.sum(times == 190) == 1
    assert 80 <= times[-1] < 170
    events = [event["event"] for event in events_in(folder_of(ros, "pose_sampler"))]
    assert "stale" in events
    assert events.count("time_reset") == 1


def test_a_static_chain_is_sampled_by_the_clock_and_sigkill_loses_under_a_second(ros):
    sampler = start_sampler(ros, sample_rate_hz=20.0)
    poses = ros.listen(PoseStamped, "/pose_sampler/pose")
    Driver(ros, bag([static("world", "hand", (1, 2, 3)), edge(wander, [0], child="other")]), {})
    ros.wait_for(lambda: len(poses) > 130, "more samples than come before a chain is stale")
    assert ros.status(TF_STATUS).level == OK
    assert sampler.stop(signal.SIGKILL) == -signal.SIGKILL

    left = read_table(folder_of(ros, "pose_sampler"), Settings()).reported
    heard = poses[-1].header.stamp
    assert left.stamps_ns[-1] > (heard.sec - 1) * 10**9 + heard.nanosec
    assert set(np.diff(left.stamps_ns)) == {50_000_000}
    np.testing.assert_allclose(left.position, np.tile((1, 2, 3), (len(left), 1)))


def test_without_tf_for_the_gripper_joint_states_and_a_model_stand_in(ros):
    sampler = start_sampler(ros)
    t = robot_times(90)
    joints = JointStream(ns(t), ("pivot",), 0.3 * t[:, None])
    robot = bag([edge(walking, t, child="base")], joints=joints, robot_description=ONE_JOINT)
    Driver(ros, robot, {"/joint_states": 1, "/tf": 1}, speed=3)
    assert "calculated from joint states" in ros.status(TF_STATUS, OK).message
    stop_quietly(sampler)
    rows, times = recorded(ros)
    assert len(times) > 20
    circle = 0.5 * np.stack([np.cos(0.3 * times), np.sin(0.3 * times)], axis=1)
    np.testing.assert_allclose(
        columns(rows, "x", "y"), circle + walking(times)[0][:, :2], atol=1e-9
    )


def test_a_pose_topic_of_any_type_is_placed_by_tf(ros):
    sampler = start_sampler(ros, gripper_frame="", pose_topic="tool", reference_frame_grace_s=0.0)
    assert "/tool has no publisher" in ros.status(TF_STATUS, STALE).message
    stream = mocap(wander, robot_times(90), topic="/tool")
    stream = replace(stream, frames=np.full(len(stream), "base", object))
    base = edge(walking, robot_times(90), "odom", "base")
    robot = replace(bag([base], stream), topics={"/tool": Topic("nav_msgs/msg/Odometry", 1)})
    Driver(ros, robot, {"/tool": 1}, speed=2)
    assert "recording in 'odom'" in ros.status(TF_STATUS, WARN, "odom").message
    stop_quietly(sampler)
    rows, times = recorded(ros)
    np.testing.assert_allclose(
        columns(rows, *"xyz"), wander(times)[0] + walking(times)[0], atol=1e-9
    )
