"""Reading whole bags: the public ones, every storage, and the selection of topics."""

import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest
from formats import bag_samples as samples
from formats.bag_samples import (
    POSE,
    STRING,
    edge,
    record,
    robot_messages,
    surviving_rows,
    tf_message,
)
from numpy.testing import assert_allclose, assert_array_equal
from rosbags.highlevel import AnyReader
from rosbags.rosbag1 import Writer as Ros1Writer

from nino_pose_verify import verify
from nino_pose_verify.data.recording import Topic
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags import reader as bags
from nino_pose_verify.formats.bags.files import is_bag
from nino_pose_verify.formats.bags.reader import bag_chunks, read_bag
from nino_pose_verify.formats.bags.topics import Selection
from nino_pose_verify.geometry.tf_tree import TfTree

PUBLIC_BAGS = [
    "evo/nav2_turtlebot.mcap",
    "evo/tf_example.bag",
    "evo/tf_example",
    "ros1-compressed/example-bz2.bag",
    "ros1-compressed/example-lz4.bag",
    "split/empty_bag",
    "split/mcap/talker",
    "split/mcap/wbag",
    "split/sqlite3/talker",
    "split/sqlite3/wbag",
    "zstd/db3_zstd",
    "zstd/mcap_zstd",
]
DESCRIPTION = ("/robot_description", samples.make(STRING, "<robot/>"))


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(bags, "_BATCH_BYTES", 1000)


@pytest.mark.parametrize("name", PUBLIC_BAGS)
def test_public_bags_have_the_topics_that_rosbags_finds(shared_data, name):
    path = shared_data / "bags" / name
    with AnyReader([path], default_typestore=samples.store()) as reader:
        expected = {
            "/" + topic.lstrip("/"): Topic(each.msgtype, each.msgcount)
            for topic, each in reader.topics.items()
        }
    recording = read_bag(path)
    assert is_bag(path)
    assert recording.topics == expected
    assert (recording.incomplete, recording.notes) == (False, ())


def test_the_nav2_bag_gives_the_pose_that_tf2_gives(shared_data):
    camera = "oakd_rgb_camera_optical_frame"
    recording = read_bag(shared_data / "bags/evo/nav2_turtlebot.mcap")
    pose, _ = TfTree(recording.transforms).lookup("map", camera, np.array([950_123_000_000]))
    [values] = pose.as_values()
    assert_allclose(values[:3], [12.881281839, 7.598443344, 0.24353], rtol=0, atol=1e-9)
    expected = [0.498292366, -0.501701822, 0.501701822, -0.498292366]
    assert_allclose(values[3:] * np.sign(values[3]), expected, rtol=0, atol=1e-9)
    assert [(s.topic, len(s)) for s in recording.streams] == [("/amcl_pose", 135), ("/odom", 2639)]


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        ("evo/tf_example.bag", "evo/tf_example", 518),
        ("ros1-compressed/example-bz2.bag", "ros1-compressed/example-lz4.bag", 2689),
    ],
)
def test_two_forms_of_one_recording_agree(shared_data, one, other, count):
    first, second = (read_bag(shared_data / "bags" / name).transforms for name in (one, other))
    assert sum(len(each.stamps_ns) for each in first) == count
    for a, b in zip(first, second, strict=True):
        assert (a.parent, a.child, a.static) == (b.parent, b.child, b.static)
        for field in ("stamps_ns", "position", "quaternion"):
            assert_array_equal(getattr(a, field), getattr(b, field))


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compression", ["none", "file", "message"])
def test_every_storage_and_compression_reads_alike(tmp_path, storage, compression):
    path = record(tmp_path / "run", [DESCRIPTION, *robot_messages(range(40))], storage, compression)
    path = path.rename(tmp_path / "a b#%41?")
    before = {file: file.read_bytes() for file in path.iterdir()}
    steps = []
    selection = Selection(joint_states_topic="joint_states")
    recording = read_bag(path / "metadata.yaml", selection, lambda *step: steps.append(step))

    assert surviving_rows(recording) == list(range(40))
    assert edge(recording, "arm").position[:, 0].tolist() == list(range(40))
    assert edge(recording, "gripper").static
    assert recording.joints.positions[:, 0].tolist() == list(range(40))
    assert recording.robot_description == "<robot/>"
    assert (recording.incomplete, recording.notes) == (False, ())
    assert steps == sorted(steps) and steps[0][0] < 10 and steps[-1] == (122, 122)
    assert {file: file.read_bytes() for file in path.iterdir()} == before


