from dataclasses import replace

import numpy as np
import pytest
from scenarios import (
    at_rest,
    bag,
    edge,
    judge,
    mocap,
    mocap_times,
    ns,
    outcome,
    robot_times,
    run,
    shifted,
    static,
    wander,
)

from nino_pose_verify.data.results import Judged
from nino_pose_verify.verdict.statistic import weighted_quantile

NOISE_M = 0.0002


def rest_then_wander(t):
    return wander(np.maximum(t - 300, 0))


def test_a_20_mm_bias_scores_20_mm_and_fails():
    result = run(spoil=shifted((0.012, 0, -0.016)))
    assert result.verdict == "fail"
    assert result.position_error_m.rmse == pytest.approx(0.02, abs=2e-5)


@pytest.mark.parametrize(
    ("error", "uncertainty", "expected"),
    [
        (4, 1, "pass"),
        (4.5, 1, "inconclusive"),
        (6, 1, "inconclusive"),
        (6.5, 1, "fail"),
        (5, 0, "pass"),
        (0, 5, "inconclusive"),
        (11, 5, "fail"),
    ],
)
def test_the_three_verdicts(error, uncertainty, expected):
    assert Judged(error, 5, uncertainty).outcome == expected


def test_an_uncertainty_as_large_as_the_tolerance_says_that_nothing_can_pass():
    result = run(position_uncertainty_m=0.005)
    assert result.verdict == "inconclusive"
    assert result.reasons[0].code == "too_uncertain"


@pytest.mark.parametrize("unset", ["position_tolerance_m", "orientation_tolerance_deg"])
def test_nothing_passes_without_a_tolerance(unset):
    result = run(**{unset: None})
    assert result.verdict == "inconclusive"
    assert unset in result.reasons[0]


@pytest.mark.parametrize(
    ("statistic", "verdict"), [("p95", "pass"), ("rmse", "pass"), ("max", "fail")]
)
def test_the_judged_statistic(statistic, verdict):
    assert run(spoil=shifted((0.01, 0, 0), 5, 5.4), judged_statistic=statistic).verdict == verdict


@pytest.mark.parametrize(
    ("lasts_s", "rate_hz", "verdict"),
    [(0.3, None, "pass"), (0.3, 10, "inconclusive"), (0.55, None, "fail"), (0.55, 10, "fail")],
)
def test_three_tolerances_for_half_a_second_fail(lasts_s, verdict, rate_hz):
    result = run(
        duration_s=60, spoil=shifted((0, 0.016, 0), 5, 5 + lasts_s), sample_rate_hz=rate_hz
    )
    assert (result.judged_position_m.outcome, result.verdict) == ("pass", verdict)


@pytest.mark.parametrize("noise_m", [0, NOISE_M])
def test_a_gripper_that_never_moves_does_not_pass(noise_m):
    result = run(at_rest, noise_m=noise_m)
    assert (result.verdict, outcome(result, "different_poses")) == ("inconclusive", "inconclusive")


def test_a_gripper_on_an_all_static_chain_does_not_pass():
    position, quaternion = at_rest([0])
    recording = bag(
        [static("world", "hand", position[0], quaternion[0])], mocap(at_rest, mocap_times(5))
    )
    result = judge(recording)
    assert (result.verdict, result.samples.compared) == ("inconclusive", 51)


def test_poses_in_a_line_do_not_pass():
    def line(t):
        position, quaternion = wander(t)
        return position[:, :1] * (1, 1, 1), quaternion

    assert run(line, noise_m=NOISE_M).verdict == "inconclusive"


def test_mocap_for_a_tenth_of_the_run_does_not_pass():
    result = judge(bag([edge(wander, robot_times(100))], mocap(wander, mocap_times(10))))
    assert (result.verdict, result.samples.coverage) == (
        "inconclusive",
        pytest.approx(0.1, abs=0.01),
    )


@pytest.mark.parametrize("rate_hz", [None, 10, 1000])
@pytest.mark.parametrize("silent_s", [(10, 40), (5, 35)])
def test_a_driver_that_falls_silent_does_not_pass(silent_s, rate_hz):
    t = robot_times(40)
    robot = edge(wander, t[(t < silent_s[0]) | (t >= silent_s[1])])
    result = judge(bag([robot], mocap(wander, mocap_times(40))), sample_rate_hz=rate_hz)
    expected = pytest.approx(30 * min(rate_hz or 100, 100), abs=2)
    assert (result.verdict, result.samples.skipped) == ("inconclusive", {"no_robot_pose": expected})
    assert result.samples.total == result.samples.compared + result.samples.skipped["no_robot_pose"]


@pytest.mark.parametrize("robot_hz", [2, 20])
def test_asking_for_more_than_the_robot_gives_skips_nothing(robot_hz):
    robot = edge(wander, robot_times(20, robot_hz))
    result = judge(bag([robot], mocap(wander, mocap_times(20))), sample_rate_hz=100)
    assert (result.verdict, result.samples.skipped) == ("pass", {})


def test_a_separate_export_may_run_on():
    export = bag([], mocap(wander, mocap_times(60)))
    assert judge(bag([edge(wander, robot_times(10))]), export).verdict == "pass"


def test_a_long_rest_does_not_dilute_a_short_bad_stretch():
    result = run(
        rest_then_wander, 310, NOISE_M, shifted((0.009, 0, 0), 305, 307), sample_rate_hz=10
    )
    assert result.position_error_m.p95 < 0.001
    assert result.verdict == "fail"


