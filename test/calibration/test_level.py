"""A level lab shows a first joint that is off, which a fitted origin would otherwise hide."""

import re

import numpy as np
import pytest
from four_joints import MODEL, X_WM, pose, postures

from nino_pose_verify import Settings, calibrate, identify, verify, write_report

LIMITS = {"position_tolerance_m": 0.005, "orientation_tolerance_deg": 2}
Y_UP = X_WM @ pose([0, 0, 0], [90, 0, 0])


def calibrated_and_verified(folder, zeros_deg, level_deg, X_WM=X_WM, model=MODEL):
    take, run = (postures(folder / f"{seed}.csv", zeros_deg, seed, X_WM=X_WM) for seed in (0, 1))
    fit = calibrate(take, Settings(**model, level_within_deg=level_deg))
    return fit, verify(run, Settings.load(write_report(fit, folder), **model, **LIMITS))


@pytest.mark.parametrize(
    ("zero_deg", "level_deg", "origin"), [(3, 0.5, X_WM), (-3, 0.1, Y_UP), (12, 1, X_WM)]
)
def test_a_shoulder_that_is_off_fails_by_name(tmp_path, zero_deg, level_deg, origin):
    _, result = calibrated_and_verified(tmp_path, (zero_deg, 0, 0, 0), level_deg, origin)
    finding = result.findings[0]
    assert (result.verdict, finding.kind, finding.settings) == ("fail", "joint_offset", {})
    assert np.degrees(finding.joints["shoulder_pitch"]) == pytest.approx(zero_deg, rel=0.15)


def test_without_the_joints_it_fails_too_and_no_frame_is_suggested(tmp_path):
    fit, result = calibrated_and_verified(tmp_path, (5, 0, 0, 0), 0.3, model={})
    assert np.degrees(fit.expected.orientation_error_rad.rmse) == pytest.approx(5, abs=0.2)
    assert result.verdict == "fail" and not any(each.settings for each in result.findings)
    assert "tilted" in result.findings[0].message


@pytest.mark.parametrize("model", [MODEL, {}])
@pytest.mark.parametrize(("tilt_deg", "level_deg"), [(0, 0.1), (0.4, 0.5), (2, 3)])
def test_a_sound_robot_in_a_lab_as_level_as_stated_moves_rightly(
    tmp_path, tilt_deg, level_deg, model
):
    origin = pose([0, 0, 0], [0, tilt_deg, 0]) @ X_WM
    _, result = calibrated_and_verified(tmp_path, (0, 0, 0, 0), level_deg, origin, model)
    assert (result.verdict, result.motion_verdict) == ("inconclusive", "pass")
    assert result.position_error_m.p95 < 0.001


def test_unset_a_tilt_that_the_first_joint_would_explain_is_reported(tmp_path):
    for each in calibrated_and_verified(tmp_path, (-4, 0, 0, 0), None):
        (size,) = re.findall(r"joint shoulder_pitch were off by (\S+) deg", " ".join(each.notes))
        assert float(size) == pytest.approx(-4, abs=0.1)


@pytest.mark.parametrize("turn_deg", [(0, 0, 0), (5, 0, 0)])
def test_any_other_tilt_is_not(tmp_path, turn_deg):
    for each in calibrated_and_verified(tmp_path, 0, None, pose([0, 0, 0], turn_deg) @ X_WM):
        assert "tilted" not in " ".join(each.notes)


def test_identify_corrects_the_shoulder(tmp_path):
    take = postures(tmp_path / "a.csv", (3, 0, 0, 0))
    result = identify(take, Settings(**MODEL, level_within_deg=0.2))
    zeros = {each.joint: np.degrees(each.value) for each in result.zeros}
    assert result.improved and zeros["shoulder_pitch"] == pytest.approx(3, abs=0.2)
