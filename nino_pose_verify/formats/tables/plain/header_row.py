"""Finding a plain table's header: below titles, in a comment, or spread over two rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nino_pose_verify.errors import listing
from nino_pose_verify.formats.tables.cells import (
    Row,
    Sheet,
    is_missing,
    is_number,
    is_quantity,
    number_and_unit,
    shortened,
    split_cells,
)
from nino_pose_verify.formats.tables.plain.grammar import parse_heading
from nino_pose_verify.formats.tables.plain.joints import JointColumn, columns_of_joints
from nino_pose_verify.formats.tables.plain.layout import POSE_COLUMNS, Layout, parse_header
from nino_pose_verify.formats.tables.plain.mapping import advice, mapped
from nino_pose_verify.formats.tables.plain.renamed import echo_header, plain_names
from nino_pose_verify.formats.tables.units import split_unit, unit_named
from nino_pose_verify.geometry.arrays import norm
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

MAX_COLUMNS = 5000

_CANDIDATE_ROWS = 10
_TUM = ["timestamp", *POSE_COLUMNS]


@dataclass(frozen=True)
class Header:
    """The headings of a plain table."""

    line: int
    """The last line above the data."""
    cells: list[str]
    """As users know them."""
    names: list[str]
    """As they are read. A column with an empty one is left out."""
    stated: tuple[int, ...] = ()
    """The columns that the setting ``columns`` names."""
    joints: Mapping[int, JointColumn] = field(default_factory=dict)
    """The columns of the model's joints, which mean nothing else."""

    def layout(self) -> Layout:
        """Return the meaning of the other columns."""
        names = ["" if i in self.joints else name for i, name in enumerate(self.names)]
        return replace(parse_header(names, self.stated), cells=self.cells)


def find_header(
    sheet: Sheet, settings: Settings, joints: Collection[str], *, joints_suffice: bool
) -> Header:
    """Return the headings, which must hold a position unless ``joints_suffice``."""
    head = sheet.head()
    if any(len(row.cells) > MAX_COLUMNS for row in head):
        raise sheet.error(f"more than the limit of {MAX_COLUMNS} columns. Export fewer.")
    # A title may hold a few numbers too, so the data starts with two such rows in a row.
    least = 2 if joints_suffice or settings.has_board else 3
    numeric = [sum(map(_is_value, row.cells)) >= least for row in head] + [True]
    start = next((i for i in range(len(head)) if numeric[i] and numeric[i + 1]), len(head))
    header = _with_position(sheet, head, start, settings)
    if header is None and start == len(head):
        raise sheet.error(
            "found no poses. A table needs a header such as time,x,y,z,qx,qy,qz,qw, and numbers."
        )
    data, columns = head[start:], getattr(settings, sheet.setting("columns"))
    header = header or _without_position(sheet, head, start, settings)
    if columns:
        stated = mapped(sheet, header.cells, columns)
        names = [stated.get(i, name) for i, name in enumerate(header.names)]
        header = Header(header.line, header.cells, names, tuple(stated))
    names = with_cell_units(sheet, header.names, [row for row in head if row.line > header.line])
    header = replace(header, names=names, joints=columns_of_joints(names, joints))
    layout = header.layout()
    if layout.bodies or layout.image is not None or (joints_suffice and any(header.names)):
        return header
    remedy = advice(sheet, header.cells, data, header.joints)
    if any(header.names):
        raise sheet.error(
            f"found no position among the columns {listing(map(shortened, header.names))}. Name "
            f"them x, y and z, or for a body named hand, hand_x, hand_y and hand_z. {remedy}",
            header.line,
        )
    width = len(header.names)
    if width == 4 or (width == 8 and _ends_with_quaternions(sheet, data)):
        sheet.notes.append(remark("no_header", names=_TUM[:width]))
        return Header(header.line, _TUM[:width], _TUM[:width])
    raise sheet.error(
        f"{width} columns without a header, which are not TUM's time, position and quaternion. "
        f"Add a first line that names them, such as time,x,y,z,roll_deg,pitch_deg,yaw_deg. {remedy}"
    )


