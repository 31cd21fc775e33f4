"""The uncertainty of a measurement by part, and the interval of the judged error."""

from dataclasses import replace

import numpy as np
import pytest
from scenarios import (
    SETTINGS,
    bag,
    edge,
    judge,
    mocap,
    mocap_times,
    robot_times,
    run,
    shifted,
    wander,
)
from scipy.spatial.transform import Rotation
from scipy.stats import chi, norm

from nino_pose_verify import InputError, Pose, Settings
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.spread import ROWS, spread_of, spread_settings
from nino_pose_verify.verdict.uncertainty.interval import sensitivity
from nino_pose_verify.verdict.uncertainty.region import region_of

LENGTH_95 = chi(3).ppf(0.95)
#: Mocap at the robot's own stamps, so that no interpolation evens out its noise.
TIMES = robot_times(20)


def spread(**sigmas):
    """Return the settings for independent values, named by their row."""
    variances = np.zeros(13)
    for name, sigma in sigmas.items():
        variances[{"x": 0, "y": 1, "z": 2, "yaw": 5, "delay": 12}[name]] = sigma**2
    return spread_settings(np.diag(variances))


def test_noise_is_measured_and_slow_error_is_taken_to_match_it():
    judged = judge(bag([edge(wander, TIMES)], mocap(wander, TIMES, 0.0005))).judged_position_m
    assert judged.budget.mocap_noise == pytest.approx(LENGTH_95 * 0.0005, rel=0.06)
    assert judged.budget.slow_mocap_error == judged.budget.mocap_noise
    assert judged.budget.timing < 0.3 * judged.budget.mocap_noise
    assert judged.uncertainty == pytest.approx(np.linalg.norm(list(vars(judged.budget).values())))
    assert judged.interval[0] == 0


def test_uneven_stamps_count_as_timing():
    jitter_s = np.random.default_rng(0).normal(0, 0.004, len(TIMES))
    seen = mocap(lambda t: wander(t + jitter_s), TIMES, 0.00005)
    budget = judge(bag([edge(wander, TIMES)], seen)).judged_position_m.budget
    speed = np.linalg.norm(np.gradient(wander(TIMES)[0], TIMES, axis=0), axis=1)
    assert budget.timing == pytest.approx(np.percentile(np.abs(speed * jitter_s), 95), rel=0.2)
    assert budget.mocap_noise < budget.timing / 3


def test_errors_that_differ_between_samples_far_apart_are_no_noise():
    t = np.arange(0, 60.0)
    result = judge(bag([edge(wander, t)], mocap(wander, t, 0.01)))
    assert (result.verdict, result.judged_position_m.uncertainty) == ("fail", 0)
    assert result.reasons[-1].code == "taken_as_exact"


def test_a_stated_uncertainty_counts_in_full_to_both_sides():
    result = run(noise_m=0.0002, spoil=shifted((0.01, 0, 0)), position_uncertainty_m=0.004)
    judged = result.judged_position_m
    assert judged.uncertainty == 0.004
    assert judged.interval == pytest.approx((judged.error - 0.004, judged.error + 0.004))


def test_an_uncertain_shift_along_the_error_gives_the_normal_percentiles():
    judged = run(spoil=shifted((0.02, 0, 0)), **spread(x=0.001)).judged_position_m
    assert judged.interval == pytest.approx(norm(0.02, 0.001).ppf([0.05, 0.92]), abs=2e-4)
    assert judged.budget.frames == pytest.approx(0.00196, rel=0.1)


def test_an_error_that_uncertain_frames_explain_is_no_fail():
    unsure = spread(x=0.008, y=0.008, z=0.008)
    result = run(noise_m=0.0001, spoil=shifted((0.012, 0, 0)), **unsure)
    assert (result.verdict, result.hangs_on_frames) == ("inconclusive", True)
    assert run(noise_m=0.0001, spoil=shifted((0.06, 0, 0)), **unsure).verdict == "fail"


def test_use_outside_the_region_of_the_fit_widens_the_interval():
    here = Pose(*wander(TIMES))
    inside, outside = (
        run(calibration_region=region_of(X), **spread(x=0.001))
        for X in (here, Pose((0.5, 0, 0)) @ here)
    )
    assert outside.judged_position_m.interval[1] > 2 * inside.judged_position_m.interval[1]
    assert [any("outside" in r for r in x.reasons) for x in (inside, outside)] == [False, True]


@pytest.mark.parametrize("position_only", [False, True])
def test_the_sensitivity_is_the_change_of_the_errors(position_only):
    rng = np.random.default_rng(0)
    X_WM, X_BG, X_GT = (
        Pose(rng.normal(0, 0.2, 3), Rotation.random(random_state=rng).as_quat()) for _ in "abc"
    )

    def marker(t):
        X_MB = X_WM.inverse() @ Pose(*wander(t)) @ X_BG.inverse()
        return X_MB.position_m, X_MB.quaternion_xyzw

    seen = mocap(marker, mocap_times(3))
    recording = bag(
        [edge(wander, robot_times(3))], replace(seen, quaternion=None) if position_only else seen
    )

    def result(change):
        frames = {
            name: Pose(
                X.position_m + d[:3],
                (Rotation.from_rotvec(d[3:]) * Rotation.from_quat(X.quaternion_xyzw)).as_quat(),
            )
            for name, X, d in zip(ROWS, (X_WM, X_BG), (change[:6], change[6:12]), strict=False)
        }
        return judge(recording, **frames, mocap_delay_s=change[12], tool_in_gripper=X_GT)

    base, index, size = result(np.zeros(13)), np.arange(20, 280, 20), 1e-4
    J = sensitivity(base.rows, index, Frames.of(base.settings, position_only))
    for column, change in enumerate(size * np.eye(13)):
        a, b = (
            rows.measured[index].minus(rows.reported[index])
            for rows in (result(change).rows, base.rows)
        )
        used = slice(1 if position_only else 2)
        np.testing.assert_allclose((a - b)[used] / size, J[used, ..., column], atol=0.005)


def test_a_covariance_survives_its_settings_and_lapses_with_its_frame():
    A = np.random.default_rng(0).normal(0, 0.001, (13, 9))
    settings = Settings(**spread_settings(A @ A.T), mocap_in_reference_source="surveyed")
    np.testing.assert_allclose(spread_of(settings) @ spread_of(settings).T, A @ A.T, atol=1e-9)
    moved = settings.replace(mocap_in_reference=Pose((1, 0, 0)))
    assert (moved.mocap_in_reference_spread, moved.mocap_in_reference_source) == ((), None)
    assert moved.gripper_in_body_spread == settings.gripper_in_body_spread
    assert settings.replace(mocap_in_reference=Pose()) == settings


def test_a_required_check_that_is_not_tested_makes_the_run_inconclusive():
    assert run(required_checks=["origin"]).verdict == "pass"
    result = run(required_checks="repeatability, origin")
    assert result.verdict == "inconclusive"
    assert "repeatability is inconclusive. It is required" in result.reasons[0]
    assert len([r for r in run(required_checks="all").reasons if "required" in r]) == 3
    with pytest.raises(InputError, match="did you mean 'repeatability'"):
        SETTINGS.replace(required_checks=["repeatibility"])
