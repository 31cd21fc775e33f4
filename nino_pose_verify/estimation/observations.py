"""Mocap frames at their own stamps, and the robot's poses and joints around them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.recording import POSTURE_SPACING_NS
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.motion import mostly_moving
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline, bracket
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings


@dataclass(frozen=True, eq=False)
class Observations:
    """n measured poses. The robot is interpolated to them.

    Interpolating mocap instead would average its noise between frames, and so draw a fitted
    delay towards the middle of two frames.
    """

    marker: PoseTimeline
    """X_MB, on the mocap clock."""
    robot: PoseTimeline
    """X_WG, as reported."""
    frames: Frames
    """The frames and the time offset before any term acts on them."""
    settings: Settings
    is_posture_table: bool
    start_ns: int
    """The mocap stamp that `elapsed_s` counts from."""
    arm: Arm | None = None
    """The joints at the stamps of ``robot``."""
    noise_floor: Floats = field(default_factory=lambda: np.array([1e-7, 1e-6]))
    """In metres and radians: smaller residuals count as none. By default, what rounding leaves."""
    least_outlier: Floats = field(default_factory=lambda: np.array([5e-4, 2e-3]))
    """Smaller residuals are never outliers. By default, the noise of ordinary optical mocap."""
    robot_is_point: bool = False
    """The robot reports no orientation, so nothing can be placed in the gripper's axes."""

    @classmethod
    def of(
        cls,
        segment: Segment,
        settings: Settings,
        offset_ns: int,
        marker: PoseTimeline | None = None,
    ) -> Observations:
        """Take every usable frame that the robot's data covers, with mocap so much later.

        ``marker`` saves cleaning mocap again.
        """
        marker = segment.marker(settings, offset_ns) if marker is None else marker
        frames = replace(Frames.of(settings, segment.position_only), offset_ns=offset_ns)
        start_ns = int(marker.stamps_ns[0]) if marker else 0
        every = cls(marker, segment.robot, frames, settings, segment.is_posture_table, start_ns)
        every = replace(every, robot_is_point=segment.reported_is_point)
        if not segment.robot:
            return every[:0]
        return every[bracket(every.robot.stamps_ns, every.stamps_ns).covered(every.max_gap_ns)]

    @classmethod
    def exact(
        cls, arm: Arm, X_GB: Pose, *, position_only: bool, X_WG: Pose | None = None
    ) -> Observations:
        """Return postures of an arm as a perfect mocap in W would see them.

        The gripper is where the arm says, or else at ``X_WG``.
        """
        stamps_ns, reported = np.arange(len(arm.q)) * POSTURE_SPACING_NS, arm.poses()
        marker = PoseTimeline(stamps_ns, (reported if X_WG is None else X_WG) @ X_GB)
        frames = Frames(Pose(), X_GB.inverse(), X_GB, 0, position_only)
        return cls(marker, PoseTimeline(stamps_ns, reported), frames, Settings(), True, 0, arm)

    @property
    def has_orientation(self) -> bool:
        """Whether mocap measures a body, and not a lone marker."""
        return not self.frames.position_only

    @property
    def max_gap_ns(self) -> int:
        """The longest gap in the robot's data to interpolate across."""
        return 0 if self.is_posture_table else to_ns(self.settings.max_tf_gap_s)

    @property
    def stamps_ns(self) -> Ints:
        """On the robot's clock. The rows of a posture table have no offset."""
        return self.marker.stamps_ns - (0 if self.is_posture_table else self.frames.offset_ns)

    @property
    def elapsed_s(self) -> Floats:
        """The time since the start, as (n,)."""
        return (self.marker.stamps_ns - self.start_ns) / NS_PER_S

    def __len__(self) -> int:
        return len(self.marker)

    def __getitem__(self, index: Ints | Bools | slice) -> Observations:
        return replace(self, marker=self.marker[index])

    def thinned(self, most: int) -> Observations:
        """Return up to ``most`` from all of the recording, in which a rest cannot dominate."""
        if self.is_posture_table:
            return self[:: 1 + len(self) // most]
        return self[mostly_moving(self.robot, self.stamps_ns, most)]
