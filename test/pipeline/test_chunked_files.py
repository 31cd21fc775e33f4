"""What a file in many chunks, or a clock that runs backwards, must not hide."""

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
    shifted,
    static,
    wander,
)

from nino_pose_verify.data.recording import EulerAngles, PoseStream, Recording
from nino_pose_verify.data.recording_log import MAX_BODIES, StreamLog
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator
from nino_pose_verify.verdict.evaluation import evaluate

T, MOCAP_T = robot_times(12, 50), mocap_times(12, 60)
ROBOT, SEEN = edge(wander, T), mocap(wander, MOCAP_T, 0.0002)
OFF_AT_FIRST = mocap(wander, MOCAP_T, 0.0002, shifted((0.02, 0, 0), end_s=3))
SECONDS = ns(np.arange(0.5, 12))


def origin(t):
    return np.zeros((len(t), 3)), np.tile((0.0, 0, 0, 1), (len(t), 1))


def as_tf(stream, child):
    return Transforms("world", child, stream.stamps_ns, stream.position, stream.quaternion)


def from_file(parts, **changes):
    pipeline = Pipeline.of(parts, SETTINGS.replace(**changes))
    return evaluate(pipeline.advance(final=True), pipeline.settings)


def from_nodes(parts, **changes):
    rows, pipeline = live_rows(parts, SETTINGS.replace(**changes))
    return evaluate(rows, pipeline.settings)


def test_tf_that_is_written_before_the_pose_topic_is_kept_for_it():
    frames = np.full(len(T), "base", object)
    poses = PoseStream(ns(T), *wander(T), "/pose", frames=frames)
    base = edge(origin, T, child="base")
    parts = [bag([base[start : start + 150]]) for start in range(0, 600, 150)]
    result = from_file([*parts, bag([], poses, OFF_AT_FIRST)], pose_topic="/pose")
    assert (result.verdict, result.samples.compared) == ("fail", 600)


def test_tf_is_kept_while_its_parts_may_yet_join_to_one_gripper():
    base = edge(origin, T, child="base")
    parts = [bag([base[start : start + 150]]) for start in range(0, 600, 150)]
    last = bag([edge(wander, T, "base", "wrist")], OFF_AT_FIRST)
    result = from_file([bag([static("wrist", "hand")]), *parts, last], gripper_frame="")
    assert (result.verdict, result.samples.compared) == ("fail", 600)


def test_a_copy_of_mocap_is_refused_though_the_last_pass_is_too_short_to_tell():
    parts = [bag([as_tf(seen, "hand")], seen) for seen in (SEEN, SEEN[:8])]
    with pytest.raises(InputError, match="compared with itself"):
        from_file(parts)


@pytest.mark.parametrize("run", [from_file, from_nodes])
def test_a_pass_of_mocap_without_the_robot_is_the_robot_s_silence(run):
    result = run([bag([ROBOT], SEEN), bag([], OFF_AT_FIRST)])
    assert result.verdict == "inconclusive"
    assert result.samples.skipped == {"no_robot_pose": pytest.approx(600, abs=5)}


@pytest.mark.parametrize("run", [from_file, from_nodes])
def test_mocap_is_compared_again_after_a_few_stamps_in_the_future(run):
    seen = mocap(wander, MOCAP_T, 0.0002, shifted((0.02, 0, 0), start_s=11))
    parts = list(chunks(bag([ROBOT], seen), ns(np.arange(0.05, 12, 0.1))))
    parts[110].streams[0].stamps_ns[2:4] += 10**15
    result = run(parts)
    assert (result.verdict, result.samples.compared > 590) == ("fail", True)


def test_a_marker_on_tf_that_is_lost_at_first_is_lost_in_any_chunks():
    def spoil(t, position, _):
        position[t < 3] = np.nan

    recording = bag([ROBOT, as_tf(mocap(wander, MOCAP_T, 0.0002, spoil), "body")])
    for parts in ([recording], chunks(recording, SECONDS)):
        assert from_file(parts, mocap_frame="body").samples.skipped == {"marker_lost": 151}


def test_an_export_with_euler_angles_may_outlast_the_robot():
    euler = EulerAngles(np.zeros((len(SEEN), 3)), "deg", "sxyz", by_axis=True)
    export = Recording("export", "table", streams=[replace(SEEN, topic="", euler=euler)])
    assert judge(bag([ROBOT[:300]]), export).samples.compared == 300


