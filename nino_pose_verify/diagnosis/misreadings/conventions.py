"""Ways to read the same numbers: units, axes, orders and signs. None has a size to fit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from nino_pose_verify.data.euler import euler_quaternions
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.recording import METRES_PER_UNIT, PoseStream
from nino_pose_verify.diagnosis.misreadings.robot_side import RobotConvention
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.axes import ALL_AXIS_MAPS, AxisMap
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline

SAME_AXES = ALL_AXIS_MAPS[0]
Y_UP = AxisMap.parse("y_up")
MIRRORS = tuple(map(AxisMap.parse, ("x,-y,z", "-x,y,z", "x,y,-z")))


@dataclass(frozen=True)
class Axes:
    """A change of the axes that the settings give."""

    change: AxisMap = SAME_AXES
    world_only: bool = False
    """Whether the marker body keeps its own axes: ``C X`` and not ``C X C^T``."""

    @property
    def turn(self) -> Pose:
        """The change as a rotation, if it does not mirror."""
        return _turn(self.change)

    def after(self, given: str) -> AxisMap:
        """Return the one map that does what ``given`` does, and then this change."""
        first, then = AxisMap.parse(given), self.change
        signs = (sign * first.signs[i] for sign, i in zip(then.signs, then.sources, strict=True))
        return AxisMap(tuple(first.sources[i] for i in then.sources), tuple(signs))


@dataclass(frozen=True)
class InputConvention(RobotConvention):
    """How the data is read. Each field that differs from `given` is one mistake."""

    units: str
    quaternion_order: str
    """Which components the fields x, y, z, w hold."""
    inverted: str
    angle_units: str | None
    euler_order: str | None
    axes: Axes = Axes()
    position_axes: AxisMap = SAME_AXES
    """Applied to the positions alone, as they came."""
    rotation_axes: Axes = Axes()
    """Applied to the rotations alone, as they came."""

    @classmethod
    def given(cls, subsample: Subsample) -> InputConvention:
        """Return the convention that the settings ask for."""
        settings, euler = subsample.observations.settings, subsample.stream.euler
        return cls(
            settings.mocap_units or subsample.stream.units or "m",
            settings.mocap_quaternion_order,
            settings.mocap_inverted,
            euler.units if euler else None,
            euler.order if euler else None,
        )

    def mistakes(self, given: InputConvention) -> tuple[str, ...]:
        """Return the names of the fields in which this convention differs."""
        return tuple(name for name, value in vars(self).items() if value != getattr(given, name))

    def read(self, subsample: Subsample, side: int = 0) -> Observations:
        """Return the observations, or their neighbours, at the settings' time offset."""
        stream, rows = subsample.stream, subsample.rows[side]
        C = self.axes.after(subsample.observations.settings.mocap_axes)
        X_MB = self._read(stream[rows])
        if subsample.base is not None:
            X_MB = self._read(subsample.base[rows]).inverse() @ X_MB
        X_MB = X_MB if C == SAME_AXES else C.apply(X_MB)
        X_MB = X_MB @ self.axes.turn if self.axes.world_only else X_MB
        if (key := self.of_robot) not in subsample.cache:
            given = subsample.observations
            robot, arm = self.reread(given.robot, given.arm, subsample.segment.reported_angles)
            frames = Frames.of(given.settings, given.frames.position_only)
            subsample.cache[key] = replace(given, robot=robot, arm=arm, frames=frames)
        return replace(subsample.cache[key], marker=PoseTimeline(stream.stamps_ns[rows], X_MB))

    def _read(self, stream: PoseStream) -> Pose:
        p = self.position_axes.map_positions(stream.position) * METRES_PER_UNIT[self.units]
        q, euler = stream.quaternion, stream.euler
        if q is None:
            return Pose(p)
        if euler and self.angle_units and self.euler_order:
            q = euler_quaternions(replace(euler, units=self.angle_units, order=self.euler_order))
        q = q[:, [self.quaternion_order.index(letter) for letter in "xyzw"]]
        if (turned := self.rotation_axes).world_only:
            q = quaternion.multiply(turned.turn.quaternion_xyzw, q)
        elif turned.change != SAME_AXES:
            q = turned.change.map_quaternions(q)
        if self.inverted == "pose":
            return Pose(p, q).inverse()
        return Pose(p, quaternion.conjugate(q) if self.inverted == "rotation" else q)


def is_one_mirror(C: AxisMap) -> bool:
    """Return whether a map negates one axis, and does nothing else."""
    return C.sources == SAME_AXES.sources and sum(C.signs) == 1


@cache
def _turn(C: AxisMap) -> Pose:
    return Pose(quaternion_xyzw=quaternion.from_matrix(np.asarray(C.matrix)))
