"""Which frame each sample is recorded in: the preferred one, or after a wait the fallback."""

import numpy as np

from nino_pose_verify.data.samples import Event
from nino_pose_verify.geometry.arrays import Bools, Ints, runs, to_ns
from nino_pose_verify.settings import Settings


class ReferenceChoice:
    """Follows the frame in force from batch to batch."""

    def __init__(self, settings: Settings) -> None:
        self.preferred = settings.compared_frame
        no_fallback = settings.has_base_body or settings.fallback_reference_frame == self.preferred
        self.fallback = "" if no_fallback else settings.fallback_reference_frame
        self.in_force = ""
        """The frame of the latest sample, or nothing before the first."""
        self._grace_ns = to_ns(settings.reference_frame_grace_s)
        self._adopt_at_ns: int | None = None

    def restart(self) -> None:
        """Forget how long the wait has been, since time has run backwards."""
        self._adopt_at_ns = None

    def choose(
        self, stamps_ns: Ints, preferred: Bools, fallback: Bools
    ) -> tuple[Bools, list[Event]]:
        """Return which samples take the fallback, given where each frame resolves."""
        adopted = np.zeros(len(stamps_ns), dtype=bool)
        for start, end in zip(*runs(~preferred), strict=True):
            if start > 0:
                self._adopt_at_ns = None
            rows = start + np.flatnonzero(fallback[start:end])
            if len(rows) and self._adopt_at_ns is None:
                self._adopt_at_ns = int(stamps_ns[rows[0]]) + self._grace_ns
            if self._adopt_at_ns is not None:
                adopted[rows] = stamps_ns[rows] >= self._adopt_at_ns
        if preferred[-1:].any():
            self._adopt_at_ns = None
        recorded = preferred | adopted
        return adopted, self._changes(stamps_ns[recorded], adopted[recorded])

    def _changes(self, stamps_ns: Ints, adopted: Bools) -> list[Event]:
        events = []
        for row in np.flatnonzero(np.diff(adopted, prepend=~adopted[:1])):
            stamp_ns = int(stamps_ns[row])
            frame = self.fallback if adopted[row] else self.preferred
            if not self.in_force and adopted[row]:
                events.append(
                    Event(
                        stamp_ns,
                        "reference_frame_unavailable",
                        {"wanted": self.preferred, "using": frame},
                    )
                )
            elif self.in_force not in ("", frame):
                events.append(
                    Event(stamp_ns, "reference_frame_changed", {"from": self.in_force, "to": frame})
                )
            self.in_force = frame
        return events
