"""Runs in which static transforms are sent anew, as timed messages, with the truth by hand."""

from dataclasses import dataclass, field, replace

import corrected_arm as arm
import numpy as np
from formats.bag_samples import STRING, TF, store
from rosbags.rosbag2 import StoragePlugin, Writer
from scenarios import EPOCH_NS, bag, edge, mocap, ns, static, wander
from scipy.spatial.transform import Rotation

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.formats.bags.writer import channels_of
from nino_pose_verify.formats.messages.encode import encode_static, encode_string

T = np.arange(150) / 25
#: Between two samples.
CHANGE_S = 3.02
SHORT, LONG = (0, 0, 0.05), (0, 0, 0.1)
#: Mocap without any is taken for a copy of the robot's reports.
NOISE_M = 2e-5
#: The recorder's clock has nothing to do with the stamps.
RECORDER_NS = 12345 * 10**9 - EPOCH_NS


def moving(recording, later_s=0.0):
    """Return each message as its time of arrival, topic, type and bytes."""
    return [
        (time_ns + round(1e9 * later_s) + RECORDER_NS, topic, kind, data)
        for topic, kind, series, _ in channels_of(recording)
        for time_ns, data in zip(series.times_ns.tolist(), series.messages, strict=True)
    ]


def sent(at_s, parent, child, position=(0, 0, 0), stamp_ns=0):
    value = replace(static(parent, child, position), stamps_ns=np.array([stamp_ns]))
    return int(ns(at_s)) + RECORDER_NS, "/tf_static", TF, next(encode_static([value]).messages)


def described(at_s, urdf):
    data = next(encode_string(urdf).messages)
    return int(ns(at_s)) + RECORDER_NS, "/robot_description", STRING, data


def write(path, messages, storage="mcap"):
    """Write the messages in the order given."""
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        kinds = {topic: kind for _, topic, kind, _ in messages}
        topics = {t: writer.add_connection(t, kind, typestore=store()) for t, kind in kinds.items()}
        for time_ns, topic, _, data in messages:
            writer.write(topics[topic], time_ns, data)
    return path


def stepped(before, after, t=T, at_s=CHANGE_S):
    return np.where((t < at_s)[:, None], before, after)


def with_tool(tools, motion=wander):
    position, quaternion = motion(T)
    return position + Rotation.from_quat(quaternion).apply(np.array(tools, float)), quaternion


def other_wrist(t):
    return wander(t + 1)


@dataclass
class Run:
    """``reported`` is the gripper's position at each of T, in each pass. Mocap sees the same."""

    messages: list
    reported: np.ndarray
    changes: int = 1
    settings: dict = field(default_factory=dict)


def seen(poses):
    return mocap(lambda _: poses, T, noise_m=NOISE_M)


WRIST = edge(wander, T, child="wrist")


def tool_change(stamp_ns=0, first_ns=0, at_s=CHANGE_S, more=(), changes=1):
    poses = with_tool(stepped(SHORT, LONG))
    statics = [
        sent(0.5, "wrist", "hand", SHORT, first_ns),
        sent(at_s, "wrist", "hand", LONG, stamp_ns),
    ]
    return Run([*statics, *more, *moving(bag([WRIST], seen(poses)))], poses[0], changes)


def two_publishers():
    poses = with_tool(LONG)
    pairs = [
        sent(at_s, "wrist", "hand", tool, int(ns(stamp_s)))
        for at_s in (-0.1, 2.02, 4.02)
        for tool, stamp_s in ((SHORT, -10), (LONG, -20))
    ]
    return Run([*pairs, *moving(bag([WRIST], seen(poses)))], poses[0])


def another_parent(always=False):
    """Unless ``always``, each wrist is published only while it has the tool."""
    first, second = with_tool(SHORT), with_tool(LONG, other_wrist)
    poses = [stepped(a, b) for a, b in zip(first, second, strict=True)]
    edges = [
        WRIST[(T < CHANGE_S) | always],
        edge(other_wrist, T[(T > CHANGE_S) | always], child="other"),
    ]
    statics = [sent(-1, "wrist", "hand", SHORT), sent(CHANGE_S, "other", "hand", LONG)]
    statics.append(sent(5.02, "other", "hand", SHORT))
    poses[0] = stepped(poses[0], with_tool(SHORT, other_wrist)[0], at_s=5.02)
    return Run([*statics, *moving(bag(edges, seen(poses)))], poses[0], 2)


