"""Denavit-Hartenberg tables: a row a joint, with units in the header."""

import csv
import io
import itertools
import math
import re
from collections.abc import Sequence
from pathlib import Path

from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.formats.models.numbers import number_text
from nino_pose_verify.formats.tables.cells import Row, Sheet, read_sheet, spreadsheet_text
from nino_pose_verify.formats.tables.plain.header_row import with_cell_units, with_units
from nino_pose_verify.formats.tables.units import METRES, RADIANS, split_unit
from nino_pose_verify.kinematics.dh import DhRow, DhTable, dh_model
from nino_pose_verify.kinematics.model import MAX_DEPTH, RobotModel

_HEADINGS = {
    "joint": ("joint", "name", "jointname", "link", "i"),
    "kind": ("type", "jointtype"),
    "a": ("a", "r"),
    "d": ("d",),
    "alpha": ("alpha", "\u03b1"),
    "theta": ("theta", "thetaoffset", "offset", "\u03b8", "\u03b8offset"),
    "lower": ("lower", "min"),
    "upper": ("upper", "max"),
    "note": ("note", "notes", "comment", "comments", "remark", "remarks", "description"),
}
_COLUMNS = {heading: column for column, headings in _HEADINGS.items() for heading in headings}
#: The field of `DhRow` that each column of numbers holds.
_FIELDS = {
    "a": "a_m", "d": "d_m", "alpha": "alpha_rad", "theta": "theta_rad",
    "lower": "lower", "upper": "upper",
}  # fmt: skip
_KINDS = {kind[:n]: kind for kind in ("revolute", "prismatic", "fixed") for n in (1, None)}
_PART_OF_PI = re.compile(r"([-+]?)(?:(\d)\*?)?(?:pi|\u03c0)(?:/([1-9]\d?))?")
#: Textbooks write the joint's own variable in its column, as in "q2 - 90".
_VARIABLE = re.compile(r"^(?:theta|\u03b8|q|d)[_\d]*\*?(?=[-+\u2212]|$)")
_LONGEST_LINK_M = 10
_EXAMPLE = "joint,a_m,d_m,alpha_deg,theta_offset_deg"

#: For each column of `_HEADINGS` that a table has: its index and its unit.
_Header = dict[str, tuple[int, str | None]]


def read_dh_table(path: str | Path, convention: str | None) -> RobotModel:
    """Read a table in the ``standard`` or ``modified`` convention."""
    sheet = read_sheet(path)
    headings, header = _header(sheet)
    if convention not in ("standard", "modified"):
        raise sheet.error(
            "a DH table needs dh_convention. Set it to standard (a and alpha come after the "
            "joint) or modified (before it, as in Craig's book)."
        )
    if convention == "standard" and re.search(r"i\W*-\W*1", headings[header["alpha"][0]]):
        raise sheet.error(
            "alpha has the index i-1, as in a modified table. Set dh_convention to modified.",
            headings.line,
        )
    rows: list[DhRow] = []
    for row in sheet.rows(after=headings.line):
        if len(rows) == MAX_DEPTH - 1:
            raise sheet.error(f"a DH table has at most {MAX_DEPTH - 1} rows.")
        rows.append(_dh_row(sheet, row, header, f"q{len(rows) + 1}"))
    if not rows:
        raise sheet.error("the DH table has no rows. Add one for each joint.")
    try:
        return dh_model(rows, convention)
    except InputError as error:
        raise sheet.error(str(error)) from None


def format_dh_table(table: DhTable, like: str | Path) -> str:
    """Return a changed table as CSV, with the columns, units and notes of the file it came from."""
    sheet = read_sheet(like)
    headings, header = _header(sheet)
    header.setdefault("theta", (len(headings.cells), header["alpha"][1]))
    given, columns = list(sheet.rows(after=headings.line)), []
    for column, (index, unit) in header.items():
        heading, cells = headings[index], [spreadsheet_text(row[index]) for row in given]
        if column in _FIELDS:
            values = [getattr(row, _FIELDS[column]) for row in table.rows]
            taken, cells = _number_cells(column, values, unit)
            heading = heading if heading and taken == unit else f"{column}_{taken}"
        columns.append([spreadsheet_text(heading), *cells])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


def _number_cells(column: str, values: Sequence[float], unit: str | None) -> tuple[str, list[str]]:
    """Return the unit and the cells. It is another if a value would look mistaken in this one."""
    units = METRES if unit in METRES else RADIANS
    unit = unit if unit in units else "rad"
    sizes = (abs(value) / units[unit] for value in values if math.isfinite(value))
    unit = next(filter(None, (_likelier_unit(column, unit, size) for size in sizes)), unit)
    return unit, [number_text(v / units[unit]) if math.isfinite(v) else "" for v in values]


