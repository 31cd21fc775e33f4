"""Corners and poses against where the renderer has put them, and the boards that we print."""

import re
import shutil
import subprocess

import cv2
import numpy as np
import pytest

from bench.camera_lab import Print, Webcam, pose
from nino_pose_verify.camera.board import HAND_BOARD, SHEET, Board
from nino_pose_verify.camera.corners import find_corners
from nino_pose_verify.cli.main import main
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.pictures.boards import read_board
from nino_pose_verify.sim.camera import BOARD_FILES

CAMERA = Webcam(ripple_px=0.0)
FACING = pose(turn=(np.pi, 0, 0))


def board_of(paper):
    marks = (0.7 * paper.square_m, paper.dictionary) if paper.dictionary else ()
    return Board(
        "charuco" if marks else "chessboard", paper.columns, paper.rows, paper.square_m, *marks
    )


def projected(board, X_CB):
    points = np.pad(board.corners_m, ((0, 0), (0, 1)))
    return cv2.projectPoints(points, cv2.Rodrigues(X_CB[:3, :3])[0], X_CB[:3, 3], *CAMERA.lens)[0][
        :, 0
    ]


@pytest.mark.parametrize(
    "paper",
    [
        Print(),
        Print(6, 4, 0.025, "DICT_5X5_100"),
        Print(6, 4, 0.025, "DICT_5X5_100", starts_white=True),
        Print(7, 6, 0.02, "DICT_6X6_250", starts_white=True),
        Print(8, 5, 0.02, ""),
        Print(25, 18, 0.009, ""),
    ],
    ids=str,
)
def test_each_corner_is_found_where_it_is_whichever_way_up(paper):
    rng, board = np.random.default_rng(0), board_of(paper)
    for spin_rad in (0.2, 1.7, 3.3, 4.6):
        tilt = pose(turn=(*rng.uniform(-0.45, 0.45, 2), 0))
        X_CB = (
            pose((*rng.uniform(-0.02, 0.02, 2), 0.45)) @ FACING @ tilt @ pose(turn=(0, 0, spin_rad))
        )
        found = find_corners(CAMERA.picture([(paper, X_CB)], rng), board)
        assert found.found.all()
        off_px = found.pixels - projected(board, X_CB)
        assert np.abs(off_px).max() < 0.4 and np.abs(off_px.mean(axis=0)).max() < 0.08


@pytest.mark.parametrize(("distance_m", "light"), [(0.75, 1.0), (0.45, 0.2)])
def test_a_far_board_and_a_dark_one_are_found(distance_m, light):
    rng = np.random.default_rng(0)
    for _ in range(6):
        X_CB = (
            pose((0, 0, distance_m))
            @ FACING
            @ pose(turn=(*rng.uniform(-0.6, 0.6, 2), rng.normal()))
        )
        picture = (light * CAMERA.picture([(Print(), X_CB)], rng)).astype(np.uint8)
        assert find_corners(picture, board_of(Print())).found.sum() >= 14


def test_a_covered_part_gives_no_corners_and_the_rest_stay_right():
    X_CB, board = pose((0, 0, 0.3)) @ FACING @ pose(turn=(0.4, 0, 0)), board_of(Print())
    picture, true = (
        CAMERA.picture([(Print(), X_CB)], np.random.default_rng(0)),
        projected(board, X_CB),
    )
    picture[:, : int(true[:, 0].min()) + 20] = 90
    found = find_corners(picture, board)
    assert found.found.reshape(4, 4).tolist() == [[False, True, True, True]] * 4
    assert np.nanmax(np.abs(found.pixels - true)) < 0.4


def test_a_board_in_front_lends_no_corners_to_the_one_behind():
    rng, sheet = np.random.default_rng(0), Print(7, 5, 0.026, "DICT_5X5_50")
    X_CS, board = pose((0, 0, 0.6)) @ FACING @ pose(turn=(0.6, 0, 0)), board_of(sheet)
    for _ in range(25):
        X_CB = (
            pose((*rng.uniform(-0.07, 0.07, 2), 0.42)) @ FACING @ pose(turn=rng.normal(0, 0.3, 3))
        )
        found = find_corners(CAMERA.picture([(sheet, X_CS), (Print(), X_CB)], rng), board)
        assert not found or np.nanmax(np.abs(found.pixels - projected(board, X_CS))) < 2.5


