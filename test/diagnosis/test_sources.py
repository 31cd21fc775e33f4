"""Faults of the two sources, and the robots that must not be taken to have them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scenarios import (
    SETTINGS,
    at_rest,
    bag,
    edge,
    mocap,
    mocap_times,
    ns,
    robot_times,
    shifted,
    static,
    through,
    wander,
)

from nino_pose_verify.data.recording import PoseStream, Recording
from nino_pose_verify.diagnosis import SOURCE_KINDS, diagnose, gross_mistakes
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.pipeline.rounded_times import rounding_of
from nino_pose_verify.settings import Settings
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

NOISE_M = 2e-4
FRAMES = {
    "mocap_in_reference": (1.0, -0.5, 0.02, 0.0, 0.0, 0.6, 0.8),
    "gripper_in_body": (0.03, -0.02, 0.05, 0.2, 0.4, -0.4, 0.8),
}
HOLDS, HOLDS_S = through(np.random.default_rng(1).uniform(-0.2, 0.2, (6, 6)) + 0.3)


def found(recording, settings=SETTINGS, separate=None):
    separate = separate and [separate]
    data = Pipeline.of([recording], settings, separate)
    return diagnose(data.segments, data.settings, reread=lambda: ([recording], separate))


def kinds(findings):
    return [finding.kind for finding in findings]


def seen(motion=wander, duration_s=20, rate_hz=120, **more):
    return mocap(motion, mocap_times(duration_s, rate_hz), NOISE_M, **more)


def through_frames(motion):
    """Return what mocap sees of a motion in a lab with `FRAMES`."""
    X_WM, X_BG = map(Pose.from_values, FRAMES.values())

    def in_mocap(t):
        X_MB = X_WM.inverse() @ Pose(*motion(t)) @ X_BG.inverse()
        return X_MB.position_m, X_MB.quaternion_xyzw.copy()

    return in_mocap


def frozen(motion, *spans_s):
    def reported(t):
        for start_s, end_s in spans_s:
            t = np.where((t >= start_s) & (t < end_s), start_s, t)
        return motion(t)

    return reported


def elsewhere(t):
    return wander(0.7 * np.asarray(t) + 40)


def off_by(offset_m):
    return lambda t: (wander(t)[0] + offset_m, wander(t)[1])


@cache
def simulated(**options):
    simulator = Simulator(SimSettings(**{"duration_s": 10.0, **options}))
    recording = replace(simulator.recording(), model=simulator.robot.model)
    tolerances = {"position_tolerance_m": 0.005, "orientation_tolerance_deg": 2.0}
    return recording, Settings(**simulator.true_settings(), **tolerances)


@pytest.mark.parametrize("rate_hz", [10, 100])
@pytest.mark.parametrize(
    ("duration_s", "spans_s", "when"),
    [
        (5, [(0, 5)], "from 0.0 s"),
        (20, [(12, 20)], "from 12.0 s"),
        (20, [(0, 3)], "from 0.0 s"),
        (300, [(150, 151)], "from 150.0 s"),
        (20, [(2, 3), (6, 9), (15, 16)], "3 times"),
    ],
)
def test_a_freeze_is_named_with_its_time(duration_s, spans_s, when, rate_hz):
    robot = edge(frozen(wander, *spans_s), robot_times(duration_s, rate_hz))
    (finding,) = found(bag([robot], seen(duration_s=duration_s)))
    assert finding.kind == "robot_frozen"
    assert when in finding.message


def test_a_freeze_hides_no_cause_in_the_rest_of_the_run():
    robot = edge(frozen(wander, (5, 12)), robot_times(20))
    findings = found(bag([robot], seen(spoil=shifted((0.02, 0, 0)))))
    assert kinds(findings) == ["robot_frozen", "world_offset"]


@pytest.mark.parametrize("span_s", [(3.2, 8.5), (10.5, 20)])
def test_a_freeze_that_begins_in_a_hold_shows_without_a_calibration(span_s):
    robot = edge(frozen(HOLDS, span_s), robot_times(HOLDS_S))
    data = Pipeline.of([bag([robot], seen(through_frames(HOLDS), HOLDS_S))], SETTINGS)
    assert kinds(gross_mistakes(data.longest, data.settings)) == ["robot_frozen"]


@pytest.mark.parametrize("from_row", [0, 500])
def test_one_joint_can_freeze_alone(from_row):
    recording, settings = simulated()
    q, column = recording.joints.positions.copy(), recording.joints.names.index("r_elbow")
    q[from_row:, column] = q[from_row, column]
    joints = replace(recording.joints, positions=q)
    above = [t for t in recording.transforms if t.child in ("odom", "base_link")]
    (finding,) = found(replace(recording, transforms=above, joints=joints), settings)
    assert finding.kind == "robot_frozen"
    assert "r_elbow" in finding.message


def test_a_table_of_postures_can_freeze():
    t = np.arange(20) * 1.7
    stamps_ns = np.arange(20) * 2 * 10**9
    reported = PoseStream(stamps_ns, *frozen(wander, (t[12], 99))(t))
    table = Recording("t", "postures", (), [PoseStream(stamps_ns, *wander(t))], reported)
    (finding,) = found(table)
    assert finding.kind == "robot_frozen"
    assert "for 8 postures" in finding.message


def interleaved(first, second):
    order = np.argsort(np.append(first.stamps_ns, second.stamps_ns))
    both = {k: np.concatenate([v, getattr(second, k)])[order] for k, v in first.columns.items()}
    return replace(first, **both)


@pytest.mark.parametrize("other", [elsewhere, at_rest, off_by(0.012)], ids=["far", "still", "near"])
@pytest.mark.parametrize(("rate_hz", "other_hz"), [(10, 10), (100, 10), (30, 50), (10, 1)])
def test_two_publishers_of_an_edge(rate_hz, other_hz, other):
    own, second = robot_times(20, rate_hz), robot_times(20, other_hz) + 0.0043
    robot = interleaved(edge(wander, own), edge(other, second))
    assert kinds(found(bag([robot], seen()))) == ["two_publishers"]


def test_a_second_publisher_on_a_pose_topic_that_starts_late_and_no_calibration():
    times = robot_times(20, 50), np.arange(14.003, 20, 0.1)
    poses = [
        PoseStream(ns(t), *m(t), topic="/ee")
        for m, t in zip((wander, elsewhere), times, strict=True)
    ]
    recording = bag([], interleaved(*poses), seen(through_frames(wander)))
    data = Pipeline.of([recording], SETTINGS.replace(pose_topic="/ee"))
    (finding,) = gross_mistakes(data.longest, data.settings)
    assert finding.kind == "two_publishers"
    assert "from 14.0 s" in finding.message
    assert "ros2 topic info -v /ee" in finding.message


def test_a_second_publisher_of_joint_states_that_sends_zeros():
    recording, settings = simulated()
    own = recording.joints
    zeros = replace(own, stamps_ns=own.stamps_ns + 3_000_000, positions=0 * own.positions)[::10]
    above = [t for t in recording.transforms if t.child in ("odom", "base_link")]
    both = replace(recording, transforms=above, joints=interleaved(own, zeros))
    (finding,) = found(both, settings)
    assert finding.kind == "two_publishers"
    assert "/joint_states" in finding.message


@pytest.mark.parametrize("chosen", ["l_gripper", "head_camera_optical_frame", "base_link"])
def test_the_frame_that_carries_the_markers_is_named(chosen):
    recording, settings = simulated()
    (finding,) = found(recording, settings.replace(gripper_frame=chosen))
    assert (finding.kind, finding.settings) == ("wrong_body", {"gripper_frame": "r_gripper"})


def test_a_wrong_frame_that_moves_too_and_no_calibration():
    t = robot_times(60, 50)
    edges = [edge(elsewhere, t), edge(wander, t, child="other"), static("world", "table")]
    (finding,) = found(bag(edges, seen(through_frames(wander), 60)))
    assert (finding.kind, finding.settings) == ("wrong_body", {"gripper_frame": "other"})
    assert "calibrate" in finding.message


@pytest.mark.parametrize("motion", [elsewhere, at_rest])
@pytest.mark.parametrize("setting", ["mocap_topic", "mocap_body", "mocap_frame"])
def test_the_mocap_body_on_the_gripper_is_named(setting, motion):
    edges, motions = [edge(wander, robot_times(20))], {"wand": motion, "glove": wander}
    streams = [seen(m, topic=f"/{name}") for name, m in motions.items()]
    slash = "/" * (setting == "mocap_topic")
    settings = SETTINGS.replace(**{setting: f"{slash}wand"})
    if setting == "mocap_body":
        streams = [replace(each, topic="/bodies", body=each.topic[1:]) for each in streams]
    if setting == "mocap_frame":
        edges += [replace(edge(wander, [0], "world", s.topic[1:]), **s.columns) for s in streams]
        streams = []
    (finding,) = found(bag(edges, *streams), settings)
    assert (finding.kind, finding.settings) == ("wrong_body", {setting: f"{slash}glove"})


def test_a_late_freeze_is_not_blamed_on_the_choice_of_frame():
    t = robot_times(60, 50)
    edges = [edge(frozen(wander, (35, 60)), t, child="wrist"), static("wrist", "hand")]
    assert kinds(found(bag(edges, seen(frozen(wander, (45, 60)), 60)))) == ["robot_frozen"]


def test_the_robot_s_own_topic_is_not_offered_as_mocap():
    t = robot_times(20)
    own = PoseStream(ns(t), *wander(t), topic="/ee")
    recording = bag([edge(wander, t)], seen(elsewhere), own)
    assert kinds(found(recording, SETTINGS.replace(mocap_topic="/mocap"))) == ["unexplained"]


@pytest.mark.parametrize("how", ["pose", "rotation"])
def test_given_frames_show_that_it_is_the_robot_that_is_inverted(how):
    def inverted(t):
        X = Pose(*wander(t)).inverse()
        return X.position_m if how == "pose" else wander(t)[0], X.quaternion_xyzw

    recording = bag([edge(inverted, robot_times(20))], seen(through_frames(wander)))
    (finding,) = found(recording, SETTINGS.replace(**FRAMES))
    assert (finding.kind, finding.settings) == ("inverted_transform", {})
    assert finding.message.code in ("robot_inverts_pose", "robot_inverts_rotation")


@pytest.mark.parametrize("flaw_scale", [0.0, 0.6])
@pytest.mark.parametrize("shift_m", [(0, 0, 0.04), (0, 0, -0.16), (0, 0, 2.0), (0, 0.4, 0)])
def test_an_origin_is_found_along_any_axis_and_at_any_distance(shift_m, flaw_scale):
    origin = (*shift_m, 0.0, 0.0, 0.0, 1.0)
    recording, settings = simulated(true_mocap_in_reference=origin, flaw_scale=flaw_scale)
    findings = found(recording, settings.replace(mocap_in_reference=(0, 0, 0, 0, 0, 0, 1)))
    assert findings[0].kind == "world_offset"
    assert findings[0].settings["mocap_in_reference"][:3] == pytest.approx(shift_m, abs=0.015)


def table(motion, t, step_s=None, rounder=np.round, **more):
    saved = rounder(t / step_s) * step_s if step_s else t
    return PoseStream(ns(saved), *motion(t), **more)


def quick(t):
    return wander(6 * np.asarray(t))


@pytest.mark.parametrize("side", ["robot", "mocap"])
@pytest.mark.parametrize(
    ("rate_hz", "step_s", "rounder"),
    [(120, 1, np.floor), (50, 0.1, np.round), (12, 0.1, np.floor), (15, 0.05, np.round)],
)
def test_rounded_times_on_either_side(side, rate_hz, step_s, rounder):
    rounded, exact = (
        table(quick, robot_times(20, rate_hz), step_s, rounder),
        table(quick, mocap_times(20)),
    )
    robot, marker = (rounded, exact) if side == "robot" else (exact, rounded)
    files = (
        Recording("robot.csv", "table", (), [robot]),
        Recording("mocap.csv", "table", (), [marker]),
    )
    (finding,) = found(files[0], SETTINGS.replace(max_gap_s=0.15), files[1])
    assert f"in {side}.csv are rounded to {step_s} s" in finding.message


def test_lost_rows_and_rows_written_twice_are_no_rounding():
    t = robot_times(20, 10)
    for rows in (np.flatnonzero(np.arange(200) % 3), np.repeat(np.arange(200), 2)):
        assert rounding_of("", ns(t[rows]), wander(t[rows])[0]) is None


@pytest.mark.parametrize(
    "options",
    [
        {"flaw_scale": 3.0, "lab": "realistic"},
        {"flaw_scale": 2.0, "lab": "realistic", "motion": "rest"},
        {"feedback_step_deg": 3.0, "feedback_jitter_s": 0.02, "tf_rate_hz": 20.0},
        {"motion": "rest", "fault": "units:100", "lab": "realistic"},
        {"motion": "procedure", "duration_s": None, "fault": "clock_drift:0.05 base_motion:0.06"},
        {"motion": "procedure", "duration_s": None, "fault": "backlash:r_elbow:15 unexplained"},
        {"outlier_share": 0.2, "flaw_scale": 2.0},
        {"fault": "angle_units", "feedback_step_deg": 0.3},
    ],
    ids=str,
)
def test_a_robot_that_is_merely_flawed_has_no_fault_of_a_source(options):
    assert not set(kinds(found(*simulated(**options)))) & set(SOURCE_KINDS)


def test_a_knock_at_rest_a_flickering_encoder_and_wild_readings_are_no_such_fault():
    t, rng = robot_times(HOLDS_S), np.random.default_rng(0)
    still = np.all(HOLDS(t)[0] == HOLDS(t + 0.05)[0], axis=1)[:, None]
    flicker = still * rng.integers(0, 2, (len(t), 1)) * np.array([0.008, 0, 0])
    wild = (rng.random((len(t), 1)) < 0.08) * rng.normal(0, 0.2, (len(t), 3))
    robot = edge(HOLDS, t)
    for error_m, spoil in ((0, shifted((0.2, 0, 0), HOLDS_S - 1)), (flicker, None), (wild, None)):
        reported = replace(robot, position=robot.position + error_m)
        findings = found(bag([reported], seen(HOLDS, HOLDS_S, spoil=spoil)))
        assert not set(kinds(findings)) & set(SOURCE_KINDS)
