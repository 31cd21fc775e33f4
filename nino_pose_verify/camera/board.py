"""A printed board. Its frame has x to the right, y up, and z out of the print."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nino_pose_verify.geometry.arrays import Floats

#: At 95%: an office printer at "actual size" is within this share, if nobody has checked it.
UNCHECKED_SIZE = 0.003
#: A marker's corners from its middle, in the order in which OpenCV finds them.
_AROUND = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]]) / 2


@dataclass(frozen=True)
class Board:
    """``columns`` by ``rows`` squares. A ChArUco board has a marker in each white one."""

    kind: str
    columns: int
    rows: int
    square_m: float
    marker_m: float = 0.0
    dictionary: str = ""
    first_id: int = 0
    origin_m: tuple[float, ...] = (0.0, 0.0)
    """Where its frame is, from the middle of the squares."""
    stretch: float = 0.0
    """The share by which it was printed larger along y than along x."""
    size_doubt: float = UNCHECKED_SIZE
    """The share by which its size may be off in either direction, at 95%."""
    placed_within_m: float = 0.001
    placed_within_deg: float = 0.5
    """How far it may be from a place that is stated for it, at 95%."""

    @property
    def name(self) -> str:
        """What a calibration remembers it by."""
        return f"{self.kind} {self.columns}x{self.rows} of {1000 * self.square_m:.5g} mm"

    @property
    def has_markers(self) -> bool:
        """Whether it is a ChArUco board."""
        return self.kind == "charuco"

    @property
    def ids(self) -> range:
        """Those of its markers."""
        return range(self.first_id, self.first_id + self.columns * self.rows // 2)

    @property
    def half_size_m(self) -> float:
        """Half of its longer side."""
        return max(self.columns, self.rows) * self.square_m / 2

    @property
    def look_alikes(self) -> int:
        """In how many ways it can be turned about z to look the same, no turn included."""
        if self.has_markers or (self.columns + self.rows) % 2:
            return 1
        return 4 if self.columns == self.rows and self.rows % 2 else 2

    def at(self, column: Floats, row: Floats) -> Floats:
        """Return x and y (..., 2) of places that are counted in squares from the top left."""
        from_middle = np.stack([column - self.columns / 2, self.rows / 2 - row], axis=-1)
        return np.asarray(self.square_m * from_middle - self.origin_m)

    @cached_property
    def corners_m(self) -> Floats:
        """(m, 2): where four squares meet, row by row from the top left."""
        row, column = np.mgrid[1 : self.rows, 1 : self.columns].reshape(2, -1)
        return self.at(column, row)

    def squares_m(self, *, white: bool) -> Floats:
        """Return the middles (k, 2) of the squares of one colour. The top left one is black."""
        row, column = np.mgrid[: self.rows, : self.columns].reshape(2, -1)
        own = (row + column) % 2 == white
        return self.at(column[own] + 0.5, row[own] + 0.5)

    def markers_m(self, *, starts_white: bool = False) -> Floats:
        """Return the markers' corners (k, 4, 2). Before 4.6, OpenCV began even rows with one."""
        return np.asarray(self.squares_m(white=not starts_white)[:, None] + self.marker_m * _AROUND)


#: 90 mm fit a small hand. Few large squares with the smallest markers are found from furthest away.
HAND_BOARD = Board("charuco", 5, 5, 0.018, 0.0126, "DICT_4X4_50", origin_m=(0.0, -0.06))
#: The robot's origin is on the near edge of the sheet, so that its foot covers no square.
SHEET = Board(
    "charuco", 7, 5, 0.026, 0.0182, "DICT_5X5_50", origin_m=(0.0, -0.16), placed_within_deg=0.3
)


@dataclass(frozen=True)
class Rig:
    """What the camera looks at, and where it is."""

    board: Board
    reference: Board | None = None
    on_gripper: bool = False

    @property
    def boards(self) -> list[Board]:
        """The one that moves in the picture, and then any other."""
        return [self.board, *filter(None, [self.reference])]

    @property
    def name(self) -> str:
        """That of the measured body."""
        if self.on_gripper:
            return f"camera facing {self.board.name}"
        return " beside ".join(each.name for each in self.boards)
