"""The functions of a notebook: arrays in, and arrays and summaries out."""

import numpy as np
import pytest
from scenarios import wander

from nino_pose_verify import (
    InputError,
    Pose,
    PoseSeries,
    Settings,
    calibrate,
    compare,
    identify,
    verify,
    write_report,
)

T = 1_700_000_000 + np.arange(0, 20, 0.02)
POSES = np.hstack(wander(T - T[0]))
MEASURED = POSES + np.pad(
    np.random.default_rng(0).normal(0.001, 2e-4, (len(T), 3)), [(0, 0), (0, 4)]
)
LIMITS = Settings(position_tolerance_m=0.005)
ROBOT, MOCAP = PoseSeries(T, POSES), PoseSeries(T, MEASURED)


def test_arrays_give_what_their_files_give(tmp_path):
    for name, values in (("robot", POSES), ("mocap", MEASURED)):
        np.savetxt(tmp_path / f"{name}.tum", np.column_stack([T, values]), "%.9f")
    expected = verify(tmp_path / "robot.tum", LIMITS, mocap=tmp_path / "mocap.tum")
    for robot, mocap in ((ROBOT, MOCAP), (tmp_path / "robot.tum", MOCAP)):
        result = verify(robot, LIMITS, mocap=mocap)
        assert (result.verdict, result.samples) == (expected.verdict, expected.samples)
        assert result.position_error_m.p95 == pytest.approx(expected.position_error_m.p95, abs=1e-7)


@pytest.mark.parametrize(
    "form", [list, Pose.from_values, lambda v: Pose.from_values(v).as_matrix(), lambda v: v[:, :3]]
)
def test_every_form_of_poses_gives_the_errors_of_each_sample(form):
    samples = verify(ROBOT, LIMITS, mocap=PoseSeries(T, form(MEASURED))).per_sample
    np.testing.assert_allclose(samples.error_m, (MEASURED - POSES)[:, :3], atol=1e-9)
    np.testing.assert_allclose(samples.time_s, T - T[0], atol=1e-6)
    assert {column.shape for column in samples.columns().values()} == {T.shape}


def test_a_row_of_nan_is_a_lost_frame():
    lost = (np.arange(len(T)) // 10 == 30)[:, None]
    result = verify(ROBOT, LIMITS, mocap=PoseSeries(T, np.where(lost, np.nan, MEASURED)))
    assert not result.per_sample.compared[lost[:, 0]].any()
    assert np.isnan(result.per_sample.measured[lost[:, 0]]).all()
    assert result.position_error_m.max < 0.003


def test_a_calibration_from_arrays_is_written_and_loaded(tmp_path):
    result = calibrate(ROBOT, mocap=MOCAP)
    settings = Settings.load(write_report(result, tmp_path))
    assert settings.mocap_in_reference[:3] == pytest.approx([-0.001] * 3, abs=1e-4)
    assert np.median(result.per_sample.position_error_m) == pytest.approx(3e-4, rel=0.15)
    assert result._repr_html_().count("CALIBRATED") == 1


def test_a_summary_is_short_and_keeps_names_as_text():
    names = ["<i>a</i>", "b", "c", "d", "e"]
    robot = PoseSeries(None, POSES[::200, :3], names=names)
    mocap = PoseSeries(None, POSES[::200, :3] + 0.1 * np.eye(5, 3) * [1, 0, 0])
    result = verify(robot, LIMITS, mocap=mocap)
    assert result.summary().startswith("FAIL") and len(result.summary().splitlines()) < 15
    assert "&lt;i&gt;a" in result._repr_html_() and "<i>" not in result._repr_html_()


def test_a_report_is_not_written_over(tmp_path):
    result = verify(ROBOT, LIMITS, mocap=MOCAP)
    assert write_report(result, tmp_path) == tmp_path / "report.html"
    with pytest.raises(InputError, match="already"):
        write_report(result, tmp_path)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: verify(POSES), "PoseSeries"),
        (lambda: verify(None), "PoseSeries"),
        (lambda: verify(ROBOT, MOCAP), "mocap="),
        (lambda: verify(ROBOT, {"max_gap_s": 1}, mocap=MOCAP), "Settings"),
        (lambda: calibrate(ROBOT, mocap=MEASURED), "PoseSeries"),
        (lambda: identify([ROBOT, 3]), "PoseSeries"),
        (lambda: identify(POSES), "PoseSeries"),
        (lambda: compare(ROBOT, ROBOT), "a result of verify"),
        (lambda: write_report("folder", "folder"), "what verify"),
        (lambda: PoseSeries(T, "robot.csv"), "plain numbers"),
        (lambda: PoseSeries(T.astype("datetime64[s]"), POSES), "plain numbers"),
        (lambda: PoseSeries(T, POSES, POSES), "a dict"),
    ],
)
def test_a_wrong_type_says_which_is_wanted(call, said):
    with pytest.raises(TypeError, match=said) as caught:
        call()
    assert isinstance(caught.value, InputError)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((T, POSES.T), r"shape \(7, 1000\)"),
        ((T[1:], POSES), "time_s has 999, poses has 1000"),
        ((T * 1e9, POSES), "Give seconds"),
        ((T, None), "poses, or joints"),
    ],
)
def test_a_wrong_shape_is_named(arguments, said):
    with pytest.raises(InputError, match=said):
        PoseSeries(*arguments)
