"""Tables in which each row names its body."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from unicodedata import normalize

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.recording_log import MAX_BODIES
from nino_pose_verify.formats.tables.block import Columns, DataBlock
from nino_pose_verify.formats.tables.cells import is_number
from nino_pose_verify.formats.tables.plain.layout import Layout
from nino_pose_verify.geometry.arrays import NS_PER_S, Ints, norm
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings


def naming_columns(block: DataBlock, layout: Layout) -> list[int]:
    """Return the columns that may name each row's body: few words or whole numbers, repeated."""
    if layout.body is not None or len(layout.bodies) != 1:
        return [] if layout.body is None else [layout.body]
    rows = [*map(block.sheet.row, block.line_numbers[:100]), *block.sample()]
    found = []
    for i in sorted({*layout.others, *layout.names_rows}, key=lambda i: i not in layout.names_rows):
        cells = {row[i] for row in rows}
        are_names = all(cell and (cell.isdecimal() or not is_number(cell)) for cell in cells)
        found += [i] * (are_names and len(cells) > 1 and 2 * len(cells) <= len(block.line_numbers))
    return found


def split_by_row(
    columns: Columns, layout: Layout, stream: PoseStream, named: Sequence[int], settings: Settings
) -> tuple[list[PoseStream], int | None]:
    """Return a stream a body, and the one of the ``named`` columns that says whose a row is."""
    for column in named:
        rows: dict[str, list[int]] = {}
        cells, spellings = columns.texts[column], dict[str, str]()
        # Names that differ only in how they were typed are one name.
        names = {
            cell: spellings.setdefault(
                normalize("NFKC", cell).strip('".').casefold(), cell.strip('"')
            )
            for cell, _ in Counter(cells).most_common()
        }
        for row, cell in enumerate(cells):
            rows.setdefault(names[cell], []).append(row)
        groups = [np.array(each) for each in rows.values()]
        is_asked_for = settings.mocap_body in rows or settings.pose_body in rows
        is_label = column == layout.label
        if column == layout.body or is_asked_for or _are_bodies(stream, groups, is_label):
            if len(rows) > MAX_BODIES:
                raise columns.sheet.error(
                    f"more than the limit of {MAX_BODIES} bodies. Export fewer."
                )
            name = layout.names[column]
            columns.sheet.reading.append(remark("bodies_from", column=name, bodies=[*rows]))
            return [replace(stream[i], body=n) for n, i in zip(rows, groups, strict=True)], column
    return [stream], None


def _are_bodies(stream: PoseStream, groups: list[Ints], is_label: bool) -> bool:
    """One body cannot be in two places at once, or leap to and fro within a second."""
    steps_ns = np.diff(stream.stamps_ns)
    if len(groups) > min(len(stream) / 2, MAX_BODIES):
        return False
    if is_label and np.sum(steps_ns == 0) > len(stream) / 3:
        return True
    within = np.concatenate([norm(np.diff(stream.position[rows], axis=0)) for rows in groups])
    across = norm(np.diff(stream.position, axis=0))
    within, across = within[np.isfinite(within)], across[np.isfinite(across)]
    if not (len(within) and len(across)) or np.median(steps_ns) >= NS_PER_S:
        return False
    # With one body, its rows under one name are never nearer to each other than to the next row.
    return bool(np.mean(across) > 2 * np.mean(within))
