"""Samples of the robot's reported pose, and the periods that they are taken in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from nino_pose_verify.data.recording import Names
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Ints
from nino_pose_verify.geometry.pose import Pose

#: The rate of the nodes, and of an all-static chain, when ``sample_rate_hz`` is unset.
DEFAULT_RATE_HZ = 10.0


@dataclass(frozen=True)
class Event:
    """Something that happened while sampling: a line of events.jsonl."""

    stamp_ns: int
    name: str
    details: dict[str, str | float]


@dataclass(frozen=True)
class SampleBatch:
    """X_WG in ROS axes, with each sample's reference frame."""

    stamps_ns: Ints
    poses: Pose
    frames: Names
    gaze: Pose | None = None
    gaze_is_gripper: Bools | None = None
    """Where the gaze frame did not resolve, so that the gripper's pose stands in."""
    events: tuple[Event, ...] = ()

    def __len__(self) -> int:
        return len(self.stamps_ns)

    def __getitem__(self, index: Ints | Bools | slice) -> SampleBatch:
        """Return some of the samples, without gaze and events."""
        return SampleBatch(self.stamps_ns[index], self.poses[index], self.frames[index])

    @staticmethod
    def concatenate(parts: Sequence[SampleBatch]) -> SampleBatch:
        """Join samples, without gaze and events. No parts give an empty batch."""
        return SampleBatch(
            np.concatenate([np.empty(0, np.int64), *(part.stamps_ns for part in parts)]),
            Pose.concatenate([part.poses for part in parts]),
            np.concatenate([np.empty(0, object), *(part.frames for part in parts)]),
        )


def time_reset(stamp_ns: int, from_ns: int) -> Event:
    """Return the event of time that has run backwards."""
    return Event(stamp_ns, "time_reset", {"from_s": from_ns / NS_PER_S})


def after_reset(batch: SampleBatch, previous_ns: int | None) -> SampleBatch:
    """Return a recording's next pass with its event, given the last stamp of the pass before."""
    if previous_ns is None or not batch:
        return batch
    return replace(batch, events=(time_reset(int(batch.stamps_ns[0]), previous_ns), *batch.events))


class Periods:
    """Periods of ``1 / rate_hz`` counted from stamp 0, in exact integer arithmetic."""

    def __init__(self, rate_hz: float) -> None:
        self._rate = Fraction(rate_hz).limit_denominator(10_000)

    def index(self, stamps_ns: Ints) -> Ints:
        """Return ``floor(stamp * rate)``."""
        seconds, nanoseconds = np.divmod(stamps_ns, NS_PER_S)
        cycles = self._rate.numerator
        return np.asarray(
            (seconds * cycles + nanoseconds * cycles // NS_PER_S) // self._rate.denominator
        )

    def first_in_each(self, stamps_ns: Ints, previous_ns: int | None = None) -> Bools:
        """Return which of the rising stamps open a period that ``previous_ns`` is not in."""
        index = self.index(stamps_ns)
        before = index[:1] - 1 if previous_ns is None else self.index(np.array([previous_ns]))
        return np.diff(index, prepend=before) > 0

    def starts_ns(self, after_ns: int, until_ns: int) -> Ints:
        """Return the first stamp of each period that begins in ``(after_ns, until_ns]``."""
        first, last = self.index(np.array([after_ns, until_ns])).tolist()
        starts = [-(-i * NS_PER_S // self._rate) for i in range(first + 1, last + 1)]
        return np.array(starts, dtype=np.int64)
