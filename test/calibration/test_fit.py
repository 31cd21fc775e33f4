from dataclasses import replace

import numpy as np
import pytest
from scenarios import compare

from bench.calibration import TARGETS, against_truth, random_rig, record, run_trial
from bench.calibration_motions import (
    EPOCH_S,
    TRUE_FRAMES,
    X_BG,
    frame_errors,
    postures_of,
    segment_of,
    waves,
    with_mocap,
)
from nino_pose_verify import InputError, Pose, Settings
from nino_pose_verify.calibration import fit_calibration
from nino_pose_verify.calibration.frames_alone import KEEPABLE

FRAMES = ("mocap_in_reference", "gripper_in_body")


def assert_true_frames(settings, names=FRAMES, mm=0.3, deg=0.1):
    for name in names:
        position_mm, angle_deg = frame_errors(settings, name)
        assert position_mm < mm
        assert angle_deg < deg


@pytest.mark.parametrize(("outlier_share", "allowance"), [(0, 1), (0.05, 2)])
def test_any_origin_and_mounting_are_found(outlier_share, allowance):
    trial = run_trial(0, outlier_share=outlier_share)
    assert all(trial.errors < allowance * TARGETS)
    assert sum(trial.covered) >= 11


def test_a_delay_is_found_and_then_leaves_no_error():
    segment = segment_of(waves(), offset_s=0.04, noise=(0, 0))
    settings = fit_calibration(segment, Settings()).settings
    assert settings.mocap_delay_s == pytest.approx(0.04, abs=1e-5)
    assert (settings.mocap_clock_offset_s, settings.calibration_source) == (0, "fitted")
    assert_true_frames(settings, mm=0.02, deg=0.005)
    assert np.nanmax(compare(segment, settings).position_error_m) < 5e-5


def test_noise_in_the_robot_does_not_draw_the_delay_between_its_stamps():
    segment = segment_of(waves(), offset_s=0.001, robot_noise=(0.002, 0.5))
    segment = replace(segment, mocap=segment.mocap[::6])
    assert fit_calibration(segment, Settings()).settings.mocap_delay_s == pytest.approx(
        0.001, abs=0.001
    )


def test_outliers_that_last_are_outvoted_and_still_reported():
    segment = segment_of(waves())
    swapped = np.arange(len(segment.mocap)) % 400 < 60
    X_MB = Pose(segment.mocap.position, segment.mocap.quaternion)
    wrong = (X_MB @ Pose((0.2, 0, 0), (0, 0, 1, 0))).as_values()
    p, q = np.split(np.where(swapped[:, None], wrong, X_MB.as_values()), [3], axis=1)
    result = fit_calibration(with_mocap(segment, position=p, quaternion=q), Settings())
    assert_true_frames(result.settings)
    assert result.residual.position_error_m.p95 > 0.1
    assert result.settings.position_uncertainty_m < 0.001


@pytest.mark.parametrize("offset_s", [1.5, -EPOCH_S])
@pytest.mark.parametrize("keep", [(), ("mocap_delay_s",)])
def test_an_offset_above_a_second_is_a_clock_offset(offset_s, keep):
    result = fit_calibration(
        segment_of(waves(), offset_s=offset_s), Settings(mocap_delay_s=0.02), keep
    )
    assert result.settings.mocap_delay_s == 0.02
    assert result.settings.mocap_clock_offset_s == pytest.approx(offset_s - 0.02, abs=5e-4, rel=0)
    assert result.uncertainty.mocap_delay_s is None
    assert_true_frames(result.settings)


def test_the_delay_is_what_a_given_clock_offset_leaves():
    result = fit_calibration(segment_of(waves(), offset_s=50.03), Settings(mocap_clock_offset_s=50))
    assert result.settings.mocap_delay_s == pytest.approx(0.03, abs=5e-4)
    assert "mocap_clock_offset_s" in result.notes[0]


def test_what_a_rough_clock_offset_leaves_is_no_delay():
    segment = segment_of(waves(), (0, 10), offset_s=50.6)
    settings = fit_calibration(segment, Settings(mocap_clock_offset_s=50)).settings
    assert (settings.mocap_delay_s, round(settings.mocap_clock_offset_s, 3)) == (0, 50.6)


