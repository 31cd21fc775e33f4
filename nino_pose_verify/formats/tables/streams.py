"""Streams of poses and of joints from the columns of a table."""

import re
from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.euler import euler_quaternions
from nino_pose_verify.data.recording import METRES_PER_UNIT, EulerAngles, JointStream, PoseStream
from nino_pose_verify.errors import listing
from nino_pose_verify.formats.tables.block import Columns
from nino_pose_verify.formats.tables.layouts.headers import ORIENTATIONS, Layout
from nino_pose_verify.formats.tables.units import ANGLE_UNITS, METRES, RADIANS, split_unit
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.settings import Settings

_COMMANDED = re.compile(r"(commanded|cmd)[ _]+(?=.)", re.IGNORECASE)


def pose_stream(
    stamps_ns: Ints,
    body: str,
    position: Floats,
    units: str | None,
    orientation: Floats | EulerAngles | None = None,
) -> PoseStream:
    """Return a stream in which a row with any value missing is NaN throughout."""
    if units and units not in METRES_PER_UNIT:
        position, units = position * METRES[units], "m"
    euler = None
    if isinstance(orientation, EulerAngles):
        euler, orientation = orientation, euler_quaternions(orientation)
    lost = np.isnan(position.sum(axis=1))
    if orientation is not None:
        lost |= np.isnan(orientation.sum(axis=1))
        orientation[lost] = np.nan
    position[lost] = np.nan
    return PoseStream(stamps_ns, position, orientation, body=body, units=units, euler=euler)


def matrix_quaternions(columns: Columns, R: Floats) -> Floats:
    """Return the quaternions of a table's rotation matrices, and NaN for blank or zero ones."""
    known = np.abs(R).sum(axis=(1, 2)) > 0
    R = np.where(known[:, None, None], R, np.eye(3))
    skew = np.abs(R @ np.swapaxes(R, 1, 2) - np.eye(3)).max(axis=(1, 2))
    columns.refuse(
        (skew > 0.02) | (np.linalg.det(R) < 0),
        "the rotation matrix is not orthonormal and right-handed. Correct it, or blank it.",
    )
    return np.where(known[:, None], quaternion.from_matrix(R), np.nan)


def named_pose(
    columns: Columns, layout: Layout, body: str, stamps_ns: Ints, settings: Settings
) -> PoseStream:
    """Return the poses of one of a plain table's bodies."""
    axes = [layout.bodies[body][axis] for axis in "xyz"]
    units = _one_unit(columns, layout, axes, list(METRES))
    orientation = _orientation(columns, layout, layout.bodies[body], settings)
    return pose_stream(stamps_ns, body, columns.stack(axes), units, orientation)


def pose_columns(layout: Layout, body: str) -> list[int]:
    """Return the columns that `named_pose` makes a body's poses of."""
    parts = layout.bodies[body]
    angles = ORIENTATIONS.get(_orientation_kind(parts) or "", ())
    return [parts[name] for name in (*"xyz", *angles)]


def joint_headings(headers: Sequence[str], *, with_commands: bool) -> tuple[tuple[str, str], ...]:
    """Return each header with the name of the joint whose feedback or command it holds."""
    matches = ((header, _COMMANDED.match(header)) for header in headers)
    return tuple(
        (header, _name_and_unit(header[command.end() :] if command else header)[0])
        for header, command in matches
        if with_commands or not command
    )


def read_joints(
    columns: Columns, headers: Sequence[str], indices: Sequence[int], stamps_ns: Ints
) -> tuple[JointStream | None, JointStream | None]:
    """Return the feedback and the commands in some of a table's columns."""
    feedback = [(i, headers[i]) for i in indices if not _COMMANDED.match(headers[i])]
    commands = [(i, headers[i][m.end() :]) for i in indices if (m := _COMMANDED.match(headers[i]))]
    return _joints(columns, feedback, stamps_ns), _joints(columns, commands, stamps_ns)


