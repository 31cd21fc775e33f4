"""Which links of a robot can be its base, and which are on its limbs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nino_pose_verify.doctor.starter import is_named_like_gripper
from nino_pose_verify.estimation.motion import SAME_POSTURE_M
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.kinematics.model import RobotModel


class _Step(NamedTuple):
    """A moving edge of tf, or a moving joint of the model."""

    parent: str
    child: str
    travels: bool
    """Whether it shifts its child, as odometry does and a hinge does not."""


class Skeleton:
    """The way from the root to some frames: in the model if one is given, and else in tf."""

    def __init__(self, tree: TfTree, model: RobotModel | None, frames: Iterable[str]) -> None:
        self._tree, self._model = tree, model
        self._edges = {
            child: _Step(
                edge.parent, child, np.ptp(edge.poses.position_m, 0).max() > SAME_POSTURE_M
            )
            for child, edge in tree.edges.items()
        }
        self._ways = {frame: self.way(frame) for frame in frames}

    def way(self, frame: str) -> tuple[_Step, ...]:
        """Return what moves a frame, from the root down. One rigid part has one way."""
        if model := self._model:
            joints = model.way_down(frame) if frame in model.links else []
            return tuple(_Step(j.parent, j.child, j.kind == "prismatic") for j in joints if j.moves)
        return tuple(self._edges[c] for c in self._tree.moving(self._tree.lineage(frame)[::-1]))

    def topmost(self, links: Sequence[str]) -> list[str]:
        """Return the links that hang on none of the others: a wrist, and not its fingers."""
        return [a for a in links if not any({*self.way(b)} < {*self.way(a)} for b in links)]

    def bases(self, gripper: str) -> list[str]:
        """Return the links above a gripper that no hinge carries, or that carry another limb.

        A link in the arm is never among them: as a base, it would hide the joints above it.
        """
        way, forks = self._ways[gripper], self._limbs(gripper).values()
        return [
            step.parent
            for depth, step in enumerate(way)
            if (step.parent in forks or all(above.travels for above in way[:depth]))
            and not is_named_like_gripper(step.parent)
        ]

    def beside(self, gripper: str) -> list[str]:
        """Return the last link of each other limb, and the bases that those hang on."""
        limbs, bases = self._limbs(gripper), self.bases(gripper)
        links = (link for pair in limbs.items() if pair[1] in bases for link in pair)
        return list(dict.fromkeys(links))

    def _limbs(self, gripper: str) -> dict[str, str]:
        """Return for the last link of each other limb where it leaves the way to the gripper."""
        own, limbs = self._ways[gripper], {}
        for way in self._ways.values():
            for step, other in zip(own, way, strict=False):
                if step != other:
                    limbs[way[-1].child] = step.parent
                    break
        return limbs
