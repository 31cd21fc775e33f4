"""Postures that the user asks for, each measured once the robot has settled."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from nino_pose_verify.data.comparison import NO_ROWS, Comparison
from nino_pose_verify.data.results import Hold
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.holds import find_holds
from nino_pose_verify.wording import DEG, MM

CAPTURES_FILE = "captures.csv"

#: By judgement, longer than any move that ends in a hold.
PATIENCE_S = 20.0
#: A posture counts once it has been held this long.
_HELD_S = 1.0


@dataclass
class _Request:
    answer: Callable[[Hold | str], None]
    give_up_at_s: float
    rows: Comparison
    obstacle: str = "no sample came"


class Captures:
    """Each request is answered with the hold, or with why there is none."""

    def __init__(self) -> None:
        self.holds: list[Hold] = []
        self._first_ns: int | None = None
        self._requests: list[_Request] = []

    def request(self, answer: Callable[[Hold | str], None]) -> None:
        """Capture the next posture that the robot holds."""
        self._requests.append(_Request(answer, time.monotonic() + PATIENCE_S, NO_ROWS))

    def add(self, rows: Comparison, settings: Settings) -> None:
        """Take the new rows, also if there are none, and answer what can be answered."""
        if self._first_ns is None and rows:
            self._first_ns = int(rows.stamps_ns[0])
        for request in list(self._requests):
            hold = self._held(request, rows, settings) if rows else None
            if hold:
                start_s = (hold.stamp_ns - (self._first_ns or 0)) / NS_PER_S
                label = f"capture {len(self.holds) + 1}"
                self.holds.append(replace(hold, label=label, start_s=start_s))
                request.answer(self.holds[-1])
            elif time.monotonic() >= request.give_up_at_s:
                request.answer(f"nothing captured in {PATIENCE_S:g} s: {request.obstacle}")
            else:
                continue
            self._requests = [other for other in self._requests if other is not request]

    def _held(self, request: _Request, new: Comparison, settings: Settings) -> Hold | None:
        request.rows = Comparison.concatenate([request.rows, new], new.run_info)
        settled, holds = find_holds(request.rows, settings)
        if not (holds and settled[-1] and holds[-1].duration_s >= _HELD_S):
            request.obstacle = "the robot did not settle"
            return None
        request.obstacle = "mocap did not see the gripper"
        return holds[-1] if holds[-1].measured else None


def describe(hold: Hold) -> str:
    """Return a capture's name and errors."""
    text = f"{hold.label}: position error {MM.amount(hold.position_error_m)}"
    if hold.orientation_error_rad is None:
        return text
    return f"{text}, orientation error {DEG.amount(hold.orientation_error_rad)}"
