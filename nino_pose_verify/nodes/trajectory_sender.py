"""Read a robot's joint state, and send it one trajectory, on a topic or as an action's goal."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Set
from typing import Any

from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import to_ns
from nino_pose_verify.kinematics.planning.trajectory import Trajectory
from nino_pose_verify.nodes.base import spin_until, temporary_node
from nino_pose_verify.nodes.trajectory_action import send_goal
from nino_pose_verify.nodes.trajectory_controller import Controller, controller_at

#: Fast DDS repeats a lost message of its discovery after 3 s, and a busy machine loses several.
WAIT_S = 20.0
#: The first subscriber may be a recorder, so the controller gets this long to be discovered too.
_DISCOVERY_S = 1.0


def find_controller(name: str) -> Controller:
    """Return the controller whose topic or action is ``name``."""
    with _node(name) as node:
        return controller_at(node, name, WAIT_S)


def read_joint_positions(topic: str, names: Set[str]) -> dict[str, float]:
    """Wait for new messages that between them give all of ``names``, and return those that came."""
    found: dict[str, float] = {}

    def take(message: JointState) -> None:
        pairs = zip(message.name, message.position, strict=False)
        found.update({name: q for name, q in pairs if name in names and math.isfinite(q)})

    with _node(topic) as node:
        node.create_subscription(JointState, topic, take, qos_profile_sensor_data)
        spin_until(node, lambda: found.keys() >= names, WAIT_S)
    return found


def send_trajectory(controller: Controller, make: Callable[[], Trajectory]) -> bool:
    """Send what ``make`` returns once the controller listens. Return whether it was cancelled."""
    with _node(controller.name) as node:
        if controller.action:
            return send_goal(node, controller, lambda: _message(make()), WAIT_S)
        publisher = node.create_publisher(JointTrajectory, controller.name, 1)
        if not spin_until(node, publisher.get_subscription_count, WAIT_S):
            raise controller.gone()
        time.sleep(_DISCOVERY_S)
        publisher.publish(_message(make()))
        publisher.wait_for_all_acked(Duration(seconds=WAIT_S))
        # A best-effort subscriber acknowledges nothing, and needs the publisher a little longer.
        time.sleep(_DISCOVERY_S)
        return False


def _message(trajectory: Trajectory) -> JointTrajectory:
    """Without a stamp it starts on arrival, and without velocities its rows are joined linearly."""
    message = JointTrajectory(joint_names=list(trajectory.joint_names))
    message.points = [
        JointTrajectoryPoint(positions=q, time_from_start=Duration(nanoseconds=to_ns(t)).to_msg())
        for t, q in zip(trajectory.times_s.tolist(), trajectory.positions.tolist(), strict=True)
    ]
    return message


@contextlib.contextmanager
def _node(topic: str) -> Iterator[Any]:
    try:
        with temporary_node("nino_plan") as node:
            yield node
    except InvalidTopicNameException:
        raise InputError(
            f"{topic!r} is no ROS topic name, so nothing was sent. Use letters, digits, _ and /."
        ) from None
