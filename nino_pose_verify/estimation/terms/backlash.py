"""A joint lies somewhere in a gap around its drive. There are several ways to cross that gap."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.flaw import JointFlaw
from nino_pose_verify.estimation.terms.term import Term
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats
from nino_pose_verify.kinematics.joint_errors import gap_shapes, play
from nino_pose_verify.remarks import remark

#: Where the fit of a gap starts if nothing suggests its width, in radians or metres.
WIDE_GAP = 0.15
#: By judgement, a joint that moves by about a degree a second trails in full.
_FULL_DRAG_PER_S = 0.02


class Gaps(JointFlaw):
    """A joint's gap: as gravity loads it, as a move left it, and that again at small loads."""

    parameter, group = "gaps", "backlash"
    names = "gap under load", "gap after a move", "gap without load"
    kind = "backlash"
    prior_sigma = 0.005

    def basis(self, model: ErrorModel) -> Floats:
        return gap_shapes(model.loads.torques, left_sides(model))


class _Crossing(JointFlaw):
    """``q + side * value / 2``, where the value is a whole gap that is crossed in one way alone."""

    names = ("gap",)
    prior_sigma = 0.002
    tried_alone = True

    @abstractmethod
    def sides(self, model: ErrorModel, joint: int) -> Floats:
        """Return the side at each of the arm's rows: from -1 (trailing a rise) to 1, or NaN."""

    def basis(self, model: ErrorModel) -> Floats:
        return self._halves(model, self.sides)

    def on_coverage(self, model: ErrorModel, known: Bools) -> Bools:
        for joint in self._own(model):
            known = known & ~np.isnan(self.sides(model, joint)[model.where.before])
        return known

    def stepped(self, model: ErrorModel, step: Floats) -> Floats:
        return np.maximum(super().stepped(model, step), 0.0)

    def overlaps(self, other: Term) -> bool:
        return isinstance(other, _Crossing) and other.joints == self.joints

    def look_alikes(self, model: ErrorModel) -> dict[Term, Floats]:
        gaps = np.where(model.values[self], model.values[self], WIDE_GAP)
        return {way(self.joints): gaps for way in (Play, Reversal, Drag)}

    def finding(self, model: ErrorModel) -> Finding:
        said = remark("gap", joint=self.joints[0], size=self.travel(model))
        return Finding(Gaps.kind, said, joints={self.joints[0]: model.value(self)})

    def _own(self, model: ErrorModel) -> list[int]:
        return [i for i, name in enumerate(model.arm.chain.joint_names) if name in self.joints]

    def _halves(self, model: ErrorModel, sides: Callable[[ErrorModel, int], Floats]) -> Floats:
        """Return half the side at each observation as (n, joints, 1), for its own joints."""
        halves = np.zeros((*model.feedback.shape, 1))
        for joint in self._own(model):
            halves[:, joint, 0] = _at_observations(model, sides(model, joint)) / 2
        return halves


class Reversal(_Crossing):
    """The joint falls across the gap when its drive reverses by more than the feedback flickers."""

    parameter = "reversal"

    def sides(self, model: ErrorModel, joint: int) -> Floats:
        return _after_moves(model, joint)


class Play(_Crossing):
    """The joint waits while its drive crosses the gap. At no width, that is a `Reversal`."""

    parameter = "play"
    starts_at_zero = False

    def sides(self, model: ErrorModel, joint: int) -> Floats:
        return _after_moves(model, joint, self.each(model)[joint, 0] if self in model.values else 0)

    def chain_jacobian(self, model: ErrorModel) -> Floats:
        return -model.twists[..., None] * self._halves(model, self._last_touched)[:, None]

    def _last_touched(self, model: ErrorModel, joint: int) -> Floats:
        """A waiting joint is half a gap from where its drive turned, on the side last touched."""
        sides = self.sides(model, joint)
        touched = np.maximum.accumulate(np.arange(len(sides)) * (np.abs(sides) > 1 - 1e-6))
        return np.asarray(sides[touched])


class Drag(_Crossing):
    """The joint trails its drive only while that moves."""

    parameter = "drag"

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        return super().candidates(block) if block.in_time else []

    def sides(self, model: ErrorModel, joint: int) -> Floats:
        cache, stamps_ns = model.arm.cache, model.observations.robot.stamps_ns
        if (key := (self.parameter, joint)) not in cache:
            speed = np.gradient(model.arm.q[:, joint], (stamps_ns - stamps_ns[0]) / NS_PER_S)
            cache[key] = -np.tanh(speed / _FULL_DRAG_PER_S)
        return cache[key]


def left_sides(model: ErrorModel) -> Floats:
    """Return where the last move left each joint in its gap, as (n, joints) from -1 to 1."""
    joints = range(model.arm.q.shape[1])
    return np.column_stack([_at_observations(model, _after_moves(model, j)) for j in joints])


def _after_moves(model: ErrorModel, joint: int, gap: float = 0.0) -> Floats:
    """Return the side at each of the arm's rows, for a joint that waits while a gap is crossed."""
    arm = model.arm
    if (key := (Play.parameter, joint, gap)) not in arm.cache:
        arm.cache[key] = play(arm.q[:, joint], max(gap, arm.flicker[joint]))[0]
    return arm.cache[key]


def _at_observations(model: ErrorModel, sides: Floats) -> Floats:
    both = np.array([sides[model.where.before], sides[model.where.after]])
    before, after = np.where(np.isnan(both), 0.0, both)
    return np.asarray(before + model.where.fraction * (after - before))
