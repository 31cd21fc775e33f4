"""The batch decoder against rosbags, which makes and serializes the messages one by one."""

import subprocess
import sys
import tracemalloc
from collections import defaultdict
from contextlib import suppress
from dataclasses import astuple

import numpy as np
import pytest
from formats import bag_samples as samples
from formats.bag_samples import JOINTS, NAMED, POSE, STRING, TF, serialize
from numpy.testing import assert_array_equal

from nino_pose_verify.data.pose_types import POSE_TYPES
from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.data.recording_log import StreamLog
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.messages.decode import (
    decode_joints,
    decode_poses,
    decode_string,
    decode_transforms,
)

wires = pytest.mark.parametrize("wire", ["little", "big", "mixed", "ros1"])


def random_batch(message_type, wire, count=150):
    rng = np.random.default_rng(1)
    messages = [samples.random_message(rng, message_type, wire == "ros1") for _ in range(count)]
    orders = rng.choice(["little", "big"], count) if wire == "mixed" else [wire] * count
    return messages, list(map(serialize, messages, orders))


def stamp(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def numbers(message):
    """Return the floats in a pose, a transform or a point, in the order of its definition."""
    fields = astuple(message) if not isinstance(message, tuple) else message
    parts = [numbers(each) if isinstance(each, tuple) else [each] for each in fields]
    return [value for part in parts for value in part if isinstance(value, float)]


def values(stream):
    return np.hstack([each for each in (stream.position, stream.quaternion) if each is not None])


def decode(message_type, raw, ros1=False):
    if message_type == TF:
        return decode_transforms(raw, False, ros1=ros1)
    if message_type == JOINTS:
        return decode_joints(raw, ros1=ros1)
    if message_type == STRING:
        return [decode_string(each, ros1=ros1) for each in raw]
    return decode_poses(message_type, "/topic", raw, ros1=ros1)


@wires
def test_transforms_agree_with_rosbags(wire):
    messages, raw = random_batch(TF, wire, 400)
    expected = defaultdict(list)
    for each in (each for message in messages for each in message.transforms):
        expected[each.header.frame_id, each.child_frame_id].append(each)
    edges = decode(TF, raw, wire == "ros1")
    assert [(edge.parent, edge.child) for edge in edges] == list(expected)
    for edge, transforms in zip(edges, expected.values(), strict=True):
        assert edge.stamps_ns.tolist() == list(map(stamp, transforms))
        assert values(edge).tolist() == [numbers(each.transform) for each in transforms]


@wires
@pytest.mark.parametrize("message_type", [t for t in POSE_TYPES if t not in samples.BODY_TYPES])
def test_single_poses_agree_with_rosbags(message_type, wire):
    messages, raw = random_batch(message_type, wire, 60)
    [stream] = decode(message_type, raw, wire == "ros1")
    assert (stream.topic, stream.body) == ("/topic", "")
    assert stream.stamps_ns.tolist() == list(map(stamp, messages))
    assert stream.frames.tolist() == [message.header.frame_id for message in messages]
    width = 3 if "Point" in message_type else 7
    assert values(stream).tolist() == [numbers(message)[:width] for message in messages]


@wires
@pytest.mark.parametrize("message_type", samples.BODY_TYPES)
def test_named_bodies_agree_with_rosbags(message_type, wire):
    messages, raw = random_batch(message_type, wire)
    expected = defaultdict(lambda: np.full((len(messages), 7), np.nan))
    for row, message in enumerate(messages):
        for body in reversed(getattr(message, "rigidbodies", getattr(message, "poses", [message]))):
            expected[getattr(body, "name", getattr(body, "rigid_body_name", ""))][row] = numbers(
                body.pose
            )
    streams = decode(message_type, raw, wire == "ros1")
    assert sorted(stream.body for stream in streams) == sorted(expected)
    for stream in streams:
        assert stream.stamps_ns.tolist() == list(map(stamp, messages))
        assert stream.frames.tolist() == [message.header.frame_id for message in messages]
        assert_array_equal(values(stream), expected[stream.body])


@wires
def test_joints_agree_with_rosbags(wire):
    messages, raw = random_batch(JOINTS, wire, 300)
    whole = decode_joints(raw, ros1=wire == "ros1")
    halves = JointStream.concatenate(
        [decode_joints(half, ros1=wire == "ros1") for half in (raw[:3], raw[3:])]
    )
    for joints in (whole, halves):
        assert joints.stamps_ns.tolist() == list(map(stamp, messages))
        for message, row in zip(messages, joints.positions, strict=True):
            given = len(message.name) == len(message.position)
            expected = dict(zip(message.name, message.position, strict=True)) if given else {}
            assert_array_equal(row, [expected.get(name, np.nan) for name in joints.names])


@pytest.mark.parametrize("wire", ["little", "big", "ros1"])
def test_strings_agree_with_rosbags(wire):
    messages, raw = random_batch(STRING, wire, 30)
    assert decode(STRING, raw, wire == "ros1") == [message.data for message in messages]


def test_names_of_equal_length_are_told_apart_across_batches():
    hand, head = (serialize(samples.tf_message(1, ("base", name))) for name in ("hand", "head"))
    assert len(hand) == len(head)
    for raw, name in ((hand, "hand"), (head, "head"), (hand, "hand")):
        assert [edge.child for edge in decode_transforms([raw], False)] == [name]


def test_padding_may_hold_anything():
    clean = serialize(samples.pose_message(5, x=2.0))
    end_of_frame = clean.index(b"mocap") + 6
    dirty = clean[:end_of_frame] + b"\xaa" * (len(clean) - 56 - end_of_frame) + clean[-56:]
    assert dirty != clean
    [stream] = decode(POSE, [clean, dirty, dirty + b"\xbb" * 12])
    assert stream.position[:, 0].tolist() == [2.0] * 3


def test_the_last_static_parent_comes_last():
    raw = [serialize(samples.tf_message(0, (parent, "tool"))) for parent in "aba"]
    edges = decode_transforms(raw, True)
    assert [(edge.parent, edge.static) for edge in edges] == [("b", True), ("a", True)]


def test_values_stay_raw():
    message = samples.make(POSE, samples.header(-1_500_000_000, ""), samples.pose(np.inf, w=0.0))
    [stream] = decode(POSE, [serialize(message)])
    assert stream.stamps_ns.tolist() == [-1_500_000_000]
    assert values(stream).tolist() == [[np.inf, 0, 0, 0, 0, 0, 0]]


def test_a_body_is_lost_in_the_batches_that_never_name_it():
    log = StreamLog()
    for stamp, names in ((7, []), (8, ["hand"]), (9, [])):
        message = samples.named_poses(stamp, **{name: samples.pose(1.0) for name in names})
        log.add(decode_poses(NAMED, "/poses", [serialize(message)]))
    stream = log.streams[-1]
    assert (stream.body, stream.stamps_ns.tolist()) == ("hand", [7, 8, 9])
    assert np.isnan(values(stream)).all(axis=1).tolist() == [True, False, True]


@pytest.mark.parametrize("message_type", [TF, JOINTS, *POSE_TYPES])
def test_no_messages_give_nothing(message_type):
    assert len(decode(message_type, [])) == 0


@pytest.mark.parametrize("message_type", [TF, JOINTS, STRING, *POSE_TYPES])
def test_a_message_that_is_cut_or_too_long_is_refused(message_type):
    whole = max(random_batch(message_type, "little", 10)[1], key=len)
    for bad in (*(whole[:size] for size in range(0, len(whole), 3)), whole + bytes(32)):
        with pytest.raises(InputError, match="cannot be decoded"):
            decode(message_type, [whole, bad])


def test_a_type_without_a_pose_is_refused():
    with pytest.raises(InputError, match=r"/chat is a std_msgs/msg/String.*PoseStamped"):
        decode_poses(STRING, "/chat", [])


def test_endless_new_names_are_refused():
    bodies = {f"b{i}": samples.pose(0.0) for i in range(501)}
    with pytest.raises(InputError, match="more than 500 bodies"):
        decode(NAMED, [serialize(samples.named_poses(0, **bodies))])
    joints = {f"j{i}": 0.0 for i in range(1001)}
    with pytest.raises(InputError, match="more than 1000 joints"):
        decode(JOINTS, [serialize(samples.joint_message(0, **joints))])


def test_endless_new_layouts_take_bounded_memory():
    template = serialize(samples.tf_message(0, ("w", "00000" + "x" * 2000)))
    tracemalloc.start()
    for i in range(1500):
        decode(TF, [template.replace(b"00000", b"%05d" % i)])
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 5e6  # All 1500 layouts would take 10 MB.


@pytest.mark.parametrize("wire", ["mixed", "ros1"])
@pytest.mark.parametrize("message_type", [TF, JOINTS, STRING, *POSE_TYPES])
def test_fuzzed_messages_are_decoded_or_refused(message_type, wire):
    rng = np.random.default_rng(2)
    raw = random_batch(message_type, wire, 20)[1]
    accepted = 0
    for trial in range(300):
        good = raw[trial % len(raw)]
        with suppress(InputError):
            decode(message_type, [good, samples.mutated(rng, good), good], wire == "ros1")
            accepted += 1
    assert 0 < accepted < 300


def test_the_decoder_needs_no_bag_library():
    code = "import sys, nino_pose_verify.formats.messages.decode; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in loaded
    assert not {"rosbags", "mcap", "rclpy", "zstandard"} & set(loaded)
