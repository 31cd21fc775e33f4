"""A table, as people type it or save it from a spreadsheet, turned into rows and numbers."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.tables import workbook
from nino_pose_verify.formats.tables.units import converted, unit_named
from nino_pose_verify.remarks import remark
from nino_pose_verify.text import decode_text

MAX_FILE_BYTES = 2_000_000_000
MAX_LINE_LENGTH = 1_000_000
MAX_MAGNITUDE = 1e30
#: A table's header, and the rows that show its delimiter, lie within this many lines with text.
HEAD_LINES = 200

COMMENT_MARKS = ("#", "%", "//")
_DELIMITERS = "\t;,| "
_PADDING = _DELIMITERS + '"\xa0'
_MISSING = {
    "",
    "nan",
    "-nan",
    "na",
    "n/a",
    "#n/a",
    "null",
    "none",
    "missing",
    "-",
    "--",
    "\u2013",
    "\u2014",
}

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,4})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' \u2019\xa0\u202f])\d{3}(?:\1\d{3})*(?!\1)([.,]\d+)?")
_GROUP_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_UNIT = re.compile(r"(.{0,40}\d)\s?([^\W\d_]+|°)")
_SPACED_CELL = re.compile(r'"[^"]*"|\S+(?:\s[\[(][^\])]{0,20}[\])])?')
_SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|REF!|VALUE!|NUM!|NULL!|NAME\?)")
#: What ROS's own tools print among the rows of a topic.
LOG_LINE = re.compile(
    r"WARNING: |\[(DEBUG|INFO|WARN|ERROR|FATAL)\] ?\["
    r"|A message was lost|total count( change)?:|\^C$"
)
#: A row's name such as ``#5``, which only the header tells from a comment.
_NUMBERED_ROW = re.compile(r'"?# ?\d')
_OPEN_QUOTE = re.compile(r'(^|[,;\t])"[^"]*$')


@dataclass(frozen=True)
class Row:
    """One line's cells, without quotes, padding or empty cells at the end."""

    line: int
    """The line number, from 1."""
    cells: list[str]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    """The lines of a table, and how its cells and numbers are spelled."""

    path: str
    lines: list[str]
    """The last one is empty if the file ends with a line break."""
    delimiter: str
    """A space stands for any run of white space."""
    decimal_mark: str
    prefix: str = ""
    """``mocap_`` if the settings ``mocap_sheet`` and ``mocap_columns`` are the ones for it."""
    reading: list[str] = field(default_factory=list)
    """What its readers have taken from which columns, a clause each."""
    notes: list[str] = field(default_factory=list)
    """What users should know about how it is read, a sentence each. Its readers add to this."""
    applied: set[str] = field(default_factory=set)
    """The settings that its readers have gone by."""
    units: dict[int, str | None] = field(default_factory=dict)
    """The unit of each column, once its reader knows. A cell with another is converted to it."""

    def setting(self, name: str) -> str:
        """Return what ``sheet`` or ``columns`` is called for this table."""
        return self.prefix + name

    def rows(self, after: int = 0) -> Iterator[Row]:
        """Yield the rows below line ``after``, without comments and empty rows."""
        for line in range(after + 1, len(self.lines) + 1):
            if self.lines[line - 1] and holds_cells(self.lines[line - 1]):
                yield self.row(line)

    def head(self) -> list[Row]:
        """Return the first rows, among which the header is."""
        return list(itertools.islice(self.rows(), HEAD_LINES))

    def comments(self) -> list[tuple[int, str]]:
        """Return the number and the text of each comment line near the top."""
        return [
            (line, text.lstrip(_PADDING).lstrip("#%/ ").rstrip(_PADDING))
            for line, text in enumerate(self.lines[:HEAD_LINES], 1)
            if text.lstrip(_PADDING).startswith(COMMENT_MARKS)
        ]

    def row(self, line: int) -> Row:
        """Return the row on a line."""
        cells = split_cells(self.lines[line - 1], self.delimiter)
        while cells and not cells[-1]:
            cells.pop()
        return Row(line, cells)

    def number(self, row: Row, column: int) -> float:
        """Return a cell's value, which is NaN for a blank or a word such as ``n/a``."""
        return float(self.number_text(row[column], row.line, column))

    def number_text(self, cell: str, line: int, column: int) -> str:
        """Return a cell's number as Python spells it, with all its digits."""
        if is_missing(cell):
            return "nan"
        number, unit = number_and_unit(cell)
        text = _plain_number(number)
        if text is None or abs(float(text)) > MAX_MAGNITUDE:
            problem = "is not a usable number. Correct it, or leave the cell empty."
        elif _GROUP_OR_DECIMAL.fullmatch(_signed(number)) and self.decimal_mark not in cell:
            problem = (
                "may have a decimal mark or a thousands separator. Save the table with one "
                "decimal mark throughout, and no thousands separators."
            )
        elif text := converted(text, unit, self.units.get(column)) if unit else text:
            return text
        else:
            problem = "is not in its column's unit. Give the unit in the header, as in x (mm)."
        raise self.error(f"{shortened(cell)!r} in column {column + 1} {problem}", line)

    def error(self, message: str, line: int | None = None) -> InputError:
        """Return an error that names the file, and the line if one is given."""
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {message}")


