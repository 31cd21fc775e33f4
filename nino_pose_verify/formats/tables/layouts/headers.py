"""What the columns of a plain table mean, going by their names."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from nino_pose_verify.formats.tables.units import NS_EXPONENT, split_unit

MAX_NAME_LENGTH = 200
POSE_COLUMNS = ("x", "y", "z", "qx", "qy", "qz", "qw")
REPORTED_BODIES = ("reported", "robot", "tf")

#: The columns of each kind of orientation, in the order in which they are used.
ORIENTATIONS = {
    "quaternion": ("qx", "qy", "qz", "qw"),
    "matrix": tuple(f"r{row}{column}" for row in "123" for column in "123"),
    "rotation_vector": ("vx", "vy", "vz"),
    "roll_pitch_yaw": ("roll", "pitch", "yaw"),
    "about_axes": ("rx", "ry", "rz"),
    "in_sequence": ("e1", "e2", "e3"),
}

_GAP = r"[\s_./:-]"
_BREAK = rf"(?:{_GAP}+|(?-i:(?<=[a-z\d])(?=[A-Z])))"
_POSITION = "position|pos|translation|trans|location|point|coordinate|coord"
_ROTATION = "orientation|rotation|orient|rot|ori|attitude|att|euler|angle"
_PARTS = (
    ("q{}", rf"(?:quaternion|quat|q){_GAP}*([xyzw])"),
    ("v{}", rf"(?:rotvec|rotation{_GAP}*vector){_GAP}*([xyz])"),
    ("r{}", rf"(?:(?:{_ROTATION}){_GAP}*|[ro])([xyzw])"),
    ("r{}", rf"([xyzw]){_GAP}*(?:{_ROTATION})"),
    ("r{}", r"[rm]_?([123][123])"),
    ("e{}", rf"euler{_GAP}*([123])"),
    (
        "{}",
        rf"(?:(?:{_ROTATION}|rpy){_GAP}*)?(roll|pitch|yaw|alpha|beta|gamma|phi|theta|psi)(?:{_GAP}*angle)?",
    ),
    ("{}", rf"([xyz]){_GAP}*(?:{_POSITION})"),
    ("{}", rf"(?:(?:{_POSITION}|[pt]){_GAP}*)?([xyzw])"),
)
# The body's name may be absent, come last or come first.
_PATTERNS = [
    (part, re.compile(form.format(pattern), re.IGNORECASE))
    for form in ("{}", rf"(?P<body>.+?){_BREAK}{{}}", rf"{{}}(?:{_GAP}+|(?=\d))(?P<body>.+)")
    for part, pattern in _PARTS
]
_SYNONYMS = {
    "alpha": "e1", "beta": "e2", "gamma": "e3", "phi": "rx", "theta": "ry", "psi": "rz",
    "w": "qw", "rw": "qw",
}  # fmt: skip
_INNER_UNIT = re.compile(r"(.+)_(mm|cm|deg|rad)(_.+)", re.IGNORECASE)
_MESSAGE_FIELDS = re.compile(rf"((^|{_GAP})pose|(^|[./])transform)+$", re.IGNORECASE)
_NOT_A_POSE = re.compile(
    rf"(^|{_GAP})(vel|velocity|twist|linear|angular|acc|accel|acceleration|gyro|force|torque|"
    rf"err|error|diff|delta|std|sigma|cov|covariance\d*)($|{_GAP})",
    re.IGNORECASE,
)

# Names in order of preference, without their gaps.
_TIMES = (
    "stamp timestamp time t rostime simtime unixtime epoch elapsedtime elapsed "
    "datetime seconds secs sec rosbagtimestamp"
)
_LABELS = (
    "label name marker object posturename posename target targetname targetid postureid poseid "
    "pointid id posture pose point plateau test trial sample index idx no nr number row frame"
)
_NUMBERED = re.compile(r"(?<=.)(no|nr|num|number|#)$")
_BODIES = "body bodyname rigidbody rigidbodyname childframeid"
_FRAMES = "headerframeid frameid referenceframe"
_FLAG_WORDS = {"valid": True, "tracked": True, "visible": True, "lost": False, "occluded": False}
_FLAG = rf"(?:(?:is|tracking){_GAP}*)*(?P<word>{'|'.join(_FLAG_WORDS)})\??"
_FLAGS = [
    re.compile(form, re.IGNORECASE)
    for form in (_FLAG, rf"(?P<body>.+?){_BREAK}{_FLAG}", rf"{_FLAG}{_GAP}*(?P<body>.+)")
]
_SECONDS = ("(s)", "[s]", "(ms)", "[ms]")
_IGNORED = "seq headerseq note notes comment comments remark remarks date"


@dataclass(frozen=True)
class Flag:
    """A column such as ``valid`` or ``hand_occluded``, which tells the frames that are lost."""

    bodies: list[str]
    means_seen: bool


@dataclass
class Layout:
    """The columns of a table by their meaning, each given by its index."""

    names: list[str]
    units: list[str | None]
    bodies: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each body, its columns by part: ``x``, ``qw``, ``roll`` and so on."""
    strays: dict[str, dict[str, int]] = field(default_factory=dict)
    """The same, for names that look like parts of a pose but have no whole position."""
    repeated: list[int] = field(default_factory=list)
    times: list[tuple[int, ...]] = field(default_factory=list)
    """Time columns, the best first. A pair is seconds and nanoseconds."""
    possible_times: list[int] = field(default_factory=list)
    """Columns such as ``ros_time`` or ``settle_time``, which only their values tell apart."""
    own_times: dict[str, int] = field(default_factory=dict)
    """For a body that has one, a time column such as ``hand_time``."""
    label: int | None = None
    body: int | None = None
    """The column that says which body each row is of."""
    frame: int | None = None
    flags: dict[int, Flag] = field(default_factory=dict)
    others: list[int] = field(default_factory=list)


