"""Robot models from Denavit-Hartenberg parameters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.model import KinematicChain, RobotModel

BASE, TOOL = "base", "tool"


@dataclass(frozen=True, kw_only=True)
class DhRow:
    """One joint. Its position adds to theta or, if it is prismatic, to d."""

    name: str
    kind: str
    a_m: float
    d_m: float
    alpha_rad: float
    theta_rad: float
    lower: float = -math.inf
    upper: float = math.inf


@dataclass(frozen=True)
class DhTable:
    """Rows in the ``standard`` or the ``modified`` convention."""

    rows: tuple[DhRow, ...]
    convention: str


def dh_model(rows: Sequence[DhRow], convention: str) -> RobotModel:
    """Return a chain of the links ``base``, one named after each joint, and ``tool`` on the last.

    A ``standard`` row is ``Rz(theta) Tz(d) Tx(a) Rx(alpha)``, and a ``modified`` one is
    ``Rx(alpha) Tx(a) Rz(theta) Tz(d)``.
    """
    links, joints = [BASE], []
    for row in rows:
        if row.name == BASE or (row.name == TOOL and row is not rows[-1]):
            raise InputError(f"the name {row.name!r} is kept for an end of the chain. Use another.")
        along_z = Pose.from_rotation_vector((0, 0, row.d_m), (0, 0, row.theta_rad))
        along_x = Pose.from_rotation_vector((row.a_m, 0, 0), (row.alpha_rad, 0, 0))
        origin, tail = (along_z, along_x) if convention == "standard" else (along_x, along_z)
        joints.append(
            Joint(
                row.name, row.kind, links[-1], row.name, origin, (0, 0, 1), tail, row.lower,
                row.upper,
            )
        )  # fmt: skip
        links.append(row.name)
    if links[-1] != TOOL:
        joints.append(Joint(TOOL, "fixed", links[-1], TOOL))
        links.append(TOOL)
    return RobotModel(links, joints, TOOL, DhTable(tuple(rows), convention))


def in_other_convention(chain: KinematicChain) -> KinematicChain | None:
    """Return the chain that its DH table gives in the other convention, if it has such a table."""
    if all(step.joint.tail == Pose() for step in chain.steps):
        return None
    joints = {n: replace(j, origin=j.tail, tail=j.origin) for n, j in chain.model_joints.items()}
    steps = [replace(step, joint=joints[step.joint.name]) for step in chain.steps]
    return KinematicChain(chain.target, chain.source, steps, joints)
