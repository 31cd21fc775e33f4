"""Finding a board's corners in one picture, to a fraction of a pixel.

OpenCV finds the markers, or a plain chessboard. Each corner is then predicted from what has been
found nearest to it, refined, and kept if it looks like a corner. Its own ChArUco detector misses
most small boards, and is half a pixel off in some versions.
"""

from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.camera.board import Board
from nino_pose_verify.camera.opencv import DICTIONARIES, FAMILIES, find_markers, opencv
from nino_pose_verify.data.pictures import Pixels
from nino_pose_verify.geometry.arrays import Bools, Floats, norm

#: A board is looked for at this size at most, and then at twice that. This bounds the time.
_SEARCH_PX = 2000
#: A pose has 6 values, so this many corners leave enough over to show a wrong one.
_FEWEST = 6
#: In squares: half the window of the refinement, and how far what OpenCV finds may be off.
_WINDOW, _STRAY = 0.2, 0.25
#: In squares, or else pixels: a corner further from where markers put it is one of something else.
_FROM_MARKERS, _FROM_MARKERS_PX = 0.07, 1.5
#: A corner is predicted from so many known points: those of four markers.
_NEAREST = 16
#: Undoes the gamma, under which blur would move an edge towards its dark side.
_LINEAR = (255 * (np.arange(256) / 255) ** 2.2).astype(np.float32)
#: Glare may spoil a few of a chessboard's squares.
_ALTERNATING = 0.85
_DIAGONALS = np.array([[-1, 1], [1, -1], [1, 1], [-1, -1]])


@dataclass(frozen=True, eq=False)
class Corners:
    """One board in one picture."""

    pixels: Floats
    """(m, 2) for `Board.corners_m`, and NaN where one was not found."""
    blur_px: float = 0.0
    """The width of its edges, in the direction in which they are wider."""

    @property
    def found(self) -> Bools:
        """Which corners were."""
        return np.asarray(~np.isnan(self.pixels[:, 0]))

    def shift_px(self, other: "Corners") -> float:
        """Return how far the corners that both have typically lie apart."""
        both = self.found & other.found
        return float(np.median(norm(self.pixels - other.pixels)[both])) if both.any() else np.inf


def find_corners(grey: Pixels, board: Board) -> Corners | None:
    """Return the board's corners, or None if too few of them are in view."""
    for most_px in (_SEARCH_PX, 2 * _SEARCH_PX)[: 1 + (max(grey.shape) > _SEARCH_PX)]:
        small, factor = shrunk(grey, most_px)
        if board.has_markers:  # Without the gamma, a board in the shade is too dark.
            known = _by_markers(_without_gamma(small), board) or _by_markers(small, board)
        else:
            known = _by_squares(small, board)
        if known:
            break
    else:
        return None
    places_m, pixels = known[0], (known[1] + 0.5) * factor - 0.5
    found = np.full(board.corners_m.shape, np.nan)
    linear, axes = opencv().LUT(grey, _LINEAR), np.zeros((len(found), 2, 2))
    while len(open_rows := np.flatnonzero(np.isnan(found[:, 0]))):
        guess, axes[open_rows] = _predicted(board, board.corners_m[open_rows], places_m, pixels)
        found[open_rows] = new = _refined(linear, board, guess, axes[open_rows])
        if not (is_new := ~np.isnan(new[:, 0])).any():
            break
        places_m = np.vstack([places_m, board.corners_m[open_rows[is_new]]])
        pixels = np.vstack([pixels, new[is_new]])
    seen = ~np.isnan(found[:, 0])
    if seen.sum() < min(_FEWEST, len(seen)) or not _is_spread(board, seen):
        return None
    return Corners(found, _blur_px(linear, found[seen], axes[seen]))


def why_unseen(grey: Pixels, board: Board) -> str:
    """Say how the board in a picture differs from its file, if some other board is found there."""
    small, _ = shrunk(grey, _SEARCH_PX)
    if not board.has_markers:
        for more in (1, -1):
            other = replace(board, columns=board.columns + more, rows=board.rows + more)
            if min(other.columns, other.rows) > 3 and _by_squares(small, other):
                return (
                    f"The board there has {other.columns} columns and {other.rows} rows: count "
                    "its squares, and not its corners."
                )
    elif find_corners(np.ascontiguousarray(small[:, ::-1]), board):
        return "The pictures are mirrored. Switch that off in the camera's program."
    found = {name: find_markers(_without_gamma(small), name)[0] for name in FAMILIES}
    family = max(found, key=lambda name: len(found[name]))
    if len(ids := found[family]) < 3:
        return ""
    first, last = np.percentile(ids, (10, 80)).astype(int)  # A few may be misread.
    if not board.has_markers:
        return f"The board there has markers of {family}, so its kind is charuco."
    if len(find_markers(_without_gamma(small), board.dictionary)[0]) < len(ids) / 2:
        kind = family.removesuffix("1000")
        fitting = (n for n, size in DICTIONARIES.items() if n.startswith(kind) and size > last)
        return f"The markers there are of the dictionary {next(fitting)}, not {board.dictionary}."
    if find_corners(small, replace(board, columns=board.rows, rows=board.columns)):
        return "The board there has its columns and rows the other way round."
    if 2 * len(np.unique(ids)) <= len(ids) + 1:
        return "The same board is there twice. Take one away."
    return (
        f"There are markers with ids such as {first} and {last}, but they do not lie as on "
        "that board. Check its columns, rows, marker_m and first_id."
    )


