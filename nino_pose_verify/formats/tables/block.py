"""The data rows below a table's header, converted a column at a time."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

import numpy as np

from nino_pose_verify.data.recording import PoseStream, Recording
from nino_pose_verify.formats.tables.cells import (
    COMMENT_MARKS,
    LOG_LINE,
    MAX_MAGNITUDE,
    Row,
    Sheet,
    holds_cells,
    holds_numbers,
    is_missing,
    is_number,
    is_quantity,
    shortened,
    split_cells,
)
from nino_pose_verify.formats.tables.decimals import Cells, Decimals, parse_decimals, split_columns
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints
from nino_pose_verify.remarks import remark

_STATISTICS = r"(grand |sub)?totals?|sum|mean|average|avg|median|count|rmse?"
_DEVIATIONS = r"sd|std|(std?|standard)\.? ?dev\w*"
#: These could also be the names of postures.
_EXTREMES = r"(?P<extreme>(min|max)(imum)?|range)"
_SUMMARY = re.compile(
    rf'[\s,;|"]*({_STATISTICS}|{_DEVIATIONS}|{_EXTREMES})[.:" ]*([,;|\t]|(?<= )[-\d]|$)',
    re.IGNORECASE,
)
_MOST_NOTES, _MOST_CLAUSES = 5, 8
_GOLDEN = (5**0.5 - 1) / 2
#: About this many characters are converted at a time.
_CHUNK_LENGTH = 2_000_000
_Kind = Literal["table", "postures", "sampler"]


@dataclass(frozen=True)
class Columns:
    """The converted columns of a block, by their index in the table."""

    sheet: Sheet
    line_numbers: list[int]
    values: dict[int, Floats]
    texts: dict[int, list[str]]
    exact: dict[int, Decimals]
    """The time columns with all their digits, except for times of day, which are in ``texts``."""

    def __len__(self) -> int:
        return len(self.line_numbers)

    def stack(self, columns: Sequence[int]) -> Floats:
        """Return some of the numeric columns side by side."""
        return np.column_stack([self.values[column] for column in columns])

    def take(self, rows: Ints) -> "Columns":
        """Return some of the rows."""
        picked = rows.tolist()
        return Columns(
            self.sheet,
            [self.line_numbers[row] for row in picked],
            {i: values[rows] for i, values in self.values.items()},
            {i: [cells[row] for row in picked] for i, cells in self.texts.items()},
            {i: numbers.take(rows) for i, numbers in self.exact.items()},
        )

    def blank(self, column: int) -> Bools:
        """Return which rows have no value in a column."""
        if column in self.values:
            return np.asarray(np.isnan(self.values[column]))
        return np.array(list(map(is_missing, self.texts[column])))

    def refuse(self, bad: Bools, message: str) -> None:
        """Raise an error on the line of the first bad row, if there is one."""
        if bad.any():
            raise self.sheet.error(message, self.line_numbers[int(np.argmax(bad))])


@dataclass(frozen=True)
class DataBlock:
    """The lines of a sheet that hold data."""

    sheet: Sheet
    line_numbers: list[int]
    damage: tuple[str, ...]
    """Says so if the last line was cut short, and is left out."""

    def sample(self, count: int = 200) -> list[Row]:
        """Return about ``count`` rows from all over, unevenly, since topics may take turns."""
        total = len(self.line_numbers)
        places = np.unique((np.arange(count) * _GOLDEN % 1 * total).astype(int))
        rows = range(total) if total <= count else places.tolist()
        return [self.sheet.row(self.line_numbers[row]) for row in rows]

    def read(
        self,
        width: int,
        numbers: Sequence[int],
        *,
        times: Sequence[int] = (),
        texts: Sequence[int] = (),
        ragged: bool = False,
    ) -> Columns:
        """Convert the named columns of rows that have at most ``width`` cells.

        A row that ends before the last numeric column is an error, since any of its cells may be
        the one that is missing. With ``ragged``, the rest of such a row counts as blank.
        """
        first = self.sheet.row(self.line_numbers[0]) if self.line_numbers else Row(0, [])
        sample = self.sample(20) if times else []
        worded = [i for i in times if any(r[i] for r in sample) and not holds_numbers(sample, i)]
        texts = list(dict.fromkeys([*texts, *worded]))
        times = [i for i in times if i not in worded]
        least = 0 if ragged else max([*numbers, *times], default=0) + 1
        values = {i: np.empty(len(self.line_numbers)) for i in (*numbers, *times)}
        cells: dict[int, list[str]] = {i: [] for i in texts}
        exact: dict[int, list[Decimals]] = {i: [] for i in times}
        step = _CHUNK_LENGTH // (len(self.sheet.lines[first.line - 1]) + 100) + 1
        for start in range(0, len(self.line_numbers) or 1, step):
            rows = slice(start, start + step)
            chunk = self._split(self.line_numbers[rows], [*values, *cells], least, width)
            for i in values:
                decimals, values[i][rows] = self._numbers(chunk[i], self.line_numbers[rows], i)
                if i in exact:
                    exact[i].append(decimals)
            for i in cells:
                cells[i] += chunk[i].texts()
        joined = {i: Decimals.concatenate(parts) for i, parts in exact.items()}
        return Columns(self.sheet, self.line_numbers, values, cells, joined)

    def note_unread(self, headings: Sequence[str], used: Collection[int]) -> None:
        """Name the columns that are not ``used``, and count those that hold something unnamed."""
        unread = sorted(set(range(len(headings))) - set(used))
        named = dict.fromkeys(shortened(headings[i]) for i in unread if headings[i])
        sample = [] if all(headings[i] for i in unread) else self.sample()
        bare = [i for i in unread if not headings[i] and any(row[i] for row in sample)]
        if named or bare:
            file, first = Path(self.sheet.path).name, min(bare, default=0) + 1
            self.sheet.notes.append(
                remark(
                    "columns_unread", file=file, named=[*named], bare=len(bare), first_bare=first
                )
            )

    def recording(
        self, read_as: str, streams: list[PoseStream], kind: _Kind = "table", **more: Any
    ) -> Recording:
        """Return what was read from these lines, with the sheet's notes and one on how."""
        path, clauses = self.sheet.path, list(dict.fromkeys(self.sheet.reading))
        said = remark(
            "read_as",
            file=Path(path).name,
            form=read_as,
            rows=len(self.line_numbers),
            how=clauses[:_MOST_CLAUSES],
            more=len(clauses) > _MOST_CLAUSES,
        )
        notes = tuple(dict.fromkeys([*self.sheet.notes, *[said] * bool(read_as)]))
        more |= {"applied": frozenset(self.sheet.applied), "damage": self.damage}
        return Recording(path, kind, (), streams, notes=notes, **more)

    def _split(
        self, line_numbers: list[int], columns: list[int], least: int, width: int
    ) -> dict[int, Cells]:
        """Return some columns of lines that must have from ``least`` to ``width`` cells."""
        sheet, used = self.sheet, max(columns) + 1
        lines = sheet.lines[line_numbers[0] - 1 : line_numbers[-1]] if line_numbers else []
        if len(lines) > len(line_numbers):
            lines = [sheet.lines[number - 1] for number in line_numbers]
        if even := split_columns(lines, sheet.delimiter, columns, used, width):
            return even
        rows = []
        for number, line in zip(line_numbers, lines, strict=True):
            cells = split_cells(line, sheet.delimiter)
            too_long = any(cells[width:]) and not _are_notes(sheet, cells, width, least)
            if too_long or len(cells) < least:
                remedy = (
                    "Give every column of numbers a heading, and leave an empty column before any "
                    "notes. Decimal commas need semicolons between the cells."
                    if too_long
                    else "Give every column a cell, and leave it empty or nan if it has no value."
                )
                count = len(sheet.row(number).cells)
                raise sheet.error(
                    f"{count} cells, where the table has {width} columns. {remedy}", number
                )
            rows.append(cells + [""] * (used - len(cells)))
        return {i: Cells.of([row[i] for row in rows]) for i in columns}

    def _numbers(
        self, cells: Cells, line_numbers: list[int], column: int
    ) -> tuple[Decimals, Floats]:
        """Parse a column. The sheet respells or refuses each cell that is not a plain number."""
        decimals = parse_decimals(cells, self.sheet.decimal_mark)
        values = decimals.as_floats()
        odd = np.flatnonzero(~(np.abs(values) <= MAX_MAGNITUDE) & (cells.ends > cells.starts))
        if len(odd):
            texts, plain = cells.texts(odd), {}
            for row, text in zip(odd.tolist(), texts, strict=True):
                if text not in plain:
                    number = self.sheet.number_text(text, line_numbers[row], column)
                    plain[text] = f"{Decimal(number):.19g}"
            respelled = parse_decimals(Cells.of([plain[text] for text in texts]), ".")
            decimals.put(odd, respelled)
            values[odd] = respelled.as_floats()
        return decimals, values