def _column(cell: str) -> tuple[str | None, str | None]:
    """Return the column that a heading such as ``alpha_{i-1} [deg]`` names, and its unit."""
    name, unit = split_unit(cell)
    letters = re.sub(r"[\W_]", "", name.casefold())
    return _COLUMNS.get(letters) or _COLUMNS.get(re.sub("i1?$", "", letters)), unit


def _header(sheet: Sheet) -> tuple[Row, _Header]:
    for first, below in itertools.pairwise([*sheet.head(), Row(0, [])]):
        row = with_units(sheet, first, below)
        columns = [_column(cell) for cell in row.cells]
        if len({name for name, _ in columns} & {"a", "d", "alpha"}) >= 2:
            break
    else:
        raise sheet.error(f"this is no URDF, xacro or DH table, whose header is like {_EXAMPLE}.")
    rows = [each for each in sheet.head() if each.line > row.line]
    columns = [_column(cell) for cell in with_cell_units(sheet, row.cells, rows)]
    header: _Header = {}
    for index, (name, unit) in enumerate(columns):
        if not row[index]:
            continue
        if name is None or name in header:
            hint = did_you_mean(split_unit(row[index])[0], _COLUMNS) if name is None else ""
            raise sheet.error(
                f"the column {row[index]!r} is {'repeated' if name else 'unknown'}{hint}. "
                f"The header is like {_EXAMPLE}, and may add type, lower, upper and notes.",
                row.line,
            )
        header[name] = (index, unit)
    if missing := [name for name in ("a", "d", "alpha") if name not in header]:
        raise sheet.error(f"no column {listing(missing)}. The header is like {_EXAMPLE}.", row.line)
    return row, header


def _dh_row(sheet: Sheet, row: Row, header: _Header, default_name: str) -> DhRow:
    def text(column: str) -> str:
        return row[header[column][0]] if column in header else ""

    def value(column: str, units: dict[str, float], blank: float | None = None) -> float:
        if column not in header or (blank is not None and not text(column)):
            return blank or 0.0
        return _value(sheet, row, column, header, units, column == moved)

    headed = {index for index, _ in header.values()}
    if any(cell and index not in headed for index, cell in enumerate(row.cells)):
        raise sheet.error("a cell has no heading above it. Check the row's delimiters.", row.line)
    if text("joint").lower() in ("total", "sum"):
        raise sheet.error("a row of totals is no joint. Remove it.", row.line)
    kind = _KINDS.get(text("kind").lower() or "r")
    if kind is None:
        raise sheet.error(
            f"the type {text('kind')!r} is not revolute, prismatic or fixed.", row.line
        )
    moved = {"revolute": "theta", "prismatic": "d"}.get(kind)
    travel = METRES if kind == "prismatic" else RADIANS
    name = text("joint") or default_name
    return DhRow(
        name=name[1:] if spreadsheet_text(name[1:]) == name else name,
        kind=kind,
        a_m=value("a", METRES),
        d_m=value("d", METRES),
        alpha_rad=value("alpha", RADIANS),
        theta_rad=value("theta", RADIANS),
        lower=value("lower", travel, -math.inf),
        upper=value("upper", travel, math.inf),
    )


def _value(
    sheet: Sheet, row: Row, column: str, header: _Header, units: dict[str, float], moves: bool
) -> float:
    index, unit = header[column]
    if unit is None or unit not in units:
        examples = " or ".join(f"{column}_{each}" for each in list(units)[:2])
        raise sheet.error(f"the heading of {column} must give its unit, as in {examples}.")
    cell, sheet.units[index] = row[index], unit
    cell = cell.removesuffix("\N{DEGREE SIGN}") if unit == "deg" else cell
    formula = cell.replace(" ", "").lower()
    if moves and _VARIABLE.match(formula):
        cell = formula = _VARIABLE.sub("", formula) or "0"
    if unit == "rad" and (part := _PART_OF_PI.fullmatch(formula)):
        return float(part[1] + (part[2] or "1")) * math.pi / int(part[3] or 1)
    number = float(sheet.number_text(cell, row.line, index))
    if math.isnan(number):
        raise sheet.error(f"{column} has no value. Write 0 if it is zero.", row.line)
    if likelier := _likelier_unit(column, unit, abs(number)):
        raise sheet.error(
            f"{column} is {number:g} {unit}, which looks like a value in {likelier}. "
            f"If it is, head the column {column}_{likelier}.",
            row.line,
        )
    return number * units[unit]


def _likelier_unit(column: str, unit: str, size: float) -> str:
    """Return the unit that a value must be in, if it cannot be in that of its heading."""
    is_limit = column in ("lower", "upper")
    if unit == "rad" and (20 < size <= 720 if is_limit else size > 2 * math.pi + 0.01):
        return "deg"
    if unit == "deg" and any(abs(size - angle) < 0.002 for angle in (math.pi / 2, math.pi)):
        return "rad"
    return "mm" if unit == "m" and not is_limit and size > _LONGEST_LINK_M else ""
