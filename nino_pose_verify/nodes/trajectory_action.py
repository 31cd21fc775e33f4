"""Have a controller follow a trajectory through its action, and cancel that on Ctrl-C."""

import contextlib
import math
import signal
from collections.abc import Callable, Iterator
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.node import Node

from nino_pose_verify.errors import InputError
from nino_pose_verify.nodes.base import spin_until

_MAY_MOVE = "The robot may still be moving. Stop it with its controller or its power switch."
#: Ctrl-C, kill, and a terminal that closes.
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


def follow(
    node: Node, name: str, trajectory: Any, before_sending: Callable[[], None], wait_s: float
) -> None:
    """Return when the motion is done, or raise KeyboardInterrupt once a signal has cancelled it."""
    try:
        from control_msgs.action import FollowJointTrajectory
    except ImportError:
        raise InputError(
            f"{name} is an action, which needs the package control_msgs, so nothing was sent. "
            "Install it: sudo apt install ros-$ROS_DISTRO-control-msgs"
        ) from None
    client = ActionClient(node, FollowJointTrajectory, name)
    try:
        if not spin_until(node, client.server_is_ready, wait_s):
            raise InputError(
                f"nothing serves {name} as a FollowJointTrajectory action, so nothing was sent. "
                "Start the controller, or look up its action with 'ros2 action list -t'."
            )
        before_sending()
        with _stop_requests() as stops:
            answer = client.send_goal_async(FollowJointTrajectory.Goal(trajectory=trajectory))
            if not spin_until(node, answer.done, wait_s):
                raise InputError(f"{name} did not answer in {wait_s:g} s. {_MAY_MOVE}")
            if not (goal := answer.result()).accepted:
                raise InputError(
                    f"{name} refused the plan. Its log says why. Most controllers must be active, "
                    "and want all of their joints in --joints."
                )
            end = goal.get_result_async()
            spin_until(
                node, lambda: bool(stops) or end.done() or not client.server_is_ready(), math.inf
            )
            if not end.done():
                goal.cancel_goal_async()
                if not spin_until(node, end.done, wait_s):
                    what = "did not confirm that it has stopped" if stops else "has gone"
                    raise InputError(f"{name} {what}. {_MAY_MOVE}")
    finally:
        client.destroy()
    if stops:
        raise KeyboardInterrupt
    status, result = end.result().status, end.result().result
    if status != GoalStatus.STATUS_SUCCEEDED or result.error_code:
        raise InputError(
            f"{name} ended the motion early: {result.error_string or 'it gave no reason'} "
            f"(error code {result.error_code}). See the controller's log, and plan again."
        )


@contextlib.contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Gather the signals that would end this process while the robot moves."""
    caught: list[int] = []
    numbers = [getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)]
    before = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in numbers}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
