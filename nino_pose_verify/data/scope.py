"""What a verdict covers, and so what it says nothing about."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from nino_pose_verify.geometry.arrays import Floats


@dataclass(frozen=True)
class JointRange:
    """How far a joint moved, and how far it can. In radians, or in metres if it slides."""

    name: str
    slides: bool
    covered: tuple[float, float]
    limits: tuple[float, float] | None

    @classmethod
    def of(cls, name: str, slides: bool, q: Floats, lower: float, upper: float) -> JointRange:
        """Return the range of some positions. Limits count only if they give a finite range."""
        limits = (lower, upper) if 0 < upper - lower < math.inf else None
        return cls(name, slides, (float(q.min()), float(q.max())), limits)

    @property
    def share(self) -> float | None:
        """The covered range over that of the limits."""
        if self.limits is None:
            return None
        return (self.covered[1] - self.covered[0]) / (self.limits[1] - self.limits[0])


@dataclass(frozen=True)
class Speeds:
    """The median and the highest speed, in metres or radians a second."""

    median: float
    highest: float


@dataclass(frozen=True)
class Excursion:
    """The largest judged error, in metres or radians, and how often the tolerance was passed."""

    peak: float
    at_s: float | None
    """Since the first sample. None in a posture table."""
    posture: str | None
    """The name of its row in a posture table."""
    times_over: int
    """How many separate stretches, or postures, are over the tolerance."""
    seconds_over: float | None
    row: int | None = None
    """The number of that row among the table's postures, from 1."""
    first_s: float | None = None
    """When the tolerance is first passed, if it is."""

    def then(self, later: Excursion) -> Excursion:
        """Return that of these samples and the next together."""
        return replace(
            later if later.peak > self.peak else self,
            times_over=self.times_over + later.times_over,
            seconds_over=(self.seconds_over or 0) + (later.seconds_over or 0),
            first_s=later.first_s if self.first_s is None else self.first_s,
        )


@dataclass(frozen=True)
class Scope:
    """Of the judged samples."""

    frames: dict[str, str]
    """The source of ``mocap_in_reference`` and of ``gripper_in_body``."""
    box_m: tuple[tuple[float, ...], tuple[float, ...]]
    """The lowest and the highest x, y and z of the reported tool centre."""
    turn_rad: float
    """The largest angle between the reported orientation and its mean."""
    joints: tuple[JointRange, ...]
    """Empty without a robot model and joint feedback."""
    speed_m_per_s: Speeds | None
    """None in a posture table."""
    speed_rad_per_s: Speeds | None
    worst_position_m: Excursion
    worst_orientation_rad: Excursion | None
    beyond_calibration: float | None
    """How far the samples reach outside the region of a fit, at p95 and in radii of that region."""
