"""One body's poses from the columns of a plain table."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.recording import EulerAngles, PoseStream
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.formats.tables.block import Columns
from nino_pose_verify.formats.tables.cells import Row, Sheet
from nino_pose_verify.formats.tables.plain.layout import (
    ORIENTATIONS,
    POSE_COLUMNS,
    Layout,
    orientation_kind,
)
from nino_pose_verify.formats.tables.plain.mapping import are_unit_length
from nino_pose_verify.formats.tables.plain.roles import is_controllers, role_of
from nino_pose_verify.formats.tables.streams import matrix_quaternions, pose_stream
from nino_pose_verify.formats.tables.units import ANGLE_UNITS, METRES, RADIANS
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, Ints, norm
from nino_pose_verify.geometry.units import are_degrees
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: No lab's gripper is this far from the origin, and most are if millimetres are read as metres.
_TOO_FAR_M = 100
_FULL_TURN_RAD = 6.3
#: An instrument's uncertainty is under this share of what it measures.
_TINY = 0.01
#: A table of more bodies is a tracker's, which is not searched for uncertainties.
_MOST_BODIES = 20


class UnclearAnglesError(InputError):
    """Angles whose unit or order is open. The positions beside them can still be used."""

    def __init__(self, sheet: Sheet, cause: str) -> None:
        super().__init__(f"{sheet.path}: {cause}")
        self.cause = cause


def adopt_quaternions(sheet: Sheet, layout: Layout, sample: list[Row]) -> None:
    """Find the quaternions that only their length of 1 tells from joints or from a position."""

    def is_quaternion(indices: Sequence[int]) -> bool:
        return are_unit_length(np.array([[sheet.number(r, i) for i in indices] for r in sample]))

    def without_orientation() -> list[str]:
        return [body for body, parts in layout.bodies.items() if len(parts) == 3]

    for body, parts in list(layout.bodies.items()):
        is_bare = parts.keys() == {*"xyz", "qw"} and len(without_orientation()) == 1
        if is_bare and is_quaternion([*parts.values()]):
            del layout.bodies[body]
            turned = {f"q{part[-1]}": i for part, i in parts.items()}
            layout.bodies[without_orientation()[0]] |= turned
    for body in without_orientation():
        found = layout.numbered[body] or layout.numbered.get(
            "" if len(layout.bodies) == 1 else body
        )
        if not found or len(found) != 4 or not is_quaternion([*found.values()]):
            continue
        given = layout.quoted(found.values())
        if sorted(found) != list("0123"):
            raise sheet.error(
                f"the columns {given} hold a quaternion, but do not say which is w. "
                f"Name them qx, qy, qz and qw, in the file or with {sheet.setting('columns')}."
            )
        layout.bodies[body].update(qw=found["0"], qx=found["1"], qy=found["2"], qz=found["3"])
        sheet.notes.append(remark("numbered_quaternion", given=given))
    taken = {i for body in layout.bodies for i in pose_columns(layout, body)}
    layout.others = [i for i in layout.others if i not in taken]


def settle_numbered_poses(
    sheet: Sheet, layout: Layout, sample: list[Row], settings: Settings
) -> None:
    """Say how each pose in numbered columns is read. Angles in degrees are no rotation vector."""
    for body in layout.numbered_poses:
        parts, indices = layout.bodies[body], pose_columns(layout, body)
        values = np.array([[sheet.number(row, i) for i in indices[3:]] for row in sample])
        first, is_tcp = layout.quoted(indices[:1]), is_controllers(body)
        if len(indices) == len(POSE_COLUMNS):
            if not are_unit_length(values):
                raise sheet.error(
                    f"the columns {first} and those after it end with no quaternion. Say which is "
                    f"which with {sheet.setting('columns')}."
                )
            sheet.notes.append(remark("numbered_pose", first=first))
        elif are_degrees(values) or (settings.euler_order and not is_tcp):
            turns = zip(ORIENTATIONS["in_sequence"], indices[3:], strict=True)
            layout.bodies[body] = {axis: parts[axis] for axis in "xyz"} | dict(turns)
        else:
            sheet.notes.append(remark("numbered_rotation_vector", first=first, is_sure=is_tcp))
            for i, unit in zip(indices, ["m" if is_tcp else None] * 3 + ["rad"] * 3, strict=True):
                layout.units[i] = layout.units[i] or unit


def drop_uncertainties(sheet: Sheet, layout: Layout, sample: list[Row], settings: Settings) -> None:
    """Leave out each point that is never negative, and tiny beside a measured body's motion."""
    points = {body: [parts[axis] for axis in "xyz"] for body, parts in layout.bodies.items()}
    points = {b: own for b, own in points.items() if role_of(b, beside_robot=True) == "measured"}
    if not 1 < len(points) <= _MOST_BODIES:
        return
    named = f"{settings.mocap_body}+{settings.mocap_base_body}+{settings.pose_body}".casefold()
    sizes, spans = {}, defaultdict[str | None, float](float)
    for body, own in points.items():
        values = np.array([[sheet.number(row, i) for i in own] for row in sample])
        if len(values := values[np.isfinite(values).all(axis=1)]):
            unit = layout.units[own[0]]
            sizes[body] = unit, values.max() if values.min() > 0 else np.inf
            spans[unit] = max(spans[unit], np.ptp(values, axis=0).max())
    for body, (unit, size) in sizes.items():
        is_free = len(layout.bodies[body]) == 3 and body.casefold() not in re.split("[+,]", named)
        if is_free and size < _TINY * spans[unit]:
            del layout.bodies[body]
            layout.others = [i for i in layout.others if i not in points[body]]
            sheet.notes.append(
                remark("uncertainties", given=layout.quoted(points[body]), body=body)
            )


