from dataclasses import replace

import numpy as np
import pytest

from bench.calibration_motions import TRUE_FRAMES, postures_of, waves
from nino_pose_verify import Pose, Settings
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import solve
from nino_pose_verify.estimation.terms import FRAMES, MOUNT, ORIGIN, Term
from nino_pose_verify.estimation.terms.term import shifts
from nino_pose_verify.geometry.timeline import PoseTimeline


class Lift(Term):
    """The gripper is higher than it says."""

    parameter = "lift"
    prior_sigma = 0.001
    fault_scale = 10.0

    def on_gripper(self, model, X_WG):
        return Pose((0, 0, model.value(self))) @ X_WG

    def jacobian(self, model):
        return shifts(np.tile([[0.0], [0.0], [-1.0]], (len(model.block), 1, 1)))


class FreeLift(Lift):
    prior_sigma = np.inf


def heights(z_m, sigma_m=0.002):
    """Return a lone marker at these heights, over a gripper at 0. Smaller noise counts as sigma."""
    segment = postures_of(np.zeros((len(z_m), 6)), position_only=True, noise=(0, 0))
    given = Observations.of(segment, Settings(), 0)
    marker = PoseTimeline(given.marker.stamps_ns, Pose(np.outer(z_m, (0, 0, 1))))
    # The median length of three standard normal values is 1.538.
    floor = np.array([1.538 * sigma_m])
    return replace(given, marker=marker, noise_floor=floor, least_outlier=np.array([1e3]))


@pytest.mark.parametrize(
    ("term", "faulty", "share"),
    [(Lift(), False, 1 / 2), (Lift(), True, 100 / 101), (FreeLift(), False, 1)],
)
def test_a_prior_weighs_against_the_data_as_by_hand(term, faulty, share):
    # Four observations with 2 mm of noise know the mean to 1 mm, as well as the prior does.
    estimate = solve([heights([0.001, 0.002, 0.002, 0.003])], [term], faulty=faulty)
    assert estimate.model.value(term) == pytest.approx(share * 0.002, rel=1e-4)


def test_what_the_data_leaves_open_has_the_variance_of_its_prior():
    observations = heights(np.random.default_rng(0).normal(0.01, 0.002, 50))
    estimate = solve([observations], [Lift(), FreeLift()])
    assert estimate.model.value(Lift()) == pytest.approx(0, abs=1e-9)
    assert estimate.covariance()[0, 0] == pytest.approx(0.001**2, rel=1e-4)
    np.testing.assert_allclose(np.abs(estimate.open_directions), [[0.5**0.5] * 2], atol=1e-6)


@pytest.mark.parametrize(
    ("size", "count"),
    [((1, 1, 1, 1, 1, 1), 0), ((1, 1, 1, 0, 0, 1), 1), ((1, 1, 1, 0, 0, 0), 3)],
    ids=["two axes", "one axis", "no turn"],
)
def test_each_axis_that_never_tilts_leaves_a_shift_of_both_frames_open(size, count):
    segment = postures_of(waves(size=size)(np.arange(30.0)), noise=(0, 0))
    assert len(solve([Observations.of(segment, TRUE_FRAMES, 0)], FRAMES).open_directions) == count


def test_held_out_residuals_are_those_of_the_other_folds_mean():
    estimate = solve([heights([0.0, 0.0, 0.003, 0.003])], [FreeLift()])
    left_m = estimate.held_out(np.array([0, 0, 1, 1]))[0, :, 2]
    np.testing.assert_allclose(left_m, [-0.003, -0.003, 0.003, 0.003], rtol=1e-6)


def test_terms_that_are_not_fitted_are_held():
    estimate = solve([heights([0.005] * 4)], [FreeLift()], {Lift(): np.array([0.002])})
    assert estimate.model.value(Lift()) == 0.002
    assert estimate.model.value(FreeLift()) == pytest.approx(0.003)


def test_the_covariance_is_the_scatter_of_repeated_noisy_trials():
    values, errors, variances = waves()(np.arange(60.0)), [], []
    for seed in range(120):
        estimate = solve([Observations.of(postures_of(values, seed=seed), TRUE_FRAMES, 0)], FRAMES)
        columns = np.append(estimate.system.columns[ORIGIN][3:], estimate.system.columns[MOUNT])
        errors.append(np.append(estimate.model.values[ORIGIN][3:], estimate.model.values[MOUNT]))
        variances.append(np.diag(estimate.covariance())[columns])
    ratios = np.sqrt(np.mean(np.square(errors), axis=0) / np.mean(variances, axis=0))
    # The RMS of 120 values is itself only known to 6.5%.
    np.testing.assert_allclose(ratios, 1, atol=0.2)
    assert ratios.mean() == pytest.approx(1, abs=0.08)


def test_residuals_that_agree_with_their_neighbours_widen_the_covariance():
    noise_m = np.random.default_rng(0).normal(0, 0.002, 240)

    def widening(z_m):
        estimate = solve([heights(z_m)], [FreeLift()])
        return (estimate.covariance(correlated=True) / estimate.covariance()).item()

    assert widening(noise_m) < 2
    # Twenty rows say what one does. The worst of several lengths of block is somewhat more.
    assert 18 < widening(np.repeat(noise_m[:12], 20)) < 40
