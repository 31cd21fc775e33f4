"""A board's file, a camera_info file, and the rig that the settings make of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nino_pose_verify.camera.board import UNCHECKED_SIZE, Board, Rig
from nino_pose_verify.camera.opencv import DICTIONARIES, opencv
from nino_pose_verify.data.pictures import CameraInfo
from nino_pose_verify.errors import InputError, did_you_mean, listing, naming
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import READING, names_in
from nino_pose_verify.settings.kinds import (
    TEXT,
    Kind,
    Spec,
    changed_values,
    choice,
    integer,
    number,
    numbers,
)
from nino_pose_verify.settings.parameter_files import format_value, load_yaml

BOARD_FILE, REFERENCE_FILE = "board.yaml", "reference_board.yaml"
#: At 95%: calipers on two printed lines.
_CALIPERS_M = 0.0001
#: "Fit to page" shrinks a print by up to this share. More is a typo.
_MOST_SHRUNK = 0.15

_LENGTH = number(0.001, 0.5)
_KINDS: dict[str, Kind] = {
    "kind": choice("charuco", "chessboard"),
    "columns": integer(3, 60),
    "rows": integer(3, 60),
    "square_m": _LENGTH,
    "marker_m": _LENGTH,
    "dictionary": TEXT,
    "first_id": integer(0, 2000),
    "origin_m": numbers(2, or_none=False),
    "line_m": _LENGTH,
    "measured_x_m": _LENGTH,
    "measured_y_m": _LENGTH,
    "square_uncertainty_m": number(0, 0.01),
    "placed_within_m": number(0, 0.1),
    "placed_within_deg": number(0, 30),
}
_LINES = ("measured_x_m", "measured_y_m")
_OF_A_BOARD = ("columns", "rows", "first_id", "placed_within_m", "placed_within_deg")


def load_rig(settings: Settings) -> Rig:
    """Return the boards that the settings name. Raises `InputError`, also without OpenCV."""
    if idle := [name for name in names_in(READING) if name in changed_values(settings)]:
        raise InputError(f"{idle[0]} does not apply to a camera. Leave it out.")
    if settings.has_base_body:
        raise InputError("a camera tracks no base body. Put a reference_board on the base instead.")
    if settings.camera_on == "gripper":
        if settings.board and settings.reference_board:
            raise InputError(
                "a camera on the gripper looks at one board. Give board or reference_board."
            )
        rig = Rig(read_board(settings.board or settings.reference_board), on_gripper=True)
    elif not settings.board:
        raise InputError(
            "pictures need the file of the board on the gripper. Set board, as in --board "
            f"{BOARD_FILE}; 'nino-verify board' makes one. If the camera is on the gripper, set "
            "camera_on to gripper."
        )
    else:
        reference = read_board(settings.reference_board) if settings.reference_board else None
        rig = Rig(read_board(settings.board), reference)
    if rig.reference and _may_be_confused(rig.board, rig.reference):
        raise InputError(
            "board and reference_board could be taken for each other. The reference board needs "
            "markers, of another dictionary or with other ids. 'nino-verify board' makes a pair."
        )
    opencv()
    return rig


def _may_be_confused(board: Board, reference: Board) -> bool:
    families = {each.dictionary.rstrip("0123456789") for each in (board, reference)}
    shared = len(families) == 1 and not set(board.ids).isdisjoint(reference.ids)
    return shared or not reference.has_markers


def read_board(path: str | Path) -> Board:
    """Return a board at the size at which it has been printed."""
    with naming(str(path)):
        given = _checked(load_yaml(Path(path)))
        has_markers = given["kind"] == "charuco"
        scale, stretch, doubt = _printed(given)
        board = Board(
            given["kind"],
            square_m=scale * given["square_m"],
            marker_m=scale * given["marker_m"] if has_markers else 0.0,
            dictionary=_dictionary(given["dictionary"]) if has_markers else "",
            origin_m=tuple(scale * each for each in given.get("origin_m", (0.0, 0.0))),
            stretch=stretch,
            size_doubt=doubt,
            **{name: given[name] for name in _OF_A_BOARD if name in given},
        )
        if board.marker_m >= board.square_m:
            raise InputError("marker_m must be less than square_m. Are the two swapped?")
        if has_markers and board.ids.stop > DICTIONARIES[board.dictionary]:
            raise InputError(
                f"{board.dictionary} has too few markers for {board.columns} by {board.rows} "
                "squares. Check the dictionary."
            )
        if not has_markers and min(board.columns, board.rows) < 4:
            raise InputError("a plain chessboard needs 4 by 4 squares at least.")
        if board.look_alikes > 1 and any(board.origin_m):
            raise InputError("this board looks the same from both ends, so it takes no origin_m.")
    return board


def _checked(document: Any) -> dict[str, Any]:
    if not isinstance(document, Mapping) or not document.keys() & _KINDS.keys():
        raise InputError(
            "this is no board's file. It has lines such as 'kind: charuco' and 'columns: 5'. "
            "'nino-verify board' makes one."
        )
    for name in document:
        if name not in _KINDS:
            raise InputError(
                f"unknown key {name!r}{did_you_mean(str(name), _KINDS)}. See "
                f"docs/reference/inputs.md."
            )
    given = {n: Spec(n, None, _KINDS[n], "", "").convert(value) for n, value in document.items()}
    given = {name: value for name, value in given.items() if value is not None}
    needed = ["kind", "columns", "rows", "square_m"]
    needed += ["marker_m", "dictionary"] * (given.get("kind") == "charuco")
    needed += ["line_m", *_LINES] * bool(given.keys() & _LINES)
    if missing := [name for name in needed if name not in given]:
        raise InputError(f"{listing(missing)} is missing. Fill that in.")
    return given


def _printed(given: Mapping[str, Any]) -> tuple[float, float, float]:
    """Return the print's size over the stated one, its stretch, and the share that is in doubt."""
    x, y = (given[name] / given["line_m"] if name in given else 1.0 for name in _LINES)
    for name, share in zip(_LINES, (x, y), strict=True):
        if abs(share - 1) > _MOST_SHRUNK:
            raise InputError(
                f"{name} is {given[name]:g}, far from line_m, {given['line_m']:g}. Measure between "
                "the line's two end marks, or print at actual size."
            )
    doubt = _CALIPERS_M / given["line_m"] if given.keys() & _LINES else UNCHECKED_SIZE
    doubt = given.get("square_uncertainty_m", doubt * given["square_m"]) / given["square_m"]
    return (x + y) / 2, 2 * (y - x) / (x + y), doubt


