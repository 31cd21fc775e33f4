"""Joint feedback and commands from the columns of a plain table."""

import re
from collections.abc import Mapping

from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.formats.tables.block import Columns
from nino_pose_verify.formats.tables.units import ANGLE_UNITS, METRES, split_unit
from nino_pose_verify.geometry.arrays import Ints

_COMMANDED = re.compile(r"(commanded|cmd)[ _]+(?=.)", re.IGNORECASE)


def is_command(heading: str) -> bool:
    """Return whether a column holds a joint's commands, and not its feedback."""
    return _COMMANDED.match(heading) is not None


def joint_and_unit(heading: str) -> tuple[str, str | None]:
    """Return the joint that a column is about, and the unit that its heading gives."""
    heading = heading[command.end() :] if (command := _COMMANDED.match(heading)) else heading
    name, unit = split_unit(heading)
    return (name, unit) if unit in (*ANGLE_UNITS, *METRES) else (heading, None)


def read_joints(
    columns: Columns, headings: Mapping[int, str], stamps_ns: Ints
) -> JointStream | None:
    """Return the joints in some columns, with lengths in metres and angles as they are."""
    if not headings:
        return None
    units: dict[str, str | None] = {}
    for name, unit in map(joint_and_unit, headings.values()):
        if name in units:
            raise columns.sheet.error(f"two columns are named {name!r}. Rename or delete one.")
        units[name] = unit
    positions = columns.stack([*headings]) * [METRES.get(u or "", 1.0) for u in units.values()]
    angles = {name: unit for name, unit in units.items() if unit and unit in ANGLE_UNITS}
    return JointStream(stamps_ns, tuple(units), positions, angles)
