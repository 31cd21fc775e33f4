"""The one error model. With the terms at their true values,

    X_WM @ X_MB(t + delay) @ X_BG  =  FK(q + joint terms; link terms)  + noise

Residuals are taken at the marker, where mocap's noise in position and in orientation are separate.
Arrays whose first axis is (1 or 2) hold metres, and then radians if mocap has orientation.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeVar

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.motion import spread
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import Brackets, PoseTimeline, bracket, interpolate
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.loads import Loads

if TYPE_CHECKING:
    from nino_pose_verify.estimation.terms import Term

Part = Literal["clock", "coverage", "origin", "marker", "mount", "links", "joints", "gripper"]
Model = TypeVar("Model", bound="ErrorModel")
_Value = TypeVar("_Value")

#: A fit is poor if it leaves this share of the motion's spread, and more than the floor. The real
#: robots of docs/calibration.md leave less, and a wrong unit or order leaves far more.
_POOR_SHARE, _POOR_FLOOR = 0.15, np.array([0.01, np.radians(2)])
_VELOCITY_REACH_NS = 15_000_000


@dataclass(frozen=True, eq=False)
class ErrorModel:
    """What the two sides say of n observations, once each term is applied at its values."""

    observations: Observations
    values: Mapping[Term, Floats] = field(default_factory=dict)

    def value(self, term: Term) -> float:
        """Return the value of a term that has one, or 0 if it is no part of this model."""
        return float(self.values[term][0]) if term in self.values else 0.0

    def having(self: Model, values: Mapping[Term, Floats]) -> Model:
        """Return the model with some terms added or changed."""
        return replace(self, values={**self.values, **values})

    def only(self, rows: Ints | Bools | slice) -> ErrorModel:
        """Return the model of some of the observations."""
        return ErrorModel(self.observations[rows], self.values)

    def with_marker(self, X_MB: Pose) -> ErrorModel:
        """Return the model with other poses in the same mocap frames."""
        marker = PoseTimeline(self.observations.marker.stamps_ns, X_MB)
        return ErrorModel(replace(self.observations, marker=marker), self.values)

    @cached_property
    def X_WM(self) -> Pose:
        """The mocap origin."""
        return self._through("origin", self.observations.frames.X_WM)

    @cached_property
    def X_GB(self) -> Pose:
        """The marker body on the gripper."""
        return self._through("mount", self.observations.frames.X_BG.inverse())

    @cached_property
    def X_MB(self) -> Pose:
        """What mocap measured."""
        return self._through("marker", self.observations.marker.poses)

    @cached_property
    def stamps_ns(self) -> Ints:
        """Each observation's instant on the robot's clock."""
        late_s = self._through("clock", np.zeros(len(self.observations)))
        return self.observations.stamps_ns - np.round(late_s * NS_PER_S).astype(np.int64)

    @property
    def offset_ns(self) -> int:
        """The first mocap stamp minus the robot's stamp for the same instant."""
        return int(self.observations.marker.stamps_ns[0] - self.stamps_ns[0])

    @cached_property
    def where(self) -> Brackets:
        """Where the instants fall among the robot's stamps."""
        return bracket(self.observations.robot.stamps_ns, self.stamps_ns)

    @cached_property
    def known(self) -> Bools:
        """At which observations the robot's pose is known. The others have no weight."""
        return self._through("coverage", self.where.covered(self.observations.max_gap_ns))

    @property
    def arm(self) -> Arm:
        """The arm, for terms that are only offered where there is one."""
        assert self.observations.arm
        return self.observations.arm

    @cached_property
    def changes(self) -> Pose:
        """From each of the model's origins to the true one, as (places,)."""
        return self._through("links", Pose(np.zeros((len(self.arm.chain.places), 3))))

    @cached_property
    def chain(self) -> KinematicChain:
        """The true chain."""
        return self.arm.chain.with_origins(self.changes) if self._has("links") else self.arm.chain

    @cached_property
    def feedback(self) -> Floats:
        """The reported joint positions, as (n, joints)."""
        return self.arm.at(self.where)

    @cached_property
    def q(self) -> Floats:
        """The positions of the true chain's joints, as (n, joints)."""
        return self._through("joints", self.feedback)

    @cached_property
    def _rigid(self) -> Pose:
        """X_WG from the reported poses, unless a term acts on the arm."""
        if self._has("joints") or self._has("links"):
            return self.arm.anchor_at(self.where) @ self.chain.forward(self.q)
        return interpolate(self.observations.robot.poses, self.where)

    @cached_property
    def X_WG(self) -> Pose:
        """The gripper."""
        return self._through("gripper", self._rigid)

    @cached_property
    def unbent(self) -> Pose:
        """X_WB before terms act on the gripper itself.

        Jacobians are taken here, where the arm's frames agree with each other. Else a fit would
        take their small differences for a way to tell a link from the marker's mount.
        """
        return self._rigid @ self.X_GB

    @cached_property
    def measured(self) -> Pose:
        """X_WB by mocap."""
        return self.X_WM @ self.X_MB

    @cached_property
    def predicted(self) -> Pose:
        """X_WB by the robot."""
        return self.X_WG @ self.X_GB

    @cached_property
    def residuals(self) -> Floats:
        """Measured minus predicted in W, as (1 or 2, n, 3)."""
        return _difference(self.measured, self.predicted, self.observations.has_orientation)

    @cached_property
    def frames(self) -> Frames:
        """The frames, with the terms applied."""
        return replace(self.observations.frames, X_WM=self.X_WM, X_BG=self.X_GB.inverse())

    @cached_property
    def at_tool(self) -> tuple[Pose, Pose]:
        """The tool centre in W, or a lone marker: as measured, and as predicted."""
        return self.frames.measured(self.X_MB), self.X_WG @ self.frames.X_GP

    @cached_property
    def errors(self) -> Floats:
        """A verification's errors, as (1 or 2, n)."""
        return norm(self.error_vectors(self.X_WG))

    def error_vectors(self, X_WG: Pose) -> Floats:
        """Return measured minus reported at the tool centre (1 or 2, n, 3), for any such poses."""
        has_orientation = self.observations.has_orientation
        return _difference(self.at_tool[0], X_WG @ self.frames.X_GP, has_orientation)

    @cached_property
    def velocity(self) -> Floats:
        """The marker's linear and angular velocity in W, as (2, n, 3).

        The difference reaches past the poses that X_WG is interpolated from, so that it does not
        share their noise.
        """
        given, known_ns = self.observations, self.observations.robot.stamps_ns
        first = np.searchsorted(known_ns, self.stamps_ns - _VELOCITY_REACH_NS) - 2
        last = np.searchsorted(known_ns, self.stamps_ns + _VELOCITY_REACH_NS) + 1
        ends_ns = known_ns.take([first, last], mode="clip")
        values = {term: v for term, v in self.values.items() if not term.acts_on("clock")}
        ends = (PoseTimeline(ns + given.frames.offset_ns, self.X_MB) for ns in ends_ns)
        before, after = (ErrorModel(replace(given, marker=at), values).predicted for at in ends)
        span_s = np.maximum(ends_ns[1] - ends_ns[0], 1) / NS_PER_S
        return np.asarray(after.minus(before) / span_s[:, None])

    @cached_property
    def twists(self) -> Floats:
        """The marker's velocity in W for a unit speed of each joint, as (2, n, 3, joints)."""
        R_WA = quaternion.to_matrix(self.arm.anchor_at(self.where).quaternion_xyzw)
        J = self.chain.jacobian(self.q)
        at_gripper = np.stack([R_WA @ J[:, :3], R_WA @ J[:, 3:]])
        return carried(at_gripper, self.unbent.position_m - self._rigid.position_m)

    @cached_property
    def origins(self) -> Pose:
        """The chain's origins in W, as (n, places)."""
        X_WA = self.arm.anchor_at(self.where)
        return (X_WA[:, None] if X_WA.shape else X_WA) @ self.chain.origins(self.q)

    @cached_property
    def loads(self) -> Loads:
        """What gravity does to each joint, by the joints' feedback."""
        loads, felt = self.arm.weight.on(self.chain, self.feedback), self.arm.felt
        return Loads(loads.torques * felt.torques, loads.bending * felt.bending)

    def misfit(self, percentile: float = 50) -> Floats:
        """Return a percentile of the residuals' lengths, as (1 or 2,)."""
        lengths = np.percentile(norm(self.residuals)[:, self.known], percentile, axis=1)
        return np.asarray(np.maximum(lengths, self.observations.noise_floor[: len(lengths)]))

    def is_poor(self, allowance: float = 1.0) -> bool:
        """Return whether the residuals are too much of the motion to be a robot's errors."""
        limits = np.maximum(_POOR_SHARE * np.array(spread(self.X_WG[self.known], 75)), _POOR_FLOOR)
        return bool(np.any(self.misfit(75) > allowance * limits[: len(self.residuals)]))

    def _has(self, part: Part) -> bool:
        return any(term.acts_on(part) for term in self.values)

    def _through(self, part: Part, value: _Value) -> _Value:
        for term in self.values:
            if term.acts_on(part):
                value = getattr(term, f"on_{part}")(self, value)
        return value


def carried(twists: Floats, lever_m: Floats) -> Floats:
    """Return twists (2, n, 3, k) at points further on by (n, 3): ``(v + w x lever, w)``."""
    return np.stack([twists[0] - cross_matrix(lever_m) @ twists[1], twists[1]])


def cross_matrix(v: Floats) -> Floats:
    """Return the matrices (..., 3, 3) that take ``u`` to ``v x u``."""
    return np.asarray(np.cross(np.eye(3), v[..., None, :]))


def _difference(a: Pose, b: Pose, has_orientation: bool) -> Floats:
    return a.minus(b) if has_orientation else (a.position_m - b.position_m)[None]