def _joints(
    columns: Columns, headers: list[tuple[int, str]], stamps_ns: Ints
) -> JointStream | None:
    if not headers:
        return None
    joints: dict[str, str | None] = {}
    for _, header in headers:
        name, unit = _name_and_unit(header)
        if name in joints:
            raise columns.sheet.error(f"two columns are named {name!r}. Rename or delete one.")
        joints[name] = unit
    angle_units = {unit for unit in joints.values() if unit in ANGLE_UNITS}
    scales = METRES | RADIANS if "rad" in angle_units else METRES
    positions = columns.stack([i for i, _ in headers])
    positions *= [scales.get(unit or "", 1.0) for unit in joints.values()]
    units = "rad" if "rad" in angle_units else next(iter(angle_units), None)
    return JointStream(stamps_ns, tuple(joints), positions, units)


def _name_and_unit(header: str) -> tuple[str, str | None]:
    name, unit = split_unit(header)
    return (name, unit) if unit in (*ANGLE_UNITS, *METRES) else (header, None)


def _orientation_kind(parts: dict[str, int]) -> str | None:
    return next((kind for kind, names in ORIENTATIONS.items() if parts.keys() >= {*names}), None)


def _orientation(
    columns: Columns, layout: Layout, parts: dict[str, int], settings: Settings
) -> Floats | EulerAngles | None:
    kind = _orientation_kind(parts)
    if kind is None:
        given = listing(layout.names[i] for part, i in parts.items() if part not in ("x", "y", "z"))
        if parts.keys() & {"qx", "qy", "qz"}:
            raise columns.sheet.error(
                f"the columns {given} are no whole quaternion. Give qx, qy, qz and qw."
            )
        if len(parts) > 3:
            columns.sheet.notes.append(
                f"{given} is no whole orientation, so only the position is used."
            )
        return None
    indices = [parts[name] for name in ORIENTATIONS[kind]]
    values, given = columns.stack(indices), listing(layout.names[i] for i in indices)
    if np.isnan(values).all():
        columns.sheet.notes.append(f"{given} are empty, so only the position is used.")
        return None
    if kind == "quaternion":
        return values
    if kind == "matrix":
        return matrix_quaternions(columns, values.reshape(-1, 3, 3))
    stated = _one_unit(columns, layout, indices, ANGLE_UNITS)
    units = settings.angle_units or stated or _evident_unit(columns, values, given)
    columns.sheet.applied.add("angle_units")
    if stated and units != stated:
        columns.sheet.notes.append(
            f"{given} are read in {units}, as angle_units says, and not in {stated}."
        )
    if kind == "rotation_vector":
        return quaternion.from_rotation_vector(values * RADIANS[units])
    columns.sheet.applied.add("euler_order")
    if not settings.euler_order:
        if kind != "roll_pitch_yaw":
            raise columns.sheet.error(
                f"the columns {given} do not say in which order they turn. Set --euler-order, "
                "or name them rotvec_x, rotvec_y and rotvec_z if they are a rotation vector."
            )
        columns.sheet.notes.append(
            "Roll, pitch and yaw are read as in ROS: about the fixed x, y and z, in that order. "
            "Set euler_order if they are not."
        )
    return EulerAngles(values, units, settings.euler_order or "sxyz", kind != "in_sequence")


def _evident_unit(columns: Columns, angles: Floats, given: str) -> str:
    sizes = np.abs(angles[np.isfinite(angles)])
    if not sizes.any():
        return "rad"
    # Unwrapped radians, or one slip of the keyboard, can pass a full turn too.
    if np.mean(sizes > 4 * np.pi) > 0.1:
        columns.sheet.notes.append(f"{given} reach {sizes.max():g}, so they are read as degrees.")
        return "deg"
    raise columns.sheet.error(
        f"the header gives no unit for {given}. Set --angle-units to rad or deg."
    )


def _one_unit(
    columns: Columns, layout: Layout, indices: Sequence[int], known: Sequence[str]
) -> str | None:
    units = sorted({unit for i in indices if (unit := layout.units[i])})
    if len(units) > 1 or (units and units[0] not in known):
        raise columns.sheet.error(
            f"the columns {listing(layout.names[i] for i in indices)} are in {listing(units)}. "
            f"Give them all the same unit, out of {', '.join(known)}."
        )
    return units[0] if units else None
