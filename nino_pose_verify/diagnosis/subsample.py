"""The few hundred observations that a diagnosis works on, however long the recording is."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.error_model import GROSS_ERROR
from nino_pose_verify.estimation.folds import folds_of
from nino_pose_verify.estimation.motion import LEVER_M, spread
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import bracket, rising
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.holds import settled_rows
from nino_pose_verify.verdict.limits import Limit

#: In metres and radians. For one that is not set, a finding needs a gross error.
USUAL_TOLERANCE = (0.005, np.radians(2))
#: Residuals under this share of the tolerance are all equally good.
NEGLIGIBLE = 0.03

#: Fewer fit any frames. The second bounds the time of a search.
_FEWEST_FRAMES, _MOST_FRAMES = 4, 240
#: Of a longer stream, only this many frames are cleaned, in runs of the second number.
_MOST_CLEANED, _RUN = 100_000, 256
#: Each frame comes with a neighbour this far to either side, which shows the noise.
_NEIGHBOUR_NS = 40_000_000
#: The robot's poses are kept this far around each frame, and no closer together than the second.
_MARGIN_NS, _ROBOT_STEP_NS = 3 * NS_PER_S // 2, 8_000_000
#: A motion within the usual tolerance tells no cause from another.
_LEAST_MOTION_M = 0.005


@dataclass(frozen=True, eq=False)
class Subsample:
    """Observations, and their mocap frames as they came, to be read under other conventions."""

    observations: Observations
    """At the time offset that they were chosen at."""
    stream: PoseStream
    base: PoseStream | None
    """The base body's frame nearest to each of ``stream``."""
    rows: Ints
    """(3, n): each observation's frame in ``stream``, and a usable one before and after, or else
    itself."""
    segment: Segment
    """All of the recording."""
    cache: dict[object, Observations] = field(default_factory=dict)
    """The robot's side under each convention that has been tried."""

    @classmethod
    def of(cls, segment: Segment, settings: Settings, offset_ns: int) -> Subsample | None:
        """Choose frames from all over the motion, or return None if too few meet the robot's."""
        if min(len(segment.mocap), len(segment.robot)) < _FEWEST_FRAMES:
            return None
        stream = _excerpt(segment, 0 if segment.is_posture_table else offset_ns)
        usable = Observations.of(replace(segment, mocap=stream), settings, offset_ns)
        # Other conventions would turn the poses, and not the pictures' covariances.
        chosen = replace(usable.thinned(_MOST_FRAMES), pictures=None)
        if len(chosen) < _FEWEST_FRAMES:
            return None
        period_ns = max(float(np.median(np.diff(stream.stamps_ns[:1000]))), 1e6)
        step = 0 if segment.is_posture_table else max(round(_NEIGHBOUR_NS / period_ns), 1)
        rows = np.searchsorted(stream.stamps_ns, chosen.marker.stamps_ns)
        around = np.clip([rows, rows - step, rows + step], 0, len(stream) - 1)
        has_both = np.isin(stream.stamps_ns[around], usable.marker.stamps_ns).all(axis=0)
        arm, robot = Arm.of(segment.feedback, chosen.robot[_robot_rows(chosen)])
        scales = tolerances(chosen, USUAL_TOLERANCE)
        chosen = replace(
            chosen, robot=robot, arm=arm, noise_floor=NEGLIGIBLE * scales, least_outlier=scales / 2
        )
        rows = np.where(has_both, around, rows)
        return cls(chosen, stream, _base_at(segment, stream), rows, segment)

    def in_full(self) -> Subsample:
        """Return the subsample of every usable frame, without their neighbours."""
        given, segment = self.observations, self.segment
        stream = segment.mocap[rising(segment.mocap.stamps_ns)]
        every = Observations.of(segment, given.settings, given.frames.offset_ns)
        arm, robot = Arm.of(segment.feedback if given.arm else None, segment.robot)
        if given.arm and not arm:
            return self
        every = replace(every, robot=robot, arm=arm, start_ns=given.start_ns, pictures=None)
        rows = np.searchsorted(stream.stamps_ns, every.marker.stamps_ns)
        return Subsample(every, stream, _base_at(segment, stream), rows[None], segment)

    @property
    def reported_by(self) -> Literal["joints", "table", "robot"]:
        """Whether the reported poses come from joints here, may be a table's, or neither."""
        segment, on_tf = self.segment, self.observations.settings.mocap_frame
        if segment.calculated_stands_in:
            return "joints"
        return "robot" if segment.mocap.topic or on_tf or segment.silence == "gaps" else "table"

    def elapsed_s(self, stamp_ns: int) -> float:
        """Return a stamp of the robot as the report has it: since the run's start."""
        starts_ns = self.segment.robot.stamps_ns[0], self.segment.run_start_ns
        start_ns = min(each for each in starts_ns if each is not None)
        return float(stamp_ns - start_ns) / NS_PER_S

    def __len__(self) -> int:
        return len(self.observations)

    def only(self, index: slice) -> Subsample:
        """Return the subsample with some of its observations."""
        return replace(self, observations=self.observations[index], rows=self.rows[:, index])

    @cached_property
    def limits(self) -> Floats:
        """The errors that are worth a finding, as (1 or 2,) in metres and radians."""
        return tolerances(self.observations, GROSS_ERROR)

    @cached_property
    def gross(self) -> Floats:
        """The errors that fail a verification if they last, as (1 or 2, 1)."""
        return np.array([[limit.gross] for limit in _limits(self.observations, GROSS_ERROR)])

    @cached_property
    def scales(self) -> Floats:
        """The errors that count as equally bad in position and in orientation."""
        return tolerances(self.observations, USUAL_TOLERANCE)

    @cached_property
    def folds(self) -> Ints:
        """The fold that holds out each observation."""
        return folds_of(self.observations)

    @cached_property
    def moves(self) -> bool:
        """Whether the gripper moves enough to tell one cause from another."""
        return is_moving(self.observations.robot.at(self.observations.stamps_ns)[0])

    @cached_property
    def judged(self) -> Bools:
        """The observations that the verdict is about, or all if those are too few."""
        given = self.observations
        if given.settings.judged_samples == "all":
            return np.ones(len(self), dtype=bool)
        rows = self.segment.compare(given.settings)
        nearest = bracket(rows.stamps_ns, given.stamps_ns).nearest
        settled = settled_rows(rows, given.settings)[0][nearest]
        return np.asarray(settled | (settled.sum() < _FEWEST_FRAMES))


