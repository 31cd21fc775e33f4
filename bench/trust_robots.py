"""From a seed to a flawed robot in a realistic lab: its files, and the truth about it."""

from __future__ import annotations

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import interp1d
from scipy.spatial.transform import Rotation

from bench import trust_files as files
from bench.trust_arm import Arm, Floats, forward, values
from bench.trust_lab import Lab
from bench.trust_motion import motor_angles

RECORDINGS = ("calibration", "verification")
#: How the chain is known: from a URDF, from a tf edge for each joint, or not at all.
WAYS = ("model", "tf", "none")
DURATION_S = 30.0
_PERIOD_S = 0.004


@dataclass(frozen=True)
class RecordingTruth:
    """The p95 of the reported against the true gripper pose, over the robot's stamps."""

    position_p95_m: float
    orientation_p95_rad: float
    pauses: bool


@dataclass(frozen=True)
class Truth:
    """What was drawn. Poses are x, y, z, qx, qy, qz, qw, and are named as the settings are."""

    seed: int
    scale: float
    kind: str
    layout: str
    inertials: bool
    step_rad: float
    breadth_rad: float
    marker_noise_m: float
    mocap_in_reference: list[float]
    gripper_in_body: list[float]
    mocap_delay_s: float
    calibration: RecordingTruth
    verification: RecordingTruth


@dataclass(frozen=True)
class Robot:
    """A robot's files, and the truth that they do not tell."""

    folder: Path
    truth: Truth

    @property
    def urdf(self) -> Path:
        """The nominal model."""
        return self.folder / "robot.urdf"

    def bag(self, recording: str, way: str = "tf") -> Path:
        """Return the bag of one of `RECORDINGS`, for one of `WAYS`."""
        return self.folder / (f"{recording}_single_edge" if way == "none" else recording)

    def settings(self, way: str = "tf") -> dict[str, str]:
        """Return the settings that name the frames and, if the way has one, the model."""
        model = {"robot_model": str(self.urdf)} if way == "model" else {}
        return {"reference_frame": files.REFERENCE, "gripper_frame": files.GRIPPER, **model}


def make_robot(seed: int, cache: str | Path) -> Robot:
    """Return the seed's robot, in a folder of its own under ``cache`` that later calls reuse."""
    folder = Path(cache).resolve() / f"robot_{seed}"
    saved = folder / "truth.json"
    if saved.exists():
        fields = json.loads(saved.read_text())
        recordings = {name: RecordingTruth(**fields[name]) for name in RECORDINGS}
        return Robot(folder, Truth(**fields | recordings))

    truth, arm, recorded = simulate(seed)
    robot = Robot(folder, truth)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    robot.urdf.write_text(files.urdf(arm.design, truth.inertials))
    for name, signals in recorded.items():
        files.write_chain_bag(robot.bag(name), arm.design, signals)
        files.write_single_edge_bag(robot.bag(name, "none"), arm.design, signals)
    saved.write_text(json.dumps(asdict(truth), indent=2))
    return robot


def draw(rng: np.random.Generator, scale: float | None = None) -> tuple[float, float, Arm, Lab]:
    """Return the scale of the flaws, the breadth of the motion in radians, the arm and the lab."""
    drawn_scale, breadth_rad = rng.uniform(0.2, 1.8), rng.uniform(0.35, 1.1)
    scale = drawn_scale if scale is None else scale
    return scale, breadth_rad, Arm.random(rng, scale), Lab.random(rng)


def simulate(seed: int, scale: float | None = None) -> tuple[Truth, Arm, dict[str, files.Signals]]:
    """Return the truth, the arm and each recording. ``scale`` replaces the one that is drawn."""
    rng = np.random.default_rng(seed)
    scale, breadth_rad, arm, lab = draw(rng, scale)
    runs = {name: record(rng, arm, lab, breadth_rad) for name in RECORDINGS}
    truth = Truth(
        seed=seed,
        scale=scale,
        kind=arm.design.kind,
        layout=arm.design.layout,
        inertials=bool(rng.integers(2)),
        step_rad=arm.step_rad,
        breadth_rad=breadth_rad,
        marker_noise_m=lab.noise_m,
        mocap_in_reference=values(lab.X_WM).tolist(),
        gripper_in_body=values(lab.X_BG).tolist(),
        mocap_delay_s=lab.delay_s,
        **{name: errors for name, (_, errors) in runs.items()},
    )
    return truth, arm, {name: signals for name, (signals, _) in runs.items()}


def record(
    rng: np.random.Generator,
    arm: Arm,
    lab: Lab,
    breadth_rad: float,
    signs: Floats | float = 1.0,
    late_s: float = 0.0,
) -> tuple[files.Signals, RecordingTruth]:
    """Return what is published in 30 s of a random motion, and the robot's true error in it.

    The feedback has the ``signs`` of the joints, and is stamped ``late_s`` after it was read.
    """
    design, pauses = arm.design, bool(rng.integers(2))
    time_s = np.arange(-1, DURATION_S + 1, _PERIOD_S)
    q = motor_angles(rng, time_s, design.home_rad, breadth_rad, pauses)
    motors, links = (interp1d(time_s, each, axis=0) for each in (q, arm.link_angles(q, _PERIOD_S)))
    robot_s, mocap_s = (
        np.arange(rng.random() / hz, DURATION_S, 1 / hz) for hz in (arm.rate_hz, lab.rate_hz)
    )
    X_WG, X_WG_filmed = (
        forward(arm.origins, design.axes, links(t))[-1] for t in (robot_s, mocap_s)
    )
    feedback_rad = signs * arm.feedback(motors(robot_s - late_s))
    error = np.linalg.inv(X_WG) @ forward(design.origins, design.axes, feedback_rad)[-1]
    truth = RecordingTruth(
        position_p95_m=_p95(np.linalg.norm(error[:, :3, 3], axis=1)),
        orientation_p95_rad=_p95(Rotation.from_matrix(error[:, :3, :3]).magnitude()),
        pauses=pauses,
    )
    return files.Signals(robot_s, feedback_rad, *lab.observe(rng, mocap_s, X_WG_filmed)), truth


def _p95(errors: Floats) -> float:
    """Return the least error that 95% of them do not exceed."""
    return float(np.sort(errors)[int(np.ceil(0.95 * len(errors))) - 1])
