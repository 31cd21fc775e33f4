"""The grammar of a heading: its words give a body, a quantity, an axis and a unit, in any order.

``hand_pos_x_mm``, ``xPosHand (mm)`` and ``/hand/pose/position/x`` are all the part ``x`` of a body.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from nino_pose_verify.formats.tables.units import NS_EXPONENT, split_unit, unit_in_name, unit_named

MAX_NAME_LENGTH = 200
REPORTED_BODIES = ("reported", "robot", "tf")
GAP = r"[\s_./:-]"

#: The words for each quantity, by the letter that its parts begin with here.
_QUANTITY_WORDS = {
    "p": "position pos translation trans location coordinate coord tvec point p t",
    "q": "quaternion quat q",
    "v": "rotvec rvec",
    "r": "orientation rotation orient rot ori attitude att euler angle angles rpy phi",
}
_QUANTITIES = {word: kind for kind, words in _QUANTITY_WORDS.items() for word in words.split()}
#: Bodies have these names too, so they are quantities only right beside the axis.
_ALSO_NAMES = ("p", "t", "q", "point")
#: OpenCV's rvec and FIGAROH's phi are always in radians.
_IN_RADIANS = ("rvec", "phi")
_ANGLES = {
    "roll": "roll", "pitch": "pitch", "yaw": "yaw", "alpha": "e1", "beta": "e2", "gamma": "e3",
    "phi": "rx", "theta": "ry", "psi": "rz",
}  # fmt: skip
_FIXED_AXES = {"x": "roll", "y": "pitch", "z": "yaw"}
_OTHER_MEASURES = re.compile(
    "vel|velocity|twist|linear|angular|acc|accel|acceleration|gyro|force|torque|effort|"
    "err|error|diff|delta|residual|std|stdev|sd|sigma|var|variance|cov|covariance|stddev|deviation|"
    r"unc|uncert\w*|tol|tolerance|rms|rmse"
)
#: An expanded uncertainty, as in U95, or its sign.
_UNCERTAINTY = re.compile(
    r"(?<![^\W_])(u|ci)[ _]?(68|9[059])(?!\d)|\u03c3|(±|\+/-)(?! ?\d)", re.IGNORECASE
)

_LOWER = r"[^\W\d_A-Z]"
_WORD = re.compile(
    rf"[A-Z]{{2,}}(?=[xyzw](?!{_LOWER}))|[A-Z]+(?!{_LOWER})|[A-Z]?{_LOWER}+|0x\w+|\d+"
)
_ANY_QUANTITY = "|".join(_QUANTITIES)
_JOINED = re.compile(rf"({_ANY_QUANTITY}|r|o)([xyzw])|([xyzw])(?=\w{{3}})({_ANY_QUANTITY})")
_MESSAGE_FIELDS = re.compile(rf"((^|{GAP})pose|(^|[./])transform)+$", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    """What a column's heading says."""

    name: str
    """Without its unit."""
    unit: str | None
    body: str = ""
    part: str = ""
    """Such as ``px``, ``qw``, ``roll``, ``r11`` or ``q#0``. A bare axis is ``x``."""
    is_other_measure: bool = False
    """Whether it is a velocity, an error or the like, and so neither a pose nor a joint."""


class _Word(NamedTuple):
    text: str
    start: int
    end: int
    quantity: str = ""


def parse_heading(cell: str) -> Heading:
    """Return what a heading says. Its part is empty if it is no part of a pose."""
    name, unit = split_unit(" ".join(cell[:MAX_NAME_LENGTH].split()))
    if unit and unit.lower() in (*REPORTED_BODIES, "measured", "mocap"):
        whose, (name, unit) = unit, split_unit(name)
        name = f"{whose} {name}"
    elif unit and not (unit_named(unit) or _part(list(_words(name)))) and _part(list(_words(unit))):
        axis, (name, unit) = unit, split_unit(name)  # As in "hand (x)".
        name = f"{name} {axis}"
    words = list(_words(name))
    texts = [word.text for word in words]
    measures = texts[-1:] != ["joint"] and any(map(_OTHER_MEASURES.fullmatch, texts))
    if measures or _UNCERTAINTY.search(name) or re.search(r"[/^]", unit or ""):
        return Heading(name, unit, is_other_measure=True)
    # A unit within the name, as in x_mm_hand. A lone m may name a body, unless it follows the axis.
    units = [
        word
        for before, word in zip(["", *texts], words, strict=False)
        if unit_in_name(word.text) or (word.text == "m" and before in ("x", "y", "z"))
    ][: unit is None]
    found = None if unit in NS_EXPONENT else _part([w for w in words if w not in units])
    if found is None:
        return Heading(name, unit)
    part, used = found
    unit = unit or (unit_in_name(units[0].text) or "m" if units else None)
    if any(word.text in _IN_RADIANS for word in used if word.quantity):
        unit = unit or "rad"
    body = _body(name, [*used, *units])
    # The columns pose_0 to pose_5 have no other name.
    return Heading(
        name, unit, body if part.startswith("a#") else _MESSAGE_FIELDS.sub("", body), part
    )


