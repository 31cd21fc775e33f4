"""The four ways in which the robot's poses come: on tf, on a topic, from joints, or given."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nino_pose_verify.data.recording import METRES_PER_UNIT, PoseStream, Recording, absolute
from nino_pose_verify.data.samples import NO_SAMPLES, Periods, SampleBatch
from nino_pose_verify.geometry.arrays import Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import bracket, rising
from nino_pose_verify.pipeline.mocap.faults import count_non_unit, present
from nino_pose_verify.pipeline.robot.feedback import JOINTS, Feedback
from nino_pose_verify.pipeline.robot.sampler import REPORTED_FRAME, Sampler, reported_transforms
from nino_pose_verify.pipeline.static_changes import Clock
from nino_pose_verify.pipeline.watermark import Watermark
from nino_pose_verify.settings import Settings

#: The key of given poses, among the links of tf and the streams of joints.
GIVEN = "the reported poses"


@dataclass(frozen=True)
class Source(ABC):
    """One way to the gripper's pose. The state is all in the tree, the sampler and the feedback."""

    settings: Settings
    tree: TfTree
    sampler: Sampler
    feedback: Feedback

    @property
    @abstractmethod
    def origin(self) -> str:
        """Where the poses come from, in words."""

    @property
    def last_frame(self) -> str:
        """The frame of tf down to which the poses rest on its edges."""
        return self.sampler.source

    @property
    def ends_ns(self) -> list[int]:
        """The newest stamp of each stream that may set the stamps."""
        return [self.tree.edges[clock].newest_ns] if (clock := self.sampler.clock) else []

    @abstractmethod
    def sets_stamps(self, key: Any) -> bool:
        """Return whether the poses have the stamps of the stream with this key."""

    @abstractmethod
    def clock(self, poses_ns: Ints) -> Clock:
        """Return that stream, by which static transforms are dated."""

    @abstractmethod
    def due_ns(self, starts_ns: Ints, ends_ns: Ints) -> Ints:
        """Return the stamps at which poses were due, from the first of some gaps to the last."""

    def poses(self, watermark: Watermark, now_ns: int | None) -> SampleBatch:
        """Return the new poses that can be decided."""
        return self.sampler.advance(watermark, now_ns)

    def restart(self, first_ns: int, poses_ns: Ints) -> SampleBatch:
        """End a pass over time that has these poses, and return the event that says so."""
        return self.sampler.restart(first_ns)


class OnTf(Source):
    """The gripper's frame is looked up at each stamp of the moving edge nearest to it."""

    @property
    def origin(self) -> str:
        return f"tf, {self.settings.compared_frame!r} to {self.settings.gripper_frame!r}"

    def sets_stamps(self, key: Any) -> bool:
        return isinstance(key, tuple) and key[1] == self.sampler.clock

    def clock(self, poses_ns: Ints) -> Clock:
        """An all-static chain has no stream but the poses themselves."""
        chain = self.tree.chain(self.settings.compared_frame, self.sampler.source)
        clock = Clock.of_edge(self.tree, self.sampler.clock, chain)
        return clock if clock.name else Clock("", poses_ns)

    def due_ns(self, starts_ns: Ints, ends_ns: Ints) -> Ints:
        return self.sampler.stamps_within((int(starts_ns[0]), int(ends_ns[-1])))


class OnTopic(OnTf):
    """The poses of ``pose_topic`` are one more edge of the tree, below the frame that they name."""

    @property
    def origin(self) -> str:
        return f"the topic {self.settings.pose_topic!r}"

    def clock(self, poses_ns: Ints) -> Clock:
        clock, topic = super().clock(poses_ns), absolute(self.settings.pose_topic)
        return clock._replace(name=topic) if clock.name == REPORTED_FRAME else clock


