"""The report's tables of holds and targets."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.recording import row_number
from nino_pose_verify.data.results import Hold, VerificationResult
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.report.html.worked import name_of
from nino_pose_verify.report.spreadsheets import target_names
from nino_pose_verify.report.tables import Table, targets_table
from nino_pose_verify.wording import DEG, MM, UNKNOWN, Unit

MOST_TARGETS = 20
_MOST_DISTANCES = 20
_FIRST_HOLDS, _WORST_HOLDS = 50, 10
_JOINTS_ACROSS = 8
#: Samples that are closer in time than this are one moment.
_WORST_ROWS, _APART_S = 5, 1.0


@dataclass(frozen=True)
class Observation:
    """One hold, as cells of text."""

    label: str
    remark: str
    poses: dict[str, list[str]]
    """Calculated, reported and measured, each as x, y, z, roll, pitch and yaw."""
    errors: list[tuple[str, bool]]
    """Position and orientation, and whether each is beyond its tolerance."""


def shown_holds(holds: Sequence[Hold]) -> list[int]:
    """Return the indices of the first holds, and of the worst among the rest."""
    rest = range(_FIRST_HOLDS, len(holds))
    worst = sorted(rest, key=lambda index: -(holds[index].position_error_m or 0))[:_WORST_HOLDS]
    return [*range(min(len(holds), _FIRST_HOLDS)), *sorted(worst)]


def observations(result: VerificationResult) -> list[Observation]:
    """Return the rows of the observation table."""
    run_info, targets = result.rows.run_info, target_names(result)
    rows = []
    for index in shown_holds(result.holds):
        hold = result.holds[index]
        poses = {"Reported": _pose_cells(hold.reported, run_info.reported_is_point)}
        if run_info.calculated_stands_in:
            poses = {"Calculated": poses["Reported"]}
        elif hold.calculated is not None and not run_info.nothing_measured:
            poses = {"Calculated": _pose_cells(hold.calculated), **poses}
        if hold.commanded is not None:
            has_turn = (
                run_info.typed_targets is None or run_info.typed_targets.quaternion is not None
            )
            poses = {"Commanded": _pose_cells(hold.commanded, not has_turn), **poses}
        poses["Calculated" if run_info.nothing_measured else "Measured"] = _pose_cells(
            hold.measured, run_info.position_only
        )
        errors = [
            _error_cell(MM, hold.position_error_m, result.judged_position_m.tolerance),
            _error_cell(DEG, hold.orientation_error_rad, result.judged_orientation_rad.tolerance),
        ]
        start = (
            f"row {row_number(hold.stamp_ns)}"
            if run_info.is_posture_table
            else f"{hold.start_s:.1f} s"
        )
        remark = ", ".join(
            each for each in (start, targets.get(index)) if each and each != hold.label
        )
        rows.append(Observation(hold.label, remark, poses, errors))
    return rows


def worst_table(result: VerificationResult) -> Table:
    """Return the holds with the largest position errors, or in a motion, the worst moments."""
    rows, errors = result.rows, np.where(result.judged_rows, result.rows.position_error_m, -1)
    cells: list[list[str]] = []
    while len(cells) < _WORST_ROWS and errors.max(initial=-1) >= 0:
        row = int(np.argmax(errors))
        along = (
            MM.fixed(m, 2) for m in rows.measured.position_m[row] - rows.reported.position_m[row]
        )
        sizes = MM.fixed(errors[row], 2), DEG.fixed(rows.orientation_error_rad[row], 2)
        cells.append([name_of(result, row).removeprefix("the sample "), sizes[0], *along, sizes[1]])
        errors[np.abs(rows.elapsed_s - rows.elapsed_s[row]) < _APART_S] = -1
    return Table(["Where", "error (mm)", "along x", "along y", "along z", "error (deg)"], cells)


def worst_picture(result: VerificationResult) -> tuple[str, str] | None:
    """Return the picture with the largest position error as a data address, and its caption."""
    rows, errors = result.rows, np.where(result.judged_rows, result.rows.position_error_m, -1)
    if not (pictures := rows.run_info.pictures) or errors.max(initial=-1) < 0:
        return None
    (own,) = pictures.rows_at(rows.stamps_ns[[row := int(np.argmax(errors))]])
    address = "data:image/jpeg;base64," + base64.b64encode(pictures.previews[own]).decode()
    return address, f"{pictures.names[own]}, where the gripper is {MM.amount(errors[row])} off"


def joint_tables(result: VerificationResult) -> list[Table]:
    """Return the commanded joints and their feedback, in tables narrow enough for a page."""
    holds = [result.holds[index] for index in shown_holds(result.holds)]
    names = list(dict.fromkeys(n for hold in holds for n in (*hold.joints, *hold.commanded_joints)))
    sliding = result.rows.run_info.sliding_joints
    tables = []
    for start in range(0, len(names), _JOINTS_ACROSS):
        units = {name: MM if name in sliding else DEG for name in names[start:][:_JOINTS_ACROSS]}
        rows = [
            [hold.label, kind, *(unit.fixed(joints.get(name), 2) for name, unit in units.items())]
            for hold in holds
            for kind, joints in (("Commanded", hold.commanded_joints), ("Feedback", hold.joints))
            if joints
        ]
        header = [f"{name} ({unit.name})" for name, unit in units.items()]
        tables.append(Table(["Test", "Joints", *header], rows, text_columns=2))
    return tables


def full_targets_table(result: VerificationResult) -> Table:
    """Return the terminal's table of targets, with their orientation."""
    table, targets = targets_table(result, MOST_TARGETS), result.targets[:MOST_TARGETS]
    columns: dict[str, list[str]] = {}
    if not result.rows.run_info.position_only:
        columns["accuracy (deg)"] = DEG.numbers([t.orientation_accuracy_rad for t in targets])
        spreads = [t.orientation_repeatability_rad or (None,) * 3 for t in targets]
        for axis, name in enumerate("xyz"):
            columns[f"3 S about {name} (deg)"] = [DEG.fixed(s[axis], 3) for s in spreads]
    rows = [[*row, *more] for row, *more in zip(table.rows, *columns.values(), strict=True)]
    return Table([*table.header, *columns], rows)


def distances_table(result: VerificationResult) -> Table:
    """Return the distances between targets."""
    rows = [
        [d.start, d.end, *(MM.fixed(m, 2) for m in (d.reported_m, d.measured_m, d.accuracy_m))]
        for d in result.target_distances[:_MOST_DISTANCES]
    ]
    header = ["From", "To", "reported (mm)", "measured (mm)", "distance accuracy (mm)"]
    return Table(header, rows, text_columns=2)


def _error_cell(unit: Unit, error: float | None, tolerance: float | None) -> tuple[str, bool]:
    return unit.fixed(error, 2), error is not None and tolerance is not None and error > tolerance


def _pose_cells(pose: Pose | None, position_only: bool = False) -> list[str]:
    if pose is None:
        return [UNKNOWN] * 6
    angles_rad = [None] * 3 if position_only else pose.as_euler_rad("sxyz").tolist()
    return [*(MM.fixed(m, 2) for m in pose.position_m), *(DEG.fixed(a, 2) for a in angles_rad)]