def test_a_humble_db3_needs_no_definitions(tmp_path):
    with closing(sqlite3.connect(tmp_path / "run_0.db3")) as database, database:
        database.executescript("""
            CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT,
                                serialization_format TEXT, offered_qos_profiles TEXT);
            CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER,
                                  timestamp INTEGER, data BLOB);
        """)
        database.execute("INSERT INTO topics VALUES (1, '/poses', ?, 'cdr', '')", [samples.NAMED])
        raw = samples.serialize(samples.named_poses(9, hand=samples.pose(0.5)))
        database.execute("INSERT INTO messages VALUES (1, 1, 123456, ?)", [raw])
    (tmp_path / "metadata.yaml").write_text(
        "rosbag2_bagfile_information:\n  version: 5\n  message_count: 1\n"
        "  relative_file_paths: [run/run_0.db3]\n"
    )
    recording = read_bag(tmp_path)
    [stream] = recording.streams
    assert (stream.body, stream.stamps_ns[0], stream.position[0, 0]) == ("hand", 9, 0.5)
    assert not recording.incomplete


def test_a_ros1_bag_gives_poses_under_absolute_topic_names(tmp_path):
    message = samples.random_message(np.random.default_rng(0), POSE, ros1=True)
    with Ros1Writer(tmp_path / "old.bag") as writer:
        connection = writer.add_connection("hand/pose", POSE, typestore=samples.store(True))
        writer.write(connection, 1, samples.serialize(message, "ros1"))
    [stream] = read_bag(tmp_path / "old.bag", Selection(pose_topics=["/hand/pose"])).streams
    assert (stream.topic, stream.position[0, 1]) == ("/hand/pose", message.pose.position.y)


def test_bags_are_recognised_by_content(tmp_path):
    path = record(tmp_path / "run", robot_messages(range(2)), compression="file")
    assert is_bag(path) and is_bag(path / "metadata.yaml")
    renamed = (path / "run.mcap.zstd").rename(tmp_path / "poses.csv")
    assert is_bag(renamed)
    assert surviving_rows(read_bag(renamed)) == [0, 1]

    (tmp_path / "tables").mkdir()
    (tmp_path / "tables" / "table.mcap").write_text("t,x,y,z\n")
    (tmp_path / "tables" / "metadata.yaml").write_text("author: somebody\n")
    for name in ("tables", "tables/table.mcap", "tables/metadata.yaml", "nowhere"):
        assert not is_bag(tmp_path / name)
        with pytest.raises(InputError, match="Give a bag's folder"):
            read_bag(tmp_path / name)


@pytest.mark.usefixtures("small_batches")
def test_a_bag_is_read_once_in_chunks_and_tf_only_if_asked_for(tmp_path):
    path = record(tmp_path / "run", robot_messages(range(3000)))
    steps = []
    chunks = list(bag_chunks(path, progress=lambda done, _: steps.append(done)))
    lengths = [len(e.stamps_ns) for chunk in chunks for e in chunk.transforms if e.child == "arm"]
    assert (sum(lengths), len(lengths) > 1) == (3000, True)
    assert steps == sorted(steps), "the bag was read twice"
    assert not read_bag(path, Selection(tf=False)).transforms


@pytest.mark.usefixtures("small_batches")
def test_static_tf_is_in_the_first_chunk_wherever_it_was_recorded(tmp_path):
    late = ("/tf_static", tf_message(0, ("head", "camera")))
    path = record(tmp_path / "run", [*robot_messages(range(30)), late])
    recording = read_bag(path)
    assert "camera" in [each.child for each in next(bag_chunks(path)).transforms]
    assert edge(recording, "head").position[:, 0].tolist() == list(range(30))
    assert surviving_rows(recording) == list(range(30))


def test_the_last_static_transform_holds_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(bags, "_BATCH_BYTES", 1)
    path = record(tmp_path / "run", [("/tf_static", tf_message(0, (p, "tool"))) for p in "aba"])
    assert TfTree(read_bag(path).transforms).lineage("tool") == ["tool", "a"]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_topics_that_are_not_selected_are_not_decoded(tmp_path, storage):
    other = [("/other", samples.pose_message(1)), ("/other", b"junk")]
    path = record(tmp_path / "run", [*robot_messages(range(3)), *other], storage)
    recording = read_bag(path, Selection(pose_topics=["mocap", "/absent", "/tf"]))
    assert [stream.topic for stream in recording.streams] == ["/mocap"]
    assert recording.topics["/other"] == Topic(POSE, 2)
    assert recording.joints is None
    assert not recording.incomplete


