"""nino-verify board."""

import argparse
from dataclasses import replace

from nino_pose_verify.camera.board import HAND_BOARD, SHEET
from nino_pose_verify.cli import options
from nino_pose_verify.cli.console import say
from nino_pose_verify.formats.output import all_or_none, claim_folder, write_text, write_whole
from nino_pose_verify.formats.pictures.boards import BOARD_FILE, REFERENCE_FILE, format_board
from nino_pose_verify.formats.pictures.printing import LINE_M, PAPERS_MM, PDF_FILE, boards_pdf
from nino_pose_verify.report.exit_status import EXIT_DONE
from nino_pose_verify.settings.kinds import Spec, integer, number

_WIDTH_M = HAND_BOARD.columns * HAND_BOARD.square_m
_SIZE = Spec("size_m", _WIDTH_M, number(0.03, 0.13), "", "the width of the hand's board")
_FIRST_ID = Spec("first_id", 0, integer(0, 38), "", "its first marker: 12 for a second hand")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    options.add_out(parser, f"{PDF_FILE}, {BOARD_FILE} and {REFERENCE_FILE}", required=True)
    for spec in (_SIZE, _FIRST_ID):
        described = f"{spec.help} (default: {spec.default:g})"
        parser.add_argument(spec.flag, metavar=spec.kind.metavar, help=described)
    parser.add_argument(
        "--paper", type=str.lower, choices=PAPERS_MM, default="a4", help="(default: a4)"
    )


def run(args: argparse.Namespace) -> int:
    """Write the pages to print, and each board's file."""
    scale = _SIZE.convert(args.size_m) / _WIDTH_M
    hand = replace(
        HAND_BOARD,
        square_m=round(scale * HAND_BOARD.square_m, 6),
        marker_m=round(scale * HAND_BOARD.marker_m, 6),
        origin_m=tuple(round(scale * each, 6) for each in HAND_BOARD.origin_m),
        first_id=_FIRST_ID.convert(args.first_id),
    )
    pdf = boards_pdf(hand, SHEET, args.paper)
    folder = claim_folder(args.out, [PDF_FILE, BOARD_FILE, REFERENCE_FILE])
    with all_or_none(folder) as draft:
        write_whole(draft / PDF_FILE, [pdf])
        write_text(draft / BOARD_FILE, format_board(hand, LINE_M, "gripper_in_body"))
        write_text(draft / REFERENCE_FILE, format_board(SHEET, LINE_M, "mocap_in_reference"))
    say(
        f"Print {folder / PDF_FILE} at actual size. Page 1 goes on the gripper, and page 2 beside "
        f"the robot.\nMeasure the two lines on each page, which should be {1000 * LINE_M:g} mm, "
        f"and write their lengths into\n  {folder / BOARD_FILE}\n  {folder / REFERENCE_FILE}\n"
        "Next: take a picture in each of about 30 postures, as docs/camera.md shows."
    )
    return EXIT_DONE
