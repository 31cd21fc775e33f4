"""A model as URDF: its own document with the new numbers, or a new document for a DH table."""

import contextlib
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from xml.etree import ElementTree

from nino_pose_verify.formats.models.numbers import number_text
from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.formats.models.xml_text import parse_xml
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.corrections import Corrections, OriginCorrection
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.text import decode_text

#: A smaller change, in metres or radians, would not show in the written decimals.
_SAME = 1e-12
_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*(["'])(.*?)\2""", re.DOTALL)
_START_TAG = re.compile(rb"""<[^\s/>]+(?:\s+[^\s=]+\s*=\s*(?:"[^"]*"|'[^']*'))*""")
_TAG_END = re.compile(rb"\s*>(\s*)")
_DECLARED = re.compile(r"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)""")

#: The bytes from a start up to an end, and what takes their place.
_Edit = tuple[int, int, bytes]


def format_urdf(model: RobotModel) -> bytes:
    """Return the file. Of the model's own document, only joint origins and axes are changed."""
    own = model.document
    return _encoded(_edited(own, model) if isinstance(own, str) else _generated(model))


def corrections_for_urdf(
    corrections: Corrections, model: RobotModel, written: RobotModel
) -> Corrections:
    """Return a model's corrections for that model as it is read back from `format_urdf`."""

    def moved(name: str, old: OriginCorrection) -> OriginCorrection:
        # A fixed joint's tail has gone into its origin, and so the change now comes after it.
        if model.joints[name].moves or (tail := model.joints[name].tail) == Pose():
            return old
        X = tail.inverse() @ Pose.from_rotation_vector(old.shift_m, old.turn_rad) @ tail
        shift_m, turn_rad = X.position_m.tolist(), X.as_rotation_vector_rad().tolist()
        return replace(old, shift_m=tuple(shift_m), turn_rad=tuple(turn_rad))

    def of_chain(one: Corrections) -> Corrections:
        origins, beyond = (
            {name: moved(name, old) for name, old in each.items()}
            for each in (one.origins, one.origins_beyond)
        )
        checksum = written.chain(one.from_link, one.to_link).checksum
        return replace(one, checksum=checksum, origins=origins, origins_beyond=beyond)

    return Corrections.of([*map(of_chain, corrections.each)])


def _edited(document: str, model: RobotModel) -> str:
    given, starts = parse_urdf(document), dict[ElementTree.Element, int]()
    data, edits = document.lstrip().encode(), list[_Edit]()
    for element in parse_xml(document, starts).findall("joint"):
        if (name := element.get("name", "")) not in given.joints:
            continue
        old, new = given.joints[name], model.joints[name]
        origin = element.find("origin")
        changes = {
            "origin": _origin(new.origin, old.origin, {} if origin is None else origin.attrib)
        }
        changes["axis"] = {} if new.axis == old.axis else {"xyz": _words(new.axis)}
        for tag, values in changes.items():
            if (child := element.find(tag)) is not None:
                edits += _set(data, starts[child], values)
            elif values:
                edits.append(_first_child(data, starts[element], ElementTree.Element(tag, values)))
    changed = bytearray(data)
    for start, end, text in sorted(edits, reverse=True):
        changed[start:end] = text
    return document.removesuffix(document.lstrip()) + changed.decode()


def _origin(new: Pose, old: Pose, written: Mapping[str, str]) -> dict[str, str]:
    """Return the attributes that differ between two origins."""
    values = {}
    if new.distance_m(old) > _SAME:
        values["xyz"] = _words(new.position_m)
    if new.angle_rad(old) > _SAME and "quat_xyzw" in written:
        values["quat_xyzw"] = _words(new.quaternion_xyzw)
    elif new.angle_rad(old) > _SAME:
        values["rpy"] = _words(_rpy(new, *map(float, written.get("rpy", "0 0 0").split())))
    return values


def _rpy(X: Pose, roll: float, pitch: float, yaw: float) -> tuple[float, float, float]:
    """Return the angles of ``R = Rz(yaw) Ry(pitch) Rx(roll)`` that are near the given ones.

    Near a pitch of 90 degrees, yaw is mostly rounding. Pitch and roll are taken from what that
    yaw leaves, so the three still give R exactly.
    """
    R = X.as_matrix()
    if math.hypot(R[0, 0], R[1, 0]) > _SAME:
        yaw += math.remainder(math.atan2(R[1, 0], R[0, 0]) - yaw, math.pi)
    rest = Pose.from_rotation_vector((0, 0, 0), (0, 0, -yaw)).as_matrix() @ R
    pitch += math.remainder(math.atan2(-rest[2, 0], rest[0, 0]) - pitch, math.tau)
    roll += math.remainder(math.atan2(-rest[1, 2], rest[1, 1]) - roll, math.tau)
    return roll, pitch, yaw


def _set(data: bytes, start: int, values: Mapping[str, str]) -> Iterator[_Edit]:
    """Yield the edits that give these attributes to the tag at ``start``."""
    end, rest = _attributes_end(data, start), dict(values)
    for found in _ATTRIBUTE.finditer(data, start, end):
        if (name := found[1].decode()) in rest:
            yield *found.span(3), rest.pop(name).encode()
    yield end, end, "".join(f' {name}="{value}"' for name, value in rest.items()).encode()


def _first_child(data: bytes, start: int, child: ElementTree.Element) -> _Edit:
    """Return the edit that puts a child into the tag at ``start``, indented like the next."""
    gap = _TAG_END.match(data, _attributes_end(data, start))
    assert gap
    return gap.end(), gap.end(), ElementTree.tostring(child) + gap[1]


def _attributes_end(data: bytes, start: int) -> int:
    tag = _START_TAG.match(data, start)
    assert tag
    return tag.end()


def _generated(model: RobotModel) -> str:
    """A link that lies at the far end of its joint gets one more before it, on the joint's axis."""
    robot, taken = ElementTree.Element("robot", name="robot"), {*model.links, *model.joints}

    def unused(name: str) -> str:
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    ElementTree.SubElement(robot, "link", name=model.root)
    for joint in model.joints.values():
        if not joint.moves:
            _add_joint(robot, replace(joint, origin=joint.transform()), joint.child)
        elif joint.tail == Pose():
            _add_joint(robot, joint, joint.child)
        else:
            between = unused(f"{joint.child}_axis")
            _add_joint(robot, joint, between)
            tail = Joint(unused(f"{joint.name}_tail"), "fixed", between, joint.child, joint.tail)
            _add_joint(robot, tail, joint.child)
    ElementTree.indent(robot)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(robot, "unicode")}\n'


