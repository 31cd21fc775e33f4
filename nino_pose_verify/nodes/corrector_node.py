"""joint_corrector: joint states in, and the same with corrected positions out."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.formats.models.corrections import load_robot, model_path
from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats
from nino_pose_verify.live.status import Level, Status
from nino_pose_verify.nodes.base import TickingNode
from nino_pose_verify.nodes.topics.diagnostics import Diagnostics
from nino_pose_verify.nodes.topics.subscriptions import (
    BEST_EFFORT,
    LATCHED,
    resolved,
    take_waiting,
    why_quiet,
)
from nino_pose_verify.pipeline.robot.corrector import CORRECTED_TOPIC, JointCorrector
from nino_pose_verify.remarks import together
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import printable

#: Only diagnostics wait for a tick, and the end after a signal.
_TICK_S = 0.25


class CorrectorNode(TickingNode):
    """docs/reference/ros.md lists its topics and statuses."""

    def __init__(self) -> None:
        super().__init__("joint_corrector")
        settings = Settings.from_values(self.given_values(Settings))
        self.declare_settings(settings)
        model, corrections = load_robot(settings)
        if not (model and corrections):
            raise InputError(
                "robot_corrections is not set. Set it to the corrections.yaml that 'nino-verify "
                "identify' wrote, or give that folder's calibration.yaml with --params-file."
            )
        self._corrections, self._model_path = corrections, model_path(settings)
        self._topic = resolved(self, settings.joint_states_topic)
        output = resolved(self, CORRECTED_TOPIC)
        if self._topic == output:
            raise InputError(
                f"the node would read and publish {output}, and so correct its own messages. "
                f"Change joint_states_topic, or remap {CORRECTED_TOPIC}."
            )
        self._correctors = JointCorrector.each_of(model, corrections, settings)
        self._count = self._counted = 0
        self._diagnostics = Diagnostics(self, corrections.to_link)
        # The names as given, since ROS would remap the resolved ones again.
        self._publisher = self.create_publisher(JointState, CORRECTED_TOPIC, 100)
        self._states = self.create_subscription(
            JointState, settings.joint_states_topic, self._correct, BEST_EFFORT
        )
        self._description = self.create_subscription(
            String, "robot_description", self._check_model, LATCHED
        )
        joints = listing((n for each in self._correctors for n in each.limbs.joint_names), 30)
        line = f"correcting {joints} from {self._topic} to {output}, for {self._model_path}"
        self.get_logger().info(printable(line))
        self.start_ticking(_TICK_S)

    def tick(self) -> None:
        """Say how it goes."""
        if self._diagnostics.due:
            status = Status(*self._state(), {"messages": self._count})
            self._diagnostics.publish({"joints": status}, ("joints",))
            self._counted = self._count
            for each in self._correctors:
                each.outside.clear()

    def _state(self) -> tuple[Level, str]:
        if self._count == self._counted:
            return Level.STALE, f"no joint states: {why_quiet(self, self._topic)}"
        if awaited := [name for each in self._correctors for name in each.awaited]:
            return Level.ERROR, (
                f"{self._topic} has no position of {listing(awaited)}. Until it has, the joints "
                "that are to be corrected are left out"
            )
        if warning := together(*(each.warning for each in self._correctors)):
            return Level.WARN, warning
        return Level.OK, f"correcting {self._topic}"

    def _correct(self, first: JointState) -> None:
        """A batch costs little more than one message, so all that wait are taken along."""
        messages = [first, *take_waiting(self._states)[0]]
        names = [name for each in self._correctors for name in each.names]
        joints = _as_rows(messages, names)
        for each in self._correctors:
            joints = each.correct(joints)
        self._count += len(messages)
        for message, row in zip(messages, joints.positions, strict=True):
            if _has_positions(message):
                corrected = dict(zip(names, row, strict=True))
                _set_positions(
                    message, np.array([*map(corrected.get, message.name, message.position)])
                )
                if not message.name:
                    continue
            self._publisher.publish(message)

    def _check_model(self, description: String) -> None:
        """Raise unless robot_state_publisher, which publishes its model, has the right one."""
        with contextlib.suppress(InputError):
            if self._corrections.are_for(parse_urdf(description.data)):
                return
        raise InputError(
            f"{self._description.topic_name} holds another robot model than the corrections are "
            f"for. Start robot_state_publisher with {self._model_path}. If that topic is another "
            "node's, remap robot_description to the one of robot_state_publisher."
        )


def _has_positions(message: JointState) -> bool:
    """Return whether there is one position for each name, as robot_state_publisher demands."""
    return len(message.position) == len(message.name) > 0


def _as_rows(messages: Sequence[JointState], names: Sequence[str]) -> JointStream:
    """Return the positions of these joints, whatever else the messages name."""
    stamps_ns, rows = [], []
    for message in messages:
        stamps_ns.append(message.header.stamp.sec * NS_PER_S + message.header.stamp.nanosec)
        given = dict(
            zip(message.name, message.position, strict=True) if _has_positions(message) else ()
        )
        rows.append([given.get(name, np.nan) for name in names])
    return JointStream(np.array(stamps_ns), tuple(names), np.array(rows, np.float64))


def _set_positions(message: Any, positions: Floats) -> None:
    """Put in the positions, and leave out each joint that had one and could not be corrected."""
    kept = ~np.isnan(positions) | np.isnan(message.position)
    np.asarray(message.position)[:] = positions
    for field in () if kept.all() else ("name", "position", "velocity", "effort"):
        setattr(message, field, [*itertools.compress(getattr(message, field), kept)])