def _with_position(sheet: Sheet, head: list[Row], start: int, settings: Settings) -> Header | None:
    """Return the last header above the row ``start`` that has a position."""
    worded = [i for i in range(start) if sum(map(_is_word, head[i].cells)) >= 3]
    for i in reversed(worded[-_CANDIDATE_ROWS:]):
        header = _header(sheet, head, i, settings)
        if parse_header(header.names).bodies:
            return header
    return None


def _without_position(sheet: Sheet, head: list[Row], start: int, settings: Settings) -> Header:
    """Return the header in a comment or right above the data, or else one of empty headings."""
    first, width = head[start], max(len(row.cells) for row in head[start : start + 3])
    while start and is_quantity(head[start - 1][0]):
        start -= 1
    above = head[start].line - 1
    if commented := _commented_names(sheet, above, width, settings):
        return Header(above, commented, commented)
    # A title is shorter than the rows. So is a header that leaves some columns unnamed.
    slack = 1 if width in (4, 8) else width // 2
    if start and abs(len(head[start - 1].cells) - width) <= slack:
        has_units = start > 1 and all(unit_named(c) or is_missing(c) for c in head[start - 1].cells)
        return _header(sheet, head, start - 1 - has_units, settings)
    names = echo_header(first) or [""] * width
    return Header(above, names, names)


def _header(sheet: Sheet, head: list[Row], at: int, settings: Settings) -> Header:
    """Return a row's headings, with any groups in the row above and any units in the row below."""
    row, names = head[at], plain_names(head[at].cells, settings)
    cells = [*row.cells]
    if at and parse_header(names).repeated:
        # A merged cell above each group of columns, such as "hand" over "x, y, z".
        group = ""
        for i, name in enumerate(names):
            group = head[at - 1][i] or group
            cells[i] = names[i] = f"{group} {name}".strip()
    below = head[at + 1] if at + 1 < len(head) else Row(0, [])
    whole = with_units(sheet, Row(row.line, names), below)
    return Header(whole.line, cells, whole.cells)


def _is_value(cell: str) -> bool:
    return is_quantity(cell) or cell.lower() == "nan"


def _is_word(cell: str) -> bool:
    return not (is_quantity(cell) or is_missing(cell))


def with_units(sheet: Sheet, header: Row, below: Row) -> Row:
    """Fold the row below the header into its names, if that is a row of units."""
    units = [below[i].strip("[]()") for i in range(len(header.cells))]
    if not any(map(unit_named, units)) or any(map(is_quantity, units)):
        return header
    names = []
    for name, unit in zip(header.cells, units, strict=True):
        stated = split_unit(name)[1]
        if stated and unit_named(unit) not in (None, stated):
            raise sheet.error(f"{name!r} has {unit!r} below it. Keep one unit.", below.line)
        names.append(name if stated or is_missing(unit) or not name else f"{name} ({unit})")
    return Row(below.line, names)


def with_cell_units(sheet: Sheet, names: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """Give each heading that has no unit the first one in its cells, such as ``200 mm``."""
    whole = list(names)
    for i, name in enumerate(names):
        cells = [number_and_unit(row[i]) for row in rows if row[i][-1:].isalpha() or "°" in row[i]]
        units = list(dict.fromkeys(unit for _, unit in cells if unit))
        if not (name and units) or parse_heading(name).unit:
            continue
        bare = next((row for row in rows if is_number(row[i]) and row[i].strip("-+0.,")), None)
        if len(units) > 1 and bare:
            raise sheet.error(
                f"{bare[i]!r} in the column {name!r} has no unit, and other cells are in "
                f"{listing(units)}. Give it one, or give the heading one.",
                bare.line,
            )
        whole[i] = f"{name} ({units[0]})"
    return whole


def _commented_names(sheet: Sheet, above: int, width: int, settings: Settings) -> list[str] | None:
    """Return the names in a comment such as ``# timestamp tx ty tz``, if they fit the data."""
    comments = [text for line, text in sheet.comments() if line <= above and text]
    for text in reversed(comments[-_CANDIDATE_ROWS:]):
        for delimiter in dict.fromkeys(sheet.delimiter + ", "):
            cells = split_cells(text.rpartition(": ")[2], delimiter)[:MAX_COLUMNS]
            spaced = delimiter == " "
            names = plain_names(cells[-width:] if spaced else cells, settings)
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
