"""What the columns of a plain table mean, going by their headings."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from nino_pose_verify.errors import listing
from nino_pose_verify.formats.tables.plain.grammar import (
    GAP,
    REPORTED_BODIES,
    Heading,
    parse_heading,
)
from nino_pose_verify.formats.tables.units import NS_EXPONENT, split_unit

POSE_COLUMNS = ("x", "y", "z", "qx", "qy", "qz", "qw")
#: Stands for the joints where a time column names its body.
JOINTS = "joints"

#: The columns of each kind of orientation, in the order in which they are used.
ORIENTATIONS = {
    "quaternion": ("qx", "qy", "qz", "qw"),
    "matrix": tuple(f"r{row}{column}" for row in "123" for column in "123"),
    "rotation_vector": ("vx", "vy", "vz"),
    "roll_pitch_yaw": ("roll", "pitch", "yaw"),
    "about_axes": ("rx", "ry", "rz"),
    "in_sequence": ("e1", "e2", "e3"),
}
#: The parts that columns numbered from 0 or from 1 stand for.
_NUMBERED_PARTS = {
    "p": ("x", "y", "z"),
    "v": ORIENTATIONS["rotation_vector"],
    "f": ORIENTATIONS["roll_pitch_yaw"],
    "e": ORIENTATIONS["in_sequence"],
    "m": ORIENTATIONS["matrix"],
}
#: A whole pose in numbered columns, by their count: as Universal Robots has it, and as ROS does.
_NUMBERED_POSES = {6: (*"xyz", *ORIENTATIONS["rotation_vector"]), 7: POSE_COLUMNS}

# Names in order of preference, without their gaps. MATLAB and R put an x before __time.
_TIMES = (
    "headerstamp stamp timestamp time t rostime simtime unixtime epoch elapsedtime elapsed "
    "datetime seconds secs sec rosbagtimestamp xtime"
)
_LABELS = (
    "label name marker object posturename posename target targetname targetid postureid poseid "
    "pointid id posture pose point plateau test trial sample index idx no nr number row frame"
)
_NUMBERED = re.compile(r"(?<=.)(no|nr|num|number|#)$")
_BODIES = "body bodyname rigidbody rigidbodyname childframeid"
_IMAGES = "image imagefile imagepath imagename picture photo img"
_FRAMES = "headerframeid frameid referenceframe"
_FLAG_WORDS = {"valid": True, "tracked": True, "visible": True, "lost": False, "occluded": False}
_FLAG = (
    rf"(?:(?:is|tracking){GAP}*)*(?P<word>{'|'.join(_FLAG_WORDS)}|tracking{GAP}*stat(?:e|us))\??"
)
_BREAK = rf"(?:{GAP}+|(?-i:(?<=[a-z\d])(?=[A-Z])))"
_FLAGS = [
    re.compile(form, re.IGNORECASE)
    for form in (_FLAG, rf"(?P<body>.+?){_BREAK}{_FLAG}", rf"{_FLAG}{GAP}*(?P<body>.+)")
]
_SECONDS = ("(s)", "[s]", "(ms)", "[ms]")
_IGNORED = "seq headerseq note notes comment comments remark remarks date"

#: One column, or the seconds and the nanoseconds.
Time = tuple[int, ...]


@dataclass(frozen=True)
class Flag:
    """A column such as ``valid`` or ``hand_occluded``, which tells the frames that are lost."""

    bodies: list[str]
    means_seen: bool | None
    """None for a tracker's own words, of which only OK means seen."""


@dataclass
class Layout:
    """The columns of a table by their meaning, each given by its index."""

    cells: Sequence[str]
    """The headings as users know them."""
    names: list[str]
    units: list[str | None]
    bodies: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each body, its columns by part: ``x``, ``qw``, ``roll`` and so on."""
    strays: dict[str, dict[str, int]] = field(default_factory=dict)
    """The same, for names that look like parts of a pose but have no whole position."""
    numbered: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each body, columns such as ``q0`` to ``q3``, which may as well be joints."""
    numbered_poses: list[str] = field(default_factory=list)
    """The bodies whose columns are only numbered, as ``pose_0`` to ``pose_5`` are."""
    repeated: list[int] = field(default_factory=list)
    times: list[Time] = field(default_factory=list)
    """The times of the rows, the best first."""
    possible_times: list[int] = field(default_factory=list)
    """Columns such as ``ros_time`` or ``settle_time``, which only their values tell apart."""
    own_times: dict[str, Time] = field(default_factory=dict)
    """For a body that has one, a time such as ``hand_time``."""
    label: int | None = None
    names_rows: list[int] = field(default_factory=list)
    """The label, and the other columns that might have been it."""
    body: int | None = None
    """The column that says which body each row is of."""
    frame: int | None = None
    image: int | None = None
    """The column that names each posture's picture."""
    flags: dict[int, Flag] = field(default_factory=dict)
    others: list[int] = field(default_factory=list)

    def quoted(self, columns: Iterable[int]) -> str:
        """Return the headings of some columns. A long start that they share is given once."""
        first, *rest = (self.cells[i] or f"column {i + 1}" for i in columns)
        start = re.sub(r"[^_./]*$", "", first)
        is_long = len(start) > 15
        return listing([first, *(c.replace(start, "...", is_long) for c in rest)])


