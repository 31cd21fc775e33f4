"""Streams of poses from the columns of a table."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.euler import euler_quaternions
from nino_pose_verify.data.recording import METRES_PER_UNIT, EulerAngles, PoseStream
from nino_pose_verify.formats.tables.block import Columns
from nino_pose_verify.formats.tables.units import METRES
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.remarks import remark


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


def export_reading(streams: Sequence[PoseStream]) -> str:
    """Say what was read from an export, whose columns need no explaining."""
    turns, bodies = streams[0].quaternion is not None, [each.body for each in streams]
    return remark("export_holds", turns=turns, bodies=bodies, unit=streams[0].units)
