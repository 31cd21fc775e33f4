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
from nino_pose_verify.nodes.trajectory_controller import Controller, answer_of

_MAY_MOVE = "The robot may still be moving. Stop it with its controller or its power switch."
#: Ctrl-C, kill, and a terminal that closes.
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
#: After this the user is told to stop the robot by other means.
_STOPS_WITHIN_S = 5.0


def send_goal(node: Node, controller: Controller, make: Callable[[], Any], wait_s: float) -> bool:
    """Send the message that ``make`` returns. Return whether a signal has cancelled the motion.

    It returns when the motion has ended or, unless the controller is `followed`, been accepted.
    """
    from control_msgs.action import FollowJointTrajectory

    name = str(controller.action)
    client = ActionClient(node, FollowJointTrajectory, name)
    try:
        if not spin_until(node, client.server_is_ready, wait_s):
            raise controller.gone()
        # Asking for the result of a goal that does not exist moves nothing.
        unknown = ClientGoalHandle(client, UUID(uuid=list(uuid.uuid4().bytes)), None)
        answer_of(node, name, unknown.get_result_async, wait_s)
        request = FollowJointTrajectory.Goal(trajectory=make())
        with _stop_requests() as stops:
            answer = client.send_goal_async(request)
            if not spin_until(node, answer.done, wait_s):
                raise InputError(f"{name} did not answer in {wait_s:g} s. {_MAY_MOVE}")
            if not (goal := answer.result()).accepted:
                raise InputError(
                    f"{name} refused the plan. Its log says why. It must be active, which "
                    "'ros2 control list_controllers' shows."
                    + " It may also want all of its joints in --joints."
                    * (not controller.joints)
                )
            if not (controller.followed or stops):
                return False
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
        return True
    status, result = end.result().status, end.result().result
    if status != GoalStatus.STATUS_SUCCEEDED or result.error_code:
        raise InputError(
            f"{name} ended the motion early: {result.error_string or 'it gave no reason'} "
            f"(error code {result.error_code}). See the controller's log, and plan again."
        )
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
