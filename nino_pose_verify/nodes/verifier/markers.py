"""What RViz shows: both frames, the error between them, a trail, and a mesh if one is set."""

import math
from collections import deque

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.results import worst
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.wording import MM

_TRAIL_POINTS = 300
_LIFETIME_S = 2
COLOURS = {
    "pass": (0.0, 0.62, 0.45),
    "inconclusive": (0.9, 0.62, 0.0),
    "fail": (0.84, 0.15, 0.1),
    "skipped": (0.6, 0.6, 0.6),
}


class Markers:
    """Markers have stamp 0, so that RViz draws them with its latest tf."""

    def __init__(self) -> None:
        self._trail: deque[tuple[Point, ColorRGBA]] = deque(maxlen=_TRAIL_POINTS)

    def draw(self, rows: Comparison, settings: Settings) -> MarkerArray:
        """Extend the trail by the worst of the new rows, and return the picture of the last."""
        frame, reported = settings.compared_frame, rows.reported[-1]
        colour = _colour(*COLOURS[_outcome(rows, settings)])
        self._trail.append((_point(reported.position_m), colour))
        trail = _marker(frame, "trail", Marker.SPHERE_LIST, 0.004)
        trail.points, trail.colors = map(list, zip(*self._trail, strict=True))
        markers = [trail, _axes(frame, "reported", reported, 0.08, 0.002)]
        measured = _measured(frame, rows, colour)
        for marker in measured:
            marker.action = Marker.ADD if rows.compared[-1] else Marker.DELETE
        if settings.mesh_resource:
            markers.append(_mesh(frame, reported, rows.run_info.position_only, settings))
        return MarkerArray(markers=markers + measured)


def _outcome(rows: Comparison, settings: Settings) -> str:
    if not rows.compared.any():
        return "skipped"
    errors = [(Limit.position(settings), rows.position_error_m)]
    if not rows.run_info.position_only:
        errors.append((Limit.orientation(settings), rows.orientation_error_rad))
    return worst([limit.judge(float(np.nanmax(e))).outcome for limit, e in errors])


def _measured(frame: str, rows: Comparison, colour: ColorRGBA) -> list[Marker]:
    reported, measured = rows.reported[-1], rows.measured[-1]
    if rows.run_info.position_only:
        body = _marker(frame, "measured", Marker.SPHERE, 0.012, measured)
    else:
        body = _axes(frame, "measured", measured, 0.05, 0.005)
    line = _marker(frame, "error", Marker.LINE_LIST, 0.003)
    line.points = [_point(reported.position_m), _point(measured.position_m)]
    above = Pose(reported.position_m + np.array([0, 0, 0.1]))
    label = _marker(frame, "error_text", Marker.TEXT_VIEW_FACING, 0.025, above)
    # RViz draws a space far too wide.
    label.text = MM.amount(float(reported.distance_m(measured))).replace(" ", "")
    line.color = label.color = colour
    return [body, line, label]


def _mesh(frame: str, X_WP: Pose, position_only: bool, settings: Settings) -> Marker:
    X_GP = Frames.of(settings, position_only).X_GP
    yaw = Pose.from_rotation_vector((0, 0, 0), (0, 0, math.radians(settings.mesh_yaw_offset_deg)))
    mesh = _marker(frame, "mesh", Marker.MESH_RESOURCE, 1.0, X_WP @ X_GP.inverse() @ yaw)
    mesh.mesh_resource = settings.mesh_resource
    mesh.color = ColorRGBA(r=0.8, g=0.8, b=0.8, a=0.6)
    return mesh


def _axes(frame: str, name: str, X: Pose, length_m: float, width_m: float) -> Marker:
    marker = _marker(frame, name, Marker.LINE_LIST, width_m, X)
    marker.points = [_point(end * length_m * axis) for axis in np.eye(3) for end in (0, 1)]
    marker.colors = [_colour(*axis) for axis in np.eye(3).tolist() for _ in range(2)]
    return marker


def _marker(frame: str, name: str, kind: int, size: float, X: Pose | None = None) -> Marker:
    marker = Marker(ns=name, type=kind, color=_colour(1.0, 1.0, 1.0))
    marker.header.frame_id = frame
    marker.lifetime.sec = _LIFETIME_S
    marker.scale.z = 0.0 if kind == Marker.LINE_LIST else size
    if kind != Marker.TEXT_VIEW_FACING:
        marker.scale.x, marker.scale.y = size, marker.scale.z
    if X is not None:
        p, q = marker.pose.position, marker.pose.orientation
        p.x, p.y, p.z, q.x, q.y, q.z, q.w = X.as_values().tolist()
    return marker


def _point(position_m: Floats) -> Point:
    x, y, z = position_m.tolist()
    return Point(x=x, y=y, z=z)


def _colour(red: float, green: float, blue: float) -> ColorRGBA:
    return ColorRGBA(r=red, g=green, b=blue, a=1.0)
