"""How an explanation's residuals change with each term that it has or could have.

Some terms are decoys: common errors of a robot for which there is no finding. They compete with
the rest, so that a frame or a joint's zero is not blamed for what it merely resembles. A decoy
is linear, and is solved for anew wherever it is needed.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from nino_pose_verify.diagnosis.hypothesis import (
    BACKLASH,
    DELAY,
    DRIFT,
    SCALE,
    TOOL,
    WORLD,
    ZERO,
    ZEROS,
    Hypothesis,
    Term,
)
from nino_pose_verify.diagnosis.scene import Scene
from nino_pose_verify.estimation.solver import cross_matrix
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain

#: The gripper hangs low by an amount that depends on where it is; joints yield to its weight.
SAG, YIELD = Term("sag"), Term("yield")
#: A joint turns further than it says, in proportion; the link after it has another length.
GAIN, LINK = "gain", "link"
DECOYS = (SAG.name, YIELD.name, GAIN, LINK)

_REACH_NS = 30_000_000
#: A joint differs from a frame if that leaves this share of its effect.
_DISTINCT = 0.02


def possible_terms(scene: Scene) -> list[Term]:
    """Return the terms that the scene has the data for."""
    terms = [WORLD, TOOL, SCALE, SAG] + [DELAY, DRIFT] * (not scene.is_posture_table)
    if scene.arm:
        joints = range(len(scene.arm.chain.joint_names))
        backlash = BACKLASH[:2] if scene.is_posture_table else BACKLASH
        terms += [Term(name, joint) for name in (ZERO, *backlash, GAIN) for joint in joints]
        terms += [ZEROS, YIELD, *(Term(LINK, joint) for joint in joints[:-1])]
    return terms


class Slopes:
    """The derivatives of one explanation's residuals, worked out as they are asked for."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        self._of, self._scene = hypothesis, hypothesis.scene
        self._measured, self._reported = hypothesis.at_marker
        self.pivot_m = np.median(self._measured.position_m, axis=0)
        """The point in W that a step of the mocap origin turns about."""

    def __call__(self, term: Term) -> Floats:
        """Return (kinds, n, 3, values of the term)."""
        return self._both_kinds(term)[: self._scene.kinds]

    @cached_property
    def velocity(self) -> Floats:
        """The marker's linear and angular velocity in W, as (2, n, 3)."""
        stamps_ns, count = self._of.stamps_ns, len(self._scene)
        around = np.append(stamps_ns - _REACH_NS, stamps_ns + _REACH_NS)
        X_WB = self._of.posture_at(around).X_WG @ self._of.X_GB
        before, after = X_WB[:count], X_WB[count:]
        turn_rad = (after @ before.inverse()).as_rotation_vector_rad()
        steps = np.stack([after.position_m - before.position_m, turn_rad])
        return steps / (2 * _REACH_NS / NS_PER_S)

    @cached_property
    def q(self) -> Floats:
        """The true joint positions."""
        return self._of.joints_at(self._of.posture.where)

    def _both_kinds(self, term: Term) -> Floats:
        if term in (WORLD, TOOL):
            return self._frame(term)
        if term == SCALE:
            return _shifts(self._of.X_WM.rotate_vectors(self._of.X_MB.position_m)[..., None])
        if term in (DELAY, DRIFT):
            share = self._scene.elapsed_s[:, None] if term == DRIFT else 1.0
            return (self.velocity * share)[..., None]
        if term == SAG:
            x, y, _ = (self._reported.position_m - self.pivot_m).T
            square = x * x + y * y
            shapes = np.stack([x**0, x, y, x * x, x * y, y * y, x * square, y * square], axis=1)
            return _shifts(np.eye(3)[2, :, None] * shapes[:, None, :])
        return self._of_joints(term)

    def _frame(self, term: Term) -> Floats:
        J = np.zeros((2, len(self._scene), 3, 6))
        if term == WORLD:
            J[0, ..., :3] = J[1, ..., 3:] = np.eye(3)
            J[0, ..., 3:] = -cross_matrix(self._measured.position_m - self.pivot_m)
        else:
            J[0, ..., :3] = J[1, ..., 3:] = -quaternion.to_matrix(self._reported.quaternion_xyzw)
        return J

    def _of_joints(self, term: Term) -> Floats:
        if term == ZEROS:
            return np.asarray(-self._twists * self._distinct_joints())
        if term == YIELD:
            return np.asarray(self._twists * self._twists[0, :, 2:, :])
        if term.name == LINK:
            return _shifts(self._link_axes(term.joint))
        column = -self._twists[..., term.joint, None]
        if term.name == GAIN:
            q = self.q[:, term.joint]
            return np.asarray(column * np.stack([q**0, q], axis=1)[:, None, :])
        if term.name in BACKLASH:
            side = self._of.side_of_gap(term, self._of.posture.where)
            if term.name == "play":
                # While the joint waits, the width of the gap only says where it was left.
                side = np.where(np.abs(side) > 0.99, side, 0.0)
            return np.asarray(column * side[:, None, None] / 2)
        return column

    @cached_property
    def _X_WA(self) -> Pose:
        assert self._scene.arm
        return self._scene.arm.anchor_at(self._of.posture.where)

    @cached_property
    def _twists(self) -> Floats:
        """The marker's velocity for each joint's, as (2, n, 3, joints)."""
        arm, posture = self._scene.arm, self._of.posture
        assert arm
        R_WA = quaternion.to_matrix(self._X_WA.quaternion_xyzw)
        J = arm.chain.jacobian(self.q)
        linear, angular = R_WA @ J[:, :3], R_WA @ J[:, 3:]
        lever = cross_matrix(self._reported.position_m - posture.X_WG.position_m)
        return np.stack([linear - lever @ angular, angular])

    def _distinct_joints(self) -> Bools:
        """Return the joints whose zeros no frame of the explanation stands for."""
        rows = self._scene.kinds * len(self._scene) * 3
        joints = self._twists[: self._scene.kinds].reshape(rows, -1)
        frames = [self(term).reshape(rows, 6) for term in (WORLD, TOOL) if term in self._of.values]
        left = joints
        if frames:
            A = np.hstack(frames)
            left = joints - A @ np.linalg.lstsq(A, joints, rcond=1e-6)[0]
        return norm(left.T) > _DISTINCT * norm(joints.T)

    def _link_axes(self, joint: int) -> Floats:
        arm = self._scene.arm
        assert arm
        chain, name = arm.chain, arm.chain.joint_names[joint]
        last = next(i for i, s in enumerate(chain.steps) if s.joint.moves and s.drive.joint == name)
        joints = dict(zip(chain.joint_names, chain.joints, strict=True))
        part = KinematicChain(chain.target, chain.steps[last].link, chain.steps[: last + 1], joints)
        X_WL = self._X_WA @ part.forward(self.q[:, : joint + 1])
        return quaternion.to_matrix(X_WL.quaternion_xyzw)


def _shifts(columns: Floats) -> Floats:
    """Return the slopes of a term that leaves the orientation as it is."""
    return np.stack([columns, np.zeros_like(columns)])
