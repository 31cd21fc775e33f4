"""Statuses on /diagnostics, whose changes are also logged."""

import html
import time
from collections.abc import Collection, Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from nino_pose_verify.live.status import Level, Status
from nino_pose_verify.wording import printable

DIAGNOSTICS = "/diagnostics"
_PERIOD_S = 1.0
_REPEAT_WARNING_S = 10.0
#: Discovery and the drivers' own start can take this long, so until then nothing is logged.
_START_UP_S = 5.0


class Diagnostics:
    """Publishes a node's statuses once a second, by the steady clock."""

    def __init__(self, node: Node, hardware_id: str) -> None:
        self._node, self._hardware_id = node, hardware_id
        self._publisher = node.create_publisher(DiagnosticArray, DIAGNOSTICS, 10)
        self._due_s = time.monotonic() + _PERIOD_S
        self._log_from_s = time.monotonic() + _START_UP_S
        self._warned_at_s: dict[str, float] = {}

    @property
    def due(self) -> bool:
        """Whether it is time to publish."""
        return time.monotonic() >= self._due_s

    def start_period(self) -> None:
        """Let a whole period pass before the next statuses are due."""
        self._due_s = time.monotonic() + _PERIOD_S

    def publish(self, statuses: Mapping[str, Status], logged: Collection[str]) -> None:
        """Publish each status under ``namespace/node: part``, and log those of some parts."""
        self._due_s = max(self._due_s + _PERIOD_S, time.monotonic() + _PERIOD_S / 2)
        array = DiagnosticArray(status=[self._message(*item) for item in statuses.items()])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)
        for part in logged:
            self._log(part, statuses[part])

    def _log(self, part: str, status: Status) -> None:
        """Warn every 10 s while a status is not OK, and say when it is OK again."""
        now_s, warned_at_s = time.monotonic(), self._warned_at_s.get(part)
        line = printable(f"{part}: {status.message}")
        if status.level == Level.OK:
            if self._warned_at_s.pop(part, None) is not None:
                self._node.get_logger().info(line)
        elif now_s >= (warned_at_s + _REPEAT_WARNING_S if warned_at_s else self._log_from_s):
            self._warned_at_s[part] = now_s
            self._node.get_logger().warning(line)

    def _message(self, part: str, status: Status) -> DiagnosticStatus:
        return DiagnosticStatus(
            level=bytes([status.level]),
            name=f"{full_name(self._node)}: {part}",
            message=_text(status.message),
            hardware_id=_text(self._hardware_id),
            values=[KeyValue(key=_text(k), value=_text(v)) for k, v in status.values.items()],
        )


def full_name(node: Node) -> str:
    """Return ``namespace/node``, or the node's name alone in the root namespace."""
    return f"{node.get_namespace()}/{node.get_name()}".lstrip("/")


def _text(value: object) -> str:
    # rqt's runtime monitor shows diagnostics as HTML.
    return html.escape(printable(str(value)), quote=False)
