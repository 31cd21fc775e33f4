"""Random arms with one to three gross faults of their joints: ``python -m bench.joint_faults``.

The arms are those of `bench.diagnosis`, which share no maths with the package.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from bench import diagnosis_rig as rig
from bench.speed import Figure, show
from nino_pose_verify import CannotFitError, Settings, identify, verify
from nino_pose_verify.formats.models.urdf_writer import format_urdf
from nino_pose_verify.geometry.arrays import Floats

#: The seeds below this were used while the search was written.
FIRST_SEED = 10_000
_KINDS = {
    "sign": "joint_sign",
    "swap": "joints_swapped",
    "coupling": "joint_coupling",
    "differential": "joint_coupling",
    "turn": "joint_offset",
}
_NOT_THE_JOINTS = {"units", "axis_map", "handedness", "quaternion_order", "inverted_transform"}
_NOT_THE_JOINTS |= {"clock_offset", "clock_drift", "world_offset", "tool_offset", "base_motion"}


class FaultyArm:
    """An arm whose joints are at ``A @ feedback + b``, and a little off besides."""

    def __init__(self, seed: int) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self.arm = rig.Arm.random(rng)
        count = len(self.arm.axes)
        self.A, self.b, self.faults = np.eye(count), np.zeros(count), set[tuple[str, str]]()
        free = set(range(count))
        for kind in rng.choice([*_KINDS], rng.integers(1, 4)).tolist():
            free -= self._add(kind, sorted(free))
        self.orientation, self.frames_given = rng.random(2) < (0.7, 0.7)
        self._zeros = rng.normal(0, 0.001, count)
        self._X_WM, self._X_BG = rig.any_pose(rng, 3.0), rig.any_pose(rng, 0.12)
        self._centre, self._noise_m = rng.uniform(-0.5, 0.5, count), rng.choice([1e-4, 3e-4, 5e-4])

    def _add(self, kind: str, free: list[int]) -> set[int]:
        """Add a fault among joints that have none yet, and return those that it takes."""
        rng, last = self._rng, len(self.A) - 1
        # A turn of the first or last joint is also one of a frame, which may have been fitted.
        options = [(i,) for i in free if kind == "sign" or 0 < i < last]
        if kind not in ("sign", "turn"):
            options = [
                (i, j) for i in free for j in free if j == i + 1 or (kind == "swap" and j > i)
            ]
        if not options:
            return set()
        joints = options[rng.integers(len(options))]
        if kind == "turn":
            self.b[joints] = rng.choice([-1, 1, 2]) * np.pi / 2
        else:
            self.A[np.ix_(joints, joints)] = {
                "sign": -1,
                "swap": [[0, 1], [1, 0]],
                "coupling": [[1, 0], [rng.choice([-1, 1]), 1]],
                "differential": np.array([[1, 1], [1, -1]]) * rng.choice([0.5, 1]),
            }[kind]
        self.faults |= {(_KINDS[kind], self.arm.names[i]) for i in joints}
        return set(joints)

    def write(self, path: Path, postures: int = 40) -> Path:
        """Write a table of new postures."""
        rng = self._rng
        feedback = self._centre + rng.uniform(-0.8, 0.8, (postures, len(self.b)))
        X_WG = self.arm.forward(feedback @ self.A.T + self.b + self._zeros)
        noise = rng.normal(0, self._noise_m, (2, postures, 3))
        X_MB = np.linalg.inv(self._X_WM) @ X_WG @ np.linalg.inv(self._X_BG)
        columns = ["x", "y", "z", "qx", "qy", "qz", "qw"][: 7 if self.orientation else 3]
        rows: Floats = rig.values(X_MB @ rig.matrix(noise[0], 3 * noise[1]))[:, : len(columns)]
        header = ",".join([*self.arm.names, *(f"measured_{each}" for each in columns)])
        np.savetxt(path, np.hstack([feedback, rows]), "%.7f", ",", header=header, comments="")
        return path

    def settings(self, folder: Path) -> Settings:
        """Write the model, and return the lab's settings."""
        (model := folder / "arm.urdf").write_bytes(format_urdf(self.arm.model()))
        frames = {
            "mocap_in_reference": rig.values(self._X_WM).tolist(),
            "gripper_in_body": rig.values(self._X_BG).tolist(),
        }
        return Settings(
            robot_model=str(model),
            reference_frame=rig.REFERENCE,
            gripper_frame=rig.GRIPPER,
            position_tolerance_m=0.005,
            orientation_tolerance_deg=2 if self.orientation else None,
            judged_claim="motion",
            **frames if self.frames_given else {},
        )


class Outcome(NamedTuple):
    """What became of one arm."""

    named: bool
    """Whether the findings hold every fault, with its joints."""
    blames_other: bool
    corrected: bool
    """Whether the robot that identify writes passes on new postures."""
    seconds: float


def run(seed: int) -> Outcome | None:
    """Verify and identify an arm, unless it has no fault or its faults do not show."""
    case = FaultyArm(seed)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table, settings = case.write(folder / "a.csv"), case.settings(folder)
        start_s = time.process_time()
        result = verify(table, settings, fit=not case.frames_given)
        seconds = time.process_time() - start_s
        if not case.faults or result.verdict == "pass":
            return None
        named = {(each.kind, joint) for each in result.findings for joint in each.joints}
        try:
            identify(table, settings, out=folder / "better")
            better = Settings.load(folder / "better" / "calibration.yaml", judged_claim="motion")
            after = verify(case.write(folder / "b.csv"), better).judged_position_m.error
        except CannotFitError:
            after = None
    kinds = [each.kind for each in result.findings]
    outcome = Outcome(
        case.faults <= named, bool(_NOT_THE_JOINTS & {*kinds}), (after or 1) < 0.005, seconds
    )
    if not (outcome.named and outcome.corrected) or outcome.blames_other:
        print(f"seed {seed}: {sorted(case.faults)} gave {kinds}, and left {after}", file=sys.stderr)
    return outcome


def main(arguments: Sequence[str] | None = None) -> int:
    """Print the figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(prog="python -m bench.joint_faults", description=__doc__)
    parser.add_argument("arms", nargs="?", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    args = parser.parse_args(arguments)

    def figures() -> Iterator[Figure]:
        with ProcessPoolExecutor() as pool:
            seeds = range(args.first_seed, args.first_seed + args.arms)
            outcomes = [each for each in pool.map(run, seeds) if each]
        named, blamed, corrected, seconds = np.transpose(outcomes)
        for what, counted, most in (
            ("Arms with a fault that is not named", 1 - named, 10),
            ("Arms for which mocap or the base is blamed", blamed, 2),
            ("Arms that identify does not bring within 5 mm", 1 - corrected, 10),
        ):
            detail = f"{counted.sum():.0f} of {len(counted)}"
            yield Figure(f"{what}: %", 100 * counted.mean(), most, detail)
        yield Figure("The longest verify: s", seconds.max(), 5, f"median {np.median(seconds):.2f}")

    return show(figures())


if __name__ == "__main__":
    raise SystemExit(main())