def _are_notes(sheet: Sheet, cells: list[str], width: int, least: int) -> bool:
    """Return whether the cells past a table's width are notes, and not the end of a shifted row."""
    # A decimal comma pushes a number into a last column of remarks, and the remark beyond it.
    is_pushed = sheet.delimiter == "," and least < width and is_number(cells[width - 1])
    return not (cells[width] and (is_quantity(cells[width]) or is_pushed or sheet.delimiter == " "))


def find_block(
    sheet: Sheet,
    after: int,
    before: int | None = None,
    *,
    ends_with_newline: bool = False,
    is_named_row: Callable[[Row], bool] = lambda _: False,
) -> DataBlock:
    """Return the data between two lines, of which ``after`` is the header's last.

    With ``ends_with_newline``, the format ends every whole line with a line break. A line that
    begins with ``#`` is a comment, unless it ``is_named_row``.
    """
    header = sheet.lines[after - 1] if after else None
    lines = sheet.lines[after : before and before - 1]
    initials = np.array(lines, dtype="U1").view(np.uint32)
    is_data = (initials >= ord("0")) & (initials <= ord("9"))
    unusual = np.flatnonzero(~is_data & (initials != 0)).tolist()
    for i in unusual:
        is_row = holds_cells(lines[i]) or (
            "#" in lines[i] and is_named_row(sheet.row(after + 1 + i))
        )
        is_data[i] = is_row and lines[i] != header
    left_out = [] if ends_with_newline else _summaries(lines, unusual)
    is_data[left_out] = False
    numbers: list[int] = (np.flatnonzero(is_data) + after + 1).tolist()
    left_out = [after + 1 + i for i in left_out]
    while numbers and not ends_with_newline and _is_remark(sheet.row(numbers[-1])):
        left_out.append(numbers.pop())
    skipped = {after + 1 + i for i in unusual if not is_data[i] and lines[i] != header}
    _note_left_out(sheet, left_out, sorted(skipped - {*left_out}), numbers)
    unended = bool(numbers) and numbers[-1] == len(sheet.lines)
    damage: list[str] = []
    if unended and (ends_with_newline or _is_cut_short(sheet, numbers)):
        damage.append(remark("line_cut", file=Path(sheet.path).name, line=numbers.pop()))
    sheet.notes.extend(damage)
    return DataBlock(sheet, numbers, tuple(damage))


