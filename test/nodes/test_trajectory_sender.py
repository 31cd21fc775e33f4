"""plan --send against a robot of the test's own, on loopback in a domain of its own."""

import os
import signal
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from clearance_oracle import urdf_of
from ros_support import need_ros

from nino_pose_verify.cli.main import main
from nino_pose_verify.formats.plans import read_trajectory
from nino_pose_verify.nodes.demo.domains import private_domain

need_ros("trajectory_msgs")

from nodes.stand_in_controller import StandInController, times_s  # noqa: E402

URDF = """<robot name="r"><link name="foot"/><link name="body"/><link name="hand"/>
<joint name="knee" type="continuous"><parent link="foot"/><child link="body"/></joint>
<joint name="elbow" type="revolute"><parent link="body"/><child link="hand"/>
<limit lower="-1" upper="1" velocity="1"/></joint></robot>"""
#: An arm that turns level, and a gate that stands in its way when it is at 0.
GATED = urdf_of(
    [
        ("base", "arm", "0 0 0.2", "0 0 1"),
        ("arm", "hand", "0.3 0 0", None),
        ("base", "gate", "0.2 0 0", "0 1 0"),
        ("gate", "bar", "0 0 0.4", None),
    ]
).replace("arm_joint", "elbow")

#: A head and a finger beside the arm.
HEADED = URDF.replace(
    "</robot>",
    """<link name="head"/><link name="finger"/>
<joint name="neck" type="revolute"><parent link="foot"/><child link="head"/>
<limit lower="-2" upper="2" velocity="1"/></joint>
<joint name="grip" type="prismatic"><parent link="hand"/><child link="finger"/>
<limit lower="0" upper="0.05" velocity="1"/></joint></robot>""",
)
TOPIC, ACTION = "/lab/arm/joint_trajectory", "/lab/arm/follow_joint_trajectory"
IN_DEGREES = ("--joint-units", "deg", "--visits", "3")


@pytest.fixture
def domain(monkeypatch):
    with private_domain() as env:
        for name in os.environ.keys() - env.keys():
            monkeypatch.delenv(name)
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        yield


@pytest.fixture
def robot(domain):
    import rclpy
    from rclpy.action import ActionServer
    from rclpy.executors import SingleThreadedExecutor
    from sensor_msgs.msg import JointState
    from trajectory_msgs.msg import JointTrajectory

    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    node = rclpy.create_node("test_robot", context=context)
    state = SimpleNamespace(joints={"knee": 0.1, "elbow": 0.7}, received=[], node=node)
    node.create_subscription(JointTrajectory, "/arm", state.received.append, 1)
    publisher = node.create_publisher(JointState, "/joint_states", 10)

    def publish_each_joint_alone():
        for name, position in list(state.joints.items()):
            publisher.publish(JointState(name=[name], position=[position]))

    node.create_timer(0.02, publish_each_joint_alone)
    executor, stop = SingleThreadedExecutor(context=context), threading.Event()
    executor.add_node(node)

    def spin():
        while not stop.is_set():
            executor.spin_once(timeout_sec=0.05)

    thread = threading.Thread(target=spin)
    thread.start()
    yield state
    stop.set()
    thread.join()
    nodes = executor.get_nodes()
    executor.shutdown()
    for each in nodes:
        # An action server outlives its node, and the next test would find it.
        for server in [w for w in each.waitables if isinstance(w, ActionServer)]:
            server.destroy()
        each.destroy_node()
    context.shutdown()


@pytest.fixture
def send(domain, tmp_path, monkeypatch, capsys):
    (tmp_path / "robot.urdf").write_text(URDF)

    def run(answer, topic="/arm", what=("--visits", "3")):
        monkeypatch.setattr("sys.stdin", SimpleNamespace(readline=answer))
        files = [str(tmp_path / "robot.urdf"), "--out", str(tmp_path)]
        arm = ["--gripper-frame", "hand", "--joints", "elbow", "--posture", "0", *what]
        status = main(["plan", *files, *arm, "--send", topic])
        time.sleep(0.2)
        return status, "".join(capsys.readouterr())

    return run


