"""Joint feedback and joint commands from the columns of a table."""

from __future__ import annotations

import re
from collections.abc import Sequence

from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.formats.tables.block import Columns
from nino_pose_verify.formats.tables.units import ANGLE_UNITS, METRES, RADIANS, split_unit
from nino_pose_verify.geometry.arrays import Ints

_COMMANDED = re.compile(r"(commanded|cmd)[ _]+(?=.)", re.IGNORECASE)


def read_joints(
    columns: Columns, headers: Sequence[str], indices: Sequence[int], stamps_ns: Ints
) -> tuple[JointStream | None, JointStream | None]:
    """Return the feedback and the commands in some of a table's columns."""
    feedback = [(i, headers[i]) for i in indices if not _COMMANDED.match(headers[i])]
    commands = [(i, headers[i][m.end() :]) for i in indices if (m := _COMMANDED.match(headers[i]))]
    return _stream(columns, feedback, stamps_ns), _stream(columns, commands, stamps_ns)


def _stream(
    columns: Columns, headers: list[tuple[int, str]], stamps_ns: Ints
) -> JointStream | None:
    if not headers:
        return None
    joints: dict[str, str | None] = {}
    for _, header in headers:
        name, unit = split_unit(header)
        if unit not in (*ANGLE_UNITS, *METRES):
            name, unit = header, None
        if name in joints:
            raise columns.sheet.error(f"two columns are named {name!r}. Rename or delete one.")
        joints[name] = unit
    angle_units = {unit for unit in joints.values() if unit in ANGLE_UNITS}
    scales = METRES | RADIANS if "rad" in angle_units else METRES
    positions = columns.stack([i for i, _ in headers])
    positions *= [scales.get(unit or "", 1.0) for unit in joints.values()]
    units = "rad" if "rad" in angle_units else next(iter(angle_units), None)
    return JointStream(stamps_ns, tuple(joints), positions, units)
