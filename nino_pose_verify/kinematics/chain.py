"""Forward and differential kinematics between two links."""

from __future__ import annotations

import functools
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, blocks, cross, norm
from nino_pose_verify.geometry.pose import IDENTITY, METRES_PER_RAD, Pose
from nino_pose_verify.kinematics.joint import Joint, Mimic

#: This many postures at a time stay in the processor's cache.
_BATCH = 1024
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


class _StageArrays:
    """The stages' values, a row each. Links and products end with the last fixed transform."""

    def __init__(self, stages: Sequence[_Stage], last: Pose) -> None:
        fixed = Pose.concatenate([*(stage.fixed for stage in stages), last])
        self.links_m = fixed.position_m
        self.axes = np.reshape([stage.axis for stage in stages], (-1, 3))
        self.angular = np.array([stage.angular for stage in stages], dtype=bool)
        self.offsets = np.array([stage.offset for stage in stages])
        half_turns = np.zeros((len(fixed), 1, 4))
        half_turns[:-1, 0, :3] = self.axes
        by_fixed = quaternion.multiply(np.eye(4), fixed.quaternion_xyzw[:, None])
        both = [by_fixed, quaternion.multiply(by_fixed, half_turns)]
        self.products = np.stack(both, axis=1).swapaxes(2, 3)
        """The matrices that multiply a quaternion by ``fixed``, and by that and half a turn."""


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
        fixed = IDENTITY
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
                fixed = IDENTITY
            fixed = fixed @ after
        self._last = fixed
        self.drives = np.zeros((len(self._stages), len(self.joint_names)))
        """How far each moving step goes for a unit of each joint."""
        for row, stage in zip(self.drives, self._stages, strict=True):
            row[stage.column] = stage.gain

    @functools.cached_property
    def _arrays(self) -> _StageArrays:
        return _StageArrays(self._stages, self._last)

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
        moved = Pose.concatenate([step.joint.origin for step in self.places]) @ changes
        new = {s.joint.name: replace(s.joint, origin=moved[i]) for i, s in enumerate(self.places)}
        steps = [replace(step, joint=new.get(step.joint.name, step.joint)) for step in self.steps]
        return KinematicChain(self.target, self.source, steps, {**self.model_joints, **new})

    def zeros_as_changes(self, zeros: Floats) -> Pose:
        """Return the changes for `with_origins` that do what adding (k,) to q does."""
        joints, travels = [step.joint for step in self.places], np.zeros((len(self.places), 1))
        travels[[joint.moves for joint in joints], 0] = self.drives @ zeros
        moves = travels * [joint.axis for joint in joints]
        angular = np.array([[joint.angular] for joint in joints])
        return Pose.from_rotation_vector(moves * ~angular, moves * angular)

    def forward(self, q: ArrayLike) -> Pose:
        """Return X_target,source."""
        postures = self._checked(q)
        if postures.ndim == 2 and len(postures) > _BATCH:
            starts = range(0, len(postures), _BATCH)
            return Pose.concatenate([self.forward(postures[i : i + _BATCH]) for i in starts])
        positions, rotations = self._frames(postures)
        return Pose(positions[..., -1, :], rotations[..., -1, :])

    def bodies(self, q: ArrayLike) -> Pose:
        """Return (..., stages + 2) poses: the target, a frame after each moving step, the source.

        Each of those frames lies on its joint's axis.
        """
        return Pose._unchecked(*self._frames(self._checked(q)))

    def origins(self, q: ArrayLike) -> Pose:
        """Return the origin of each of the `places` in the target, as (..., places)."""
        return self.origins_on(self.bodies(q))

    def origins_on(self, bodies: Pose) -> Pose:
        """Return `origins` from the `bodies` at the same postures."""
        body, offsets = self._origins_in_bodies
        return bodies[..., body] @ offsets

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
        return np.array(body), Pose.concatenate(offsets)

    def jacobian(self, q: ArrayLike, point_m: ArrayLike = (0, 0, 0)) -> Floats:
        """Return (..., 6, k): the velocity of a point of the source, then its turning rate.

        Both are in the target's axes.
        """
        bodies = self.bodies(q)
        return self.jacobian_on(bodies, bodies[..., -1].transform_points(point_m))

    def jacobian_on(self, bodies: Pose, point_m: Floats) -> Floats:
        """Return `jacobian` at a point (..., 3) that moves with the source, given in the target."""
        stages, joints = self._arrays, bodies[..., 1:-1]
        axes = joints.rotate_vectors(stages.axes)
        turns = axes * stages.angular[:, None]
        shifts = cross(turns, point_m[..., None, :] - joints.position_m) + (axes - turns)
        return np.asarray(np.concatenate([shifts, turns], axis=-1).swapaxes(-1, -2) @ self.drives)

    def nearest(
        self, q: Floats, goal: Pose, damping_m: float, point_m: ArrayLike = (0, 0, 0)
    ) -> Floats:
        """Return `nearest` for this chain alone."""
        return nearest(q, [Goal(self, list(range(q.shape[1])), goal, point_m)], damping_m)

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

    def _frames(self, q: Floats) -> tuple[Floats, Floats]:
        """Return the positions and quaternions of the `bodies`.

        Only the rotations need a loop, which keeps the calls to numpy few for a single posture.
        """
        batch, stages, count = q.shape[:-1], self._arrays, len(self._stages) + 2
        postures = q.reshape(math.prod(batch), q.shape[-1]).T
        travels = self.drives @ postures + stages.offsets[:, None]
        halves = travels * (stages.angular[:, None] / 2)
        # A row for each component keeps numpy's inner loops long.
        rotations = np.empty((count, 4, postures.shape[1]))
        rotations[0] = quaternion.IDENTITY[:, None]
        for i, (cos, sin) in enumerate(zip(np.cos(halves), np.sin(halves), strict=True)):
            unturned, half_turned = stages.products[i] @ rotations[i]
            rotations[i + 1] = cos * unturned + sin * half_turned
        rotations[-1] = stages.products[-1, 0] @ rotations[-2]
        turned = rotations.swapaxes(1, 2)
        positions = np.zeros((count, postures.shape[1], 3))
        positions[1:] = quaternion.rotate(turned[:-1], stages.links_m[:, None])
        for i in np.flatnonzero(~stages.angular).tolist():
            positions[i + 1] += quaternion.rotate(
                turned[i + 1], travels[i, :, None] * stages.axes[i]
            )
        for i in range(2, count):
            positions[i] += positions[i - 1]
        return (
            positions.swapaxes(0, 1).reshape(*batch, count, 3),
            turned.swapaxes(0, 1).reshape(*batch, count, 4),
        )


