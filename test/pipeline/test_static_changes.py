"""A static transform holds from when it was sent, from a file and live, however it is cut."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import pairwise

import corrected_arm as arm
import numpy as np
import pytest
from formats.bag_samples import store
from rosbags.rosbag1 import Writer as Ros1Writer
from scenarios import SETTINGS, bag, edge, ns, wander
from static_runs import (
    CHANGE_S,
    LONG,
    NOISE_M,
    RUNS,
    SHORT,
    WRIST,
    T,
    another_parent,
    described,
    moving,
    seen,
    sent,
    stepped,
    tool_change,
    with_tool,
    write,
)

from nino_pose_verify import InputError, verify
from nino_pose_verify.api import load, sample
from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.recording import NO_JOINTS, Recording, Topic
from nino_pose_verify.doctor import examine
from nino_pose_verify.formats.bags import reader
from nino_pose_verify.formats.inputs import input_chunks, with_model
from nino_pose_verify.formats.messages.chunks import Messages, counting, decode_chunk
from nino_pose_verify.formats.messages.places import with_places
from nino_pose_verify.nodes.tf_backend import new_tree
from nino_pose_verify.pipeline.pipeline import Pipeline

MOCAP = SETTINGS.replace(mocap_topic="/mocap")
ROLES = {
    "/tf_static": "tf_static",
    "/tf": "tf",
    "/joint_states": "joints",
    "/robot_description": "robot_description",
}


def in_time(messages):
    return sorted(messages, key=lambda message: message[0])


def ticks(messages, cuts, settings):
    """Yield the chunks that a node makes of the messages between each two cuts."""
    topics = {topic: Topic(kind, 1) for _, topic, kind, _ in messages}
    for start, end in pairwise([0, *cuts, len(messages)]):
        batches = []
        for topic in topics:
            own = [each for each in messages[start:end] if each[1] == topic]
            data, times = [each[3] for each in own], [each[0] for each in own]
            role = ROLES.get(topic, "poses")
            batches.append(Messages(role, topic, topics[topic].type, data, False, times))
        chunk = decode_chunk(Recording("run", "bag", topics=topics), batches, counting(Counter()))
        chunk = with_places(chunk, batches)
        if chunk.robot_description:
            chunk = with_model(replace(chunk, joints=chunk.joints or NO_JOINTS), settings)
        yield chunk


def live(messages, cuts, settings, backend="builtin"):
    pipeline = Pipeline(settings, live=True, new_tree=partial(new_tree, backend), on_error=print)
    rows = []
    for chunk in ticks(in_time(messages), cuts, settings):
        pipeline.add(chunk)
        rows.append(pipeline.advance())
        pipeline.trim()
    rows.append(pipeline.advance(final=True))
    return Comparison.concatenate(rows, pipeline.run_info), pipeline


def changes_in(notes):
    return [figure for note in notes if "static" in note for figure in re.findall(r"\S+ mm", note)]


def assert_true(run, rows, notes, first=0):
    assert len(rows) >= len(run.reported) - first
    np.testing.assert_allclose(rows.reported.position_m, run.reported[-len(rows) :], atol=1e-9)
    assert rows.position_error_m[rows.compared].max() < 6 * NOISE_M
    assert rows.compared.mean() > 0.95
    assert changes_in(notes) == ["50.0 mm"] * run.changes


@pytest.mark.parametrize("name", RUNS)
def test_a_file_gives_the_pose_of_each_instant_in_any_order_and_chunks(tmp_path, monkeypatch, name):
    run = RUNS[name]()
    settings = MOCAP.replace(**run.settings)
    by_topic = sorted(in_time(run.messages), key=lambda message: message[1])
    for storage, messages, size in (
        ("mcap", in_time(run.messages), 1e9),
        ("sqlite3", by_topic, 2000),
    ):
        monkeypatch.setattr(reader, "_BATCH_BYTES", size)
        pipeline = load(write(tmp_path / storage, messages, storage), settings, None, None)
        assert_true(run, pipeline.advance(final=True), pipeline.notes)


@pytest.mark.parametrize("backend", ["builtin", "tf2_ros"])
@pytest.mark.parametrize(("seed", "name"), list(enumerate(RUNS)))
def test_live_any_split_gives_the_same(seed, name, backend):
    if backend == "tf2_ros":
        pytest.importorskip("tf2_ros", reason="tf2_ros is not installed")
    run, rng = RUNS[name](), np.random.default_rng(seed)
    # A tick never holds the end of a pass and seconds around it.
    for count in (60,) if len(run.reported) > len(T) else (0, 3, 40):
        cuts = np.sort(rng.integers(len(run.messages), size=count))
        rows, pipeline = live(run.messages, cuts, MOCAP.replace(**run.settings), backend)
        # Before its first static transform has come, a node has no pose to give.
        assert_true(run, rows, pipeline.notes, first=13)


def test_a_file_goes_by_a_fresh_stamp_that_comes_late(tmp_path):
    run = tool_change(int(ns(CHANGE_S)), at_s=3.4)
    result = verify(write(tmp_path / "bag", in_time(run.messages)), MOCAP)
    assert_true(run, result.rows, result.notes)


def test_a_ros_1_bag_has_times_of_arrival_too(tmp_path):
    run, types = tool_change(), store()
    with Ros1Writer(tmp_path / "run.bag") as writer:
        kinds = {topic: kind for _, topic, kind, _ in run.messages}
        topics = {t: writer.add_connection(t, k, typestore=store(True)) for t, k in kinds.items()}
        for time_ns, topic, kind, data in in_time(run.messages):
            writer.write(topics[topic], time_ns, types.cdr_to_ros1(data, kind))
    result = verify(tmp_path / "run.bag", MOCAP)
    assert_true(run, result.rows, result.notes)


@pytest.mark.parametrize("make", [tool_change, another_parent])
def test_sample_doctor_and_the_links_for_fits_agree(tmp_path, make):
    run = make()
    path = write(tmp_path / "bag", in_time(run.messages))
    batches, _, notes = sample(path, MOCAP.replace(sample_rate_hz=100))
    positions = np.vstack([batch.poses.position_m for batch in batches])
    np.testing.assert_allclose(positions, run.reported, atol=1e-9)
    assert len(changes_in(notes)) == run.changes

    sections = examine(lambda settings: (input_chunks(path, settings), None), [MOCAP]).sections
    warnings = [line.message for line in sections["tf"] if line.level == "warning"]
    assert len(changes_in(warnings)) == run.changes

    links = load(path, MOCAP, None, None).longest.links
    expected = run.reported[np.searchsorted(ns(T), links.stamps_ns)]
    assert len(expected) >= 29
    np.testing.assert_allclose(links.poses[:, 0].position_m, expected, atol=1e-9)


def test_a_chain_that_moves_only_by_static_transforms_is_followed(tmp_path):
    positions = stepped(SHORT, LONG)
    statics = [sent(0, "world", "hand", SHORT), sent(CHANGE_S, "world", "hand", LONG)]
    measured = seen((positions, np.tile((0, 0, 0, 1.0), (len(T), 1))))
    rows = verify(
        write(tmp_path / "bag", in_time([*statics, *moving(bag([], measured))])), MOCAP
    ).rows
    np.testing.assert_allclose(rows.reported.position_m, stepped(SHORT, LONG, np.arange(60) / 10))


@pytest.mark.parametrize("parents", [("wrist", "world"), ("world", "wrist")])
def test_a_tool_may_be_put_down_or_picked_up(tmp_path, parents):
    statics = [sent(0, parents[0], "hand", SHORT), sent(CHANGE_S, parents[1], "hand", SHORT)]
    messages = in_time([*statics, *moving(bag([WRIST], seen(wander(T))))])
    rows = verify(write(tmp_path / "bag", messages), MOCAP).rows
    t = (rows.stamps_ns - ns(0)) / 1e9
    assert (t[0], t[-1]) == pytest.approx((0, 6), abs=0.11)
    assert 0 < np.diff(t).min() <= np.diff(t).max() < 0.11
    held = {"wrist": with_tool(SHORT, lambda _: wander(t))[0], "world": SHORT}
    expected = stepped(*map(held.get, parents), t)
    np.testing.assert_allclose(rows.reported.position_m, expected, atol=1e-9)


def test_the_gripper_is_still_the_only_end_once_an_adapter_comes_between(tmp_path):
    poses = with_tool(stepped(SHORT, LONG))
    statics = [sent(0, "wrist", "hand", SHORT), sent(2, "wrist", "adapter", SHORT)]
    statics.append(sent(CHANGE_S, "adapter", "hand", SHORT))
    path = write(tmp_path / "bag", in_time([*statics, *moving(bag([WRIST], seen(poses)))]))
    result = verify(path, MOCAP.replace(gripper_frame=""))
    np.testing.assert_allclose(result.rows.reported.position_m, poses[0], atol=1e-9)


def test_live_a_static_transform_can_mend_a_loop():
    poses = with_tool(SHORT)
    statics = [
        sent(-1, "hand", "mount"),
        sent(-1, "mount", "hand", SHORT),
        sent(1, "wrist", "mount"),
    ]
    rows, _ = live([*statics, *moving(bag([WRIST], seen(poses)))], range(5, 300, 5), MOCAP)
    assert len(rows) > 120
    np.testing.assert_allclose(rows.reported.position_m, poses[0][-len(rows) :], atol=1e-9)


def test_a_run_that_starts_again_has_no_note_of_an_earlier_change():
    _, pipeline = live(tool_change().messages, [], MOCAP)
    pipeline.reset()
    assert not changes_in(pipeline.notes)


LONGER_URDF = arm.URDF.replace("0.3 0 0", "0.35 0 0")
OTHER_NECK = arm.URDF.replace("0 0 0.3", "0 0 0.4")
OTHER_ROBOT = arm.robot(arm.link("cart"))


def with_descriptions(first, second, tf=False):
    def hand(t):
        return arm.hand(arm.feedback(t))

    recording = bag([edge(hand, T, "base")] * tf, seen(hand(T)), joints=arm.joint_states(T))
    latched = [described(-1, first), sent(-1, "world", "base"), described(CHANGE_S, second)]
    return in_time([*latched, *moving(recording)])


@pytest.mark.parametrize("urdfs", [(LONGER_URDF, arm.URDF), (arm.URDF, LONGER_URDF)])
@pytest.mark.parametrize("judged_pose", ["reported", "calculated"])
def test_neither_of_two_models_stands_for_the_whole_run(tmp_path, urdfs, judged_pose):
    messages, settings = with_descriptions(*urdfs), MOCAP.replace(judged_pose=judged_pose)
    path = write(tmp_path / "bag", messages)
    with pytest.raises(InputError, match="/robot_description was sent anew"):
        verify(path, settings)
    (tmp_path / "arm.urdf").write_text(arm.URDF)
    assert verify(path, settings.replace(robot_model=tmp_path / "arm.urdf")).verdict == "pass"
    rows, pipeline = live(messages, range(5, 300, 5), settings)
    assert (rows.stamps_ns < ns(CHANGE_S)).all()
    assert "/robot_description was sent anew" in " ".join(pipeline.notes)


@pytest.mark.parametrize(
    ("urdfs", "outcome"),
    [
        ((LONGER_URDF, arm.URDF), "not_tested"),
        ((arm.URDF, OTHER_NECK), "pass"),
        ((arm.URDF, OTHER_ROBOT), "pass"),
        ((OTHER_ROBOT, arm.URDF), "pass"),
        ((arm.URDF, "<robot"), "pass"),
    ],
)
def test_beside_tf_a_model_is_used_unless_the_grippers_chain_changes(tmp_path, urdfs, outcome):
    result = verify(write(tmp_path / "bag", with_descriptions(*urdfs, tf=True)), MOCAP)
    assert result.verdict == "pass"
    assert {check.name: check.outcome for check in result.checks}["calculated_pose"] == outcome
