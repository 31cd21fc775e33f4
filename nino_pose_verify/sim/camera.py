"""A webcam that looks at a board on the simulated gripper, and at a sheet behind it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from nino_pose_verify.camera.board import Board
from nino_pose_verify.camera.opencv import opencv
from nino_pose_verify.data.pictures import Pixels
from nino_pose_verify.formats.pictures.boards import BOARD_FILE, REFERENCE_FILE, read_board
from nino_pose_verify.formats.pictures.printing import pattern
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Bools, Floats, norm
from nino_pose_verify.geometry.pose import Pose

CAMERA_TOPIC = "/camera/image_raw/compressed"
BOARD_FILES = {
    "board": Path(__file__).with_name(BOARD_FILE),
    "reference_board": Path(__file__).with_name(REFERENCE_FILE),
}
RATE_HZ = 5.0

# An ordinary 720p webcam, assumed and measured on none.
_SIZE, _FOCAL_PX, _CENTRE_PX, _K1 = (1280, 720), 950.0, np.array([646.0, 354.0]), 0.05
_BLUR_PX, _NOISE = 0.7, 2.0
#: The shades of ink, paper and the room, before the gamma.
_INK, _PAPER, _ROOM = 0.04, 0.8, 0.25
_DISTANCE_M = 0.45
#: The board counts as well seen between these tilts, and this far from the middle of the picture.
_TILTS_RAD, _FIELD = np.radians([22, 50]), np.array([0.28, 0.24])
#: The middle of the sheet, and its turn, as the camera sees them.
_X_CS = Pose.from_euler((0.15, 0.0, 0.58), np.radians([215, -15, 0]), "sxyz")
#: Of a print, for each of its squares.
_TEXELS = 60


@dataclass(frozen=True, eq=False)
class Camera:
    """C is its optical frame, B the board, and M the sheet."""

    X_WC: Pose

    @classmethod
    def facing(cls, X_WB: Pose) -> Camera:
        """Return the camera that sees the board well in the most of these poses."""
        middles_m = (X_WB @ _middle(_boards()[0])).position_m
        options = []
        for normal, middle_m in zip(X_WB[:40].rotate_vectors((0, 0, 1)), middles_m, strict=False):
            right = np.cross(-normal, (0.01, 0, 1)) / norm(np.cross(normal, (0.01, 0, 1)))
            R_WC = np.column_stack([right, np.cross(-normal, right), -normal])
            X_WC = Pose(middle_m + _DISTANCE_M * normal, quaternion.from_matrix(R_WC))
            options.append(cls(X_WC @ Pose((0.06, 0, 0))))
        return max(options, key=lambda camera: int(camera.sees_well(X_WB).sum()))

    @property
    def X_WM(self) -> Pose:
        """The sheet's marked axes."""
        return self.X_WC @ _X_CS @ _middle(_boards()[1]).inverse()

    def sees_well(self, X_WB: Pose) -> Bools:
        """Return in which poses the whole board is in view, well tilted, and beside the sheet."""
        X_CB = self.X_WC.inverse() @ X_WB @ _middle(_boards()[0])
        p, normal = X_CB.position_m, X_CB.rotate_vectors((0, 0, 1))
        tilt_rad = np.arccos(np.clip(-np.sum(normal * p, axis=1) / norm(p), -1, 1))
        is_near = np.abs(p[:, 2] / _DISTANCE_M - 1) < 0.25
        in_field = np.all(np.abs(p[:, :2] / p[:, 2:] + (0.16, 0)) < _FIELD, axis=1)
        return np.asarray(is_near & in_field & (np.digitize(tilt_rad, _TILTS_RAD) == 1))

    def picture(self, X_WB: Pose, rng: np.random.Generator) -> Pixels:
        """Return what it sees with the board at one pose."""
        grey = self._still.copy()
        _draw(grey, self._prints[0], _boards()[0], self.X_WC.inverse() @ X_WB)
        noise = np.roll(self._noise, rng.integers(self._noise.size)).reshape(grey.shape)
        return np.asarray(opencv().add(grey, noise, dtype=0))

    @cached_property
    def _prints(self) -> list[Floats]:
        return [_printed(board) for board in _boards()]

    @cached_property
    def _still(self) -> Pixels:
        grey = np.full(_SIZE[::-1], round(255 * _ROOM ** (1 / 2.2)), dtype=np.uint8)
        _draw(grey, self._prints[1], _boards()[1], self.X_WC.inverse() @ self.X_WM)
        return grey

    @cached_property
    def _noise(self) -> Floats:
        return np.random.default_rng(0).normal(0, _NOISE, np.prod(_SIZE)).round().astype(np.int8)


@cache
def _boards() -> list[Board]:
    return [read_board(path) for path in BOARD_FILES.values()]


def _middle(board: Board) -> Pose:
    return Pose((*np.negative(board.origin_m), 0))


def _printed(board: Board) -> Floats:
    """Return the paper, with a margin of half a square, and row 0 at the top."""
    shades = np.full(_TEXELS * (np.array([board.rows, board.columns]) + 1), _PAPER, np.float32)
    for low_m, side_m in pattern(board):
        (left, bottom), (right, top) = np.rint(_texels(board, low_m + [[0], [side_m]])).astype(int)
        shades[top:bottom, left:right] = _INK
    return np.asarray(opencv().GaussianBlur(shades, (0, 0), 1.0))


def _texels(board: Board, places_m: Floats) -> Floats:
    squares = (places_m + board.origin_m) / board.square_m * (1, -1)
    return np.asarray(_TEXELS * (squares + (np.array([board.columns, board.rows]) + 1) / 2))


def _draw(grey: Pixels, paper: Floats, board: Board, X_CB: Pose) -> None:
    """Follow the ray of each pixel near the board to its plane. Its back is not drawn."""
    cv2, X_BC = opencv(), X_CB.inverse()
    margins = np.array([[-0.5, -0.5, 0.5, 0.5], [-0.5, 0.5, -0.5, 0.5]])
    outline_m = board.at(*(margins + (margins > 0) * [[board.columns], [board.rows]]))
    p_C = X_CB.transform_points(np.pad(outline_m, ((0, 0), (0, 1))))
    if X_BC.position_m[2] <= 0 or p_C[:, 2].min() < 0.05:
        return
    pixels = _FOCAL_PX * p_C[:, :2] / p_C[:, 2:] + _CENTRE_PX
    low, high = np.clip([pixels.min(axis=0) - 20, pixels.max(axis=0) + 20], 0, _SIZE).astype(int)
    if np.any(high <= low):
        return
    rays = (np.stack(np.meshgrid(*map(np.arange, low, high)), axis=-1) - _CENTRE_PX) / _FOCAL_PX
    rays /= 1 + _K1 * np.sum(rays**2, axis=-1, keepdims=True)
    R_BC = quaternion.to_matrix(X_BC.quaternion_xyzw)
    along = rays @ R_BC[:, :2].T + R_BC[:, 2]
    reach = X_BC.position_m[2] / np.maximum(-along[..., 2:], 1e-6)
    places = _texels(board, X_BC.position_m[:2] + reach * along[..., :2]) - 0.5
    part = grey[low[1] : high[1], low[0] : high[0]]
    linear = (part / np.float32(255)) ** np.float32(2.2)
    cv2.remap(
        paper, places.astype(np.float32), None, cv2.INTER_LINEAR, linear, cv2.BORDER_TRANSPARENT
    )
    part[:] = np.rint(255 * cv2.GaussianBlur(linear, (0, 0), _BLUR_PX) ** np.float32(1 / 2.2))
