"""What a URDF cannot hold of an identified robot, and the joint positions that make up for it."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, fields, replace

import numpy as np

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics import joint_errors
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import like_angle
from nino_pose_verify.kinematics.loads import Weight
from nino_pose_verify.kinematics.model import RobotModel

#: Near a singular posture, a millimetre then costs a joint at most 0.05 rad in each step.
_DAMPING_M, _STEPS = 0.01, 2
#: The proof holds out this share at each end of a joint's range, and so reaches as far beyond.
END_SHARE = 0.1
#: Rows whose joints are all this near, in radians, are visits to one posture.
_SAME_POSTURE_RAD = 0.01
#: Beyond a range the plainer model takes over within this angle, so that no pose jumps.
_FADE_RAD = np.radians(15)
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

    def are_for(self, model: RobotModel) -> bool:
        """Return whether the model has the very chain that these were made for."""
        try:
            return model.chain(self.from_link, self.to_link).checksum == self.checksum
        except InputError:
            return False


def same_posture(chain: KinematicChain) -> Floats:
    """Return how far each joint may differ between two visits to one posture."""
    return np.array([like_angle(joint, _SAME_POSTURE_RAD) for joint in chain.joints])


class CorrectedChain:
    """A model's chain with its corrections. Joint positions are (n, joints), in rad and m."""

    def __init__(self, chain: KinematicChain, corrections: Corrections) -> None:
        self.chain, self._point_m = chain, corrections.point_m
        joints = [corrections.joints.get(name, JointCorrection()) for name in chain.joint_names]
        self._values = {
            each.name: np.array([np.ravel(getattr(joint, each.name)) for joint in joints])
            for each in fields(JointCorrection)
            if each.name != "range"
        }
        self.ranges: Floats = np.reshape([j.range or (-np.inf, np.inf) for j in joints], (-1, 2)).T
        self._reach = np.maximum(END_SHARE * np.ptp(self.ranges, axis=0), same_posture(chain))
        origins = [corrections.origins.get(s.joint.name, OriginCorrection()) for s in chain.places]
        shift_m, turn_rad, self._flex_rad = np.swapaxes([astuple(each) for each in origins], 0, 1)
        self._true = chain.with_origins(Pose.from_rotation_vector(shift_m, turn_rad))
        self._weight = Weight(self._true, corrections.down)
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
            self._plainer = CorrectedChain(chain, only)
        self.forget_moves()

    def unproven(self, q: Floats) -> Floats:
        """Return how far each position is outside its range, or 0 where the proof reaches."""
        beyond = np.abs(joint_errors.beyond_ranges(self.chain, q, self.ranges))
        return np.where(beyond > self._reach, beyond, 0.0)

    def forget_moves(self) -> None:
        """Start `follow` anew, as when time has run backwards."""
        self._left = np.array(joint_errors.ANYWHERE)

    def follow(self, q: Floats) -> Floats:
        """Return `joints` for the next rows of a motion, which may be cut into any batches."""
        sides, self._left = joint_errors.play(q, self._values["reversal"][:, 0], self._left)
        return self.joints(q, np.where(np.isnan(sides), 0.0, sides))

    def joints(self, q: Floats, sides: Floats | None = None) -> Floats:
        """Return the positions at which the model's chain comes nearest to the true pose.

        ``sides`` is where the last moves left each joint in its gap: by default in the middle.
        """
        q, pose = self.true(q, sides)
        for _ in range(_STEPS):
            q = self.chain.nearest(q, pose, _DAMPING_M, self._point_m)
        return q

    def true(self, q: Floats, sides: Floats | None = None) -> tuple[Floats, Pose]:
        """Return the true joint positions, and the true pose of the chain's source."""
        beyond = joint_errors.beyond_ranges(self.chain, q, self.ranges)
        true, pose = self._own(q, q - beyond, sides)
        if self._plainer is None or not beyond.any():
            return true, pose
        share = np.minimum(np.max(np.abs(beyond) / self._fade, axis=-1), 1)
        other, other_pose = self._plainer.true(q, sides)
        return true + share[:, None] * (other - true), pose.slerp(other_pose, share)

    def _own(self, q: Floats, held: Floats, sides: Floats | None) -> tuple[Floats, Pose]:
        """``held`` is q, but no further than the ends of its range."""
        chain, loads = self._true, self._weight.on(self._true, q)
        shapes = {
            "compliance": loads.torques[..., None],
            "backlash": joint_errors.gap_shapes(loads.torques, 0 * q if sides is None else sides),
            "gear_ratio": joint_errors.gear_shapes(chain, held, self._values["gear_middle"][:, 0]),
            "harmonics": joint_errors.harmonic_shapes(chain, held),
        }
        q = q + sum((shape * self._values[name]).sum(axis=-1) for name, shape in shapes.items())
        bodies, turns_rad = chain.bodies(q), loads.bending * self._flex_rad
        return q, joint_errors.bent(chain, bodies[:, -1], chain.origins_on(bodies), turns_rad)
