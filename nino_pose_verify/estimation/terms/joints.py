"""Joints that are not where their feedback says: by a constant, in proportion, or in waves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.backlash import WIDE_GAP, Play
from nino_pose_verify.estimation.terms.flaw import Flaw, JointFlaw
from nino_pose_verify.estimation.terms.term import Term
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.joint_errors import gear_shapes, harmonic_shapes
from nino_pose_verify.remarks import remark
from nino_pose_verify.wording import Amount


class Zeros(Flaw):
    """What to add to each joint's feedback, in radians or metres.

    It acts as a turn of the joint's origin, so that gravity's loads follow. Where a fitted frame
    does as well, the prior leaves a value at zero.
    """

    parameter, group, names = "zero", "zeros", ("zero",)
    kind = "joint_offset"
    prior_sigma = 0.02
    tried_alone = resembles_frame = True

    def on_links(self, model: ErrorModel, changes: Pose) -> Pose:
        return changes @ model.arm.chain.zeros_as_changes(self.each(model)[:, 0])

    def chain_jacobian(self, model: ErrorModel) -> Floats:
        return -model.twists[..., None]

    def finding(self, model: ErrorModel) -> Finding:
        name = self.joints[0]
        said = remark("zero", joint=name, size=self.travel(model))
        return Finding(self.kind, said, joints={name: model.value(self)})


class ZeroDrift(JointFlaw):
    """``q + value * t``: a zero that moves evenly, in radians or metres a minute."""

    parameter, names = "zero_drift", ("drift",)
    kind = "joint_drift"
    prior_sigma = 0.02
    tried_alone = True

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        return super().candidates(block) if block.in_time else []

    def basis(self, model: ErrorModel) -> Floats:
        minutes = model.observations.elapsed_s / 60
        return np.broadcast_to(minutes[:, None, None], (*model.feedback.shape, 1))

    def finding(self, model: ErrorModel) -> Finding:
        span_s, rate = float(model.observations.elapsed_s[-1]), self.travel(model)
        size = Amount(rate.value * span_s / 60, rate.unit)
        said = remark("zero_drifts", joint=self.joints[0], size=size, span_s=span_s)
        return Finding(self.kind, said, joints={self.joints[0]: size.value})


@dataclass(frozen=True)
class GearRatios(JointFlaw):
    """``q (1 + value)``: a joint moves further than it says."""

    middles: Mapping[str, float] = field(compare=False)
    """Each joint's median position. An angle that may wrap is taken within half a turn of it."""
    parameter = group = kind = "gear_ratio"
    names = ("gear ratio",)
    prior_sigma = 0.003
    tried_alone = True

    @classmethod
    def of(cls, joints: Sequence[str], blocks: Sequence[Block]) -> Flaw:
        arms = [dict(zip(b.arm.chain.joint_names, b.arm.q.T, strict=True)) for b in blocks if b.arm]
        seen = {name: np.concatenate([q[name] for q in arms if name in q]) for name in joints}
        return cls(tuple(joints), {name: float(np.median(q)) for name, q in seen.items()})

    def basis(self, model: ErrorModel) -> Floats:
        chain = model.arm.chain
        middles = np.array([self.middles.get(name, 0.0) for name in chain.joint_names])
        return gear_shapes(chain, model.feedback, middles)

    def unit(self, joint: Joint) -> Literal["ratio"]:
        return "ratio"

    def is_far(self, model: ErrorModel) -> bool:
        # A joint that is read the wrong way round has -2, and one read in degrees nearly -1.
        return model.value(self) < -0.9

    def look_alikes(self, model: ErrorModel) -> dict[Term, Floats]:
        # A wide gap shortens a joint's swings, much as a lower gear ratio does.
        return {Play(self.joints): np.full(self.size, WIDE_GAP)}

    def finding(self, model: ErrorModel) -> Finding:
        name, more = self.joints[0], model.value(self)
        said = remark("gear_ratio", joint=name, share=abs(more), further=more > 0)
        return Finding(self.kind, said, joints={name: more})


class Harmonics(JointFlaw):
    """The sines and cosines of q and 2 q that an eccentric or tilted encoder adds, in radians."""

    parameter = group = "harmonics"
    names = "sin q", "sin 2q", "cos q", "cos 2q"
    kind = "encoder_harmonics"
    prior_sigma = 0.001

    def basis(self, model: ErrorModel) -> Floats:
        return harmonic_shapes(model.arm.chain, model.feedback)
