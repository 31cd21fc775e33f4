"""Joints that are not where their feedback says: by a constant, in proportion, or in waves."""

from typing import Literal

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.backlash import WIDE_GAP, Play
from nino_pose_verify.estimation.terms.term import EveryJointTerm, Flaw, JointTerm, Term
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.joint_errors import gear_shapes, harmonic_shapes


class JointZero(JointTerm):
    """What to add to the feedback of one joint, in radians or metres."""

    prior_sigma = 0.02
    resembles_frame = True

    def basis(self, model: ErrorModel) -> Floats:
        return np.ones((len(model.observations), 1))

    def overlaps(self, other: Term) -> bool:
        return other in (self, GearRatio(self.joint))

    def finding(self, model: ErrorModel) -> Finding:
        name, add = self.name(model), model.value(self)
        size = self.travel(model, add)
        said = f"The zero of the joint {name} is off: add {size} to its feedback."
        return Finding("joint_offset", said, joints={name: add})


class JointZeros(Flaw):
    """The same for every joint, as turns of the origins, so that gravity's loads follow.

    Where a fitted frame does as well, the prior leaves a value at zero.
    """

    group, names = "zeros", ("zero",)
    kind, said = "joint_offset", "Joint zeros are off"
    prior_sigma = JointZero.prior_sigma

    def on_links(self, model: ErrorModel, changes: Pose) -> Pose:
        return changes @ model.arm.chain.zeros_as_changes(model.values[self])

    def jacobian(self, model: ErrorModel) -> Floats:
        return -model.twists


class GearRatio(JointTerm):
    """``q + values[0] + values[1] q``: a joint turns further than it says, from some position."""

    size = 2
    prior_sigma = (JointZero.prior_sigma, 0.003)

    def basis(self, model: ErrorModel) -> Floats:
        return np.vander(model.feedback[:, self.joint], 2, increasing=True)

    def is_far(self, model: ErrorModel) -> bool:
        # A joint that is read the wrong way round has -2, and one read in degrees nearly -1.
        return bool(model.values[self][1] < -0.9)

    def look_alikes(self, model: ErrorModel) -> dict[Term, Floats]:
        # A wide gap shortens a joint's swings, much as a lower gear ratio does.
        return {Play(self.joint): np.array([WIDE_GAP])}

    def finding(self, model: ErrorModel) -> Finding:
        name, more = self.name(model), float(model.values[self][1])
        said = f"The joint {name} moves {abs(more):.2%} {'further' if more > 0 else 'less far'} "
        return Finding("gear_ratio", f"{said}than its feedback says.", joints={name: more})


class GearRatios(EveryJointTerm):
    """``q (1 + values)`` for every joint."""

    group, names = "gear_ratio", ("gear ratio",)
    prior_sigma = GearRatio.prior_sigma[1]
    prior = Term.prior
    kind, said = "gear_ratio", "Joints move further, or less far, than their feedback says"

    def basis(self, model: ErrorModel) -> Floats:
        return gear_shapes(model.arm.chain, model.feedback, model.arm.middle)

    def unit(self, joint: Joint) -> Literal["ratio"]:
        return "ratio"


class Harmonics(EveryJointTerm):
    """The sines and cosines of q and 2 q that an eccentric or tilted encoder adds, in radians."""

    group, names = "harmonics", ("sin q", "sin 2q", "cos q", "cos 2q")
    prior_sigma = 0.001
    kind, said = "encoder_harmonics", "Encoders are off in waves, as eccentric ones are"

    def basis(self, model: ErrorModel) -> Floats:
        return harmonic_shapes(model.arm.chain, model.feedback)
