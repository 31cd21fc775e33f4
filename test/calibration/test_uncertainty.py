import numpy as np
import pytest
from scenarios import compare
from scipy.stats import chi

from bench.calibration import positions_covered, small_table, wandering_robot
from bench.calibration_motions import TRUE_FRAMES, postures_of, segment_of, waves
from nino_pose_verify import Settings
from nino_pose_verify.calibration import fit_calibration

#: 95% of the lengths of three standard normal values are below this.
LENGTH_95 = chi(3).ppf(0.95)


@pytest.mark.parametrize("case", [small_table, wandering_robot])
def test_the_intervals_of_the_benchmarks_first_trial_hold_the_truth(case):
    assert sum(positions_covered(case(0))) >= 5


def test_uncertainty_is_the_noise_and_not_the_error_of_the_robot():
    segment = segment_of(
        waves(), noise=(0.001, 0.1), error=lambda values: 0.15 * values * np.eye(6)[0]
    )
    result = fit_calibration(segment, Settings())
    assert result.residual.position_error_m.p95 > 0.008
    assert result.settings.position_uncertainty_m == pytest.approx(LENGTH_95 * 0.001, rel=0.1)
    assert result.settings.orientation_uncertainty_deg == pytest.approx(LENGTH_95 * 0.1, rel=0.1)


def test_uncertainty_holds_95_percent_of_the_errors_at_a_distant_tool():
    given = Settings(tool_in_gripper=(0.4, 0, 0, 0, 0, 0, 1))
    settings = fit_calibration(segment_of(waves()), given).settings
    later = postures_of(waves(1)(np.arange(2000.0)), seed=1)
    errors_m = compare(later, settings).position_error_m
    assert 0.91 < np.mean(errors_m < settings.position_uncertainty_m) < 0.97


def test_repeated_postures_show_the_noise():
    values = waves()(np.arange(40) * 3.7)
    once, repeated = (
        fit_calibration(postures_of(np.repeat(values, n, axis=0), noise=(0.001, 0)), Settings())
        for n in (1, 5)
    )
    assert repeated.settings.position_uncertainty_m == pytest.approx(LENGTH_95 * 0.001, rel=0.15)
    assert not repeated.notes
    assert "position_uncertainty_m" in once.notes[0]


@pytest.mark.parametrize(("keep", "stays"), [((), False), (("gripper_in_body",), True)])
def test_only_the_uncertainty_of_a_fit_that_is_replaced_is_lowered(keep, stays):
    given = TRUE_FRAMES.with_fitted_uncertainty(0.004, 0.0)
    settings = fit_calibration(segment_of(waves(), (0, 10)), given, keep).settings
    assert (settings.position_uncertainty_m == 0.004) == stays
    assert settings.orientation_uncertainty_deg > 0.2
