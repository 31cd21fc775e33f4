"""The flawed arms of the trust benchmark, again: whether `compare` tells a change from none.

Every recording has a random motion of its own. Run as ``python -m bench.changes [ROBOTS]``.
Exits with 1 if a target is missed.
"""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from bench import trust_files as files
from bench.trust import TITLES, Measure, over_seeds, print_table
from bench.trust_arm import Arm, Floats, forward, matrix
from bench.trust_lab import Lab
from bench.trust_robots import DURATION_S, RECORDINGS, WAYS, Robot, draw, make_robot, record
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
#: What may befall an arm. The elbow is its middle joint.
FAULTS = {
    "shift": "The elbow is 1 degree off",
    "skips": "The elbow skips by 3 degrees, for a tenth of the time",
    "midway": "The elbow is 2 degrees off in the last third",
    "region": "The elbow is 3 degrees off in a fifth of the workspace",
    "play": "The elbow has 2 degrees more backlash",
    "loose": "The marker shakes by 1 mm and 1 degree along each axis",
    "wrist": "The last joint is 2 degrees off",
}
#: A ruler is read to whole millimetres, with this standard deviation, twice at so many postures.
_READING_M, _POSTURES = 0.0005, 10


@dataclass(frozen=True)
class Trial:
    """One robot against its earlier self: as it was, and with some faults."""

    same: Change
    faulty: dict[str, Change]
    elbow: int


