"""Plans as files: a trajectory, and postures to measure."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from nino_pose_verify.formats.tables.cells import read_sheet, spreadsheet_text
from nino_pose_verify.formats.tables.units import METRES, RADIANS, split_unit
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.planning.trajectory import Trajectory
from nino_pose_verify.paths import user_path

_FACTORS = RADIANS | METRES


def write_trajectory(path: Path, trajectory: Trajectory, angular: Sequence[bool]) -> None:
    """Write a new file. ``angular`` says which joints are in radians rather than metres."""
    units = ("rad" if turns else "m" for turns in angular)
    headings = [
        f"{name} [{unit}]" for name, unit in zip(trajectory.joint_names, units, strict=True)
    ]
    with path.open("x", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["time_s", "step", *map(spreadsheet_text, headings)])
        rows = zip(trajectory.times_s, trajectory.labels, trajectory.positions, strict=True)
        for time_s, label, q in rows:
            writer.writerow([f"{time_s:.4f}", label, *(f"{value:.7f}" for value in q)])


def read_trajectory(path: str | Path) -> Trajectory:
    """Read a trajectory. ``step`` may be missing, and a joint without a unit is in rad or m."""
    sheet = read_sheet(user_path(path))
    header = next((row for row in sheet.head() if any(map(_is_time, row.cells))), None)
    if header is None:
        raise sheet.error("no header with time_s. Give a trajectory from 'plan'.")
    step = next((i for i, cell in enumerate(header.cells) if cell.lower() == "step"), None)
    time = next(i for i, cell in enumerate(header.cells) if _is_time(cell))
    columns = [i for i in range(len(header.cells)) if i not in (time, step)]
    headings = [split_unit(header[i].removeprefix("'")) for i in columns]
    names = tuple(name for name, _ in headings)
    units_known = all(not unit or unit in _FACTORS for _, unit in headings)
    if not (names and units_known) or len(set(names)) < len(names):
        raise sheet.error("give each joint one column, headed as in 'elbow [rad]'.", header.line)
    rows = list(sheet.rows(after=header.line))
    if len(rows) < 2:
        raise sheet.error("a trajectory needs at least two rows.")
    values = np.array([[sheet.number(row, i) for i in (time, *columns)] for row in rows])
    times_s = values[:, 0] - values[0, 0]
    for row, numbers, rises in zip(rows, values, [True, *(np.diff(times_s) > 0)], strict=True):
        if not (np.isfinite(numbers).all() and rises) or len(row.cells) > len(header.cells):
            raise sheet.error(
                "every row needs a later time than the last, and one position for each joint.",
                row.line,
            )
    positions = values[:, 1:] * [_FACTORS[unit or "rad"] for _, unit in headings]
    labels = tuple("" if step is None else row[step] for row in rows)
    return Trajectory(names, times_s, positions, labels)


def _is_time(heading: str) -> bool:
    return split_unit(heading.lower()) in (("time", "s"), ("time", None))


def write_postures(
    path: Path, joints: Sequence[Joint], postures: Mapping[str, Floats], angle_unit: str
) -> None:
    """Write a new file from named postures in radians and metres. Angles go in rad or deg."""
    units = [angle_unit if joint.angular else "m" for joint in joints]
    headings = [f"{joint.name} [{unit}]" for joint, unit in zip(joints, units, strict=True)]
    sizes = [(RADIANS | METRES)[unit] for unit in units]
    with path.open("x", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["name", *map(spreadsheet_text, headings)])
        for name, q in postures.items():
            writer.writerow([spreadsheet_text(name), *(f"{value:.7f}" for value in q / sizes)])
