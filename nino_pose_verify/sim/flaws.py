"""The small flaws that a servo arm has all at once, and where they put its gripper.

They act on the joints between any model's root and its gripper. The model's masses are not read.
Gravity holds a loose joint to one side of its gap. Under a load below its friction, the joint stays
put until its drive has crossed the gap.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.limbs import Limbs
from nino_pose_verify.kinematics.model import KinematicChain, RobotModel
from nino_pose_verify.sim.motions import Backlash, size_unit
from nino_pose_verify.sim.randomness import generator

# The sizes at scale 1. They are assumed for an arm of hobby servos, and measured on none.
# One number is a standard deviation, on each axis. Two are the ends of a uniform range.
_ZERO_DEG = 0.45
_GAP_DEG = (0.15, 0.5)
_COMPLIANCE_DEG_PER_NM = (0.4, 1.0)
_ORIGIN_M, _TILT_DEG = 0.0003, 0.12
_LEAN_DEG = 0.04
#: Of the order of the load on such an arm's wrist, so that gravity and friction both win at times.
_FRICTION_NM = (0.01, 0.05)
#: The two common servo encoders: 4096 counts to a turn, and 1024 counts to 300 degrees.
_FEEDBACK_STEPS_DEG = (0.088, 0.29)

#: Assumed for every model: about what a 0.3 m arm of hobby servos weighs.
ARM_MASS_KG = 0.55
_GRAVITY_M_PER_S2 = 9.81


class TrueWeight:
    """Arms of uniform rods, from each chain's first moving joint to its end.

    Each chain starts at the model's root, whose z axis is taken to point up.
    """

    def __init__(self, model: RobotModel, *chains: KinematicChain) -> None:
        self._joint_names, self._masses = Limbs(chains).joint_names, []
        for chain in chains:
            steps = list(itertools.dropwhile(lambda step: not step.joint.moves, chain.steps))
            rods_m = [float(norm(step.joint.origin.position_m)) for step in steps[1:]]
            # A rod loads the joints as half of its mass at each end does.
            shares = np.add([0, *rods_m], [*rods_m, 0]) if any(rods_m) else np.ones(len(steps))
            self._masses += [
                (model.chain(chain.target, step.link), ARM_MASS_KG * share / shares.sum())
                for step, share in zip(steps, shares, strict=True)
            ]

    def loads(self, q: Floats) -> Floats:
        """Return ``sum of m J^T g``, (n, k), for the chain's postures (n, k).

        It is in N m, or N for a sliding joint, and positive where gravity would raise q.
        """
        loads = np.zeros_like(q)
        for chain, mass_kg in self._masses:
            columns = [self._joint_names.index(name) for name in chain.joint_names]
            loads[:, columns] -= mass_kg * _GRAVITY_M_PER_S2 * chain.jacobian(q[:, columns])[:, 2]
        return loads


@dataclass(frozen=True)
class Flaws:
    """One robot's flaws. Arrays are (k,), in the order of its limbs' ``joint_names``.

    Units are radians and N m or, for a sliding joint, metres and N.
    """

    zeros: Floats
    """The true position of each joint minus the reported one, apart from sag and gap."""
    gaps: Floats
    """The whole width of each gap."""
    friction: Floats
    """The load above which gravity holds a joint to one side of its gap."""
    compliance: Floats
    """How far each joint gives way for a unit of load."""
    origin_errors: dict[str, Pose]
    """By joint name, the true origin in the frame of the model's."""
    lean: Pose
    """The true root link in the frame of the reported one."""
    feedback_step_deg: float


def draw_flaws(limbs: Limbs, robot_seed: int, scale: float) -> Flaws:
    """Return the flaws of robot number ``robot_seed``. All but friction grow with ``scale``."""
    rng, count = generator(robot_seed, "flaws"), len(limbs.joints)
    unit, rad = (
        scale * size_unit(np.array([joint.angular for joint in limbs.joints])),
        np.radians(scale),
    )
    return Flaws(
        zeros=unit * rng.normal(0, _ZERO_DEG, count),
        gaps=unit * rng.uniform(*_GAP_DEG, count),
        friction=rng.uniform(*_FRICTION_NM, count),
        compliance=unit * rng.uniform(*_COMPLIANCE_DEG_PER_NM, count),
        origin_errors={
            name: Pose.from_rotation_vector(
                scale * rng.normal(0, _ORIGIN_M, 3), rad * rng.normal(0, _TILT_DEG, 3)
            )
            for name in dict.fromkeys(
                s.joint.name for c in limbs.chains for s in c.steps if s.joint.moves
            )
        },
        lean=Pose.from_rotation_vector((0, 0, 0), (*rad * rng.normal(0, _LEAN_DEG, 2), 0)),
        feedback_step_deg=scale * float(rng.choice(_FEEDBACK_STEPS_DEG)),
    )


class FlawedArm:
    """The chains from the model's root R to each gripper G, as they were built and not as drawn.

    ``drive`` gives the postures (n, k) that a perfect arm would have at times (n,).
    """

    def __init__(
        self,
        model: RobotModel,
        limbs: Limbs,
        flaws: Flaws,
        drive: Callable[[Floats], Floats],
    ) -> None:
        self._flaws, self._drive, self._columns = flaws, drive, limbs.columns
        self._weight = TrueWeight(model, *limbs.chains)
        self._play = Backlash(drive, flaws.gaps, self._held_sides)
        self._as_built = []
        for chain in limbs.chains:
            steps = []
            for step in chain.steps:
                origin = step.joint.origin @ flaws.origin_errors.get(step.joint.name, Pose())
                steps.append(replace(step, joint=replace(step.joint, origin=origin)))
            self._as_built.append(KinematicChain(chain.target, chain.source, steps, model.joints))

    def joints(self, times_s: Floats) -> Floats:
        """Return the true postures (n, k): ``q + zero + compliance * load(q) + lag in the gap``."""
        q = self._drive(times_s)
        sag = self._flaws.compliance * self._weight.loads(q)
        return q + self._flaws.zeros + sag + self._play.lag(times_s)

    def gripper(self, times_s: Floats, limb: int = 0) -> Pose:
        """Return the true X_RG."""
        return self._as_built[limb].forward(self.joints(times_s)[:, self._columns[limb]])

    def _held_sides(self, q: Floats) -> Floats:
        loads = self._weight.loads(q)
        return np.asarray(np.sign(loads) * (np.abs(loads) > self._flaws.friction))
