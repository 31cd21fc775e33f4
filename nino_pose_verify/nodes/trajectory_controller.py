"""Find the controller behind a topic or an action, and ask it for its joints."""

import importlib.util
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.action import get_action_names_and_types
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.nodes.base import spin_until

#: joint_trajectory_controller has both of these below its node's name.
_TOPIC, _ACTION = "/joint_trajectory", "/follow_joint_trajectory"
#: A node's parts are discovered one by one, and Fast DDS repeats a lost one after 3 s.
_REST_WITHIN_S = 4.0
#: Far longer than an answer takes on a lab's network.
_ASK_EVERY_S = 1.0


@dataclass(frozen=True)
class Controller:
    """Where a trajectory goes."""

    name: str
    """The full name of the topic or the action that the user gave."""
    action: str | None
    """The action that accepts or refuses the trajectory. Without one it is published on `name`."""
    joints: tuple[str, ...]
    """Empty if the controller does not tell."""

    @property
    def followed(self) -> bool:
        """Whether the user gave the action, and so waits for the motion's end and can cancel it."""
        return self.name == self.action

    def gone(self) -> InputError:
        """Return the error for a controller that is no longer found."""
        return InputError(
            f"the controller at {self.name} has gone, so nothing was sent. Start it and try again."
        )


def controller_at(node: Node, name: str, wait_s: float) -> Controller:
    """Return what takes trajectories at ``name``. Raises if nothing does. Nothing is moved."""
    publisher = node.create_publisher(JointTrajectory, name, 1)
    name = publisher.topic_name
    if not spin_until(
        node, lambda: publisher.get_subscription_count() or _is_served(node, name), wait_s
    ):
        raise InputError(
            f"nothing subscribes to {name} as a JointTrajectory or serves it as a "
            "FollowJointTrajectory action, so nothing was sent. Start the controller, or look up "
            "its action with 'ros2 action list -t'."
        )
    spin_until(node, lambda: bool(_actions(node, name)), _REST_WITHIN_S)
    if len(actions := _actions(node, name)) > 1:
        raise InputError(
            f"several controllers listen on {name}, so nothing was sent. Give --send the action "
            f"of one: {listing(actions)}."
        )
    action = actions[0] if actions else None
    joints = _joints(node, _owner(action, _ACTION) if action else _owner(name, _TOPIC), wait_s)
    if not importlib.util.find_spec("control_msgs"):
        if action == name:
            raise InputError(
                f"{name} is an action, which needs the package control_msgs, so nothing was "
                "sent. Install it: sudo apt install ros-$ROS_DISTRO-control-msgs"
            )
        action = None
    return Controller(name, action, joints)


def answer_of(node: Node, name: str, ask: Callable[[], Any], wait_s: float) -> Any:
    """Return the answer to a harmless question, which ``ask`` puts anew until it is heard.

    A server may discover a client seconds later than the client it, and misses what comes before.
    """
    for _ in range(math.ceil(wait_s / _ASK_EVERY_S)):
        if spin_until(node, (answer := ask()).done, _ASK_EVERY_S):
            return answer.result()
    raise InputError(
        f"{name} is there but does not answer, so nothing was sent. Check the network "
        "and the controller's log, and try again."
    )


def _is_served(node: Node, action: str) -> bool:
    types = dict(get_action_names_and_types(node)).get(action, ())
    # ROS also lists an action that has only clients.
    return "control_msgs/action/FollowJointTrajectory" in types and bool(
        node.count_publishers(f"{action}/_action/status")
    )


def _actions(node: Node, name: str) -> list[str]:
    """Return ``name`` if it is an action, or else the actions of those that listen on it."""
    if _is_served(node, name):
        return [name]
    # A remapped topic no longer bears its controller's name.
    listeners = [
        f"{each.node_namespace.rstrip('/')}/{each.node_name}"
        for each in node.get_subscriptions_info_by_topic(name)
    ]
    actions = {owner + _ACTION for owner in (_owner(name, _TOPIC), *listeners) if owner}
    return sorted(action for action in actions if _is_served(node, action))


def _owner(name: str, ending: str) -> str:
    """Return the node that a name with the usual ending belongs to, or else nothing."""
    return name.removesuffix(ending) if name.endswith(ending) else ""


def _joints(node: Node, owner: str, wait_s: float) -> tuple[str, ...]:
    if not owner:
        return ()
    client = node.create_client(GetParameters, f"{owner}/get_parameters")
    if not spin_until(node, client.service_is_ready, _REST_WITHIN_S):
        return ()
    request = GetParameters.Request(names=["joints"])
    values = answer_of(node, owner, lambda: client.call_async(request), wait_s).values
    return tuple(values[0].string_array_value) if values else ()
