"""What a URDF cannot hold of an identified robot.

docs/reference/outputs.md gives the formula for a joint's true position, and `loads` the load in it.
The rows of a posture table count as moves, in their order. A sliding joint has no harmonics.

The true pose of ``to_link`` follows from those positions, with each origin moved by ``shift_m``,
and turned by ``turn_rad`` and by ``flex_rad`` times the bending load. The corrected joints are
those at which the model comes nearest to that pose, so links on the way are corrected less well.
Grippers whose chains share a joint are corrected together, and each needs the other's joints.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import like_angle
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.kinematics.wiring import Wiring

#: The proof holds out this share at each end of a joint's range, and so reaches as far beyond.
END_SHARE = 0.1
#: Rows whose joints are all this near, in radians, are visits to one posture.
_SAME_POSTURE_RAD = 0.01
_NONE = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class JointCorrection:
    """What to add to one joint's feedback q, in radians or metres. See `joint_errors`."""

    compliance: float = 0.0
    """At the joint's full load."""
    backlash: tuple[float, ...] = _NONE
    """The whole gap: as gravity loads it, as the last move left it, and that at small loads."""
    reversal: float = 1e-5
    """How far q must go back to count as a move the other way."""
    gear_ratio: float = 0.0
    """Times q."""
    gear_middle: float = 0.0
    """For a joint without limits: q is taken within half a turn of this."""
    harmonics: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    """Times sin q, sin 2 q, cos q and cos 2 q."""
    range: tuple[float, ...] = ()
    """The lowest and highest q that was recorded, if known. The gear ratio and the harmonics only
    describe that range, so beyond it they add what they add at its end."""


@dataclass(frozen=True)
class OriginCorrection:
    """From a joint's origin in the URDF to the true one, in that origin's own axes.

    The URDF's origins stand in for some of the sag. These take that out again.
    """

    shift_m: tuple[float, ...] = _NONE
    turn_rad: tuple[float, ...] = _NONE
    flex_rad: tuple[float, ...] = _NONE
    """A further turn about each axis, at the joint's full load."""


@dataclass(frozen=True)
class Corrections:
    """For the chain between two links of one model."""

    from_link: str
    to_link: str
    checksum: str
    """That chain's `KinematicChain.checksum`."""
    point_m: tuple[float, ...] = _NONE
    """Where in ``to_link`` the position matters most: the tool centre, or a lone marker."""
    down: tuple[float, ...] | None = None
    """Gravity's direction in ``from_link``. None is minus z of the model's root."""
    joints: Mapping[str, JointCorrection] = field(default_factory=dict)
    origins: Mapping[str, OriginCorrection] = field(default_factory=dict)
    joints_beyond: Mapping[str, JointCorrection] = field(default_factory=dict)
    """With ``origins_beyond``, the plainer model that holds beyond the ranges, if there is one."""
    origins_beyond: Mapping[str, OriginCorrection] = field(default_factory=dict)

    mixing: Wiring = field(default_factory=Wiring)
    """Swaps and couplings. Everything else is of the feedback as it is after these."""
    beside: tuple[Corrections, ...] = ()
    """Those of the robot's other grippers. A joint that they share has the same values in each."""

    @classmethod
    def of(cls, each: Sequence[Corrections]) -> Corrections:
        """Join those of several grippers."""
        return replace(each[0], beside=tuple(each[1:]))

    @property
    def each(self) -> list[Corrections]:
        """Those of every gripper by itself, each with the mixing of all."""
        return [replace(one, mixing=self.mixing, beside=()) for one in (self, *self.beside)]

    def are_for(self, model: RobotModel) -> bool:
        """Return whether the model has the very chains that these were made for."""
        try:
            return all(
                model.chain(c.from_link, c.to_link).checksum == c.checksum for c in self.each
            )
        except InputError:
            return False


def same_posture(chain: KinematicChain) -> Floats:
    """Return how far each joint may differ between two visits to one posture."""
    return np.array([like_angle(joint, _SAME_POSTURE_RAD) for joint in chain.joints])
