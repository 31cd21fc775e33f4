from dataclasses import replace

import numpy as np
import pytest
from scenarios import (
    bag,
    codes,
    edge,
    judge,
    mocap,
    mocap_times,
    ns,
    outcome,
    robot_times,
    run,
    shifted,
    through,
    wander,
)
from scipy.spatial.transform import Rotation

from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.formats.models.reader import parse_urdf

HOME = np.array([0.4, 0.1, 0.3, 0, 0, 0])
STEPS = [*0.08 * np.eye(6)[:3], (0, 0, 0, 0, 0, 0.8)]
PROCEDURE, DURATION_S = through([HOME, *(key for step in STEPS for key in (HOME + step, HOME))])
GANTRY = parse_urdf(
    '<robot name="gantry"><link name="world"/><link name="a"/><link name="b"/><link name="hand"/>'
    + "".join(
        f'<joint name="{name}" type="prismatic"><parent link="{parent}"/><child link="{child}"/>'
        f'<axis xyz="{axis}"/><limit lower="-1" upper="1" effort="1" velocity="1"/></joint>'
        for name, parent, child, axis in [
            ("x", "world", "a", "1 0 0"),
            ("y", "a", "b", "0 1 0"),
            ("z", "b", "hand", "0 0 1"),
        ]
    )
    + "</robot>"
)


def procedure(spoil=None, **changes):
    return run(PROCEDURE, DURATION_S, 0.0002, spoil, **changes)


def gantry_motion(t):
    return wander(t)[0], np.tile((0.0, 0, 0, 1), (len(t), 1))


def gantry_bag(feedback_offset_m=0.0, with_tf=True):
    t = robot_times(20)
    joints = JointStream(ns(t), ("z", "x", "y"), wander(t)[0][:, [2, 0, 1]] + feedback_offset_m)
    transforms = [edge(gantry_motion, t)] if with_tf else []
    return bag(transforms, mocap(gantry_motion, mocap_times(20)), joints=joints)


@pytest.mark.parametrize("judged", ["all", "settled"])
def test_a_healthy_procedure_passes_every_check_that_needs_no_model(judged):
    result = procedure(judged_samples=judged)
    assert [check.name for check in result.checks if check.outcome != "pass"] == ["calculated_pose"]
    assert (result.verdict, result.missing_motions) == ("pass", ())


def test_motion_in_a_plane_leaves_the_procedure_incomplete():
    result = run(*through([HOME, HOME + STEPS[0], HOME, HOME + STEPS[1]]))
    assert (result.verdict, outcome(result, "move_world_z")) == ("pass", "not_tested")
    assert result.missing_motions == ("a move of 15 mm or more along world z",)


def test_a_turned_marker_fails_the_orientation_and_the_gripper_axis_only():
    def turned(_, p, q):
        q[:] = (Rotation.from_quat(q) * Rotation.from_rotvec((1.2, 1.2, 1.2))).as_quat()

    failed = [check.name for check in procedure(turned).checks if check.outcome == "fail"]
    assert failed == ["orientation_error", "move_gripper_axis"]


@pytest.mark.parametrize("axis", range(3))
def test_a_reversed_axis_fails_its_own_check_and_is_a_mirror_image(axis):
    def reversed_axis(_, p, q):
        p[:, axis] = 2 * HOME[axis] - p[:, axis]

    result = procedure(reversed_axis)
    assert [outcome(result, f"move_world_{name}") == "fail" for name in "xyz"] == [
        i == axis for i in range(3)
    ]
    assert outcome(result, "valid_rotations") == "fail"


def test_quaternions_that_are_not_unit_fail_the_run():
    def doubled(_, p, q):
        q *= 2

    result = procedure(doubled)
    assert (result.verdict, outcome(result, "orientation_error")) == ("fail", "pass")
    assert "non_unit_rotations" in codes(result.reasons[0])


def test_an_inverted_transform_fails_the_direction():
    def inverted(_, p, q):
        R = Rotation.from_quat(q).inv()
        p[:], q[:] = -R.apply(p), R.as_quat()

    assert outcome(procedure(inverted), "transform_direction") == "fail"


def test_poses_that_equal_their_inverses_leave_the_direction_untested():
    def half_turns(t):
        return wander(t)[0] * (1, 1, 0), np.tile((0.0, 0, 1, 0), (len(t), 1))

    assert outcome(run(half_turns), "transform_direction") == "not_tested"


def test_a_tool_centre_that_swings_in_a_turn_fails_though_each_pose_is_within_tolerance():
    motion, duration_s = through(
        [HOME, HOME + (0, 0, 0, 0, 0, 3), HOME + STEPS[0], HOME + STEPS[1]], move_s=0.3
    )

    def off_centre(_, p, q):
        p += Rotation.from_quat(q).apply((0.004, 0, 0))

    result = run(motion, duration_s, 0.0001, off_centre)
    assert (outcome(result, "position_error"), outcome(result, "turn_in_place")) == ("pass", "fail")
    assert result.verdict == "fail"


def test_a_bias_fails_the_origin_and_no_move():
    result = procedure(shifted((0, 0.02, 0)))
    failed = {check.name: check.detail for check in result.checks if check.outcome == "fail"}
    assert list(failed) == ["position_error", "origin"]
    assert "constant offset of 20.0" in failed["origin"]


def test_scatter_between_visits_fails_the_repeatability():
    result = procedure(
        shifted((0.0045, 0, 0), 4.5, 7), position_tolerance_m=0.0048, judged_statistic="rmse"
    )
    assert (outcome(result, "position_error"), outcome(result, "repeatability")) == ("pass", "fail")


@pytest.mark.parametrize(("offset_m", "expected"), [(0, "pass"), (0.01, "fail")])
def test_the_calculated_pose_is_held_against_the_reported_one(offset_m, expected):
    result = judge(gantry_bag(offset_m), model=GANTRY)
    assert (outcome(result, "calculated_pose"), result.verdict) == (expected, expected)


def test_without_tf_the_calculated_pose_stands_in():
    result = judge(gantry_bag(0.002, with_tf=False), model=GANTRY)
    assert result.position_error_m.mean == pytest.approx(0.002 * np.sqrt(3), abs=2e-5)
    assert outcome(result, "calculated_pose") == "not_tested"


def test_a_model_whose_joints_were_not_recorded_is_noted():
    recording = gantry_bag()
    result = judge(
        replace(recording, joints=replace(recording.joints, names=("z", "x", "w"))), model=GANTRY
    )
    assert outcome(result, "calculated_pose") == "not_tested"
    assert "no positions of 'y'" in result.notes[0]


def test_a_path_that_crosses_itself_is_no_turn_in_place():
    def circling(t):
        position = HOME[:3] + 0.05 * np.column_stack([np.cos(t), np.sin(t), 0 * t])
        return position, Rotation.from_rotvec(np.outer(t, (0, 0, 0.5))).as_quat()

    def off_centre(_, p, q):
        p += Rotation.from_quat(q).apply((0.004, 0, 0))

    result = run(circling, 10, 0.0001, off_centre)
    assert (result.verdict, outcome(result, "turn_in_place")) == ("pass", "not_tested")
