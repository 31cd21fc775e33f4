"""One joint of a robot model."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.geometry.pose import IDENTITY, METRES_PER_RAD, Pose

ANGULAR_KINDS = ("revolute", "continuous")
MOVING_KINDS = (*ANGULAR_KINDS, "prismatic")


@dataclass(frozen=True)
class Mimic:
    """A joint's position as ``multiplier * q + offset``, where q is that of ``joint``."""

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Joint:
    """A joint with ``X_parent,child = origin @ motion(q) @ tail``. q is in radians or metres."""

    name: str
    kind: str
    """As in URDF: revolute, continuous, prismatic, fixed, floating or planar."""
    parent: str
    child: str
    origin: Pose = IDENTITY
    axis: tuple[float, ...] = (1.0, 0.0, 0.0)
    """A unit vector in the frame of ``origin``."""
    tail: Pose = IDENTITY
    """The identity in URDF. A standard DH link has its frame at the far end."""
    lower: float = -math.inf
    upper: float = math.inf
    max_speed: float = math.inf
    mimic: Mimic | None = None
    gearing: float = 1.0
    """How many times as fast as this joint the fastest that mimics it goes, but at least 1."""
    mass_kg: float = 0.0
    """Of the child link, if the model gives it."""
    centre_m: tuple[float, ...] = (0.0, 0.0, 0.0)
    """The centre of that mass, in the child link."""
    flaw: str = ""
    """Why no chain may hold this joint, if its description cannot be used."""

    @property
    def angular(self) -> bool:
        """Whether the joint turns."""
        return self.kind in ANGULAR_KINDS

    @property
    def moves(self) -> bool:
        """Whether the joint turns or slides by one coordinate."""
        return self.kind in MOVING_KINDS

    @property
    def endless(self) -> bool:
        """Whether the joint turns without limits, so that its angle may wrap."""
        return self.angular and math.isinf(self.lower) and math.isinf(self.upper)

    def unit_size(self, joint_units: str | None) -> float:
        """Return the radians or metres in one unit of a position that is given in those units."""
        return math.pi / 180 if self.angular and joint_units == "deg" else 1.0

    def outside_limits(self, position: float, margin: float = 1e-9) -> str:
        """Return a clause that says so if the position is outside the limits, else nothing."""
        if self.lower - margin <= position <= self.upper + margin:
            return ""
        return (
            f"{self.name!r} is at {position:.4g} {'rad' if self.angular else 'm'}, outside its "
            f"limits of {self.lower:.4g} to {self.upper:.4g}"
        )

    def limited_by(self, follower: Joint, drive: Mimic) -> Joint:
        """Return this joint with the limits that keep a joint that mimics it within its own."""
        gain = drive.multiplier
        if not gain:
            return self
        lower, upper = sorted((q - drive.offset) / gain for q in (follower.lower, follower.upper))
        if not follower.lower < follower.upper:  # A <limit> tag without a range gives 0 and 0.
            lower, upper = -math.inf, math.inf
        return replace(
            self,
            lower=max(self.lower, lower),
            upper=min(self.upper, upper),
            max_speed=min(self.max_speed, follower.max_speed / abs(gain)),
            gearing=max(self.gearing, abs(gain) * (follower.angular == self.angular)),
        )

    def transform(self, q: ArrayLike = 0.0) -> Pose:
        """Return X_parent,child at the joint's own positions ``q``."""
        travel = np.asarray(q, dtype=np.float64)[..., None] * self.axis * self.moves
        motion = Pose.from_rotation_vector((0, 0, 0), travel) if self.angular else Pose(travel)
        return self.origin @ motion @ self.tail


def like_angle(joint: Joint, angle_rad: float) -> float:
    """Return the angle itself or, for a joint that slides, the travel that weighs as much."""
    return angle_rad * (1 if joint.angular else METRES_PER_RAD)
