"""A verification that is going on: the comparison stage, with every row kept."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from nino_pose_verify.data.comparison import Comparison, RunInfo
from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.formats.spool import Spool
from nino_pose_verify.nodes.verifier.recent import Recent
from nino_pose_verify.pipeline.comparator import Comparator
from nino_pose_verify.pipeline.robot.joints import Feedback
from nino_pose_verify.settings import Settings


class LiveRun:
    """Needs no ROS. ``folder`` returns where the rows are spooled, or raises OSError."""

    def __init__(self, settings: Settings, folder: Callable[[], Path]) -> None:
        self.spool = Spool(folder)
        self.recent = Recent()
        self._comparator = Comparator(settings)
        self.robot_quaternions = (0, 0)
        """How many poses tf has given, and how many transforms it dropped for their values."""
        self._calculated_stands_in = False

    @property
    def run_info(self) -> RunInfo:
        """What holds for all the rows so far."""
        run_info = self._comparator.run_info.with_robot_quaternions(*self.robot_quaternions)
        return replace(run_info, calculated_stands_in=self._calculated_stands_in)

    def use_feedback(self, feedback: Feedback | None, *, stands_in: bool) -> None:
        """Have rows carry the calculated pose. ``stands_in`` if the samples are that pose too."""
        self._comparator.feedback = feedback
        self._calculated_stands_in = stands_in and feedback is not None

    def add_samples(self, samples: SampleBatch) -> None:
        """Take samples in order of arrival."""
        if samples:
            self._comparator.add_samples(samples)
            self.recent.samples.add(samples)

    def add_mocap(self, stream: PoseStream | None, *, base: bool = False) -> None:
        """Take frames of the gripper's body, or of the base's, in order of arrival."""
        if stream:
            self._comparator.add_mocap(stream, base=base)
            (self.recent.base if base else self.recent.mocap).add(stream)

    def advance(self, *, final: bool = False) -> Comparison:
        """Keep and return the rows that can now be decided."""
        rows = self._comparator.advance(final=final)
        self.spool.append(rows)
        return rows
