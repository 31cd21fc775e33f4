"""Read a robot's joint state, and send it one trajectory, on a topic or as an action's goal."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rclpy.action import get_action_names_and_types
from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry.arrays import to_ns
from nino_pose_verify.kinematics.planning.trajectory import Trajectory
from nino_pose_verify.nodes.base import spin_until, temporary_node
from nino_pose_verify.nodes.trajectory_action import follow

#: Fast DDS repeats a lost message of its discovery after 3 s, and a busy machine loses several.
WAIT_S = 20.0
#: The first subscriber may be a recorder, so the controller gets this long to be discovered too.
_DISCOVERY_S = 1.0


def read_joint_positions(topic: str, names: Sequence[str]) -> dict[str, float]:
    """Wait for new messages that between them give every one of ``names``."""
    found: dict[str, float] = {}

    def take(message: JointState) -> None:
        pairs = zip(message.name, message.position, strict=False)
        found.update({name: position for name, position in pairs if math.isfinite(position)})

    with _node(topic) as node:
        node.create_subscription(JointState, topic, take, qos_profile_sensor_data)
        if not spin_until(node, lambda: found.keys() >= set(names), WAIT_S):
            missing = listing(name for name in names if name not in found)
            raise InputError(
                f"{topic} gave no position for {missing} in {WAIT_S:g} s, so nothing was sent. "
                "Start the robot's driver, or set joint_states_topic."
            )
    return found


def send_trajectory(
    name: str, trajectory: Trajectory, before_sending: Callable[[bool], None]
) -> None:
    """Send it to start at once, unless nothing takes it or ``before_sending`` raises.

    ``before_sending`` is told whether ``name`` is an action, whose end is then waited for.
    """
    message = JointTrajectory(joint_names=list(trajectory.joint_names))
    message.points = [
        JointTrajectoryPoint(positions=q, time_from_start=Duration(nanoseconds=to_ns(t)).to_msg())
        for t, q in zip(trajectory.times_s.tolist(), trajectory.positions.tolist(), strict=True)
    ]
    with _node(name) as node:
        publisher = node.create_publisher(JointTrajectory, name, 1)

        def is_action() -> bool:
            return publisher.topic_name in dict(get_action_names_and_types(node))

        if not spin_until(node, lambda: publisher.get_subscription_count() or is_action(), WAIT_S):
            raise InputError(
                f"nothing subscribes to {name} as a JointTrajectory, and it is no action, so "
                "nothing was sent. Start the controller, or look up its action with "
                "'ros2 action list -t'."
            )
        time.sleep(_DISCOVERY_S)
        if is_action():
            follow(node, name, message, lambda: before_sending(True), WAIT_S)
            return
        before_sending(False)
        publisher.publish(message)
        publisher.wait_for_all_acked(Duration(seconds=WAIT_S))
        # A best-effort subscriber acknowledges nothing, and needs the publisher a little longer.
        time.sleep(_DISCOVERY_S)


@contextlib.contextmanager
def _node(topic: str) -> Iterator[Any]:
    try:
        with temporary_node("nino_plan") as node:
            yield node
    except InvalidTopicNameException:
        raise InputError(
            f"{topic!r} is no ROS topic name, so nothing was sent. Use letters, digits, _ and /."
        ) from None
