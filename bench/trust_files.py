"""The trust benchmark's robots as URDF, and their recordings as bags."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.trust_arm import Design, Floats, edges, forward, values
from nino_pose_verify.data.recording import JointStream, PoseStream, Recording
from nino_pose_verify.formats.bags.writer import write_bag
from nino_pose_verify.geometry.tf_edge import Transforms

REFERENCE, GRIPPER, MOCAP_TOPIC = "world", "gripper", "/mocap/hand/pose"
_START_NS = 1_700_000_000 * 10**9


@dataclass(frozen=True)
class Signals:
    """What the robot and mocap publish in one recording."""

    robot_stamps_s: Floats
    feedback_rad: Floats
    mocap_stamps_s: Floats
    X_MB: Floats


def urdf(design: Design, inertials: bool) -> str:
    """Return the nominal model."""
    links, joints = _links(design), ("mount", *_joints(design), "flange")
    lines = ['<robot name="servo_arm">', f'  <link name="{REFERENCE}"/>']
    for i, name in enumerate(joints):
        moves = 0 < i < len(joints) - 1
        lines.append(f'  <link name="{links[i + 1]}">')
        if moves and inertials:
            lines += [
                "    <inertial>",
                f'      <origin xyz="{_words(design.centres_m[i - 1])}"/>',
                f'      <mass value="{design.masses_kg[i - 1]:.4f}"/>',
                '      <inertia ixx="4e-5" ixy="0" ixz="0" iyy="4e-5" iyz="0" izz="4e-5"/>',
                "    </inertial>",
            ]
        lines += [
            "  </link>",
            f'  <joint name="{name}" type="{"revolute" if moves else "fixed"}">',
            f'    <parent link="{links[i]}"/>',
            f'    <child link="{links[i + 1]}"/>',
            f'    <origin xyz="{_words(design.xyz_m[i])}" rpy="{_words(design.rpy_rad[i])}"/>',
        ]
        if moves:
            lines += [
                f'    <axis xyz="{_words(design.axes[i - 1])}"/>',
                '    <limit lower="-2.6" upper="2.6" effort="2.5" velocity="6"/>',
            ]
        lines.append("  </joint>")
    return "\n".join([*lines, "</robot>", ""])


def write_chain_bag(path: Path, design: Design, signals: Signals) -> None:
    """Write mocap, the joint states, and a tf edge for each joint."""
    stamps_ns, links = _ns(signals.robot_stamps_s), _links(design)
    transforms = []
    for i, X in enumerate(edges(design.origins, design.axes, signals.feedback_rad)):
        static = i in (0, len(links) - 2)
        rows = slice(1 if static else None)
        transforms.append(Transforms(*links[i : i + 2], stamps_ns[rows], *_split(X[rows]), static))
    joints = JointStream(stamps_ns, _joints(design), signals.feedback_rad)
    write_bag(path, Recording(str(path), "bag", transforms, [_mocap(signals)], joints=joints))


def write_single_edge_bag(path: Path, design: Design, signals: Signals) -> None:
    """Write mocap, and one tf edge from the reference frame to the gripper."""
    X_WG = forward(design.origins, design.axes, signals.feedback_rad)[-1]
    edge = Transforms(REFERENCE, GRIPPER, _ns(signals.robot_stamps_s), *_split(X_WG))
    write_bag(path, Recording(str(path), "bag", [edge], [_mocap(signals)]))


def _mocap(signals: Signals) -> PoseStream:
    frames = np.full(len(signals.X_MB), "mocap", dtype=object)
    return PoseStream(
        _ns(signals.mocap_stamps_s), *_split(signals.X_MB), MOCAP_TOPIC, frames=frames
    )


def _joints(design: Design) -> tuple[str, ...]:
    return tuple(f"joint_{i + 1}" for i in range(len(design.axes)))


def _links(design: Design) -> list[str]:
    return [REFERENCE, "base_link", *(f"link_{i + 1}" for i in range(len(design.axes))), GRIPPER]


def _split(X: Floats) -> list[Floats]:
    return np.hsplit(values(X), [3])


def _ns(time_s: Floats) -> np.ndarray:
    return _START_NS + np.round(time_s * 1e9).astype(np.int64)


def _words(vector: Floats) -> str:
    return " ".join(f"{value + 0.0:.12g}" for value in vector)
