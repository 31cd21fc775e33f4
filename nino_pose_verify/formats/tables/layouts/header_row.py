"""Finding a plain table's header: below titles, in a comment, or spread over two rows."""

import re

import numpy as np

from nino_pose_verify.errors import listing
from nino_pose_verify.formats.tables.cells import (
    Row,
    Sheet,
    is_missing,
    is_number,
    shortened,
    split_cells,
)
from nino_pose_verify.formats.tables.layouts.headers import POSE_COLUMNS, parse_header
from nino_pose_verify.formats.tables.layouts.topic_dump import dump_header, echo_header
from nino_pose_verify.formats.tables.units import split_unit, unit_named
from nino_pose_verify.geometry.arrays import norm

MAX_COLUMNS = 5000

_CANDIDATE_ROWS = 10
_TUM = ["timestamp", *POSE_COLUMNS]
_EUROC = re.compile(r"([pq])_RS_[RS]_([xyz])|(q)_RS_([wxyz])")


def find_header(sheet: Sheet) -> Row:
    """Return the columns' names, on the last line above the data."""
    head = sheet.head()
    if any(len(row.cells) > MAX_COLUMNS for row in head):
        raise sheet.error(f"more than the limit of {MAX_COLUMNS} columns. Export fewer.")
    # A title may hold a few numbers too, so the data starts with two such rows in a row.
    numeric = [sum(map(_is_value, row.cells)) >= 3 for row in head] + [True]
    start = next((i for i in range(len(head)) if numeric[i] and numeric[i + 1]), len(head))
    worded = [i for i in range(start) if sum(map(_is_word, head[i].cells)) >= 3]
    for i in reversed(worded[-_CANDIDATE_ROWS:]):
        names = _names(head[i], head[i - 1] if i else None)
        if parse_header(names).bodies:
            below = head[i + 1] if i + 1 < len(head) else Row(0, [])
            return with_units(sheet, Row(head[i].line, names), below)
    if start == len(head):
        raise sheet.error(
            "found no poses. A table needs a header such as time,x,y,z,qx,qy,qz,qw, and numbers."
        )
    data = head[start:]
    width = max(len(row.cells) for row in data[:3])
    while start and is_number(head[start - 1][0]):
        start -= 1
    above = head[start].line - 1
    if commented := _commented_names(sheet, above, width):
        return Row(above, commented)
    if start and (abs(len(head[start - 1].cells) - width) <= 1 or width not in (4, 8)):
        names = [shortened(cell) for cell in head[start - 1].cells]
        raise sheet.error(
            f"found no position among the columns {listing(names)}. "
            "Name them x, y and z, or for a body named hand, hand_x, hand_y and hand_z.",
            head[start - 1].line,
        )
    if echoed := echo_header(data[0]):
        return Row(above, echoed)
    if width == 4 or (width == 8 and _ends_with_quaternions(sheet, data)):
        names = _TUM[:width]
        sheet.notes.append(f"With no header, the columns are read as {' '.join(names)}.")
        return Row(above, names)
    raise sheet.error(
        f"{width} columns without a header, which are not TUM's time, position and quaternion. "
        "Add a first line that names them, such as time,x,y,z,roll_deg,pitch_deg,yaw_deg."
    )


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() == "nan"


def _is_word(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell))


def _names(row: Row, above: Row | None) -> list[str]:
    names = dump_header(row.cells) or [_euroc_name(cell) for cell in row.cells]
    if above and parse_header(names).repeated:
        # A merged cell above each group of columns, such as "hand" over "x, y, z".
        group = ""
        for i, name in enumerate(names):
            group = above[i] or group
            names[i] = f"{group} {name}".strip()
    return names


def _euroc_name(cell: str) -> str:
    if match := _EUROC.match(cell):
        return "".join(filter(None, match.groups())) + cell[match.end() :]
    return cell


def with_units(sheet: Sheet, header: Row, below: Row) -> Row:
    """Fold the row below the header into its names, if that is a row of units."""
    units = [below[i].strip("[]()") for i in range(len(header.cells))]
    if not any(map(unit_named, units)) or any(map(is_number, units)):
        return header
    names = []
    for name, unit in zip(header.cells, units, strict=True):
        stated = split_unit(name)[1]
        if stated and unit_named(unit) not in (None, stated):
            raise sheet.error(f"{name!r} has {unit!r} below it. Keep one unit.", below.line)
        names.append(name if stated or is_missing(unit) or not name else f"{name} ({unit})")
    return Row(below.line, names)


def _commented_names(sheet: Sheet, above: int, width: int) -> list[str] | None:
    """Return the names in a comment such as ``# timestamp tx ty tz``, if they fit the data."""
    comments = [(line, text) for line, text in sheet.comments() if line <= above and text]
    for line, text in reversed(comments[-_CANDIDATE_ROWS:]):
        for delimiter in dict.fromkeys(sheet.delimiter + ", "):
            cells = split_cells(text.rpartition(": ")[2], delimiter)[:MAX_COLUMNS]
            spaced = delimiter == " "
            names = _names(Row(line, cells[-width:] if spaced else cells), None)
            layout = parse_header(names)
            # A sentence can mention x y z too.
            words = sum(names[i].isalpha() for i in layout.others)
            is_prose = spaced and not layout.times and (len(cells) > width or words > width / 2)
            if layout.bodies and len(names) >= width and not is_prose:
                return names
    return None


def _ends_with_quaternions(sheet: Sheet, rows: list[Row]) -> bool:
    whole = [row for row in rows if len(row.cells) == 8 and all(map(is_number, row.cells[4:]))]
    values = [[sheet.number(row, i) for i in range(4, 8)] for row in whole]
    lengths = norm(np.array(values).reshape(-1, 4))
    return bool(2 * np.sum(np.abs(lengths - 1) < 0.05) >= np.sum(lengths > 0))
