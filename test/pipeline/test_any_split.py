"""However a recording is cut into batches, the verdict, counts and findings are the same."""

from dataclasses import replace

import corrected_arm
import numpy as np
import pytest
from formats.bag_samples import NAMED, pose_messages
from scenarios import (
    SETTINGS,
    at_rest,
    bag,
    chunks,
    edge,
    live_rows,
    mocap,
    mocap_times,
    ns,
    robot_times,
    shifted,
    static,
    wander,
)

from nino_pose_verify.data.recording import PoseStream, Topic
from nino_pose_verify.data.recording_log import join_chunks
from nino_pose_verify.diagnosis import diagnose
from nino_pose_verify.formats.messages.decode import decode_poses
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator
from nino_pose_verify.verdict.evaluation import evaluate

T, MOCAP_T = robot_times(8, 50), mocap_times(8, 60)
ROBOT, SEEN = edge(wander, T), mocap(wander, MOCAP_T, 0.0002)
LAGS = {"/mocap": 0.2, "joints": 0.3, "odom": 0.3, "base": 0.05}


def simulated(tf=True, given=None, **options):
    simulator = Simulator(SimSettings(duration_s=8.0, start_stamp_s=1.7e9, **options))
    recording = replace(simulator.recording(), model=simulator.robot.model, notes=())
    settings = {**simulator.true_settings(), **(given or {})}
    return [recording if tf else replace(recording, transforms=())], settings


def corrected(passes):
    recording = corrected_arm.recording(T, separate=True)
    return [recording] * passes, {"judged_pose": "calculated"}, "pass"


def named(*streams):
    topics = {"/mocap": Topic(NAMED, 1)}
    return replace(bag([ROBOT], *streams), topics=topics)


def body(name="hand", spoil=None):
    return replace(mocap(wander, MOCAP_T, 0.0002, spoil), body=name)


def turns_late(t, _, q):
    q[:] = (0, 0, 0.25, 0.968)
    q[t < 1] = np.nan


def left_out(start_s, end_s):
    def spoil(t, p, q):
        p[(t >= start_s) & (t < end_s)] = q[(t >= start_s) & (t < end_s)] = np.nan

    return spoil


def mishaps(t, p, q):
    p[100:130], q[100:130] = p[99], q[99]
    p[200] += 1
    p[300:310] = np.nan


def odd_stamps(stream):
    stamps_ns = stream.stamps_ns.copy()
    stamps_ns[:3] = stamps_ns[150:153] = 0
    return replace(stream, stamps_ns=stamps_ns)


def on_tf(stream, child):
    return Transforms("world", child, stream.stamps_ns, stream.position, stream.quaternion)


def mocap_steps_back():
    early, late = mocap(lambda t: wander(t - 2), MOCAP_T[:240] + 2), SEEN[240:]
    return [bag([ROBOT[:200]], early), bag([ROBOT[200:]], late)]


#: Each gives the stretches of a recording in order of arrival, settings, and what must come out.
CASES = {
    "lost, frozen and glitched": lambda: (
        [bag([ROBOT[(T < 4) | (T > 5.5)]], mocap(wander, MOCAP_T[MOCAP_T < 7], 0.0002, mishaps))],
        {},
        "inconclusive",
    ),
    "frozen without noise": lambda: (
        [bag([ROBOT], mocap(wander, MOCAP_T, 0, mishaps))],
        {},
        "inconclusive",
    ),
    "an orientation that comes late": lambda: (
        [named(body(spoil=turns_late))],
        {"mocap_topic": "/mocap", "mocap_body": "hand", "tool_in_gripper": (0.1, 0, 0, 0, 0, 0, 1)},
        "fail",
    ),
    "a lone marker": lambda: (
        [named(replace(body(), quaternion=None))],
        {"orientation_tolerance_deg": None},
        "pass",
    ),
    "a body that comes late": lambda: (
        [named(body(spoil=left_out(-1, 0.7)), body("wand", left_out(-1, 0.3)))],
        {"mocap_body": "hand"},
        "pass",
    ),
    "a short spike": lambda: (
        [bag([ROBOT], mocap(wander, MOCAP_T, 0.0002, shifted((0.02, 0, 0), 3.02, 3.07)))],
        {"judged_statistic": "max"},
        "fail",
    ),
    "millimetres at 3 Hz": lambda: (
        [bag([ROBOT], replace(SEEN, position=1000 * SEEN.position))],
        {"sample_rate_hz": 3},
        "units",
    ),
    "a reference frame that comes and goes": lambda: (
        [
            bag(
                [
                    edge(
                        lambda t: (0 * at_rest(t)[0], np.tile((0, 0, 0, 1.0), (len(t), 1))),
                        T[(T > 2) & (T < 6)][::3],
                        child="odom",
                    ),
                    edge(wander, T, "odom"),
                ],
                SEEN,
            )
        ],
        {"reference_frame_grace_s": 1},
        "inconclusive",
    ),
    "unset stamps": lambda: ([bag([odd_stamps(ROBOT)], odd_stamps(SEEN))], {}, "pass"),
    "a pose topic": lambda: (
        [bag([], SEEN, PoseStream(ROBOT.stamps_ns, ROBOT.position, ROBOT.quaternion, "/pose"))],
        {"pose_topic": "/pose"},
        "pass",
    ),
    "a bag that loops": lambda: (
        [bag([ROBOT], SEEN), bag([ROBOT[:300]], mocap(wander, MOCAP_T, 0.0002, shifted(0.02)))],
        {},
        "fail",
    ),
    "mocap on tf that loops": lambda: (
        [bag([ROBOT, on_tf(SEEN, "markers"), static("world", "desk")])] * 2,
        {"mocap_frame": "markers"},
        "pass",
    ),
    "a mocap clock that is set right": lambda: (mocap_steps_back(), {}, "fail"),
    "a joint's zero": lambda: (*simulated(fault="joint_offset"), "joint_offset"),
    "a base body": lambda: (*simulated(marker_bodies="gripper_and_base"), "pass"),
    "corrected joints in separate messages, beside the old tf": lambda: corrected(1),
    "corrected joints that loop": lambda: corrected(2),
    "joints in place of tf": lambda: (*simulated(False, {"reference_frame": "base_link"}), "fail"),
}


