import math
import signal
from dataclasses import replace

import numpy as np
import pytest
from nodes.node_runs import (
    folder_of,
    result_in,
    rows_of,
    start_both,
    start_sampler,
    start_verifier,
    stop_quietly,
)
from ros_support import ERROR, OK, STALE, WARN, Driver, need_ros
from scenarios import at_rest, bag, edge, mocap, mocap_times, robot_times, shifted, wander

from nino_pose_verify import Settings, verify

need_ros()
from geometry_msgs.msg import PoseStamped, Vector3Stamped  # noqa: E402
from rcl_interfaces.srv import GetParameters, SetParameters  # noqa: E402
from rclpy.parameter import Parameter  # noqa: E402
from rclpy.qos import qos_profile_sensor_data  # noqa: E402
from std_msgs.msg import Float64  # noqa: E402
from std_srvs.srv import Trigger  # noqa: E402
from tf2_msgs.msg import TFMessage  # noqa: E402
from visualization_msgs.msg import MarkerArray  # noqa: E402

from nino_pose_verify.nodes.topics.subscriptions import LATCHED  # noqa: E402

TF, MOCAP, POSITION, ORIENTATION, VERDICT, FILES = (
    f"pose_verifier: {part}"
    for part in ("tf", "mocap", "position error", "orientation error", "verdict", "files")
)
CALIBRATION = "pose_verifier: calibration"
BOTH = {"/tf": 2, "/mocap": 1}


def lab(motion=wander, duration_s=200, spoil=None, start_s=0):
    seen = mocap(motion, start_s + mocap_times(duration_s, 60), 1e-5, spoil)
    return bag([edge(motion, start_s + robot_times(duration_s, 50))], seen)


def xyz(vector):
    return vector.x, vector.y, vector.z


