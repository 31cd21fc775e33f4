"""Calibrations of the trust benchmark's robots, whose truth comes from scipy."""

from dataclasses import replace

import numpy as np
import pytest
from scenarios import codes
from scipy.spatial.transform import Rotation

from bench.trust_robots import make_robot
from bench.trust_trials import LIMITS
from nino_pose_verify import InputError, Pose, Settings, api, calibrate, verify
from nino_pose_verify.calibration import fit_calibration
from nino_pose_verify.data.spread import spread_of, spread_settings
from nino_pose_verify.report.calibration import calibration_file
from nino_pose_verify.report.suggestion import suggestion_text
from nino_pose_verify.report.terminal import summary
from nino_pose_verify.settings.calibration import FRAME_SETTINGS
from nino_pose_verify.settings.fields import RECORD_SETTINGS

#: A robot that is well over the limit, and that frames fitted alone make pass.
SEED = 4


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    return make_robot(SEED, tmp_path_factory.mktemp("robots"))


@pytest.fixture(scope="module")
def calibration(robot):
    return calibrate(robot.bag("calibration"), given(robot, "model"))


def given(robot, way="tf", **more):
    return Settings(**robot.settings(way), **LIMITS, **more)


def true_frames(robot):
    return {name: getattr(robot.truth, name) for name in (*FRAME_SETTINGS, "mocap_delay_s")}


def holds_the_truth(result, robot):
    low, high = result.judged_position_m.interval
    return low <= robot.truth.verification.position_p95_m <= high


def test_frames_fitted_alone_would_hide_this_robots_error(robot, calibration):
    assert robot.truth.verification.position_p95_m > 0.0075
    assert calibration.held_out.position_error_m.p95 < 0.005
    assert calibration.expected.position_error_m.p95 > 0.005


@pytest.mark.parametrize("way", ["model", "tf", "none"])
def test_it_passes_by_no_way_and_the_interval_holds_its_error(robot, tmp_path, way):
    fit = calibrate(robot.bag("calibration", way), given(robot, way))
    (tmp_path / "rig.yaml").write_text(calibration_file(fit))
    settings = Settings.load(tmp_path / "rig.yaml", **robot.settings(way), **LIMITS)
    result = verify(robot.bag("verification", way), settings)
    assert settings.calibration_chain == way
    assert result.verdict != "pass"
    assert holds_the_truth(result, robot)
    assert (result.reasons[-1].code == "fit_without_joints") == (way == "none")
    assert not [note for note in result.notes if "alibrat" in note]
    assert not [finding for finding in result.findings if finding.settings]


def test_nor_does_it_pass_with_fit(robot):
    result = verify(robot.bag("verification"), given(robot), fit=True)
    assert result.verdict != "pass"
    assert holds_the_truth(result, robot)


def test_a_file_of_the_first_release_does_not_pass_it_and_asks_for_a_new_one(robot):
    alone = calibrate(robot.bag("calibration", "none"), given(robot)).settings
    result = verify(robot.bag("verification"), alone.replace(**dict.fromkeys(RECORD_SETTINGS)))
    assert result.judged_position_m.error < 0.005
    assert result.verdict == "inconclusive"
    assert result.notes[-1].code == "bare_fits"
    assert "nino-verify survey" in summary(result, None)


def test_suggested_frames_do_not_pass_it(robot, tmp_path):
    findings = verify(robot.bag("calibration"), given(robot)).findings
    (tmp_path / "fix.yaml").write_text(suggestion_text(findings))
    settings = Settings.load(tmp_path / "fix.yaml", **robot.settings(), **LIMITS)
    result = verify(robot.bag("verification"), settings)
    assert (settings.calibration_source, settings.calibration_chain) == ("suggested", "tf")
    assert result.verdict != "pass"
    assert holds_the_truth(result, robot)


def test_true_frames_are_not_said_to_have_moved_but_a_knocked_one_is(robot):
    frames = true_frames(robot)
    result = verify(robot.bag("verification"), given(robot, **frames))
    assert result.verdict == "fail"
    assert not {f.kind for f in result.findings} & {"world_offset", "tool_offset"}
    frames["mocap_in_reference"] = np.add(frames["mocap_in_reference"], [0, 0, 0.04, 0, 0, 0, 0])
    knocked = verify(robot.bag("verification"), given(robot, **frames))
    assert knocked.findings[0].kind == "world_offset"


def test_its_own_rows_are_recognised(robot, calibration):
    notes = verify(robot.bag("calibration"), calibration.settings).notes
    assert any("100% of the rows that made the calibration" in note for note in notes)


def test_a_changed_model_is_recognised(robot, calibration, tmp_path):
    model = tmp_path / "changed.urdf"
    model.write_text(robot.urdf.read_text().replace('<axis xyz="', '<axis xyz="0.01', 1))
    notes = verify(robot.bag("verification"), calibration.settings.replace(robot_model=model)).notes
    assert "model_changed" in codes(notes)


def test_a_pivoted_frame_keeps_its_tool_centre_and_gets_its_rotation(robot, calibration):
    X_GT, true = Pose((0.01, 0.02, 0.05)), Pose.from_values(robot.truth.gripper_in_body)
    p_BT = (true @ X_GT).position_m
    covariance = np.diag([1e-4] * 3 + [1e-4] * 3 + [1e-4] * 3 + [0] * 4) ** 2
    surveyed = given(robot, tool_in_gripper=X_GT).replace(
        mocap_in_reference=robot.truth.mocap_in_reference,
        mocap_in_reference_source="surveyed",
        gripper_in_body=Pose(p_BT) @ X_GT.inverse(),
        gripper_in_body_source="pivoted",
        **spread_settings(covariance),
    )
    with pytest.raises(InputError, match="calibrate --keep gripper_in_body"):
        verify(robot.bag("verification"), surveyed)
    fitted = calibrate(robot.bag("calibration"), surveyed, keep=FRAME_SETTINGS).settings
    X_BG = Pose.from_values(fitted.gripper_in_body)
    assert fitted.mocap_in_reference == surveyed.mocap_in_reference
    np.testing.assert_allclose((X_BG @ X_GT).position_m, p_BT, atol=1e-6)
    assert X_BG.angle_rad(true) < np.radians(2)
    np.testing.assert_allclose(spread_of(fitted)[:6], spread_of(surveyed)[:6], atol=1e-8)
    result = verify(robot.bag("verification"), fitted)
    assert list(result.scope.frames.values()) == ["surveyed", "pivoted_and_fitted"]
    assert result.judged_position_m.budget.frames < 0.001
    assert result.verdict == "fail"


def test_a_kept_frame_passes_its_spread_on_as_a_refit_would(robot):
    data = api.load(robot.bag("calibration", "none"), given(robot), None, None)
    segment, origin = replace(data.longest, links=None), np.array(robot.truth.mocap_in_reference)
    shift_m, keep = 0.002, ["mocap_in_reference"]

    def mount(**settings):
        return fit_calibration(segment, data.settings.replace(**settings), keep).settings

    exact = mount(mocap_in_reference=origin)
    moved = mount(mocap_in_reference=origin + [0, 0, shift_m, 0, 0, 0, 0])
    unsure = spread_settings(np.diag(np.eye(13)[2] * shift_m**2))
    column = spread_of(mount(mocap_in_reference=origin, **unsure))[6:12, 2]
    a, b = (np.array(each.gripper_in_body) for each in (moved, exact))
    turn = (Rotation.from_quat(a[3:]) * Rotation.from_quat(b[3:]).inv()).as_rotvec()
    np.testing.assert_allclose(column, np.append(a[:3] - b[:3], turn), atol=0.25 * shift_m)
