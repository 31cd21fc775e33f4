"""Mocap is blamed only for what no gripper could have done."""

import numpy as np
import pytest
from scenarios import bag, edge, judge, mocap, outcome, shifted, wander
from scipy.spatial.transform import Rotation

NOISE_M = 0.0002
#: The robot's and mocap's, in Hz. With one rate, the two share their stamps.
RATES = [(25, 25), (100, 100), (100, 120), (50, 120), (500, 100), (20, 240)]


def judged(rates_hz, spoil, noise_m=NOISE_M, **changes):
    robot_hz, mocap_hz = rates_hz
    mocap_s = np.arange(0, 20, 1 / mocap_hz) - 0.0037 * (robot_hz != mocap_hz)
    seen = mocap(wander, mocap_s, noise_m, spoil)
    return judge(bag([edge(wander, np.arange(0, 20, 1 / robot_hz))], seen), **changes)


def bump(size, seconds, turns=False):
    def spoil(t, position, quaternion):
        share = np.sin(np.pi * np.clip((t - 8) / seconds, 0, 1))[:, None] ** 2
        if turns:
            turn = Rotation.from_rotvec(share * [0, np.radians(size), 0])
            quaternion[:] = (turn * Rotation.from_quat(quaternion)).as_quat()
        else:
            position += share * size * np.array([0.6, 0, -0.8])

    return spoil


@pytest.mark.parametrize("rates_hz", RATES)
@pytest.mark.parametrize("seconds", [0.16, 0.4])
@pytest.mark.parametrize(("size", "turns"), [(0.02, False), (0.15, False), (30, True)])
def test_a_smooth_excursion_blocks_a_pass(rates_hz, seconds, size, turns):
    result = judged(rates_hz, bump(size, seconds, turns))
    name = "orientation_error" if turns else "position_error"
    assert (result.verdict, outcome(result, name)) == ("inconclusive", "inconclusive")


@pytest.mark.parametrize("rates_hz", [(100, 100), (500, 100), (100, 240)])
def test_however_short_it_is(rates_hz):
    assert judged(rates_hz, bump(0.1, 0.06)).verdict == "inconclusive"


@pytest.mark.parametrize("rates_hz", RATES)
def test_one_within_three_tolerances_does_not(rates_hz):
    assert judged(rates_hz, bump(0.013, 0.4)).verdict == "pass"


@pytest.mark.parametrize("rates_hz", RATES)
@pytest.mark.parametrize("frames", [1, 2, 6])
@pytest.mark.parametrize("size_m", [0.025, 0.15])
def test_a_leap_is_a_glitch(rates_hz, frames, size_m):
    leap = shifted((0, size_m, 0), 7.9999, 7.9999 + frames / rates_hz[1])
    assert judged(rates_hz, leap).verdict == "pass"


def test_at_ten_frames_a_second_a_gripper_can_make_a_small_leap():
    leaps = (shifted((0, size_m, 0), 7.99, 8.01) for size_m in (0.04, 0.3))
    verdicts = [judged((10, 10), leap, max_gap_s=0.15).verdict for leap in leaps]
    assert verdicts == ["inconclusive", "pass"]


def held(start_s, end_s, step_m):
    def spoil(t, position, quaternion):
        rows = np.flatnonzero((t >= start_s) & (t < end_s))
        position[:] = np.round(position / step_m) * step_m
        position[rows], quaternion[rows] = position[rows[0]], quaternion[rows[0]]

    return spoil


@pytest.mark.parametrize("step_m", [1e-9, 0.0005, 0.001, 0.0254 / 32])
@pytest.mark.parametrize("span_s", [(8, 10), (-1, 2)])
def test_a_tracker_without_noise_cannot_tell_a_jam_from_a_freeze(step_m, span_s):
    result = judged((100, 120), held(*span_s, step_m), noise_m=step_m / 10)
    assert (result.verdict, outcome(result, "unseen_poses")) == ("inconclusive", "inconclusive")
    assert result.samples.coverage > 0.8


@pytest.mark.parametrize("step_m", [1e-9, 1e-5])
@pytest.mark.parametrize("span_s", [(8, 10), (-1, 2)])
def test_one_with_noise_would_show_a_jam_so_it_is_frozen(step_m, span_s):
    result = judged((100, 120), held(*span_s, step_m))
    assert result.verdict == "pass" and result.samples.skipped["marker_lost"] > 190