def orientation_kind(parts: Collection[str]) -> str | None:
    """Return the first kind of orientation that has all of its parts."""
    return next((kind for kind, names in ORIENTATIONS.items() if {*names} <= {*parts}), None)


def parse_header(cells: Sequence[str], stated: Collection[int] = ()) -> Layout:
    """Return the meaning of a header's columns. Those that the user has ``stated`` come first."""
    headings = list(map(parse_heading, cells))
    layout = Layout(cells, [each.name for each in headings], [each.unit for each in headings])
    order = sorted(range(len(cells)), key=lambda i: i not in stated)
    _find_bodies(layout, {i: headings[i] for i in order}, stated)
    # An angle that is no part of a whole orientation may be a joint.
    taken = {
        parts[name]
        for parts in layout.bodies.values()
        for names in ("xyz", *ORIENTATIONS.values())
        if parts.keys() >= {*names}
        for name in names
    }
    # PlotJuggler gives each angle in two units.
    meant = {(headings[i].body, headings[i].part) for i in taken}
    taken |= {i for i, each in enumerate(headings) if (each.body, each.part) in meant}
    keys = {i: _key(layout.names[i]) for i in order if i not in taken}
    timely = {i: key for i, key in keys.items() if re.search("time|stamp|^t|t$", key)}
    for owner in (*layout.bodies, JOINTS) if timely else ():
        own = {i: "time" for i, key in timely.items() if _is_time_of(owner, key)}
        layout.own_times |= dict(zip([owner], _find_times(layout, own), strict=False))
    layout.times = sorted(_find_times(layout, keys), key=lambda time: time[0] not in stated)
    if len(layout.bodies) > 1:
        times = [(keys[i], layout.units[i], i) for i, *pair in layout.times if not pair]
        twice = [b[2] for a, b in itertools.pairwise(times) if a[:2] == b[:2]]
        layout.repeated += [] if times and times[0][2] in stated else twice
    layout.possible_times = [
        i
        for i, key in keys.items()
        if key.endswith(("time", "stamp")) or cells[i].endswith(_SECONDS)
    ]
    labels = {i: _NUMBERED.sub("", key) for i, key in keys.items()}
    keys |= {i: labels[i] for i in _named(labels, _LABELS)}
    layout.label, layout.body, layout.frame, layout.image = (
        min(_named(keys, names), key=lambda i: i not in stated, default=None)
        for names in (_LABELS, _BODIES, _FRAMES, _IMAGES)
    )
    layout.names_rows = _named(keys, _LABELS)
    layout.flags = {i: flag for i in keys if (flag := _flag(layout.names[i], list(layout.bodies)))}
    taken.update(layout.flags, *layout.own_times.values(), *layout.times)
    taken.update(_named(keys, " ".join([_LABELS, _BODIES, _FRAMES, _IMAGES, _IGNORED])))
    layout.others = [
        i
        for i, each in enumerate(headings)
        if each.name and not (each.is_other_measure or i in taken)
    ]
    return layout


def _key(name: str) -> str:
    return re.sub(rf"{GAP}|%", "", name).lower()


def _named(keys: dict[int, str], names: str) -> list[int]:
    return [i for name in names.split() for i, key in keys.items() if key == name]