def set_parameter(ros, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return ros.ask(SetParameters, "/pose_verifier/set_parameters", request).results[0]


def test_nothing_is_ok_before_a_measurement_also_while_the_clock_stands_still(ros):
    verifier = start_verifier(ros, mocap_topic="/mocap", use_sim_time=True)
    assert ros.status(MOCAP, STALE).message == "no mocap: /mocap has no publisher"
    ros.node.create_publisher(PoseStamped, "/mocap", 1)
    ros.status(MOCAP, STALE, "has a publisher, but nothing new comes")
    levels = {s.name: s.level for s in ros.diagnostics if s.name != FILES}
    assert levels == dict.fromkeys([TF, MOCAP, POSITION, ORIENTATION, VERDICT], STALE)
    assert {s.hardware_id for s in ros.diagnostics} == {"hand"}
    assert verifier.stop(signal.SIGTERM) == 0
    assert "Traceback" not in verifier.output
    assert result_in(folder_of(ros, "pose_verifier"))["verdict"] == "inconclusive"


def test_errors_are_published_judged_and_judged_anew_under_another_tolerance(ros):
    nodes = start_both(ros, mocap_topic="/mocap")
    errors = ros.listen(Float64, "/pose_verifier/position_error_mm")
    angles = ros.listen(Float64, "/pose_verifier/orientation_error_deg")
    measured = ros.listen(PoseStamped, "/pose_verifier/measured_pose")
    vectors = ros.listen(Vector3Stamped, "/pose_verifier/position_error")
    turns = ros.listen(Vector3Stamped, "/pose_verifier/orientation_error")
    pictures = ros.listen(MarkerArray, "/pose_verifier/markers")
    Driver(ros, lab(spoil=shifted((0.004, -0.003, 0.002))), BOTH, speed=3)

    verdict = ros.status(VERDICT, ERROR)
    assert verdict.message.startswith("FAIL") and len(verdict.message) < 130
    assert verdict.values["covers"].startswith("all")
    assert ros.status(POSITION, ERROR).message.endswith(" mm (limit 5.00 mm)")
    ros.status(ORIENTATION, OK)
    ros.wait_for(lambda: errors and angles and measured and pictures and turns, "the topics")
    error = ros.wait_for(lambda: vectors)[-1]
    assert xyz(error.vector) == pytest.approx((0.004, -0.003, 0.002), abs=1e-4)
    assert (error.header.frame_id, error.header.stamp.sec // 1000) == ("world", 1_700_000)
    assert xyz(turns[-1].vector) == pytest.approx((0, 0, 0), abs=1e-4)
    assert "verdict: FAIL 5." in nodes[1].output
    assert errors[-1].data == pytest.approx(math.sqrt(29), abs=0.06)
    assert angles[-1].data < 0.01
    stamp = measured[-1].header.stamp
    x = wander([stamp.sec - 1_700_000_000 + stamp.nanosec / 1e9])[0][0, 0]
    assert measured[-1].pose.position.x == pytest.approx(x + 0.004, abs=1e-4)
    assert {"reported", "measured", "error", "trail"} <= {m.ns for m in pictures[-1].markers}

    assert "must be a number above 0" in set_parameter(ros, "position_tolerance_m", -1.0).reason
    assert "cannot be unset" in set_parameter(ros, "position_tolerance_m", "").reason
    assert not set_parameter(ros, "gripper_frame", "foot").successful
    assert "only with the service" in set_parameter(ros, "mocap_delay_s", 0.1).reason
    assert set_parameter(ros, "position_tolerance_m", 0.01).successful
    assert set_parameter(ros, "orientation_tolerance_deg", 3).successful
    ros.status(VERDICT, OK)
    ros.wait_for(lambda: "verdict: PASS" in nodes[1].output, "a line on the new verdict")

    answer = ros.ask(Trigger, "/pose_verifier/write_report")
    (interim,) = folder_of(ros, "pose_verifier").glob("report_*")
    assert answer.success
    assert answer.message.endswith(str(interim / "report.html"))
    assert result_in(interim)["verdict"] == "pass"
    assert "from 0.005 to 0.01 during the run" in " ".join(result_in(interim)["notes"])
    assert ros.ask(Trigger, "/pose_verifier/reset").success
    ros.status(VERDICT, OK)
    stop_quietly(*nodes)
    folder = folder_of(ros, "pose_verifier")
    assert result_in(folder)["settings"]["position_tolerance_m"] == 0.01
    last_before = rows_of(interim / "errors.csv")[-1]["stamp_ns"]
    assert rows_of(folder / "errors.csv")[0]["stamp_ns"] > last_before
    assert f"Report: {folder.parent / 'latest/report.html'}" in nodes[1].output
    assert (folder.parent / "latest").resolve() == folder
    assert (folder / "report.html").stat().st_size > 10_000


def test_each_source_may_stop_and_come_back(ros):
    sampler, verifier = start_both(ros, mocap_topic="/mocap", min_coverage=0.0)
    whole = lab()

    def restart(recording, listeners, other):
        """Start again at the time that the other driver has reached."""
        rest = replace(
            recording,
            transforms=[e[e.stamps_ns > other.now_ns] for e in recording.transforms],
            streams=[s[s.stamps_ns > other.now_ns] for s in recording.streams],
        )
        driver = Driver(ros, rest, listeners)
        driver.now_ns = other.now_ns
        return driver

    robot_only, cameras_only = bag(whole.transforms), bag([], *whole.streams)
    robot = Driver(ros, robot_only, {"/tf": 2})
    cameras = restart(cameras_only, {"/mocap": 1}, robot)
    ros.status(VERDICT, OK)

    cameras.stop()
    ros.status(MOCAP, STALE, "no publisher")
    assert [ros.status(name).level for name in (POSITION, VERDICT)] == [STALE, STALE]
    cameras = restart(cameras_only, {"/mocap": 1}, robot)
    ros.status(VERDICT, OK)

    robot.stop()
    ros.status(VERDICT, STALE, "nothing comes from tf")
    restart(robot_only, {"/tf": 2}, cameras)
    ros.status(VERDICT, OK)

    stop_quietly(sampler)
    ros.status(TF, STALE, "no publisher")
    sampler = start_sampler(ros)
    ros.status(VERDICT, OK)
    stop_quietly(sampler, verifier)
    result = result_in(folder_of(ros, "pose_verifier"))
    assert result["samples"]["skipped"]["no_robot_pose"] > 30
    assert result["position_error_m"]["max"] < 1e-4


def test_a_capture_waits_for_the_robot_to_settle_without_holding_up_the_node(ros):
    def settling(t):
        return wander(np.minimum(t, 9))

    nodes = start_both(ros, mocap_topic="/mocap")
    answer = ros.call(Trigger, "/pose_verifier/capture")
    driver = Driver(ros, lab(settling, spoil=shifted((0.003, 0, 0))), BOTH, speed=2)
    ros.status(POSITION, OK)
    assert driver.now_ns > 1_700_000_009e9 or not answer.done()
    ros.wait_for(answer.done, "the capture")
    assert driver.now_ns > 1_700_000_009e9
    assert answer.result().success
    assert answer.result().message.startswith("capture 1: position error 3.0")
    stop_quietly(*nodes)
    folder = folder_of(ros, "pose_verifier")
    (row,) = rows_of(folder / "captures.csv")
    assert float(row["reported_x_m"]) == pytest.approx(wander([9])[0][0, 0], abs=0.003)
    assert float(row["position_error_m"]) == pytest.approx(0.003, abs=1e-4)
    assert rows_of(folder / "observations.csv")[-1]["test"] == "capture 1"


def test_a_bag_that_loops_is_judged_whole_with_mocap_on_tf(ros):
    nodes = start_both(ros, mocap_frame="markers")
    for start_s in (100, 80):
        robot = edge(wander, start_s + robot_times(6))
        markers = edge(wander, start_s + mocap_times(6), child="markers")
        Driver(ros, bag([robot, markers]), {"/tf": 2}, speed=2).finish()
        assert ros.status(VERDICT, STALE, "so far").message.startswith("PASS")
    stop_quietly(*nodes)
    result = result_in(folder_of(ros, "pose_verifier"))
    assert (result["verdict"], result["samples"]["compared"]) == ("pass", 1200)
    assert result["position_error_m"]["max"] < 2e-5


def test_poses_in_the_fallback_frame_and_stamps_on_another_clock_are_explained(ros):
    nodes = start_both(ros, mocap_topic="/mocap", reference_frame_grace_s=0.0)
    cameras = Driver(ros, bag([], mocap(wander, 1000 + mocap_times(90, 30))), {"/mocap": 1})
    robot = Driver(ros, bag([edge(wander, robot_times(90, 20), "odom")]), {"/tf": 2}, speed=2)
    ros.status(TF, ERROR, "poses come in 'odom', and only those in 'world' are compared")
    robot.stop()
    Driver(ros, bag([edge(wander, 100 + robot_times(90, 20))]), {"/tf": 2})
    ros.status(MOCAP, ERROR, "ahead of the robot's")
    assert ros.status(VERDICT).level in (WARN, STALE)
    cameras.stop()
    stop_quietly(*nodes)
    result = result_in(folder_of(ros, "pose_verifier"))
    assert (result["verdict"], result["samples"]["compared"]) == ("inconclusive", 0)


def test_the_likely_cause_shows_in_diagnostics_and_in_the_results(ros):
    def in_millimetres(_, position, __):
        position *= 1000

    nodes = start_both(ros, mocap_topic="/mocap")
    Driver(ros, lab(duration_s=8, spoil=in_millimetres), BOTH, speed=2).finish()
    assert ros.wait_for(lambda: ros.status(VERDICT).values.get("likely_cause")) == "units"
    stop_quietly(*nodes)
    finding = result_in(folder_of(ros, "pose_verifier"))["findings"][0]
    assert (finding["kind"], finding["settings"]) == ("units", {"mocap_units": "mm"})


def test_transforms_that_are_no_rotations_fail_the_run_as_they_do_in_a_bag(ros):
    recording = lab(duration_s=5)
    recording.transforms[0].quaternion[5::10] *= 1.2
    nodes = start_both(ros, mocap_topic="/mocap")
    Driver(ros, recording, BOTH, speed=3).finish()
    ros.wait_for(lambda: ros.status(VERDICT).values.get("verdict") == "fail", "the failure")
    stop_quietly(*nodes)
    assert "not of unit length" in result_in(folder_of(ros, "pose_verifier"))["reasons"][0]


def test_a_robot_pose_that_is_mocaps_own_is_refused(ros):
    seen = mocap(wander, robot_times(90), 2e-4)
    nodes = start_both(ros, mocap_topic="/mocap", pose_topic="/tool")
    Driver(ros, bag([], seen, replace(seen, topic="/tool")), {"/mocap": 1, "/tool": 2}, speed=3)
    ros.status(MOCAP, ERROR, "mocap would be compared with itself")
    stop_quietly(*nodes)
    assert result_in(folder_of(ros, "pose_verifier"))["samples"]["compared"] == 0


def test_a_loop_in_tf_is_reported_and_outlived(ros):
    nodes = start_both(ros, mocap_topic="/mocap")
    recording = lab(duration_s=90)
    backwards = edge(wander, 3 + robot_times(87, 10), "hand", "world")
    Driver(ros, bag([*recording.transforms, backwards], *recording.streams), BOTH, speed=3)
    for name in ("pose_sampler: tf", TF):
        ros.status(name, ERROR, "tf has a loop")
    assert ros.status(VERDICT).level != OK
    stop_quietly(*nodes)
    assert result_in(folder_of(ros, "pose_verifier"))["samples"]["compared"] > 10


def test_a_calibration_is_asked_for_and_then_judged_by_without_a_restart(ros):
    nodes = start_both(ros, mocap_topic="/mocap", publish_mocap_tf=True)
    assert "there is no calibration" in nodes[1].output
    assert "nothing has come" in ros.ask(Trigger, "/pose_verifier/calibrate").message
    Driver(ros, lab(duration_s=400, spoil=shifted((1, 2, 0))), BOTH, speed=4)
    assert "keep it moving" in ros.status(CALIBRATION, WARN, "% of the motion done").message
    ros.status(VERDICT, ERROR, "no calibration is given")
    ros.status(CALIBRATION, WARN, "Now run: ros2 service call /pose_verifier/calibrate")
    answer = ros.ask(Trigger, "/pose_verifier/calibrate")
    folder = folder_of(ros, "pose_verifier")
    assert answer.success
    assert answer.message.endswith(f"Saved: {folder / 'calibration.yaml'}")
    assert "judged_claim:=motion" in ros.status(VERDICT, WARN, "MOTION OK").message
    ros.status(CALIBRATION, OK)
    request = GetParameters.Request(names=["mocap_in_reference"])
    (shown,) = ros.ask(GetParameters, "/pose_verifier/get_parameters", request).values
    saved = Settings.load(folder / "calibration.yaml").mocap_in_reference
    assert tuple(shown.double_array_value) == saved
    assert saved[:3] == pytest.approx((-1, -2, 0), abs=1e-3)

    static = []
    ros.node.create_subscription(TFMessage, "/tf_static", static.append, LATCHED)
    moving = ros.listen(TFMessage, "/tf")

    def edges(messages):
        return {(t.header.frame_id, t.child_frame_id): t for m in messages for t in m.transforms}

    origin, body, gripper = (
        f"pose_verifier/{n}" for n in ("mocap_origin", "marker_body", "gripper")
    )
    ros.wait_for(lambda: (origin, body) in edges(moving), "the body on tf")
    ros.wait_for(lambda: static and edges(static)["world", origin].transform.translation.x)
    assert edges(static).keys() == {("world", origin), (body, gripper)}
    assert xyz(edges(static)["world", origin].transform.translation) == pytest.approx(saved[:3])
    seen = edges(moving)[origin, body]
    t = seen.header.stamp.sec - 1_700_000_000 + seen.header.stamp.nanosec / 1e9
    assert xyz(seen.transform.translation) == pytest.approx(wander([t])[0][0] + (1, 2, 0), abs=1e-3)
    stop_quietly(*nodes)
    assert "calibration: none yet" in nodes[1].output
    stamps_ns = [int(row["stamp_ns"]) for row in rows_of(folder / "errors.csv")]
    assert stamps_ns[0] > 1_700_000_020e9
    assert set(np.diff(stamps_ns)) == {20_000_000}
    result = result_in(folder)
    assert (result["verdict"], result["motion_verdict"]) == ("inconclusive", "pass")


def test_a_paused_stretch_is_left_out_and_a_killed_run_is_not_lost(ros):
    sampler, verifier = start_both(ros, mocap_topic="/mocap")
    driver = Driver(ros, lab(spoil=shifted(0.05, 60, 64)), BOTH, speed=2)
    ros.status(VERDICT, OK)
    assert ros.ask(Trigger, "/pose_verifier/pause").success
    ros.status(VERDICT, WARN, "paused")
    assert not ros.ask(Trigger, "/pose_verifier/capture").success
    driver.speed = 15
    ros.wait_for(lambda: driver.now_ns > 1_700_000_066e9)
    driver.speed = 1
    ros.status(POSITION, WARN, "paused")
    ros.status(POSITION, WARN, "paused")
    assert ros.ask(Trigger, "/pose_verifier/resume").success
    assert set_parameter(ros, "position_tolerance_m", 0.004).successful
    ros.status(VERDICT, OK)
    kept = int(ros.status(FILES).values["samples_kept"])
    for _ in range(2):
        ros.status(FILES)
    verifier.stop(signal.SIGKILL)
    result = verify(folder_of(ros, "pose_verifier"))
    assert (result.verdict, result.settings.position_tolerance_m) == ("pass", 0.004)
    assert len(result.rows) >= kept
    assert result.samples.coverage > 0.99
    assert result.rows.stamps_ns[-1] > 1_700_000_066e9
    stop_quietly(sampler)


def test_two_samplers_on_one_topic_are_refused(ros):
    nodes = [*start_both(ros, mocap_topic="/mocap"), start_sampler(ros, gripper_frame="other")]
    for name in (TF, "pose_sampler: tf"):
        ros.status(name, ERROR, "2 samplers publish on /pose_sampler/pose")
    recording = lab(duration_s=4)
    both = [*recording.transforms, edge(at_rest, robot_times(4, 50), child="other")]
    Driver(ros, bag(both, *recording.streams), {"/tf": 3, "/mocap": 1}, speed=2).finish()
    ros.status(TF, ERROR)
    stop_quietly(nodes[1], nodes[0], nodes[2])
    result = result_in(folder_of(ros, "pose_verifier"))
    assert (result["verdict"], result["samples"]["compared"]) == ("inconclusive", 0)
    assert "namespace:=right" in result["reasons"][0]


def test_a_best_effort_tf_in_a_namespace_is_received(ros):
    nodes = start_both(ros, mocap_topic="/mocap", tf_topic="/robot/tf")
    recording = lab()
    publisher = ros.node.create_publisher(TFMessage, "/robot/tf", qos_profile_sensor_data)
    driver = Driver(ros, recording, {"/mocap": 1}, speed=2)
    driver.publishers["/tf"] = publisher
    ros.status(VERDICT, OK)
    stop_quietly(*nodes)
