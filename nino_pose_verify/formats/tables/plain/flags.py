"""Columns such as ``valid``, which tell the frames that are lost."""

import re

import numpy as np

from nino_pose_verify.formats.tables.block import Columns
from nino_pose_verify.formats.tables.cells import is_missing, shortened
from nino_pose_verify.formats.tables.plain.layout import Layout
from nino_pose_verify.remarks import remark

_ANSWERS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "ok"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n"), False),
}


def blank_flagged_rows(columns: Columns, layout: Layout) -> list[int]:
    """Take the position from each pose that is marked as lost, and return the columns read."""
    read = []
    for i, flag in layout.flags.items():
        name, cells = layout.names[i], columns.texts[i]
        if flag.means_seen is not None:
            is_lost = {
                c: says != flag.means_seen for c, says in _answers(columns, layout, i).items()
            }
        elif all((is_lost := {c: c.upper() != "OK" for c in set(cells)}).values()):
            continue
        read.append(i)
        lost = np.array([is_lost[cell] for cell in cells])
        for body in flag.bodies:
            columns.values[layout.bodies[body]["x"]][lost] = np.nan
        if lost.any():
            columns.sheet.notes.append(
                remark("marked_lost", column=name, count=lost.sum(), total=len(lost))
            )
    return read


def _answers(columns: Columns, layout: Layout, column: int) -> dict[str, bool]:
    """Return whether each of a column's cells says yes."""
    cells = columns.texts[column]
    answers = {c: _ANSWERS.get(re.sub(r"[.,]0+$", "", c.lower())) for c in dict.fromkeys(cells)}
    for cell, answer in answers.items():
        if answer is None and not is_missing(cell):
            raise columns.sheet.error(
                f"the column {layout.names[column]!r} holds {shortened(cell)!r}. Write 1 or 0, or "
                "true or false. If it does not say which frames are lost, rename it.",
                columns.line_numbers[cells.index(cell)],
            )
    # People mark only the exceptions, so beside nothing but "no" a blank stands for "yes".
    blank = True not in answers.values() and bool(layout.flags[column].means_seen)
    return {cell: blank if answer is None else answer for cell, answer in answers.items()}
