"""Seeded trials of the calibration: how accurate it is, and whether its intervals are honest.

Run as ``python -m bench.calibration [TRIALS]``. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench import calibration_motions as motions
from nino_pose_verify.calibration import CalibrationResult, fit_calibration
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.report.tables import Table
from nino_pose_verify.settings import Settings
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

#: Of gripper_in_body in metres and radians, and of the delay in seconds.
TARGETS = np.array([0.0003, np.radians(0.1), 0.0005])
HONEST_SHARE = (0.90, 0.99)
#: Each case's simulator settings, and how many times the targets it may reach.
CASES: dict[str, tuple[dict[str, Any], float | None]] = {
    "poses": ({}, 1),
    "5% outliers": ({"outlier_share": 0.05}, 2),
    "positions only": ({"mocap_output": "position"}, None),
}
_FITTED = ("mocap_in_reference", "gripper_in_body", "mocap_delay_s")


@dataclass(frozen=True)
class Trial:
    """How one calibration compares with the truth."""

    errors: Floats
    """In the order and the units of `TARGETS`."""
    covered: list[bool]
    """For each fitted value, whether its 95% interval holds the truth."""


def random_rig(seed: int, **changes: Any) -> SimSettings:
    """Return 30 s of varied motion, with any mocap origin, marker mounting and delay."""
    rng = np.random.default_rng(seed)
    X_WM, X_BG = (Pose(rng.uniform(-reach, reach, 3), rng.normal(size=4)) for reach in (3, 0.08))
    rig = {
        "seed": seed,
        "duration_s": 30.0,
        "position_noise_m": 0.0002,
        "orientation_noise_deg": 0.1,
        "true_mocap_in_reference": X_WM.as_values().tolist(),
        "true_gripper_in_body": X_BG.as_values().tolist(),
        "true_mocap_delay_s": rng.uniform(0, 0.1),
    }
    return SimSettings(**rig | changes)


def record(rig: SimSettings) -> tuple[Segment, Settings]:
    """Return the rig's recording, and settings that say nothing of its frames or its delay."""
    simulator = Simulator(rig)
    known = {k: v for k, v in simulator.true_settings().items() if k not in _FITTED}
    data = Pipeline.of([simulator.recording()], Settings(**known))
    return data.longest, data.settings


def against_truth(result: CalibrationResult, rig: SimSettings) -> Trial:
    """Compare a calibration of all three values with what the simulator was given."""
    fitted, sure = result.settings, result.uncertainty
    X_WM, X_BG = map(Pose.from_values, (rig.true_mocap_in_reference, rig.true_gripper_in_body))
    if rig.mocap_output == "position":
        X_BG = Pose(-X_BG.inverse().position_m)
    covered = []
    for values, truth, interval in (
        (fitted.mocap_in_reference, X_WM, sure.mocap_in_reference),
        (fitted.gripper_in_body, X_BG, sure.gripper_in_body),
    ):
        X = Pose.from_values(values)
        shift_m = X.position_m - truth.position_m
        turn_rad = (X @ truth.inverse()).as_rotation_vector_rad()
        covered += list(np.abs(shift_m) <= interval.position_m)
        if interval.orientation_rad:
            covered += list(np.abs(turn_rad) <= interval.orientation_rad)
    late_s = abs(fitted.mocap_delay_s - rig.true_mocap_delay_s)
    errors = np.array([X.distance_m(X_BG), X.angle_rad(X_BG), late_s])
    return Trial(errors, [*covered, late_s <= sure.mocap_delay_s])


def run_trial(seed: int, **changes: Any) -> Trial:
    """Calibrate one random rig."""
    rig = random_rig(seed, **changes)
    return against_truth(fit_calibration(*record(rig)), rig)


def small_table(seed: int) -> Segment:
    """Return ten postures."""
    return motions.postures_of(motions.waves(seed)(np.arange(10) * 3.7), seed=seed)


def wandering_robot(seed: int) -> Segment:
    """Return a robot whose error changes slowly, so that neighbouring residuals agree."""
    error = motions.waves(100 + seed, np.full(6, 0.02))
    return motions.segment_of(motions.waves(seed), error=lambda v: error(np.arange(len(v)) / 150))


#: Cases in which only the intervals of the frames' positions are judged, and their honest shares.
INTERVAL_CASES = {
    "10 postures": (small_table, HONEST_SHARE),
    "slow robot error": (wandering_robot, (0.8, 1.0)),
}


def positions_covered(segment: Segment) -> list[bool]:
    """Return whether each interval of the two frames' positions holds the truth."""
    result, covered = fit_calibration(segment, Settings()), []
    for name in _FITTED[:2]:
        error_m = np.subtract(getattr(result.settings, name), getattr(motions.TRUE_FRAMES, name))
        covered += list(np.abs(error_m[:3]) <= getattr(result.uncertainty, name).position_m)
    return covered


def _held(shares: Floats) -> list[str]:
    return [f"{shares.mean():.1%}", f"{shares.min():.1%} to {shares.max():.1%}"]


def main() -> int:
    """Print a row for each case."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="?", type=int, default=200)
    count = parser.parse_args().trials
    rows = []
    for name, (changes, allowance) in CASES.items():
        trials = [run_trial(seed, **changes) for seed in range(count)]
        worst = np.max([trial.errors for trial in trials], axis=0)
        shares = np.mean([trial.covered for trial in trials], axis=0)
        met = HONEST_SHARE[0] <= shares.mean() <= HONEST_SHARE[1]
        met &= allowance is None or all(worst <= allowance * TARGETS)
        figures = [f"{value:.3f}" for value in worst * (1000, 180 / np.pi, 1000)]
        rows.append([name, *figures, *_held(shares), "met" if met else "MISSED"])
    for name, (segment_of, (least, most)) in INTERVAL_CASES.items():
        shares = np.mean([positions_covered(segment_of(seed)) for seed in range(count)], axis=0)
        met = least <= shares.mean() <= most
        rows.append([name, "-", "-", "-", *_held(shares), "met" if met else "MISSED"])
    print(f"The worst error of gripper_in_body and the delay in {count} trials, and the share of")
    print("95% intervals that hold the truth.\n")
    header = ["Case", "mm", "deg", "ms", "all values", "value by value", "targets"]
    print("\n".join(Table(header, rows).lines()))
    return int(any(row[-1] != "met" for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())
