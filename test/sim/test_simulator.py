import itertools

import numpy as np
import pytest

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import specs
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

CLEAN = {"position_noise_m": 0, "orientation_noise_deg": 0}


def record(**values):
    return Simulator(SimSettings(**{"duration_s": 6, **values})).recording()


def poses(stream):
    return Pose(stream.position, stream.quaternion)


def test_no_name_is_also_one_of_the_verifier():
    assert not specs(SimSettings).keys() & specs(Settings).keys()


@pytest.mark.parametrize("rig", [{}, {"flaw_scale": 1, "lab": "realistic", "robot_seed": 3}])
@pytest.mark.parametrize("lost_marker", ["silence", "frozen", "nan"])
def test_the_messages_do_not_depend_on_how_time_is_cut(lost_marker, rig):
    settings = SimSettings(
        duration_s=6,
        feedback_jitter_s=0.004,
        occlusions_s=(4, 4.5),
        lost_marker=lost_marker,
        outlier_share=0.1,
        fault="backlash",
        **rig,
    )
    whole, simulator = Simulator(settings).recording(), Simulator(settings)
    cuts = np.random.default_rng(0).integers(simulator.start_ns, simulator.end_ns, 300)
    cuts = [0, *sorted(cuts.tolist()), 2 * simulator.end_ns]
    parts = [simulator.between(a, b) for a, b in itertools.pairwise(cuts)]
    for column in (
        lambda r: r.joints.stamps_ns,
        lambda r: r.joints.positions,
        lambda r: r.transforms[3].quaternion,
        lambda r: r.streams[0].stamps_ns,
        lambda r: r.streams[0].position,
    ):
        np.testing.assert_array_equal(np.concatenate([column(r) for r in parts]), column(whole))
    assert sum(any(edge.static for edge in r.transforms) for r in parts) == 1


def test_a_late_slice_needs_no_earlier_one():
    settings = SimSettings(duration_s=12, flaw_scale=1, lab="realistic")
    whole, simulator = Simulator(settings).recording().streams[0], Simulator(settings)
    last = simulator.between(simulator.end_ns - 10**9, simulator.end_ns).streams[0]
    np.testing.assert_array_equal(last.position, whole.position[-len(last) :])


@pytest.mark.parametrize("robot_seed", [0, 7])
def test_the_default_messages_are_the_released_ones(robot_seed):
    stream = record(duration_s=20, robot_seed=robot_seed).streams[0]
    assert stream.stamps_ns[-1] == 1700000019997365609
    released = [0.3078027690429632, -0.26331539179222946, 0.39754084444335985]
    assert stream.position[-1] == pytest.approx(released, abs=1e-14)


def test_the_default_run():
    recording = Simulator().recording()
    assert (len(recording.joints), len(recording.streams[0])) == (2000, 2400)
    assert len(recording.joints.names) == 24
    assert not set(recording.joints.stamps_ns) & set(recording.streams[0].stamps_ns)
    assert "not a model of the NINO" in recording.robot_description
    assert (np.ptp(recording.joints.positions[:, :6], axis=0) > 0.5).all()
    assert not np.array_equal(record(seed=1).joints.positions, recording.joints.positions[:600])


@pytest.mark.parametrize(("motion", "moving"), [("rest", 0), ("single_axis", 1), ("varied", 6)])
def test_how_many_arm_joints_move(motion, moving):
    q = record(motion=motion).joints.positions[:, :6]
    assert np.count_nonzero(np.ptp(q, axis=0)) == moving


def test_noise_outliers_and_bias_have_their_set_sizes():
    clean = poses(record(**CLEAN).streams[0])
    noisy = poses(record(position_noise_m=0.001, orientation_noise_deg=1).streams[0])
    assert np.std(noisy.position_m - clean.position_m) == pytest.approx(0.001, rel=0.05)
    assert np.sqrt(np.mean(clean.angle_rad(noisy) ** 2 / 3)) == pytest.approx(0.01745, rel=0.05)
    gross = clean.distance_m(poses(record(outlier_share=0.2).streams[0])) > 0.049
    assert gross.mean() == pytest.approx(0.2, abs=0.04)
    biased = poses(record(**CLEAN, position_bias_m=(0, 0.02, 0)).streams[0])
    np.testing.assert_allclose(biased.position_m - clean.position_m - (0, 0.02, 0), 0, atol=1e-12)


def test_how_a_lost_marker_shows():
    def hidden(shown_as):
        stream = record(occlusions_s=(1, 2), lost_marker=shown_as).streams[0]
        return np.hstack([stream.position, stream.quaternion])

    seen = hidden("silence")
    assert len(seen) == 600
    assert not hidden("zeros")[120:240].any()
    assert np.isnan(hidden("nan")[120:240]).all()
    assert (hidden("frozen")[120:240] == seen[119]).all()
    assert (hidden("frozen")[240:] == seen[120:]).all()


def test_hobby_servo_feedback():
    joints = record(tf_rate_hz=20, feedback_jitter_s=0.01, feedback_step_deg=0.3).joints
    steps, periods_s = np.degrees(joints.positions) / 0.3, np.diff(joints.stamps_ns) / 1e9
    np.testing.assert_allclose(steps, np.round(steps), atol=1e-9)
    assert 0.03 <= periods_s.min() < 0.04 and 0.06 < periods_s.max() <= 0.07


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"occlusions_s": (1, 2, 3)}, "pairs"),
        ({"position_bias_m": (1,)}, "three numbers"),
        ({"feedback_jitter_s": 0.01}, "half a period"),
        ({"trajectory": "t.csv", "motion": "rest"}, "replaces motion"),
        ({"true_gripper_link": "r_griper"}, "did you mean 'r_gripper'"),
        ({"true_gripper_link": "base_link"}, "no joint moves"),
        ({"moving_joints": ["r_elbw"]}, "did you mean 'r_elbow'"),
        ({"flaw_scale": -1}, "flaw_scale must be"),
        ({"lab": "real"}, "ideal, realistic"),
        ({"lab": "realistic", "position_noise_m": 0.001}, "draws its own noise"),
        ({"fault": "axes_map"}, "did you mean 'axis_map'"),
        ({"fault": "units:big"}, "takes a number"),
        ({"fault": "units:0"}, "size of units"),
        ({"fault": "units units"}, "once"),
        ({"fault": "joint_sign:l_knee"}, "moves the gripper"),
        ({"fault": "euler_order", "mocap_output": "position"}, "needs orientations"),
    ],
)
def test_bad_settings_get_a_clear_error(values, words):
    with pytest.raises(InputError, match=words):
        record(**values)