@dataclass(frozen=True)
class _FaultyArm(Arm):
    fault: str

    def link_angles(self, q: Floats, period_s: float) -> Floats:
        done, joints = np.linspace(0, 1, len(q)), np.eye(q.shape[1])
        degrees = {
            "shift": 1,
            "skips": 3 * (np.abs(done % 0.5 - 0.26) < 0.025),
            "midway": 2 * (done > 2 / 3),
            "region": 3 * (q[:, 0] > np.quantile(q[:, 0], 0.8)),
            "wrist": 2,
        }.get(self.fault, 0)
        joint = joints[-1 if self.fault == "wrist" else len(joints) // 2]
        arm = replace(self, gaps_rad=self.gaps_rad + np.radians(2) * joint * (self.fault == "play"))
        return Arm.link_angles(arm, q, period_s) + np.outer(np.radians(degrees), joint)


class _LooseLab(Lab):
    def observe(
        self, rng: np.random.Generator, time_s: Floats, X_WG: Floats
    ) -> tuple[Floats, Floats]:
        hz, phase = rng.uniform(0.5, 3, (8, 6)), rng.uniform(0, 2 * np.pi, (8, 6))
        shake = np.sin(2 * np.pi * hz * time_s[:, None, None] + phase).sum(axis=1) / 2
        X_GG = matrix(shake[:, :3] / 1000, Rotation.from_rotvec(np.radians(shake[:, 3:])))
        return super().observe(rng, time_s, X_WG @ X_GG)


def faults_of(seed: int) -> list[str]:
    """Return the shift, and two of the other faults in turn, which keeps the benchmark short."""
    shift, *others = FAULTS
    return [shift, *others[seed % 3 :: 3]]


def bag_with(robot: Robot, fault: str, way: str) -> Path:
    """Return a recording of the robot with a fault."""
    if not robot.bag(fault, "none").exists():
        seed = robot.truth.seed
        _, breadth_rad, arm, lab = draw(np.random.default_rng(seed))
        rng = np.random.default_rng([seed, 1 + list(FAULTS).index(fault)])
        lab = _LooseLab(**vars(lab)) if fault == "loose" else lab
        signals, _ = record(rng, _FaultyArm(**vars(arm), fault=fault), lab, breadth_rad)
        files.write_chain_bag(robot.bag(fault), arm.design, signals)
        files.write_single_edge_bag(robot.bag(fault, "none"), arm.design, signals)
    return robot.bag(fault, way)


def table_with(robot: Robot, fault: str, number: int) -> Path:
    """Return a table of the robot's usual postures, with positions alone, as a ruler gives them."""
    rng = np.random.default_rng(robot.truth.seed)
    _, breadth_rad, arm, _ = draw(rng)
    design = arm.design
    q = design.home_rad + breadth_rad * rng.uniform(-1, 1, (_POSTURES, len(design.axes)))
    q = np.tile(q, (2, 1))
    links = _FaultyArm(**vars(arm), fault=fault).link_angles(q, DURATION_S / len(q))
    true_m = forward(arm.origins, design.axes, links)[-1, :, :3, 3]
    reported_m = forward(design.origins, design.axes, arm.feedback(q))[-1, :, :3, 3]
    noise_m = np.hypot(_READING_M, 0.001 * (fault == "loose"))
    read_m = np.random.default_rng([robot.truth.seed, number]).normal(true_m, noise_m).round(3)
    header = [f"{side} {axis} (m)" for side in ("reported", "measured") for axis in "xyz"]
    header += [f"joint_{i + 1} (rad)" for i in range(q.shape[1])]
    path, rows = robot.folder / f"ruler_{number}.csv", [reported_m, read_m, arm.feedback(q)]
    np.savetxt(path, np.hstack(rows), "%.6f", ",", header=",".join(header), comments="")
    return path


def runs_of(
    robot: Robot, workflow: str, way: str, faults: Sequence[str]
) -> list[VerificationResult]:
    """Return the verifications of the robot as it is, twice, and then with each fault."""
    if workflow == "ruler":
        settings = Settings(**robot.settings(way), position_tolerance_m=0.005)
        return [verify(table_with(robot, f, i), settings) for i, f in enumerate(["", "", *faults])]
    settings = Settings(**robot.settings(way), **LIMITS)
    bags = [robot.bag(name, way) for name in RECORDINGS]
    bags += [bag_with(robot, fault, way) for fault in faults]
    if workflow == "calibrate":
        settings = calibrate(bags[0], settings).settings
    return [verify(bag, settings, fit=workflow == "fit") for bag in bags]


def run_robot(
    seed: int,
    ways: Sequence[str] = WAYS,
    cache: str | Path | None = None,
    workflows: Sequence[str] = (*WORKFLOWS, "ruler"),
    faults: Sequence[str] = (),
) -> dict[tuple[str, str], Trial]:
    """Return the trials by workflow and way, but for those whose calibration is refused."""
    trials, faults = {}, faults or faults_of(seed)
    keys = [(flow, way) for flow in workflows for way in ways if (flow, way) != ("ruler", "tf")]
    with tempfile.TemporaryDirectory() as scratch:
        robot = make_robot(seed, cache or scratch)
        elbow = len(robot.truth.layout) // 2
        for key in keys:
            # tf gives the same chain as the model does, so one fault is enough to test it.
            some = faults[:1] if key[1] == "tf" else faults
            try:
                same, *faulty = compare(*runs_of(robot, *key, some)).changes
            except CannotFitError:
                continue
            trials[key] = Trial(same, dict(zip(some, faulty, strict=True)), elbow)
    return trials


def measures(trials: Sequence[Trial]) -> list[Measure]:
    """Return how often a change is made up, found, missed, and laid to the right joint."""
    rows = [
        Measure("False alarms", [t.same.outcome == "changed" for t in trials], most=0.05),
        Measure("Not comparable", [t.same.outcome == "not_comparable" for t in trials]),
    ]
    for fault, said in FAULTS.items():
        outcomes = [t.faulty[fault].outcome for t in trials if fault in t.faulty]
        rows.append(Measure(f"{said}: found", [each == "changed" for each in outcomes]))
        rows.append(Measure("  called no change", [each == "unchanged" for each in outcomes]))
    # On tf alone, a joint has the name of the link that it moves.
    right = [
        change.joint.endswith(f"_{t.elbow + 1}")
        for t in trials
        for fault, change in t.faulty.items()
        if change.joint and "elbow" in FAULTS[fault]
    ]
    return [*rows, Measure("Joints named for the elbow's faults that are right", right)]


def main() -> int:
    """Run the robots and print the measures."""
    robots, first_seed = over_seeds("changes", __doc__, 60, run_robot)
    print(f"{len(robots)} robots from seed {first_seed}.")
    met, titles = True, {**TITLES, "ruler": "A ruler"}
    for key in dict.fromkeys(key for robot in robots for key in robot):
        print(f"\n{titles[key[0]]} (chain: {key[1]})")
        met &= print_table(measures([robot[key] for robot in robots if key in robot]))
    return int(not met)


if __name__ == "__main__":
    raise SystemExit(main())
