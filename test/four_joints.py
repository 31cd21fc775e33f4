"""The arm of cases/verdicts/arm4.urdf, worked out with scipy, and tables of its postures."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from bench.trust_arm import forward, matrix, values

URDF = Path(__file__).parent / "cases/verdicts/arm4.urdf"
MODEL = {"robot_model": URDF, "gripper_frame": "gripper"}
JOINTS = ("shoulder_pitch", "shoulder_roll", "arm_yaw", "elbow")
POSE = ("x_m", "y_m", "z_m", "qx", "qy", "qz", "qw")
_SHIFTS_M = [[0] * 3, [0, -0.08, 0.42], [0, -0.025, -0.01], [0, 0, -0.06], [0.015, 0, -0.06]]
_ORIGINS = matrix(np.array([*_SHIFTS_M, [0.01, 0, -0.18]]), Rotation.identity(6))


def pose(position_m, turn_deg):
    return matrix(np.array(position_m), Rotation.from_rotvec(np.radians(turn_deg)))


#: A level lab whose origin is elsewhere, and markers on the back of the hand.
X_WM, X_BG = pose([1.2, -0.4, 0.1], [0, 0, 70]), pose([0.03, 0, -0.04], [20, -30, 10])


def gripper(q):
    return forward(_ORIGINS, np.eye(3)[[1, 0, 2, 1]], np.atleast_2d(q))[-1]


def seen(X_WG, rng, X_WM=X_WM, X_BG=X_BG):
    """Return the marker body's poses, with 0.1 mm and 0.05 degrees of noise on each axis."""
    turns = Rotation.from_rotvec(rng.normal(0, np.radians(0.05), (len(X_WG), 3)))
    noise = matrix(rng.normal(0, 1e-4, (len(X_WG), 3)), turns)
    return values(np.linalg.inv(X_WM) @ X_WG @ np.linalg.inv(X_BG) @ noise)


def write(path, **bodies):
    """Write bodies of (n, 3) or (n, 7) values, and any ``joints``."""
    header = [
        name
        for body, rows in bodies.items()
        for name in (JOINTS if body == "joints" else [f"{body}_{c}" for c in POSE[: rows.shape[1]]])
    ]
    np.savetxt(
        path, np.hstack([*bodies.values()]), "%.7f", ",", header=",".join(header), comments=""
    )
    return path


def postures(path, zeros_deg=(0, 0, 0, 0), seed=0, count=40, **lab):
    """Write a table of a robot whose joints are further by ``zeros_deg`` than they say."""
    rng = np.random.default_rng(seed)
    q = rng.uniform((-1.6, -1, -0.9, -1.8), (0, 0, 0.9, -0.3), (count, 4))
    measured = seen(gripper(q + np.radians(zeros_deg)), rng, **lab)
    return write(path, reported=values(gripper(q)), measured=measured, joints=q)