def is_moving(poses: Pose, percentile: float = 50) -> bool:
    """Return whether that percentile of some poses is further from their middle than noise is."""
    distance_m, angle_rad = spread(poses, percentile)
    return distance_m + LEVER_M * angle_rad > _LEAST_MOTION_M


def _limits(observations: Observations, defaults: tuple[float, float]) -> list[Limit]:
    given = Limit.position(observations.settings), Limit.orientation(observations.settings)
    used = range(1 + observations.has_orientation)
    return [replace(given[i], tolerance=given[i].tolerance or defaults[i]) for i in used]


def tolerances(observations: Observations, defaults: tuple[float, float]) -> Floats:
    """Return the tolerances (1 or 2,), with defaults for those that are not set."""
    return np.array([limit.tolerance for limit in _limits(observations, defaults)])


def _base_at(segment: Segment, stream: PoseStream) -> PoseStream | None:
    base = segment.base and segment.base[rising(segment.base.stamps_ns)]
    return base and base[bracket(base.stamps_ns, stream.stamps_ns).nearest]


def _excerpt(segment: Segment, offset_ns: int) -> PoseStream:
    """Return runs of mocap frames from all of the time that the robot's poses span."""
    stream = segment.mocap[rising(segment.mocap.stamps_ns)]
    span_ns = segment.robot.stamps_ns[[0, -1]] + offset_ns
    rows = np.arange(*np.searchsorted(stream.stamps_ns, span_ns + (-_MARGIN_NS, _MARGIN_NS)))
    return stream[rows[rows // _RUN % (1 + len(rows) // _MOST_CLEANED) == 0]]


def _robot_rows(observations: Observations) -> Ints:
    """Return the robot's rows near any observation, thinned where they come very fast."""
    known_ns = observations.robot.stamps_ns
    starts = np.searchsorted(known_ns, observations.stamps_ns - _MARGIN_NS)
    ends = np.searchsorted(known_ns, observations.stamps_ns + _MARGIN_NS, side="right")
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    stride = max(int(_ROBOT_STEP_NS / np.median(np.diff(known_ns[:1000]))), 1)
    return np.concatenate([np.arange(a, b, stride) for a, b in zip(starts, ends, strict=True)])
