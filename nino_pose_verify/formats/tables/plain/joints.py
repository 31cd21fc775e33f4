"""Joint feedback and commands from the columns of a plain table."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nino_pose_verify.data.recording import JointStream, Recording
from nino_pose_verify.formats.tables.block import Columns
from nino_pose_verify.formats.tables.plain.grammar import parse_heading, words_of
from nino_pose_verify.formats.tables.plain.layout import parse_header
from nino_pose_verify.formats.tables.units import ANGLE_UNITS, METRES, split_unit
from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.remarks import remark

_GAP = "[ _.-]+"
_COMMAND = "commanded|command|cmd|desired|setpoint"
_COMMANDED = re.compile(rf"^({_COMMAND}){_GAP}(?=.)|(?<=.){_GAP}({_COMMAND})$", re.IGNORECASE)
_FEEDBACK = re.compile(
    rf"^(feedback|actual){_GAP}(?=.)|(?<=.){_GAP}(feedback|actual)$", re.IGNORECASE
)
#: Beside the name of a model's joint, these words say that it is commanded, that it is its
#: position, and that it is something else.
_SENT = {*_COMMAND.split("|"), "target", "goal", "action"}
_POSITION = re.compile(
    "pos|positions?|angle|q|theta|joints?|states?|feedback|actual|present|measured|reported|"
    "encoder|value|observation"
)
_NO_POSITION = re.compile(
    "speed|current|load|temp|temperature|voltage|pwm|time|stamp|offset|min|max|limit|raw|ticks|"
    r"counts|steps|id|\d+"
)


class JointColumn(NamedTuple):
    """What a column says of a joint."""

    name: str
    unit: str | None
    is_command: bool

    @classmethod
    def of(cls, heading: str) -> "JointColumn":
        """Return it by the heading alone."""
        name, unit = _name_and_unit(heading)
        is_command = _COMMANDED.search(name) is not None
        return cls((_COMMANDED if is_command else _FEEDBACK).sub("", name, 1), unit, is_command)


def _name_and_unit(heading: str) -> tuple[str, str | None]:
    name, unit = split_unit(heading)
    return (name, unit) if unit in (*ANGLE_UNITS, *METRES) else (heading, None)


def columns_of_joints(headings: Sequence[str], joints: Collection[str]) -> dict[int, JointColumn]:
    """Return the columns whose headings hold the name of one of a model's joints.

    Of several for one joint, the one with the least beside the name counts. Unknown words may
    stand there only if no other column could be meant, and the grammar has no use for this one.
    """
    if not (spelt := _spellings(joints)):
        return {}
    free = set(parse_header(headings).others)
    found = defaultdict(list)
    for i, heading in enumerate(headings):
        if held := max(_held(heading, spelt), key=lambda each: len(each[0]), default=None):
            name, unit, rest = held
            unknown = [word for word in rest if not (word in _SENT or _POSITION.fullmatch(word))]
            if not unknown or (i in free and not any(map(_means_another, unknown))):
                column = JointColumn(name, unit, not _SENT.isdisjoint(rest))
                rank = bool(unknown), bool(rest)
                found[name, column.is_command].append((rank, i, column))
    best = ([each for each in own if each[0] == min(own)[0]] for own in found.values())
    return {
        i: column for own in best for (unsure, _), i, column in own if len(own) == 1 or not unsure
    }


def _held(heading: str, spelt: Mapping[str, str]) -> Iterator[tuple[str, str | None, list[str]]]:
    """Yield each joint that some words in a row spell, the heading's unit, and the other words."""
    # A joint's own name may end like a unit.
    for name, unit in (_name_and_unit(heading), (heading, None)):
        words = words_of(name)
        for start, end in itertools.combinations(range(len(words) + 1), 2):
            if joint := spelt.get(_key("".join(words[start:end]))):
                yield joint, unit, words[:start] + words[end:]


def _means_another(word: str) -> bool:
    """Return whether a word makes a heading that of another joint or another quantity."""
    heading = parse_heading(word)
    return bool(_NO_POSITION.fullmatch(word) or heading.part or heading.is_other_measure)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _spellings(joints: Collection[str]) -> dict[str, str]:
    """Return the joints by their letters and digits, where those tell them apart."""
    keys = Counter(map(_key, joints))
    return {_key(name): name for name in joints if keys[_key(name)] == 1}


def named_as_in(model: RobotModel, table: Recording) -> Recording:
    """Give joints the model's spelling of their names: ``R Elbow`` is ``r_elbow``.

    Commands stand in for feedback where the robot's side has nothing else.
    """
    spelt = _spellings(model.joints)

    def renamed(joints: JointStream | None) -> JointStream | None:
        if joints is None:
            return None
        new = {name: spelt.get(_key(name), name) for name in joints.names}
        uses = Counter(new.values())
        new = {old: name if uses[name] == 1 else old for old, name in new.items()}
        units = {new[name]: unit for name, unit in joints.units.items()}
        return replace(joints, names=tuple(new.values()), units=units)

    feedback, commands = renamed(table.joints), renamed(table.joint_commands)
    table = replace(table, joints=feedback, joint_commands=commands)
    columns = zip(feedback.names, feedback.positions.T, strict=True) if feedback else ()
    filled = {name for name, q in columns if np.isfinite(q).any()}
    if commands is None or table.reported is not None or model.joints.keys() & filled:
        return table
    note = remark("commands_stand_in")
    return replace(table, joints=commands, notes=(*table.notes, note))


def read_joints(
    columns: Columns, joints: Mapping[int, JointColumn], stamps_ns: Ints
) -> JointStream | None:
    """Return the joints in some columns, with lengths in metres and angles as they are."""
    if not joints:
        return None
    units: dict[str, str | None] = {}
    for name, unit, _ in joints.values():
        if name in units:
            raise columns.sheet.error(f"two columns are named {name!r}. Rename or delete one.")
        units[name] = unit
    positions = columns.stack([*joints]) * [METRES.get(u or "", 1.0) for u in units.values()]
    angles = {name: unit for name, unit in units.items() if unit and unit in ANGLE_UNITS}
    return JointStream(stamps_ns, tuple(units), positions, angles)
