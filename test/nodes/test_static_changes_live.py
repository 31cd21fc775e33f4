"""The nodes follow a static transform that is sent anew, as verify does on the bag."""

import corrected_arm as arm
import numpy as np
import pytest
from nodes.node_runs import (
    columns,
    folder_of,
    result_in,
    rows_of,
    start_both,
    start_sampler,
    start_verifier,
    stop_quietly,
)
from ros_support import Driver, need_ros
from scenarios import bag, ns, static
from static_runs import CHANGE_S, LONG, SHORT, WRIST, T, seen, sent, stepped, with_tool

need_ros()
from std_msgs.msg import String  # noqa: E402
from tf2_msgs.msg import TFMessage  # noqa: E402

from nino_pose_verify.nodes.topics.subscriptions import LATCHED  # noqa: E402


@pytest.mark.parametrize("backend", ["builtin", "tf2_ros"])
def test_a_change_of_tool_without_a_stamp_holds_from_the_next_pose(ros, backend):
    need_ros(*[backend] * (backend == "tf2_ros"))
    sampler, verifier = start_both(ros, mocap_topic="/mocap", tf_backend=backend)
    latched = ros.node.create_publisher(TFMessage, "/tf_static", LATCHED)
    ros.wait_for(lambda: latched.get_subscription_count() == 2, "the listeners")
    poses = with_tool(stepped(SHORT, LONG))
    driver = Driver(ros, bag([WRIST], seen(poses)), {"/tf": 2, "/mocap": 1}, speed=0)
    for tool, until_s in ((SHORT, CHANGE_S), (LONG, 10)):
        latched.publish(sent(0, "wrist", "hand", tool)[3])
        latched.wait_for_all_acked()
        driver.publish_until(ns(until_s))
    ros.wait_for(lambda: "50.0 mm" in sampler.output, "the sampler's warning")
    stop_quietly(sampler, verifier)

    folder = folder_of(ros, "pose_verifier")
    reported = columns(rows_of(folder / "errors.csv"), *(f"reported_{axis}_m" for axis in "xyz"))
    np.testing.assert_allclose(reported, poses[0], atol=1e-8)
    result = result_in(folder)
    assert result["verdict"] == "pass"
    assert [note for note in result["notes"] if "50.0 mm" in note and " 3.0 s" in note]


def test_a_second_model_ends_the_calculated_poses_also_if_the_first_comes_again(ros):
    given = {"mocap_topic": "/mocap", "judged_pose": "calculated"}
    nodes = start_sampler(ros, **given), start_verifier(ros, **given)
    description = ros.node.create_publisher(String, "/robot_description", LATCHED)
    description.publish(String(data=arm.URDF))
    ros.status("pose_verifier: tf", saying="no joint feedback")
    ros.status("pose_sampler: tf", saying="no joint feedback")
    recording = bag(
        [static("world", "base")], seen(arm.hand(arm.feedback(T))), joints=arm.joint_states(T)
    )
    driver = Driver(ros, recording, {"/joint_states": 2, "/mocap": 1}, speed=0)
    driver.publish_until(ns(CHANGE_S))
    ros.status("pose_verifier: verdict", saying="PASS")
    for urdf in (arm.OLD_URDF, arm.URDF):
        description.publish(String(data=urdf))
    ros.status("pose_verifier: tf", saying="/robot_description was sent anew")
    driver.publish_until(ns(10))
    ros.status("pose_sampler: tf", saying="/robot_description was sent anew")
    stop_quietly(*nodes)
    result = result_in(folder_of(ros, "pose_verifier"))
    assert result["verdict"] == "inconclusive"
    assert 0 < result["samples"]["compared"] <= np.sum(T < CHANGE_S)