def pose_columns(layout: Layout, body: str) -> list[int]:
    """Return the columns that `named_pose` makes a body's poses of."""
    parts = layout.bodies[body]
    return [parts[name] for name in (*"xyz", *ORIENTATIONS.get(orientation_kind(parts) or "", ()))]


def named_pose(
    columns: Columns, layout: Layout, body: str, stamps_ns: Ints, settings: Settings
) -> PoseStream:
    """Return the poses of one of a plain table's bodies."""
    axes = pose_columns(layout, body)[:3]
    units, position = _one_unit(columns, layout, axes, list(METRES)), columns.stack(axes)
    given = layout.quoted(axes)
    is_tum = layout.names[axes[0]] == "tx"  # As convert writes it, in metres whatever they are.
    if units == "m" and not (settings.mocap_units or settings.pose_units or is_tum):
        distances = norm(position[np.isfinite(position).all(axis=1)])
        if len(distances) and (distance := np.median(distances)) > _TOO_FAR_M:
            raise columns.sheet.error(
                f"{given} are headed m, but lie {distance:.0f} from the origin, as millimetres "
                "would. Correct the headings, or set mocap_units or pose_units to the true unit."
            )
    orientation, turned = _orientation(columns, layout, layout.bodies[body], settings)
    said = remark("position_from", body=body, given=given, unit=units, turned=turned)
    columns.sheet.reading.append(said)
    return pose_stream(stamps_ns, body, position, units, orientation)


def refuse_degrees(columns: Columns, angles: Floats, given: str, setting: str) -> None:
    """Refuse angles headed rad that only degrees would reach. Unwrapped ones get there in steps."""
    steps = np.abs(np.diff(angles, axis=0, prepend=0))
    leaps = ((np.abs(angles) > _FULL_TURN_RAD) & (steps > np.pi)).any(axis=1)
    if leaps.any() or are_degrees(angles):
        row = int(np.argmax(leaps if leaps.any() else np.nan_to_num(np.abs(angles)).max(axis=1)))
        raise columns.sheet.error(
            f"{np.nanmax(np.abs(angles[row])):g} in {given} is over a full turn, if it is in rad "
            f"as the header says. Correct the header or the value, or set {setting} to the true "
            "unit.",
            columns.line_numbers[row],
        )


def _orientation(
    columns: Columns, layout: Layout, parts: dict[str, int], settings: Settings
) -> tuple[Floats | EulerAngles | None, str]:
    """Return the orientations, and how they were read."""
    sheet, kind = columns.sheet, orientation_kind(parts)
    if kind is None:
        given = listing(layout.names[i] for part, i in parts.items() if part not in ("x", "y", "z"))
        if parts.keys() & {"qx", "qy", "qz"}:
            raise sheet.error(
                f"the columns {given} are no whole quaternion. Give qx, qy, qz and qw."
            )
        if len(parts) > 3:
            sheet.notes.append(remark("orientation_partial", given=given))
        return None, ""
    indices = [parts[name] for name in ORIENTATIONS[kind]]
    values, given = columns.stack(indices), layout.quoted(indices)
    if np.isnan(values).all():
        sheet.notes.append(remark("orientation_empty", given=given))
        return None, ""
    if kind == "quaternion":
        return values, remark("quaternion_from", given=given)
    if kind == "matrix":
        rotations = matrix_quaternions(columns, values.reshape(-1, 3, 3))
        return rotations, remark("matrix_from", given=given)
    stated = _one_unit(columns, layout, indices, ANGLE_UNITS)
    units = settings.angle_units or stated or _evident_unit(columns, values, given)
    if stated == "rad" and not settings.angle_units:
        refuse_degrees(columns, values, given, "angle_units")
    if not (settings.euler_order or kind in ("rotation_vector", "roll_pitch_yaw")):
        raise UnclearAnglesError(
            sheet,
            f"the columns {given} do not say in which order they turn. Set "
            "--euler-order, or name them rotvec_x, rotvec_y and rotvec_z if they are a rotation "
            "vector.",
        )
    sheet.applied.add("angle_units")
    if stated and units != stated:
        sheet.notes.append(remark("angles_overruled", given=given, unit=units, stated=stated))
    elif not (stated or settings.angle_units) and units == "deg":
        sheet.notes.append(
            remark("angles_in_degrees", given=given, reach=np.nanmax(np.abs(values)))
        )
    if kind == "rotation_vector":
        rotations = quaternion.from_rotation_vector(values * RADIANS[units])
        return rotations, remark("rotation_vector_from", given=given, unit=units)
    sheet.applied.add("euler_order")
    if not settings.euler_order:
        sheet.notes.append(remark("roll_pitch_yaw"))
    euler = EulerAngles(values, units, settings.euler_order or "sxyz", kind != "in_sequence")
    return euler, remark("euler_from", order=euler.order, given=given, unit=units)


def _evident_unit(columns: Columns, angles: Floats, given: str) -> str:
    if not np.nan_to_num(angles).any():
        return "rad"
    if are_degrees(angles):
        return "deg"
    raise UnclearAnglesError(
        columns.sheet, f"the header gives no unit for {given}. Set --angle-units to rad or deg."
    )


def _one_unit(
    columns: Columns, layout: Layout, indices: Sequence[int], known: Sequence[str]
) -> str | None:
    units = sorted({unit for i in indices if (unit := layout.units[i])})
    if len(units) > 1 or (units and units[0] not in known):
        raise columns.sheet.error(
            f"the columns {layout.quoted(indices)} are in {listing(units)}. "
            f"Give them all the same unit, out of {', '.join(known)}."
        )
    return units[0] if units else None
