"""The joints behind the reported poses, where a robot model or tf bears them out."""

from __future__ import annotations

from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nino_pose_verify.geometry.arrays import Bools, Floats, shorter_way
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import Brackets, PoseTimeline, bracket, interpolate
from nino_pose_verify.geometry.units import FROM_DEGREES, TO_DEGREES
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.from_links import chain_of
from nino_pose_verify.kinematics.limbs import Limbs
from nino_pose_verify.kinematics.loads import Loads
from nino_pose_verify.pipeline.robot.joints import JointTrack
from nino_pose_verify.pipeline.robot.tf_links import Links

#: The model bears the reported poses out if it typically comes this near: about as far as
#: joint states and tf of one moving robot differ.
_AGREE_M, _AGREE_RAD = 0.003, 0.02
#: These bound the time.
_ROWS_CHECKED, _ROWS_WEIGHED = 60, 500
#: A smaller share of a joint's full load may come from a mere tilt of the model. A fit could only
#: use it with an absurd compliance.
_LEAST_LOAD = 0.02
#: The flicker of feedback lies between rounding and the 0.29 degree step of a hobby servo.
_FLICKER_BOUNDS = (1e-5, 5e-3)


class Beside(NamedTuple):
    """Chains that share joints, of which an arm is one."""

    chains: tuple[KinematicChain, ...]
    own: int
    q: Floats
    """The positions of all their joints at the arm's rows, in the order of `Limbs`."""


@dataclass(frozen=True, eq=False)
class Arm:
    """``X_WG = X_WA @ FK(q)`` at each reported pose, for the chain's anchor A."""

    chain: KinematicChain
    q: Floats
    """(rows, joints), in radians and metres."""
    X_WA: Pose
    """One pose, or one for each row."""
    misread_by: float = 1.0
    """The factor that the joint angles needed before they gave the reported poses."""
    found_down: tuple[float, ...] | None = None
    """Gravity's direction in A, if a fit has shown that it is not as `down` would have it."""
    beside: Beside | None = None
    """The robot's other limbs, if any share a joint with this one."""
    cache: dict[object, Floats] = field(default_factory=dict, init=False)
    """For what terms work out from the whole history of ``q``."""

    @classmethod
    def of(
        cls, feedback: JointTrack | None, robot: PoseTimeline
    ) -> tuple[Arm | None, PoseTimeline]:
        """Return the arm if there is one, and the reported poses that it is known at."""
        if feedback is None or not feedback.chain.joint_names:
            return None, robot
        q = feedback.joints_at(robot.stamps_ns)
        X_WA, known = feedback.anchor_at(robot.stamps_ns)
        known = known & np.isfinite(q).all(axis=1)
        if 2 * known.sum() <= len(robot) + 1:
            return None, robot
        given = cls(feedback.chain, q[known], X_WA[known] if X_WA.shape else X_WA)
        rows = slice(None, None, 1 + len(given.q) // _ROWS_CHECKED)
        reported = robot.poses[known][rows]
        for factor in (1.0, FROM_DEGREES, TO_DEGREES):
            arm = replace(given.reread(factor), misread_by=factor)
            if _agree(arm.poses(rows), reported):
                return arm, robot[known]
        return None, robot

    @classmethod
    def of_links(cls, links: Links | None, robot: PoseTimeline) -> Arm | None:
        """Return the arm that tf's own edges show, if they give the reported poses."""
        if not links or not (found := chain_of(links.poses, links.names)):
            return None
        chain, q, X_WA = found
        arm = cls(chain, q, X_WA)
        reported, known = robot.at(links.stamps_ns)
        if not (known.any() and _agree(arm.poses()[known], reported[known])):
            return None
        where = bracket(links.stamps_ns, robot.stamps_ns)
        return cls(chain, arm.at(where), arm.anchor_at(where))

    def following(self, X_WG: Pose) -> Arm:
        """Return the arm with the nearest joint positions that give these poses at its rows.

        That is one damped Newton step, as the two differ by a step of the feedback or so.
        """
        return replace(self, q=self.chain.nearest(self.q, self.X_WA.inverse() @ X_WG, _AGREE_M))

    @cached_property
    def down(self) -> tuple[float, ...] | None:
        """Gravity's direction in A where tf places the chain, with the reference frame's z up."""
        if self.found_down or Pose() == self.X_WA:
            return self.found_down
        down = self.X_WA.inverse().rotate_vectors((0, 0, -1))
        return tuple(np.median(down.reshape(-1, 3), axis=0).tolist())

    @cached_property
    def limbs(self) -> Limbs:
        """This chain, and any beside it."""
        chains = self.beside.chains if self.beside else [self.chain]
        return Limbs(chains, self.down, self.chain.target)

    @property
    def limb(self) -> int:
        """Which of the `limbs` this one is."""
        return self.beside.own if self.beside else 0

    @cached_property
    def whole(self) -> Floats:
        """The positions of the joints of all `limbs`, as (rows, joints)."""
        return self.beside.q if self.beside else self.q

    @cached_property
    def each_limb(self) -> list[Arm]:
        """The joints of each of the `limbs` at the same rows."""
        parts = enumerate(zip(self.limbs.chains, self.limbs.columns, strict=True))
        return [
            self if i == self.limb else Arm(c, self.whole[:, at], Pose()) for i, (c, at) in parts
        ]

    @cached_property
    def loaded(self) -> Loads:
        """1 for each load that is ever of some size, and 0 for the others."""
        loads = self.limbs.loads(
            self.limb, self.chain, self.whole[:: 1 + len(self.q) // _ROWS_WEIGHED]
        )
        return Loads(*(1.0 * (np.abs(each).max(axis=0) > _LEAST_LOAD) for each in astuple(loads)))

    @cached_property
    def flicker(self) -> Floats:
        """How far each joint's feedback can go back without the joint having reversed."""
        steps = np.abs(np.diff(self.q[:2000], 4, axis=0))
        usual = np.percentile(steps, 80, axis=0) if len(steps) else np.zeros(self.q.shape[1])
        return np.asarray(np.clip(usual, *_FLICKER_BOUNDS))

    def reread(self, angle_factor: float) -> Arm:
        """Return the arm with its angles in another unit."""
        return replace(self, q=self.q * np.where(self.chain.angular, angle_factor, 1.0))

    def poses(self, rows: slice = slice(None)) -> Pose:
        """Return X_WG as calculated."""
        X_WA = self.X_WA[rows] if self.X_WA.shape else self.X_WA
        return X_WA @ self.chain.forward(self.q[rows])

    def at(self, where: Brackets) -> Floats:
        """Return q between rows."""
        return joints_between(self.q, self.chain.angular, where)

    def whole_at(self, where: Brackets) -> Floats:
        """Return `whole` between rows."""
        return joints_between(self.whole, np.array([j.angular for j in self.limbs.joints]), where)

    def anchor_at(self, where: Brackets) -> Pose:
        """Return X_WA between rows."""
        return interpolate(self.X_WA, where) if self.X_WA.shape else self.X_WA


def joints_between(q: Floats, angular: Bools, where: Brackets) -> Floats:
    """Interpolate the rows of q (rows, joints). An angle may wrap from one row to the next."""
    step = shorter_way(q[where.after] - q[where.before], angular)
    return np.asarray(q[where.before] + where.fraction[:, None] * step)


def _agree(calculated: Pose, reported: Pose) -> bool:
    apart = np.median([calculated.distance_m(reported), calculated.angle_rad(reported)], axis=1)
    return bool(np.all(apart < (_AGREE_M, _AGREE_RAD)))