class FromJoints(Source):
    """The pose is calculated at each stamp of the last joint, and enters the tree as an edge."""

    @property
    def origin(self) -> str:
        corrected = "corrected " * bool(self.feedback.corrected_joints)
        return f"{corrected}joint feedback and the robot model"

    @property
    def last_frame(self) -> str:
        return self.feedback.arm.anchor if self.feedback.arm else super().last_frame

    @property
    def ends_ns(self) -> list[int]:
        return [*self.feedback.stamps_ns[-1:].tolist(), *super().ends_ns]

    def sets_stamps(self, key: Any) -> bool:
        return bool(key == JOINTS)

    def clock(self, poses_ns: Ints) -> Clock:
        return Clock(JOINTS, self.feedback.stamps_ns)

    def due_ns(self, starts_ns: Ints, ends_ns: Ints) -> Ints:
        return self.feedback.joints.busiest_stamps_ns(starts_ns, ends_ns)

    def poses(self, watermark: Watermark, now_ns: int | None) -> SampleBatch:
        if calculated := self.feedback.as_reported(watermark):
            self.tree.add(reported_transforms(calculated, self.settings)[0])
        return super().poses(watermark, now_ns)

    def restart(self, first_ns: int, poses_ns: Ints) -> SampleBatch:
        self.tree.forget(REPORTED_FRAME)
        return super().restart(first_ns, poses_ns)


@dataclass(frozen=True)
class Given(Source):
    """A table or a sampler has the poses, so nothing is looked up."""

    path: str
    beside: Source
    """What a sampler had them from, which still shows gaps and dates static transforms."""

    @property
    def origin(self) -> str:
        return self.path

    @property
    def last_frame(self) -> str:
        return self.beside.last_frame

    @property
    def ends_ns(self) -> list[int]:
        return self.beside.ends_ns

    def sets_stamps(self, key: Any) -> bool:
        return bool(key == GIVEN)

    def clock(self, poses_ns: Ints) -> Clock:
        return self.beside.clock(poses_ns)

    def due_ns(self, starts_ns: Ints, ends_ns: Ints) -> Ints:
        return self.beside.due_ns(starts_ns, ends_ns)

    def poses(self, watermark: Watermark, now_ns: int | None) -> SampleBatch:
        return NO_SAMPLES

    def restart(self, first_ns: int, poses_ns: Ints) -> SampleBatch:
        if len(poses_ns):
            self.sampler.decided_ns = int(poses_ns[-1])
        return self.beside.restart(first_ns, poses_ns)


def as_samples(
    stream: PoseStream, source: Recording, settings: Settings
) -> tuple[SampleBatch, int]:
    """Return the valid poses in metres at rising stamps, and how many had no unit quaternion."""
    assert stream.quaternion is not None
    # The robot, unlike a marker, may well be at the origin.
    rows = np.flatnonzero(present(np.abs(stream.position) + 1, stream.quaternion))
    rows = rows[rising(stream.stamps_ns[rows])]
    units = (source.kind != "bag" and settings.pose_units) or stream.units or "m"
    frames = np.full(len(rows), "", object) if stream.frames is None else stream.frames[rows]
    for frame in set(frames):
        frames[frames == frame] = frame.removeprefix("/") or settings.compared_frame
    X_WG = Pose(stream.position[rows] * METRES_PER_UNIT[units], stream.quaternion[rows])
    return SampleBatch(stream.stamps_ns[rows], X_WG, frames), count_non_unit(
        stream.quaternion[rows]
    )


def count_unusable(rows_ns: Sequence[Ints], poses_ns: Ints, settings: Settings) -> int:
    """Count the samples that rows without a pose cost. A robot may be slower than its table."""
    blank_ns = np.concatenate([poses_ns[:0], *rows_ns])
    if len(poses_ns) and len(blank_ns):
        blank_ns = blank_ns[~bracket(poses_ns, blank_ns).covered(to_ns(settings.max_tf_gap_s))]
        if settings.sample_rate_hz:
            periods = Periods(settings.sample_rate_hz)
            blank_ns = np.setdiff1d(periods.index(blank_ns), periods.index(poses_ns))
    return len(blank_ns)
