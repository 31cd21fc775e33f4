"""Robots with one gross fault each, and the finding that each was made to get."""

from pathlib import Path

import numpy as np
import pytest
from scenarios import codes

from nino_pose_verify import Settings, calibrate, identify, verify

FILES = Path(__file__).parent / "causes"
TOL = Settings(position_tolerance_m=0.005, orientation_tolerance_deg=2)
QUARTER = np.pi / 2


def case(name):
    folder = FILES / name
    if name == "dh_convention":
        model = {"robot_model": folder / "dh.csv", "dh_convention": "standard"}
    elif (folder / "arm.urdf").exists():
        model = {"robot_model": folder / "arm.urdf", "gripper_frame": "tool", "max_gap_s": 0.15}
        model["reference_frame"] = "base"
    else:
        model = {}
    return folder / "run.csv" if folder.is_dir() else folder, TOL.replace(**model)


WIRINGS = {
    "coupled_joints": ("joint_coupling", {"j2": 1, "j3": 1}),
    "differential": ("joint_coupling", {"flex": 1, "wrist": 1}),
    "swapped_joints": ("joints_swapped", {"pan": 1, "elbow": 1}),
    "several_signs": ("joint_sign", {"j2": -1, "j3": -1, "j5": -1}),
    "large_zeros": ("joint_offset", {"lift": -QUARTER, "elbow": QUARTER}),
}
OTHERS = {
    "wrong_variant": ("link_geometry", {"j3": 0.110, "j5": 0.085}),
    "dh_convention": ("dh_convention", {}),
    "stale_feedback": (
        "stale_feedback",
        dict.fromkeys(["pan", "lift", "elbow", "flex", "wrist"], 0.2),
    ),
    "drifting_joint": ("joint_drift", {"j2": -np.radians(3)}),
    "robot_quaternion_order": ("quaternion_order", {}),
    "robot_angles": ("euler_order", {}),
    "rotations_turned": ("axis_map", {}),
    "euler_orders.csv": ("euler_order", {}),
}


@pytest.mark.parametrize("fit", [False, True])
@pytest.mark.parametrize("name", [*WIRINGS, *OTHERS])
def test_the_fault_is_named_alone_and_leaves_only_noise(name, fit):
    (finding,) = verify(*case(name), fit=fit).findings
    kind, joints = {**WIRINGS, **OTHERS}[name]
    assert (finding.kind, finding.joints) == (kind, pytest.approx(joints, rel=0.02))
    assert finding.position_after_m < 0.001
    assert np.degrees(finding.orientation_after_rad) < 0.4


@pytest.mark.parametrize("fit", [False, True])
def test_a_load_that_is_picked_up_is_not_blamed_on_the_base(fit):
    (finding,) = verify(*case("picks_up_load"), fit=fit).findings
    assert finding.kind == "compliance"
    assert finding.message.fields["when"].fields["at_s"] == pytest.approx(10, abs=0.3)


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("dh_convention", {"dh_convention": "modified"}),
        ("robot_angles", {"euler_order": "rxyz"}),
        ("euler_orders.csv", {"euler_order": "rxyz", "pose_euler_order": "sxyz"}),
    ],
)
def test_the_fix_gives_what_it_promises(name, fix):
    path, settings = case(name)
    (finding,) = verify(path, settings).findings
    fixed = verify(path, settings.replace(**finding.settings))
    assert (finding.settings, fixed.verdict) == (fix, "pass")
    assert fixed.judged_orientation_rad.error == pytest.approx(finding.orientation_after_rad)


@pytest.mark.parametrize(
    ("name", "code"),
    [("robot_quaternion_order", "robot_w_first"), ("rotations_turned", "rotation_axes")],
)
def test_what_no_setting_undoes_gets_no_fix(name, code):
    (finding,) = verify(*case(name)).findings
    assert (codes(finding.message), finding.settings) == ({code}, {})


@pytest.mark.parametrize("name", WIRINGS)
def test_no_frames_are_calibrated_on_a_gross_fault(name):
    result = calibrate(*case(name))
    assert [each.kind for each in result.findings] == [WIRINGS[name][0]]
    assert result.summary().startswith("POOR FIT")


@pytest.mark.parametrize("name", [*WIRINGS, "wrong_variant"])
def test_identify_writes_a_robot_that_passes(name, tmp_path):
    path, settings = case(name)
    found = identify(path, settings, keep=["mocap_in_reference", "gripper_in_body"], out=tmp_path)
    assert found.improved and found.after.position_error_m.rmse < 0.001
    assert found.before.position_error_m.p95 == pytest.approx(
        verify(path, settings).position_error_m.p95
    )
    assert (
        [each.kind for each in found.faults] == [WIRINGS[name][0]]
        if name in WIRINGS
        else not found.faults
    )
    corrected = Settings.load(tmp_path / "calibration.yaml")
    assert verify(path, corrected).position_error_m.p95 < 0.001
    alone = verify(path, corrected.replace(robot_corrections="")).position_error_m.rmse
    assert alone == pytest.approx(found.urdf_alone.position_error_m.rmse, rel=0.01, abs=2e-4)
    assert (alone < 0.001) == (name in ("several_signs", "large_zeros", "wrong_variant"))
