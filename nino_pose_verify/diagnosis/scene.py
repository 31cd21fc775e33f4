"""The few hundred mocap frames that a diagnosis works on, however long the take is."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.diagnosis.arm import Arm
from nino_pose_verify.estimation.motion import LEVER_M, mostly_moving, sparse, spread
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, to_ns
from nino_pose_verify.geometry.timeline import PoseTimeline, bracket, rising
from nino_pose_verify.pipeline.mocap import faults
from nino_pose_verify.pipeline.mocap.validity import Status, clean
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.limits import Limit

FEWEST_FRAMES = 4
#: In metres and radians: what stands in for a tolerance that is not set, and the usual ones.
GROSS_ERROR, _USUAL_TOLERANCE = (0.05, np.radians(10)), (0.005, np.radians(2))

_MOST_FRAMES, _MOST_CANDIDATES = 240, 20_000
#: Each frame comes with a neighbour this far to either side, which shows the noise.
_NEIGHBOUR_NS = 40_000_000
#: The robot's poses are kept this far around each frame, and no closer together than the second.
_MARGIN_NS, _ROBOT_STEP_NS = 3 * NS_PER_S // 2, 8_000_000
_LEAST_MOTION_M, _SETTLED_M_PER_S = 0.005, 0.01


@dataclass(frozen=True)
class Scene:
    """Mocap frames as they came, and the robot's poses around them."""

    settings: Settings
    frames: Frames
    """As the settings give them."""
    start_delay_s: float
    """The time offset that the frames were chosen at, less the one that the settings give."""
    stream: PoseStream
    base: PoseStream | None
    """The base body's frame nearest to each of ``stream``."""
    rows: Ints
    """The frames of ``stream`` to explain."""
    neighbours: Ints
    """(2, n): the frames before and after each, or the frame itself where there are none."""
    robot: PoseTimeline
    arm: Arm | None
    is_posture_table: bool
    reported_by: Literal["joints", "table", "robot"]
    """Whether the reported poses come from joint feedback here, may be a table's, or neither."""

    @classmethod
    def of(cls, segment: Segment, settings: Settings, offset_ns: int) -> Scene | None:
        """Choose frames from all over the take, or return None if too few meet a reported pose."""
        stream, robot = segment.mocap[rising(segment.mocap.stamps_ns)], segment.robot
        if min(len(stream), len(robot)) < FEWEST_FRAMES:
            return None
        centres = _spread_over_motion(stream, segment, settings, offset_ns)
        if len(centres) < FEWEST_FRAMES:
            return None
        period_ns = max(float(np.median(np.diff(stream.stamps_ns[:1000]))), 1e6)
        step = 0 if segment.is_posture_table else max(round(_NEIGHBOUR_NS / period_ns), 1)
        reach = np.arange(-step - 4, step + 5)
        kept = np.unique(np.clip(centres[:, None] + reach, 0, len(stream) - 1))
        stream, rows = stream[kept], np.searchsorted(kept, centres)
        base, usable = _usable(stream, segment, settings, offset_ns)
        rows = rows[usable[rows]]
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_FRAMES)).astype(np.int64)]
        if len(rows) < FEWEST_FRAMES:
            return None
        neighbours = np.clip([rows - step, rows + step], 0, len(stream) - 1)
        neighbours = np.where(usable[neighbours].all(axis=0), neighbours, rows)
        robot = robot[_around(robot.stamps_ns, stream.stamps_ns[rows] - offset_ns)]
        arm, has_joints = Arm.of(segment.feedback, robot)
        frames = Frames.of(settings, segment.position_only)
        if segment.is_posture_table:
            frames = replace(frames, offset_ns=0)
        delay_s = (offset_ns - frames.offset_ns) / NS_PER_S
        return cls(
            settings, frames, delay_s, stream, base, rows, neighbours, robot[has_joints], arm,
            segment.is_posture_table, _reported_by(segment, settings),
        )  # fmt: skip

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, index: Ints | Bools | slice) -> Scene:
        """Return the scene with some of its frames."""
        return replace(self, rows=self.rows[index], neighbours=self.neighbours[:, index])

    @cached_property
    def stamps_ns(self) -> Ints:
        """Each frame's stamp on the robot's clock, by the settings' offset."""
        return np.asarray(self.stream.stamps_ns[self.rows] - self.frames.offset_ns)

    @cached_property
    def elapsed_s(self) -> Floats:
        """Each frame's time since the start."""
        return np.asarray((self.stream.stamps_ns[self.rows] - self.stream.stamps_ns[0]) / NS_PER_S)

    @property
    def kinds(self) -> int:
        """1 for errors of position alone, 2 with those of orientation."""
        return 1 if self.frames.position_only else 2

    @cached_property
    def limits(self) -> Floats:
        """The error of each kind that is worth a finding."""
        return self._tolerances(GROSS_ERROR)

    @cached_property
    def scales(self) -> Floats:
        """The errors that count as equally bad in position and in orientation."""
        return self._tolerances(_USUAL_TOLERANCE)

    @cached_property
    def moves(self) -> bool:
        """Whether the gripper moves enough to tell one cause from another."""
        distance_m, angle_rad = spread(self.robot.at(self._start_stamps_ns)[0])
        return distance_m + LEVER_M * angle_rad > _LEAST_MOTION_M

    @cached_property
    def judged(self) -> Bools:
        """Roughly the frames that the verdict is about."""
        if self.is_posture_table or self.settings.judged_samples == "all":
            return np.ones(len(self), dtype=bool)
        settled = _speed(self.robot, self._start_stamps_ns, NS_PER_S // 4) < _SETTLED_M_PER_S
        return np.asarray(settled | (settled.sum() < FEWEST_FRAMES))

    @property
    def _start_stamps_ns(self) -> Ints:
        return self.stamps_ns - to_ns(self.start_delay_s)

    def _tolerances(self, defaults: tuple[float, float]) -> Floats:
        given = Limit.position(self.settings), Limit.orientation(self.settings)
        return np.array([given[i].tolerance or defaults[i] for i in range(self.kinds)])


def _reported_by(segment: Segment, settings: Settings) -> Literal["joints", "table", "robot"]:
    if segment.calculated_stands_in:
        return "joints"
    in_bag = segment.mocap.topic or settings.mocap_frame or segment.silence == "gaps"
    return "robot" if in_bag else "table"


def _spread_over_motion(
    stream: PoseStream, segment: Segment, settings: Settings, offset_ns: int
) -> Ints:
    """Return twice as many frames as are needed, of those that meet a reported pose."""
    span_ns = segment.robot.stamps_ns[[0, -1]] + offset_ns
    first, end = np.searchsorted(stream.stamps_ns, span_ns + (0, 1))
    index = np.arange(first, end, 1 + (end - first) // _MOST_CANDIDATES)
    some = stream[index]
    max_gap_ns = 0 if segment.is_posture_table else to_ns(settings.max_tf_gap_s)
    covered = bracket(segment.robot.stamps_ns, some.stamps_ns - offset_ns).covered(max_gap_ns)
    index = index[covered & faults.present(some.position, some.quaternion)]
    if segment.is_posture_table:
        return index[:: 1 + len(index) // (2 * _MOST_FRAMES)]
    robot = sparse(segment.robot, _MOST_CANDIDATES)
    return index[mostly_moving(robot, stream.stamps_ns[index] - offset_ns, 2 * _MOST_FRAMES)]


def _usable(
    stream: PoseStream, segment: Segment, settings: Settings, offset_ns: int
) -> tuple[PoseStream | None, Bools]:
    """Return the base body's nearest frames, and where both bodies were measured."""
    status = clean(stream, settings, is_posture_table=segment.is_posture_table).status
    at_rest = _speed(segment.robot, stream.stamps_ns - offset_ns, _NEIGHBOUR_NS) < 1e-4
    usable = (status == Status.VALID) | ((status == Status.HELD) & at_rest)
    if segment.base is None:
        return None, usable
    if not segment.base or segment.base.quaternion is None:
        return None, np.zeros_like(usable)
    base = segment.base[rising(segment.base.stamps_ns)]
    where = bracket(base.stamps_ns, stream.stamps_ns)
    base = base[np.where(where.fraction < 0.5, where.before, where.after)]
    usable &= where.covered(to_ns(settings.max_gap_s))
    return base, usable & faults.present(base.position, base.quaternion)


def _speed(robot: PoseTimeline, stamps_ns: Ints, reach_ns: int) -> Floats:
    before, after = robot.at(stamps_ns - reach_ns)[0], robot.at(stamps_ns + reach_ns)[0]
    path_m = before.distance_m(after) + LEVER_M * before.angle_rad(after)
    return path_m / (2 * reach_ns / NS_PER_S)


def _around(known_ns: Ints, stamps_ns: Ints) -> Ints:
    """Return the rows near any of the stamps, thinned where they come very fast."""
    starts = np.searchsorted(known_ns, stamps_ns - _MARGIN_NS)
    ends = np.searchsorted(known_ns, stamps_ns + _MARGIN_NS, side="right")
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    stride = max(int(_ROBOT_STEP_NS / np.median(np.diff(known_ns[:1000]))), 1)
    return np.concatenate([np.arange(a, b, stride) for a, b in zip(starts, ends, strict=True)])