def note_remarks(sheet: Sheet, remarks: Mapping[int, str]) -> None:
    """Say that some lines are left out, each with the summary of other rows that it is, if any."""
    lines = sorted(remarks)
    for line in lines[:_MOST_NOTES]:
        start = shortened(next(filter(None, sheet.row(line).cells), ""))
        sheet.notes.append(remark("line_left_out", line=line, start=start, summary=remarks[line]))
    if more := lines[_MOST_NOTES:]:
        sheet.notes.append(remark("skipped_remarks", count=len(more), line=more[0]))


def _note_left_out(sheet: Sheet, remarks: list[int], skipped: list[int], data: list[int]) -> None:
    """Name the lines that are remarks, and count the rows among the other ``skipped`` lines."""
    note_remarks(sheet, dict.fromkeys(remarks, ""))
    hidden, blank, logs = [], [], []
    for line in skipped:
        text = sheet.lines[line - 1]
        if text.lstrip(' \t"').startswith(COMMENT_MARKS):
            hidden += [line] * (sum(map(is_number, sheet.row(line).cells)) >= 3)
        elif LOG_LINE.match(text.lstrip()):
            logs.append(line)
        elif sheet.delimiter in text.strip(" ") and data and data[0] < line < data[-1]:
            blank.append(line)
    for kind, lines in (("comments", hidden), ("logs", logs), ("blanks", blank)):
        if lines:
            sheet.notes.append(remark(f"skipped_{kind}", count=len(lines), line=min(lines)))


def _summaries(lines: list[str], candidates: list[int]) -> list[int]:
    """Return which of the lines are a spreadsheet's totals, means and the like."""
    found = {i: match for i in candidates if (match := _SUMMARY.match(lines[i]))}
    return [] if all(match["extreme"] for match in found.values()) else list(found)


def _is_remark(row: Row) -> bool:
    first = next(filter(None, row.cells), "")
    return not re.match(r"[-+.\d]", first) and not any(map(is_quantity, row.cells))


def _is_cut_short(sheet: Sheet, line_numbers: list[int], compared: int = 20) -> bool:
    """Return whether the last line has fewer cells than those above, or ends within a number."""
    lines = [sheet.lines[number - 1] for number in line_numbers[-compared - 1 :]]
    *above, last = (split_cells(line, sheet.delimiter) for line in lines)
    if not above or len(last) > min(map(len, above)):
        return False
    if len(last) < min(map(len, above)):
        # People do leave out a remark at the end of a row.
        return len(above) == compared or any(map(is_number, above[-1][len(last) :]))
    ends = [row[len(last) - 1] for row in above]
    if not all(map(is_number, ends)):
        return False
    if not is_number(last[-1]):
        return bool(re.fullmatch(r"[-+.,\d]*([eE][-+]?)?", last[-1]) and any(last[-2:-1]))
    # Programs write a steady number of digits, which people do not. Floats in full vary too.
    digits = [_decimals(cell) for cell in ends]
    slack = 0 if len(set(digits)) == 1 and 3 < digits[0] < 15 else 4
    return len(above) == compared and _decimals(last[-1]) < min(digits) - slack


def _decimals(cell: str) -> int:
    return len(cell.replace(",", ".").partition(".")[2])
