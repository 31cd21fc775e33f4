"""Every error that a finding or a fit quotes is the one that verify gives for the same files."""

import re
from dataclasses import astuple

import numpy as np
import pytest

from nino_pose_verify import Settings, calibrate, identify, verify, write_report
from nino_pose_verify.sim.robot import STAND_IN_URDF

#: Its rests make the judged statistics differ from those of equal samples.
WITH_RESTS = "--motion", "procedure", "--duration-s", 25


@pytest.fixture
def simulate(cli, tmp_path):
    def call(*options):
        assert cli("simulate", "--out", tmp_path / "run", "--mocap-rate-hz", 120, *options)[0] == 0
        return tmp_path / "run/bag", Settings.load(tmp_path / "run/settings.yaml")

    return call


def judged(result):
    return result.judged_position_m.error, result.judged_orientation_rad.error


def before(finding):
    return finding.position_before_m, finding.orientation_before_rad


def after(finding):
    return finding.position_after_m, finding.orientation_after_rad


@pytest.mark.parametrize(
    ("fault", "fit", "changes"),
    [
        ("clock_offset", False, {}),
        ("tool_offset", False, {"judged_samples": "settled"}),
        ("units", False, {"judged_statistic": "rmse"}),
        ("inverted_transform", True, {}),
    ],
)
def test_a_fix_gives_the_errors_that_it_promises(simulate, tmp_path, fault, fit, changes):
    bag, settings = simulate("--fault", fault, *WITH_RESTS)
    result = verify(bag, settings.replace(**changes), fit=fit)
    assert result.findings[0].kind == fault
    write_report(result, tmp_path / "out")
    files = tmp_path / "run/settings.yaml", tmp_path / "out/suggested.yaml"
    fixed = verify(bag, Settings.load(*files, **changes), fit=fit)
    assert before(result.findings[0]) == judged(result)
    assert after(result.findings[0]) == pytest.approx(judged(fixed), rel=1e-9)


def test_a_joint_that_is_corrected_leaves_the_errors_that_were_promised(simulate, tmp_path):
    bag, settings = simulate("--fault", "joint_offset:r_elbow:5", *WITH_RESTS)
    result = verify(bag, settings)
    (finding,) = result.findings
    assert before(finding) == judged(result)
    # A joint that mimics another with an offset is that joint with its zero corrected.
    offset = f'<mimic joint="r_elbow" offset="{finding.joints["r_elbow"]}"/>'
    text = re.sub(
        r'<joint name="r_elbow"[^>]*>',
        lambda tag: (
            f'<link name="idle"/>{tag[0]}<parent link="base_link"/><child link="idle"/>'
            '<limit lower="-4" upper="4" effort="1" velocity="1"/></joint>'
            f'<joint name="true_elbow" type="revolute">{offset}'
        ),
        STAND_IN_URDF.read_text(),
    )
    (tmp_path / "corrected.urdf").write_text(text)
    corrected = settings.replace(robot_model=tmp_path / "corrected.urdf", judged_pose="calculated")
    assert after(finding) == pytest.approx(judged(verify(bag, corrected)), rel=0.005)


@pytest.mark.parametrize("fit", [False, True])
def test_an_error_without_a_correction_has_one_size(simulate, fit):
    bag, settings = simulate("--fault", "base_motion", "--duration-s", 12)
    result = verify(bag, settings, fit=fit)
    assert before(result.findings[0]) == judged(result)


def test_a_calibration_quotes_what_verify_gives_with_fit(simulate):
    bag, settings = simulate("--flaw-scale", 1, "--true-mocap-delay-s", 0.02, "--duration-s", 12)
    expected = calibrate(bag, settings).expected
    position, orientation = verify(bag, settings.replace(judged_claim="motion"), fit=True).as_judged
    np.testing.assert_allclose(astuple(expected.position_error_m), astuple(position), rtol=2e-3)
    assert expected.orientation_error_rad.p95 == pytest.approx(orientation.p95, rel=2e-3)


def test_identify_quotes_what_verify_gives_with_its_files(simulate, tmp_path):
    bag, settings = simulate("--flaw-scale", 2, "--duration-s", 30, "--tf-rate-hz", 50)
    result = identify(bag, settings, out=tmp_path / "out")
    written = Settings.load(tmp_path / "out/calibration.yaml", position_tolerance_m=0.1)
    as_it_is = verify(bag, written).as_judged[0]
    # The quoted ones are held out, and these are not.
    assert result.before.position_error_m.rmse == pytest.approx(as_it_is.rmse, rel=0.1)
    assert result.frames_alone.position_error_m.rmse < 0.8 * as_it_is.rmse


def test_mocap_that_is_too_sparse_to_verify_is_judged_at_its_own_frames(simulate):
    bag, settings = simulate("--mocap-rate-hz", 7, "--flaw-scale", 1, "--true-mocap-delay-s", 0.013)
    assert verify(bag, settings).samples.coverage < 0.1
    calibration = calibrate(bag, settings)
    assert len(calibration.per_sample.position_m) > 0.95 * calibration.pairs > 120
    result = identify(bag, settings, without=["gear_ratio", "harmonics"])
    expected_m = calibration.expected.position_error_m.rmse
    assert result.before.position_error_m.rmse == pytest.approx(expected_m, rel=0.3)
    assert result.after.position_error_m.rmse < 0.001 < expected_m