def _dictionary(typed: str) -> str:
    name = "DICT_" + typed.strip().upper().rpartition("DICT_")[2]
    if name not in DICTIONARIES:
        raise InputError(
            f"there is no dictionary {typed!r}{did_you_mean(name, DICTIONARIES)}. Use OpenCV's "
            "name, such as DICT_4X4_50."
        )
    return name


def format_board(board: Board, line_m: float, frame: str) -> str:
    """Return what `read_board` takes. ``frame`` is the setting that says where the board is."""

    def lines(*names: str) -> str:
        return "".join(f"{name}: {format_value(getattr(board, name))}\n" for name in names)

    return (
        "# Made by nino-verify board. Lengths are in metres.\n"
        + lines("kind", "columns", "rows", "square_m", "marker_m", "dictionary")
        + lines("first_id") * bool(board.first_id)
        + f"# Where the marked axes are, from the middle of the squares. {frame} goes by them.\n"
        + lines("origin_m")
        + "# How well you can put those axes at a stated place, at 95%.\n"
        + lines("placed_within_m", "placed_within_deg")
        + "# Measure the two printed lines with calipers, and fill in their lengths below.\n"
        + f"line_m: {format_value(line_m)}\nmeasured_x_m:\nmeasured_y_m:\n"
    )


def read_camera_info(path: str) -> CameraInfo | None:
    """Return the lens in a file of ROS's camera_calibration, if one is named."""
    if not path:
        return None
    with naming(path):
        document = load_yaml(Path(path))
        try:
            size = int(document["image_width"]), int(document["image_height"])
            K = numbers(9, or_none=False).convert(document["camera_matrix"]["data"])
        except (KeyError, TypeError, ValueError):
            raise InputError(
                "this is no camera_info file. It has image_width, image_height and camera_matrix."
            ) from None
    return CameraInfo.of(size, K)
