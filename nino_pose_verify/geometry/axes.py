"""Signed axis maps, and the pose conventions made of them."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings.kinds import normalised_axes


@dataclass(frozen=True)
class AxisMap:
    """A signed permutation C of the axes, applied as ``p' = C p`` and ``R' = C R C^T``.

    New coordinate ``i`` is ``signs[i]`` times old coordinate ``sources[i]``.
    """

    sources: tuple[int, ...]
    signs: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> AxisMap:
        """Build from text such as ``x,-z,y`` or ``y_up``."""
        parts = normalised_axes(text).split(",")
        return cls(
            tuple("xyz".index(part[-1]) for part in parts),
            tuple(-1 if part[0] == "-" else 1 for part in parts),
        )

    def __str__(self) -> str:
        pairs = zip(self.signs, self.sources, strict=True)
        return ",".join(("-" if sign < 0 else "") + "xyz"[source] for sign, source in pairs)

    @property
    def matrix(self) -> Floats:
        """C."""
        return self.map_positions(np.eye(3)).T

    @property
    def mirrors(self) -> bool:
        """Whether the map changes handedness."""
        return bool(np.linalg.det(self.matrix) < 0)

    def inverse(self) -> AxisMap:
        """Return the map that undoes this one."""
        sources = tuple(self.sources.index(i) for i in range(3))
        return AxisMap(sources, tuple(self.signs[i] for i in sources))

    def map_positions(self, position: Floats) -> Floats:
        """Return ``C p``."""
        return position[..., list(self.sources)] * np.array(self.signs, dtype=np.float64)

    def map_quaternions(self, q: Floats) -> Floats:
        """Return the quaternion of ``C R C^T``, which is ``(C u, w det C)`` for ``q = (u, w)``."""
        w = -q[..., 3:] if self.mirrors else q[..., 3:]
        return np.concatenate([self.map_positions(q[..., :3]), w], axis=-1)

    def apply(self, X: Pose) -> Pose:
        """Return the pose in the new axes."""
        return Pose(self.map_positions(X.position_m), self.map_quaternions(X.quaternion_xyzw))


ALL_AXIS_MAPS = tuple(
    AxisMap(sources, signs)
    for sources in itertools.permutations(range(3))
    for signs in itertools.product((1, -1), repeat=3)
)

#: From ROS axes to each value of ``pose_convention``.
CONVENTIONS = {
    "rep103": AxisMap.parse("x,y,z"),
    "gltf": AxisMap.parse("x,z,-y"),
    "unity": AxisMap.parse("-y,z,x"),
    "gltf_authored": AxisMap.parse("-x,z,-y"),
}

_FORWARD_AND_UP = {
    "body_forward_x": ((1.0, 0.0, 0.0), (0.0, 0.0, 1.0)),
    "optical_forward_z": ((0.0, 0.0, 1.0), (0.0, -1.0, 0.0)),
}


def resolve_gaze_convention(frame: str, convention: str = "auto") -> str:
    """Return ``convention``, or for ``auto`` the one that the frame's name suggests."""
    if convention != "auto":
        return convention
    optical = re.search(r"(^|[_/])optical($|[_/](?!flow($|[_/])))", frame.lower())
    return "optical_forward_z" if optical else "body_forward_x"


def gaze_alignment(pose_convention: str, gaze_convention: str) -> Pose:
    """Return the rotation that a converted gaze pose is multiplied by, on the right.

    Left-handed viewers look along local +Z with +Y up. Right-handed conventions keep the
    frame's own axes.
    """
    C = CONVENTIONS[pose_convention]
    if not C.mirrors:
        return Pose()
    forward, up = C.map_positions(np.array(_FORWARD_AND_UP[gaze_convention]))
    R = np.column_stack([np.cross(up, forward), up, forward])
    return Pose(quaternion_xyzw=quaternion.from_matrix(R))
