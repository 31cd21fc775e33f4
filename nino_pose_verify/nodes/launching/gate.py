"""A node that ends once others are listening, so that a launch can start what feeds them."""

import importlib
import sys
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray

from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.nodes.base import TickingNode
from nino_pose_verify.nodes.process import run_node
from nino_pose_verify.nodes.topics.diagnostics import DIAGNOSTICS

_LONGEST_WAIT_S = 120.0
#: Publishers are matched with subscriptions one by one.
_SETTLE_S = 1.0
#: A bag that starts at time 0 gives no sign that its clock is heard.
_LONGEST_CLOCK_WAIT_S = 10.0


class GateNode(TickingNode):
    """Waits for each ``node topic`` or ``node`` in ``listeners``, then calls any ``resume``.

    This node may discover the player and the listeners seconds before they discover each other.
    So a player is resumed only once the listeners stamp their diagnostics with its clock.
    """

    def __init__(self) -> None:
        super().__init__("launch_gate")
        given = {name: each.value for name, each in self.get_parameters_by_prefix("").items()}
        self._awaited = [entry.split() for entry in given["listeners"]]
        self._give_up_at_s = time.monotonic() + _LONGEST_WAIT_S
        self._open_at_s: float | None = None
        self._without_clock: set[str] = set()
        self._player: Any = None
        self._answer: Any = None
        if service := given.get("resume"):
            kind = importlib.import_module("rosbag2_interfaces.srv").Resume
            self._player = self.create_client(kind, service)
            self._without_clock = {node for node, *_ in self._awaited}
            self.create_subscription(DiagnosticArray, DIAGNOSTICS, self._note_clock, 10)
        self.start_ticking()

    def tick(self) -> None:
        """Look for what is still missing, and open once nothing is."""
        now_s = time.monotonic()
        if self._open_at_s is None:
            if missing := self._missing():
                if now_s > self._give_up_at_s:
                    raise InputError(
                        f"waited {_LONGEST_WAIT_S:g} s in vain for {listing(missing)}. "
                        "Check that a firewall lets UDP through on this machine."
                    )
                return
            self._open_at_s = now_s + _LONGEST_CLOCK_WAIT_S
        if not self._without_clock:
            self._open_at_s = min(self._open_at_s, now_s + _SETTLE_S)
        if now_s >= self._open_at_s:
            if self._player and self._answer is None:
                self._answer = self._player.call_async(self._player.srv_type.Request())
            self.done = self._answer is None or self._answer.done()

    def _missing(self) -> list[str]:
        missing = [" on ".join(entry) for entry in self._awaited if not self._is_there(*entry)]
        if self._player and not self._player.service_is_ready():
            missing.append(self._player.srv_name)
        return missing

    def _is_there(self, node: str, topic: str = "") -> bool:
        if topic:
            readers = self.get_subscriptions_info_by_topic(topic)
            found = [(each.node_name, each.node_namespace) for each in readers]
        else:
            found = self.get_node_names_and_namespaces()
        return any(f"{namespace}/{name}".lstrip("/") == node for name, namespace in found)

    def _note_clock(self, array: DiagnosticArray) -> None:
        if array.header.stamp.sec or array.header.stamp.nanosec:
            self._without_clock -= {status.name.partition(":")[0] for status in array.status}


if __name__ == "__main__":
    sys.exit(run_node("nino_pose_verify.nodes.launching.gate:GateNode"))
