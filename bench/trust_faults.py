"""The trust benchmark's arms with one gross fault each: whether any of our files lets one pass.

Run as ``python -m bench.trust_faults [ROBOTS]``. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bench import trust_files as files
from bench.trust import Measure, over_seeds, print_table
from bench.trust_arm import Arm, forward, matrix
from bench.trust_robots import RECORDINGS, WAYS, draw, record
from bench.trust_survey import survey_tables
from bench.trust_trials import LIMITS
from nino_pose_verify import (
    CannotFitError,
    Settings,
    VerificationResult,
    calibrate,
    identify,
    survey,
    verify,
    write_report,
)
from nino_pose_verify.report.calibration import is_usable
from nino_pose_verify.report.suggestion import SUGGESTION_FILE, suggested_settings, suggestion_text

FAULTS = (
    *("first joint", "middle joint", "last joint", "reversed joint"),
    *("base shifted", "base turned", "tool shifted", "tool turned", "late robot"),
)
_FRAMES = ("mocap_in_reference", "gripper_in_body")
#: The lab's floor and the robot's stand are level to this, at 95%.
_LEVEL_DEG = 0.3
#: How many times a suggested.yaml is fed back.
_ROUNDS = 2


@dataclass
class Trial:
    """One faulty robot, and each verdict on it by the files that it was given."""

    fault: str
    ratio: float
    """The true p95 over its limit, for position or orientation, whichever is the larger."""
    verdicts: dict[str, str] = field(default_factory=dict)
    named_by_level: bool | None = None
    """If a first joint that lies level is off: whether it fails by name in a level lab."""


def faulty(rng: np.random.Generator, arm: Arm, fault: str) -> tuple[Arm, dict[str, Any]]:
    """Return the arm with 3 to 15 degrees, 15 to 40 mm or 60 to 300 ms of a fault."""
    count, (direction,) = len(arm.zeros_rad), Rotation.random(1, rng).apply([1, 0, 0])
    angle_rad = np.radians(rng.uniform(3, 15)) * rng.choice([-1, 1])
    if fault == "late robot":
        return arm, {"late_s": rng.uniform(0.06, 0.3)}
    if fault == "reversed joint":
        return arm, {"signs": 1 - 2 * np.eye(count)[rng.integers(count)]}
    if fault.endswith("joint"):
        joint = {"first joint": 0, "last joint": -1}.get(fault, rng.integers(1, count - 1))
        return replace(arm, zeros_rad=arm.zeros_rad + angle_rad * np.eye(count)[joint]), {}
    turns = fault.endswith("turned")
    change = matrix(
        direction * rng.uniform(0.015, 0.04) * (not turns),
        Rotation.from_rotvec(direction * angle_rad * turns),
    )
    origins = arm.origins.copy()
    origins[0 if fault.startswith("base") else -1] @= change
    return replace(arm, origins=origins), {}


def run_robot(seed: int, ways: Sequence[str] = WAYS, cache: str | None = None) -> Trial:
    """Return a seed's trial. Seeds take the faults and the ways in turn, and nothing is cached."""
    rng, fault = np.random.default_rng([seed, 3]), FAULTS[seed % len(FAULTS)]
    way = ways[seed // len(FAULTS) % len(ways)]
    _, breadth_rad, arm, lab = draw(rng, scale=rng.uniform(0.2, 0.6))
    arm, how = faulty(rng, arm, fault)
    # Half of the labs are set up in the robot's frames, so that they need no file at all.
    is_set_up = bool(rng.integers(2))
    tilt = Rotation.from_rotvec([*rng.normal(0, np.radians(_LEVEL_DEG) / 2.45, 2), 0])
    X_WM = matrix(lab.X_WM[:3, 3], tilt * Rotation.from_euler("z", rng.uniform(-np.pi, np.pi)))
    lab = replace(lab, X_WM=np.eye(4), X_BG=np.eye(4)) if is_set_up else replace(lab, X_WM=X_WM)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_bag = files.write_single_edge_bag if way == "none" else files.write_chain_bag
        for name in RECORDINGS:
            signals, truth = record(rng, arm, lab, breadth_rad, **how)
            write_bag(folder / name, arm.design, signals)
        given = {"reference_frame": files.REFERENCE, "gripper_frame": files.GRIPPER, **LIMITS}
        if way == "model":
            (folder / "robot.urdf").write_text(files.urdf(arm.design, inertials=True))
            given["robot_model"] = str(folder / "robot.urdf")
        errors = truth.position_p95_m, np.degrees(truth.orientation_p95_rad)
        trial = Trial(fault, float(np.max(np.divide(errors, [*LIMITS.values()]))))
        tables = survey_tables(rng, arm.design, lab, folder)
        for route, config in _routes(folder, given, tables):
            trial.verdicts |= _fed_back(folder, route, config, given)
        R_WA = forward(arm.origins, arm.design.axes, arm.design.home_rad[None])[1, 0, :3, :3]
        if fault == "first joint" and way != "none" and abs(R_WA[2] @ arm.design.axes[0]) < 0.5:
            level = Settings.load(**given, level_within_deg=_LEVEL_DEG)
            file = write_report(calibrate(folder / RECORDINGS[0], level), folder / "level")
            trial.named_by_level = _names_first_joint(
                verify(folder / RECORDINGS[1], Settings.load(file, **given))
            )
    return trial


def _routes(
    folder: Path, given: dict[str, Any], tables: dict[str, Path]
) -> Iterator[tuple[str, list[Path]]]:
    """Yield each file that a command makes of the first recording, or of a survey."""
    yield "no file", []
    try:
        surveyed = [write_report(survey(Settings.load(**given), **tables), folder / "survey")]
        yield "survey", surveyed
    except CannotFitError:
        surveyed = []
    take = folder / RECORDINGS[0]
    for before, keep in (([], ()), (surveyed, _FRAMES))[: 1 + bool(surveyed)]:
        settings, name = Settings.load(*before, **given), "survey, " * bool(before)
        try:
            if is_usable(result := calibrate(take, settings, keep=keep)):
                yield f"{name}calibrate", [write_report(result, folder / f"{name}calibrate")]
            if settings.robot_model:
                identify(take, settings, keep=keep, out=(out := folder / f"{name}identify"))
                yield f"{name}identify", [out / "calibration.yaml"]
        except CannotFitError:
            continue


def _fed_back(
    folder: Path, route: str, configs: list[Path], given: dict[str, Any]
) -> dict[str, str]:
    """Return the verdict with some files, and then with each suggested.yaml that it leads to."""
    verdicts, own = {}, {} if "identify" in route else given
    for number in range(1 + _ROUNDS):
        result = verify(folder / RECORDINGS[1], Settings.load(*configs, **own))
        verdicts[route + ", suggested" * number] = result.verdict
        if not suggested_settings(result.findings):
            break
        configs = [*configs, folder / f"{route} {number} {SUGGESTION_FILE}"]
        configs[-1].write_text(suggestion_text(result.findings), encoding="utf-8")
    return verdicts


def _names_first_joint(result: VerificationResult) -> bool:
    """On tf alone, a joint has the name of the link that it moves."""
    named = [each for each in result.findings[:1] if re.search(r"(joint|link)_1\b", each.message)]
    return result.verdict == "fail" and [each.kind for each in named] == ["joint_offset"]


def main() -> int:
    """Run the robots and print the measures."""
    trials, first_seed = over_seeds("trust_faults", __doc__, 108, run_robot)
    over = [trial for trial in trials if trial.ratio > 1]
    count = sum(len(trial.verdicts) for trial in over)
    print(f"{len(trials)} robots from seed {first_seed}, of which {len(over)} are over the limit.")
    print(f"Those got {count} verdicts.")
    measures = [
        Measure(
            f"Pass by any route: {fault}",
            ["pass" in trial.verdicts.values() for trial in over if trial.fault == fault],
            most=0,
        )
        for fault in FAULTS
    ]
    surveyed = [t.verdicts["survey"] for t in over if t.ratio > 2 and "survey" in t.verdicts]
    by_level = [trial.named_by_level for trial in over if trial.named_by_level is not None]
    measures += [
        Measure("Over twice the limit and surveyed: fail", [v == "fail" for v in surveyed], 0.9),
        Measure("A level first joint that is off: fails by name", by_level, 0.9),
    ]
    return int(not print_table(measures))


if __name__ == "__main__":
    raise SystemExit(main())
