"""The maths of one posture with its numbers, so that a reader can redo it by hand."""

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.recording import row_number
from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.wording import DEG, MM, UNKNOWN, Unit, row_name

Matrix = list[list[str]]
_PLAIN = Unit("", 1.0)


@dataclass(frozen=True)
class Worked:
    """Cells and lines of text. Lengths are in millimetres."""

    name: str
    matrices: dict[str, Matrix]
    """``reported``, ``measured``, ``inverse``, ``error`` and ``square`` (RᵀR), where they exist."""
    determinant: str
    differences: list[str]
    """Measured minus reported along each axis, written out."""
    distance: str
    trace: str
    angle: str


def worked_row(result: VerificationResult) -> int | None:
    """Return the judged row with the largest position error, if there is one."""
    errors = np.where(result.judged_rows, result.rows.position_error_m, -1)
    return int(np.argmax(errors)) if result.judged_rows.any() else None


def name_of(result: VerificationResult, row: int) -> str:
    """Return what people call one of the rows."""
    rows = result.rows
    if not rows.run_info.is_posture_table:
        return f"the sample at {rows.elapsed_s[row]:.2f} s"
    label = next((h.label for h in result.holds if h.stamp_ns == rows.stamps_ns[row]), None)
    return row_name(row_number(rows.stamps_ns[row]), label)


def worked(result: VerificationResult) -> Worked | None:
    """Return the maths of `worked_row`."""
    if (row := worked_row(result)) is None:
        return None
    run_info, reported, measured = (
        result.rows.run_info,
        result.rows.reported[row],
        result.rows.measured[row],
    )
    matrices = {
        "reported": _cells(reported, turned=not run_info.reported_is_point),
        "measured": _cells(measured, turned=not run_info.position_only),
    }
    R, error = reported.as_matrix()[:3, :3], reported.inverse() @ measured
    if not run_info.reported_is_point:
        matrices |= {"inverse": _cells(reported.inverse()), "square": _numbers(R.T @ R)}
    if not run_info.position_only:
        matrices["error"] = _cells(error)
    pairs = zip(measured.position_m, reported.position_m, strict=True)
    return Worked(
        name=name_of(result, row),
        matrices=matrices,
        determinant=_PLAIN.fixed(np.linalg.det(R), 6),
        differences=[f"{MM.fixed(a, 2)} \N{MINUS SIGN} {_bracketed(b)}" for a, b in pairs],
        distance=MM.fixed(float(reported.distance_m(measured)), 2),
        trace=_PLAIN.fixed(np.trace(error.as_matrix()[:3, :3]), 8),
        angle=DEG.fixed(float(reported.angle_rad(measured)), 2),
    )


def _bracketed(length_m: float) -> str:
    text = MM.fixed(length_m, 2)
    return f"({text})" if text.startswith("-") else text


def _numbers(matrix: Floats) -> Matrix:
    return [[_PLAIN.fixed(value, 6) for value in row] for row in matrix]


def _cells(pose: Pose, *, turned: bool = True) -> Matrix:
    rotation = _numbers(pose.as_matrix()[:3, :3]) if turned else [[UNKNOWN] * 3] * 3
    rows = [[*row, MM.fixed(m, 2)] for row, m in zip(rotation, pose.position_m, strict=True)]
    return [*rows, ["0", "0", "0", "1"]]
