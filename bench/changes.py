"""The flawed arms of the trust benchmark, twice: whether `compare` tells a change from none.

Every recording has a random motion of its own. Run as ``python -m bench.changes [ROBOTS]``.
Exits with 1 if a target is missed.
"""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench import trust_files as files
from bench.trust import TITLES, Measure, over_seeds, print_table
from bench.trust_robots import RECORDINGS, WAYS, Robot, draw, make_robot, record
from bench.trust_trials import LIMITS, WORKFLOWS
from nino_pose_verify import (
    CannotFitError,
    Settings,
    VerificationResult,
    calibrate,
    compare,
    verify,
)
from nino_pose_verify.data.change_results import Change

SHIFT_RAD = float(np.radians(1))


@dataclass(frozen=True)
class Trial:
    """One robot against its earlier self: as it was, and with its elbow shifted."""

    same: Change
    shifted: Change
    elbow: int


def shift_elbow(robot: Robot) -> int:
    """Record the robot as ``shifted``, with its middle joint off, and return that joint's index."""
    seed = robot.truth.seed
    _, breadth_rad, arm, lab = draw(np.random.default_rng(seed))
    elbow = len(arm.zeros_rad) // 2
    if not robot.bag("shifted", "none").exists():
        arm = replace(arm, zeros_rad=arm.zeros_rad + SHIFT_RAD * np.eye(len(arm.zeros_rad))[elbow])
        signals, _ = record(np.random.default_rng([seed, 1]), arm, lab, breadth_rad)
        files.write_chain_bag(robot.bag("shifted"), arm.design, signals)
        files.write_single_edge_bag(robot.bag("shifted", "none"), arm.design, signals)
    return elbow


def runs_of(robot: Robot, workflow: str, way: str) -> list[VerificationResult]:
    """Return the verifications of the first, the second and the shifted recording."""
    settings = Settings(**robot.settings(way), **LIMITS)
    bags = [robot.bag(name, way) for name in (*RECORDINGS, "shifted")]
    if workflow == "calibrate":
        settings = calibrate(bags[0], settings).settings
    return [verify(bag, settings, fit=workflow == "fit") for bag in bags]


def run_robot(
    seed: int,
    ways: Sequence[str] = WAYS,
    cache: str | Path | None = None,
    workflows: Sequence[str] = WORKFLOWS,
) -> dict[tuple[str, str], Trial]:
    """Return the trials by workflow and way, but for those whose calibration is refused."""
    trials = {}
    with tempfile.TemporaryDirectory() as scratch:
        elbow = shift_elbow(robot := make_robot(seed, cache or scratch))
        for key in ((workflow, way) for workflow in workflows for way in ways):
            try:
                same, shifted = compare(*runs_of(robot, *key)).changes
            except CannotFitError:
                continue
            trials[key] = Trial(same, shifted, elbow)
    return trials


def measures(trials: Sequence[Trial]) -> list[Measure]:
    """Return how often a change is made up, found, and laid to the right joint."""
    found = [trial for trial in trials if trial.shifted.outcome == "changed"]
    # On tf alone, a joint has the name of the link that it moves.
    right = [(t.shifted.joint or "").endswith(f"_{t.elbow + 1}") for t in found]
    wrong = [
        bool(t.shifted.joint) and not is_right for t, is_right in zip(found, right, strict=True)
    ]
    return [
        Measure("False alarms", [t.same.outcome == "changed" for t in trials], most=0.05),
        Measure("Not comparable", [t.same.outcome == "not_comparable" for t in trials]),
        Measure("Shifts of 1 degree found", [t.shifted.outcome == "changed" for t in trials]),
        Measure("Of those, laid to the right joint", right),
        Measure("Of those, laid to another joint", wrong),
    ]


def main() -> int:
    """Run the robots and print the measures."""
    robots, first_seed = over_seeds("changes", __doc__, 100, run_robot)
    print(f"{len(robots)} robots from seed {first_seed}.")
    met = True
    for key in dict.fromkeys(key for robot in robots for key in robot):
        print(f"\n{TITLES[key[0]]} (chain: {key[1]})")
        met &= print_table(measures([robot[key] for robot in robots if key in robot]))
    return int(not met)


if __name__ == "__main__":
    raise SystemExit(main())
