"""The physical effects that a fit can switch on, each in one class."""

from nino_pose_verify.estimation.terms import (
    backlash,
    clock,
    gravity,
    joints,
    lens,
    link,
    scale,
    warp,
)
from nino_pose_verify.estimation.terms.clock import DELAY
from nino_pose_verify.estimation.terms.flaw import Flaw
from nino_pose_verify.estimation.terms.frames import FRAMES, MOUNT, ORIGIN, MarkerMount, MocapOrigin
from nino_pose_verify.estimation.terms.scale import SCALE
from nino_pose_verify.estimation.terms.term import Parameter, Term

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
    "Parameter",
    "Term",
]

#: Every effect. The tests check its Jacobian. `identify` adds the groups of flaws in this order.
TERMS: tuple[type[Term], ...] = (
    MocapOrigin,
    MarkerMount,
    scale.Scale,
    warp.Warp,
    lens.Lens,
    clock.Delay,
    clock.Drift,
    joints.Zeros,
    link.LinkShifts,
    link.LinkTilts,
    link.LinkLengths,
    joints.ZeroDrift,
    gravity.Compliance,
    gravity.Flex,
    gravity.Sag,
    backlash.Gaps,
    backlash.Play,
    backlash.Reversal,
    backlash.Drag,
    joints.GearRatios,
    joints.Harmonics,
)

#: The small flaws that every real robot has.
ROBOT_FLAWS = tuple(term for term in TERMS if issubclass(term, Flaw) and term.group)
GROUPS = tuple(dict.fromkeys(flaw.group for flaw in ROBOT_FLAWS))
#: With the lab's own, they are what a calibration fits with its frames.
FLAWS: tuple[type[Term], ...] = (*ROBOT_FLAWS, warp.Warp)
