"""Finding and reading mocap over DDS, with the verifier's inputs on the test's own node."""

from dataclasses import replace

import numpy as np
import pytest
from formats.bag_samples import NAMED
from ros_support import ERROR, PATIENCE_S, Driver, need_ros
from scenarios import EPOCH_NS, SETTINGS, bag, mocap, robot_times, wander

from nino_pose_verify.data.pose_types import POSE_STAMPED, POSE_TYPES
from nino_pose_verify.data.recording import Topic
from nino_pose_verify.formats.messages.decode import decode_string

need_ros()
from rclpy.duration import Duration  # noqa: E402
from std_msgs.msg import String  # noqa: E402

from nino_pose_verify.nodes.topics.subscriptions import BEST_EFFORT, RELIABLE, PolledSubscription  # noqa: E402
from nino_pose_verify.nodes.verifier.inputs import VerifierInputs  # noqa: E402

T = robot_times(70, 20)


def body(name="hand", topic="/mocap", **options):
    return replace(mocap(wander, T, topic=topic, **options), body=name)


def publish(ros, kind, *streams):
    need_ros(kind.partition("/")[0])
    topics = {stream.topic: Topic(kind, 1) for stream in streams}
    return Driver(ros, replace(bag([], *streams), topics=topics), {}, mocap_qos=BEST_EFFORT)


def tick(inputs):
    inputs.poll(inputs.pipeline.add)
    inputs.pipeline.advance()


def gather(ros, feed, count=5, base=False):
    def frames():
        tick(feed)
        log = feed.pipeline.mocap.passes[base][-1]
        return len(log) >= count and log.rows

    return ros.wait_for(frames, "mocap frames")


def refusal(ros, feed):
    def said():
        tick(feed)
        assert not feed.pipeline.mocap.chosen
        return feed.mocap_trouble().level == ERROR and feed.mocap_trouble().message

    return ros.wait_for(said, "a refusal")


@pytest.mark.parametrize("kind", POSE_TYPES)
def test_the_type_of_a_late_best_effort_topic_is_found(ros, kind):
    feed = VerifierInputs(ros.node, SETTINGS.replace(mocap_topic="mocap", mocap_body="hand"))
    tick(feed)
    assert feed.mocap_trouble().message == "no mocap: /mocap has no publisher"
    publish(ros, kind, body())
    got = gather(ros, feed)
    position, quaternion = wander((got.stamps_ns - EPOCH_NS) / 1e9)
    np.testing.assert_allclose(got.position, position, atol=1e-9)
    if kind.endswith("PointStamped"):
        assert got.quaternion is None
    else:
        np.testing.assert_allclose(got.quaternion, quaternion, atol=1e-9)


def test_the_only_candidate_is_used_and_said_and_the_samplers_topic_is_none(ros):
    publish(ros, POSE_STAMPED, body(""), body("", "/pose_sampler/pose"))
    feed = VerifierInputs(ros.node, SETTINGS)
    assert gather(ros, feed).topic == "/mocap"
    assert feed.pipeline.notes == (
        "The measured pose is taken from the topic '/mocap', the only candidate.",
    )


def test_several_candidates_are_listed(ros):
    publish(ros, POSE_STAMPED, body("", "/a"), body("", "/b"))
    assert "'/a', '/b'. Set mocap_topic" in refusal(ros, VerifierInputs(ros.node, SETTINGS))


def test_several_bodies_are_listed(ros):
    publish(ros, NAMED, body("hand"), body("wand"))
    feed = VerifierInputs(ros.node, SETTINGS.replace(mocap_topic="/mocap"))
    assert "'hand', 'wand'. Set mocap_body" in refusal(ros, feed)


def test_a_calibration_for_another_body_is_refused(ros):
    publish(ros, NAMED, body("hand"))
    settings = SETTINGS.replace(mocap_topic="/mocap", calibrated_for=["mocap_body=wand"])
    assert "made for mocap_body 'wand'" in refusal(ros, VerifierInputs(ros.node, settings))


def test_a_topic_without_poses_is_refused(ros):
    ros.node.create_publisher(String, "/mocap", 1)
    feed = VerifierInputs(ros.node, SETTINGS.replace(mocap_topic="/mocap"))
    assert "is a std_msgs/msg/String" in refusal(ros, feed)


def test_a_body_without_orientation_is_a_point_and_one_left_out_is_lost(ros):
    def blink(t, position, _):
        position[1::2] = np.nan

    point = replace(body("tip", spoil=blink), quaternion=None)
    publish(ros, NAMED, point, body("waist"))
    feed = VerifierInputs(ros.node, SETTINGS.replace(mocap_topic="/mocap", mocap_base_body="waist"))
    got = gather(ros, feed, 30)
    assert (got.body, got.quaternion) == ("tip", None)
    odd = np.round((got.stamps_ns - EPOCH_NS) / 5e7) % 2 == 1
    assert np.isnan(got.position[:, 0]).tolist() == odd.tolist()
    assert gather(ros, feed, base=True).body == "waist"


def test_the_base_may_have_its_own_topic(ros):
    publish(ros, POSE_STAMPED, body("", "/hand"), body("", "/waist"))
    feed = VerifierInputs(ros.node, SETTINGS.replace(mocap_base_topic="/waist"))
    assert (gather(ros, feed).topic, gather(ros, feed, base=True).topic) == ("/hand", "/waist")


def test_seconds_of_messages_wait_for_a_node_that_gets_no_time_to_run(ros):
    polled = PolledSubscription(ros.node, "/burst", "std_msgs/msg/String", RELIABLE)
    publisher = ros.node.create_publisher(String, "/burst", RELIABLE)
    ros.wait_for(publisher.get_subscription_count, "the subscription")
    for number in range(3000):
        publisher.publish(String(data=str(number)))
    assert publisher.wait_for_all_acked(Duration(seconds=PATIENCE_S))
    assert [int(decode_string(message)) for message in polled.take()] == list(range(3000))
