from pathlib import Path

import pytest
import yaml

from nino_pose_verify.data.recording import Topic
from nino_pose_verify.errors import InputError
from nino_pose_verify.nodes.launching.playback import Playback, find_bag, saved_settings
from nino_pose_verify.settings import Settings

TF, POSE = Topic("tf2_msgs/msg/TFMessage", 9), Topic("geometry_msgs/msg/PoseStamped", 9)
JOINTS = Topic("sensor_msgs/msg/JointState", 9)
LAB_BAG = {
    "/tf": TF,
    "/tf_static": TF,
    "/robot_description": Topic("std_msgs/msg/String", 1),
    "/joint_states": JOINTS,
    "/joint_commands": JOINTS,
    "/mocap/hand": POSE,
    "/pose_sampler/pose": POSE,
    "/cmd_vel": Topic("geometry_msgs/msg/Twist", 9),
    "/arm/joint_trajectory": Topic("trajectory_msgs/msg/JointTrajectory", 1),
}


def words_after(command, flag):
    rest = command[command.index(flag) + 1 :]
    return set(rest[: next((i for i, word in enumerate(rest) if word.startswith("-")), None)])


def test_only_what_verification_reads_is_played_and_no_command_under_its_own_name():
    playback = Playback.of(LAB_BAG, [Settings()])
    command = playback.command(Path("/bag"), Path("qos.yaml"))
    unread = {"/cmd_vel", "/arm/joint_trajectory", "/pose_sampler/pose"}
    assert words_after(command, "--topics") == set(LAB_BAG) - unread
    assert words_after(command, "--remap") == {"/joint_commands:=/replay/joint_commands"}
    assert {"--clock", "--start-paused"} <= set(command)
    assert playback.grippers[0].mocap_topic == "/mocap/hand"
    assert "pose_verifier /mocap/hand" in playback.listeners


def test_tf_in_a_namespace_is_played_where_the_nodes_listen():
    topics = {"/nino/tf": TF, "/nino/tf_static": TF, "/goal": POSE}
    playback = Playback.of(topics, [Settings(mocap_frame="hand")])
    assert playback.names == {"/nino/tf": "/tf", "/nino/tf_static": "/tf_static"}
    qos = yaml.safe_load(playback.qos())
    assert qos["/nino/tf_static"]["durability"] == "transient_local"
    assert qos["/nino/tf"]["reliability"] == "reliable"


def test_two_grippers_share_one_replay():
    grippers = [Settings(namespace=name, mocap_topic=f"/{name}_body") for name in ("left", "right")]
    playback = Playback.of({**LAB_BAG, "/left_body": POSE, "/right_body": POSE}, grippers)
    assert playback.remappings == {"/joint_commands": playback.names["/joint_commands"]}
    assert playback.names["/joint_commands"].startswith("/replay/")
    heard = {"left/pose_verifier /left_body", "right/pose_verifier /right/pose_sampler/pose"}
    assert heard <= set(playback.listeners)


def test_a_named_tf_topic_keeps_its_name():
    topics = {"/a/tf": TF, "/b/tf": TF, "/b/tf_static": TF}
    playback = Playback.of(topics, [Settings(mocap_frame="hand", tf_topic="/b/tf")])
    assert playback.names == {"/b/tf": "/b/tf", "/b/tf_static": "/b/tf_static"}
    assert yaml.safe_load(playback.qos())["/b/tf_static"]["durability"] == "transient_local"


@pytest.mark.parametrize(
    ("topics", "values", "message"),
    [
        ({"/tf": TF}, {}, "has no mocap topic"),
        ({**LAB_BAG, "/goal": POSE}, {}, "2 topics with poses: '/goal'"),
        (LAB_BAG, {"mocap_topic": "/mocap/hnad"}, "did you mean '/mocap/hand'"),
        (LAB_BAG, {"mocap_topic": "/cmd_vel"}, "no poses on '/cmd_vel'"),
        ({"/mocap/hand": POSE}, {}, "no tf and no joint states"),
        ({"/joint_states": JOINTS}, {"mocap_frame": "hand"}, "no tf"),
        ({"/tf": TF, "/a b": POSE}, {}, "no valid topic name"),
    ],
)
def test_a_bag_that_cannot_be_verified_is_refused(topics, values, message):
    with pytest.raises(InputError, match=message):
        Playback.of(topics, [Settings(**values)])


def test_the_bag_and_its_settings_are_found_however_it_is_named(tmp_path):
    bag, settings = tmp_path / "bag", tmp_path / "settings.yaml"
    bag.mkdir()
    (bag / "metadata.yaml").write_text("rosbag2_bagfile_information: {}")
    (bag / "bag_0.mcap").write_bytes(b"\x89MCAP0\r\n")
    assert saved_settings(bag) is None
    settings.touch()
    for named in (tmp_path, bag, bag / "metadata.yaml"):
        assert find_bag(str(named)) == bag
    assert saved_settings(bag) == saved_settings(find_bag(str(bag / "bag_0.mcap"))) == settings
    for named, message in [("", "bag:=PATH"), (bag / "x", "no file"), (settings, "is no bag")]:
        with pytest.raises(InputError, match=message):
            find_bag(str(named))
