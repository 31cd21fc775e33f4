"""The physical effects that a fit can switch on, each in one class."""

from nino_pose_verify.estimation.terms import backlash, clock, gravity, joints, link, scale, warp
from nino_pose_verify.estimation.terms.clock import DELAY
from nino_pose_verify.estimation.terms.frames import FRAMES, MOUNT, ORIGIN, MarkerMount, MocapOrigin
from nino_pose_verify.estimation.terms.scale import SCALE
from nino_pose_verify.estimation.terms.term import Flaw, Term

__all__ = [
    "DELAY",
    "FLAWS",
    "FRAMES",
    "GROUPS",
    "MOUNT",
    "ORIGIN",
    "ROBOT_FLAWS",
    "SCALE",
    "TERMS",
    "Flaw",
    "Term",
]

#: Every effect. Diagnosis tries each one that the data allows, and the tests check its Jacobian.
TERMS: tuple[type[Term], ...] = (
    MocapOrigin,
    MarkerMount,
    scale.Scale,
    clock.Delay,
    clock.Drift,
    joints.JointZero,
    joints.GearRatio,
    backlash.Play,
    backlash.Reversal,
    backlash.Drag,
    gravity.Sag,
    link.LinkShift,
)

#: The small flaws that every real robot has, in the order in which `identify` adds their groups.
ROBOT_FLAWS: tuple[type[Flaw], ...] = (
    joints.JointZeros,
    link.LinkShifts,
    link.LinkTilts,
    gravity.Compliance,
    gravity.Flex,
    backlash.Gaps,
    joints.GearRatios,
    joints.Harmonics,
)
GROUPS = tuple(dict.fromkeys(flaw.group for flaw in ROBOT_FLAWS))
#: With the lab's own, they are what a calibration fits with its frames.
FLAWS: tuple[type[Term], ...] = (*ROBOT_FLAWS, warp.Warp)
