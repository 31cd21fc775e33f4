"""The column names of ROS topics that were dumped to CSV."""

import re

from nino_pose_verify.formats.tables.cells import Row, is_number
from nino_pose_verify.formats.tables.layouts.headers import POSE_COLUMNS

_STAMP = ["stamp.sec", "stamp.nanosec", "frame_id"]
_POSE = list(POSE_COLUMNS)
#: ``ros2 topic echo --csv`` prints no header, but each type has its own number of fields.
_ECHOED = {
    len(names): names
    for names in (
        _STAMP + _POSE[:3],  # PointStamped
        _STAMP + _POSE,  # PoseStamped
        _STAMP + ["child_frame_id"] + _POSE,  # TransformStamped
        _STAMP + _POSE + [""] * 36,  # PoseWithCovarianceStamped
        _STAMP + ["child_frame_id"] + _POSE + [""] * 78,  # Odometry
    )
}
_SECTIONS = ("stamp", "position", "orientation", "translation", "rotation", "point")
_TWISTS = ("linear", "angular")


def dump_header(cells: list[str]) -> list[str] | None:
    """Return plain names for the header of a dump, or None if it is another header."""
    first = cells[0].lower() if cells else ""
    if first == "rosbagtimestamp":
        return ["rosbagTimestamp (ns)", *_sectioned([cell.lower() for cell in cells[1:]])]
    if first in ("time", "%time") and any(cell.lower().startswith("field.") for cell in cells):
        names = [re.sub(r"(?i)^field\.(transforms0\.)?", "", cell) for cell in cells[1:]]
        return ["time (ns)", *(f"{n} (ns)" if n.lower() == "header.stamp" else n for n in names)]
    return None


def echo_header(row: Row) -> list[str] | None:
    """Return the names of the fields in a row of ``ros2 topic echo --csv``, if it is one."""
    if row[0].isdigit() and row[1].isdigit() and not is_number(row[2]):
        return _ECHOED.get(len(row.cells))
    return None


def _sectioned(cells: list[str]) -> list[str]:
    """Name each field after its section, which has an empty column of its own before it."""
    names, section = [], ""
    for cell in cells:
        if cell in _SECTIONS + _TWISTS:
            section, name = cell, ""
        elif cell in ("x", "y", "z", "w", "secs", "nsecs"):
            name = f"{section}.{cell}"
        else:
            name = cell if cell.endswith("frame_id") else ""
        names.append(name)
    return names
