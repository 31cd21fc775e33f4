"""Samples of the robot's reported pose, and the periods that they are taken in."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nino_pose_verify.data.recording import Names
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.rows import Rows

#: The rate of poses.csv and ~/pose, and of an all-static chain, when ``sample_rate_hz`` is unset.
DEFAULT_RATE_HZ = 10.0

#: The event with which each later pass over time begins.
TIME_RESET = "time_reset"


@dataclass(frozen=True)
class Event:
    """Something that happened while sampling: a line of events.jsonl."""

    stamp_ns: int
    name: str
    details: dict[str, str | float]


@dataclass(frozen=True)
class SampleBatch(Rows):
    """X_WG in ROS axes, with each sample's reference frame."""

    stamps_ns: Ints
    poses: Pose
    frames: Names
    joints: Floats | None = None
    """(n, joints) of the chain to the gripper, in radians and metres, NaN where unknown."""
    commands: Floats | None = None
    anchor: Floats | None = None
    """X_WA of the chain's first link as (n, 7) values, NaN where unknown. None is the identity."""
    gaze: Pose | None = None
    gaze_is_gripper: Bools | None = None
    """Where the gaze frame did not resolve, so that the gripper's pose stands in."""
    events: tuple[Event, ...] = ()


NO_SAMPLES = SampleBatch(np.empty(0, np.int64), Pose.concatenate([]), np.empty(0, object))


def first_in_periods(stamps_ns: Ints, rate_hz: float | None, before_ns: Ints) -> Bools | slice:
    """Select the rising stamps that open a period after ``before_ns``, or without a rate all."""
    if not rate_hz:
        return slice(None)
    index = Periods(rate_hz).index(np.append(before_ns[-1:], stamps_ns))
    return (np.diff(index, prepend=index[:1] - 1) > 0)[len(before_ns[-1:]) :]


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

    def starts_ns(self, after_ns: int, until_ns: int) -> Ints:
        """Return the first stamp of each period that begins in ``(after_ns, until_ns]``."""
        first, last = self.index(np.array([after_ns, until_ns])).tolist()
        starts = [-(-i * NS_PER_S // self._rate) for i in range(first + 1, last + 1)]
        return np.array(starts, dtype=np.int64)
