"""The physical effects that a fit can switch on, each in one class."""

from nino_pose_verify.estimation.terms import backlash, clock, gravity, joints, link, scale
from nino_pose_verify.estimation.terms.clock import DELAY
from nino_pose_verify.estimation.terms.frames import FRAMES, MOUNT, ORIGIN, MarkerMount, MocapOrigin
from nino_pose_verify.estimation.terms.scale import SCALE
from nino_pose_verify.estimation.terms.term import Term

__all__ = ["DELAY", "FRAMES", "MOUNT", "ORIGIN", "SCALE", "TERMS", "Term"]

#: Every effect. Diagnosis tries each one that the data allows, and the tests check its Jacobian.
TERMS: tuple[type[Term], ...] = (
    MocapOrigin,
    MarkerMount,
    scale.Scale,
    clock.Delay,
    clock.Drift,
    joints.JointZero,
    joints.JointZeros,
    joints.GearRatio,
    backlash.Play,
    backlash.Reversal,
    backlash.Drag,
    gravity.Sag,
    gravity.Compliance,
    link.LinkShift,
)