def test_yes_sends_the_written_plan_from_the_present_posture(robot, send, tmp_path):
    status, said = send(lambda: "yes\n")
    (message,), written = robot.received, read_trajectory(tmp_path / "trajectory.csv")
    assert status == 0
    assert said.index("Not known: the room") < said.index("does not tell its joints")
    assert said.index("go unnoticed") < said.index("Published on /arm, but nothing confirms")
    assert "Sent" not in said
    assert (message.joint_names, message.points[0].positions[0]) == (["elbow"], 0.7)
    np.testing.assert_allclose([p.positions for p in message.points], written.positions, atol=1e-6)
    np.testing.assert_allclose(times_s(message), written.times_s + 0.5, atol=1e-4)


def test_chosen_postures_are_sent_and_listed_with_the_still_joints_as_found(robot, send, tmp_path):
    status, said = send(lambda: "yes\n", what=("--postures", "10"))
    (message,) = robot.received
    sent = [point.positions[0] for point in message.points]
    knee, elbow = np.loadtxt(tmp_path / "postures.csv", delimiter=",", skiprows=1, usecols=(1, 2)).T
    assert (status, message.joint_names, sent[0]) == (0, ["elbow"], 0.7)
    assert knee.tolist() == [0.1] * 10
    assert np.abs(elbow[:, None] - sent).min(axis=1).max() < 1e-6
    assert said.index("Published on /arm") < said.index("nino-verify identify")


def test_the_other_limbs_are_obstacles_where_the_robot_reports_them(robot, send, tmp_path):
    (tmp_path / "robot.urdf").write_text(GATED)
    robot.joints["gate_joint"] = 0.0
    status, said = send(lambda: "yes\n")
    assert (status, robot.received) == (2, [])
    assert "'gate'" in said
    robot.joints["gate_joint"] = 1.4
    assert (send(lambda: "yes\n")[0], len(robot.received)) == (0, 1)


@pytest.mark.parametrize("answer", ["", "\n", "y\n", "no\n"])
def test_nothing_but_yes_sends(robot, send, answer):
    status, said = send(lambda: answer)
    assert (status, robot.received) == (0, [])
    assert "Nothing was sent" in said


def test_a_robot_that_moved_during_the_question_is_sent_nothing(robot, send):
    def move_and_agree():
        robot.joints["knee"] = 0.3
        return "yes\n"

    status, said = send(move_and_agree)
    assert (status, robot.received) == (2, [])
    assert "'knee' has moved" in said


@pytest.mark.parametrize(
    ("joints", "topic", "words"),
    [
        ({"knee": 0.0, "elbow": 40.0}, "/arm", "outside its limits"),
        ({"knee": 0.0, "elbow": float("nan")}, "/arm", "no position for 'elbow'"),
        ({}, "/other", "nothing subscribes to /other"),
        ({}, "no name", "no ROS topic name"),
    ],
)
def test_what_stands_in_the_way_is_named(robot, send, joints, topic, words):
    robot.joints.update(joints)
    status, said = send(lambda: "yes\n", topic)
    assert (status, robot.received) == (2, [])
    assert words in said


def test_degrees_that_may_be_radians_are_refused(robot, send):
    status, said = send(lambda: "yes\n", what=("--joint-units", "deg"))
    assert (status, robot.received) == (2, [])
    assert "look like radians" in said


@pytest.fixture
def controller(robot):
    """Serves /follow. A goal ends as ``ending`` says, or runs until it is cancelled."""
    need_ros("control_msgs")
    from control_msgs.action import FollowJointTrajectory
    from rclpy.action import ActionServer, CancelResponse, GoalResponse

    state = SimpleNamespace(ending="succeed", signal=None, cancels=True, goals=[])

    def execute(goal):
        getattr(goal, "canceled" if goal.is_cancel_requested else state.ending)()
        failed = state.ending == "abort"
        return FollowJointTrajectory.Result(error_code=-4 * failed, error_string="lags" * failed)

    def accepted(goal):
        state.goals.append(goal)
        if state.signal:
            os.kill(os.getpid(), state.signal)
        else:
            goal.execute()

    def stop_cancelled():
        for goal in state.goals:
            if goal.is_cancel_requested and state.ending != "stopping":
                state.ending = "stopping"
                goal.execute()

    robot.node.create_timer(0.05, stop_cancelled)
    state.server = ActionServer(
        robot.node,
        FollowJointTrajectory,
        "/follow",
        execute,
        goal_callback=lambda _: GoalResponse.ACCEPT if state.ending else GoalResponse.REJECT,
        handle_accepted_callback=accepted,
        cancel_callback=lambda _: CancelResponse.ACCEPT if state.cancels else CancelResponse.REJECT,
    )
    return state


