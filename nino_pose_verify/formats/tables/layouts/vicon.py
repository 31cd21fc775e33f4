"""The CSV export of Vicon Tracker and Nexus."""

import itertools
import re

import numpy as np

from nino_pose_verify.data.recording import EulerAngles, Recording
from nino_pose_verify.formats.tables.block import Columns, find_block
from nino_pose_verify.formats.tables.cells import Row, Sheet, is_number
from nino_pose_verify.formats.tables.streams import export_reading, pose_stream
from nino_pose_verify.formats.tables.times import frame_stamps
from nino_pose_verify.formats.tables.units import ANGLE_UNITS, METRES, RADIANS, unit_named
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

_WITH_POSES = ("objects", "segments", "trajectories")
_SECTIONS = (*_WITH_POSES, "devices", "events", "joints", "model outputs")


def is_vicon(head: list[Row]) -> bool:
    """Return whether the first rows are those of a Vicon export."""
    return any(
        len(row.cells) == 1
        and row[0].lower() in _SECTIONS
        and is_number(below[0])
        and len(below.cells) == 1
        for row, below in itertools.pairwise(head)
    )


def read_vicon(sheet: Sheet, settings: Settings) -> Recording:
    """Read an export's objects or segments, or failing those, its markers."""
    start, end = _section(sheet)
    rows = sheet.rows(after=start)
    rate, names, axes, units = (next(rows, Row(len(sheet.lines), [])) for _ in range(4))
    bodies = _bodies(names, axes)
    if axes[0].lower() != "frame" or not bodies or any(map(is_number, units.cells)):
        raise sheet.error(
            "expected the rate, the names, a line such as Frame,Sub Frame,RX,RY,RZ,TX,TY,TZ and "
            "the units below this line. Export the trial again.",
            start,
        )
    block = find_block(sheet, units.line, end)
    used = [i for parts in bodies.values() for i in parts.values()]
    columns = block.read(len(axes.cells), [0, *used], ragged=True)
    stamps_ns = frame_stamps(columns, columns.values[0] - 1, sheet.number(rate, 0))
    if np.any(np.diff(stamps_ns) == 0):
        raise sheet.error("frame numbers repeat. Export the trial again, at the cameras' rate.")
    streams = []
    for title, parts in bodies.items():
        name = re.sub(r"(?i)^global angle( \(.*?\))? ", "", title)
        subject, _, segment = name.partition(":")
        length_unit = unit_named(units[parts["x"]])
        if length_unit not in METRES:
            raise sheet.error(f"{name!r} has no unit of length. Export it again.", units.line)
        body = subject if subject == segment else name
        position = columns.stack([parts[axis] for axis in "xyz"])
        orientation = _orientation(columns, title.removesuffix(name), parts, units, settings)
        streams.append(pose_stream(stamps_ns, body, position, length_unit, orientation))
    headings = [f"{title} {axes[i]}".strip() for i, title in enumerate(_titles(names, axes))]
    block.note_unread(headings, {0, 1, *used})
    sheet.reading.append(export_reading(streams))
    return block.recording("a Vicon export", streams)


def _section(sheet: Sheet) -> tuple[int, int | None]:
    """Return the line of the best section's title, and that of the next section's."""
    titles = {
        number: title
        for number, line in enumerate(sheet.lines, 1)
        if not line[:1].isdigit() and (title := line.strip(',;\t "').lower()) in _SECTIONS
    }
    starts = [line for wanted in _WITH_POSES for line, title in titles.items() if title == wanted]
    if not starts:
        raise sheet.error(
            "this Vicon export has no Objects, Segments or Trajectories. Export it with those."
        )
    if others := [sheet.row(line)[0] for line in titles if line != starts[0]]:
        section = sheet.row(starts[0])[0]
        sheet.notes.append(remark("one_section", section=section, line=starts[0], others=others))
    return starts[0], next((line for line in titles if line > starts[0]), None)


def _titles(names: Row, axes: Row) -> list[str]:
    """Return each column's title, which stands above the first of its columns."""
    titles = [""]
    for i in range(len(axes.cells)):
        titles.append(names[i] or titles[-1])
    return titles[1:]


def _bodies(names: Row, axes: Row) -> dict[str, dict[str, int]]:
    """Return the columns below each title that has a position, which is X or TX and so on."""
    bodies: dict[str, dict[str, int]] = {}
    for i, title in enumerate(_titles(names, axes)):
        if re.fullmatch(r"[rt]?[xyz]|rw", axis := axes[i].lower()):
            bodies.setdefault(title, {}).setdefault(axis.removeprefix("t"), i)
    return {title: parts for title, parts in bodies.items() if parts.keys() >= {"x", "y", "z"}}


def _orientation(
    columns: Columns, form: str, parts: dict[str, int], units: Row, settings: Settings
) -> Floats | EulerAngles | None:
    if not parts.keys() >= {"rx", "ry", "rz"}:
        return None
    if "rw" in parts:
        return columns.stack([parts[f"r{axis}"] for axis in "xyzw"])
    values, unit = columns.stack([parts[f"r{a}"] for a in "xyz"]), unit_named(units[parts["rx"]])
    if unit is None or unit not in ANGLE_UNITS:
        raise columns.sheet.error("RX is in neither rad nor deg. Export it again.", units.line)
    axes = re.search("xyz|xzy|yxz|yzx|zxy|zyx", form.lower())
    if not axes and "euler" not in form.lower():
        return quaternion.from_rotation_vector(values * RADIANS[unit])
    order = settings.euler_order or f"r{axes[0] if axes else 'xyz'}"
    columns.sheet.applied.add("euler_order")
    columns.sheet.notes.append(remark("vicon_euler", order=order))
    return EulerAngles(values, unit, order, by_axis=True)
