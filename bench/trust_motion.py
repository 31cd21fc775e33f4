"""What the trust benchmark's arms are told to do."""

from __future__ import annotations

import numpy as np

from bench.trust_arm import Floats


def sweeps(rng: np.random.Generator, time_s: Floats, joints: int) -> Floats:
    """Return a motion that never stops, within -1 and 1, (T, joints)."""
    hz, phase = rng.uniform(0.04, 0.3, (3, joints)), rng.uniform(0, 2 * np.pi, (3, joints))
    shares = rng.dirichlet(np.full(3, 2.0), joints).T
    return np.sum(shares * np.sin(2 * np.pi * hz * time_s[:, None, None] + phase), axis=1)


def moves_and_pauses(rng: np.random.Generator, time_s: Floats, joints: int) -> Floats:
    """Return minimum-jerk moves between postures within -1 and 1, with a pause at each."""
    count = int(np.ptp(time_s)) + 2
    postures = rng.uniform(-0.85, 0.85, (count + 1, joints))
    move_s, pause_s = rng.uniform(1.0, 2.2, count), rng.uniform(0.3, 1.4, count)
    starts_s = time_s[0] + np.append(0, np.cumsum(move_s + pause_s))
    i = np.searchsorted(starts_s, time_s, side="right") - 1
    s = np.minimum((time_s - starts_s[i]) / move_s[i], 1)[:, None]
    return postures[i] + (postures[i + 1] - postures[i]) * s**3 * (10 - 15 * s + 6 * s**2)


def motor_angles(
    rng: np.random.Generator, time_s: Floats, home_rad: Floats, breadth_rad: float, pauses: bool
) -> Floats:
    """Return one recording's angles, which swing by about ``breadth_rad`` near the home posture."""
    joints = len(home_rad)
    centre_rad = home_rad + rng.uniform(-0.2, 0.2, joints)
    swing_rad = breadth_rad * rng.uniform(0.7, 1.3, joints)
    return centre_rad + swing_rad * (moves_and_pauses if pauses else sweeps)(rng, time_s, joints)