def as_decoded(chunk):
    """Named bodies go through their messages, which can leave a body or its orientation out."""
    if chunk.topics.get("/mocap") != Topic(NAMED, 1) or not chunk.streams:
        return chunk
    messages = list(pose_messages(NAMED, chunk.streams))
    return replace(chunk, streams=decode_poses(NAMED, "/mocap", messages))


def split(stretches, rng, count):
    """Cut each stretch at random, and let a batch run on from one stretch into the next."""
    parts = []
    for stretch in stretches:
        first, *rest = chunks(stretch, np.sort(ns(rng.uniform(0, 8, count))), LAGS)
        parts += [join_chunks([parts.pop(), *rest[:1]])] + rest[1:] if parts else [first, *rest]
    return list(map(as_decoded, parts))


def outcome(rows, pipeline):
    result = evaluate(rows, pipeline.settings)
    findings = () if result.verdict == "pass" else diagnose(pipeline.segments, pipeline.settings)
    return result.verdict, result.samples, [c.outcome for c in result.checks], findings


@pytest.mark.parametrize("seed, name", list(enumerate(CASES)))
def test_any_split_gives_the_same_verdict_counts_and_findings(seed, name):
    stretches, changes, expected = CASES[name]()
    settings, rng = SETTINGS.replace(**changes), np.random.default_rng(seed)
    pipeline = Pipeline.of([as_decoded(join_chunks(stretches))], settings)
    whole = pipeline.advance(final=True)
    verdict, *_, findings = wanted = outcome(whole, pipeline)
    assert expected in (verdict, *(finding.kind for finding in findings[:1]))

    from_file = Pipeline.of(split(stretches, rng, 12), settings)
    for rows, pipeline in (
        (from_file.advance(final=True), from_file),
        live_rows(split(stretches, rng, 3), settings),
        live_rows(split(stretches, rng, 120), settings),
    ):
        assert rows.stamps_ns.tolist() == whole.stamps_ns.tolist()
        assert rows.outcome.tolist() == whole.outcome.tolist()
        np.testing.assert_allclose(rows.position_error_m, whole.position_error_m, atol=1e-12)
        np.testing.assert_allclose(
            rows.reported.as_values(), whole.reported.as_values(), atol=1e-12
        )
        np.testing.assert_allclose(rows.calculated, whole.calculated, atol=1e-12)
        assert outcome(rows, pipeline) == wanted


def test_a_file_may_hold_one_topic_after_another():
    arm = edge(lambda t: (0 * wander(t)[0], wander(t)[1] * 0 + (0, 0, 0, 1)), T, "arm")
    edges = [edge(wander, T, child="arm"), arm]
    parts = [bag([each[start : start + 50]]) for each in edges for start in range(0, 400, 50)]
    pipeline = Pipeline.of([*parts, bag([], SEEN)], SETTINGS)
    result = evaluate(pipeline.advance(final=True), SETTINGS)
    assert (result.verdict, result.samples.compared) == ("pass", 400)


def test_a_file_s_tf_is_dropped_as_it_is_sampled():
    t = robot_times(60)
    edges = [edge(wander, t, child="base"), edge(wander, t, "base"), edge(wander, t, child="foot")]
    pipeline = Pipeline(SETTINGS)
    for chunk in chunks(bag(edges), ns(range(60))):
        pipeline.add(chunk)
    kept = {child: len(each.stamps_ns) for child, each in pipeline.robot.tree.edges.items()}
    assert (kept["foot"], kept["base"] < 300) == (1, True)


def test_live_a_body_that_turns_up_after_the_choice_is_named():
    recording = named(body(), body("wand", left_out(-1, 4)))
    rows, pipeline = live_rows(split([recording], np.random.default_rng(0), 30), SETTINGS)
    assert rows.compared.all()
    assert "'wand' turned up after mocap was chosen" in pipeline.notes[-1]


def test_a_live_run_that_loops_keeps_only_its_longest_pass_and_its_last():
    passes = [bag([ROBOT[: 100 * n]], SEEN[: 120 * n + 5]) for n in (2, 4, 2, 3)]
    rows, pipeline = live_rows(passes, SETTINGS)
    assert rows.compared.sum() == 1100
    assert [len(segment.robot) for segment in pipeline.segments] == [0, 400, 0, 300]
