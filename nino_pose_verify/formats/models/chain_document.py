"""A kinematic chain in the types of strict JSON, for results that must stand without the model."""

import math
from collections.abc import Mapping
from typing import Any

from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain, Step
from nino_pose_verify.kinematics.joint import Joint, Mimic


def chain_document(chain: KinematicChain) -> dict[str, Any]:
    """Return the chain's steps and their joints. The rest of its model is left out."""
    joints = {joint.name: joint for joint in (*(s.joint for s in chain.steps), *chain.joints)}
    return {
        "from_link": chain.target,
        "to_link": chain.source,
        "steps": [
            {
                "joint": step.joint.name,
                "upward": step.upward,
                "drive": [step.drive.joint, step.drive.multiplier, step.drive.offset],
            }
            for step in chain.steps
        ],
        "joints": list(map(_joint_entry, joints.values())),
    }


def chain_from(document: Mapping[str, Any]) -> KinematicChain:
    """Undo `chain_document`. A damaged one raises ValueError, TypeError or LookupError."""
    joints = {joint.name: joint for joint in map(_joint, document["joints"])}
    steps = [Step(joints[s["joint"]], s["upward"], Mimic(*s["drive"])) for s in document["steps"]]
    return KinematicChain(document["from_link"], document["to_link"], steps, joints)


def _joint_entry(joint: Joint) -> dict[str, Any]:
    return {
        "name": joint.name,
        "type": joint.kind,
        "parent": joint.parent,
        "child": joint.child,
        "origin": joint.origin.as_values().tolist(),
        "axis": list(map(float, joint.axis)),
        "tail": joint.tail.as_values().tolist(),
        "limits": [end if math.isfinite(end) else None for end in (joint.lower, joint.upper)],
    }


def _joint(entry: Mapping[str, Any]) -> Joint:
    lower, upper = entry["limits"]
    return Joint(
        entry["name"],
        entry["type"],
        entry["parent"],
        entry["child"],
        origin=Pose.from_values(entry["origin"]),
        axis=tuple(map(float, entry["axis"])),
        tail=Pose.from_values(entry["tail"]),
        lower=-math.inf if lower is None else lower,
        upper=math.inf if upper is None else upper,
    )
