"""Postures to measure, as a posture table that lacks only its measured columns."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from nino_pose_verify.formats.tables.cells import spreadsheet_text
from nino_pose_verify.formats.tables.units import METRES, RADIANS
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.joint import Joint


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
