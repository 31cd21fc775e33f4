"""Seeded numbers that do not depend on the order in which they are asked for."""

import math
import zlib

import numpy as np

from nino_pose_verify.geometry.arrays import Floats


def generator(seed: int, purpose: str, block: int = 0) -> np.random.Generator:
    """Return a generator of its own for each purpose and block of messages."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), block])


class Waves:
    """Smooth signals within [-1, 1] that never repeat: each a sum of three unrelated sines."""

    _AMPLITUDES = (0.5, 0.3, 0.2)
    #: The root mean square of each signal over a long time.
    RMS = math.hypot(*_AMPLITUDES) / math.sqrt(2)

    def __init__(self, rng: np.random.Generator, count: int, low_hz: float, high_hz: float) -> None:
        # Every sine gets a band of its own, so that no two signals move together.
        bands = rng.permuted(np.arange(3 * count).reshape(3, count), axis=1)
        place = (bands + rng.uniform(0.2, 0.8, bands.shape)) / max(bands.size, 1)
        self._rad_per_s = 2 * np.pi * (low_hz + place * (high_hz - low_hz))
        self._phase = rng.uniform(0, 2 * np.pi, bands.shape)

    def at(self, times_s: Floats) -> Floats:
        """Return a row of signals for each time."""
        slow, middle, fast = np.sin(
            self._rad_per_s[:, None] * times_s[:, None] + self._phase[:, None]
        )
        a, b, c = self._AMPLITUDES
        return np.asarray(a * slow + b * middle + c * fast)
