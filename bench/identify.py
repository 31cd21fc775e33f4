"""How much better identify makes a robot, how long it takes, and whether causes are main ones.

Run as ``python -m bench.identify [ROBOTS]``. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import statistics
import tempfile
import timeit
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

# Before numpy loads: threads would only spin on such small matrices, as the command knows.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from bench import identify_public as public
from bench.identify_public import other_side_mm
from bench.identify_robots import Trial, run_robot
from bench.identify_whole import long_chain, two_arms_mm
from bench.speed import NINO, Figure, run, show
from bench.trust import FIRST_SEED
from nino_pose_verify import Settings
from nino_pose_verify.api import load
from nino_pose_verify.calibration.flaws import fit_flaws, with_arm
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.estimation.terms import FRAMES, ROBOT_FLAWS

_TWO_ARMS = 6


def public_figures(scratch: Path) -> Iterator[Figure]:
    """Yield the costs, and then the errors."""
    sets = public.public_sets()
    data = sets["UR10e"]
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in data.settings.items()]
    table = data.write(scratch / "whole.csv", data.rows)
    cost = run([*NINO, "identify", table, *flags, "--out", scratch / "whole"])
    yield Figure(f"The command on {len(data.rows)} postures: s", cost.seconds, 15)
    yield Figure("Its peak MB", cost.megabytes, 500)
    yield Figure("One TALOS fit: s", _fit_s(sets["TALOS"], scratch), 0.2)
    for way, rmse_mm in zip(("to", "from"), other_side_mm(data, scratch), strict=True):
        yield Figure(f"UR10e {way} its other side: RMSE in mm", rmse_mm, 1.2)
    for name, data in sets.items():
        (scratch / name).mkdir()
        full_mm, urdf_mm = public.held_out_mm(data, scratch / name)
        detail = f"{urdf_mm:.2f} with robot.urdf alone"
        yield Figure(f"{name}: held-out RMSE in mm", full_mm, data.target_mm, detail)


def whole_figures(scratch: Path) -> Iterator[Figure]:
    """Yield the time for a long chain, and what fitting two arms together gains."""
    yield Figure(
        "30 joints, 100 postures: s", run([*NINO, "identify", *long_chain(scratch)]).seconds, 10
    )
    together, apart = np.transpose([two_arms_mm(seed, scratch) for seed in range(_TWO_ARMS)])
    detail = (
        f"{together.mean():.2f} against {apart.mean():.2f} mm, and less on "
        f"{np.sum(together < apart)} of {_TWO_ARMS} robots"
    )
    yield Figure(
        "Two arms together: share of their RMSE apart", together.mean() / apart.mean(), 0.9, detail
    )


def _fit_s(data: public.PublicSet, scratch: Path) -> float:
    """Return the median time of a fit of every flaw to one fold's rows, from no guess."""
    table = data.write(scratch / "fold.csv", data.rows[: len(data.rows) * 4 // 5 + 1])
    pipeline = load(table, Settings(**data.settings), None, None)

    def fit() -> None:
        seen = with_arm(Observations.of(pipeline.longest, pipeline.settings, 0), pipeline.longest)[
            0
        ]
        fit_flaws([seen], FRAMES, ROBOT_FLAWS, closed_form(ErrorModel(seen)).values)

    return statistics.median(timeit.repeat(fit, number=1, repeat=7))


def robot_figures(trials: list[Trial]) -> Iterator[Figure]:
    """Yield what is left of the robots' errors, and how often a first cause is not a main one."""
    left, least = (
        statistics.median(getattr(each, name) / each.given_m for each in trials)
        for name in ("urdf_m", "best_m")
    )
    detail = f"{len(trials)} robots; the best URDF for the test motion itself leaves {least:.2f}"
    yield Figure("Median share of the p95 left by robot.urdf", left, 0.25, detail)
    yield Figure(
        "The largest change of a p95: mm", 1e3 * max(t.urdf_m - t.given_m for t in trials), 0.5
    )
    failed = [each for each in trials if each.verdict == "fail"]
    others = [each for each in failed if each.first_cause not in each.main_causes]
    wrong = [each for each in others if each.first_cause != "unexplained"]
    for what, some, most in (("no main one", others, 15), ("wrong", wrong, 5)):
        share, detail = 100 * len(some) / max(len(failed), 1), f"{len(some)} of {len(failed)}"
        yield Figure(f"Failures whose first cause is {what}: %", share, most, detail)


def main() -> int:
    """Print the figures."""
    parser = argparse.ArgumentParser(prog="python -m bench.identify", description=__doc__)
    parser.add_argument("robots", nargs="?", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--cache", metavar="DIR", help="keep the generated files, and reuse them")
    args = parser.parse_args()

    def figures(scratch: Path) -> Iterator[Figure]:
        if public.FOLDER.is_dir():
            yield from public_figures(scratch)
        else:
            print(f"No public data in {public.FOLDER}, so only simulated robots are measured.")
        yield from whole_figures(scratch)
        seeds = range(args.first_seed, args.first_seed + args.robots)
        with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
            trials = list(filter(None, pool.map(partial(run_robot, cache=args.cache), seeds)))
        yield from robot_figures(trials) if trials else ()

    with tempfile.TemporaryDirectory() as scratch:
        return show(figures(Path(scratch)))


if __name__ == "__main__":
    raise SystemExit(main())
