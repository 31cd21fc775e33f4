"""Edges of tf that come slowly: constants that are repeated, and ones that move."""

from dataclasses import replace

import numpy as np
import pytest
from scenarios import (
    SETTINGS,
    bag,
    chunks,
    edge,
    live_rows,
    mocap,
    mocap_times,
    ns,
    robot_times,
    wander,
)

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.doctor import examine
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator
from nino_pose_verify.verdict.evaluation import evaluate

T, MOCAP_T = robot_times(24, 20), mocap_times(24, 60)
SEEN = mocap(wander, MOCAP_T, 0.0002)
LAGS = {"/mocap": 0.2, "base": 0.3, "hand": 0.1}


def origin(t):
    return np.zeros((len(t), 3)), np.tile((0.0, 0, 0, 1), (len(t), 1))


def creeping(t):
    return np.outer(t, (1e-5, 0, 0)), origin(t)[1]


def chain(where, motion, t):
    """The arm's edge at 20 Hz, with another edge above it or below it."""
    if where == "above":
        return [edge(motion, t, child="base"), edge(wander, T, "base")]
    return [edge(wander, T, child="wrist"), edge(motion, t, "wrist")]


def judged(recording, passes=1, **changes):
    """Return the result, which is the same whole, in chunks and live."""
    settings, rng = SETTINGS.replace(**changes), np.random.default_rng(0)

    def parts(count):
        cuts_ns = recording.streams[0].stamps_ns[0] + ns(np.sort(rng.uniform(0, 24, count))) - ns(0)
        return list(chunks(recording, cuts_ns, LAGS)) * passes

    files = [Pipeline.of(each, settings) for each in ([recording] * passes, parts(12))]
    runs = [(pipeline.advance(final=True), pipeline) for pipeline in files]
    runs += [live_rows(parts(count), settings) for count in (3, 100)]
    whole, *others = (evaluate(rows, pipeline.settings) for rows, pipeline in runs)
    for result in others:
        assert result.rows.stamps_ns.tolist() == whole.rows.stamps_ns.tolist()
        assert (result.verdict, result.samples) == (whole.verdict, whole.samples)
    return whole


@pytest.mark.parametrize("where", ["above", "below"])
@pytest.mark.parametrize("period_s", [0.21, 1, 2.5, 10])
def test_a_repeated_constant_neither_sets_the_rate_nor_breaks_the_chain(where, period_s):
    result = judged(bag(chain(where, origin, np.arange(0, 23.9, period_s)), SEEN))
    assert result.rows.stamps_ns.tolist() == ns(T).tolist()
    assert (result.verdict, result.samples.skipped) == ("pass", {})


@pytest.mark.parametrize("max_tf_gap_s", [0.06, 2])
def test_an_error_between_the_repeats_is_seen_whatever_gap_is_allowed(max_tf_gap_s):
    def between(t, position, _):
        position[:, 0] += 0.025 * (np.abs(t % 1 - 0.5) < 0.3)

    recording = bag(chain("below", origin, np.arange(24)), mocap(wander, MOCAP_T, 0.0002, between))
    result = judged(recording, max_tf_gap_s=max_tf_gap_s)
    assert (result.verdict, result.samples.compared) == ("fail", 480)


@pytest.mark.parametrize("where", ["above", "below"])
@pytest.mark.parametrize("period_s", [1, 4])
def test_the_poses_that_a_slow_moving_edge_costs_are_counted(where, period_s):
    t = np.arange(0, 24, period_s)
    result = judged(bag(chain(where, creeping, t), SEEN))
    assert (result.verdict, result.samples.compared) == ("inconclusive", len(t))
    assert result.samples.skipped == {"no_robot_pose": (len(t) - 1) * (20 * period_s - 1)}


def test_with_a_long_gap_allowed_a_slow_moving_edge_is_interpolated():
    result = judged(bag(chain("below", creeping, np.arange(25)), SEEN), max_tf_gap_s=1.5)
    assert (result.verdict, result.samples.compared) == ("pass", 480)


def test_a_constant_does_not_hold_across_its_change():
    def stepping(t):
        return np.outer(t > 10, (0.001, 0, 0)), origin(t)[1]

    result = judged(bag(chain("above", stepping, np.arange(24)), SEEN))
    assert result.samples.skipped == {"no_robot_pose": 19}


