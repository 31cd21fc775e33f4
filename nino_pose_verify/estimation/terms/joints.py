"""Joints that are not where their feedback says: by a constant, in proportion, or in waves."""

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.backlash import WIDE_GAP, Play
from nino_pose_verify.estimation.terms.term import EveryJointTerm, JointTerm, Term
from nino_pose_verify.geometry.arrays import Floats, shorter_way
from nino_pose_verify.geometry.pose import METRES_PER_RAD

_JOINTS_NAMED = 3


class JointZero(JointTerm):
    """What to add to the feedback of one joint, in radians or metres."""

    prior_sigma = 0.02
    resembles_frame = True

    def basis(self, model: ErrorModel) -> Floats:
        return np.ones((len(model.observations), 1))

    def overlaps(self, other: Term) -> bool:
        return other in (self, GearRatio(self.joint)) or type(other) is JointZeros

    def finding(self, model: ErrorModel) -> Finding:
        name, add = self.name(model), model.value(self)
        size = self.travel(model, add)
        said = f"The zero of the joint {name} is off: add {size} to its feedback."
        return Finding("joint_offset", said, joints={name: add})


class JointZeros(EveryJointTerm):
    """The same for every joint. Where a fitted frame does as well, the prior leaves it at zero."""

    prior_sigma = JointZero.prior_sigma
    # Any wider, and a joint that hardly moves takes a large zero by chance, as TALOS's torso does.
    fault_scale = 3.0
    is_named = True

    def basis(self, model: ErrorModel) -> Floats:
        return np.ones((1, 1, 1))

    def finding(self, model: ErrorModel) -> Finding:
        ranked = sorted(enumerate(model.values[self].tolist()), key=lambda each: -abs(each[1]))
        adds = {JointZero(j): add for j, add in ranked if abs(add) >= abs(ranked[0][1]) / 100}
        each = [f"{zero.travel(model, add)} to {zero.name(model)}" for zero, add in adds.items()]
        rest = ", and less to the others" * (len(each) > _JOINTS_NAMED)
        largest = ", ".join(each[:_JOINTS_NAMED])
        said = f"The zeros of several joints are off: in the feedback, add {largest}{rest}."
        return Finding("joint_offset", said, joints={z.name(model): v for z, v in adds.items()})


class GearRatio(JointTerm):
    """``q + values[0] + values[1] q``: a joint turns further than it says, from some position."""

    size = 2
    prior_sigma = (JointZero.prior_sigma, 0.003)
    is_named = False

    def basis(self, model: ErrorModel) -> Floats:
        return np.vander(model.arm.at(model.where)[:, self.joint], 2, increasing=True)

    def is_far(self, model: ErrorModel) -> bool:
        # A joint that is read the wrong way round has -2, and one read in degrees nearly -1.
        return bool(model.values[self][1] < -0.9)

    def look_alikes(self, model: ErrorModel) -> dict[Term, Floats]:
        # A wide gap shortens a joint's swings, much as a lower gear ratio does.
        return {Play(self.joint): np.array([WIDE_GAP])}

    def finding(self, model: ErrorModel) -> Finding:
        said = f"the joint {self.name(model)} had another gear ratio than its feedback assumes"
        return Finding("unexplained", said)


class GearRatios(EveryJointTerm):
    """``q (1 + values)`` for every joint, with q counted from the middle of the recording's."""

    prior_sigma = GearRatio.prior_sigma[1]
    as_if = "the joints had other gear ratios than their feedback assumes"

    def basis(self, model: ErrorModel) -> Floats:
        arm = model.arm
        if self not in arm.cache:
            arm.cache[self] = np.median(arm.q, axis=0)
        travel = shorter_way(arm.at(model.where) - arm.cache[self], arm.chain.angular)
        return (travel / np.where(arm.chain.angular, 1.0, METRES_PER_RAD))[..., None]


class Harmonics(EveryJointTerm):
    """The sines and cosines of q and 2 q that an eccentric or tilted encoder adds, in radians."""

    shapes = 4
    prior_sigma = 0.001
    as_if = "the joints' encoders were eccentric"

    def basis(self, model: ErrorModel) -> Floats:
        angles = model.arm.at(model.where)[..., None] * (1, 2)
        waves = np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)
        return np.asarray(waves * model.arm.chain.angular[:, None])