def test_the_joints_of_a_table_stand_in_though_the_settings_name_a_pose_topic():
    simulator = Simulator(SimSettings(duration_s=4.0))
    simulated = simulator.recording()
    seen = replace(simulated.streams[0], topic="")
    table = Recording("run.csv", "table", streams=[seen], joints=simulated.joints)
    settings = {**simulator.true_settings(), "reference_frame": "base_link"}
    counts = [
        judge(table, model=simulator.robot.model, **settings, pose_topic=topic).samples
        for topic in ("", "/pose")
    ]
    assert counts[0] == counts[1]


def test_names_beyond_the_limit_take_no_memory_and_the_known_bodies_go_on():
    log, row = StreamLog(), SEEN[:1]
    log.add([replace(row, body=str(number)) for number in range(MAX_BODIES)])
    for name in "abc":
        with pytest.raises(InputError, match="more than 500 bodies"):
            log.add([replace(row, body="0"), replace(row, body=name)])
    assert (len(log.streams), len(log.streams[0])) == (MAX_BODIES, 4)


def test_edges_that_rewind_in_different_chunks_stay_in_the_same_pass():
    base, arm = edge(origin, T, child="base"), edge(wander, T, "base")
    parts = [bag([base, arm], SEEN), bag([arm[:5]]), bag([base, arm[5:]], OFF_AT_FIRST)]
    result = from_file(parts)
    assert (result.verdict, result.samples.compared) == ("fail", 1200)


def test_live_an_edge_that_rewinds_a_tick_late_gives_no_pose_of_the_pass_before():
    base, arm = edge(origin, T, child="base"), edge(wander, T, "base")
    elsewhere = replace(base, position=base.position + (1, 0, 0))
    there = replace(SEEN, position=SEEN.position + (1, 0, 0))
    parts = [bag([elsewhere, arm], there), bag([arm[:5]], SEEN[:8]), bag([base, arm[5:]], SEEN[8:])]
    result = from_nodes(parts)
    assert (result.verdict, result.samples.compared) == ("pass", 1200)


def test_a_file_that_loops_may_hold_one_topic_after_another():
    base = edge(origin, T, child="base")
    poses = PoseStream(ns(T), *wander(T), "/pose", frames=np.full(len(T), "base", object))
    parts = [bag([], poses), bag([], poses), bag([base]), bag([base])]
    result = from_file(
        [*parts, bag([], OFF_AT_FIRST, poses[:0]), bag([], SEEN, poses[:0])], pose_topic="/pose"
    )
    assert (result.verdict, result.samples.compared) == ("fail", 1200)


def test_an_edge_that_ends_with_the_first_pass_serves_no_later_one():
    base, arm = edge(origin, T, child="base"), edge(wander, T, "base")
    first, second = bag([base, arm], SEEN), bag([arm], OFF_AT_FIRST)
    for parts in ([first, second], [*chunks(first, SECONDS), second]):
        result = from_file(parts)
        assert (result.verdict, result.samples.compared) == ("inconclusive", 600)


def test_live_mocap_that_loops_without_the_robot_is_not_kept():
    rows, pipeline = live_rows([bag([ROBOT], SEEN), *[bag([], SEEN)] * 5], SETTINGS)
    assert rows.compared.sum() == 600
    assert [bool(len(log)) for log in pipeline.mocap.passes[0]] == [1, 0, 0, 0, 1, 1]


def edge_after_edge(*edges):
    return [
        bag([each[start : start + 150]]) for each in edges for start in range(0, len(each), 150)
    ]


def test_edges_above_the_fallback_frame_are_kept_until_they_join_it():
    above = [edge(origin, T, child="map"), edge(origin, T, "map", "odom")]
    parts = edge_after_edge(edge(wander, T, "odom"), *above)
    result = from_file([*parts, bag([], OFF_AT_FIRST)])
    assert (result.verdict, result.samples.compared) == ("fail", 600)


def test_edges_above_mocap_on_tf_are_kept_until_they_join_it():
    markers = replace(as_tf(OFF_AT_FIRST, "markers"), parent="cameras")
    parts = edge_after_edge(ROBOT, edge(origin, MOCAP_T, child="cameras"), markers)
    result = from_file(parts, mocap_frame="markers")
    assert (result.verdict, result.samples.compared) == ("fail", 600)
