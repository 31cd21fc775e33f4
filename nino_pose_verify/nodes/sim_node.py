"""nino_sim: the simulator's messages, in real time."""

import time
from dataclasses import replace

from nino_pose_verify.formats.bags.topics import TF
from nino_pose_verify.formats.bags.writer import channels_of
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.nodes.base import TickingNode
from nino_pose_verify.nodes.topics.publishers import Playout
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

_TICK_S = 0.01
#: Messages are made and serialized this far ahead.
_AHEAD_NS = NS_PER_S // 2
#: How long to wait for listeners, and then for the rest of their subscriptions.
_LONGEST_WAIT_S, _SETTLE_S = 5.0, 1.0


class SimNode(TickingNode):
    """Stamps start at the present time, unless ``start_stamp_s`` is given."""

    def __init__(self) -> None:
        super().__init__("nino_sim")
        values = self.given_values(SimSettings)
        self._stamp_is_given = "start_stamp_s" in values
        settings = SimSettings(**values)
        self.declare_settings(settings)
        self._simulator = simulator = Simulator(settings)
        first = simulator.between(simulator.start_ns, simulator.start_ns + _AHEAD_NS)
        for note in first.notes:
            self.get_logger().info(note)
        self._playout = Playout(self)
        self._playout.announce(channels_of(first))
        self._awaited = [TF, *first.topics]
        self._start_at_s = time.monotonic() + _LONGEST_WAIT_S
        self._zero_ns: int | None = None
        """A stamp minus the steady clock, once the run has started."""
        self._queued_until_ns = 0
        self.start_ticking(_TICK_S)

    def tick(self) -> None:
        """Publish what is due."""
        if self._zero_ns is None:
            self._await_listeners()
            return
        now_ns = time.monotonic_ns() + self._zero_ns
        while self._queued_until_ns <= now_ns:
            start_ns = self._queued_until_ns
            self._queued_until_ns += _AHEAD_NS
            part = self._simulator.between(start_ns, self._queued_until_ns)
            self._playout.enqueue(channels_of(part))
        self._playout.publish_until(now_ns)
        self.done = now_ns >= self._simulator.end_ns

    def finish(self) -> int:
        """Let the last messages arrive."""
        self._playout.flush(timeout_s=2.0)
        return 0

    def _await_listeners(self) -> None:
        now_s = time.monotonic()
        publishers = self._playout.publishers
        if all(publishers[topic].get_subscription_count() for topic in self._awaited):
            self._start_at_s = min(self._start_at_s, now_s + _SETTLE_S)
        if now_s < self._start_at_s:
            return
        if not self._stamp_is_given:
            self._simulator = Simulator(
                replace(self._simulator.settings, start_stamp_s=time.time())
            )
        self._queued_until_ns = self._simulator.start_ns
        now_ns = self._simulator.start_ns if self._stamp_is_given else time.time_ns()
        self._zero_ns = now_ns - time.monotonic_ns()
        self.get_logger().info(f"publishing for {self._simulator.duration_s:.1f} s")