def test_a_long_rest_does_not_dilute_a_sag_within_it():
    result = run(
        rest_then_wander, 310, NOISE_M, shifted((0, 0, -0.009), 290, 295), sample_rate_hz=10
    )
    assert result.verdict == "fail"


def test_a_long_rest_neither_makes_nor_spoils_coverage():
    robot, t = [edge(rest_then_wander, robot_times(320, 10))], mocap_times(320)
    missed_motion = judge(bag(robot, mocap(rest_then_wander, t[t < 308], NOISE_M)))
    assert (missed_motion.verdict, missed_motion.samples.coverage < 0.5) == ("inconclusive", True)
    assert judge(bag(robot, mocap(rest_then_wander, t[t > 299], NOISE_M))).verdict == "pass"


def test_streams_that_do_not_overlap_are_inconclusive_with_both_spans():
    result = judge(bag([edge(wander, robot_times(1))], mocap(wander, 1000 + robot_times(1))))
    assert (result.verdict, result.position_error_m) == ("inconclusive", None)
    assert "1700000000.000 to 1700000000.990" in result.reasons[1]
    assert "1700001000.000 to 1700001000.990" in result.reasons[1]


def test_one_sample_of_a_hundred_gives_no_verdict_however_wrong():
    seen = mocap(wander, np.array([0.495, 0.505]), spoil=shifted((1, 0, 0)))
    result = judge(bag([edge(wander, robot_times(1))], seen))
    assert result.verdict == "inconclusive"
    assert "Only 1 of 100 samples could be compared (coverage 1%)" in result.reasons[0]


@pytest.mark.parametrize("source", ["fitted", "suggested"])
def test_a_verdict_on_fitted_frames_says_what_it_has_not_tested(source):
    result = run(calibration_source=source)
    assert (result.verdict, result.motion_verdict) == ("inconclusive", "pass")
    assert (result.unproven, run().unproven) == (("frames",), ())


@pytest.mark.parametrize(("delay_s", "verdict"), [(-0.001, "pass"), (-0.02, "inconclusive")])
def test_mocap_may_seem_early_by_what_stamps_cannot_tell(delay_s, verdict):
    t = mocap_times(20)
    seen = replace(mocap(wander, t, NOISE_M), stamps_ns=ns(t + delay_s))
    recording = bag([edge(wander, robot_times(20))], seen)
    assert judge(recording, mocap_delay_s=delay_s).verdict == verdict
    assert (
        judge(
            recording, mocap_delay_s=delay_s, position_tolerance_m=0.02, orientation_tolerance_deg=5
        ).verdict
        == "pass"
    )


def test_waiting_still_for_mocap_costs_two_seconds():
    def motion(t):
        return wander(np.maximum(t - 40, 0))

    seen = mocap(motion, np.arange(39.99, 58, 1 / 120), NOISE_M)
    result = judge(bag([edge(motion, robot_times(58))], seen))
    assert (result.verdict, result.samples.coverage) == ("pass", pytest.approx(0.9, abs=0.01))


def test_the_weighted_quantile_is_numpys_for_equal_weights():
    values = np.random.default_rng(0).random(37)
    assert weighted_quantile(values, np.full(37, 0.1), 0.95) == pytest.approx(
        np.percentile(values, 95)
    )


def test_mocap_that_is_the_robots_own_pose_is_pointed_out():
    t = robot_times(20)
    assert "identical" in judge(bag([edge(wander, t)], mocap(wander, t))).reasons[0]


def test_a_stretch_with_few_samples_counts_by_its_time():
    t = robot_times(30)
    slow = (t >= 10) & (t < 13)
    robot = edge(wander, t[~slow | (np.arange(len(t)) % 20 == 0)])
    for offset_m, until_s in ((0.008, 13), (0.02, 10.8)):
        seen = mocap(wander, mocap_times(30), spoil=shifted((offset_m, 0, 0), 10, until_s))
        assert judge(bag([robot], seen)).verdict == "fail"


def test_a_period_s_sample_is_its_first_pose_that_resolves():
    base = edge(at_rest, robot_times(2)[5:], child="base")
    result = judge(
        bag([base, edge(wander, robot_times(2), "base")], mocap(wander, mocap_times(2))),
        sample_rate_hz=10,
    )
    assert result.rows.stamps_ns.tolist() == ns([0.05, *robot_times(2, 10)[1:]]).tolist()


def test_a_slow_sample_rate_asks_for_longer_holds():
    result = run(judged_samples="settled", sample_rate_hz=1)
    assert "Hold each pose for 4 s or sample faster" in result.reasons[0]


def test_a_press_that_hides_the_markers_is_no_pass_but_random_losses_are():
    def pressed(_, position, quaternion):
        quaternion[position[:, 2] < 0.207] = 0

    def at_random(t, _, quaternion):
        quaternion[np.random.default_rng(0).random(len(t)) < 0.06] = 0

    hidden, scattered = (run(duration_s=40, noise_m=1e-4, spoil=s) for s in (pressed, at_random))
    assert hidden.samples.coverage > 0.8
    assert (hidden.verdict, scattered.verdict) == ("inconclusive", "pass")
    assert "unseen_poses" in hidden.reasons[0]
