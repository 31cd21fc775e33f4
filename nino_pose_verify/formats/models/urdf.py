"""URDF text, read for its kinematics and masses."""

import contextlib
import math
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.joint import MOVING_KINDS, Joint, Mimic
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.text import decode_text

MAX_BYTES = 20_000_000
MAX_ELEMENTS = 500_000
MAX_NESTING = 100
_ABSURD = 1e9

#: The tags of a joint that matter here, with their attributes.
_JOINT_TAGS = {
    "parent": ("link",),
    "child": ("link",),
    "origin": ("xyz", "rpy"),
    "axis": ("xyz",),
    "limit": ("lower", "upper", "velocity"),
    "mimic": ("joint", "multiplier", "offset"),
}
#: Attributes that urdf_parser_py cannot do without.
_DEFAULTS = {
    "parent": {"link": ""},
    "child": {"link": ""},
    "axis": {"xyz": ""},
    "limit": {"effort": "0", "velocity": "0"},
}


def parse_xml(
    text: str | bytes, starts: dict[ElementTree.Element, int] | None = None
) -> ElementTree.Element:
    """Return the root element. Refuses entities, and documents that are too large or deep.

    ``starts`` is filled with the byte at which each element begins, in UTF-8 and counted from the
    first that is no white space.
    """
    if len(text) > MAX_BYTES:
        raise InputError(f"the model is larger than {MAX_BYTES // 10**6} MB, the limit.")
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    depth = count = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, count
        depth, count = depth + 1, count + 1
        if depth > MAX_NESTING or count > MAX_ELEMENTS:
            raise InputError(
                f"the XML is past the limit of {MAX_ELEMENTS} elements, nested {MAX_NESTING} deep."
            )
        element = builder.start(tag, attributes)
        if starts is not None:
            starts[element] = parser.CurrentByteIndex

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_entity(name: str, *_: object) -> None:
        raise InputError(f"XML entities are not read. Write the value of {name!r} in its place.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(text.lstrip(), True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"the model is not valid XML: {error}.") from None
    return builder.close()


def uses_xacro(root: ElementTree.Element) -> bool:
    """Return whether the document has macros or expressions left to expand."""
    if any(element.tag.startswith("xacro:") for element in root.iter()):
        return True
    values = (v for joint in root.iter("joint") for e in joint.iter() for v in e.attrib.values())
    return any("${" in value or "$(" in value for value in values)


def parse_urdf(text: str | bytes) -> RobotModel:
    """Return the model that a URDF document describes."""
    root = parse_xml(text)
    if root.tag != "robot":
        raise InputError(f"a URDF starts with <robot>, not <{root.tag}>. Convert it to URDF.")
    if uses_xacro(root):
        raise InputError("the URDF still holds xacro. Give the xacro file as robot_model.")
    links = [element.get("name", "") for element in root.findall("link")]
    if not links or not all(links):
        raise InputError("a URDF needs at least one <link>, and a name on each.")
    weights = dict(zip(links, map(_weight, root.findall("link")), strict=True))
    joints = (_joint(element) for element in root.findall("joint"))
    weighed = [replace(joint, **weights.get(joint.child, {})) for joint in joints]
    return RobotModel(links, weighed, document=text if isinstance(text, str) else decode_text(text))


def _weight(link: ElementTree.Element) -> dict[str, Any]:
    """Return a link's mass and its centre. They only refine a fit, so bad ones are passed over."""
    mass, origin = link.find("inertial/mass"), link.find("inertial/origin")
    words = "0 0 0" if origin is None else origin.get("xyz", "0 0 0")
    with contextlib.suppress(ValueError):
        kg, x, y, z = map(float, ["" if mass is None else mass.get("value", ""), *words.split()])
        if kg > 0 and math.hypot(kg, x, y, z) < _ABSURD:
            return {"mass_kg": kg, "centre_m": (x, y, z)}
    return {}


def _joint(element: ElementTree.Element) -> Joint:
    from urdf_parser_py import urdf
    from urdf_parser_py.xml_reflection.core import ParseError

    try:
        return _converted(urdf.Joint.from_xml_string(_kinematic_part(element)))
    except (ParseError, ValueError, AssertionError) as error:
        cause = str(error).splitlines()[-1].rstrip(".")
        raise InputError(f"joint {element.get('name', '')!r} cannot be read: {cause}.") from None


def _kinematic_part(element: ElementTree.Element) -> bytes:
    """Return the joint without the parts that urdf_parser_py would complain of on stderr."""

    def kept(source: ElementTree.Element, names: tuple[str, ...]) -> dict[str, str]:
        return {name: source.attrib[name] for name in names if name in source.attrib}

    joint = ElementTree.Element("joint", kept(element, ("name", "type")))
    for tag, names in _JOINT_TAGS.items():
        for child in element.findall(tag)[:1]:
            ElementTree.SubElement(joint, tag, _DEFAULTS.get(tag, {}) | kept(child, names))
    return bytes(ElementTree.tostring(joint))


def _converted(joint: Any) -> Joint:
    origin = joint.origin and Pose.from_euler(joint.origin.xyz, joint.origin.rpy, "sxyz")
    fields: dict[str, Any] = {"origin": origin or Pose()}
    if joint.type in MOVING_KINDS:
        axis = joint.axis or (1.0, 0.0, 0.0)
        length = math.hypot(*axis)
        if not 0 < length < math.inf:
            raise InputError("its axis has no direction")
        fields["axis"] = tuple(value / length for value in axis)
        if limit := joint.limit:
            fields["max_speed"] = limit.velocity if limit.velocity > 0 else math.inf
            if joint.type != "continuous":
                fields |= {"lower": float(limit.lower), "upper": float(limit.upper)}
        if mimic := joint.mimic:
            multiplier = 1.0 if mimic.multiplier is None else mimic.multiplier
            if not math.isfinite(multiplier + (mimic.offset or 0.0)):
                raise InputError("its <mimic> tag holds NaN or infinity")
            fields["mimic"] = Mimic(mimic.joint, multiplier, mimic.offset or 0.0)
    return Joint(joint.name, joint.type, joint.parent, joint.child, **fields)
