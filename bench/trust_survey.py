"""The tables of a survey in the trust benchmark's lab, made as carefully as the defaults assume."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from bench.trust_arm import Design, Floats, forward, matrix, values
from bench.trust_lab import Lab

#: 95% of the known positions are within 1 mm, and of the known orientations within 0.5 degrees.
_SIGMA_M, _SIGMA_RAD = 0.001 / 2.8, np.radians(0.5) / 2.8
#: Holes in a plate around the gripper's home, and one on a post.
_POINTS_M = np.array([[-2, -2, -1], [2, -1.5, -1], [1.5, 2, -1], [-2, 1, -1], [0.5, 0, 1.5]]) / 10
_COLUMNS = ("x_m", "y_m", "z_m", "qx", "qy", "qz", "qw")


def survey_tables(
    rng: np.random.Generator, design: Design, lab: Lab, folder: Path
) -> dict[str, Path]:
    """Write five known points and two rests, and return them as `survey`'s arguments."""
    folder.mkdir(parents=True, exist_ok=True)
    q = design.home_rad + rng.uniform(-0.4, 0.4, (2, len(design.axes)))
    X_WG = forward(design.origins, design.axes, q)[-1]
    turns = Rotation.from_rotvec(rng.normal(0, _SIGMA_RAD, (2, 3)))
    seated = X_WG @ matrix(rng.normal(0, _SIGMA_M, (2, 3)), turns)
    known_m = X_WG[0, :3, 3] + _POINTS_M
    touched = matrix(known_m + rng.normal(0, _SIGMA_M, known_m.shape), Rotation.identity(5))
    tables = {
        "rests": (values(X_WG), [_seen(rng, lab, X) for X in seated]),
        "points": (known_m, [_seen(rng, lab, X @ lab.X_BG)[:3] for X in touched]),
    }
    for name, (known, measured) in tables.items():
        columns = _COLUMNS[: known.shape[1]]
        header = ",".join(f"{body}_{each}" for body in ("known", "measured") for each in columns)
        rows = np.hstack([known, measured])
        np.savetxt(folder / f"{name}.csv", rows, "%.6f", ",", header=header, comments="")
    return {name: folder / f"{name}.csv" for name in tables}


def _seen(rng: np.random.Generator, lab: Lab, X_WG: Floats) -> Floats:
    """Return one frame of the marker body, as someone would copy it from the screen."""
    time_s = np.arange(0, 3, 1 / lab.rate_hz)
    return values(lab.observe(rng, time_s, np.tile(X_WG, (len(time_s), 1, 1)))[1][-1])