class Goal(NamedTuple):
    """Where a chain's source is to be."""

    chain: KinematicChain
    columns: list[int]
    """Those of its joints."""
    poses: Pose
    point_m: ArrayLike
    """The point of the source at which distances are taken."""


def nearest(q: Floats, goals: Sequence[Goal], damping_m: float) -> Floats:
    """Return (n, k) after one damped Newton step from q towards all of the goals.

    A motion that moves them by less than ``damping_m`` for each radian is hardly used.
    """
    q, scales = q.copy(), np.repeat([1.0, METRES_PER_RAD], 3)
    for block in blocks(len(q)):
        found, apart = [], []
        for chain, columns, poses, point_m in goals:
            bodies, wanted = chain.bodies(q[block][:, columns]), poses[block]
            found.append((bodies, at_m := bodies[:, -1].transform_points(point_m)))
            turn = wanted.minus(bodies[:, -1])[1]
            apart.append(np.hstack([wanted.transform_points(point_m) - at_m, turn]) * scales)
        # Row by row, so that a posture's result does not depend on the others.
        moves = np.abs(error := np.hstack(apart)).max(axis=1, keepdims=True) > _SAME_M
        if moves.any():
            J = np.zeros((*error.shape, q.shape[1]))
            for goal, own, at in zip(goals, np.split(J, len(goals), axis=1), found, strict=True):
                own[..., goal.columns] = goal.chain.jacobian_on(*at) * scales[:, None]
            q[block] += damped_step(J, error, damping_m) * moves
    return q


def damped_step(J: Floats, error: Floats, damping: float) -> Floats:
    """Return ``dq = (J^T J + damping^2 I)^-1 J^T error``, for J (..., m, k) and (..., m)."""
    J_T = np.swapaxes(J, -1, -2)
    H = J_T @ J + damping**2 * np.eye(J.shape[-1])
    return np.asarray(np.linalg.solve(H, J_T @ error[..., None])[..., 0])
