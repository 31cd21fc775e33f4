"""nino-verify board."""

import argparse
from dataclasses import replace

from nino_pose_verify.cli import options
from nino_pose_verify.cli.console import say
from nino_pose_verify.cli.help import Help
from nino_pose_verify.formats.output import all_or_none, claim_folder, write_text, write_whole
from nino_pose_verify.report.exit_status import EXIT_DONE
from nino_pose_verify.settings.kinds import Spec, integer, number

#: The modules that draw the boards need numpy, which help must not wait for.
_WIDTH_M, _PAPERS = 0.09, ("a4", "letter")
_SIZE = Spec("size_m", _WIDTH_M, number(0.03, 0.13), "", "the width of the hand's board, in metres")
_FIRST_ID = Spec(
    "first_id", 0, integer(0, 38), "", "the number of its first marker: 12 for a second hand"
)

HELP = Help(
    "Write two boards to print, so that a camera can measure the gripper. One goes on the "
    "gripper, and one lies beside the robot.",
    {
        "On A4 paper": "board --out boards",
        "For a second hand, on US Letter": "board --first-id 12 --paper letter --out second",
    },
    "--out --paper --size-m --first-id",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    options.add_out(parser, "the pages to print, and each board's file,", required=True)
    for spec in (_SIZE, _FIRST_ID):
        described = f"{spec.help} (default: {spec.default:g})"
        parser.add_argument(spec.flag, metavar=spec.kind.metavar, help=described)
    parser.add_argument(
        "--paper",
        type=str.lower,
        choices=_PAPERS,
        default="a4",
        help="the size of the paper (default: a4)",
    )


def run(args: argparse.Namespace) -> int:
    """Write the pages to print, and each board's file."""
    from nino_pose_verify.camera.board import HAND_BOARD, SHEET
    from nino_pose_verify.formats.pictures.boards import BOARD_FILE, REFERENCE_FILE, format_board
    from nino_pose_verify.formats.pictures.printing import LINE_M, PDF_FILE, boards_pdf

    scale = _SIZE.convert(args.size_m) / (HAND_BOARD.columns * HAND_BOARD.square_m)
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