def parse_header(cells: Sequence[str]) -> Layout:
    """Return the meaning of a header's columns. It has no bodies if the row is no header."""
    pairs = [_name_and_unit(cell[:MAX_NAME_LENGTH]) for cell in cells]
    layout = Layout([name for name, _ in pairs], [unit for _, unit in pairs])
    measures = {
        i: name
        for i, (name, unit) in enumerate(pairs)
        if not (_NOT_A_POSE.search(name) or re.search(r"[/^]", unit or ""))
    }
    _find_bodies(layout, measures)
    # An angle that is no part of a whole orientation may be a joint.
    taken = {
        parts[name]
        for parts in layout.bodies.values()
        for names in ("xyz", *ORIENTATIONS.values())
        if parts.keys() >= {*names}
        for name in names
    }
    keys = {i: _key(name) for i, name in enumerate(layout.names) if i not in taken}
    layout.times = _find_times(layout, keys)
    if len(layout.bodies) > 1:
        times = [(keys[i], layout.units[i], i) for i, *pair in layout.times if not pair]
        layout.repeated += [b[2] for a, b in itertools.pairwise(times) if a[:2] == b[:2]]
    layout.possible_times = [
        i
        for i, key in keys.items()
        if key.endswith(("time", "stamp")) or cells[i].endswith(_SECONDS)
    ]
    layout.own_times = {b: i for b in layout.bodies for i in keys if _is_time_of(b, keys[i])}
    labels = {i: _NUMBERED.sub("", key) for i, key in keys.items()}
    keys |= {i: labels[i] for i in _named(labels, _LABELS)}
    layout.label, layout.body, layout.frame = (
        next(iter(_named(keys, names)), None) for names in (_LABELS, _BODIES, _FRAMES)
    )
    layout.flags = {i: flag for i in keys if (flag := _flag(layout.names[i], list(layout.bodies)))}
    taken.update(layout.flags, layout.own_times.values())
    taken.update(*layout.times, _named(keys, " ".join([_LABELS, _BODIES, _FRAMES, _IGNORED])))
    layout.others = [i for i, name in measures.items() if name and i not in taken]
    return layout


def _name_and_unit(cell: str) -> tuple[str, str | None]:
    name, unit = split_unit(" ".join(cell.split()))
    if unit and unit.lower() in (*REPORTED_BODIES, "measured", "mocap"):
        name, inner_unit = split_unit(name)
        return f"{unit} {name}", inner_unit
    if not unit and (inner := _INNER_UNIT.fullmatch(name)):
        return inner[1] + inner[3], inner[2].lower()
    return name, unit


