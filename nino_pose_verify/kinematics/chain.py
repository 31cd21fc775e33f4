"""Forward and differential kinematics between two links."""

from __future__ import annotations

import functools
import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, blocks, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.kinematics.joint import Joint, Mimic

#: This many postures at a time stay in the processor's cache.
_BATCH = 4096
_SAME_M = 1e-6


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
        self.model_joints = joints
        """Every joint of the model, on the way or not."""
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

    @functools.cached_property
    def length_m(self) -> float:
        """From the first moving joint to the source, along the links."""
        links = [*(stage.fixed for stage in self._stages[1:]), self._last]
        return sum(float(norm(link.position_m)) for link in links)

    @functools.cached_property
    def places(self) -> tuple[Step, ...]:
        """The steps whose origins set the chain's shape: moving ones, and a fixed one at an end.

        Any other origin can only do what one of these does.
        """
        ends = [*self.steps[-1:], *(step for step in self.steps[:1] if step.upward)]
        return tuple(s for s in self.steps if s.joint.moves or any(s is end for end in ends))

    @property
    def checksum(self) -> str:
        """Eight hexadecimal digits that follow from the poses at a few postures."""
        postures = np.sin(np.outer((1, 2, 3), np.arange(1, 1 + len(self.joint_names))))
        micrometres = np.round(self.forward(postures).as_matrix() * 1e6).astype("<i8")
        return f"{zlib.crc32(micrometres.tobytes()):08x}"

    def with_origins(self, changes: Pose) -> KinematicChain:
        """Return the chain with ``origin @ change`` at each of its `places`."""
        moved = Pose.from_values([s.joint.origin.as_values() for s in self.places]) @ changes
        new = {s.joint.name: replace(s.joint, origin=moved[i]) for i, s in enumerate(self.places)}
        steps = [replace(step, joint=new.get(step.joint.name, step.joint)) for step in self.steps]
        return KinematicChain(self.target, self.source, steps, {**self.model_joints, **new})

    def zeros_as_changes(self, zeros: Floats) -> Pose:
        """Return the changes for `with_origins` that do what adding (k,) to q does."""
        by_name, moves = dict(zip(self.joint_names, zeros, strict=True)), []
        for step in self.places:
            travel = step.drive.multiplier * by_name[step.drive.joint] if step.joint.moves else 0
            moves.append(np.outer([not step.joint.angular, step.joint.angular], step.joint.axis))
            moves[-1] = moves[-1] * travel
        return Pose.from_rotation_vector(*np.swapaxes(moves, 0, 1))

    def forward(self, q: ArrayLike) -> Pose:
        """Return X_target,source."""
        postures = self._checked(q)
        if postures.ndim == 2 and len(postures) > _BATCH:
            starts = range(0, len(postures), _BATCH)
            return Pose.concatenate([self.forward(postures[i : i + _BATCH]) for i in starts])
        *_, (position, rotation) = self._frames(postures)
        return Pose(position, rotation)

    def bodies(self, q: ArrayLike) -> Pose:
        """Return (..., stages + 2) poses: the target, a frame after each moving step, the source.

        Each of those frames lies on its joint's axis.
        """
        frames = [np.concatenate(frame, axis=-1) for frame in self._frames(self._checked(q))]
        target = np.broadcast_to(Pose().as_values(), frames[0].shape)
        return Pose.from_values(np.stack([target, *frames], axis=-2))

    def origins(self, q: ArrayLike) -> Pose:
        """Return the origin of each of the `places` in the target, as (..., places)."""
        body, offsets = self._origins_in_bodies
        return self.bodies(q)[..., body] @ offsets

    @functools.cached_property
    def _origins_in_bodies(self) -> tuple[Ints, Pose]:
        found, passed = [], 0
        for step in self.places:
            joint = step.joint
            if joint.moves:
                before = self._stages[passed].fixed
                found.append((passed + 1, Pose()) if step.upward else (passed, before))
                passed += 1
            elif step is self.steps[-1]:
                found.append((-1, joint.origin if step.upward else joint.tail.inverse()))
            else:
                found.append((0, joint.tail.inverse()))
        body, offsets = zip(*found, strict=True)
        return np.array(body), Pose.from_values([X.as_values() for X in offsets])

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

    def nearest(
        self, q: Floats, goal: Pose, damping_m: float, point_m: ArrayLike = (0, 0, 0)
    ) -> Floats:
        """Return (n, k) after one damped Newton step from q towards the poses ``goal``.

        Distances are taken at a point of the source. A motion that moves it by less than
        ``damping_m`` for each radian is hardly used.
        """
        q, point = q.copy(), Pose(point_m)
        scales = np.repeat([1.0, METRES_PER_RAD], 3)
        for block in blocks(len(q)):
            now = self.forward(q[block])
            apart = np.hstack(tuple((goal[block] @ point).minus(now @ point))) * scales
            if np.abs(apart).max(initial=0) > _SAME_M:
                J = self.jacobian(q[block])
                J[:, :3] += np.cross(J[:, 3:], now.rotate_vectors(point_m)[..., None], axis=1)
                J *= scales[:, None]
                H = J.swapaxes(1, 2) @ J + damping_m**2 * np.eye(q.shape[1])
                q[block] += np.linalg.solve(H, J.swapaxes(1, 2) @ apart[..., None])[..., 0]
        return q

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
