"""The 6D and 3D TSV exports of Qualisys Track Manager."""

import numpy as np

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.formats.tables.block import Columns, DataBlock, find_block
from nino_pose_verify.formats.tables.cells import Row, Sheet, is_missing, is_number
from nino_pose_verify.formats.tables.streams import export_reading, matrix_quaternions, pose_stream
from nino_pose_verify.formats.tables.times import frame_stamps, read_stamps
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.settings import Settings

# A body's columns are X, Y, Z, three Euler angles, the residual, and the matrix column by column.
_POSITION, _RESIDUAL, _MATRIX, _BODY_WIDTH = range(3), 6, range(7, 16), 16


def is_qualisys(head: list[Row]) -> bool:
    """Return whether the first rows are those of a Qualisys export."""
    return any(row[0].upper() in ("NO_OF_FRAMES", "BODY_NAMES", "MARKER_NAMES") for row in head)


def read_qualisys(sheet: Sheet, _: Settings) -> Recording:
    """Read every body, from its matrix: each lab defines the Euler angles in its own way."""
    head = sheet.head()
    keys = {row[0].upper(): row for row in head}
    listed = keys.get("BODY_NAMES") or keys.get("MARKER_NAMES", Row(1, []))
    if not (names := listed.cells[1:]):
        raise sheet.error(
            "this Qualisys export has no rigid body and no markers. Export TSV with 6D or 3D data."
        )
    if len(set(names)) < len(names):
        raise sheet.error("two bodies have the same name. Rename one.", listed.line)
    if "BODY_NAMES" not in keys:
        return _read_markers(sheet, keys, names)
    header = next((row for row in head if "rot[0]" in map(str.lower, row.cells)), None)
    block = find_block(sheet, (header or keys["BODY_NAMES"]).line)
    starts = _first_columns(block, header, len(names))
    timed = starts[0] > 0
    used = [start + i for start in starts for i in (*_POSITION, _RESIDUAL, *_MATRIX)]
    columns = block.read(starts[-1] + _BODY_WIDTH, used, times=[1] if timed else [], ragged=True)
    stamps_ns = _stamps(block, columns, keys)
    streams = []
    for name, start in zip(names, starts, strict=True):
        R = np.swapaxes(columns.stack([start + i for i in _MATRIX]).reshape(-1, 3, 3), 1, 2)
        R[columns.values[start + _RESIDUAL] < 0] = np.nan
        position = columns.stack([start + i for i in _POSITION])
        streams.append(pose_stream(stamps_ns, name, position, "mm", matrix_quaternions(columns, R)))
    headings = [(header[i] if header else "") for i in range(starts[-1] + _BODY_WIDTH)]
    for start in starts:
        headings[start + len(_POSITION) : start + _RESIDUAL] = "Roll", "Pitch", "Yaw"
    block.note_unread(headings, {*used, *range(2 * timed)})
    sheet.reading.append(export_reading(streams))
    return block.recording("a Qualisys export", streams)


def _read_markers(sheet: Sheet, keys: dict[str, Row], names: list[str]) -> Recording:
    """Read a 3D export. Its header row, frames and times, and each point's type are optional."""
    titles = [f"{name} X".casefold() for name in names]
    header = next((row for row in sheet.head() if titles[0] in map(str.casefold, row.cells)), None)
    last = header or keys.get("TRAJECTORY_TYPES") or keys["MARKER_NAMES"]
    block = find_block(sheet, last.line)
    if header:
        cells = [cell.casefold() for cell in header.cells]
        width, starts = len(cells), [cells.index(title) for title in titles if title in cells]
        times = [i for i, cell in enumerate(cells) if cell == "time"][:1]
    else:
        sample = block.sample()
        first = 2 * bool(sample and all(row[0].isdigit() and row[0] != "0" for row in sample))
        step = 3 + any(
            row[first + 3][:1].isalpha() and not is_missing(row[first + 3]) for row in sample
        )
        width = first + step * len(names)
        starts, times = list(range(first, width, step)), [1] * bool(first)
    if len(starts) != len(names):
        raise sheet.error("the columns are not those of the markers. Export it again.", last.line)
    used = [start + i for start in starts for i in _POSITION]
    columns = block.read(width, used, times=times, ragged=True)
    stamps_ns, streams = _stamps(block, columns, keys), []
    for name, start in zip(names, starts, strict=True):
        position = columns.stack([start + i for i in _POSITION])
        position[~position.any(axis=1)] = np.nan
        streams.append(pose_stream(stamps_ns, name, position, "mm"))
    sheet.reading.append(export_reading(streams))
    return block.recording("a Qualisys export", streams)


def _stamps(block: DataBlock, columns: Columns, keys: dict[str, Row]) -> Ints:
    if times := [*columns.exact, *columns.texts]:
        return read_stamps(columns, times[0], "s")
    rate_hz = block.sheet.number(keys.get("FREQUENCY", Row(1, [])), 1)
    return frame_stamps(columns, _frame_numbers(block, keys), rate_hz)


def _first_columns(block: DataBlock, header: Row | None, bodies: int) -> list[int]:
    """Return the column of each body's X. Older headers name the first body's columns only."""
    cells = header.cells if header else []
    starts = [i - _MATRIX[0] for i, cell in enumerate(cells) if cell.lower() == "rot[0]"]
    sample = block.sample()
    if len(starts) != bodies:
        timed = bool(sample) and all(row[0].isdigit() for row in sample)
        first = starts[0] if starts else 2 * timed
        spaced = not any(is_number(row[first + _BODY_WIDTH]) for row in sample)
        starts = [first + body * (_BODY_WIDTH + spaced) for body in range(bodies)]
    # A time code may follow the frame and the time.
    has_time_code = starts[0] > 2 and cells[1].lower() == "time"
    if starts[0] not in (0, 2) and not has_time_code:
        raise block.sheet.error("the columns are not those of a 6D export. Export it again.")
    return starts


def _frame_numbers(block: DataBlock, keys: dict[str, Row]) -> Floats:
    """Count the rows. A frame with every body lost is a line of tabs, which counts too."""
    lines = np.array(block.line_numbers, dtype=np.float64)
    stated = keys.get("NO_OF_FRAMES", Row(1, []))[1]
    if is_number(stated) and block.sheet.number(keys["NO_OF_FRAMES"], 1) == len(lines):
        return np.arange(len(lines), dtype=np.float64)
    first = block.line_numbers[0] if block.line_numbers else 1
    is_frame = [block.sheet.delimiter in line for line in block.sheet.lines[first - 1 :]]
    return np.asarray(np.cumsum(is_frame)[lines.astype(np.int64) - first] - 1, dtype=np.float64)
