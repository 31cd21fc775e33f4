"""What doctor says, and what it is told about a live system."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nino_pose_verify.geometry.arrays import NS_PER_S, Ints
from nino_pose_verify.wording import first_sentence

Level = Literal["ok", "warning", "failure"]


@dataclass(frozen=True)
class Line:
    """One observation, with its remedy unless it is ok."""

    level: Level
    message: str
    remedy: str = ""

    @classmethod
    def of(cls, level: Level, said: object) -> Line:
        """Split an error or a note, whose first sentence is the cause and the rest the remedy."""
        cause, remedy = first_sentence(str(said))
        return cls(level, f"{cause}.", remedy)


@dataclass(frozen=True)
class LiveFacts:
    """What a live system shows and a recording does not."""

    publishers: dict[str, int]
    """How many each topic has."""
    pose_topics: tuple[str, ...]
    """The topics of a pose type that have a publisher."""
    unreadable: dict[str, str]
    """Why some of those cannot be subscribed to."""
    wall_clock_ns: int
    """This computer's time when listening ended."""
    sim_clock_ns: int | None
    """The last time on /clock, or None if none came."""
    use_sim_time: dict[str, bool]
    """For each node that answered."""


@dataclass(frozen=True)
class Timing:
    """The stamps of one stream, in order of arrival."""

    rate_hz: float
    longest_gap_s: float
    first_ns: int
    last_ns: int
    distinct: int
    count: int

    @classmethod
    def of(cls, stamps_ns: Ints) -> Timing:
        """Measure stamps, of which there must be at least one. Pauses do not lower the rate."""
        steps_s = np.diff(np.unique(stamps_ns)) / NS_PER_S
        usual_s = steps_s[steps_s <= 3 * np.percentile(steps_s, 90)] if len(steps_s) else steps_s
        return cls(
            rate_hz=float(1 / usual_s.mean()) if len(usual_s) else 0.0,
            longest_gap_s=float(steps_s.max(initial=0)),
            first_ns=int(stamps_ns.min()),
            last_ns=int(stamps_ns.max()),
            distinct=len(steps_s) + 1,
            count=len(stamps_ns),
        )

    @property
    def stuck(self) -> bool:
        """Whether many messages came with one stamp."""
        return self.distinct == 1 and self.count > 2
