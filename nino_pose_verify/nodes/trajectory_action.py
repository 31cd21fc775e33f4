"""Have a controller follow a trajectory through its action, and cancel that on Ctrl-C."""

import contextlib
import math
import signal
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle
from rclpy.node import Node
from unique_identifier_msgs.msg import UUID

from nino_pose_verify.errors import InputError
from nino_pose_verify.nodes.base import spin_until

_MAY_MOVE = "The robot may still be moving. Stop it with its controller or its power switch."
#: Ctrl-C, kill, and a terminal that closes.
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
#: Far longer than an answer takes on a lab's network.
_ASK_EVERY_S = 1.0
#: After this the user is told to stop the robot by other means.
_STOPS_WITHIN_S = 5.0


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
        if not _answers(node, client, wait_s):
            raise InputError(
                f"{name} is there but does not answer, so nothing was sent. Check the network "
                "and the controller's log, and try again."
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
                if not spin_until(node, end.done, _STOPS_WITHIN_S):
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


def _answers(node: Node, client: Any, wait_s: float) -> bool:
    """Ask for the result of a goal that does not exist, which moves nothing, until that is heard.

    A server may discover the client seconds later than the client it, and would miss a goal.
    """
    for _ in range(math.ceil(wait_s / _ASK_EVERY_S)):
        unknown = ClientGoalHandle(client, UUID(uuid=list(uuid.uuid4().bytes)), None)
        if spin_until(node, unknown.get_result_async().done, _ASK_EVERY_S):
            return True
    return False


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
