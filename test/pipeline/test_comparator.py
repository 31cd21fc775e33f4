from dataclasses import replace

import numpy as np
import pytest
from scenarios import (
    SETTINGS,
    bag,
    chunks,
    edge,
    judge,
    live_rows,
    mocap,
    mocap_times,
    ns,
    robot_times,
    run,
    shifted,
    static,
    wander,
)
from scipy.spatial.transform import Rotation

from nino_pose_verify import InputError
from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.verdict.evaluation import evaluate

R_WM, P_WM = Rotation.from_rotvec((0.3, -2, 1)), np.array([2.0, -1.0, 0.5])
R_BG, P_BG = Rotation.from_rotvec((0, np.pi / 2, 0)), np.array([0.02, -0.03, 0.05])
FRAMES = {
    "mocap_in_reference": (*P_WM, *R_WM.as_quat()),
    "gripper_in_body": (*P_BG, *R_BG.as_quat()),
}
ROBOT = [edge(wander, robot_times(20))]


def marker(t):
    """The body's pose in the mocap frame, worked out with scipy."""
    p_WG, q_WG = wander(t)
    R_WB = Rotation.from_quat(q_WG) * R_BG.inv()
    return R_WM.inv().apply(p_WG - R_WB.apply(P_BG) - P_WM), (R_WM.inv() * R_WB).as_quat()


def test_a_perfect_robot_on_unrelated_stamps_scores_under_20_micrometres():
    result = run()
    assert (result.verdict, result.samples.compared) == ("pass", 2000)
    assert result.position_error_m.max < 2e-5


def test_a_calibration_and_a_delay_are_applied():
    recording = bag(ROBOT, mocap(lambda t: marker(t - 0.04), mocap_times(20.1)))
    assert judge(recording, **FRAMES).position_error_m.p95 > 0.004
    assert judge(recording, **FRAMES, mocap_delay_s=0.04).position_error_m.max < 2e-5


def test_a_clock_offset_of_a_whole_epoch_is_applied():
    seen = mocap(wander, mocap_times(20))
    export = replace(seen, stamps_ns=seen.stamps_ns - ns(0) + 250_000_000)
    result = judge(bag(ROBOT, export), mocap_clock_offset_s=0.25 - 1.7e9)
    assert (result.verdict, result.samples.compared) == ("pass", 2000)


def test_errors_are_taken_at_the_tool_centre():
    def tilted(_, p, q):
        q[:] = (Rotation.from_quat(q) * Rotation.from_rotvec((0.01, 0, 0))).as_quat()

    result = run(spoil=tilted, tool_in_gripper=(0, 0, 0.3, 0, 0, 0, 1))
    assert result.position_error_m.mean == pytest.approx(0.003, abs=2e-5)
    assert result.orientation_error_rad.mean == pytest.approx(0.01, abs=1e-4)


def test_a_point_is_compared_with_the_marker_carried_on_the_gripper():
    points = bag(ROBOT, replace(mocap(marker, mocap_times(20)), quaternion=None))
    result = judge(points, **FRAMES, orientation_tolerance_deg=None)
    assert (result.verdict, result.orientation_error_rad) == ("pass", None)
    assert result.position_error_m.max < 2e-5
    assert result.reasons[-1].code == "positions_only"


def test_a_base_body_takes_out_the_sway():
    def base(t):
        return wander(0.7 * t + 3)

    def hand(t):
        (p_MS, q_MS), (p_SB, q_SB) = base(t), wander(t)
        R_MS = Rotation.from_quat(q_MS)
        return p_MS + R_MS.apply(p_SB), (R_MS * Rotation.from_quat(q_SB)).as_quat()

    t = mocap_times(20)
    recording = bag(ROBOT, mocap(hand, t), mocap(base, t + 0.002, topic="/base"))
    assert judge(recording, mocap_base_topic="/base").position_error_m.max < 2e-5