def test_a_part_of_a_larger_chessboard_is_not_taken_for_the_board():
    X_CB = pose((0, 0, 0.4)) @ FACING @ pose(turn=(0.3, 0.2, 0))
    picture = CAMERA.picture([(Print(9, 6, 0.02, ""), X_CB)], np.random.default_rng(0))
    for columns, rows in ((8, 6), (6, 5)):
        assert find_corners(picture, Board("chessboard", columns, rows, 0.02)) is None


def test_the_files_that_board_writes_are_its_boards_and_the_simulators(tmp_path):
    assert main(["board", "--out", str(tmp_path)]) == 0
    for name, board in (("board", HAND_BOARD), ("reference_board", SHEET)):
        assert read_board(tmp_path / f"{name}.yaml") == board
        np.testing.assert_array_equal(read_board(BOARD_FILES[name]).markers_m(), board.markers_m())
    boxes = re.findall(
        rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+) \]", (tmp_path / "board.pdf").read_bytes()
    )
    np.testing.assert_allclose(np.array(boxes, float) / 72 * 25.4, [(210, 297)] * 2, atol=0.01)
    assert main(["board", "--out", str(tmp_path)]) == 2


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs pdftoppm, from poppler-utils")
@pytest.mark.parametrize(
    "flags", [[], ["--size-m", "0.06", "--first-id", "12", "--paper", "Letter"]]
)
def test_the_pdf_has_each_board_at_its_true_size_from_its_cross(flags, tmp_path):
    assert main(["board", "--out", str(tmp_path), *flags]) == 0
    subprocess.run(
        ["pdftoppm", "-r", "254", "-gray", "board.pdf", "page"], cwd=tmp_path, check=True
    )
    for page, name in enumerate(("board", "reference_board"), 1):
        board, picture = (
            read_board(tmp_path / f"{name}.yaml"),
            cv2.imread(f"{tmp_path}/page-{page}.pgm", 0),
        )
        origins = find_corners(picture, board).pixels - 1e4 * board.corners_m * (1, -1)
        assert np.ptp(origins, axis=0).max() < 1.2  # A pixel is 0.1 mm.
        x, y = np.rint(origins.mean(axis=0)).astype(int)
        assert (
            picture[y - 1 : y + 2, x - 30].min() < 128
            and picture[y + 30, x - 1 : x + 2].min() < 128
        )


def test_measured_lines_give_the_printed_size(tmp_path):
    file = tmp_path / "board.yaml"
    file.write_text(
        Print().file(line_m=0.14, measured_x_m=0.1344, measured_y_m=0.1351, origin_m=[0, 0.1])
    )
    board = read_board(file)
    sides = board.square_m * (1 + np.array([-0.5, 0.5]) * board.stretch)
    np.testing.assert_allclose(sides, [0.018 * 0.96, 0.018 * 0.965])
    assert board.origin_m[1] == pytest.approx(0.09625) and board.size_doubt < 0.001


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"square_m": 18}, "square_m must be"),
        ({"square_m": "0,018"}, "with a point"),
        ({"marker_m": 0.02}, "swapped"),
        ({"colums": 5}, "did you mean 'columns'"),
        ({"dictionary": "DICT_4X4_51"}, "did you mean 'DICT_4X4_50'"),
        ({"dictionary": ""}, "'dictionary' is missing"),
        ({"columns": 20, "rows": 20}, "too few markers"),
        ({"line_m": 0.14, "measured_x_m": 0.1, "measured_y_m": 0.14}, "end marks"),
        ({"line_m": 0.14, "measured_x_m": 0.14}, "'measured_y_m' is missing"),
    ],
)
def test_a_bad_board_file_names_its_mistake(keys, cause, tmp_path):
    (tmp_path / "b.yaml").write_text(Print().file(**keys))
    with pytest.raises(InputError, match=rf"b\.yaml: .*{cause}"):
        read_board(tmp_path / "b.yaml")


def test_a_board_file_as_people_type_it(tmp_path):
    text = Print().file(kind="ChArUco", dictionary="cv2.aruco.dict_4x4_50 # as in OpenCV")
    (tmp_path / "b.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert read_board(tmp_path / "b.yaml") == board_of(Print())
