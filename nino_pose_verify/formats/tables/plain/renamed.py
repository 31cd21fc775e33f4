"""Plain headings for the tables of programs whose own depend on their place or on ROS."""

import re

from nino_pose_verify.data.recording import absolute
from nino_pose_verify.formats.tables.cells import Row, is_number, plain_text
from nino_pose_verify.formats.tables.plain.layout import JOINTS, POSE_COLUMNS
from nino_pose_verify.settings import Settings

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
_EUROC = re.compile(r"([pq])_RS_[RS]_([xyz])|(q)_RS_([wxyz])")


def plain_names(cells: list[str], settings: Settings) -> list[str]:
    """Return the headings that the grammar reads. A column with an empty one is not read."""
    names = _dump_header(cells) or list(map(_euroc_name, cells))
    return [_joint_name(plain_text(name), settings) for name in names]


def _dump_header(cells: list[str]) -> list[str] | None:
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


def _euroc_name(cell: str) -> str:
    if match := _EUROC.match(cell):
        return "".join(filter(None, match.groups())) + cell[match.end() :]
    return cell


def _joint_name(cell: str, settings: Settings) -> str:
    """PlotJuggler heads a joint ``/joint_states/elbow/position``."""
    topics = {settings.joint_commands_topic: "cmd_", settings.joint_states_topic: ""}
    for topic, mark in topics.items():
        field = cell.removeprefix(absolute(topic) + "/") if topic else cell
        if field != cell and field.endswith("/position"):
            return mark + field.removesuffix("/position")
        if field != cell and field.startswith("header/stamp") and not mark:
            return f"{JOINTS}/{field}"
    return cell