def test_it_never_interpolates_across_a_gap_and_never_extrapolates():
    t = np.arange(101, 1900) / 100 - 0.005
    result = judge(bag(ROBOT, mocap(wander, t[(t < 5) | (t > 5.06)])))
    assert result.samples.skipped == {"no_mocap": 101 + 101, "mocap_gap": 7}


def test_mocap_on_tf_is_read_with_its_lost_frames():
    seen = mocap(wander, mocap_times(20), 0.0002)
    seen.position[600] = 0
    seen.quaternion[900] = 0
    seen.position[:] += np.where(seen.position.any(axis=1, keepdims=True), (1, 0, 0), 0)
    body = Transforms("vicon", "body", seen.stamps_ns, seen.position, seen.quaternion)
    result = judge(bag([*ROBOT, body, static("world", "vicon", (-1, 0, 0))]), mocap_frame="body")
    assert (result.verdict, set(result.samples.skipped)) == ("pass", {"marker_lost"})
    assert 2 <= result.samples.skipped["marker_lost"] <= 4


def test_a_frame_of_the_robot_is_refused_as_mocap():
    with pytest.raises(InputError, match="compared with itself"):
        judge(bag([*ROBOT, static("hand", "marker")]), mocap_frame="marker")


def test_poses_in_the_fallback_frame_are_not_compared():
    robot = edge(wander, robot_times(20), parent="odom")
    result = judge(bag([robot], mocap(wander, mocap_times(20))))
    assert (result.verdict, result.samples.skipped) == ("inconclusive", {"wrong_frame": 1500})
    assert "'odom'" in result.reasons[1]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise_m", [0, 0.0002])
def test_any_batching_gives_the_same_rows(seed, noise_m):
    def spoil(t, p, q):
        p[300:400], q[300:400] = p[299], q[299]
        p[700] += 1
        p[900:920] = np.nan

    robot_t, mocap_t = robot_times(30, 10), mocap_times(33)
    robot = edge(wander, robot_t[(robot_t < 20) | (robot_t > 24)])
    seen = mocap(wander, mocap_t[(mocap_t < 10) | (mocap_t > 15)], noise_m, spoil)
    cuts_ns = ns(np.sort(np.random.default_rng(seed).uniform(0, 33, 300)))
    whole = judge(bag([robot], seen)).rows
    live, _ = live_rows(chunks(bag([robot], seen), cuts_ns, {"hand": 0.2}), SETTINGS)
    assert live.outcome.tolist() == whole.outcome.tolist()
    np.testing.assert_allclose(live.position_error_m, whole.position_error_m, atol=1e-12)
    assert evaluate(live, SETTINGS).samples == evaluate(whole, SETTINGS).samples


@pytest.mark.parametrize("mocap_first", [True, False])
def test_live_time_that_runs_backwards_keeps_the_rows_and_goes_on(mocap_first):
    parts = []
    for start in (*range(95, 100), *range(80, 85)):
        t = start + np.arange(100) / 100
        steps = [bag([edge(wander, t[::10] + 0.001)]), bag([], mocap(wander, t))]
        parts += steps[:: -1 if mocap_first else 1]
    rows, _ = live_rows(parts, SETTINGS.replace(mocap_topic="/mocap"))
    assert (len(rows), rows.compared.sum()) == (100, 100)
    assert rows.position_error_m.max() < 2e-5
    assert np.all(np.diff(rows.elapsed_s) > 0)


def test_a_bag_that_loops_is_judged_pass_by_pass():
    t = robot_times(10)
    robot = edge(wander, np.append(t, t))
    good, bad = (mocap(wander, mocap_times(10), spoil=s) for s in (None, shifted((0.02, 0, 0))))
    result = judge(bag([robot], PoseStream.concatenate([good, bad])))
    assert (result.verdict, result.samples.compared) == ("fail", 2000)
    assert result.position_error_m.mean == pytest.approx(0.01, abs=1e-4)


def test_one_stamp_far_in_the_future_costs_one_sample():
    t = robot_times(20)
    t[500] += 1e6
    result = judge(bag([edge(wander, t)], mocap(wander, mocap_times(20))))
    assert (result.verdict, result.samples.total) == ("pass", 1999)
