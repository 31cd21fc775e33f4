"""What the size of some numbers says of their unit."""

import numpy as np

from nino_pose_verify.geometry.arrays import Floats

#: What undoes degrees that were taken for radians, and the reverse.
FROM_DEGREES, TO_DEGREES = np.pi / 180, 180 / np.pi


def are_degrees(angles: Floats) -> bool:
    """Return whether over a tenth of some angles would be two turns in radians.

    Unwrapped radians, or one slip of the keyboard, can pass a single turn too.
    """
    sizes = np.abs(angles[np.isfinite(angles)])
    return bool(np.sum(sizes > 4 * np.pi) > 0.1 * len(sizes))


def decades(ratio: float) -> int:
    """Return the power of ten that is nearest to a ratio of two lengths: 3 for mm against m."""
    return int(np.round(np.log10(np.clip(ratio, 1e-30, 1e30))))
