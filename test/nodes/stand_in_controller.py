"""A node that takes and refuses trajectories by the rules of joint_trajectory_controller.

The rules are those of its default parameters in Humble and Jazzy. Nothing is moved.
"""

import numpy as np
from rclpy.action import ActionServer, GoalResponse
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory


def times_s(message):
    return np.array(
        [p.time_from_start.sec + p.time_from_start.nanosec / 1e9 for p in message.points]
    )


class StandInController(Node):
    """Keeps what it would follow in ``taken``, and why it would not in ``refusals``."""

    def __init__(
        self,
        context,
        joints,
        *,
        name="arm",
        topic="~/joint_trajectory",
        active=True,
        has_action=True,
        tells_joints=True,
        finishes=True,
    ):
        from control_msgs.action import FollowJointTrajectory

        super().__init__(name, namespace="/lab", context=context)
        self.joints, self.active, self.taken, self.refusals = joints, active, [], []
        if tells_joints:
            self.declare_parameter("joints", list(joints))
        # Like the real one, it has its topic and its action even while it is inactive.
        self.create_subscription(JointTrajectory, topic, self.take, 1)

        def decide(goal):
            return GoalResponse.ACCEPT if self.take(goal.trajectory) else GoalResponse.REJECT

        def finish(goal):
            goal.succeed()
            return FollowJointTrajectory.Result()

        if has_action:
            self.server = ActionServer(
                self,
                FollowJointTrajectory,
                f"{name}/follow_joint_trajectory",
                finish,
                goal_callback=decide,
                handle_accepted_callback=lambda goal: finishes and goal.execute(),
            )

    def take(self, message):
        if reason := self.objection(message):
            self.refusals.append(reason)
        else:
            self.taken.append(message)
        return not reason

    def objection(self, message):
        points, count = message.points, len(message.joint_names)
        if not points:
            return "no points"
        start_s = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        now_s = self.get_clock().now().nanoseconds / 1e9
        rates = [rate for p in points for rate in (p.velocities, p.accelerations)]
        broken = {
            "inactive": not self.active,
            "other joints": sorted(message.joint_names) != sorted(self.joints),
            "ends in the past": start_s and start_s + times_s(message)[-1] < now_s,
            "times do not rise": (np.diff(times_s(message)) <= 0).any(),
            "wrong positions": any(len(p.positions) != count for p in points),
            "wrong rates": any(len(rate) not in (0, count) for rate in rates),
            "efforts": any(p.effort for p in points),
            "ends in motion": any(points[-1].velocities),
        }
        return next((reason for reason, found in broken.items() if found), "")
