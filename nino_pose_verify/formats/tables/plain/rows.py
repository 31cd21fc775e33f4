"""Which lines below a plain table's header are its rows, and which are notes or sums."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.formats.tables.block import Columns, DataBlock, find_block, note_remarks
from nino_pose_verify.formats.tables.cells import Row, Sheet, holds_numbers, is_quantity
from nino_pose_verify.formats.tables.plain.header_row import Header
from nino_pose_verify.formats.tables.plain.layout import Layout
from nino_pose_verify.formats.tables.plain.summaries import summary_rows
from nino_pose_verify.remarks import remark

#: A position has so many numbers, and a note such as "Tolerance, 5, mm" has fewer.
_LEAST_NUMBERS = 3
#: Looking no further along each line keeps long files quick.
_NEAR_START = 200


def rows_of(sheet: Sheet, header: Header, layout: Layout) -> DataBlock:
    """Return the table's rows. One whose name begins with ``#`` is a row, and no comment."""
    poses = [i for parts in layout.bodies.values() for i in parts.values()]
    numeric = {*poses, *header.joints, *(i for time in layout.times for i in time)}
    plain = [row for row in sheet.head() if row.line > header.line]
    numeric |= {i for i in layout.others if holds_numbers(plain, i)}
    named: list[int] = []

    def is_named_row(row: Row) -> bool:
        first = next((i for i, cell in enumerate(row.cells) if cell), 0)
        values = sum(is_quantity(row[i]) for i in numeric or layout.others)
        is_row = row[first].startswith("#") and first not in numeric and values > 1
        is_row &= sheet.delimiter != " " or row[first] != "#"
        named.extend([row.line] * is_row)
        return is_row

    block = find_block(sheet, header.line, is_named_row=is_named_row)
    if named:
        sheet.notes.append(remark("named_like_comments", count=len(named), line=named[0]))
    labels = [*layout.names_rows, *([] if layout.image is None else [layout.image])]
    remarks = _notes(block, numeric or set(layout.others), labels)
    note_remarks(sheet, dict.fromkeys(remarks, ""))
    if not remarks:
        return block
    return replace(block, line_numbers=[n for n in block.line_numbers if n not in remarks])


def _notes(block: DataBlock, numeric: set[int], labels: Collection[int]) -> set[int]:
    """Return the lines that hold nothing but notes, beside the table or under it."""
    sheet, lines = block.sheet, block.line_numbers
    own = [*numeric, *labels]
    # Such a line has an empty cell for each of the table's, which spaces cannot show.
    gap = sheet.delimiter * min(len(numeric), 2)
    beside = [n for n in lines if gap in sheet.lines[n - 1][:_NEAR_START]] if gap.strip(" ") else []
    notes = {row.line for row in map(sheet.row, beside) if not any(row[i] for i in own)}
    below: list[int] = []
    for line, above in zip(lines[:0:-1], lines[-2::-1], strict=True):
        row = sheet.row(line)
        count = sum(is_quantity(row[i]) for i in numeric)
        if count >= min(_LEAST_NUMBERS, len(numeric)):
            break
        if not count and any(is_quantity(c) for i, c in enumerate(row.cells) if i not in labels):
            notes.add(line)  # Such as the mean of a column of errors.
        below.append(line)
        if line - above > 1 and not is_quantity(row[0]):
            notes.update(below)
    return notes


def without_summaries(columns: Columns, names: Sequence[str] | None) -> Columns:
    """Return a posture table without its rows of sums, means and the like."""
    found = summary_rows(columns.stack(list(columns.values)), names) if columns.values else {}
    said = {columns.line_numbers[row]: kind for row, kind in found.items()}
    note_remarks(columns.sheet, said)
    return columns.take(np.setdiff1d(np.arange(len(columns)), list(found))) if found else columns
