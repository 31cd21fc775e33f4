"""Which pass of mocap goes with which of the robot's, fed to the comparator a block at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import SampleBatch, first_in_periods
from nino_pose_verify.geometry.arrays import NEVER_NS, blocks
from nino_pose_verify.geometry.row_log import RowLog
from nino_pose_verify.pipeline.comparator import LOOK_AHEAD_NS, Comparator
from nino_pose_verify.pipeline.mocap.faults import LOOK_AHEAD_FRAMES
from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.robot.source import RobotSource
from nino_pose_verify.settings import Settings


class Pairing:
    """Reads the two sides' logs from their start, and leaves them as they are.

    The robot's nth pass goes with mocap's nth, or with its last. Where mocap alone runs backwards,
    the robot's pass goes on with mocap's next.
    """

    def __init__(self, robot: RobotSource, mocap: MocapSource, settings: Settings) -> None:
        self.comparator = Comparator(settings, is_posture_table=robot.recording.kind == "postures")
        self._robot, self._mocap, self._rate_hz = robot, mocap, settings.sample_rate_hz
        self._pass, self._samples_read = 0, 0
        self._lone_rewinds = 0
        self._logs: list[RowLog[PoseStream] | None] = [None] * len(mocap.passes)
        self._frames_read = [0] * len(mocap.passes)
        self._last_ns = np.empty(0, np.int64)

    def advance(self, *, final: bool) -> Iterator[Comparison]:
        """Yield the rows that can now be decided. ``final`` gives up waiting for more data."""
        arm = self._robot.feedback.arm
        self.comparator.chain = arm.chain if arm else None
        while True:
            log, number = self._robot.passes[self._pass], self._pass + self._lone_rewinds
            stamps_ns, markers = log.rows.stamps_ns, self._mocap.passes[0]
            is_last = self._pass == len(self._robot.passes) - 1
            is_young = not len(log) or stamps_ns[-1] - stamps_ns[0] < LOOK_AHEAD_NS
            if number >= len(markers) and is_last and is_young and not final:
                return  # Mocap is about to run backwards too.
            yield from self._turn_to(number)
            end_ns, moves_on = NEVER_NS, False
            if is_last and number + 1 < len(markers):
                # The robot has not followed mocap's rewind. It will not, once it is clear of it.
                span_ns = markers[number].rows.stamps_ns - self.comparator.offset_ns
                newest_ns = int(stamps_ns[-1]) if len(log) else -NEVER_NS
                met = len(span_ns) and span_ns[0] - LOOK_AHEAD_NS < newest_ns
                end_ns = int(span_ns[-1]) if met else -NEVER_NS
                moves_on = final or (len(log) > 0 and newest_ns > end_ns + LOOK_AHEAD_NS)
            yield from self._feed(log, end_ns)
            if is_last and not moves_on:
                yield self.comparator.advance(final=final)
                return
            if is_last:
                self._lone_rewinds += 1
            else:
                self._pass, self._samples_read = self._pass + 1, 0
                self._logs, self._last_ns = [None] * len(self._logs), self._last_ns[:0]

    def forget_earlier_passes(self) -> None:
        """Empty the logs of the passes that are done with, but for the longest."""
        robot, number = self._robot.passes, self._pass + self._lone_rewinds
        longest = max(range(len(robot)), key=lambda index: len(robot[index]))
        kept: list[RowLog[Any]] = [robot[longest], *bodies_of(self._robot, self._mocap, longest)]
        done: list[RowLog[Any]] = [*robot[: self._pass]]
        done += [log for logs in self._mocap.passes for log in logs[: min(number, len(logs) - 1)]]
        for log in filter(len, done):
            if log not in kept:
                log.take()
                log.shrink()

    def _turn_to(self, number: int) -> Iterator[Comparison]:
        """Have the comparator take each body from its pass of that number."""
        logs = [each[min(number, len(each) - 1)] for each in self._mocap.passes]
        if self._logs[0] is not logs[0] and (self._pass or self._lone_rewinds):
            yield self.comparator.restart()
            self._logs = [None] * len(logs)
        for index, log in enumerate(logs):
            has_orientation = log.rows.quaternion is not None
            turns_after_all = not index and has_orientation and self.comparator.position_only
            if self._logs[index] is not log or turns_after_all:
                self.comparator.forget_body(index)
                self._logs[index], self._frames_read[index] = log, 0

    def _feed(self, log: RowLog[SampleBatch], end_ns: int) -> Iterator[Comparison]:
        new = log.since(self._samples_read)
        new = new[: int(np.searchsorted(new.stamps_ns, end_ns, side="right"))]
        self._samples_read = max(self._samples_read, log.dropped) + len(new)
        new = new[first_in_periods(new.stamps_ns, self._rate_hz, self._last_ns)]
        self._last_ns = np.append(self._last_ns, new.stamps_ns[-1:])[-1:]
        for block in blocks(len(new)) if new else ():
            samples = new[block]
            self._feed_mocap(int(samples.stamps_ns[-1]) + self.comparator.offset_ns + LOOK_AHEAD_NS)
            self.comparator.add_samples(samples)
            if block.stop < len(new):
                yield self.comparator.advance()
        self._feed_mocap(NEVER_NS)

    def _feed_mocap(self, until_ns: int) -> None:
        for index, log in enumerate(self._logs):
            assert log is not None
            new = log.since(self._frames_read[index])
            count = int(np.searchsorted(new.stamps_ns, until_ns)) + LOOK_AHEAD_FRAMES + 1
            self._frames_read[index] = max(self._frames_read[index], log.dropped) + len(new[:count])
            self.comparator.add_mocap(new[:count], index)


def bodies_of(robot: RobotSource, mocap: MocapSource, number: int) -> list[RowLog[PoseStream]]:
    """Return each body's pass that goes with a pass of the robot's, or with most of it."""
    if number == len(robot.passes) - 1 and len(stamps_ns := robot.passes[number].rows.stamps_ns):
        later = [log.rows.stamps_ns for log in mocap.passes[0][number:]]
        shared = [np.sum((s >= stamps_ns[0]) & (s <= stamps_ns[-1])) for s in later]
        number += int(np.argmax(shared or [0]))
    return [logs[min(number, len(logs) - 1)] for logs in mocap.passes]
