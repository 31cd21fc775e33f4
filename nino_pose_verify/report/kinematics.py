"""What fk, plan and template print."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.kinematics.planning.clearance import Margins
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.plan import Plan
from nino_pose_verify.kinematics.planning.trajectory import Trajectory
from nino_pose_verify.report.tables import Table
from nino_pose_verify.wording import DEG, MM, Unit, joined, paragraphs

_GIMBAL_LOCK_PITCH_DEG = 85.0
_PLAIN = Unit("", 1.0)
_SURFACES = {
    "feet": "the floor under {}",
    "mount": "the mounting plane at {}",
    "floor": "a floor through {}",
    "given": "as you gave it",
}


def fk_document(
    model: RobotModel, chain: KinematicChain, posture: Mapping[str, float], links: bool
) -> dict[str, Any]:
    """Return the chain's pose as JSON and, with ``links``, that of each link on the way."""
    document = _pose(chain, posture) | {"posture": posture}
    if links:
        names = [chain.target, *(step.link for step in chain.steps)]
        document["links"] = [
            _pose(model.chain(chain.target, link), posture)
            | {"step": _pose(model.chain(previous, link), posture)}
            for previous, link in itertools.pairwise(names)
        ]
    return document


def fk_text(document: Mapping[str, Any]) -> str:
    """Return `fk_document` for people."""
    blocks = [
        [*_pose_lines(link["step"]), _line(f"in {link['in']}, at (m)", link["position_m"])]
        for link in document.get("links", ())
    ]
    return paragraphs([*blocks, _pose_lines(document)])


def plan_text(plan: Plan, arm: PlannedArm, chain: KinematicChain) -> str:
    """Return a plan's steps, how far each joint goes, and what was left out."""
    trajectory = plan.trajectory
    steps = [label for label in dict.fromkeys(trajectory.labels) if not label.startswith("to ")]
    lines = [
        f"Planned {trajectory.duration_s:.0f} s for {chain.source}, in the axes of {chain.target}.",
        f"Steps: {', '.join(steps[1:])}.",
    ]
    return "\n".join([*lines, *_joint_lines(trajectory, arm, chain), *plan.left_out])


def postures_text(
    trajectory: Trajectory, count: int, arm: PlannedArm, chain: KinematicChain
) -> str:
    """Return how long the visits to some postures take, and how far each joint goes."""
    first = (
        f"Chose {count} postures for identifying the joints from {chain.target} to {chain.source}. "
        f"Visiting them takes {trajectory.duration_s:.0f} s."
    )
    return "\n".join([first, *_joint_lines(trajectory, arm, chain)])


def clearance_text(margins: Margins) -> str:
    """Return what the postures and the moves between them keep clear of, and what is not known."""
    lines = [
        f"Surface: the links keep {surface} ({_SURFACES[surface.kind].format(surface.link)})."
        for surface in margins.surfaces
    ]
    lines.append(
        f"Margin: {MM.brief(margins.margin_m)} from the surface and between links, during the "
        "moves too. Less is kept only where the robot is built closer, as at a joint."
    )
    if margins.link_radius_m is not None:
        lines.append(
            "Guessed: the thickness of links that have no box, cylinder or sphere in the model "
            f"(meshes are not read). They get up to {MM.brief(margins.link_radius_m)} more."
        )
    if margins.assumed_joints:
        lines.append(
            f"Taken to be at 0, or the nearest limit: {joined(margins.assumed_joints, 4)}."
        )
    lines.append(
        "Not known: the room, cables, markers, anything in the hand, and the robot's balance. "
        "Clear the space, and keep the power switch within reach."
    )
    return "\n".join(lines)


def _joint_lines(trajectory: Trajectory, arm: PlannedArm, chain: KinematicChain) -> list[str]:
    home = trajectory.labels.index("home")
    rows = []
    for joint, q in zip(arm.joints, trajectory.positions.T, strict=True):
        unit = DEG if joint.angular else MM
        values = (unit.fixed(value, 1) for value in (q[0], q[home], q.min(), q.max()))
        rows.append([f"{joint.name} ({unit.name})", *values])
    table = Table(["joint", "start", "home", "lowest", "highest"], rows)
    lines = [f"  {line}" for line in table.lines()]
    if still := [name for name in chain.joint_names if name not in arm.joint_names]:
        lines.append(f"These must stay still: {', '.join(still)}.")
    return lines


def _pose(chain: KinematicChain, posture: Mapping[str, float]) -> dict[str, Any]:
    X = chain.forward([posture[name] for name in chain.joint_names])
    angles = X.as_euler_rad("sxyz")
    return {
        "frame": chain.source,
        "in": chain.target,
        "matrix": X.as_matrix().tolist(),
        "position_m": X.position_m.tolist(),
        "quaternion_xyzw": (np.copysign(1, X.quaternion_xyzw[3]) * X.quaternion_xyzw).tolist(),
        "roll_pitch_yaw_rad": angles.tolist(),
        "near_gimbal_lock": bool(abs(np.degrees(angles[1])) > _GIMBAL_LOCK_PITCH_DEG),
    }


def _pose_lines(pose: Mapping[str, Any]) -> list[str]:
    lock = "  (near gimbal lock)" if pose["near_gimbal_lock"] else ""
    return [
        f"{pose['frame']} in {pose['in']}",
        *map(_line, ["matrix", "", "", ""], pose["matrix"]),
        _line("position (m)", pose["position_m"]),
        _line("quaternion (x y z w)", pose["quaternion_xyzw"]),
        _line("roll pitch yaw (deg)", pose["roll_pitch_yaw_rad"], DEG, 4) + lock,
    ]


def _line(label: str, values: Iterable[float], unit: Unit = _PLAIN, decimals: int = 6) -> str:
    return f"  {label:24}" + " ".join(unit.fixed(value, decimals).rjust(10) for value in values)
