"""One picture, reduced to the corners in it and a small copy to show."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nino_pose_verify.camera.board import Rig
from nino_pose_verify.camera.corners import Corners, find_corners, shrunk
from nino_pose_verify.camera.opencv import opencv
from nino_pose_verify.data.pictures import Pixels
from nino_pose_verify.errors import InputError

#: A phone's usual 12 megapixels fit well within this, which bounds the memory.
MOST_PIXELS = 30_000_000
_PREVIEW_PX = 800
#: In blue, green and red: the board's corners, and the reference board's.
_COLOURS = ((0, 220, 0), (255, 160, 0))


@dataclass(frozen=True, eq=False)
class Shot:
    """What was seen at one posture."""

    size: tuple[int, int]
    board: Corners | None
    reference: Corners | None
    preview: bytes
    """A JPEG file."""
    moved: bool = False
    """Whether the board was on the move, by the picture before."""
    wander_m: float = 0.0
    """How far the robot says that it strayed meanwhile, on each axis."""

    @classmethod
    def of(cls, grey: Pixels, rig: Rig) -> Shot:
        """Look for the boards."""
        board = find_corners(grey, rig.board)
        reference = find_corners(grey, rig.reference) if rig.reference else None
        jpeg = opencv().imencode(".jpg", drawn(grey, board, reference), [1, 70])[1]
        return cls((grey.shape[1], grey.shape[0]), board, reference, jpeg.tobytes())

    @property
    def still_board(self) -> Corners | None:
        """The board's corners, if it was seen and was not on the move."""
        return None if self.moved else self.board


def drawn(grey: Pixels, *boards: Corners | None) -> Pixels:
    """Return a small picture in colour, with a ring around each corner."""
    cv2, (small, factor) = opencv(), shrunk(grey, _PREVIEW_PX)
    picture = cv2.cvtColor(small, cv2.COLOR_GRAY2BGR)
    for corners, colour in zip(boards, _COLOURS, strict=False):
        pixels = corners.pixels[corners.found] if corners else np.empty((0, 2))
        # The last argument makes the numbers count quarters of a pixel.
        for x, y in np.round(4 * ((pixels + 0.5) / factor - 0.5)).astype(int).tolist():
            cv2.circle(picture, (x, y), 12, colour, 1, cv2.LINE_AA, 2)
    return np.asarray(picture)


def refuse_large(what: str, width: int, height: int) -> None:
    """Raise for a picture past the limit."""
    if width * height > MOST_PIXELS:
        raise InputError(
            f"{what} has {width} by {height} pixels, and the limit is {MOST_PIXELS // 10**6} "
            "megapixels. Set the camera to a smaller size: 1920 by 1080 is plenty."
        )


def eight_bit(shades: NDArray[Any]) -> Pixels:
    """Return linear shades of any depth with the gamma of an ordinary picture."""
    share = np.maximum(shades, 0) / np.float32(max(shades.max(), 1e-9))
    return np.asarray(255 * share ** np.float32(1 / 2.2), dtype=np.uint8)