def test_a_constant_that_stops_holds_no_longer():
    result = judged(bag(chain("above", origin, np.arange(5)), SEEN))
    assert (result.verdict, result.samples.compared) == ("inconclusive", 81)


def test_a_fast_edge_that_stops_at_rest_is_not_bridged():
    t = T[(T <= 5) | (T >= 11)]
    assert judged(bag(chain("above", origin, t), SEEN)).samples.skipped == {"no_robot_pose": 119}


@pytest.mark.parametrize("where", ["above", "below"])
def test_a_bag_with_a_repeated_constant_may_loop(where):
    result = judged(bag(chain(where, origin, np.arange(24)), SEEN), passes=2)
    assert (result.verdict, result.samples.compared) == ("pass", 960)


def test_a_repeated_constant_may_carry_mocap_on_tf():
    markers = Transforms("cameras", "markers", SEEN.stamps_ns, SEEN.position, SEEN.quaternion)
    edges = [edge(wander, T), edge(origin, np.arange(-1, 24, 2), child="cameras"), markers]
    result = judged(bag(edges, replace(SEEN, topic="/other")), mocap_frame="markers")
    assert (result.verdict, result.samples.compared) == ("pass", 480)


@pytest.mark.parametrize(("motion", "holds"), [(origin, True), (creeping, False)])
def test_joints_that_stand_in_hang_on_a_slow_edge_too(motion, holds):
    simulator = Simulator(SimSettings(duration_s=8.0, start_stamp_s=1.7e9))
    simulated, settings = simulator.recording(), simulator.true_settings()
    rate = len(simulated.joints) // 8
    stamps_ns = simulated.joints.stamps_ns[::rate]
    position, quaternion = motion(np.arange(len(stamps_ns)))
    slow = Transforms("world", "base_link", stamps_ns, position, quaternion)
    recording = replace(simulated, transforms=[slow], model=simulator.robot.model)
    result = judged(recording, **{**settings, "position_tolerance_m": 0.1})
    assert len(result.rows) == (len(simulated.joints) if holds else len(stamps_ns))
    assert (result.samples.coverage > 0.9) == holds


def test_the_poses_that_a_slow_last_joint_costs_are_counted():
    simulator = Simulator(SimSettings(duration_s=8.0, start_stamp_s=1.7e9))
    simulated, model = simulator.recording(), simulator.robot.model
    settings = {**simulator.true_settings(), "reference_frame": "base_link"}
    last = model.chain("base_link", settings["gripper_frame"]).joint_names[-1]
    joints, rate = simulated.joints, len(simulated.joints) // 8
    joints.positions[np.arange(len(joints)) % rate > 0, joints.names.index(last)] = np.nan
    samples = judged(replace(simulated, transforms=(), model=model), **settings).samples
    sent = len(joints.stamps_ns[::rate])
    assert samples.skipped["no_robot_pose"] == (sent - 1) * (rate - 1)


def test_the_verifier_counts_what_the_sampler_could_not_look_up():
    t = np.arange(24)
    recording = bag(chain("above", creeping, t), SEEN, reported=PoseStream(ns(t), *wander(t)))
    rows, _ = live_rows([recording], SETTINGS)
    assert evaluate(rows, SETTINGS).samples.skipped == {"no_robot_pose": 23 * 19}


def test_a_file_with_a_repeated_constant_is_dropped_as_it_is_sampled():
    t = robot_times(60)
    edges = [edge(wander, t, child="base"), edge(wander, t, "base", "wrist")]
    pipeline = Pipeline(SETTINGS)
    for chunk in chunks(bag([*edges, edge(origin, np.arange(60), "wrist")]), ns(range(60))):
        pipeline.add(chunk)
    assert len(pipeline.robot.tree.edges["base"].stamps_ns) < 400


@pytest.mark.parametrize(("motion", "failures"), [(origin, 0), (creeping, 1)])
def test_doctor_minds_only_a_slow_edge_that_moves(motion, failures):
    found = examine(
        lambda _: ([bag(chain("below", motion, np.arange(24)), SEEN)], None), [SETTINGS]
    )
    assert sum(line.level == "failure" for line in found.sections["tf"]) == failures