def _key(name: str) -> str:
    return re.sub(rf"{_GAP}|%", "", name).lower()


def _named(keys: dict[int, str], names: str) -> list[int]:
    return [i for name in names.split() for i, key in keys.items() if key == name]


def _body_and_part(name: str) -> tuple[str, str] | None:
    for part, pattern in _PATTERNS:
        if match := pattern.fullmatch(name):
            body_group = pattern.groupindex.get("body")
            component = part.format(match[2 if body_group == 1 else 1].lower())
            body = match["body"] if body_group else ""
            return _MESSAGE_FIELDS.sub("", body), _SYNONYMS.get(component, component)
    return None


def _find_bodies(layout: Layout, names: dict[int, str]) -> None:
    found: dict[str, dict[str, int]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    repeats: dict[str, list[int]] = defaultdict(list)
    for i, name in names.items():
        if parsed := _body_and_part(name):
            body, part = spellings.setdefault(parsed[0].casefold(), parsed[0]), parsed[1]
            if found[body].setdefault(part, i) != i:
                repeats[body].append(i)
    for body, parts in found.items():
        if "qw" in parts and "qx" not in parts:
            parts.update({f"q{a}": parts.pop(f"r{a}") for a in "xyz" if f"r{a}" in parts})
        is_body = all(axis in parts for axis in "xyz")
        (layout.bodies if is_body else layout.strays)[body] = parts
        layout.repeated += repeats[body] if is_body else []
    # In "hand_x, hand_y, hand_z, qx, qy, qz, qw" the quaternion can only be the hand's.
    if len(layout.bodies) == 1 and "" in layout.strays:
        (parts,) = layout.bodies.values()
        if len(parts) == 3 and len(layout.strays[""]) >= 3 and not parts.keys() & layout.strays[""]:
            parts.update(layout.strays.pop(""))


def _is_time_of(body: str, key: str) -> bool:
    # Beside x1, y1 and z1, the column t1 is more likely a joint's theta.
    words = ("time", "stamp", "timestamp", *([] if body.isdigit() else ["t"]))
    return bool(body) and any(key in (_key(body) + word, word + _key(body)) for word in words)


def _flag(name: str, bodies: list[str]) -> Flag | None:
    """A flag that names no body is about all that are measured."""
    measured = [body for body in bodies if body.lower() not in REPORTED_BODIES] or bodies
    for match in filter(None, (pattern.fullmatch(name) for pattern in _FLAGS)):
        named = match.groupdict().get("body", "").casefold()
        meant = [body for body in bodies if named and body.casefold() == named]
        if meant or named in ("", "pose", "position", "marker", "mocap", "body"):
            return Flag(meant or measured, _FLAG_WORDS[match["word"].casefold()])
    return None


def _find_times(layout: Layout, keys: dict[int, str]) -> list[tuple[int, ...]]:
    # Motoman arms name their joints S, L, U, R, B and T.
    if len({*"slurb"} & {*keys.values()}) >= 3:
        keys = {i: key for i, key in keys.items() if key != "t" or layout.units[i] in NS_EXPONENT}
    singles = [i for i, key in keys.items() if key.endswith("headerstamp")] + _named(keys, _TIMES)
    # split_unit takes "stamp.sec" and "stamp.nanosec" for one name with two units.
    halves = {
        (key, layout.units[i]) if layout.units[i] else ("", split_unit(f"t_{key}")[1]): i
        for i, key in keys.items()
    }
    pairs: list[tuple[int, ...]] = [
        (halves[key, "s"], i)
        for (key, unit), i in halves.items()
        if unit == "ns" and (key, "s") in halves and (not key or i in singles)
    ]
    paired = {i for pair in pairs for i in pair}
    for i in singles:
        if split_unit(f"t_{keys[i]}")[1] in NS_EXPONENT:
            layout.units[i] = layout.units[i] or "s"
    return pairs + [(i,) for i in singles if i not in paired]
