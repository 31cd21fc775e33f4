"""What a camera gives: its frames as they come, and what is known of the poses measured in them.

A lens is 19 values that all pictures share:

    0 to 8     fx, fy, cx, cy in pixels, and k1, k2, p1, p2, k3, as in OpenCV and ROS
    9 to 13    the board's print: its stretch along y, two bows, a twist, and its scale
    14 to 18   the same for the reference board
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.geometry.pose import Pose

#: (height, width), or (height, width, 3) in the order blue, green, red.
Pixels = NDArray[np.uint8]

LENS_SIZE = 19
OPTICS, PRINTS = slice(0, 9), (slice(9, 14), slice(14, 19))
#: Which values a fit may change. A print's scale is never among them: it would follow the robot's.
FITTED = np.isin(np.arange(LENS_SIZE), [each.stop - 1 for each in PRINTS], invert=True)


class CameraFrame(NamedTuple):
    """One message of a camera, which is decoded only if it is needed."""

    stamp_ns: int
    grey: Callable[[], Pixels]


class CameraInfo(NamedTuple):
    """What a camera's driver says of its lens."""

    size: tuple[int, int]
    pinhole: tuple[float, ...]
    """fx, fy, cx and cy."""

    @classmethod
    def of(cls, size: tuple[int, int], K: Sequence[float]) -> CameraInfo | None:
        """Take the nine values of a camera matrix, which are 0 if it has not been calibrated."""
        pinhole = K[0], K[4], K[2], K[5]
        return cls(size, pinhole) if all(0 < value < 1e6 for value in pinhole) else None


@dataclass(frozen=True, eq=False)
class Pictures:
    """The n pictures that gave a pose X_MB. A change is a shift, then a turn, in M's axes."""

    key: str
    """Tells them from the pictures of another recording or board."""
    stamps_ns: Ints
    names: Sequence[str]
    previews: Sequence[bytes]
    """Small JPEG files, with the corners drawn in."""
    size: tuple[int, int]
    lens: Floats
    """The one that the poses were measured with."""
    lens_spread: Floats
    """(19, 19): a factor of its covariance by these pictures alone, a column for each value."""
    by_lens: Floats
    """(n, 6, 19): the change of each pose with each of the lens's values."""
    covariance: Floats
    """(n, 6, 6): of each pose, if the lens is right."""
    placed: Floats
    """(2, 2): the sigma, in metres and radians, of a stated place of M and of B."""
    refocused: float = 0.0
    """The share by which the focal length seems to have changed since the calibration."""
    focus_is_steady: bool = False
    """Whether a board that stands still keeps its size throughout."""
    is_symmetric: bool = False
    """Whether the board looks the same when it is turned, so that the robot had to say how."""

    def rows_at(self, stamps_ns: Ints) -> Ints:
        """Return which picture has each stamp, and any one where none has."""
        return np.minimum(np.searchsorted(self.stamps_ns, stamps_ns), len(self.stamps_ns) - 1)

    @property
    def by_focus(self) -> Floats:
        """The change (n, 6) of each pose with the logarithm of the focal length."""
        return np.asarray(self.by_lens[..., :2] @ self.lens[:2])

    def changed(self, X_MB: Pose, stamps_ns: Ints, change: Floats) -> Pose:
        """Return the poses at some stamps, to first order, after a change (19,) of the lens."""
        twists = self.by_lens[self.rows_at(stamps_ns)] @ change
        turned = Pose.from_rotation_vector((0, 0, 0), twists[:, 3:]) @ X_MB
        return Pose(X_MB.position_m + twists[:, :3], turned.quaternion_xyzw)

    def under(self, lens: Sequence[float], X_MB: Pose, stamps_ns: Ints) -> Pose:
        """Do the same for another lens, if one is given."""
        return self.changed(X_MB, stamps_ns, np.array(lens) - self.lens) if len(lens) else X_MB
