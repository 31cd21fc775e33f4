"""The result of comparing runs, and its parts."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.results import ArmTrack
from nino_pose_verify.data.summary import Summarised
from nino_pose_verify.geometry.arrays import Floats, Ints, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.remarks.instruments import Instrument

ChangeOutcome = Literal["unchanged", "changed", "not_comparable"]

#: A run is compared by this many rows. More would be too close in time to add much.
MOST_ROWS = 240
#: They could miss a short fault, so the worst rows of this many stretches of time are added.
_STRETCHES = 8


def spread_rows(rows: Comparison, index: Ints) -> Ints:
    """Return some of these rows: spread evenly over both the way and the time, and the worst."""
    if len(index) <= MOST_ROWS:
        return index
    errors = np.nan_to_num([rows.position_error_m, rows.orientation_error_rad])
    if not rows.run_info.is_posture_table:
        # Of three samples in a row, the one with the middle error is no spike of mocap's.
        threes = np.lib.stride_tricks.sliding_window_view(index, 3)
        middles = np.argsort(((1, METRES_PER_RAD) @ errors)[threes])[:, 1]
        index = threes[np.arange(len(threes)), middles]
    worst = [
        part[np.argsort(each[part])[-2:]]
        for part in np.array_split(np.unique(index), _STRETCHES)
        for each in errors[errors.any(axis=1)]
    ]
    index = np.sort(index[:: 1 + len(index) // (20 * MOST_ROWS)])
    steps = norm(rows.reported[index[1:]].minus(rows.reported[index[:-1]])).T @ (1, METRES_PER_RAD)
    done = np.append(0, np.cumsum(steps + steps.mean() / 2 + 1e-12))
    spread = index[np.searchsorted(done, np.linspace(0, done[-1], MOST_ROWS))]
    return np.unique(np.concatenate([spread, *worst]))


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
    motion_verdict: str
    failed_checks: tuple[str, ...]
    coverage: float
    statistic: str
    position_m: float | None
    """The judged error."""
    orientation_rad: float | None
    position_interval_m: tuple[float, float] | None
    recorded_ns: int
    """The first stamp, which is no date in a posture table or a simulation."""
    nothing_measured: bool
    instrument: Instrument
    settings: dict[str, Any] = field(repr=False)
    rows: RunRows = field(repr=False)

    @property
    def standing(self) -> str:
        """The verdict, in which a pass of the motion alone counts as a pass."""
        return self.motion_verdict if self.verdict == "inconclusive" else self.verdict


@dataclass(frozen=True)
class Change:
    """How the errors of a later run differ from those of the first, at the same poses."""

    run: str
    outcome: ChangeOutcome
    reason: str
    position_m: float | None = None
    """The RMS of the difference, over the rows that it holds for."""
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
    """``joint``, ``origin``, ``marker``, ``delay`` or ``unknown``. Empty without a change."""
    joint: str | None = None
    joint_shift: float | None = None
    """How much further that joint now is than its feedback says, in radians or metres. Where
    only tf shows the joint, its positive direction is unknown, and so is this sign."""
    notes: tuple[str, ...] = ()
    kind: str = ""
    """The sort of change, or why the runs cannot be compared. See docs/reference/compare.md."""
    since: str = ""
    """The first row of a change that does not hold from the start."""
    share: float | None = None
    """The share of the rows that a change holds for."""
    largest_rad: float | None = None
    in_first: bool = False
    """The first run has the fault, and its rows are meant. The later run is rid of it."""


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
