"""A posture table to fill in by hand, as a workbook or as CSV."""

import csv
import io
from collections.abc import Mapping, Sequence

from nino_pose_verify.formats.tables.cells import spreadsheet_text
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.planning.exercise import NAMES
from nino_pose_verify.wording import DEG, MM, printable

Cells = list[list[str | float | None]]

VISITS = 3
_POSE = ("x (mm)", "y (mm)", "z (mm)", "roll (deg)", "pitch (deg)", "yaw (deg)")
_HINTS = (
    "Any comfortable posture",
    *(f"From home, move the gripper a hand's width along {axis}" for axis in "xyz"),
    "Far from all the others",
)
#: Without commas, so that a spreadsheet keeps each line of a CSV file in one cell.
HELP = (
    "Each row is one still posture. Go through the rows in order to reach each posture anew.",
    "commanded: send the robot to these joint positions. Check first that it can hit nothing.",
    "feedback: what the joints then read. Leave it empty if the robot does not tell.",
    "reported: the gripper's pose as the robot reports it. With a robot model it may stay empty.",
    "measured: where you find the same point. Use the robot's own origin and axes.",
    "Positions alone are enough. The angles may stay empty on either side.",
    "x points forward and y left and z up. The angles are turns about those fixed axes.",
    "Type plain numbers in the units of the headings. Delete any row that you skip.",
)


def form_cells(joints: Sequence[Joint], postures: Mapping[str, Floats]) -> Cells:
    """Return the header and the rows. Without postures, the rows say in words where to go."""
    units = [DEG if joint.angular else MM for joint in joints]
    named = [f"{printable(j.name)} ({unit.name})" for j, unit in zip(joints, units, strict=True)]
    header = [
        "name",
        *(f"{kind} {name}" for kind in ("commanded", "feedback") for name in named),
        *(f"{side} {part}" for side in ("reported", "measured") for part in _POSE),
        "notes",
    ]
    blanks = [None] * (len(joints) + 2 * len(_POSE))
    rows: Cells = [
        [
            name,
            *(round(v * u.scale, 4) + 0.0 for v, u in zip(q.tolist(), units, strict=True)),
            *blanks,
            None,
        ]
        for name, q in postures.items()
    ]
    rows = rows or [[name, *blanks, hint] for name, hint in zip(NAMES, _HINTS, strict=True)]
    again: Cells = [[*row[:-1], None] for row in rows]
    return [[*header], *rows, *again * (VISITS - 1)]


def form_csv(cells: Cells) -> bytes:
    """Return the table below its help, with the mark that tells a spreadsheet it is UTF-8."""
    text = io.StringIO()
    text.writelines(f"# {line}\n" for line in HELP)
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_text(c) if isinstance(c, str) else "" if c is None else f"{c:g}" for c in row]
        for row in cells
    )
    return text.getvalue().encode("utf-8-sig")


def form_workbook(cells: Cells) -> bytes:
    """Return a workbook with the table on one sheet, and its help on another."""
    import openpyxl
    from openpyxl.styles import Alignment, Font, PatternFill

    book = openpyxl.Workbook()
    sheet, advice = book.active, book.create_sheet("How to fill it in")
    sheet.title, sheet.freeze_panes = "Postures", "B2"
    for row in cells:
        sheet.append(row)
    for heading, *column in sheet.columns:
        heading.font, heading.alignment = Font(bold=True), Alignment(wrap_text=True, vertical="top")
        sheet.column_dimensions[heading.column_letter].width = (
            50 if heading.value == "notes" else 14
        )
        is_needed = heading.value.startswith("measured") and heading.value.endswith("(mm)")
        for cell in column if is_needed else ():
            cell.fill = PatternFill("solid", fgColor="FFF2CC")
    sheet.row_dimensions[1].height = 48
    for line in HELP:
        advice.append([line])
    book.save(file := io.BytesIO())
    return file.getvalue()
