"""The joint positions at which a robot's model comes nearest to the true robot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, fields, replace

import numpy as np

from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics import joint_errors
from nino_pose_verify.kinematics.chain import Goal, KinematicChain, nearest
from nino_pose_verify.kinematics.corrections import (
    END_SHARE,
    Corrections,
    JointCorrection,
    OriginCorrection,
    same_posture,
)
from nino_pose_verify.kinematics.joint import like_angle
from nino_pose_verify.kinematics.limbs import Limbs, that_share
from nino_pose_verify.kinematics.model import RobotModel

#: Near a singular posture, a millimetre then costs a joint at most 0.05 rad in each step.
_DAMPING_M, _STEPS = 0.01, 2
#: Beyond a range the plainer model takes over within this angle, so that no pose jumps.
_FADE_RAD = np.radians(15)


class CorrectedRobot:
    """A model's chains with their corrections. Feedback is (n, joints), in rad and m."""

    def __init__(self, chains: Sequence[KinematicChain], corrections: Corrections) -> None:
        self.limbs = limbs = Limbs(chains, corrections.down, corrections.from_link)
        self._mixing = corrections.mixing
        self._parts = [_Limb(limbs, i, each) for i, each in enumerate(corrections.each)]
        self._flicker = self._joined([part.values["reversal"].T for part in self._parts])[0]
        self.forget_moves()

    @classmethod
    def parts_of(cls, model: RobotModel, corrections: Corrections) -> list[CorrectedRobot]:
        """Return a robot for each group of chains that needs no joint of the others."""
        each = corrections.each
        chains = [model.chain(one.from_link, one.to_link) for one in each]
        return [
            cls([chains[i] for i in group], Corrections.of([each[i] for i in group]))
            for group in that_share(chains)
        ]

    def unproven(self, feedback: Floats) -> Floats:
        """Return how far each position is outside its range, or 0 where the proof reaches."""
        q = self._mixing.true(self.limbs.joint_names, feedback)
        return self._joined([part.unproven(q[:, part.columns]) for part in self._parts])

    def forget_moves(self) -> None:
        """Start `follow` anew, as when time has run backwards."""
        self._left = np.array(joint_errors.ANYWHERE)

    def follow(self, feedback: Floats) -> Floats:
        """Return `joints` for the next rows of a motion, which may be cut into any batches."""
        q = self._mixing.true(self.limbs.joint_names, feedback)
        sides, self._left = joint_errors.play(q, self._flicker, self._left)
        return self.joints(feedback, np.where(np.isnan(sides), 0.0, sides))

    def joints(self, feedback: Floats, sides: Floats | None = None) -> Floats:
        """Return the positions at which the model's chains come nearest to the true poses.

        ``sides`` is where the last moves left each joint in its gap: by default in the middle.
        """
        own, poses = zip(
            *(self.true(feedback, sides, i) for i in range(len(self._parts))), strict=True
        )
        goals = [
            Goal(part.chain, part.columns, pose, part.point_m)
            for part, pose in zip(self._parts, poses, strict=True)
        ]
        q = self._joined(own)
        for _ in range(_STEPS):
            q = nearest(q, goals, _DAMPING_M)
        return q

    def true(
        self, feedback: Floats, sides: Floats | None = None, limb: int = 0
    ) -> tuple[Floats, Pose]:
        """Return the true positions of one limb's joints, and the true pose of its end."""
        q = self._mixing.true(self.limbs.joint_names, feedback)
        return self._parts[limb].true(q, 0 * q if sides is None else sides)

    def _joined(self, each: Sequence[Floats]) -> Floats:
        """Return (n, joints) from that of each limb."""
        whole = np.empty((len(each[0]), len(self.limbs.joints)))
        for columns, own in zip(self.limbs.columns[::-1], each[::-1], strict=True):
            whole[:, columns] = own
        return whole


class _Limb:
    def __init__(self, limbs: Limbs, index: int, corrections: Corrections) -> None:
        self._limbs, self._index, self.columns = limbs, index, limbs.columns[index]
        self.chain, self.point_m = (chain := limbs.chains[index]), corrections.point_m
        joints = [corrections.joints.get(name, JointCorrection()) for name in chain.joint_names]
        self.values = {
            each.name: np.array([np.ravel(getattr(joint, each.name)) for joint in joints])
            for each in fields(JointCorrection)
            if each.name != "range"
        }
        self._ranges = np.reshape([j.range or (-np.inf, np.inf) for j in joints], (-1, 2)).T
        self._reach = np.maximum(END_SHARE * np.ptp(self._ranges, axis=0), same_posture(chain))
        origins = [corrections.origins.get(s.joint.name, OriginCorrection()) for s in chain.places]
        shift_m, turn_rad, self._flex_rad = np.swapaxes([astuple(each) for each in origins], 0, 1)
        self._true = chain.with_origins(Pose.from_rotation_vector(shift_m, turn_rad))
        self._fade = np.array([like_angle(joint, _FADE_RAD) for joint in chain.joints])
        self._plainer = None
        if corrections.joints_beyond or corrections.origins_beyond:
            only = replace(
                corrections,
                joints=corrections.joints_beyond,
                origins=corrections.origins_beyond,
                joints_beyond={},
                origins_beyond={},
            )
            self._plainer = _Limb(limbs, index, only)

    def unproven(self, q: Floats) -> Floats:
        beyond = np.abs(joint_errors.beyond_ranges(self.chain, q, self._ranges))
        return np.where(beyond > self._reach, beyond, 0.0)

    def true(self, whole: Floats, sides: Floats) -> tuple[Floats, Pose]:
        beyond = joint_errors.beyond_ranges(self.chain, whole[:, self.columns], self._ranges)
        true, pose = self._own(whole, beyond, sides[:, self.columns])
        if self._plainer is None or not beyond.any():
            return true, pose
        share = np.minimum(np.max(np.abs(beyond) / self._fade, axis=-1), 1)
        other, other_pose = self._plainer.true(whole, sides)
        return true + share[:, None] * (other - true), pose.slerp(other_pose, share)

    def _own(self, whole: Floats, beyond: Floats, sides: Floats) -> tuple[Floats, Pose]:
        chain, q = self._true, whole[:, self.columns]
        loads, held = self._limbs.loads(self._index, chain, whole), q - beyond
        shapes = {
            "compliance": loads.torques[..., None],
            "backlash": joint_errors.gap_shapes(loads.torques, sides),
            "gear_ratio": joint_errors.gear_shapes(chain, held, self.values["gear_middle"][:, 0]),
            "harmonics": joint_errors.harmonic_shapes(chain, held),
        }
        q = q + sum((shape * self.values[name]).sum(axis=-1) for name, shape in shapes.items())
        bodies, turns_rad = chain.bodies(q), loads.bending * self._flex_rad
        return q, joint_errors.bent(chain, bodies[:, -1], chain.origins_on(bodies), turns_rad)