def base_moves():
    return [sent(-1, "world", "base", SHORT), sent(CHANGE_S, "world", "base", LONG)]


def under_a_pose_topic():
    position, quaternion = wander(T)
    poses = position + stepped(SHORT, LONG), quaternion
    reported = PoseStream(ns(T), position, quaternion, "/pose", frames=np.full(len(T), "base"))
    messages = [*base_moves(), *moving(bag([], reported, seen(poses)))]
    return Run(messages, poses[0], settings={"pose_topic": "/pose"})


def under_the_model():
    position, quaternion = arm.hand(arm.feedback(T))
    poses = position + stepped(SHORT, LONG), quaternion
    recording = bag([], seen(poses), joints=arm.joint_states(T))
    messages = [described(-1, arm.URDF), *base_moves(), *moving(recording)]
    return Run(messages, poses[0], settings={"judged_pose": "calculated"})


def under_mocap_on_another_clock():
    position, quaternion = wander(T)
    body = edge(lambda _: (position - stepped(SHORT, LONG), quaternion), T + 40, "base", "markers")
    messages = [*base_moves(), *moving(bag([edge(wander, T)])), *moving(bag([body]), -40)]
    settings = {"mocap_frame": "markers", "mocap_topic": "", "mocap_clock_offset_s": 40}
    return Run(messages, position, settings=settings)


def mocap_changes_parent():
    position, quaternion = wander(T)
    body = edge(lambda _: (position - stepped(SHORT, LONG), quaternion), T, "base", "markers")
    statics = [sent(-1, "world", "base", SHORT), sent(-1, "world", "desk")]
    statics.append(sent(CHANGE_S, "desk", "base", LONG))
    messages = [*statics, *moving(bag([edge(wander, T), body]))]
    return Run(messages, position, settings={"mocap_frame": "markers", "mocap_topic": ""})


def loops(*tools_and_statics):
    messages, reported = [], []
    for number, (tools, statics) in enumerate(tools_and_statics):
        poses = with_tool(tools)
        messages += [sent(7 * number + at_s, "wrist", "hand", tool) for at_s, tool in statics]
        messages += moving(bag([WRIST], seen(poses)), 7 * number)
        reported.append(poses[0])
    return Run(messages, np.vstack(reported), sum(len(s) for _, s in tools_and_statics) - 1)


CHANGING = stepped(SHORT, LONG), [(-0.5, SHORT), (CHANGE_S, LONG)]
RUNS = {
    "a stamp of zero": tool_change,
    "the first one's stamp": lambda: tool_change(int(ns(2.5)), int(ns(2.5))),
    "a stale stamp": lambda: tool_change(int(ns(1)), int(ns(-5))),
    "a stamp of another clock": lambda: tool_change(int(ns(1e6)), int(ns(-5))),
    "a fresh stamp that comes early": lambda: tool_change(int(ns(CHANGE_S)), at_s=2.7),
    "repeats": lambda: tool_change(
        more=[
            sent(at_s, "wrist", "hand", SHORT if at_s < CHANGE_S else LONG, int(ns(at_s)))
            for at_s in np.arange(0.61, 6, 0.5)
        ]
    ),
    "a change off the chain, and one to NaN": lambda: tool_change(
        more=[
            *(sent(at_s, "world", "desk", (at_s, 0, 0)) for at_s in range(5)),
            sent(1, "wrist", "hand", (np.nan, 0, 0)),
        ]
    ),
    "two publishers, repeated in each part": two_publishers,
    "another parent": lambda: another_parent(always=True),
    "another parent, as one edge ends and another begins": another_parent,
    "another parent of mocap's": mocap_changes_parent,
    "under a pose topic": under_a_pose_topic,
    "under the model": under_the_model,
    "under mocap on another clock": under_mocap_on_another_clock,
    "a bag that loops": lambda: loops(CHANGING, CHANGING),
    "a clock that is reset after the change": lambda: loops(CHANGING, (LONG, [])),
    "a change in the second pass": lambda: loops(
        (SHORT, [(0, SHORT)]), (CHANGING[0], CHANGING[1][1:])
    ),
}
