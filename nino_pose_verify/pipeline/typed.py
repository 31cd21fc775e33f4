"""What a typed table lacks or has beside a robot's recording: orientations, mocap and commands."""

from dataclasses import replace
from typing import Any

import numpy as np

from nino_pose_verify.data.euler import euler_quaternions
from nino_pose_verify.data.recording import METRES_PER_UNIT, JointStream, PoseStream, Recording
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import rising
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.pipeline.robot.joints import ModelChain, calculate, unit_sizes
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import CALIBRATION, READING, RECORD
from nino_pose_verify.settings.kinds import specs


def with_own_order(table: Recording, settings: Settings) -> Recording:
    """Read the Euler angles of the robot's side, and of its commands, in ``pose_euler_order``."""
    if not ((order := settings.pose_euler_order) and table.reported and table.reported.euler):
        return table

    def reread(poses: PoseStream) -> PoseStream:
        euler = poses.euler and replace(poses.euler, order=order)
        return replace(poses, euler=euler, quaternion=euler_quaternions(euler)) if euler else poses

    return replace(
        table,
        reported=reread(table.reported),
        streams=[reread(each) if each.role == "commanded" else each for each in table.streams],
        notes=(*table.notes, remark("own_euler_order", order=order)),
        applied=frozenset({*table.applied, "pose_euler_order"}),
    )


def typed_angles(table: Recording | None) -> PoseStream | None:
    """Return the rows in which a table gives the robot's rotation as Euler angles."""
    if not (table and table.reported and (euler := table.reported.euler)):
        return None
    given = table.reported[np.flatnonzero(np.isfinite(euler.angles).all(axis=1))]
    return given[rising(given.stamps_ns)]


def with_orientation(table: Recording, settings: Settings) -> Recording:
    """Give reported positions the orientation that the joints in their rows give, or else none."""
    reported, joints = table.reported, table.joints
    if not reported or reported.quaternion is not None or settings.judges_calculated:
        return table
    in_rows = joints and np.array_equal(joints.stamps_ns, reported.stamps_ns)
    if in_rows and (calculated := calculated_poses(table, settings)) is not None:
        note = remark("orientation_calculated")
        turned = replace(reported, quaternion=calculated[:, 3:])
        return replace(table, reported=turned, notes=(*table.notes, note))
    offsets = [n for n in ("tool_in_gripper", "gripper_in_body") if any(getattr(settings, n)[:3])]
    if offsets:
        raise InputError(
            f"the robot's side in {table.path} has positions only, so the offset in {offsets[0]} "
            "has no direction. Add its orientation, or its joints and robot_model, or measure the "
            "very point that the robot reports."
        )
    unturned = replace(reported, quaternion=np.tile(quaternion.IDENTITY, (len(reported), 1)))
    return replace(table, reported=unturned, reported_is_point=True)


def as_points(chunk: Recording, settings: Settings) -> Recording:
    """Drop mocap's orientations, for a robot that reports none. A base body keeps its own."""
    base = settings.mocap_base_body.lower()
    is_base = [bool(base) and each.body.lower() == base for each in chunk.streams]
    streams = [
        each if keeps else replace(each, quaternion=None, euler=None)
        for each, keeps in zip(chunk.streams, is_base, strict=True)
    ]
    return replace(chunk, streams=streams)


def without_measurement(table: Recording, settings: Settings) -> tuple[Recording, Settings] | None:
    """Return a table that has no measured pose, with the calculated one in its place.

    Nothing about mocap applies to that pose, so the settings come back without any of it.
    """
    named = settings.mocap_body or settings.pose_body or settings.judges_calculated
    if table.reported is None or named or any(s.role == "measured" for s in table.streams):
        return None
    own = [each for each in table.streams if each.role == "calculated"][:1]
    units = settings.pose_units
    if not own and table.joints and (values := calculated_poses(table, settings)) is not None:
        stamps_ns, units = table.joints.stamps_ns, None
        own = [PoseStream(stamps_ns, values[:, :3], values[:, 3:], body="calculated", units="m")]
    if not own:
        return None
    streams = [replace(own[0], role="stand_in"), *(s for s in table.streams if s is not own[0])]
    of_mocap = [
        n for n, spec in specs(settings).items() if spec.group in (READING, CALIBRATION, RECORD)
    ]
    plain = settings.replace(**dict.fromkeys(of_mocap) | {"mocap_units": units})
    return replace(table, streams=streams), plain


def calculated_poses(table: Recording, settings: Settings) -> Floats | None:
    """Return X_WG for each row of joints as (n, 7), NaN where unknown, if the model gives it."""
    if table.model is None or (joints := table.joints) is None:
        return None
    chain = ModelChain(table.model, settings, TfTree()).chain
    if not {*chain.joint_names} <= {*joints.names}:
        return None
    q = joints.positions[:, [joints.names.index(name) for name in chain.joint_names]]
    X_WG, known = calculate(chain, q * unit_sizes(chain, settings, joints.units), None)
    return np.where(known[:, None], X_WG.as_values(), np.nan)


def typed_commands(
    table: Recording, chain: KinematicChain | None, settings: Settings
) -> dict[str, Any]:
    """Return the fields of `RunInfo` that hold a table's commands, in radians and metres."""
    targets = next((each for each in table.poses if each.role == "commanded"), None)
    if targets is not None:
        size_m = METRES_PER_UNIT[settings.pose_units or targets.units or "m"]
        targets = replace(targets, position=targets.position * size_m, units="m")
    commands = _in_si(table.joint_commands, chain, settings)
    joints = _in_si(table.joints, chain, settings) if commands and not chain else None
    return {"typed_targets": targets, "typed_commands": commands, "typed_joints": joints}


def _in_si(
    joints: JointStream | None, chain: KinematicChain | None, settings: Settings
) -> JointStream | None:
    """Without a model, only the joints whose unit is stated are known to be angles."""
    if joints is None:
        return None
    if chain:
        sizes = dict(zip(chain.joint_names, unit_sizes(chain, settings, joints.units), strict=True))
    else:
        units = {name: settings.joint_units or joints.units.get(name) for name in joints.names}
        sizes = {name: np.pi / 180 if unit == "deg" else 1 for name, unit in units.items() if unit}
    columns = [i for i, name in enumerate(joints.names) if name in sizes]
    names = tuple(joints.names[i] for i in columns)
    positions = joints.positions[:, columns] * [sizes[name] for name in names]
    return JointStream(joints.stamps_ns, names, positions) if names else None
