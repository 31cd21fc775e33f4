from dataclasses import replace

import pytest
from scenarios import bag, edge, judge, mocap, mocap_times, robot_times, static, wander

from nino_pose_verify import InputError

ROBOT = [edge(wander, robot_times(10))]
SEEN = mocap(wander, mocap_times(10))


def on(topic, body=""):
    return replace(SEEN, topic=topic, body=body)


def test_the_only_candidate_is_used_and_said():
    own = [on(t) for t in ("/pose_sampler/pose", "/a/pose", "/a/scene_pose", "/b/measured_pose")]
    result = judge(bag(ROBOT, *own, on("/bodies", "hand")), gripper_frame="")
    assert "'hand', the only end of the tf tree" in result.notes[0]
    assert "the body 'hand' on the topic '/bodies', the only candidate" in result.notes[1]


def test_the_robots_side_may_be_a_topic():
    result = judge(bag([], on("/tool"), SEEN), pose_topic="tool", gripper_frame="")
    assert (result.position_error_m.max, result.samples.compared) == (0, len(SEEN))


@pytest.mark.parametrize(
    ("streams", "changes", "said"),
    [
        ([on("/a"), on("/b")], {}, "2 topics with poses: '/a', '/b'. Set mocap_topic"),
        ([on("/a", "1"), on("/a", "2")], {}, "2 bodies: '1', '2'. Set mocap_body"),
        ([on("/a", "hand")], {"mocap_body": "hnad"}, "did you mean 'hand'"),
        ([SEEN], {"mocap_topic": "/mocpa"}, "did you mean '/mocap'"),
        ([on("/pose_sampler/pose")], {}, "no mocap topic"),
        ([SEEN], {"gripper_frame": "hnd"}, "did you mean 'hand'"),
        ([SEEN], {"gripper_frame": "world"}, "are both 'world'"),
        ([SEEN], {"reference_frame": "wrld"}, "did you mean 'world'"),
        ([SEEN], {"pose_topic": "/mocap", "mocap_topic": "mocap"}, "compared with itself"),
        ([on("/a", "1")], {"mocap_base_body": "1"}, "the same body"),
        ([], {"mocap_frame": "marker"}, "no frame 'marker'"),
    ],
)
def test_nothing_is_guessed(streams, changes, said):
    with pytest.raises(InputError, match=said):
        judge(bag(ROBOT, *streams), **changes)


def test_several_ends_of_the_tree_are_listed():
    with pytest.raises(InputError, match=r"set gripper_frame.*'hand', 'head'"):
        judge(bag([*ROBOT, static("world", "head")], SEEN), gripper_frame="")


@pytest.mark.parametrize(
    "made_for",
    ["gripper_frame=foot", "reference_frame=map", "mocap_axes=x,-z,y", "mocap_body=head",
     "mocap_body=/vrpn/head/pose", "mocap_base_body=waist"],
)  # fmt: skip
def test_a_calibration_for_another_set_up_is_refused(made_for):
    with pytest.raises(InputError, match="the calibration was made for"):
        judge(bag(ROBOT, on("/vrpn/hand/pose")), calibrated_for=[made_for])


def test_a_calibration_made_on_an_export_serves_the_topic_of_the_same_body():
    result = judge(bag(ROBOT, on("/vrpn/hand/pose")), calibrated_for=["mocap_body=Hand"])
    assert result.verdict == "pass"
