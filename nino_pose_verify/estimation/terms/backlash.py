"""A joint lies somewhere in a gap around its drive. There are several ways to cross that gap."""

from abc import abstractmethod

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.terms.term import EveryJointTerm, JointTerm, Term
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats
from nino_pose_verify.kinematics.joint_errors import gap_shapes, play

#: Where the fit of a gap starts if nothing suggests its width, in radians or metres.
WIDE_GAP = 0.15
_FULL_DRAG_PER_S = 0.02


class _Backlash(JointTerm):
    """``q + side * value / 2``, where the value is the whole gap in radians or metres."""

    prior_sigma = 0.002

    @abstractmethod
    def sides(self, model: ErrorModel) -> Floats:
        """Return the side at each of the arm's rows: from -1 (trailing a rise) to 1, or NaN."""

    def basis(self, model: ErrorModel) -> Floats:
        return _halves(model, self.sides(model))

    def on_coverage(self, model: ErrorModel, known: Bools) -> Bools:
        return np.asarray(known & ~np.isnan(self.sides(model)[model.where.before]))

    def stepped(self, model: ErrorModel, step: Floats) -> Floats:
        return np.maximum(super().stepped(model, step), 0.0)

    def overlaps(self, other: Term) -> bool:
        return isinstance(other, _Backlash) and other.joint == self.joint

    def look_alikes(self, model: ErrorModel) -> dict[Term, Floats]:
        gap = np.array([model.value(self) or WIDE_GAP])
        return dict.fromkeys((Play(self.joint), Reversal(self.joint), Drag(self.joint)), gap)

    def finding(self, model: ErrorModel) -> Finding:
        name, gap = self.name(model), model.value(self)
        said = f"The joint {name} has {self.travel(model, gap)} of backlash."
        return Finding("backlash", said, joints={name: gap})


class Reversal(_Backlash):
    """The joint falls across the gap when its drive reverses by more than the feedback flickers."""

    def sides(self, model: ErrorModel, wait: float = 0.0) -> Floats:
        cache, drive = model.arm.cache, model.arm.q[:, self.joint]
        if (self, wait) not in cache:
            cache[self, wait] = play(drive, max(wait, model.arm.flicker[self.joint]))[0]
        return cache[self, wait]


class Play(_Backlash):
    """The joint waits while its drive crosses the gap. At no width, that is a `Reversal`."""

    starts_at_zero = False

    def sides(self, model: ErrorModel) -> Floats:
        return Reversal(self.joint).sides(model, wait=model.value(self))

    def jacobian(self, model: ErrorModel) -> Floats:
        # A waiting joint is half a gap from where its drive turned, on the side last touched.
        sides = self.sides(model)
        touched = np.maximum.accumulate(np.arange(len(sides)) * (np.abs(sides) > 1 - 1e-6))
        return -model.twists[..., self.joint, None] * _halves(model, sides[touched])[:, None]


class Drag(_Backlash):
    """The joint trails its drive only while that moves."""

    @classmethod
    def candidates(cls, observations: Observations) -> list[Term]:
        return [] if observations.is_posture_table else super().candidates(observations)

    def sides(self, model: ErrorModel) -> Floats:
        cache, stamps_ns = model.arm.cache, model.observations.robot.stamps_ns
        if self not in cache:
            speed = np.gradient(model.arm.q[:, self.joint], (stamps_ns - stamps_ns[0]) / NS_PER_S)
            cache[self] = -np.tanh(speed / _FULL_DRAG_PER_S)
        return cache[self]


class Gaps(EveryJointTerm):
    """Every joint's gap: as gravity loads it, as a move left it, and that again at small loads."""

    group, names = "backlash", ("gap under load", "gap after a move", "gap without load")
    prior_sigma = 0.005
    kind, said = "backlash", "Joints have backlash"

    def basis(self, model: ErrorModel) -> Floats:
        return gap_shapes(model.loads.torques, left_sides(model))


def left_sides(model: ErrorModel) -> Floats:
    """Return where the last move left each joint in its gap, as (n, joints) from -1 to 1."""
    joints = range(model.arm.q.shape[1])
    return 2 * np.hstack([_halves(model, Reversal(joint).sides(model)) for joint in joints])


def _halves(model: ErrorModel, sides: Floats) -> Floats:
    """Return half the side at each observation, as (n, 1)."""
    before, after = np.nan_to_num([sides[model.where.before], sides[model.where.after]])
    return np.asarray((before + model.where.fraction * (after - before))[:, None] / 2)
