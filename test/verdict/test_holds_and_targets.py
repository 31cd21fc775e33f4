import numpy as np
import pytest
from scenarios import run, shifted, through
from scipy.spatial.transform import Rotation

from nino_pose_verify.verdict.targets import repeatability_m

A, B, C = (0.3, 0, 0.3, 0, 0, 0), (0.4, 0, 0.3, 0, 0, 0), (0.3, 0.1, 0.3, 0, 0, 0.5)
MOTION, DURATION_S = through([A, B, C] * 3)
CYCLE_S = 2.5


def test_repeatability_by_hand():
    points = np.array([(1.0, 0, 0), (-1, 0, 0), (0, 3, 0), (0, -3, 0)])
    assert repeatability_m(points) == pytest.approx(2 + 2 * np.sqrt(3))


@pytest.mark.parametrize("rate_hz", [None, 10, 4])
def test_each_dwell_is_one_hold_and_visits_make_targets(rate_hz):
    result = run(MOTION, DURATION_S, 0.0002, sample_rate_hz=rate_hz)
    assert [target.holds for target in result.targets] == [(0, 3, 6), (1, 4, 7), (2, 5, 8)]
    assert len(result.holds) == 9
    np.testing.assert_allclose(result.holds[1].reported.position_m, B[:3], atol=1e-4)


def test_sway_does_not_split_a_hold():
    def swaying(t):
        position, quaternion = motion(t)
        return position + 0.003 * np.sin(2 * np.pi * 0.6 * t)[:, None] * (1, 0.5, 0), quaternion

    motion, duration_s = through([A, B, C] * 2, dwell_s=6)
    assert len(run(swaying, duration_s, 0.0002, position_tolerance_m=0.01).holds) == 6


def test_a_repeated_bias_is_repeatable_and_inaccurate():
    result = run(MOTION, DURATION_S, 0.0002, shifted((0, 0, 0.02)))
    for target in result.targets:
        assert target.accuracy_m == pytest.approx(0.02, abs=1e-4)
        assert target.repeatability_m < 2e-4


def test_distance_accuracy_shows_a_scale_error():
    def stretched(_, p, q):
        p *= 1.02

    first = run(MOTION, DURATION_S, spoil=stretched).target_distances[0]
    assert (first.reported_m, first.accuracy_m) == pytest.approx((0.1, 0.002), abs=1e-5)


def test_orientation_repeatability_is_three_deviations_of_each_component():
    def turned_by_visit(t, p, q):
        yaw = 0.01 * np.floor((t + 0.5) / (3 * CYCLE_S))
        q[:] = (Rotation.from_rotvec(np.outer(yaw, (0, 0, 1))) * Rotation.from_quat(q)).as_quat()

    target = run(MOTION, DURATION_S, 0.0001, turned_by_visit).targets[1]
    assert target.orientation_repeatability_rad == pytest.approx((0, 0, 0.03), abs=1e-6)
    assert target.orientation_accuracy_rad == pytest.approx(0.01, abs=1e-6)


def test_a_hold_that_mocap_missed_is_listed():
    def hidden(t, p, q):
        p[(t > CYCLE_S - 0.5) & (t < 2 * CYCLE_S - 0.5)] = np.nan

    result = run(MOTION, DURATION_S, 0.0002, hidden)
    assert [hold.label for hold in result.holds if hold.measured is None] == ["2"]
    assert [target.visits for target in result.targets] == [3, 3, 2]


def test_settled_judges_only_the_holds():
    def lagging(t, p, q):
        p[:], q[:] = MOTION(np.maximum(t - 0.08, 0))

    assert run(MOTION, DURATION_S, spoil=lagging).verdict == "fail"
    assert run(MOTION, DURATION_S, spoil=lagging, judged_samples="settled").verdict == "pass"


def test_settled_waits_for_a_swing_to_die_down_but_not_for_ever():
    def swing(decay_s):
        def spoil(t, p, q):
            since = t % CYCLE_S
            p[:, 0] += 0.03 * np.exp(-since / decay_s) * np.sin(15 * since)

        return run(MOTION, DURATION_S, 0.0002, spoil, judged_samples="settled").verdict

    assert (swing(0.25), swing(100)) == ("pass", "fail")


def test_settled_without_any_hold_is_inconclusive():
    result = run(judged_samples="settled")
    assert result.verdict == "inconclusive"
    assert result.reasons[0].code == "never_settled"
