"""The one error model. With the terms at their true values,

    X_WM @ X_MB(t + delay) @ X_BG  =  FK(q + joint terms; link terms)  + noise

Residuals are taken at the marker, where mocap's noise in position and in orientation are separate.
Arrays whose first axis is (1 or 2) hold metres, and then radians if mocap has orientation.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeVar

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.motion import spread
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, norm, percentile
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import Brackets, PoseTimeline, identities, interpolate
from nino_pose_verify.geometry.twists import carried
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.loads import Loads

if TYPE_CHECKING:
    from nino_pose_verify.estimation.terms import Term

Part = Literal[
    "clock", "coverage", "origin", "marker", "lens", "mount", "links", "joints", "gripper"
]
Model = TypeVar("Model", bound="ErrorModel")
_Value = TypeVar("_Value")
_OF_THE_ROBOT: tuple[Part, ...] = ("links", "joints", "gripper")

#: A fit is poor if it leaves this share of the motion's spread, and more than the floor. The real
#: robots of docs/figures.md leave less, and a wrong unit or order leaves far more.
#: A camera's orientations are noisier than its positions.
_POOR_SHARE, _POOR_FLOOR = np.array([0.15, 0.3]), np.array([0.01, np.radians(2)])
#: In metres and radians: no sound robot is off by this much.
GROSS_ERROR = (0.05, np.radians(10))
#: To either side: a few periods of a usual tf.
_VELOCITY_REACH_NS = 15_000_000


@dataclass(frozen=True, eq=False)
class ErrorModel:
    """What the two sides say of a block's n observations, once each term acts at its values."""

    block: Block
    values: Mapping[Term, Floats] = field(default_factory=dict)
    """They may include terms that act on other blocks alone."""
    lead: ErrorModel | None = None
    """The first model of the stack, if this is a later one."""

    def value(self, term: Term) -> float:
        """Return the value of a term that has one, or 0 if it is no part of this model."""
        return float(self.values[term][0]) if term in self.values else 0.0

    def having(self: Model, values: Mapping[Term, Floats]) -> Model:
        """Return the model with some terms added or changed."""
        return replace(self, values={**self.values, **values})

    def only(self, rows: Ints | Bools | slice) -> ErrorModel:
        """Return the model of some of the observations."""
        return ErrorModel(self.block[rows], self.values)

    def with_marker(self, X_MB: Pose) -> ErrorModel:
        """Return the model with other poses in the same mocap frames."""
        return ErrorModel(self.block.measuring(X_MB), self.values)

    @property
    def observations(self) -> Observations:
        """The block, for what is only asked of one that was recorded."""
        assert isinstance(self.block, Observations)
        return self.block

    @cached_property
    def terms(self) -> list[Term]:
        """Those that act on this block."""
        return [term for term in self.values if term.applies_to(self.block)]

    @cached_property
    def X_WM(self) -> Pose:
        """The mocap origin."""
        return self._through("origin", self.block.frames.X_WM)

    @cached_property
    def X_GB(self) -> Pose:
        """The marker body on the gripper."""
        return self._through("mount", self.block.frames.X_BG.inverse())

    @cached_property
    def X_MB(self) -> Pose:
        """What mocap measured."""
        return self._through("marker", self.block.X_MB)

    @cached_property
    def pivot_m(self) -> Floats:
        """A point in W amid the data, for an origin that may be far away to turn about."""
        return self.lead.pivot_m if self.lead else percentile(self.measured.position_m.T, 50)

    @cached_property
    def _late_s(self) -> Floats:
        return self._through("clock", np.zeros(len(self.block)))

    @cached_property
    def stamps_ns(self) -> Ints:
        """Each observation's instant on the robot's clock."""
        return self.observations.instants_ns(self._late_s)

    @property
    def offset_ns(self) -> int:
        """The first mocap stamp minus the robot's stamp for the same instant."""
        return int(self.observations.marker.stamps_ns[0] - self.stamps_ns[0])

    @cached_property
    def _located(self) -> tuple[Brackets, Bools]:
        return self.block.locate(self._late_s)

    @property
    def where(self) -> Brackets:
        """Where the observations fall among the gripper's poses."""
        return self._located[0]

    @cached_property
    def known(self) -> Bools:
        """At which observations the robot's pose is known. The others have no weight."""
        return self._through("coverage", self._located[1])

    @property
    def arm(self) -> Arm:
        """The arm, for terms that are only offered where there is one."""
        assert self.block.arm
        return self.block.arm

    @cached_property
    def chain(self) -> KinematicChain:
        """The true chain."""
        given = self.arm.chain
        if not self._has("links"):
            return given
        return given.with_origins(self._through("links", identities(len(given.places))))

    @cached_property
    def feedback(self) -> Floats:
        """The reported joint positions, as (n, joints)."""
        return self.arm.at(self.where)

    @cached_property
    def whole(self) -> Floats:
        """The same with the joints of any limbs beside the arm."""
        return self.arm.whole_at(self.where) if self.arm.beside else self.feedback

    @cached_property
    def q(self) -> Floats:
        """The positions of the true chain's joints, as (n, joints)."""
        return self._through("joints", self.feedback)

    @cached_property
    def _rigid(self) -> Pose:
        """X_WG from the reported poses, unless a term acts on the arm."""
        if self._has("joints") or self._has("links"):
            return self.arm.anchor_at(self.where) @ self.chain.forward(self.q)
        return interpolate(self.block.X_WG, self.where)

    @cached_property
    def X_WG(self) -> Pose:
        """The gripper."""
        return self._through("gripper", self._rigid)

    @cached_property
    def rigid_X_WB(self) -> Pose:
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
        return _difference(self.measured, self.predicted, self.block.has_orientation)

    @cached_property
    def frames(self) -> Frames:
        """The frames, with the terms applied."""
        lens = self._through("lens", self.block.frames.lens)
        return replace(self.block.frames, X_WM=self.X_WM, X_BG=self.X_GB.inverse(), lens=lens)

    @property
    def timed_frames(self) -> Frames:
        """The same with the time offset, for a verification to compare under."""
        return replace(self.frames, offset_ns=self.offset_ns)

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
        return _difference(self.at_tool[0], X_WG @ self.frames.X_GP, self.block.has_orientation)

    @cached_property
    def velocity(self) -> Floats:
        """The marker's linear and angular velocity in W, as (2, n, 3).

        The difference reaches past the poses that X_WG is interpolated from, so that it does not
        share their noise.
        """
        known_ns = self.observations.robot.stamps_ns
        first = np.searchsorted(known_ns, self.stamps_ns - _VELOCITY_REACH_NS) - 2
        last = np.searchsorted(known_ns, self.stamps_ns + _VELOCITY_REACH_NS) + 1
        ends = np.clip(np.append(first, last), 0, len(known_ns) - 1)
        X_WB, count = self.gripper_at(ends) @ self.X_GB, len(first)
        span_s = np.maximum(known_ns[ends[count:]] - known_ns[ends[:count]], 1) / NS_PER_S
        return np.asarray(X_WB[count:].minus(X_WB[:count]) / span_s[:, None])

    def gripper_at(self, rows: Ints) -> Pose:
        """Return `X_WG` at some of the robot's own stamps, in place of the observations'."""
        given = self.observations
        values = {t: v for t, v in self.values.items() if any(map(t.acts_on, _OF_THE_ROBOT))}
        if not values:
            return given.X_WG[rows]
        stamps_ns = given.robot.stamps_ns[rows] + given.offset_ns
        there = replace(given, marker=PoseTimeline(stamps_ns, given.X_WG[rows]), covariance=None)
        return ErrorModel(there, values).X_WG

    @cached_property
    def twists(self) -> Floats:
        """The marker's velocity in W for a unit speed of each joint, as (2, n, 3, joints)."""
        R_WA = quaternion.to_matrix(self.arm.anchor_at(self.where).quaternion_xyzw)
        J = self.chain.jacobian(self.q)
        at_gripper = np.stack([R_WA @ J[:, :3], R_WA @ J[:, 3:]])
        return carried(at_gripper, self.rigid_X_WB.position_m - self._rigid.position_m)

    @cached_property
    def origins(self) -> Pose:
        """The chain's origins in W, as (n, places)."""
        X_WA = self.arm.anchor_at(self.where)
        return (X_WA[:, None] if X_WA.shape else X_WA) @ self.chain.origins(self.q)

    @cached_property
    def origin_axes(self) -> Floats:
        """Their rotation matrices, as (n, places, 3, 3)."""
        return quaternion.to_matrix(self.origins.quaternion_xyzw)

    @cached_property
    def loads(self) -> Loads:
        """What gravity does to each joint, by the joints' feedback."""
        loads, counts = self.arm.limbs.loads(self.arm.limb, self.chain, self.whole), self.arm.loaded
        return Loads(loads.torques * counts.torques, loads.bending * counts.bending)

    def misfit(self, percentile: float = 50) -> Floats:
        """Return a percentile of the residuals' lengths, as (1 or 2,)."""
        known = [self.known] * len(self.residuals)
        return misfit(self.residuals, known, self.block.noise_floor, percentile)

    def is_poor(self, allowance: float = 1.0) -> bool:
        """Return whether the residuals are too much of the motion to be a robot's errors."""
        limits = np.maximum(_POOR_SHARE * np.array(spread(self.X_WG[self.known], 75)), _POOR_FLOOR)
        return bool(np.any(self.misfit(75) > allowance * limits[: len(self.residuals)]))

    def _has(self, part: Part) -> bool:
        return any(term.acts_on(part) for term in self.terms)

    def _through(self, part: Part, value: _Value) -> _Value:
        for term in self.terms:
            if term.acts_on(part):
                value = getattr(term, f"on_{part}")(self, value)
        return value


def misfit(residuals: Floats, known: Iterable[Bools], floor: Floats, percent: float = 50) -> Floats:
    """Return a percentile (1 or 2,) of the lengths of the known residuals, but at least a floor."""
    pairs = zip(norm(residuals), known, strict=True)
    sizes = [percentile(lengths[rows], percent) for lengths, rows in pairs]
    return np.asarray(np.maximum(sizes, floor[: len(sizes)]))


def _difference(a: Pose, b: Pose, has_orientation: bool) -> Floats:
    return a.minus(b) if has_orientation else (a.position_m - b.position_m)[None]