def test_a_lone_marker_is_a_point_on_the_gripper():
    result = fit_calibration(segment_of(waves(), position_only=True), Settings())
    assert_true_frames(result.settings, ["mocap_in_reference"], mm=0.6)
    expected = (*-X_BG.inverse().position_m, 0, 0, 0, 1)
    assert result.settings.gripper_in_body == pytest.approx(expected, abs=1e-4)
    assert result.residual.orientation_error_rad is None
    assert result.settings.orientation_uncertainty_deg == 0


def test_an_origin_a_kilometre_away_is_no_harder():
    segment = segment_of(waves())
    result = fit_calibration(
        with_mocap(segment, position=segment.mocap.position + 1000), Settings()
    )
    assert_true_frames(result.settings, ["gripper_in_body"])
    assert result.held_out.position_error_m.rmse < 0.0005


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("rows", "position_only"), [(5, False), (7, True)])
def test_a_few_postures_are_enough(seed, rows, position_only):
    values = waves(seed)(np.arange(rows) * 3.7)
    segment = postures_of(values, position_only=position_only, noise=(1e-6, 1e-4))
    result = fit_calibration(segment, Settings())
    assert_true_frames(result.settings, ["mocap_in_reference"], mm=0.5)
    assert result.uncertainty.mocap_delay_s is None


@pytest.mark.parametrize(("kept", "fitted"), [FRAMES, FRAMES[::-1]])
def test_with_one_frame_kept_the_other_needs_no_turning(kept, fitted):
    given = Settings(**{kept: getattr(TRUE_FRAMES, kept)})
    result = fit_calibration(segment_of(waves(size=(1, 1, 1, 0, 0, 0))), given, [kept])
    assert getattr(result.settings, kept) == getattr(given, kept)
    assert getattr(result.uncertainty, kept) is None
    assert_true_frames(result.settings, [fitted])


def test_a_surveyed_origin_keeps_a_bias_in_sight():
    segment = segment_of(waves(), error=lambda _: [0.02, 0, 0, 0, 0, 0])
    assert fit_calibration(segment, Settings()).held_out.position_error_m.rmse < 0.001
    kept = fit_calibration(segment, TRUE_FRAMES, ["mocap_in_reference"])
    assert kept.held_out.position_error_m.rmse > 0.005
    assert not kept.poor_fit


def test_a_frame_that_is_kept_but_was_never_given_is_a_poor_fit():
    assert fit_calibration(
        segment_of(waves(), (0, 10)), Settings(), ["mocap_in_reference"]
    ).poor_fit


@pytest.mark.parametrize(("keep", "delay_s"), [(FRAMES, 0.04), (KEEPABLE, 0)])
def test_kept_frames_are_not_called_fitted(keep, delay_s):
    settings = fit_calibration(segment_of(waves(), offset_s=0.04), TRUE_FRAMES, keep).settings
    assert settings.calibration_source == "given"
    assert settings.mocap_delay_s == pytest.approx(delay_s, abs=5e-4)


def test_an_unknown_name_to_keep_names_the_nearest():
    with pytest.raises(InputError, match="did you mean 'mocap_delay_s'"):
        fit_calibration(segment_of(waves(), (0, 1)), Settings(), ["mocap_delay"])


def test_a_base_body_takes_out_sway():
    base = {
        "marker_bodies": "gripper_and_base",
        "true_mocap_in_reference": (0, 0.1, 0.1, 0.6, 0, 0, 0.8),
    }
    rig = random_rig(0, fault="base_motion", **base)
    result = fit_calibration(*record(rig))
    assert all(against_truth(result, rig).errors < TARGETS)
    assert "mocap_base_body=/mocap/base/pose" in result.settings.calibrated_for


def test_a_three_joint_arm_with_coarse_feedback_calibrates(shared_data):
    (model,) = (shared_data / "urdf").rglob("*op3*.urdf")
    arm = {"true_model": str(model), "true_gripper_link": "r_el_link"}
    trial = run_trial(0, tf_rate_hz=20, feedback_jitter_s=0.005, feedback_step_deg=0.3, **arm)
    assert all(trial.errors < 2 * TARGETS)


def test_errors_are_those_of_a_verification_at_the_tool_centre():
    segment = segment_of(waves(), error=lambda values: 0.03 * values[:, ::-1])
    result = fit_calibration(segment, Settings(tool_in_gripper=(0, 0, 0.5, 0, 0, 0, 1)))
    verified_m = np.sqrt(np.nanmean(compare(segment, result.settings).position_error_m ** 2))
    assert result.residual.position_error_m.rmse == pytest.approx(verified_m, rel=0.03)
