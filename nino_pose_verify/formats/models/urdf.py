"""URDF text, read for its kinematics, masses and shapes.

What ROS loads is loaded. A joint that cannot be used is refused only by a chain that holds it.
"""

import contextlib
import functools
import math
from collections import Counter
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.xml_text import parse_xml, well_formed
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.joint import MOVING_KINDS, Joint, Mimic
from nino_pose_verify.kinematics.model import RobotModel, refuse_too_large
from nino_pose_verify.kinematics.shapes import Shape
from nino_pose_verify.remarks import remark
from nino_pose_verify.text import decode_text

_ABSURD = 1e9
_MOST_NOTES = 5
#: In kg/m^3. Real links are several times as dense, so an inertia that gives less is a placeholder.
_LEAST_DENSITY = 100.0
#: A box that is more slender adds little to a link's centre line, and mostly comes of a slip.
_MOST_SLENDER = 6.0
_KINDS = (*MOVING_KINDS, "fixed", "floating", "planar")


def uses_xacro(root: Element) -> bool:
    """Return whether the document has macros or expressions left to expand."""
    if any(element.tag.startswith("xacro:") for element in root.iter()):
        return True
    values = (v for joint in root.iter("joint") for e in joint.iter() for v in e.attrib.values())
    return any("${" in value or "$(" in value for value in values)


def parse_urdf(text: str | bytes) -> RobotModel:
    """Return the model that a URDF document describes."""
    document = well_formed(text if isinstance(text, str) else decode_text(text))
    root = parse_xml(document)
    if root.tag != "robot":
        raise InputError(f"a URDF starts with <robot>, not <{root.tag}>. Convert it to URDF.")
    refuse_too_large(len(root.findall("link")), list(map(_ends, root.findall("joint"))))
    if uses_xacro(root):
        raise InputError("the URDF still holds xacro. Give the xacro file as robot_model.")
    weights = {link.get("name", ""): _weight(link) for link in root.findall("link")}
    if not weights or not all(weights):
        raise InputError("a URDF needs at least one <link>, and a name on each.")
    notes: list[str] = []
    if root.get("version", "1.0") == "1.0" and root.find("joint/origin[@quat_xyzw]") is not None:
        notes.append(remark("quat_xyzw"))
    joints = [_joint(element) for element in root.findall("joint")]
    links, joints = _as_tree(list(weights), _without_stray_mimics(joints, notes), notes)
    notes += [remark("joint_unusable", joint=j.name, flaw=j.flaw) for j in joints if j.flaw]
    weighed = [replace(joint, **weights[joint.child]) for joint in joints]
    model = RobotModel(links, weighed, document=document)
    model.shapes = functools.partial(_shapes, document, links)
    if notes:
        more = len(notes[_MOST_NOTES:])
        model.notes = (remark("in_the_model", oddities=notes[:_MOST_NOTES], more=more),)
    return model


def _without_stray_mimics(joints: list[Joint], notes: list[str]) -> list[Joint]:
    """A joint that mimics no moving joint has only its own position, as in ROS."""
    moving = {joint.name for joint in joints if joint.moves}
    flawed = {joint.name for joint in joints if joint.flaw}
    follows = {joint.name: joint.mimic.joint for joint in joints if joint.mimic}

    def checked(joint: Joint) -> Joint:
        if joint.mimic is None:
            return joint
        if (leader := joint.mimic.joint) in flawed:
            return replace(joint, mimic=None, flaw=f"it mimics the unusable joint {leader!r}")
        if leader in moving and follows.get(leader) != joint.name:
            return joint
        notes.append(remark("stray_mimic", joint=joint.name, leader=leader))
        return replace(joint, mimic=None)

    return list(map(checked, joints))


def _as_tree(
    links: list[str], joints: list[Joint], notes: list[str]
) -> tuple[list[str], list[Joint]]:
    """Leave out what hangs loose. Of two joints to one link, neither says where that link is."""
    known = set(links)
    parents = {joint.parent for joint in joints}
    if missing := [j.name for j in joints if j.child not in known and j.child not in parents]:
        notes.append(remark("loose_joints", joints=missing))
    above = {joint.child: joint for joint in reversed(joints) if joint.child in known}
    for child, count in Counter(joint.child for joint in joints).items():
        if count > 1 and child in above:
            flaw = f"{count} joints have the child link {child!r}"
            above[child] = replace(above[child], flaw=flaw)
    if loose := {link for link in links if above and link not in above and link not in parents}:
        notes.append(remark("loose_links", links=sorted(loose)))
    in_order = dict.fromkeys(joint.child for joint in joints if joint.child in above)
    return [link for link in links if link not in loose], [above[child] for child in in_order]


def _weight(link: Element) -> dict[str, Any]:
    """Return a link's mass and its centre. They only refine a fit, so bad ones are passed over."""
    with contextlib.suppress(ValueError):
        (kg,) = _numbers(link, "inertial/mass", "value", 0)
        centre_m = _numbers(link, "inertial/origin", "xyz", 0, 0, 0)
        if kg > 0 and math.hypot(kg, *centre_m) < _ABSURD:
            return {"mass_kg": kg, "centre_m": centre_m}
    return {}


