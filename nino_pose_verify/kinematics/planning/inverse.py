"""The joints that a plan may move, and damped differential inverse kinematics for them."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence

import numpy as np

from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.geometry.arrays import Bools, Floats, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.kinematics.chain import KinematicChain, damped_step
from nino_pose_verify.kinematics.planning.clearance import BlockedError, Clearance
from nino_pose_verify.kinematics.planning.trajectory import limits

_WAYPOINTS = 41
_STEPS, _REFINEMENTS = 15, 10
#: Far shorter than a link, so that it acts only near a singularity.
_DAMPING_M = 2e-3
#: Finer than a servo arm moves.
_REACHED_M = 1e-4
#: A joint that moves further between two waypoints has flipped through a singularity.
_LARGEST_STEP = 0.15


class PlannedArm:
    """Some joints of a chain from W to the gripper, and the tool centre T that they carry.

    The chain's other joints stay at their values in ``still``, or as near 0 as their limits allow.
    Without a ``clearance`` nothing is in the way, which suits only a simulated robot.
    """

    def __init__(
        self,
        chain: KinematicChain,
        joint_names: Sequence[str],
        X_GT: Pose | None = None,
        still: Mapping[str, float] | None = None,
        clearance: Clearance | None = None,
    ) -> None:
        self.joint_names = tuple(dict.fromkeys(joint_names))
        for name in self.joint_names:
            if name not in chain.joint_names:
                raise InputError(
                    f"{name!r} is no joint between {chain.target!r} and {chain.source!r}"
                    f"{did_you_mean(name, chain.joint_names)}. "
                    f"Choose from {listing(chain.joint_names, 30)}."
                )
        self._chain, self._X_GT, self._clearance = chain, X_GT or Pose(), clearance
        self._columns = [chain.joint_names.index(name) for name in self.joint_names]
        self.joints = [chain.joints[column] for column in self._columns]
        self.lower, self.upper = limits(self.joints)
        for joint in self.joints:
            if not joint.lower < joint.upper:
                raise InputError(
                    f"the model gives {joint.name!r} no room to move. Correct its <limit> tag, "
                    "or that of a joint that mimics it, or leave the joint out."
                )
        rest = zip(chain.joint_names, np.clip(0.0, *limits(chain.joints)), strict=True)
        self._posture = np.array([(still or {}).get(name, value) for name, value in rest])

    def whole(self, q: Floats) -> Floats:
        """Return the positions of all the chain's joints, in the chain's order."""
        whole = np.tile(self._posture, (*q.shape[:-1], 1))
        whole[..., self._columns] = q
        return whole

    def is_clear(self, q: Floats) -> Bools:
        """Return which of the postures (..., k) keep clear."""
        if not self._clearance:
            return np.ones(q.shape[:-1], dtype=bool)
        whole = self.whole(q).reshape(-1, len(self._posture))
        return self._clearance.at(whole).reshape(q.shape[:-1])

    def blocked_on(self, path: Floats) -> Floats:
        """Return some postures that are not clear, if any, on straight moves through (n, k)."""
        if not self._clearance:
            return path[:0]
        return self._clearance.blocked_on(self.whole(path))[:, self._columns]

    def can_follow(self, path: Floats) -> bool:
        """Return whether straight moves in joint space through postures (n, k) keep clear."""
        return not len(self.blocked_on(path))

    def allowing(self, q: Floats, what: str, remedy: str) -> PlannedArm:
        """Return the arm with `Clearance.allowing` some postures (n, k)."""
        return self._keeping(
            self._clearance and self._clearance.allowing(self.whole(q), what, remedy)
        )

    def eased(self) -> PlannedArm:
        """Return the arm with its `Clearance.eased`."""
        return self._keeping(self._clearance and self._clearance.eased())

    def leaving(self, q: Floats) -> PlannedArm:
        """Return the arm with `Clearance.leaving` a posture."""
        return self._keeping(self._clearance and self._clearance.leaving(self.whole(q)))

    def refusal(self, q: Floats, problem: str, remedy: str) -> BlockedError:
        """Return an error that names what is in the way of most of the postures (n, k)."""
        assert self._clearance
        return self._clearance.refusal(self.whole(q), problem, remedy)

    def pose(self, q: Floats) -> Pose:
        """Return X_WT."""
        return self._chain.forward(self.whole(q)) @ self._X_GT

    def gripper_axes(self, q: Floats) -> Floats:
        """Return the gripper's x, y and z axes in W, as rows."""
        return self._chain.forward(self.whole(q)).rotate_vectors(np.eye(3))

    def jacobian(self, q: Floats) -> Floats:
        """Return (..., 6, k): the linear and angular velocity of T in W's axes."""
        return self._chain.jacobian(self.whole(q), self._X_GT.position_m)[..., self._columns]

    def line(self, q_from: Floats, X_WT: Pose, turn_axes: Floats) -> Floats | None:
        """Return evenly spaced postures on a straight line and slerp to ``X_WT``, if it is reached.

        Orientation is held only about the rows of ``turn_axes``, which may be none. Each waypoint
        is tracked from ``q_from`` by `damped_step`, within the limits.
        """
        X_from, fractions = self.pose(q_from), np.linspace(0, 1, _WAYPOINTS)
        task = np.zeros((3 + len(turn_axes), 6))
        task[:3, :3], task[3:, 3:] = np.eye(3), METRES_PER_RAD * turn_axes
        q = np.tile(q_from, (_WAYPOINTS, 1))
        # Tracking is lost once it trails by several steps.
        lost_m = 3 * norm(task @ _error(X_from, X_WT)) / _STEPS + _REACHED_M
        for step in range(1, _STEPS + _REFINEMENTS + 1):
            goal = X_from.slerp(X_WT, fractions * min(step / _STEPS, 1))
            error = _error(self.pose(q), goal) @ task.T
            if not _REACHED_M / 1000 < norm(error).max() < lost_m:
                break
            dq = damped_step(task @ self.jacobian(q), error, _DAMPING_M)
            q = np.clip(q + dq, self.lower, self.upper)
        error = _error(self.pose(q), X_from.slerp(X_WT, fractions)) @ task.T
        reached = norm(error).max() < _REACHED_M
        return q if reached and np.abs(np.diff(q, axis=0)).max() < _LARGEST_STEP else None

    def _keeping(self, clearance: Clearance | None) -> PlannedArm:
        other = copy.copy(self)
        other._clearance = clearance
        return other


def _error(X: Pose, goal: Pose) -> Floats:
    return np.concatenate(list(goal.minus(X)), axis=-1)