def test_an_action_is_asked_about_first_and_then_followed_to_its_end(controller, send, tmp_path):
    assert (send(lambda: "no\n", "follow")[0], controller.goals) == (0, [])
    (tmp_path / "trajectory.csv").unlink()
    status, said = send(lambda: "yes\n", "follow")
    (goal,) = controller.goals
    assert (status, goal.request.trajectory.points[0].positions[0]) == (0, 0.7)
    assert said.index("Ctrl-C cancels it") < said.index("has finished")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_cancels_the_motion(controller, send, number):
    from action_msgs.msg import GoalStatus

    controller.signal = number
    status, said = send(lambda: "yes\n", "/follow")
    assert "Cancelled" in said
    assert (status, controller.goals[0].status) == (130, GoalStatus.STATUS_CANCELED)


@pytest.mark.parametrize(
    ("behaviour", "words"),
    [
        ({"ending": ""}, "refused the plan"),
        ({"ending": "abort"}, "early: lags (error code -4)"),
        ({"signal": signal.SIGINT, "cancels": False}, "may still be moving"),
    ],
)
def test_a_controller_that_does_not_comply_is_named(controller, send, behaviour, words):
    vars(controller).update(behaviour)
    status, said = send(lambda: "yes\n", "/follow")
    assert status == 2
    assert words in said
    assert "Cancelled" not in said


def test_a_server_that_does_not_answer_is_sent_no_goal(controller, robot, send):
    def go_deaf_and_agree():
        robot.node.remove_waitable(controller.server)
        return "yes\n"

    status, said = send(go_deaf_and_agree, "/follow")
    robot.node.add_waitable(controller.server)
    assert (status, controller.goals) == (2, [])
    assert "does not answer, so nothing was sent" in said


@pytest.fixture
def stand_in(robot, send, tmp_path):
    """Gives the robot a head and a finger, and starts controllers for it."""
    need_ros("control_msgs")
    (tmp_path / "robot.urdf").write_text(HEADED)
    robot.joints.update(neck=-1.2, grip=0.02)

    def start(joints=("neck", "elbow", "knee", "grip"), **options):
        controller = StandInController(robot.node.context, joints, **options)
        robot.node.executor.add_node(controller)
        return controller

    return start


def columns(message):
    positions = np.array([point.positions for point in message.points])
    return dict(zip(message.joint_names, positions.T, strict=True))


@pytest.mark.parametrize(
    ("name", "options", "last_words"),
    [
        (ACTION, {}, "has finished"),
        (TOPIC, {"finishes": False}, f"Sent on {ACTION}"),
        ("/moved", {"finishes": False, "topic": "/moved"}, f"Sent on {ACTION}"),
        (TOPIC, {"has_action": False}, "nothing confirms"),
    ],
)
def test_the_controllers_other_joints_are_shown_and_held(
    stand_in, robot, send, tmp_path, capsys, name, options, last_words
):
    robot.joints["cable"] = 3.0
    controller, shown = stand_in(("neck", "elbow", "knee", "grip", "cable"), **options), []

    def read_and_agree():
        shown.append(capsys.readouterr().out)
        return "yes\n"

    status, said = send(read_and_agree, name)
    assert (status, controller.refusals) == (0, []), said
    (message,), written = controller.taken, read_trajectory(tmp_path / "trajectory.csv")
    sent = columns(message)
    np.testing.assert_allclose(sent.pop("elbow"), written.positions[:, 0], atol=1e-6)
    held = {"neck": {-1.2}, "knee": {0.1}, "grip": {0.02}, "cable": {3.0}}
    assert {joint: set(q) for joint, q in sent.items()} == held
    assert times_s(message)[0] == 0.5
    for line in ("neck at -1.2000 rad", "knee at 0.1000 rad", "grip at 0.0200 m", "cable at 3.0"):
        assert line in shown[0]
    assert last_words in said
    assert ("Sent" in said) == ("Sent" in last_words)


