"""Boards as a PDF that prints at true size. Lengths on a page are in millimetres."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from nino_pose_verify.camera.board import Board
from nino_pose_verify.camera.opencv import marker_cells
from nino_pose_verify.geometry.arrays import Floats

PDF_FILE = "board.pdf"
#: What calipers of the usual 150 mm can span.
LINE_M = 0.14
#: All that is drawn fits on both.
PAPERS_MM = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
_MM_PER_INCH = 25.4


def pattern(board: Board) -> Iterator[tuple[Floats, float]]:
    """Yield the lower left corner (2,) and the side of each black square, in the board's frame."""
    for middle_m in board.squares_m(white=False):
        yield middle_m - board.square_m / 2, board.square_m
    for number, corners_m in zip(board.ids, board.markers_m(), strict=True):
        cells = marker_cells(board.dictionary, number)
        cell_m = board.marker_m / len(cells)
        for row, column in np.argwhere(cells == 0):
            yield corners_m[0] + cell_m * np.array([column, -row - 1]), cell_m


def boards_pdf(hand: Board, sheet: Board, paper: str) -> bytes:
    """Return a page for the board on the gripper, and one for the sheet beside the robot."""
    from matplotlib import rc_context
    from matplotlib.backends.backend_pdf import PdfPages

    file = io.BytesIO()
    with rc_context({"savefig.bbox": None, "font.size": 9}), PdfPages(file) as pdf:
        with _page(pdf, paper, hand, 105.0, "board.yaml") as axes:
            low_mm, high_mm = _outline(hand)
            margin_mm = 500 * hand.square_m
            left, right, top = low_mm[0] - margin_mm, high_mm[0] + margin_mm, high_mm[1] + margin_mm
            axes.plot([left, right, right, left, left], [-12, -12, top, top, -12], "k:", lw=0.5)
            said = (
                "The board for the gripper. Glue it to stiff, flat card, and cut along the dots.\n"
                "Fix it so that it cannot slip, and hold it by the cross. z points out of the "
                "paper."
            )
            axes.text(0, -22, said, ha="center", va="top")
        with _page(pdf, paper, sheet, 52.0, "reference_board.yaml") as axes:
            said = (
                "The robot's origin goes on or above the cross, with its x and y along the "
                "arrows.\nTape the sheet down flat. z points out of the paper."
            )
            axes.text(0, -9, said, ha="center", va="top")
    return file.getvalue()


@contextmanager
def _page(pdf: Any, paper: str, board: Board, origin_mm: float, file: str) -> Iterator[Any]:
    """Yield axes in the board's frame, whose origin lies so high above the page's lower edge."""
    from matplotlib.figure import Figure
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    width, height = PAPERS_MM[paper]
    figure = Figure(figsize=(width / _MM_PER_INCH, height / _MM_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(-width / 2, width / 2), ylim=(-origin_mm, height - origin_mm))
    axes.set_axis_off()
    # One path, so that no seams show between the cells.
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    outlines = np.array([1000 * (low_m + side_m * square) for low_m, side_m in pattern(board)])
    path = Path.make_compound_path_from_polys(outlines)
    axes.add_patch(PathPatch(path, facecolor="k", linewidth=0, snap=False))

    length = min(25.0, _outline(board)[0][1] - 500 * board.square_m)
    axes.plot([-6, 0, 0], [0, 0, -6], "k", lw=0.5)
    for name, (x, y) in (("x", (25.0, 0.0)), ("y", (0.0, length))):
        axes.arrow(0, 0, x, y, head_width=1.5, length_includes_head=True, color="k", lw=0.5)
        axes.text(x + 2, y - 1.5, name)
    half, y, x = 500 * LINE_M, 24 - origin_mm, -94.0
    axes.plot([-half, half], [y, y], "k", lw=0.5)
    axes.vlines([-half, half], y - 3, y + 3, "k", lw=0.3)
    axes.plot([x, x], [y - 10, y - 10 + 2 * half], "k", lw=0.5)
    axes.hlines([y - 10, y - 10 + 2 * half], x - 2, x + 2, "k", lw=0.3)
    axes.text(0, y + 1.5, "measured_x_m", ha="center", size=8)
    axes.text(x + 1.5, y + half - 10, "measured_y_m", va="center", rotation=90, size=8)
    said = (
        f"Print at actual size, and not to fit the page. Both lines are then {1000 * LINE_M:g} mm "
        f"long.\nMeasure them with calipers, and write their lengths into {file}."
    )
    axes.text(0, y - 4.5, said, ha="center", va="top", size=8)
    yield axes
    pdf.savefig(figure)


def _outline(board: Board) -> tuple[Floats, Floats]:
    """Return the lower left and the upper right corner of the squares."""
    low, high = 1000 * board.at(np.array([0.0, board.columns]), np.array([board.rows, 0.0]))
    return low, high
