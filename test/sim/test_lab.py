import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.sim.lab import MARKERS_M, Lab, MarkerBody
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

#: A lab that loses the gripper often.
HIDING = max(range(20), key=lambda seed: Lab(seed).hidden_shares.sum())
TIMES_S = np.arange(0, 600, 0.02)


def simulator(**values):
    return Simulator(SimSettings(**{"duration_s": 10, "lab": "realistic", **values}))


def test_the_sizes_over_many_labs():
    labs = [Lab(seed) for seed in range(300)]
    for name, (low, high) in {
        "marker_noise_m": (0.05e-3, 0.25e-3),
        "hidden_shares": (0, 0.06),
        "warp_m": (0.1e-3, 0.4e-3),
        "delay_s": (0.008, 0.030),
        "jitter_s": (0, 0.003),
    }.items():
        values = np.array([getattr(lab, name) for lab in labs])
        assert [values.min(), values.max()] == pytest.approx([low, high], abs=0.03 * high)


def test_the_warp_has_its_size_and_is_smooth():
    lab, points = Lab(0), np.random.default_rng(0).uniform(-3, 3, (5000, 3))
    assert np.sqrt(3 * np.mean(lab.warp(points) ** 2)) == pytest.approx(lab.warp_m, rel=0.03)
    assert np.abs(lab.warp(points + 0.001) - lab.warp(points)).max() < 0.02 * lab.warp_m


def test_four_markers_halve_the_noise_and_half_of_it_is_slow():
    lab = Lab(0)
    body, still = MarkerBody(lab, 0, "hand"), Pose(np.zeros((len(TIMES_S), 3)))
    p = body.measured(still, TIMES_S, np.random.default_rng(0)).position_m
    p = p[body.visible(TIMES_S).all(axis=1)]
    variance, fast = p.var(axis=0).mean(), np.diff(p, axis=0).var() / 2
    assert np.sqrt(variance) == pytest.approx(lab.marker_noise_m / 2, rel=0.05)
    assert fast / variance == pytest.approx(0.5, abs=0.05)


def test_the_pose_is_scipys_fit_to_the_visible_markers():
    lab = Lab(HIDING)
    lab.marker_noise_m = 0
    body = MarkerBody(lab, 0, "hand")
    X_WB = Pose.from_rotation_vector([(0.3, -0.2, 0.5)], (0.4, -1.0, 2.0))
    for count in (3, 4):
        time_s = TIMES_S[body.visible(TIMES_S).sum(axis=1) == count][:1]
        p_B = MARKERS_M[body.visible(time_s)[0]]
        p_W = X_WB.transform_points(p_B)
        p_W = p_W + lab.warp(p_W)
        R, _ = Rotation.align_vectors(p_W - p_W.mean(axis=0), p_B - p_B.mean(axis=0))
        expected = Pose(p_W.mean(axis=0) - R.apply(p_B.mean(axis=0)), R.as_quat())
        measured = body.measured(X_WB, time_s, np.random.default_rng(0))
        assert measured.distance_m(expected) < 0.01 * X_WB.distance_m(expected)
        assert measured.angle_rad(expected) < 0.01 * X_WB.angle_rad(expected)


def test_markers_hide_for_their_share_of_the_time_in_spells():
    lab = Lab(HIDING)
    hidden = ~MarkerBody(lab, 0, "hand").visible(TIMES_S)
    assert hidden.mean(axis=0) == pytest.approx(lab.hidden_shares, abs=0.01)
    assert 0.1 < 0.02 * hidden.sum() / (hidden[1:] & ~hidden[:-1]).sum() < 1


@pytest.mark.parametrize("body", [0, 1])
def test_a_body_with_too_few_markers_shows_as_lost_marker_says(body):
    rig = {"robot_seed": HIDING, "duration_s": 30, "marker_bodies": "gripper_and_base"}
    silent, nan, frozen = (
        simulator(lost_marker=shown_as, **rig).recording().streams[body].position
        for shown_as in ("silence", "nan", "frozen")
    )
    lost = np.isnan(nan[:, 0])
    assert 0 < lost.mean() < 0.06
    assert np.array_equal(silent, nan[~lost]) and np.array_equal(silent, frozen[~lost])
    assert np.array_equal(frozen[1:][lost[1:]], frozen[:-1][lost[1:]])


def test_true_settings_hold_the_delay_that_the_poses_show():
    run = simulator(true_mocap_delay_s=0.01)
    stream, delays_s = run.recording().streams[0], np.arange(0, 0.05, 0.001)
    times_s = (stream.stamps_ns - run.start_ns) / 1e9
    misfit = [
        np.var(run.robot.truth(times_s - delay_s)[1].position_m - stream.position, axis=0).sum()
        for delay_s in delays_s
    ]
    stated_s = run.true_settings()["mocap_delay_s"]
    assert 0.018 <= stated_s <= 0.040
    assert delays_s[np.argmin(misfit)] == pytest.approx(stated_s, abs=0.002)
    assert simulator(true_mocap_delay_s=0.01, seed=5).true_settings() == run.true_settings()
    assert simulator(true_mocap_delay_s=0.01, robot_seed=5).true_settings() != run.true_settings()


@pytest.mark.parametrize("rate_hz", [120, 2000])
def test_stamps_jitter_and_stay_in_order(rate_hz):
    run = simulator(mocap_rate_hz=rate_hz, lost_marker="nan", duration_s=3)
    periods_s = np.diff(run.recording().streams[0].stamps_ns) / 1e9
    assert periods_s.min() > 0
    most_s = min(run.lab.jitter_s, 0.45 / rate_hz)
    assert np.abs(periods_s - 1 / rate_hz).max() == pytest.approx(2 * most_s, rel=0.1)
