"""Forward and differential kinematics between two links."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Bools, Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.joint import Joint, Mimic

#: This many postures at a time stay in the processor's cache.
_BATCH = 4096


@dataclass(frozen=True)
class Step:
    """A joint on the way from one link to another."""

    joint: Joint
    upward: bool
    """True if it is crossed from its child to its parent."""
    drive: Mimic
    """The independent joint that moves it."""

    @property
    def link(self) -> str:
        """The link that the step ends at."""
        return self.joint.parent if self.upward else self.joint.child


@dataclass(frozen=True)
class _Stage:
    """A fixed transform, then a motion along or about ``axis`` by ``gain q[column] + offset``."""

    fixed: Pose
    axis: Floats
    angular: bool
    column: int
    gain: float
    offset: float

    @functools.cached_property
    def products(self) -> tuple[Floats, Floats]:
        """The matrices that multiply a quaternion by ``fixed``, and by that and half a turn."""
        by_fixed = quaternion.multiply(np.eye(4), self.fixed.quaternion_xyzw)
        return by_fixed.T, quaternion.multiply(by_fixed, np.append(self.axis, 0.0)).T


class KinematicChain:
    """The path from a target link to a source link. `RobotModel.chain` makes one.

    ``q`` has shape (..., k), in the order of ``joint_names``, in radians and metres.
    """

    def __init__(
        self, target: str, source: str, steps: Sequence[Step], joints: Mapping[str, Joint]
    ) -> None:
        self.target, self.source, self.steps = target, source, tuple(steps)
        self.joint_names = tuple(dict.fromkeys(s.drive.joint for s in steps if s.joint.moves))
        self.joints = tuple(joints[name] for name in self.joint_names)
        self.angular: Bools = np.array([joint.angular for joint in self.joints], dtype=bool)
        self._stages: list[_Stage] = []
        fixed = Pose()
        for step in steps:
            joint, drive = step.joint, step.drive
            before, after = joint.origin, joint.tail
            if step.upward:
                before, after = after.inverse(), before.inverse()
            fixed = fixed @ before
            if joint.moves:
                axis = np.array(joint.axis) * (-1 if step.upward else 1)
                column = self.joint_names.index(drive.joint)
                self._stages.append(
                    _Stage(fixed, axis, joint.angular, column, drive.multiplier, drive.offset)
                )
                fixed = Pose()
            fixed = fixed @ after
        self._last = fixed
        links = [*(stage.fixed for stage in self._stages[1:]), fixed]
        self._lengths_m = [float(norm(link.position_m)) for link in links]
        self.length_m = sum(self._lengths_m)
        """From the first moving joint to the source, along the links."""

    def forward(self, q: ArrayLike) -> Pose:
        """Return X_target,source."""
        postures = self._checked(q)
        if postures.ndim == 2 and len(postures) > _BATCH:
            starts = range(0, len(postures), _BATCH)
            return Pose.concatenate([self.forward(postures[i : i + _BATCH]) for i in starts])
        *_, (position, rotation) = self._frames(postures)
        return Pose(position, rotation)

    def origins(self, q: ArrayLike) -> Pose:
        """Return (..., places): each moving joint's origin in the target, and last the source.

        An origin is fixed to the link before its joint.
        """
        *frames, source = (Pose(*frame) for frame in self._frames(self._checked(q)))
        befores = [Pose(np.zeros_like(source.position_m)), *frames]
        places = [X @ stage.fixed for X, stage in zip(befores, self._stages, strict=False)]
        return Pose.from_values(np.stack([X.as_values() for X in (*places, source)], axis=-2))

    @property
    def columns(self) -> list[int]:
        """For each of the `origins` but the last, the index of the joint that drives it."""
        return [stage.column for stage in self._stages]

    def jacobian(self, q: ArrayLike) -> Floats:
        """Return (..., 6, k): the source's linear, then angular, velocity in target axes."""
        postures = self._checked(q)
        *frames, (tip, _) = self._frames(postures)
        J = np.zeros((*postures.shape[:-1], 6, len(self.joint_names)))
        for stage, (position, rotation) in zip(self._stages, frames, strict=True):
            axis = stage.gain * quaternion.rotate(rotation, stage.axis)
            if stage.angular:
                J[..., :3, stage.column] += np.cross(axis, tip - position)
                J[..., 3:, stage.column] += axis
            else:
                J[..., :3, stage.column] += axis
        return J

    def loads(self, q: ArrayLike, down: Floats) -> Floats:
        """Return (..., k): the torque or force on each joint if the links' mass is evenly spread.

        ``down`` is a unit vector in the target. Half of the mass is at the source, for a hand and
        its markers. 1 is the load on the first joint of a chain that is stretched out level.
        """
        frames = list(self._frames(self._checked(q)))
        loads = np.zeros(np.shape(q))
        moment, mass = frames[-1][0], 1.0
        stages = zip(self._stages, frames, frames[1:], self._lengths_m, strict=False)
        for stage, (position, rotation), (end, _), length_m in reversed(list(stages)):
            share = length_m / (self.length_m or 1)
            moment, mass = moment + share * (position + end) / 2, mass + share
            axis = stage.gain * quaternion.rotate(rotation, stage.axis)
            lever = np.cross(axis, moment - mass * position) / (self.length_m or 1)
            loads[..., stage.column] += np.sum((lever if stage.angular else mass * axis) * down, -1)
        return loads / 1.5

    def _checked(self, q: ArrayLike) -> Floats:
        postures = np.asarray(q, dtype=np.float64)
        if postures.shape[-1:] != (len(self.joint_names),):
            raise InputError(
                f"{self.source!r} in {self.target!r} depends on {len(self.joint_names)} joints "
                f"({listing(self.joint_names)}), but the positions have shape {postures.shape}."
            )
        if not np.isfinite(postures).all():
            raise InputError("a joint position is NaN or infinite. Leave such postures out.")
        return postures

    def _frames(self, q: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Yield the position and quaternion after each moving joint, and then the source's."""
        batch = q.shape[:-1]
        postures = q.reshape(math.prod(batch), q.shape[-1]).T
        # A row for each component keeps numpy's inner loops long.
        position = np.zeros((3, postures.shape[1]))
        rotation = np.outer(quaternion.IDENTITY, np.ones(postures.shape[1]))
        for stage in self._stages:
            travel = stage.gain * postures[stage.column] + stage.offset
            if stage.fixed.position_m.any():
                position = position + quaternion.rotate(rotation.T, stage.fixed.position_m).T
            unturned = stage.products[0] @ rotation
            if stage.angular:
                half_turned = stage.products[1] @ rotation
                rotation = np.cos(travel / 2) * unturned + np.sin(travel / 2) * half_turned
            else:
                rotation = unturned
                position = position + travel * quaternion.rotate(rotation.T, stage.axis).T
            yield position.T.reshape(*batch, 3), rotation.T.reshape(*batch, 4)
        position = position.T + quaternion.rotate(rotation.T, self._last.position_m)
        rotation = quaternion.multiply(rotation.T, self._last.quaternion_xyzw)
        yield position.reshape(*batch, 3), rotation.reshape(*batch, 4)