def _find_bodies(layout: Layout, headings: dict[int, Heading], stated: Collection[int]) -> None:
    found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    spellings: dict[str, str] = {}
    for i, each in headings.items():
        if each.part:
            found[spellings.setdefault(each.body.casefold(), each.body)][each.part].append(i)
    has_letters = any(columns.keys() & {"x", "px"} for columns in found.values())
    for body, columns in found.items():
        layout.numbered[body] = {p[2:]: columns[p][0] for p in columns if p.startswith("q#")}
        # Beside a position in letters, position_1 to position_3 are more likely joints.
        columns = _with_plain_parts(columns, "vfem" if has_letters and not body else "pvfem")
        parts = {
            part: min(each, key=lambda i: (i not in stated, i)) for part, each in columns.items()
        }
        if any(i in stated for part, i in parts.items() if part not in ("x", "y", "z")):
            parts = {p: i for p, i in parts.items() if p in ("x", "y", "z") or i in stated}
        is_body = all(axis in parts for axis in "xyz")
        (layout.bodies if is_body else layout.strays)[body] = parts
        layout.numbered_poses += [body] * (is_body and headings[parts["x"]].part.startswith("a#"))
        used = [*"xyz", *ORIENTATIONS.get(orientation_kind(parts) or "", ())] if is_body else []
        layout.repeated += [
            i
            for part in used
            for i in columns[part]
            if i != parts[part] and (i in stated or parts[part] not in stated)
        ]
    layout.repeated.sort()
    # In "hand_x, hand_y, hand_z, qx, qy, qz, qw" the quaternion can only be the hand's.
    if len(layout.bodies) == 1 and "" in layout.strays:
        (parts,) = layout.bodies.values()
        if len(parts) == 3 and len(layout.strays[""]) >= 3 and not parts.keys() & layout.strays[""]:
            parts.update(layout.strays.pop(""))


def _with_plain_parts(columns: dict[str, list[int]], numbered: str) -> dict[str, list[int]]:
    """Return one body's columns by the parts of `ORIENTATIONS`, and x, y and z."""
    renamed = {f"p{axis}": axis for axis in "xyz"} | {"w": "qw"}
    if "qx" not in columns and columns.keys() & {"w", "qw"}:
        # The three that go with w are those of the rotation, or bare ones beside a position.
        others = "r" if "rx" in columns else "" if "px" in columns else "q"
        renamed |= {others + axis: f"q{axis}" for axis in "xyz"}
    elif "qx" in columns and not columns.keys() & {"w", "qw"}:
        renamed["q#0"] = "qw"
    for kind in numbered:
        given = sorted(part for part in columns if part.startswith(f"{kind}#"))
        if len(given) == len(_NUMBERED_PARTS[kind]) and given[0][-1] in "01":
            renamed |= dict(zip(given, _NUMBERED_PARTS[kind], strict=True))
    whole = sorted(part for part in columns if part.startswith("a#"))
    if len(whole) in _NUMBERED_POSES and whole[0] in ("a#0", "a#1"):
        renamed |= dict(zip(whole, _NUMBERED_POSES[len(whole)], strict=True))
    if "m#11" in columns and "m#00" not in columns:  # A whole transform has more than nine.
        renamed |= {f"m#{part[1:]}": part for part in ORIENTATIONS["matrix"]}
    plain: dict[str, list[int]] = defaultdict(list)
    for part, each in columns.items():
        if "#" not in (part := renamed.get(part, part)):
            plain[part] += each
    return plain


def _is_time_of(body: str, key: str) -> bool:
    # Beside x1, y1 and z1, the column t1 is more likely a joint's theta.
    word = "time|stamp|timestamp" + "|t" * (not body.isdigit())
    name = re.escape(_key(body))
    pattern = rf"{name}((pose|transform)*header)?({word})|({word}){name}"
    return bool(body) and re.fullmatch(pattern, key) is not None


def _flag(name: str, bodies: list[str]) -> Flag | None:
    """A flag that names no body is about all that are measured."""
    measured = [body for body in bodies if body.lower() not in REPORTED_BODIES] or bodies
    for match in filter(None, (pattern.fullmatch(name) for pattern in _FLAGS)):
        named = match.groupdict().get("body", "").casefold()
        meant = [body for body in bodies if named and body.casefold() == named]
        if meant or named in ("", "pose", "position", "marker", "mocap", "body"):
            return Flag(meant or measured, _FLAG_WORDS.get(match["word"].casefold()))
    return None


def _find_times(layout: Layout, keys: dict[int, str]) -> list[Time]:
    # Motoman arms name their joints S, L, U, R, B and T.
    if len({*"slurb"} & {*keys.values()}) >= 3:
        keys = {i: key for i, key in keys.items() if key != "t" or layout.units[i] in NS_EXPONENT}
    singles = _named(keys, _TIMES)
    # split_unit takes "stamp.sec" and "stamp.nanosec" for one name with two units.
    halves = {
        (key, layout.units[i]) if layout.units[i] else ("", split_unit(f"t_{key}")[1]): i
        for i, key in keys.items()
    }
    pairs: list[Time] = [
        (halves[key, "s"], i)
        for (key, unit), i in halves.items()
        if unit == "ns" and (key, "s") in halves and (not key or i in singles)
    ]
    paired = {i for pair in pairs for i in pair}
    for i in singles:
        if split_unit(f"t_{keys[i]}")[1] in NS_EXPONENT:
            layout.units[i] = layout.units[i] or "s"
    return pairs + [(i,) for i in singles if i not in paired]
