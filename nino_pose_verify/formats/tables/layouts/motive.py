"""OptiTrack Motive's CSV export."""

import itertools
from collections import defaultdict

from nino_pose_verify.data.recording import EulerAngles, Recording
from nino_pose_verify.formats.tables.block import Columns, find_block
from nino_pose_verify.formats.tables.cells import Row, Sheet, is_number
from nino_pose_verify.formats.tables.streams import export_reading, pose_stream
from nino_pose_verify.formats.tables.times import stamps_of_frames
from nino_pose_verify.formats.tables.units import METRES, unit_named
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.pipeline.mocap.markers import marker_names
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import EULER_ORDERS


def is_motive(head: list[Row]) -> bool:
    """Return whether the first rows are those of a Motive export."""
    return any(
        row[0].lower() == "format version" or [row[0], row[2].lower()] == ["", "rigid body"]
        for row in head
    )


def read_motive(sheet: Sheet, settings: Settings) -> Recording:
    """Read every rigid body of an export, and the markers that the settings name."""
    head = sheet.head()
    end = next((i for i, row in enumerate(head) if row[0].lower() == "frame"), 0)
    details = _details(head[:end])
    named = (settings.mocap_body, settings.mocap_base_body, *settings.made_for.values())
    markers = {name.casefold() for body in named for name in (body, *marker_names(body))}
    bodies = _bodies(sheet, head[: end + 1], markers - {""})
    block = find_block(sheet, head[end].line)
    used = [i for parts in bodies.values() for i in parts.values()]
    width = max(len(row.cells) for row in head[: end + 1] if row[0].lower() in ("", "frame"))
    columns = block.read(width, [0, *used], times=[1], ragged=True)
    rate = details.get("export frame rate", "")
    rate_hz = float(sheet.number_text(rate, 1, 0)) if is_number(rate) else 0.0
    stamps_ns = stamps_of_frames(columns, 1, columns.values[0], rate_hz)
    units = unit_named(details.get("length units", ""))
    if (stated := details.get("length units")) is not None and units not in METRES:
        raise sheet.error(f"the length unit {stated!r} is unknown. Export in metres.")
    streams = []
    for name, parts in bodies.items():
        position = columns.stack([parts["position", axis] for axis in "xyz"])
        orientation = _orientation(columns, parts, details.get("rotation type", ""), settings)
        streams.append(pose_stream(stamps_ns, name, position, units, orientation))
    block.note_unread(_kinds(head[: end + 1], width), {0, 1, *used})
    sheet.reading.append(export_reading(streams))
    return block.recording("a Motive export", streams)


def _kinds(header: list[Row], width: int) -> list[str]:
    """Return what each column holds, such as ``Marker`` or ``Mean Marker Error``."""
    types = next(
        row for row in header if {"rigid body", "marker"} & {*map(str.lower, row.cells[2:])}
    )
    return [header[-2][i] if types[i].lower() == "rigid body" else types[i] for i in range(width)]


def _details(rows: list[Row]) -> dict[str, str]:
    """Return the cell after each cell of the first line: a comma in a name shifts the pairs."""
    first = next((row for row in rows if row[0].lower() == "format version"), Row(0, []))
    return {cell.lower(): first[i + 1] for i, cell in enumerate(first.cells)}


def _bodies(
    sheet: Sheet, header: list[Row], markers: set[str]
) -> dict[str, dict[tuple[str, str], int]]:
    """Return each body's columns by quantity and axis, from the rows down to the axes' names."""
    bodies: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)
    for types, names in itertools.pairwise(header[:-2]):
        for i in range(2, len(types.cells)):
            part = header[-2][i].lower(), header[-1][i].lower()
            is_marker = types[i].lower() == "marker" and names[i].casefold() in markers
            is_pose = (is_marker or types[i].lower() == "rigid body") and part[1] in (
                "x",
                "y",
                "z",
                "w",
            )
            if is_pose and bodies[names[i]].setdefault(part, i) != i:
                raise sheet.error(f"two bodies are named {names[i]!r}. Rename one in Motive.")
        if bodies:
            break
    if not bodies:
        raise sheet.error(
            "this Motive export has no rigid body. Create one from the gripper's markers, "
            "and export again with Rigid Bodies switched on. Or join three or more of its markers "
            "by their names, as in --mocap-body 'a+b+c'."
        )
    for name, parts in bodies.items():
        quantities = {"position", *(quantity for quantity, _ in parts)}
        if any((quantity, axis) not in parts for quantity in quantities for axis in "xyz"):
            raise sheet.error(f"some columns of {name!r} are missing. Export it again.")
    return bodies


def _orientation(
    columns: Columns, parts: dict[tuple[str, str], int], rotation_type: str, settings: Settings
) -> Floats | EulerAngles | None:
    if ("rotation", "x") not in parts:
        return None
    if ("rotation", "w") in parts:
        return columns.stack([parts["rotation", axis] for axis in "xyzw"])
    order = settings.euler_order or f"r{rotation_type.lower()}"
    if order not in EULER_ORDERS:
        raise columns.sheet.error(
            "the export has three rotation columns, but names no order for them. "
            "Export quaternions, or set --euler-order."
        )
    units = settings.angle_units or "deg"
    columns.sheet.applied.update(("angle_units", "euler_order"))
    columns.sheet.notes.append(remark("motive_euler", unit=units, order=order))
    angles = columns.stack([parts["rotation", axis] for axis in "xyz"])
    return EulerAngles(angles, units, order, by_axis=True)