def words_of(name: str) -> list[str]:
    """Return a heading's words, in lower case."""
    return [word.lower() for word in _WORD.findall(name[:MAX_NAME_LENGTH])]


def _words(name: str) -> Iterator[_Word]:
    """Split at punctuation, digits and changes of case, and ``qx`` or ``xpos`` in two."""
    for match in _WORD.finditer(name):
        text, (start, end) = match[0].lower(), match.span()
        if joined := _JOINED.fullmatch(text):
            quantity, axis = joined[1] or joined[4], joined[2] or joined[3]
            yield _Word(quantity, start, end, _QUANTITIES.get(quantity, "r"))
            yield _Word(axis, start, end)
        else:
            yield _Word(text, start, end, _QUANTITIES.get(text, ""))


def _part(words: list[_Word]) -> tuple[str, list[_Word]] | None:
    """Return the part of a pose that the words name, and the words that it takes to say so."""
    texts = [word.text for word in words]
    if not (at := _axes(texts)):
        return _numbered_part(words)
    axis, after = texts[at[0]], texts[at[0] + 1 :]
    if "joint" in after:
        return None
    quantity = _quantity(words, at[0])
    used = [words[at[0]], *quantity, *words[at[0] + 1 :][: after[:1] == ["axis"]]]
    kind, said = quantity[0].quantity if quantity else "", [word.text for word in quantity]
    if axis in _ANGLES:
        turns = [word for word in quantity if word.quantity == "r"]
        return _ANGLES[axis], [words[at[0]]._replace(quantity=""), *turns]
    if axis == "w":
        return "qw" if kind else "w", used
    if "phi" in said:
        return _FIXED_AXES[axis], used
    return ("v" if "vector" in said else kind) + axis, used


def _axes(texts: list[str]) -> list[int]:
    """Return where the axis may be, the likeliest first: last, first, then between."""
    letters = [i for i, text in enumerate(texts) if text in ("x", "y", "z", "w")]
    angles = [i for i, text in enumerate(texts) if text in _ANGLES]
    places = letters + [i for i in angles if texts[i] != "phi" or i + 1 not in letters]
    return sorted(places, key=lambda i: (i != len(texts) - 1, i != 0, -i))


def _quantity(words: list[_Word], axis: int) -> list[_Word]:
    """Return the words for the quantity: those beside the axis, or else at an end of the name."""
    before, after = words[:axis][::-1], words[axis + 1 :]
    if [word.text for word in before[:2]] == ["vector", "rotation"]:
        return before[1::-1]
    for side in (before, after, before[::-1], after[::-1]):
        if not side or not side[0].quantity:
            continue
        first = side[0]
        is_beside = (side is before) or (side is after and len(first.text) > 1)
        if is_beside or first.text not in _ALSO_NAMES:
            more = [w for w in side[1:2] if w.quantity and w.text not in _ALSO_NAMES]
            # As in rotation.euler.x and orientation_quat_x, but not in pos_rot_x.
            return [first, *(w for w in more if (w.quantity == "p") == (first.quantity == "p"))]
    return []


def _numbered_part(words: list[_Word]) -> tuple[str, list[_Word]] | None:
    """Return a part such as ``tvec_0``, ``q3``, ``euler1``, ``r11`` or ``pose_5``."""
    if len(words) < 2 or not (number := words[-1].text).isdecimal():
        return None
    quantity = words[-2]
    if quantity.text in ("r", "m", "rot") and re.fullmatch("[0-3]{2}", number):
        return f"m#{number}", words[-2:]
    if quantity.text == "pose":
        return f"a#{number}", words[-1:]
    kinds = {"euler": "e", "rpy": "f", "orientation": "q"}
    kind = kinds.get(quantity.text, "" if quantity.quantity == "r" else quantity.quantity)
    is_name = quantity.text in _ALSO_NAMES and kind != "q"
    return (f"{kind}#{number}", words[-2:]) if kind and not is_name else None


def _body(name: str, used: list[_Word]) -> str:
    """Return the name without those words."""
    for start, end in sorted({(word.start, word.end) for word in used}, reverse=True):
        head, tail = name[:start], name[end:]
        name = head + re.sub(r"^[\W_]+", "", tail)
    return re.sub(rf"({GAP}|[(\[,])+$", "", name)
