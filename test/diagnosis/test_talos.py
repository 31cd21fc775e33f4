"""A real robot. Its authors publish 2.92 mm with the joint zeros fitted, from 7.66 mm."""

import csv
import math

import pytest

from nino_pose_verify import Settings, calibrate, verify


@pytest.mark.parametrize("orientation_tolerance_deg", [None, 2.0, 10.0])
def test_the_joint_zeros_of_talos(shared_data, tmp_path, orientation_tolerance_deg):
    table = shared_data / "talos" / "left_arm_postures.csv"
    settings = Settings(
        robot_model=str(shared_data / "talos" / "talos_full_v2.urdf"),
        reference_frame="base_link",
        gripper_frame="arm_left_7_link",
        mocap_body="endeffector",
        mocap_base_body="waist",
        position_tolerance_m=0.005,
        orientation_tolerance_deg=orientation_tolerance_deg,
    )
    findings = verify(table, settings, fit=True).findings
    assert findings[0].kind == "joint_offset"
    assert not findings[0].settings
    assert "link_geometry" in [each.kind for each in findings]
    zeros = {
        k: v for each in findings if each.kind == "joint_offset" for k, v in each.joints.items()
    }
    assert max(zeros, key=lambda name: abs(zeros[name])) == "arm_left_2_joint"
    assert 1 < math.degrees(zeros["arm_left_2_joint"]) < 2.3

    rows = list(csv.DictReader(table.read_text().splitlines()))
    with (tmp_path / "corrected.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {k: float(row[k]) + add for k, add in zeros.items()})
    before, after = (
        calibrate(each, settings).held_out for each in (table, tmp_path / "corrected.csv")
    )
    assert after.position_error_m.rmse < 0.75 * before.position_error_m.rmse
