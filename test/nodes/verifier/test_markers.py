import numpy as np
import pytest
from ros_support import need_ros
from scenarios import SETTINGS

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.geometry.pose import Pose

need_ros()
from nino_pose_verify.nodes.verifier.markers import COLOURS, Markers  # noqa: E402


def row(error_m, outcome=Outcome.COMPARED):
    zero, nothing = np.zeros(1, np.int64), np.empty((1, 0))
    poses = Pose([(1, 2, 3)]), Pose([(1, 2, 3 + error_m)])
    return Comparison(zero, zero + outcome, *poses, zero, nothing, nothing, nothing)


def draw(markers, rows, settings=SETTINGS):
    return {marker.ns: marker for marker in markers.draw(rows, settings).markers}


def test_the_trail_is_coloured_by_outcome_and_a_lost_marker_is_not_drawn():
    markers = Markers()
    draw(markers, row(0.001))
    seen = draw(markers, row(0.02))
    assert [point.z for point in seen["error"].points] == [3, 3.02]
    assert (seen["measured"].pose.position.z, seen["error_text"].text) == (3.02, "20.0mm")
    lost = draw(markers, row(0, Outcome.MARKER_LOST))
    assert lost["measured"].action == lost["error"].action == lost["error"].DELETE
    colours = [(colour.r, colour.g, colour.b) for colour in lost["trail"].colors]
    np.testing.assert_allclose(colours, [COLOURS[name] for name in ("pass", "fail", "skipped")])
    assert {marker.header.frame_id for marker in lost.values()} == {"world"}


def test_the_mesh_sits_on_the_gripper_and_its_yaw_turns_nothing_else():
    with_tool = SETTINGS.replace(tool_in_gripper=(0.1, 0, 0, 0, 0, 0, 1))
    plain = draw(Markers(), row(0.001), with_tool)
    settings = with_tool.replace(mesh_resource="file:///hand.stl", mesh_yaw_offset_deg=90)
    drawn = draw(Markers(), row(0.001), settings)
    mesh = drawn.pop("mesh")
    assert drawn == plain
    assert (mesh.pose.position.x, mesh.pose.orientation.z) == pytest.approx((0.9, 0.5**0.5))
