"""Five postures, each measured three times with a ruler that is stated as good to 3 mm."""

import numpy as np
import pytest

from bench.ruler import ROUNDS, result_of


def passes(count, *arguments, **more):
    return sum(result_of(seed, *arguments, **more).verdict == "pass" for seed in range(count))


@pytest.mark.parametrize("order", [ROUNDS, np.repeat(np.arange(5), 3)])
def test_most_good_arms_pass(order):
    assert passes(30, 0.0007, order=order) >= 24


@pytest.mark.parametrize("off_m", [0.006, (0.006, 0, 0, 0, 0)])
def test_arms_that_are_6_mm_off_do_not(off_m):
    assert passes(15, off_m) == 0


@pytest.mark.parametrize(
    ("sigma_m", "stated_m", "order"),
    [(0.001, 0.003, np.arange(5)), (1e-5, 0.003, ROUNDS)],
    ids=["no posture is repeated", "the visits agree"],
)
def test_what_no_scatter_shows_may_be_a_bias(sigma_m, stated_m, order):
    judged = result_of(0, 0.001, sigma_m, stated_m, order).judged_position_m
    assert judged.interval[1] - judged.error == pytest.approx(stated_m, rel=0.01)


def test_a_robot_that_scatters_does_not_excuse_the_ruler():
    judged = result_of(0, 0.0, sigma_m=0.002, stated_m=0.001).judged_position_m
    assert judged.interval[1] - judged.error == pytest.approx(0.001)