@pytest.mark.parametrize("name", [TOPIC, ACTION])
def test_an_inactive_controller_is_not_said_to_have_the_plan(stand_in, send, name):
    controller = stand_in(active=False)
    status, said = send(lambda: "yes\n", name)
    assert (status, controller.taken, controller.refusals) == (2, [], ["inactive"])
    assert "must be active" in said
    assert "Sent" not in said


def test_a_controller_that_hides_its_joints_may_refuse(stand_in, send):
    controller = stand_in(tells_joints=False)
    status, said = send(lambda: "yes\n", TOPIC)
    assert (status, controller.taken, controller.refusals) == (2, [], ["other joints"])
    assert "all of its joints in --joints" in said
    assert "Sent" not in said


def test_without_control_msgs_only_the_topic_works(stand_in, send, monkeypatch):
    controller = stand_in()
    monkeypatch.setitem(sys.modules, "control_msgs", None)
    status, said = send(lambda: "yes\n", ACTION)
    assert (status, controller.taken) == (2, [])
    assert "needs the package control_msgs" in said
    status, said = send(lambda: "yes\n", TOPIC)
    assert (status, len(controller.taken)) == (0, 1)
    assert "nothing confirms" in said


def test_a_topic_of_two_controllers_is_refused(stand_in, send):
    both = [stand_in(name=name, topic="/both") for name in ("left", "right")]
    status, said = send(lambda: "yes\n", "/both")
    assert (status, [each.taken for each in both]) == (2, [[], []])
    assert "'/lab/left/follow_joint_trajectory', '/lab/right/follow_joint_trajectory'" in said


@pytest.mark.parametrize(
    ("joints", "feedback", "flags", "words"),
    [
        (("neck", "knee"), {}, (), "does not drive 'elbow'"),
        (("elbow", "cable"), {}, (), "no position for 'cable'"),
        (("elbow", "neck"), {"neck": 40.0}, (), "'neck' is at 40 rad, outside its limits"),
        (("elbow", "neck"), {"elbow": 0.0, "knee": 0.0}, IN_DEGREES, "look like radians"),
        (("elbow", "cable"), {"elbow": 40.0, "cable": 3.0}, IN_DEGREES, "turns or slides"),
    ],
)
def test_what_cannot_be_driven_or_held_is_refused_before_planning(
    stand_in, robot, send, tmp_path, joints, feedback, flags, words
):
    controller = stand_in(joints)
    robot.joints.update(feedback)
    status, said = send(lambda: pytest.fail("It asked."), TOPIC, flags)
    assert (status, controller.taken, controller.refusals) == (2, [], [])
    assert words in said
    assert not (tmp_path / "trajectory.csv").exists()


def test_joints_that_report_degrees_are_held_in_radians(stand_in, robot, send):
    controller = stand_in()
    robot.joints.update(elbow=40.0, knee=0.0, neck=-90.0)
    assert send(lambda: "yes\n", ACTION, IN_DEGREES)[0] == 0
    sent = columns(controller.taken[0])
    assert (sent["neck"][-1], sent["grip"][-1]) == pytest.approx((-np.pi / 2, 0.02))


def test_a_held_joint_that_moved_during_the_question_stops_the_sending(stand_in, robot, send):
    def move_and_agree():
        robot.joints["cable"] = 3.5
        return "yes\n"

    robot.joints["cable"] = 3.0
    controller = stand_in(("elbow", "cable"))
    status, said = send(move_and_agree, TOPIC)
    assert (status, controller.taken) == (2, [])
    assert "'cable' has moved" in said


def test_a_robot_that_sagged_a_little_starts_within_the_speed_limit(stand_in, robot, send):
    def sag_and_agree():
        robot.joints.update(elbow=0.7 - np.radians(1.8), neck=-1.21)
        return "yes\n"

    controller = stand_in()
    slow = ("--visits", "3", "--max-joint-speed-deg-per-s", "2")
    assert send(sag_and_agree, ACTION, slow)[0] == 0
    (message,) = controller.taken
    assert times_s(message)[0] == pytest.approx(1.8 / 2)
    assert (columns(message)["elbow"][0], set(columns(message)["neck"])) == (0.7, {-1.21})