def _add_joint(robot: ElementTree.Element, joint: Joint, child: str) -> None:
    """URDF has no range with an open end, and needs an effort and a velocity: 0 is unknown."""
    add, ranged = ElementTree.SubElement, math.isfinite(joint.upper - joint.lower)
    kind = "continuous" if joint.angular and not ranged else joint.kind
    element = add(robot, "joint", name=joint.name, type=kind)
    add(element, "parent", link=joint.parent)
    add(element, "child", link=child)
    add(element, "origin", {"xyz": "0 0 0", "rpy": "0 0 0"} | _origin(joint.origin, Pose(), {}))
    if joint.moves:
        add(element, "axis", xyz=_words(joint.axis))
    if kind in ("revolute", "prismatic"):
        ends = {"lower": number_text(joint.lower), "upper": number_text(joint.upper)}
        add(element, "limit", ends if ranged else {}, effort="0", velocity="0")
    add(robot, "link", name=child)


def _words(values: Iterable[float]) -> str:
    return " ".join(map(number_text, values))


def _encoded(text: str) -> bytes:
    """Keep a declared encoding that holds the text and extends ASCII. Otherwise declare UTF-8."""
    if not (declared := _DECLARED.match(text)):
        return text.encode()
    with contextlib.suppress(LookupError, UnicodeError):
        data = text.encode(declared[1])
        if data.startswith(declared[0].encode()) and decode_text(data) == text:
            return data
    return f"{text[: declared.start(1)]}UTF-8{text[declared.end(1) :]}".encode()
