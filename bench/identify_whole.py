"""Whole robots: two simulated arms on one torso, and a chain of 30 joints."""

from __future__ import annotations

import contextlib
import io
from pathlib import Path

import numpy as np

from bench import diagnosis_rig as rig
from nino_pose_verify import Settings, identify, verify
from nino_pose_verify.cli.main import main
from nino_pose_verify.formats.models.urdf_writer import format_urdf

GRIPPERS = ("first", "second")


def two_arms_mm(robot_seed: int, scratch: Path) -> tuple[float, float]:
    """Return the RMSE on a new recording after a fit of both arms together, and of each apart."""
    takes = [scratch / f"{robot_seed}_{seed}" for seed in (1, 2)]
    for seed, take in enumerate(takes, 1):
        flags = ["--seed", seed, "--robot-seed", robot_seed, "--flaw-scale", 1.5, "--out", take]
        flags += ["--second-gripper-link", "l_gripper", "--duration-s", 30, "--tf-rate-hz", 50]
        with contextlib.redirect_stdout(io.StringIO()):
            main(["simulate", *map(str, flags)])
    each = [Settings.load(takes[0] / "settings.yaml", namespace=name) for name in GRIPPERS]
    identify(takes[0] / "bag", each, out=takes[0] / "together")
    for settings in each:
        identify(takes[0] / "bag", settings, out=takes[0] / settings.namespace)

    def rmse_mm(folders: list[str]) -> float:
        files = (takes[0] / folder / "calibration.yaml" for folder in folders)
        judged = (
            Settings.load(file, namespace=name, judged_pose="calculated")
            for file, name in zip(files, GRIPPERS, strict=True)
        )
        errors_m = [verify(takes[1] / "bag", own).position_error_m.rmse for own in judged]
        return 1000 * float(np.sqrt(np.mean(np.square(errors_m))))

    return rmse_mm(["together"] * 2), rmse_mm([*GRIPPERS])


def long_chain(folder: Path, joints: int = 30, postures: int = 100) -> list[str | Path]:
    """Write a flawed chain's model and postures, and return the arguments that identify it."""
    rng = np.random.default_rng(0)
    links_m = rng.normal(0, 0.02, (joints + 1, 3)) + (0.05, 0, 0)
    arm = rig.Arm(links_m, np.eye(3)[np.arange(joints) % 3])
    q = rng.uniform(-0.5, 0.5, (postures, joints))
    built = rig.Arm(links_m + rng.normal(0, 3e-4, links_m.shape), arm.axes)
    noise = rig.matrix(*rng.normal(0, 3e-4, (2, postures, 3)))
    X_MB = rig.any_pose(rng, 2) @ built.forward(q + rng.normal(0, 0.005, joints)) @ noise
    (folder / "long.urdf").write_bytes(format_urdf(arm.model()))
    header = ",".join([*arm.names, "x", "y", "z", "qx", "qy", "qz", "qw"])
    table = np.hstack([q, rig.values(X_MB)])
    np.savetxt(folder / "long.csv", table, "%.7f", ",", header=header, comments="")
    model = ["--robot-model", folder / "long.urdf", "--gripper-frame", rig.GRIPPER]
    return [folder / "long.csv", *model, "--out", folder / "long"]