def shrunk(picture: Pixels, most_px: int) -> tuple[Pixels, int]:
    """Return a picture no larger than a size, and the whole number that it was divided by."""
    if (factor := -(-max(picture.shape) // most_px)) == 1 or min(picture.shape[:2]) < factor:
        return picture, 1
    cv2, (height, width) = opencv(), np.array(picture.shape[:2]) // factor
    whole = picture[: height * factor, : width * factor]
    return cv2.resize(whole, (int(width), int(height)), interpolation=cv2.INTER_AREA), factor


def homographies(source: Floats, target: Floats, weights: Floats) -> Floats:
    """Return H (n, 3, 3) with ``target ~ H [source, 1]``, for points (n, m, 2) near 1 in size."""
    ones, zeros = np.ones((*source.shape[:2], 1)), np.zeros((*source.shape[:2], 3))
    whole = np.concatenate([source, ones], axis=-1)
    A = np.concatenate(
        [
            np.concatenate([whole, zeros, -target[..., :1] * source], axis=-1),
            np.concatenate([zeros, whole, -target[..., 1:] * source], axis=-1),
        ],
        axis=1,
    )
    A_T = A.swapaxes(1, 2) * np.tile(weights, 2)[:, None]
    b = target.swapaxes(1, 2).reshape(len(A), -1, 1)
    h = np.linalg.solve(A_T @ A + 1e-9 * np.eye(8), A_T @ b)[..., 0]
    return np.column_stack([h, np.ones(len(h))]).reshape(-1, 3, 3)


def _without_gamma(grey: Pixels) -> Pixels:
    return np.asarray(opencv().LUT(grey, _LINEAR.round().astype(np.uint8)))


def _by_markers(grey: Pixels, board: Board) -> tuple[Floats, Floats] | None:
    """Return the corners of the markers that lie as on the board: there, and in the picture."""
    ids, pixels = find_markers(grey, board.dictionary)
    own = np.isin(ids, board.ids) & (np.sum(ids == ids[:, None], axis=1) == 1)
    if own.sum() < 2:
        return None
    pixels, cv2, layouts = pixels[own], opencv(), []
    square_px = np.median(norm(pixels - np.roll(pixels, 1, 1))) * board.square_m / board.marker_m
    for starts_white in (False, True)[: 2 - board.rows % 2]:
        places_m = board.markers_m(starts_white=starts_white)[ids[own] - board.first_id]
        points = (each.reshape(-1, 2) for each in (places_m / board.square_m, pixels))
        _, agree = cv2.findHomography(*points, cv2.RANSAC, float(_STRAY * square_px))
        whole = np.zeros(len(pixels), bool) if agree is None else agree.reshape(-1, 4).all(axis=1)
        layouts.append((places_m[whole].reshape(-1, 2), pixels[whole].reshape(-1, 2)))
    best, *other = sorted(layouts, key=lambda each: -len(each[0]))
    # Markers that suit both layouts would leave open which square is which.
    beaten = max([4, 2 * len(pixels), *(len(each[0]) for each in other)])
    return best if len(best[0]) > beaten else None


def _by_squares(grey: Pixels, board: Board) -> tuple[Floats, Floats] | None:
    """Return all corners of a plain chessboard, seen from its front and with black top left."""
    cv2, shape = opencv(), (board.columns - 1, board.rows - 1)
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    is_found, pixels = cv2.findChessboardCorners(grey, shape, flags=flags)
    if not is_found:
        is_found, pixels = cv2.findChessboardCornersSB(grey, shape, cv2.CALIB_CB_NORMALIZE_IMAGE)
    if not is_found:
        return None
    grid = np.array(pixels, dtype=np.float64).reshape(*shape[::-1], 2)
    if np.linalg.det([grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]]) < 0:
        grid = grid[::-1]

    def blackness(turned: Floats) -> float:
        """1 if each square differs from its neighbours as it does with black top left, or -1."""
        shades = _sampled(grey, (turned[:-1, :-1] + turned[1:, 1:]) / 2)
        like_first = 1 - 2 * (np.indices(shades.shape).sum(axis=0) % 2)
        along = np.sign(np.diff(shades, axis=1)) * like_first[:, :-1]
        return float(np.append(along, np.sign(np.diff(shades, axis=0)) * like_first[:-1]).mean())

    turns = (each for k in range(4) if (each := np.rot90(grid, k)).shape == grid.shape)
    grid = max(turns, key=lambda turned: np.sign(blackness(turned)))
    # OpenCV also returns grids that skip some squares.
    if abs(blackness(grid)) < _ALTERNATING or _goes_on(grey, board, grid.reshape(-1, 2)):
        return None
    return board.corners_m, grid.reshape(-1, 2)


def _goes_on(grey: Pixels, board: Board, pixels: Floats) -> bool:
    """Return whether there are more corners along a side, so that any part may have been found."""
    columns, rows = np.arange(1.0, board.columns), np.arange(1.0, board.rows)
    sides = [board.at(columns, 0 * columns + row) for row in (0, board.rows)]
    sides += [board.at(0 * rows + column, rows) for column in (0, board.columns)]
    within = np.median(
        _contrast(grey, *_predicted(board, board.corners_m, board.corners_m, pixels), 0.3)
    )
    return any(
        np.median(_contrast(grey, *_predicted(board, each, board.corners_m, pixels), 0.3))
        > within / 2
        for each in sides
    )


def _predicted(
    board: Board, wanted_m: Floats, places_m: Floats, pixels: Floats
) -> tuple[Floats, Floats]:
    """Return where some places (k, 2) are in the picture, and a square's sides there (k, 2, 2)."""
    away = (places_m - wanted_m[:, None]) / board.square_m
    nearest = np.argsort(norm(away), axis=1)[:, :_NEAREST]
    middle, size = pixels[nearest].mean(axis=1), float(np.ptp(pixels, axis=0).max())
    source = np.take_along_axis(away, nearest[..., None], axis=1)
    H = homographies(source, (pixels[nearest] - middle[:, None]) / size, np.ones(nearest.shape))
    axes = H[:, :2, :2] - H[:, :2, 2:] * H[:, 2:, :2]
    return middle + size * H[:, :2, 2], size * axes.swapaxes(1, 2)


def _refined(linear: Floats, board: Board, guess: Floats, axes: Floats) -> Floats:
    """Return the corner (k, 2) near each guess, or NaN where there is none."""
    cv2, square_px = opencv(), np.linalg.svd(np.nan_to_num(axes), compute_uv=False)[:, 1]
    half_px = np.clip(np.round(_WINDOW * square_px), 2, 20).astype(int)
    room_px = np.minimum(guess, np.array(linear.shape[::-1]) - 1 - guess).min(axis=1)
    found, until = np.full(guess.shape, np.nan), (cv2.TERM_CRITERIA_EPS | 1, 40, 0.002)
    for half in np.unique(half_px[inside := room_px > half_px + 2]).tolist():
        rows = inside & (half_px == half)
        start = guess[rows].astype(np.float32).reshape(-1, 1, 2)
        found[rows] = cv2.cornerSubPix(linear, start, (half, half), (-1, -1), until).reshape(-1, 2)
    moved_px = norm(np.nan_to_num(found - guess, nan=np.inf))
    # Half way across the white that a marker leaves. OpenCV returns the guess where it gives up.
    reach = (1 - board.marker_m / board.square_m) / 4
    contrast = _contrast(linear, np.nan_to_num(found), axes, reach, share=True)
    most_px = np.maximum(
        (_FROM_MARKERS if board.has_markers else _STRAY) * square_px, _FROM_MARKERS_PX
    )
    is_corner = (moved_px > 1e-4) & (moved_px < most_px) & (contrast > 0.5)
    return np.where(is_corner[:, None], found, np.nan)


def _contrast(
    picture: Floats | Pixels, pixels: Floats, axes: Floats, reach: float, *, share: bool = False
) -> Floats:
    """Return by how much both squares of one diagonal are lighter than both of the other."""
    around = _sampled(picture, pixels[:, None] + reach * _DIAGONALS @ axes)
    a, b = np.sort(around.reshape(-1, 2, 2), axis=-1).swapaxes(0, 1)
    gap = np.maximum(a[:, 0] - b[:, 1], b[:, 0] - a[:, 1])
    return np.asarray(gap / np.maximum(np.ptp(around, axis=1), 0.5) if share else gap)


def _blur_px(linear: Floats, pixels: Floats, axes: Floats) -> float:
    """Return an edge's contrast over its steepest slope, half a square from the corners."""
    widths = []
    for along, across in (axes.swapaxes(0, 1), axes.swapaxes(0, 1)[::-1]):
        steps = np.linspace(-0.14, 0.14, 15)
        places = (pixels + along / 2)[:, None] + steps[:, None] * across[:, None]
        profile = _sampled(linear, places)
        step_px = (steps[1] - steps[0]) * np.abs(np.linalg.det(axes)) / norm(along)
        steepest = np.abs(np.diff(profile, axis=1)).max(axis=1) / step_px
        widths.append(np.median(np.ptp(profile, axis=1) / np.maximum(steepest, 1e-6)))
    return float(max(widths))


def _sampled(picture: Floats | Pixels, pixels: Floats) -> Floats:
    """Return the shades at places (rows, columns, 2), interpolated."""
    cv2 = opencv()
    places = np.ascontiguousarray(pixels, dtype=np.float32)
    found = cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(found, dtype=np.float64)


def _is_spread(board: Board, seen: Bools) -> bool:
    """Return whether two rows and two columns each have two corners, as a homography needs."""
    grid = seen.reshape(board.rows - 1, -1)
    return all(np.sum(grid.sum(axis=axis) >= 2) >= 2 for axis in (0, 1))
