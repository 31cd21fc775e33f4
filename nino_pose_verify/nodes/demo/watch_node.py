"""A listener that prints the verifier's errors as they come, for the demo."""

import html
import sys
from collections import Counter

from diagnostic_msgs.msg import DiagnosticArray

from nino_pose_verify.live.status import Level
from nino_pose_verify.nodes.base import TickingNode
from nino_pose_verify.nodes.process import run_node
from nino_pose_verify.nodes.topics.diagnostics import DIAGNOSTICS


class WatchNode(TickingNode):
    """Prints a line for each period in which something was measured, and each first ERROR."""

    def __init__(self) -> None:
        super().__init__("watch")
        self._lines, self._failed = Counter[str](), set[str]()
        self.create_subscription(DiagnosticArray, DIAGNOSTICS, self._show, 10)
        self.start_ticking()

    def _show(self, array: DiagnosticArray) -> None:
        values, namespace = dict[tuple[str, str], str](), ""
        for status in array.status:
            if ord(status.level) == Level.ERROR and status.name not in self._failed:
                self._failed.add(status.name)
                print(f"ERROR {status.name}: {html.unescape(status.message)}", flush=True)
            namespace, _, part = status.name.rpartition("pose_verifier: ")
            values |= {(part, entry.key): html.unescape(entry.value) for entry in status.values}
        if ("position error", "worst") not in values:
            return
        if not self._lines:
            print(f"{'worst error:':12} {'position':>12} {'orientation':>12}   verdict so far")
        self._lines[namespace] += 1
        position = values["position error", "worst"]
        orientation = values.get(("orientation error", "worst"), "-")
        verdict = values.get(("verdict", "verdict"), "-")
        if cause := values.get(("verdict", "likely_cause")):
            verdict += f" ({cause})"
        if namespace:
            verdict = f"{namespace.rstrip('/')}: {verdict}"
        seconds = self._lines[namespace]
        print(f"{seconds:10} s {position:>12} {orientation:>12}   {verdict}", flush=True)


if __name__ == "__main__":
    sys.exit(run_node("nino_pose_verify.nodes.demo.watch_node:WatchNode"))
