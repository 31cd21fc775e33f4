"""Written bags, as rosbags reads them and as they read back."""

from dataclasses import replace

import numpy as np
import pytest
from formats.bag_samples import (
    BODY_TYPES,
    OLD_SINGLE,
    POSE,
    START_NS,
    STEP_NS,
    copy_bag,
    edge,
    serialize,
    write_channels,
)
from numpy.testing import assert_array_equal
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability

from nino_pose_verify.data.pose_types import POINT_STAMPED, POSE_TYPES
from nino_pose_verify.data.recording import JointStream, PoseStream, Recording, Topic
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.reader import read_bag
from nino_pose_verify.formats.bags.topics import Selection
from nino_pose_verify.formats.bags.writer import write_bag
from nino_pose_verify.geometry.tf_edge import Transforms

EVERYTHING = Selection(joint_states_topic="/joint_states", joint_commands_topic="/joint_commands")


def motion(steps, seed=0):
    rng = np.random.default_rng(seed)
    stamps_ns = START_NS + np.array(steps) * STEP_NS
    return stamps_ns, rng.normal(size=(len(steps), 3)), rng.normal(size=(len(steps), 4))


def robot():
    stamps_ns, positions, _ = motion(range(4))
    positions[1, 0] = np.nan
    joints = JointStream(stamps_ns, ("hip", "knee", "ankle"), positions)
    return Recording(
        "",
        "bag",
        transforms=[
            Transforms("arm", "gripper", *motion([0], 1), static=True),
            Transforms("world", "base", *motion([0], 2), static=True),
            Transforms("base", "arm", *motion(range(4), 3)),
            Transforms("base", "head", *motion([1, 3, 5], 4)),
        ],
        streams=[PoseStream(*motion(range(6), 5), "/mocap")],
        joints=joints,
        joint_commands=joints[2:],
        robot_description="<robot name='größe'/>",
    )


def by_rosbags(path):
    """Return each message's topic, arrival and contents, checking its bytes against rosbags'."""
    found = []
    with AnyReader([path]) as reader:
        for connection, arrival_ns, raw in reader.messages():
            message = reader.deserialize(raw, connection.msgtype)
            assert serialize(message) == raw
            found.append((connection.topic, arrival_ns, message))
    return found


def assert_same(found, expected, fields=("stamps_ns", "position", "quaternion")):
    for field in fields:
        assert_array_equal(getattr(found, field), getattr(expected, field))


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_recording_reads_back(tmp_path, storage):
    written = robot()
    write_bag(tmp_path / "written", written)
    copy_bag(tmp_path / "written", tmp_path / "run", storage)
    found = read_bag(tmp_path / "run", EVERYTHING)
    for each in written.transforms:
        assert_same(edge(found, each.child), each)
        assert_same(edge(found, each.child), each, ["parent", "static"])
    assert_same(found.streams[0], written.streams[0])
    assert_same(found.joints, written.joints, ["stamps_ns", "names", "positions"])
    assert_same(found.joint_commands, written.joint_commands, ["stamps_ns", "positions"])
    assert found.robot_description == written.robot_description
    assert found.topics["/mocap"] == Topic(POSE, 6)
    assert not found.incomplete


def test_edges_with_equal_stamps_share_a_message_and_latched_topics_come_first(tmp_path):
    write_bag(tmp_path / "run", robot())
    messages = by_rosbags(tmp_path / "run")
    children = [
        [t.child_frame_id for t in m.transforms] for name, _, m in messages if name == "/tf"
    ]
    assert children == [["arm"], ["arm", "head"], ["arm"], ["arm", "head"], ["head"]]
    assert [each[:2] for each in messages[:2]] == [
        ("/tf_static", START_NS),
        ("/robot_description", START_NS),
    ]
    with AnyReader([tmp_path / "run"]) as reader:
        latched = [
            each.topic
            for each in reader.connections
            if each.ext.offered_qos_profiles[0].durability == QosDurability.TRANSIENT_LOCAL
        ]
    assert latched == ["/tf_static", "/robot_description"]


@pytest.mark.parametrize("message_type", POSE_TYPES)
def test_every_pose_type_reads_back(tmp_path, message_type):
    frames = np.array(["map", "map", "elsewhere", "map"], dtype=object)
    streams = [PoseStream(*motion(range(4)), "/mocap", frames=frames)]
    if message_type == OLD_SINGLE:
        streams = [replace(streams[0], body="hand")]
    elif message_type in BODY_TYPES:
        lost = PoseStream(*motion(range(4), 1), "/mocap", "base", frames=frames)
        lost.position[2] = lost.quaternion[2] = np.nan
        streams = [replace(streams[0], body="hand"), lost]
    elif "Point" in message_type:
        streams = [replace(streams[0], quaternion=None)]
    topics = {"/mocap": Topic(message_type, 0)}
    write = write_bag if message_type in (POSE, POINT_STAMPED) else write_channels
    write(tmp_path / "run", Recording("", "bag", streams=streams, topics=topics))
    assert [each[2].__msgtype__ for each in by_rosbags(tmp_path / "run")] == [message_type] * 4
    for found, written in zip(read_bag(tmp_path / "run").streams, streams, strict=True):
        assert_same(found, written, ["stamps_ns", "position", "quaternion", "frames", "body"])


def test_repeated_and_backward_stamps_keep_their_order(tmp_path):
    steps = [5, 5, 6, 2, 3, 6, 7]
    edges = [Transforms("w", name, *motion(steps[skip:])) for skip, name in enumerate("ab")]
    written = Recording("", "bag", edges, [PoseStream(*motion(steps), "/mocap")])
    write_bag(tmp_path / "run", written)
    found = read_bag(tmp_path / "run")
    for each in edges:
        assert_same(edge(found, each.child), each)
    assert_same(found.streams[0], written.streams[0])


def test_an_empty_recording_makes_an_empty_bag(tmp_path):
    write_bag(tmp_path / "run", Recording("", "bag"))
    found = read_bag(tmp_path / "run")
    assert (found.topics, found.incomplete) == ({}, False)


def test_what_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(InputError, match="exists already"):
        write_bag(tmp_path, robot())
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError):
        write_bag(tmp_path / "file" / "run", robot())
