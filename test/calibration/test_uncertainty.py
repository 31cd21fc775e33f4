import numpy as np
import pytest
from calibration_takes import TRUE_FRAMES, X_BG, X_WM, postures_of, segment_of, waves
from scenarios import compare
from scipy.stats import chi

from bench.calibration import HONEST_SHARE, run_trial
from nino_pose_verify import Settings
from nino_pose_verify.calibration import fit_calibration

#: 95% of the lengths of three standard normal values are below this.
LENGTH_95 = chi(3).ppf(0.95)


def holds_truth(result):
    """Return whether each interval of the two frames' positions holds the truth."""
    return [
        np.abs(getattr(result.settings, name)[:3] - truth.position_m)
        <= getattr(result.uncertainty, name).position_m
        for name, truth in (("mocap_in_reference", X_WM), ("gripper_in_body", X_BG))
    ]


def test_intervals_hold_the_truth_as_often_as_they_say():
    trials = [run_trial(seed, duration_s=10.0, mocap_rate_hz=60) for seed in range(25)]
    assert HONEST_SHARE[0] <= np.mean([trial.covered for trial in trials]) <= HONEST_SHARE[1]


def test_intervals_of_a_small_posture_table_are_honest_too():
    segments = [postures_of(waves(seed)(np.arange(10) * 3.7), seed=seed) for seed in range(40)]
    share = np.mean([holds_truth(fit_calibration(segment, Settings())) for segment in segments])
    assert HONEST_SHARE[0] <= share <= HONEST_SHARE[1]


def test_errors_that_change_slowly_widen_the_intervals():
    def wandering(seed):
        return lambda values: waves(seed, np.full(6, 0.02))(np.arange(len(values)) / 150)

    segments = [segment_of(waves(seed), error=wandering(100 + seed)) for seed in range(8)]
    assert (
        np.mean([holds_truth(fit_calibration(segment, Settings())) for segment in segments]) > 0.8
    )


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
    assert 0.93 < np.mean(errors_m < settings.position_uncertainty_m) < 0.97


def test_repeated_postures_show_the_noise():
    values = waves()(np.arange(40) * 3.7)
    once, repeated = (
        fit_calibration(postures_of(np.repeat(values, n, axis=0), noise=(0.001, 0)), Settings())
        for n in (1, 5)
    )
    assert repeated.settings.position_uncertainty_m == pytest.approx(LENGTH_95 * 0.001, rel=0.15)
    assert not repeated.notes
    assert "position_uncertainty_m" in once.notes[0]


@pytest.mark.parametrize(
    ("source", "keep", "stays"),
    [("given", (), True), ("fitted", (), False), ("fitted", ("gripper_in_body",), True)],
)
def test_only_the_uncertainty_of_a_fit_that_is_replaced_is_lowered(source, keep, stays):
    given = TRUE_FRAMES.replace(position_uncertainty_m=0.004, calibration_source=source)
    settings = fit_calibration(segment_of(waves(), (0, 10)), given, keep).settings
    assert (settings.position_uncertainty_m == 0.004) == stays
    assert settings.orientation_uncertainty_deg > 0.2
