"""Robots on which an identification can go wrong, with the flaws that they were made to have."""

from pathlib import Path

import numpy as np
import pytest
from corrected_arm import URDF, hand
from scenarios import codes

from nino_pose_verify import Settings, identify, verify

FILES = Path(__file__).parent / "correction"
RELEASED = Path(__file__).parents[1] / "released" / "files" / "identified"


def test_a_model_holds_behind_the_robot_and_says_that_it_is_not_proven_there(tmp_path):
    settings = Settings(robot_model=FILES / "front_dh.csv", dh_convention="standard")
    found = identify(FILES / "front.csv", settings, out=tmp_path)
    assert found.holds_at_ends and found.at_ends.position_error_m.rmse < 0.0002

    corrected = Settings.load(tmp_path / "calibration.yaml")
    front, behind = (verify(FILES / name, corrected) for name in ("front.csv", "behind.csv"))
    assert behind.position_error_m.p95 < 0.0005
    assert "outside_ranges" in codes(behind.notes) - codes(front.notes)


def test_corrections_of_version_1_give_the_errors_that_their_release_gave():
    result = verify(FILES / "front.csv", Settings.load(RELEASED / "calibration.yaml"))
    assert result.position_error_m.rmse == pytest.approx(8.688155524e-05, rel=1e-6)
    assert "outside_ranges" not in codes(result.notes)


def test_gravity_is_found_in_a_model_whose_root_has_y_up(tmp_path):
    settings = Settings(robot_model=FILES / "y_up.urdf", gripper_frame="gripper")
    found = identify(FILES / "y_up.csv", settings, out=tmp_path)
    assert found.corrections.down == (0, -1, 0) and "gravity" in codes(found.notes)
    assert found.after.position_error_m.rmse < 0.0005
    corrected = Settings.load(tmp_path / "calibration.yaml", judged_pose="calculated")
    again = verify(FILES / "y_up.csv", corrected)
    assert again.position_error_m.rmse < 0.0005


@pytest.mark.parametrize(("at_ends", "holds"), [(1, True), (-0.5, False)])
def test_a_gain_does_not_count_if_it_turns_into_a_loss_at_the_ends(tmp_path, at_ends, holds):
    rng = np.random.default_rng(0)
    q = rng.uniform(-1, 1, (300, 2))
    gears = 0.004 * np.where(np.abs(q) < 0.8, 1, at_ends)
    seen = hand(q * (1 + gears))[0] + rng.normal(0, 3e-4, (len(q), 3))
    (tmp_path / "arm.urdf").write_text(URDF)
    table = tmp_path / "postures.csv"
    np.savetxt(table, np.hstack([q, seen]), "%.7f", ",", header="shoulder,elbow,x,y,z", comments="")
    settings = Settings(robot_model=tmp_path / "arm.urdf", gripper_frame="hand")
    found = identify(table, settings, keep=["mocap_in_reference", "gripper_in_body"])
    assert found.gain_interval[0] > 0.05
    assert (found.improved, found.holds_at_ends) == (holds, holds)


def test_a_coupled_arm_from_a_dh_table_is_corrected(tmp_path):
    settings = Settings(robot_model=FILES / "coupled_dh.csv", dh_convention="standard")
    found = identify(FILES / "coupled.csv", settings, out=tmp_path)
    assert [(each.kind, {*each.joints}) for each in found.faults] == [
        ("joint_coupling", {"j2", "j3"})
    ]
    assert found.after.position_error_m.rmse < 0.001
    assert not (tmp_path / "robot_dh.csv").exists()
    again = verify(FILES / "coupled.csv", Settings.load(tmp_path / "calibration.yaml"))
    assert again.position_error_m.p95 < 0.001


def test_elbow_up_and_elbow_down_are_two_targets():
    settings = Settings(robot_model=FILES / "branches_dh.csv", dh_convention="standard")
    targets = verify(FILES / "branches.csv", settings).targets
    assert [len(each.holds) for each in targets] == [2] * 10
    assert max(each.repeatability_m for each in targets) < 1e-6


def test_zeros_alone_are_no_worse_than_frames_alone_on_a_real_arm(shared_data):
    folder = shared_data / "ur10e"
    model = {"robot_model": folder / "robot.urdf", "reference_frame": "base_link"}
    reading = {"mocap_units": "mm", "euler_order": "rxyz", "angle_units": "deg"}
    settings = Settings(**model, **reading, gripper_frame="wrist_3_link")
    without = ["compliance", "backlash", "gear_ratio", "harmonics"]
    found = identify(folder / "other_side.csv", settings, without=without)
    assert found.zeros_alone.position_error_m.rmse < 1.1 * found.frames_alone.position_error_m.rmse
