"""Small files on which a diagnosis can go wrong, with the faults that they were made to have."""

from pathlib import Path

import pytest

from nino_pose_verify import CannotFitError, InputError, Settings, calibrate, verify

FILES = Path(__file__).parent / "files"
TOL = Settings(position_tolerance_m=0.005, orientation_tolerance_deg=2)


def pair(name, run=verify, **changes):
    settings = TOL.replace(max_gap_s=0.15, **changes)
    return run(FILES / name, settings, mocap=(FILES / name).parent / "mocap.tum")


def test_an_origin_at_another_height_is_no_sag():
    (finding,) = pair("vertical_offset/robot.tum").findings
    assert finding.kind == "world_offset"
    assert finding.settings["mocap_in_reference"][:3] == pytest.approx((0, 0, -0.4), abs=5e-4)
    assert "400 mm" in finding.message
    assert "along z" in finding.message


def test_a_frozen_robot_is_named():
    (finding,) = pair("robot_frozen/robot.tum").findings
    assert finding.kind == "robot_frozen"
    assert "from 0.0 s to 9.9 s" in finding.message


def test_a_frozen_robot_is_not_asked_for_more_motion():
    with pytest.raises(CannotFitError, match="robot_frozen") as error:
        pair("robot_frozen/robot.tum", calibrate)
    assert "at rest" not in str(error.value)


def test_two_publishers_are_named():
    (finding,) = pair("two_publishers/run.mcap", gripper_frame="tool").findings
    assert finding.kind == "two_publishers"


def test_without_frames_either_side_may_be_the_inverted_one():
    (finding,) = pair("robot_inverted/robot.tum").findings
    assert finding.kind == "inverted_transform"
    assert "One side" in finding.message
    assert "if it is the robot" in finding.message


def test_the_edge_without_stamps_is_named():
    with pytest.raises(InputError, match="the stamps of 'tool' -> 'tcp' are all zero"):
        pair("stampless_edge/run.mcap", gripper_frame="tcp")


@pytest.mark.parametrize("names", [("robot", "mocap"), ("mocap", "robot")], ids=["robot", "mocap"])
def test_rounded_times_neither_fail_a_perfect_robot_nor_pass_for_a_delay(names):
    robot, mocap = (FILES / f"rounded_times/{name}.csv" for name in names)
    result = verify(robot, TOL.replace(max_gap_s=0.15), mocap=mocap)
    (finding,) = result.findings
    assert (result.verdict, finding.settings) == ("inconclusive", {})
    assert "in robot.csv are rounded to 0.1 s" in finding.message
