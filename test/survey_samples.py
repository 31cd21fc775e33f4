"""What mocap would see of each survey, made with scipy alone."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

RATE_HZ = 30
R_WM, P_WM = Rotation.from_euler("xyz", [2, -1, 130], degrees=True), np.array([1.2, -0.7, 0.1])
POINTS = np.array([[0, 0, 0], [0.4, 0, 0], [0.3, 0.25, 0], [0.05, 0.15, 0.2], [0.2, -0.1, 0.1]])
TIP, SOCKET = np.array([0.03, -0.02, -0.15]), np.array([0.8, 0.4, 0.3])
BAR_M = 0.3


def noise(rng, count, sigma, slow_s=0.0):
    """White noise, with nine tenths of its variance smoothed over ``slow_s`` if that is given."""
    white = rng.normal(size=(count, 3))
    if not slow_s:
        return sigma * white
    width = slow_s * RATE_HZ
    knots = rng.normal(size=(count // 10 + int(width), 3))
    slow = gaussian_filter1d(knots, width / 10, axis=0, mode="wrap").repeat(10, axis=0)[:count]
    return sigma * (0.1**0.5 * white + slow * (0.9 * 2 * np.pi**0.5 * width / 10) ** 0.5)


def in_mocap(points_m):
    return R_WM.inv().apply(points_m - P_WM)


def touching(rng, places_m):
    """Two seconds on each place, and one on the way to the next."""
    ends_s = np.arange(len(places_m))[:, None] * 3 + [0, 2]
    time_s = np.arange(0, ends_s.max(), 1 / RATE_HZ)
    path = [np.interp(time_s, ends_s.ravel(), np.repeat(axis, 2)) for axis in places_m.T]
    return np.column_stack(path) + noise(rng, len(time_s), 2e-4, 1.0), None


def pivoting(rng, tilts_deg=(30, 30, 20), slow_s=0.0, moved_m=0.0, count=600, warp=0.0):
    """``warp`` is an error in metres that is a function of the tilt."""
    phases = np.arange(count)[:, None] / RATE_HZ * [1.3, 0.8, 0.5] + rng.uniform(0, 6, 3)
    tilt = np.radians(tilts_deg) * np.sin(phases)
    R = Rotation.from_rotvec([0.3, -0.2, 1.0]) * Rotation.from_rotvec(tilt)
    p = SOCKET + moved_m - R.apply(TIP) + noise(rng, count, 2e-4, slow_s)
    p += warp * np.sin(tilt @ rng.normal(0, 4, (3, 3)) + rng.uniform(0, 6, 3))
    return p, R * Rotation.from_rotvec(noise(rng, count, 1e-3, slow_s))


def sweeping(rng, slow_s=0.0, turns=(1.5, 1.5, 2.0), reach_m=0.4, count=1200, sigma_m=3e-4):
    """Both ends, with noise of ``sigma_m`` and 2 mrad on each axis."""
    time_s = np.arange(count)[:, None] / RATE_HZ
    middle = 1 + reach_m * np.sin(time_s * [0.5, 0.31, 0.73])
    R = Rotation.from_rotvec(turns * np.sin(time_s * [0.9, 0.6, 0.4] + 1))
    return [
        (
            middle + R.apply([side * BAR_M / 2, 0, 0]) + noise(rng, count, sigma_m, slow_s),
            R * Rotation.from_rotvec(noise(rng, count, 2e-3, slow_s)),
        )
        for side in (-1, 1)
    ]


def write_table(path, timed=True, **bodies):
    """Each body is its positions and its rotations or None."""
    names, columns = [], []
    for name, (p, R) in bodies.items():
        names += [f"{name}_{part}" for part in ("x y z" + " qx qy qz qw" * (R is not None)).split()]
        columns += [p] if R is None else [p, R.as_quat()]
    count = len(columns[0])
    first = np.arange(count) / RATE_HZ if timed else np.arange(count) + 1
    header = ",".join(["time" if timed else "point", *names])
    np.savetxt(path, np.column_stack([first, *columns]), "%.9g", ",", header=header, comments="")
    return path
