"""The TRC marker files of Motion Analysis, OpenSim and Motive."""

import itertools

import numpy as np

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.formats.tables.block import find_block
from nino_pose_verify.formats.tables.cells import Row, Sheet, is_number
from nino_pose_verify.formats.tables.streams import export_reading, pose_stream
from nino_pose_verify.formats.tables.times import check_stamps_differ, stamps_of_frames
from nino_pose_verify.formats.tables.units import METRES, unit_named
from nino_pose_verify.settings import Settings


def is_trc(head: list[Row]) -> bool:
    """Return whether the first rows are those of a TRC file."""
    return any(row[0].lower().startswith("pathfiletype") for row in head)


def read_trc(sheet: Sheet, _: Settings) -> Recording:
    """Read every marker as a point."""
    head = sheet.head()
    details = {
        key.lower(): value
        for keys, values in itertools.pairwise(head)
        if keys[0].lower() == "datarate"
        for key, value in zip(filter(None, keys.cells), filter(None, values.cells), strict=False)
    }
    at = next((i for i, row in enumerate(head[:-1]) if row[0].lower() == "frame#"), None)
    units = unit_named(details.get("units", ""))
    if at is None or units not in METRES:
        raise sheet.error("this TRC file lacks its Units or its line Frame#. Export it again.")
    names, axes = list(filter(None, head[at].cells))[2:], head[at + 1]
    if not names or len(set(names)) < len(names):
        raise sheet.error("give each marker a name of its own.", head[at].line)
    block = find_block(sheet, head[at].line if is_number(axes[0]) else axes.line)
    width = 2 + 3 * len(names)
    # Some programs double tabs in every row. A row with all its markers shows where.
    filled = ([i for i, cell in enumerate(row.cells) if cell] for row in block.sample())
    fullest = max(filled, key=len, default=[])
    frame, time, *places = fullest if len(fullest) == width else range(width)
    # With spaces between the cells, nothing would show which marker a short row lacks.
    ragged = sheet.delimiter != " "
    columns = block.read(places[-1] + 1, [frame, *places], times=[time], ragged=ragged)
    rate = details.get("datarate", "")
    rate_hz = float(sheet.number_text(rate, 3, 0)) if is_number(rate) else 0.0
    stamps_ns = stamps_of_frames(columns, time, np.nan_to_num(columns.values[frame] - 1), rate_hz)
    check_stamps_differ(columns, stamps_ns)
    streams = [
        pose_stream(stamps_ns, name, columns.stack(places[3 * i : 3 * i + 3]), units)
        for i, name in enumerate(names)
    ]
    sheet.reading.append(export_reading(streams))
    return block.recording("a TRC file", streams)
