"""What is sent only once is kept, whenever it comes and whatever comes with it."""

from dataclasses import replace

import corrected_arm as arm
import numpy as np
import pytest
from formats.bag_samples import NAMED, joint_message, named_poses, pose, serialize, tf_message
from nodes.node_runs import folder_of, result_in, start_both, stop_quietly
from ros_support import ERROR, PATIENCE_S, STALE, Driver, need_ros
from scenarios import SETTINGS, bag, edge, mocap, mocap_times, robot_times, wander

from nino_pose_verify.data.recording import Topic
from nino_pose_verify.formats.bags.writer import channels_of
from nino_pose_verify.geometry import tf_tree
from nino_pose_verify.pipeline.pipeline import Pipeline

need_ros()
from geometry_msgs.msg import PoseStamped  # noqa: E402

from nino_pose_verify.nodes.topics.publishers import Playout  # noqa: E402
from nino_pose_verify.nodes.topics.subscriptions import RELIABLE, message_class  # noqa: E402
from nino_pose_verify.nodes.verifier.inputs import VerifierInputs  # noqa: E402

JUNK = b"\x00\x01\x00\x00junk"
#: An offset in the gripper's frame needs an orientation, which no sample shows before the first.
TOOL = {"tool_in_gripper": (0.1, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)}


def sound_arm(duration_s):
    recording = arm.recording(robot_times(duration_s, 50))
    seen = mocap(lambda t: arm.hand(arm.feedback(t)), mocap_times(duration_s), 0.0001)
    return replace(recording, streams=[seen], robot_description=arm.URDF)


def test_a_driver_may_start_after_the_nodes_and_begin_to_move_later_still(ros):
    nodes = start_both(ros, mocap_topic="/mocap", **TOOL)
    driver = Driver(ros, sound_arm(6), {"/tf": 2, "/joint_states": 2, "/mocap": 1}, speed=0)
    for _ in range(2):
        ros.status("pose_verifier: tf", STALE)
    driver.speed = 2
    driver.finish()
    stop_quietly(*nodes)
    assert not [status for status in ros.diagnostics if status.level == ERROR]
    result = result_in(folder_of(ros, "pose_verifier"))
    assert result["verdict"] == "pass"
    assert {each["name"]: each["outcome"] for each in result["checks"]}["calculated_pose"] == "pass"


def crowd(count, start=0):
    return {f"n{number}": 0.0 for number in range(start, start + count)}


BAD = {
    "a sample": ("/pose_sampler/pose_all", [JUNK]),
    "static tf": ("/tf_static", [JUNK]),
    "tf": ("/tf", [JUNK]),
    "too many joints": ("/joint_states", [serialize(joint_message(1, **crowd(1001)))]),
    "too many joints in all": (
        "/joint_commands",
        [serialize(joint_message(1, **crowd(600, start))) for start in (0, 600)],
    ),
    "too many bodies": ("/base", [serialize(named_poses(1, **dict.fromkeys(crowd(501), pose(1))))]),
    "too many frames": ("/tf", [serialize(tf_message(0, *(("a", n) for n in crowd(9))))]),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_message_costs_nothing_that_comes_in_the_same_tick(ros, monkeypatch, name):
    need_ros(NAMED.partition("/")[0])
    monkeypatch.setattr(tf_tree, "MAX_FRAMES", 8)
    topics = {"mocap_topic": "/mocap", "mocap_base_topic": "/base"}
    settings = SETTINGS.replace(joint_commands_topic="/joint_commands", **topics, **TOOL)
    inputs = VerifierInputs(ros.node, settings)
    recording = sound_arm(1)
    recording = replace(recording, joint_commands=recording.joints[:0])
    playout = Playout(ros.node)
    playout.announce(each for each in channels_of(recording) if not each.latched)
    publishers = playout.publishers
    for topic, kind in (("/pose_sampler/pose_all", PoseStamped), ("/base", message_class(NAMED))):
        publishers[topic] = ros.node.create_publisher(kind, topic, RELIABLE)

    def is_heard():
        inputs.poll(inputs.pipeline.add)
        return all(each.get_subscription_count() for each in publishers.values())

    ros.wait_for(is_heard, "the subscriptions")
    playout.announce(each for each in channels_of(recording) if each.latched)
    ros.wait_for(lambda: all(each.get_subscription_count() for each in publishers.values()))
    playout.enqueue(channels_of(recording))
    playout.publish_until(2**62)
    topic, messages = BAD[name]
    for message in messages:
        publishers[topic].publish(message)
    playout.flush(PATIENCE_S)
    inputs.poll(inputs.pipeline.add)

    robot, troubles = inputs.pipeline.robot, (inputs.robot_trouble(), inputs.mocap_trouble())
    assert [each.level for each in troubles].count(ERROR) == 1
    assert robot.tree.lineage("hand") == ["hand", "base", "world"]
    assert len(robot.tree.edges["hand"].stamps_ns) == len(robot.feedback.stamps_ns) == 50
    assert len(inputs.pipeline.mocap.offered[0]) == len(recording.streams[0])


def live_pipeline(**changes):
    errors = []
    settings = SETTINGS.replace(**changes)
    return Pipeline(settings, live=True, on_error=lambda _, error: errors.append(error)), errors


def test_a_topic_with_ever_new_bodies_costs_no_other_its_frames():
    pipeline, errors = live_pipeline()
    seen = mocap(wander, [0.0, 0.1])
    for start in (0, 300):
        bodies = [replace(seen, topic="/crowd", body=name) for name in crowd(300, start)]
        pipeline.add(replace(bag([], *bodies, seen), topics={"/crowd": Topic(NAMED, 2)}))
    assert len(errors) == 1
    assert len(pipeline.mocap.frames_of(seen)) == 4


def test_frames_beyond_the_limit_cost_mocap_on_tf_nothing(monkeypatch):
    monkeypatch.setattr(tf_tree, "MAX_FRAMES", 3)
    pipeline, errors = live_pipeline(mocap_frame="markers")
    t = robot_times(1)
    edges = [edge(wander, t), edge(wander, t, child="markers")]
    pipeline.add(bag([*edges, *(edge(wander, t, child=name) for name in crowd(3))]))
    assert len(errors) == 1
    np.testing.assert_array_equal(pipeline.mocap.offered[0].stamps_ns, edges[1].stamps_ns)
    assert len(pipeline.robot.passes[0]) == len(t)
