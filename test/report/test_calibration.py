import json
from dataclasses import replace

import numpy as np
import pytest

from nino_pose_verify import CalibrationResult, Settings
from nino_pose_verify.data.calibration_results import (
    CalibrationUncertainty,
    FitErrors,
    PoseUncertainty,
)
from nino_pose_verify.data.results import ErrorStatistics, Finding
from nino_pose_verify.report.calibration import (
    calibration_document,
    calibration_file,
    calibration_summary,
)


@pytest.fixture
def result():
    errors = FitErrors(*(ErrorStatistics.of(np.array([e])) for e in (0.0004, np.radians(0.2))))
    sure = PoseUncertainty((0.00012, 0.0002, 0.0003), tuple(np.radians([0.011, 0.02, 0.03])))
    settings = Settings(
        mocap_in_reference=(1, -2, 0.5, 0, 0, 0.5**0.5, 0.5**0.5),
        mocap_delay_s=0.0168,
        position_uncertainty_m=0.0006,
        calibration_source="fitted",
    )
    uncertainty = CalibrationUncertainty(sure, sure, 0.00025, None)
    return CalibrationResult(
        settings, uncertainty, 3600, errors, errors, False, (), expected=errors
    )


def test_values_stand_with_their_intervals_in_the_units_that_people_read(result):
    text = calibration_summary(result)
    for expected in ("1000.00 +/- 0.12", "90.000 +/- 0.030", "Delay: 16.80 +/- 0.25 ms"):
        assert expected in text
    assert "the robot's own" not in text


def test_a_kept_frame_hides_nothing(result):
    kept = replace(result, uncertainty=replace(result.uncertainty, mocap_in_reference=None))
    kept = replace(kept, settings=kept.settings.replace(mocap_in_reference_source="given"))
    assert "first or last joint" in calibration_summary(result)
    assert "first" not in calibration_summary(kept)
    assert "mocap_in_reference (kept)" in calibration_summary(kept)


def test_an_error_beyond_the_uncertainty_is_pointed_out(result):
    settings = result.settings.replace(position_uncertainty_m=0.0001)
    assert "the robot's own" in calibration_summary(replace(result, settings=settings))


def test_a_poor_fit_shows_what_to_check_and_no_frames(result):
    text = calibration_summary(replace(result, poor_fit=True))
    assert text.startswith("POOR FIT")
    assert "mocap_quaternion_order" in text
    assert "+/-" not in text


def test_a_gross_mistake_makes_any_fit_poor(result):
    poor = replace(result, findings=(Finding("units", "Mocap is in mm."),))
    assert "Likely cause: Mocap is in mm." in calibration_summary(poor)
    document = json.loads(json.dumps(calibration_document(poor), allow_nan=False))
    assert (document["poor_fit"], document["findings"][0]["kind"]) == (True, "units")


def test_names_stay_text_in_the_file(result, tmp_path):
    made_for = ('mocap_body=a: "b" # c\nmocap_delay_s: 9',)
    file = tmp_path / "calibration.yaml"
    settings = result.settings.replace(calibrated_for=made_for)
    file.write_text(calibration_file(replace(result, settings=settings)))
    assert (Settings.load(file).calibrated_for, Settings.load(file).mocap_delay_s) == (
        made_for,
        0.0168,
    )