def _shapes(document: str, links: list[str]) -> dict[str, list[Shape]]:
    """Return each link's collision shapes, or else its visual ones. A mesh is not read."""
    elements = {link.get("name"): link for link in parse_xml(document).findall("link")}
    shapes = {}
    for name in links:
        link = elements[name]
        given = list(map(_primitive, link.findall("collision") or link.findall("visual")))
        own = [shape for shape in given if shape]
        if not (given and all(given)) and (box := _inertia_box(link)):
            own.append(box)
        elif not all(given):
            own.append(Shape(Pose(), guessed=True))
        if own:
            shapes[name] = own
    return shapes


def _primitive(element: Element) -> Shape | None:
    """Return a box, cylinder, sphere or capsule, unless it is none or its numbers are bad."""
    with contextlib.suppress(ValueError):
        for kind in ("box", "cylinder", "sphere", "capsule"):
            tag = f"geometry/{kind}"
            x, y, z = _numbers(element, tag, "size", 0, 0, 0)
            (radius,), (length,) = (_numbers(element, tag, key, 0) for key in ("radius", "length"))
            sizes = x, y, z, radius, length
            if any(sizes) and all(0 <= size < _ABSURD for size in sizes):
                if kind == "cylinder" and radius:
                    return Shape(_origin(element), (radius, radius, length / 2), cylinder=True)
                return Shape(_origin(element), (x / 2, y / 2, (z + length) / 2), radius)
    return None


def _inertia_box(link: Element) -> Shape | None:
    """Return the solid box with the link's mass and inertia: ``I_xx = m (y^2 + z^2) / 12``."""
    if not (weight := _weight(link)):
        return None
    with contextlib.suppress(ValueError):
        keys = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")
        inertia = np.reshape([_numbers(link, "inertial/inertia", key, 0) for key in keys], (3, 3))
        if np.abs(inertia).max() < _ABSURD * weight["mass_kg"]:
            moments, axes = np.linalg.eigh(inertia / weight["mass_kg"])
            sides_m = np.sqrt(6 * np.abs(moments.sum() - 2 * moments))
            # The middle side stands in for the shortest, so that no wide sheet passes as dense.
            _, width_m, length_m = np.sort(sides_m)
            is_dense = weight["mass_kg"] > _LEAST_DENSITY * length_m * width_m**2
            if is_dense and length_m < _MOST_SLENDER * width_m:
                matrix = np.eye(4)
                matrix[:3, :3] = axes * np.linalg.det(axes)
                origin = _origin(link.findall("inertial")[0]) @ Pose.from_matrix(matrix)
                return Shape(origin, tuple(sides_m / 2), guessed=True)
    return None


def _joint(element: Element) -> Joint:
    name, kind = element.get("name", ""), element.get("type", "")
    parent, child = _ends(element)
    try:
        if kind not in _KINDS:
            raise ValueError(f"its type {kind!r} is unknown")
        motion = _motion(element, kind) if kind in MOVING_KINDS else {}
        return Joint(name, kind, parent, child, _origin(element), **motion)
    except ValueError as error:
        return Joint(name, "fixed", parent, child, flaw=str(error).rstrip("."))


def _ends(joint: Element) -> tuple[str, str]:
    return _text(joint, "parent", "link") or "", _text(joint, "child", "link") or ""


def _origin(joint: Element) -> Pose:
    xyz = _numbers(joint, "origin", "xyz", 0, 0, 0)
    if _text(joint, "origin", "quat_xyzw") is None:
        return Pose.from_euler(xyz, _numbers(joint, "origin", "rpy", 0, 0, 0), "sxyz")
    if _text(joint, "origin", "rpy") is not None:
        raise ValueError("its origin has both rpy and quat_xyzw")
    return Pose(xyz, _numbers(joint, "origin", "quat_xyzw", 0, 0, 0, 1))


def _motion(joint: Element, kind: str) -> dict[str, Any]:
    # ROS gives an <axis> without xyz no direction.
    axis = _numbers(joint, "axis", "xyz", joint.find("axis") is None, 0, 0)
    if not 0 < (length := math.hypot(*axis)) < math.inf:
        raise ValueError("its axis has no direction")
    fields: dict[str, Any] = {"axis": tuple(value / length for value in axis)}
    if joint.find("limit") is not None:
        (speed,) = _numbers(joint, "limit", "velocity", 0)
        fields["max_speed"] = speed if speed > 0 else math.inf
        for end in ("lower", "upper") if kind != "continuous" else ():
            (fields[end],) = _numbers(joint, "limit", end, 0)
    if joint.find("mimic") is not None:
        gain = _numbers(joint, "mimic", "multiplier", 1) + _numbers(joint, "mimic", "offset", 0)
        if not math.isfinite(sum(gain)):
            raise ValueError("its <mimic> tag holds NaN or infinity")
        fields["mimic"] = Mimic(_text(joint, "mimic", "joint") or "", *gain)
    return fields


def _text(element: Element, tag: str, attribute: str) -> str | None:
    found = element.find(tag)
    return None if found is None else found.get(attribute)


def _numbers(element: Element, tag: str, attribute: str, *default: float) -> tuple[float, ...]:
    """Return an attribute's numbers, which must be as many as those of its default."""
    text = _text(element, tag, attribute)
    with contextlib.suppress(ValueError):
        values = tuple(map(float, default if text is None else text.split()))
        if len(values) == len(default):
            return values
    wanted = f"{len(default)} numbers" if len(default) > 1 else "a number"
    raise ValueError(f"{attribute}={text!r:.60} in its <{tag}> is not {wanted}")