def read_sheet(path: str | Path, name: str = "", prefix: str = "") -> Sheet:
    """Read a text file and find its delimiter and decimal mark, or the sheet of this ``name``."""
    data = _read_bytes(Path(path))
    if data.startswith(workbook.MAGIC):
        lines, name = workbook.sheet_lines(data, str(path), name, f"{prefix}sheet")
        note = remark("sheet_read", file=Path(path).name, sheet=name)
        return Sheet(str(path), lines, "\t", ".", prefix, notes=[note], applied={f"{prefix}sheet"})
    # A power cut can leave zeros at the end of a file, and saving it again can double its mark.
    text = decode_text(data).rstrip("\0\x1a").lstrip("\ufeff")
    del data
    if "\0" in text:
        raise InputError(f"{path} holds zero bytes, so it is damaged or not text. Export it again.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    if max(map(len, lines)) > MAX_LINE_LENGTH:
        line = next(i for i, each in enumerate(lines, 1) if len(each) > MAX_LINE_LENGTH)
        raise InputError(
            f"{path}, line {line}: longer than the limit of {MAX_LINE_LENGTH:,} characters. "
            "Export fewer columns."
        )
    if '"' in text:
        _join_quoted_line_breaks(lines)
    rows = (line for line in lines if holds_cells(line) or _NUMBERED_ROW.match(line))
    sample = [line[:1000] for line in itertools.islice(rows, HEAD_LINES)]
    return Sheet(str(path), lines, *_spelling(sample), prefix)


def holds_cells(line: str) -> bool:
    """Return whether a line is more than a comment, a log, empty cells or a rule of dashes."""
    text = line.lstrip(_PADDING)
    if text.startswith(COMMENT_MARKS):
        return bool(_SPREADSHEET_ERROR.match(text)) or line.startswith((",", ";"))
    return bool(text.lstrip(_PADDING + "-=_:")) and not LOG_LINE.match(text)


def split_cells(line: str, delimiter: str) -> list[str]:
    """Return a line's cells without their quotes and padding."""
    if delimiter == " ":
        return [cell.strip('"') for cell in _SPACED_CELL.findall(line)]
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def is_number(cell: str) -> bool:
    """Return whether a cell is a number, with either decimal mark."""
    return _plain_number(cell) is not None


def number_and_unit(cell: str) -> tuple[str, str | None]:
    """Split ``12,5 mm`` into the number and its unit. Any other cell comes back whole."""
    if (found := _WITH_UNIT.fullmatch(cell)) and is_number(found[1]) and unit_named(found[2]):
        return found[1], unit_named(found[2])
    return cell, None


def is_quantity(cell: str) -> bool:
    """Return whether a cell is a number, with or without a unit."""
    return is_number(number_and_unit(cell)[0])


def is_missing(cell: str) -> bool:
    """Return whether a cell is blank, or says that it has no value."""
    return cell.lower() in _MISSING


def holds_numbers(rows: Sequence[Row], column: int) -> bool:
    """Return whether at least half of what a column holds in these rows is numbers."""
    cells = [row[column] for row in rows if not is_missing(row[column])]
    return bool(cells) and 2 * sum(map(is_quantity, cells)) >= len(cells)


def shortened(cell: str) -> str:
    """Return a cell cut to a length that fits in a message."""
    return cell if len(cell) <= 40 else cell[:37] + "..."


def spreadsheet_text(text: str) -> str:
    """Return text for a CSV writer, with an apostrophe before what would start a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return "'" + text if is_formula else text


def plain_text(cell: str) -> str:
    """Return a cell without the apostrophe that `spreadsheet_text` puts before a formula."""
    return cell[1:] if cell[:1] == "'" and spreadsheet_text(cell[1:]) == cell else cell


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(
                f"{path} is larger than the limit of {MAX_FILE_BYTES / 1e9:g} GB for a table. "
                "Export fewer columns or a shorter recording."
            )
        with path.open("rb", buffering=0) as file:
            data = file.read(4096)
            start = decode_text(data)
            is_text = "\0" not in start.rstrip("\0") and not start.startswith("\0")
            if not (is_text or data.startswith(workbook.MAGIC)):
                raise InputError(
                    f"{path} is not a text table. Save it as CSV in UTF-8, or as .xlsx."
                )
            if file.seekable():  # Reading the start again spares a copy of a long file.
                data = b""
                file.seek(0)
            return data + file.read()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from None


def _join_quoted_line_breaks(lines: list[str], most: int = 20) -> None:
    """Move the rest of a cell with line breaks up to its first line, keeping line numbers."""
    odd = [i for i, line in enumerate(lines) if line.count('"') % 2]
    for first, last in itertools.pairwise(odd):
        opens = _OPEN_QUOTE.search(lines[first].replace('""', "")) and holds_cells(lines[first])
        if opens and last - first <= most:
            lines[first : last + 1] = [" ".join(lines[first : last + 1])] + [""] * (last - first)


def _spelling(sample: list[str]) -> tuple[str, str]:
    """Return the delimiter that yields the most numbers, and the decimal mark of those."""
    numbers = {
        delimiter: [
            number
            for line in sample
            if delimiter in line or delimiter == " "
            for cell in split_cells(line, delimiter)
            if is_number(number := number_and_unit(cell)[0])
        ]
        for delimiter in _DELIMITERS
    }
    counts = {delimiter: len(cells) for delimiter, cells in numbers.items()}
    if not any(counts.values()):
        counts = {delimiter: "".join(sample).count(delimiter) for delimiter in _DELIMITERS[:-1]}
    # Spaces also split labels such as "pose 1", so an earlier delimiter wins if it comes close.
    enough = max(1, 0.7 * max(counts.values()))
    delimiter = next((each for each, count in counts.items() if count >= enough), " ")
    votes = {".": 0.0, ",": 0.0}
    for cell in numbers[delimiter]:
        mark = max(".,", key=cell.rfind)
        if cell.count(mark) == 1:
            if not _GROUP_OR_DECIMAL.fullmatch(_signed(cell)):
                votes[mark] += 1
            elif mark == "." or delimiter == ";":
                votes[mark] += 1e-6
    return delimiter, "," if votes[","] > votes["."] else "."


def _signed(cell: str) -> str:
    return cell.removeprefix("'").replace("\u2212", "-").replace("\u2013", "-")


def _plain_number(cell: str) -> str | None:
    text = _signed(cell)
    if not _NUMBER.fullmatch(text):
        grouped = _GROUPED.fullmatch(text)
        if not grouped or not text.replace(grouped[1], "").isascii():
            return None
        text = text.replace(grouped[1], "")
    return text.replace(",", ".")
