"""Joint feedback and commands from the columns of a plain table."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.recording import JointStream, Recording
from nino_pose_verify.formats.tables.block import Columns
from nino_pose_verify.formats.tables.units import ANGLE_UNITS, METRES, split_unit
from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.kinematics.model import RobotModel

_GAP = "[ _.-]+"
_COMMAND = "commanded|command|cmd|desired|setpoint"
_COMMANDED = re.compile(rf"^({_COMMAND}){_GAP}(?=.)|(?<=.){_GAP}({_COMMAND})$", re.IGNORECASE)
_FEEDBACK = re.compile(
    rf"^(feedback|actual){_GAP}(?=.)|(?<=.){_GAP}(feedback|actual)$", re.IGNORECASE
)


def is_command(heading: str) -> bool:
    """Return whether a column holds a joint's commands, and not its feedback."""
    return _COMMANDED.search(_name_and_unit(heading)[0]) is not None


def joint_and_unit(heading: str) -> tuple[str, str | None]:
    """Return the joint that a column is about, and the unit that its heading gives."""
    name, unit = _name_and_unit(heading)
    return (_COMMANDED if is_command(heading) else _FEEDBACK).sub("", name, 1), unit


def _name_and_unit(heading: str) -> tuple[str, str | None]:
    name, unit = split_unit(heading)
    return (name, unit) if unit in (*ANGLE_UNITS, *METRES) else (heading, None)


def named_as_in(model: RobotModel, table: Recording) -> Recording:
    """Give a table's joints the model's spelling of their names: ``R Elbow`` is ``r_elbow``.

    Commands stand in for feedback where the robot's side has nothing else.
    """

    def key(name: str) -> str:
        return re.sub(r"[\W_]", "", _FEEDBACK.sub("", name, 1)).casefold()

    keys = Counter(map(key, model.joints))
    spelt = {key(name): name for name in model.joints if keys[key(name)] == 1}

    def renamed(joints: JointStream | None) -> tuple[JointStream | None, dict[str, str]]:
        if joints is None:
            return None, {}
        new = {name: spelt.get(key(name), name) for name in joints.names}
        uses = Counter(new.values())
        new = {old: name if uses[name] == 1 else old for old, name in new.items()}
        units = {new[name]: unit for name, unit in joints.units.items()}
        return replace(joints, names=tuple(new.values()), units=units), new

    (feedback, names), (commands, _) = renamed(table.joints), renamed(table.joint_commands)
    headings = tuple((heading, names.get(name, name)) for heading, name in table.joint_headings)
    table = replace(table, joints=feedback, joint_commands=commands, joint_headings=headings)
    columns = zip(feedback.names, feedback.positions.T, strict=True) if feedback else ()
    filled = {name for name, q in columns if np.isfinite(q).any()}
    if commands is None or table.reported is not None or model.joints.keys() & filled:
        return table
    note = "The table has no joint feedback, so the joints are taken to be where they were sent."
    return replace(table, joints=commands, notes=(*table.notes, note))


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
