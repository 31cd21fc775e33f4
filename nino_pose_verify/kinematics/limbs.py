"""The chains of a robot's grippers, which share some joints and so load each other."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.loads import Loads, Weight, direction_in


class Limbs:
    """``q`` has shape (n, k), in the order of ``joint_names``."""

    def __init__(
        self, chains: Sequence[KinematicChain], down: ArrayLike | None = None, link: str = ""
    ) -> None:
        """``down`` is gravity's direction in ``link``, as for a `Weight`."""
        self.chains = tuple(chains)
        self.joints = tuple({j.name: j for chain in chains for j in chain.joints}.values())
        self.joint_names = tuple(joint.name for joint in self.joints)
        self.columns = [[*map(self.joint_names.index, chain.joint_names)] for chain in chains]
        """Those of each chain's joints."""
        self._down, self._link = down, link

    @cached_property
    def _weights(self) -> list[Weight]:
        down, chains = self._down, self.chains
        downs = (None if down is None else direction_in(c, down, self._link) for c in chains)
        return [Weight(chain, own, chains) for chain, own in zip(chains, downs, strict=True)]

    def down(self, limb: int) -> Floats:
        """Return gravity's direction in a limb's target, with the joints at zero."""
        return self._weights[limb].down

    def loads(self, limb: int, chain: KinematicChain, q: Floats) -> Loads:
        """Return those of one limb, whose ``chain`` may have other origins.

        A shared joint has one load, which is that of the first limb that has the joint.
        """
        posture = dict(zip(self.joint_names, q.T, strict=True))
        loads = self._weights[limb].on(chain, q[:, self.columns[limb]], posture)
        for other in reversed(range(limb)):
            theirs = self.chains[other]
            if joints := _in_both(chain.joint_names, theirs.joint_names):
                first = self._weights[other].on(theirs, q[:, self.columns[other]], posture)
                places = _in_both(*([s.joint.name for s in c.places] for c in (chain, theirs)))
                for own, given, rows in (
                    (loads.torques, first.torques, joints),
                    (loads.bending, first.bending, places),
                ):
                    here, there = np.transpose(rows)
                    own[:, here] = given[:, there]
        return loads


def that_share(chains: Sequence[KinematicChain]) -> list[list[int]]:
    """Return the chains in groups that have no joint in common with each other."""
    groups: list[list[int]] = []
    for i, chain in enumerate(chains):
        linked = [
            g for g in groups if any(_in_both(chain.joint_names, chains[j].joint_names) for j in g)
        ]
        groups = [
            *(g for g in groups if g not in linked),
            sorted([i, *(j for g in linked for j in g)]),
        ]
    return sorted(groups)


def _in_both(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[int, int]]:
    return [(i, theirs.index(name)) for i, name in enumerate(ours) if name in theirs]
