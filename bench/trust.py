"""Flawed servo arms in a realistic lab: whether a verdict can be trusted.

On fitted frames the claim is the motion, and on surveyed ones the pose. `bench.trust_faults` has
the robots with a gross fault.

Run as ``python -m bench.trust [ROBOTS]``. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from bench.trust_robots import WAYS
from bench.trust_trials import SURVEY, VALUES, Record, run_robot
from nino_pose_verify.report.tables import Table

#: Lower seeds are for development, so that nothing is tuned to the robots that are scored.
FIRST_SEED = 1000
TITLES = {
    "calibrate": "Calibrate, then verify",
    "fit": "verify --fit",
    SURVEY: "Survey, then verify",
}
Result = TypeVar("Result")


@dataclass(frozen=True)
class Measure:
    """A share of robots or of intervals, and its target. Without a bound it is only shown."""

    name: str
    hits: Sequence[bool]
    least: float | None = None
    most: float | None = None

    @property
    def status(self) -> str:
        """``met`` or ``MISSED``, or ``-`` if there is no target or nothing to count."""
        if not len(self.hits) or (self.least is None and self.most is None):
            return "-"
        share = np.mean(self.hits)
        met = share <= self.most if self.least is None else share >= self.least
        return "met" if met else "MISSED"

    def cells(self) -> list[str]:
        """Return its row of the table."""
        target = "-"
        if self.least is not None:
            target = f"at least {self.least:.0%}"
        if self.most is not None:
            target = f"at most {self.most:.0%}"
        share = f"{np.mean(self.hits):.1%}" if len(self.hits) else "-"
        return [self.name, f"{sum(self.hits)} of {len(self.hits)}", share, target, self.status]


def verdict_measures(records: Sequence[Record], workflow: str, way: str) -> list[Measure]:
    """Return the measures of the verdicts. A refusal or a poor fit neither passes nor fails."""
    ratio = np.array([record.ratio for record in records])
    outcomes = [record.outcomes[workflow, way] for record in records]
    passed, failed = (np.array([o.verdict == v for o in outcomes]) for v in ("pass", "fail"))
    positions, orientations = [], []
    for record, outcome in zip(records, outcomes, strict=True):
        if outcome.position_m is not None:
            true = record.truth.verification
            positions.append(_holds(outcome.position_interval_m, true.position_p95_m))
            orientations.append(_holds(outcome.orientation_interval_rad, true.orientation_p95_rad))
    # Without the chain, a verdict need only be honest: it may be inconclusive more often.
    pass_share, fail_share = (None, None) if way == "none" else (0.85, 0.8)
    if workflow == SURVEY:
        pass_share, fail_share = 0.85, 0.9
    return [
        Measure("Robots over the limit that pass", passed[ratio > 1], most=0.03),
        Measure("Robots over 1.5 times the limit that pass", passed[ratio > 1.5], most=0),
        Measure("Robots within the limit that fail", failed[ratio <= 1], most=0.03),
        Measure("Robots under half the limit that pass", passed[ratio < 0.5], least=pass_share),
        Measure("Robots over twice the limit that fail", failed[ratio > 2], least=fail_share),
        Measure("Position intervals that hold the true p95", positions, least=0.85),
        Measure("Orientation intervals that hold the true p95", orientations, least=0.85),
    ]


def calibration_measures(records: Sequence[Record], way: str) -> list[Measure]:
    """Return how often calibrate's 95% intervals hold the truth: all, and the worst value's."""
    rows = [record.calibrations[way].covered for record in records if way in record.calibrations]
    covered = np.array(rows, bool).reshape(-1, len(VALUES))
    worst = int(covered.sum(axis=0).argmin())
    return [
        Measure("Fitted values whose interval holds the truth", covered.ravel(), least=0.9),
        Measure(f"The worst of them, {VALUES[worst]}", covered[:, worst], least=0.9),
    ]


def print_measures(records: Sequence[Record]) -> bool:
    """Print a table for each workflow and way that was run, and return whether all are met."""
    met = True
    for workflow, way in sorted(records[0].outcomes, key=lambda key: [*TITLES].index(key[0])):
        measures = verdict_measures(records, workflow, way)
        if workflow == "calibrate":
            measures += calibration_measures(records, way)
        counts = Counter(record.outcomes[workflow, way].verdict for record in records)
        kinds = ("pass", "fail", "inconclusive", "refused", "poor_fit")
        tally = ", ".join(f"{counts[kind]} {kind.replace('_', ' ')}" for kind in kinds)
        print(f"\n{TITLES[workflow]} (chain: {way}): {tally}")
        met &= print_table(measures)
    return met


def print_table(measures: Sequence[Measure]) -> bool:
    """Print the measures, and return whether all are met."""
    rows = [measure.cells() for measure in measures]
    print("\n".join(Table(["Measure", "count", "share", "target", ""], rows).lines()))
    return all(measure.status != "MISSED" for measure in measures)


def _holds(interval: tuple[float, float] | None, truth: float) -> bool:
    return interval is not None and bool(interval[0] <= truth <= interval[1])


def over_seeds(
    name: str, about: str, robots: int, trial: Callable[..., Result]
) -> tuple[list[Result], int]:
    """Read a benchmark's arguments. Return the trial's result for each seed, and the first seed."""
    parser = argparse.ArgumentParser(prog=f"python -m bench.{name}", description=about)
    parser.add_argument("robots", nargs="?", type=int, default=robots)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument("--cache", metavar="DIR", help="keep the generated files, and reuse them")
    args = parser.parse_args()
    if args.robots < 1 or args.jobs < 1 or args.first_seed < 0:
        parser.error("robots and --jobs must be 1 or more, and --first-seed 0 or more")
    seeds = range(args.first_seed, args.first_seed + args.robots)
    run = partial(trial, ways=args.ways, cache=args.cache)
    if args.jobs == 1:
        return list(map(run, seeds)), args.first_seed
    # Only a process that is started afresh reads this, and each has one core to itself.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(run, seeds)), args.first_seed


def main() -> int:
    """Run the robots and print the measures."""
    records, first_seed = over_seeds("trust", __doc__, 200, run_robot)
    over = sum(record.ratio > 1 for record in records)
    print(f"{len(records)} robots from seed {first_seed}, of which {over} are over the limit.")
    return int(not print_measures(records))


if __name__ == "__main__":
    raise SystemExit(main())
