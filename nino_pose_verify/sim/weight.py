"""The load that an arm's own weight puts on its joints."""

import itertools

import numpy as np

from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.kinematics.model import KinematicChain, RobotModel

#: Assumed for every model: about what a 0.3 m arm of hobby servos weighs.
ARM_MASS_KG = 0.55
_GRAVITY_M_PER_S2 = 9.81


class Weight:
    """An arm of uniform rods, from the chain's first moving joint to its end.

    ``chain`` starts at the model's root, whose z axis is taken to point up.
    """

    def __init__(self, model: RobotModel, chain: KinematicChain) -> None:
        self._joint_names = chain.joint_names
        steps = list(itertools.dropwhile(lambda step: not step.joint.moves, chain.steps))
        rods_m = [float(norm(step.joint.origin.position_m)) for step in steps[1:]]
        # A rod loads the joints as half of its mass at each end does.
        shares = np.add([0, *rods_m], [*rods_m, 0]) if any(rods_m) else np.ones(len(steps))
        self._masses = [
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
