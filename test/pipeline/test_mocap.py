from dataclasses import replace

import numpy as np
import pytest
from scenarios import SETTINGS, at_rest, mocap, mocap_times, ns, run, shifted, through, wander
from scipy.spatial.transform import Rotation

from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.pipeline.mocap.validity import NO_FRAMES, MocapCleaner, Validity, clean

NOISE_M = 0.0002
LOST = slice(600, 650)


def zeros(_, p, q):
    p[LOST], q[LOST] = 0, 0


def zeros_with_identity(_, p, q):
    p[LOST], q[LOST] = 0, (0, 0, 0, 1)


def not_a_number(_, p, q):
    p[LOST] = np.nan


def zero_quaternion(_, p, q):
    q[LOST] = 0


def frozen(_, p, q):
    p[LOST], q[LOST] = p[LOST.start - 1], q[LOST.start - 1]


def jump(_, p, q):
    p[600] += (0.5, 0, 0)


def flip(_, p, q):
    q[600] = (Rotation.from_quat(q[600]) * Rotation.from_rotvec((0, 0, np.pi))).as_quat()


def flagged(stream):
    status = clean(stream, SETTINGS).status
    return {
        Validity(s): np.flatnonzero(status == s).tolist() for s in set(status) - {Validity.VALID}
    }


@pytest.mark.parametrize("noise_m", [0, NOISE_M])
@pytest.mark.parametrize(
    "loss", [zeros, zeros_with_identity, not_a_number, zero_quaternion, frozen]
)
def test_a_lost_marker_changes_coverage_and_not_the_error(loss, noise_m):
    result = run(noise_m=noise_m, spoil=loss)
    may_be_a_jam = loss is frozen and not noise_m
    verdict, reason = ("inconclusive", "mocap_still") if may_be_a_jam else ("pass", "marker_lost")
    assert (result.verdict, set(result.samples.skipped)) == (verdict, {reason})
    assert result.position_error_m.max < 2e-5 + 5 * noise_m
    assert 41 <= result.samples.skipped[reason] <= 44


@pytest.mark.parametrize("motion", [wander, at_rest])
def test_in_a_noisy_stream_a_repeat_is_lost_from_its_second_frame(motion):
    stream = mocap(motion, mocap_times(10), NOISE_M, frozen)
    assert flagged(stream) == {Validity.FROZEN: list(range(600, 650))}


@pytest.mark.parametrize("jitter_s", [0, 0.003])
def test_a_noise_free_stream_at_rest_is_not_frozen(jitter_s):
    motion, duration_s = through([(0.3, 0, 0.3, 0, 0, 0), (0.4, 0.1, 0.3, 0, 0, 1)] * 2)
    t = mocap_times(duration_s)
    t += np.random.default_rng(0).uniform(0, jitter_s, len(t))
    assert Validity.FROZEN not in flagged(mocap(motion, t))
    assert run(motion, duration_s).samples.skipped == {}


def test_a_noise_free_stream_that_stops_dead_is_not_frozen():
    assert run(lambda t: wander(np.minimum(t, 10))).samples.skipped == {}


def test_a_gripper_that_sticks_at_rest_is_a_robot_error():
    motion, duration_s = through([(0.3, 0, 0.3, 0, 0, 0), (0.4, 0, 0.3, 0, 0, 0)] * 3)

    def stuck(t, p, q):
        p[t > 3] = (0.4, 0, 0.3)

    assert run(motion, duration_s, spoil=stuck).verdict == "fail"


@pytest.mark.parametrize("noise_m", [0, NOISE_M])
@pytest.mark.parametrize("glitch", [jump, flip])
def test_one_wild_frame_is_a_glitch(glitch, noise_m):
    assert flagged(mocap(wander, mocap_times(10), noise_m, glitch)) == {Validity.GLITCH: [600]}
    result = run(noise_m=noise_m, spoil=glitch, judged_statistic="max")
    assert (result.verdict, set(result.samples.skipped)) == ("pass", {"mocap_glitch"})


def test_a_wild_frame_on_finding_the_marker_again_is_a_glitch():
    def reacquired(t, p, q):
        zeros(t, p, q)
        p[650] += 0.3

    assert flagged(mocap(wander, mocap_times(10), NOISE_M, reacquired))[Validity.GLITCH] == [650]


@pytest.mark.parametrize("lasts_s", [0.02, 0.6, 15])
def test_an_error_that_lasts_is_never_a_glitch(lasts_s):
    result = run(noise_m=NOISE_M, spoil=shifted((0.5, 0, 0), 5, 5 + lasts_s))
    assert result.samples.skipped == {}
    assert result.position_error_m.max == pytest.approx(0.5, abs=0.002)


def test_bunched_stamps_are_not_taken_for_speed():
    stream = mocap(lambda t: wander(5 * t), np.arange(0, 5, 0.01), NOISE_M)
    bunched = np.arange(500) // 2 * 0.02 + np.arange(500) % 2 * 0.0199
    assert flagged(replace(stream, stamps_ns=ns(bunched))) == {}


@pytest.mark.parametrize("noise_m", [0, NOISE_M])
@pytest.mark.parametrize("spoil", [zeros, frozen, jump, flip])
def test_any_batching_gives_the_same_track(spoil, noise_m):
    stream = mocap(wander, mocap_times(6), noise_m, spoil)
    cleaner, track, start = MocapCleaner(SETTINGS), NO_FRAMES, 0
    for size in np.random.default_rng(0).integers(0, 6, 400):
        track = joined(track, [cleaner.push(stream[start : start + size])])
        start += size
    track = joined(track, [cleaner.push(stream[start:], final=True)])
    assert track.status.tolist() == clean(stream, SETTINGS).status.tolist()


def millimetres(_, p, q):
    p *= 1000


def y_up(_, p, q):
    p[:], q[:] = p[:, [0, 2, 1]] * (1, 1, -1), q[:, [0, 2, 1, 3]] * (1, 1, -1, 1)


def w_first(_, p, q):
    q[:] = q[:, [3, 0, 1, 2]]


def inverted_rotation(_, p, q):
    q[:, :3] *= -1


def inverted(t, p, q):
    inverted_rotation(t, p, q)
    p[:] = -Rotation.from_quat(q).apply(p)


@pytest.mark.parametrize(
    ("spoil", "remedy"),
    [
        (millimetres, {"mocap_units": "mm"}),
        (y_up, {"mocap_axes": "y_up"}),
        (w_first, {"mocap_quaternion_order": "wxyz"}),
        (inverted_rotation, {"mocap_inverted": "rotation"}),
        (inverted, {"mocap_inverted": "pose"}),
    ],
)
def test_each_reading_setting_undoes_its_fault(spoil, remedy):
    assert run(spoil=spoil).verdict == "fail"
    assert run(spoil=spoil, **remedy).verdict == "pass"


@pytest.mark.parametrize("decimals", [3, 4, 5])
def test_rounding_is_not_taken_for_noise(decimals):
    motion, duration_s = through([(0.3, 0, 0.3, 0, 0, 0), (0.43, 0.07, 0.38, 0, 0, 1)] * 2)
    seen = mocap(motion, mocap_times(duration_s))
    assert Validity.FROZEN not in flagged(replace(seen, position=seen.position.round(decimals)))


def test_noise_shows_through_rounding():
    seen = mocap(at_rest, mocap_times(10), NOISE_M, frozen)
    rounded = replace(seen, position=seen.position.round(4))
    assert set(flagged(rounded)[Validity.FROZEN]) >= set(range(600, 650))