@pytest.mark.parametrize(
    ("extra", "read"),
    [([], True), ([("/tf", tf_message(1))], False), ([("/tf", tf_message(1)), DESCRIPTION], True)],
)
def test_joints_can_wait_for_a_description(tmp_path, extra, read):
    joints = [(name, samples.joint_message(1, elbow=x)) for name, x in (("/is", 1), ("/ought", 2))]
    selection = Selection(
        joint_states_topic="/is", joint_commands_topic="/ought", joints_need_description=True
    )
    recording = read_bag(record(tmp_path / "run", joints + extra), selection)
    found = [each and each.positions[0, 0] for each in (recording.joints, recording.joint_commands)]
    assert found == ([1, 2] if read else [None, None])


def test_joints_of_another_type_get_a_note(tmp_path):
    path = record(tmp_path / "run", robot_messages(range(1)))
    recording = read_bag(path, Selection(joint_commands_topic="/mocap"))
    assert recording.joint_commands is None
    assert "/mocap was not read: it is a geometry_msgs/msg/PoseStamped" in recording.notes[0]


def test_tf_in_one_namespace_is_used_and_in_two_is_not(tmp_path):
    one = [
        ("/nino" + topic, message) for topic, message in [DESCRIPTION, *robot_messages(range(3))]
    ]
    recording = read_bag(
        record(tmp_path / "one", one), Selection(joint_states_topic="joint_states")
    )
    assert len(recording.transforms) == 4 and recording.robot_description and recording.joints
    assert recording.notes == ("The bag has no /tf, so tf was read from /nino/tf.",)

    recording = read_bag(record(tmp_path / "two", [*one, ("/b/tf", tf_message(1, ("a", "b")))]))
    assert not recording.transforms
    assert "'/b/tf', '/nino/tf'" in recording.notes[0]

    recording = read_bag(record(tmp_path / "own", [*one, ("/tf", tf_message(1, ("a", "b")))]))
    assert ([each.child for each in recording.transforms], recording.notes) == (["b"], ())


@pytest.mark.usefixtures("small_batches")
def test_named_bodies_are_lost_where_they_are_absent(tmp_path):
    def message(i):
        hand = {"hand": samples.pose(float(i))} if 30 <= i < 40 else {}
        return "/poses", samples.named_poses(i + 1, ball=samples.pose(1.0, w=np.nan), **hand)

    ball, hand = read_bag(record(tmp_path / "run", map(message, range(70)))).streams
    assert (ball.body, ball.quaternion, len(ball)) == ("ball", None, 70)
    assert hand.stamps_ns.tolist() == list(range(1, 71))
    assert np.flatnonzero(np.isfinite(hand.quaternion[:, 3])).tolist() == list(range(30, 40))


def test_stamps_that_are_all_zero_get_a_note(tmp_path):
    messages = [("/mocap", samples.pose_message(0)), ("/tf", tf_message(0, ("a", "b")))] * 2
    recording = read_bag(record(tmp_path / "run", messages))
    assert [note.split(" is zero")[0] for note in recording.notes] == [
        "Every header stamp of /mocap",
        "Every header stamp of the tf of 'b'",
    ]
    assert not recording.incomplete


def test_endless_new_frames_are_refused(tmp_path):
    message = tf_message(1, *(("world", f"f{i}") for i in range(10_001)))
    with pytest.raises(InputError, match="more than 10000 frames"):
        verify(record(tmp_path / "run", [("/tf", message)]))


@pytest.mark.parametrize(
    ("library", "reader", "start"),
    [("mcap", "mcap_file", b"\x89MCAP0\r\n"), ("rosbags", "ros1_file", b"#ROSBAG V2.0\n")],
)
def test_a_missing_library_is_named_with_its_remedy(tmp_path, monkeypatch, library, reader, start):
    for name in [name for name in sys.modules if name.startswith(library + ".")] + [library]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, f"nino_pose_verify.formats.bags.{reader}", raising=False)
    (tmp_path / "run").write_bytes(start)
    with pytest.raises(InputError, match=f"'{library}'.*pip install"):
        read_bag(tmp_path / "run")
