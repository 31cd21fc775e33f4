"""The result of comparing runs, and its parts."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.results import ArmTrack
from nino_pose_verify.data.summary import Summarised
from nino_pose_verify.geometry.arrays import Floats, Ints, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose

ChangeOutcome = Literal["unchanged", "changed", "not_comparable"]

#: A run is compared by this many rows at most. More would be too close in time to add much.
MOST_ROWS = 240


def spread_rows(reported: Pose, index: Ints) -> Ints:
    """Return up to `MOST_ROWS` of these rows, spread evenly over both the way and the time."""
    if len(index) <= MOST_ROWS:
        return index
    index = index[:: 1 + len(index) // (20 * MOST_ROWS)]
    steps = norm(reported[index[1:]].minus(reported[index[:-1]])).T @ (1, METRES_PER_RAD)
    done = np.append(0, np.cumsum(steps + steps.mean() / 2 + 1e-12))
    return np.unique(index[np.searchsorted(done, np.linspace(0, done[-1], MOST_ROWS))])


@dataclass(frozen=True)
class RunRows:
    """Some of a run's judged rows, in order."""

    reported: Pose
    measured: Pose
    velocity: Floats
    """(2, n, 3): the reported linear and angular velocity."""
    names: tuple[str, ...]
    """What people call each row."""
    arm: ArmTrack | None
    frames: Frames


@dataclass(frozen=True)
class Run:
    """One verification, as its folder holds it."""

    name: str
    verdict: str
    statistic: str
    position_m: float | None
    """The judged error."""
    orientation_rad: float | None
    position_interval_m: tuple[float, float] | None
    recorded_ns: int
    """The first stamp, which is no date in a posture table or a simulation."""
    nothing_measured: bool
    settings: dict[str, Any] = field(repr=False)
    rows: RunRows = field(repr=False)


@dataclass(frozen=True)
class Change:
    """How the errors of a later run differ from those of the first, at the same poses."""

    run: str
    outcome: ChangeOutcome
    reason: str
    position_m: float | None = None
    """The RMS of the difference over the later run's poses, without the noise."""
    orientation_rad: float | None = None
    scatter_m: float | None = None
    """What the difference has to exceed: the runs' own scatter, and the doubt about itself."""
    scatter_rad: float | None = None
    where: str = ""
    """The row at which the difference is largest."""
    where_m: tuple[float, ...] | None = None
    """The reported position there."""
    largest_m: float | None = None
    cause: str = ""
    """``joint``, ``origin``, ``marker`` or ``unknown``. Empty without a change."""
    joint: str | None = None
    joint_shift: float | None = None
    """How much further that joint now is than its feedback says, in radians or metres. Where
    only tf shows the joint, its positive direction is unknown, and so is this sign."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class CompareResult(Summarised):
    """Whether the robot has changed since the first of some runs."""

    runs: tuple[Run, ...]
    changes: tuple[Change, ...]
    """One for each run after the first."""

    @property
    def outcome(self) -> ChangeOutcome:
        """Changed if any run has, else not comparable if any is, else unchanged."""
        outcomes = {change.outcome for change in self.changes}
        if "changed" in outcomes:
            return "changed"
        return "not_comparable" if "not_comparable" in outcomes else "unchanged"

    @property
    def changed(self) -> bool | None:
        """Whether any run shows a change, or None if that is open."""
        return {"changed": True, "unchanged": False}.get(self.outcome)
