"""Which pass of mocap goes with which of the robot's, fed to the comparator a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import NO_SAMPLES, first_in_periods
from nino_pose_verify.geometry.arrays import NEVER_NS, blocks
from nino_pose_verify.geometry.row_log import RowLog
from nino_pose_verify.geometry.rows import Batch
from nino_pose_verify.pipeline.comparator import LOOK_AHEAD_NS, Comparator
from nino_pose_verify.pipeline.mocap.faults import LOOK_AHEAD_FRAMES
from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.pipeline.watermark import SLOW_WAIT_NS
from nino_pose_verify.settings import Settings


class Pairing:
    """Reads the two sides' logs from their start, and leaves them as they are.

    The robot's nth pass goes with mocap's nth, or with its last. Where mocap alone runs backwards,
    the robot's pass goes on with mocap's next.
    """

    def __init__(self, robot: RobotSide, mocap: MocapSource, settings: Settings) -> None:
        self.comparator = Comparator(settings, is_posture_table=robot.recording.kind == "postures")
        self._robot, self._mocap, self._rate_hz = robot, mocap, settings.sample_rate_hz
        self._robot_pass = self._mocap_pass = 0
        self._samples = _Reader(robot.passes[0])
        self._last_ns = NO_SAMPLES.stamps_ns
        """The stamp of the latest sample that was fed in this pass, if any."""
        self._bodies: dict[int, _Reader[PoseStream]] = {}

    def advance(self, *, final: bool) -> Iterator[Comparison]:
        """Yield the rows that can now be decided. ``final`` gives up waiting for more data."""
        arm, markers = self._robot.feedback.arm, self._mocap.passes[0]
        self.comparator.chain = arm.chain if arm else None
        for log in self._robot.passes[self._robot_pass + 1 :]:
            yield from self._feed(NEVER_NS)
            self._robot_pass, self._mocap_pass = self._robot_pass + 1, self._mocap_pass + 1
            self._samples, self._last_ns, self._bodies = _Reader(log), self._last_ns[:0], {}
        stamps_ns = self._samples.log.rows.stamps_ns
        is_young = not len(stamps_ns) or stamps_ns[-1] - stamps_ns[0] < LOOK_AHEAD_NS
        if self._mocap_pass >= len(markers) and is_young and not final:
            return  # Mocap is about to run backwards too.
        newest_ns = int(stamps_ns[-1]) if len(stamps_ns) else -NEVER_NS
        due_ns = NEVER_NS if final else self._due_ns(newest_ns)
        while True:
            end_ns = self._mocap_end_ns(newest_ns)
            yield from self._feed(due_ns if end_ns == NEVER_NS else end_ns)
            # The robot will not follow a rewind once it is clear of it, or mocap has made another.
            is_clear = newest_ns > end_ns + LOOK_AHEAD_NS or self._mocap_pass + 2 < len(markers)
            if end_ns == NEVER_NS or not (final or is_clear):
                break
            self._mocap_pass += 1
        yield self.comparator.advance(final=final)

    def forget_earlier_passes(self) -> None:
        """Empty the logs of the passes that are done with, but for the longest."""
        longest = max(self._robot.passes, key=len)
        kept = [longest, *bodies_of(self._robot, self._mocap, self._robot.passes.index(longest))]
        done: list[RowLog[Any]] = [*self._robot.passes[: self._robot_pass]]
        done += [log for logs in self._mocap.passes for log in logs[:-1][: self._mocap_pass]]
        for log in filter(len, done):
            if log not in kept:
                log.free()

    def _due_ns(self, newest_ns: int) -> int:
        """Return the last of the robot's stamps whose mocap is not held up by a slow edge of tf."""
        on_tf = self._mocap.on_tf
        if on_tf is None or (awaited_ns := on_tf.awaited_ns) == NEVER_NS:
            return NEVER_NS
        return max(awaited_ns - self.comparator.offset_ns, newest_ns - SLOW_WAIT_NS - LOOK_AHEAD_NS)

    def _mocap_end_ns(self, newest_ns: int) -> int:
        """Return the last of the robot's stamps that goes with mocap's present pass."""
        later = self._mocap.passes[0][self._mocap_pass :][:2]
        if len(later) < 2:
            return NEVER_NS
        this_ns, next_ns = (log.rows.stamps_ns - self.comparator.offset_ns for log in later)
        # A pass that leapt over the start of the next one ended before the leap.
        leap = int(np.searchsorted(this_ns, next_ns[0]))
        if 0 < leap < len(this_ns) and this_ns[leap] > next_ns[0] + LOOK_AHEAD_NS:
            this_ns = this_ns[:leap]
        is_met = len(this_ns) and this_ns[0] - LOOK_AHEAD_NS < newest_ns
        return int(this_ns[-1]) if is_met else -NEVER_NS

    def _feed(self, end_ns: int) -> Iterator[Comparison]:
        """Give the comparator the samples up to a stamp, and all of mocap's present pass."""
        logs = _in_pass(self._mocap, self._mocap_pass)
        if self._mocap_pass and not (self._bodies and self._bodies[0].log is logs[0]):
            yield self.comparator.restart()
            self._bodies = {}
        if self.comparator.position_only and logs[0].rows.quaternion is not None:
            self._bodies.pop(0, None)  # It was no lone marker after all.
        for index, log in enumerate(logs):
            if index not in self._bodies or self._bodies[index].log is not log:
                self.comparator.forget_body(index)
                self._bodies[index] = _Reader(log)
        new = self._samples.read(end_ns)
        new = new[first_in_periods(new.stamps_ns, self._rate_hz, self._last_ns)]
        for block in blocks(len(new)) if new else ():
            samples = new[block]
            self._last_ns = samples.stamps_ns[-1:]
            self._feed_mocap(int(self._last_ns[0]) + self.comparator.offset_ns + LOOK_AHEAD_NS)
            self.comparator.add_samples(samples)
            if block.stop < len(new):
                yield self.comparator.advance()
        self._feed_mocap(NEVER_NS)

    def _feed_mocap(self, until_ns: int) -> None:
        for index, body in self._bodies.items():
            self.comparator.add_mocap(body.read(until_ns, beyond=LOOK_AHEAD_FRAMES + 1), index)


@dataclass
class _Reader(Generic[Batch]):
    """A log, and how many of the rows that it ever had have been read."""

    log: RowLog[Batch]
    count: int = 0

    def read(self, until_ns: int, beyond: int = 0) -> Batch:
        """Return the next rows up to a stamp, and so many more."""
        new = self.log.since(self.count)
        new = new[: int(np.searchsorted(new.stamps_ns, until_ns, side="right")) + beyond]
        self.count = max(self.count, self.log.dropped) + len(new)
        return new


def _in_pass(mocap: MocapSource, number: int) -> list[RowLog[PoseStream]]:
    return [logs[min(number, len(logs) - 1)] for logs in mocap.passes]


def bodies_of(robot: RobotSide, mocap: MocapSource, number: int) -> list[RowLog[PoseStream]]:
    """Return each body's pass that goes with a pass of the robot's, or with most of it."""
    if number == len(robot.passes) - 1 and len(stamps_ns := robot.passes[number].rows.stamps_ns):
        later = [log.rows.stamps_ns for log in mocap.passes[0][number:]]
        shared = [np.sum((s >= stamps_ns[0]) & (s <= stamps_ns[-1])) for s in later]
        number += int(np.argmax(shared or [0]))
    return _in_pass(mocap, number)
