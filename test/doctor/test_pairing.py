"""Frames and mocap bodies are paired by their motion, whatever they are called."""

from dataclasses import replace

import numpy as np
import pytest
from corrected_arm import feedback, hand
from scenarios import at_rest, bag, edge, mocap, mocap_times, robot_times, wander
from two_arms import SEEN_AT, T, alongside, arms, body, marked, mirrored, other

from nino_pose_verify.doctor import examine
from nino_pose_verify.report.doctor import doctor_document, doctor_text, starter_file
from nino_pose_verify.settings import Settings


def both(left=wander, right=other):
    """The topics' names mislead: the right gripper's body is the one on /left."""
    return bag(arms(left, right), body(left, "/hand"), body(right, "/left"), body(at_rest, "/desk"))


def examined(recording, **values):
    return examine(lambda _: ([recording], None), [Settings(**values)])


def pairs(found):
    return {(g.settings.gripper_frame, g.settings.mocap_topic) for g in found.grippers}


def started_from(found, tmp_path, **values):
    (tmp_path / "settings.yaml").write_text(starter_file(found))
    return Settings.load(tmp_path / "settings.yaml", **values)


@pytest.mark.parametrize("right", [other, mirrored])
def test_two_arms_get_a_section_each_and_are_examined_with_it(right, tmp_path):
    found = examined(both(right=right))
    for side, frame, topic in ("left", "l_gripper", "/hand"), ("right", "r_gripper", "/left"):
        settings = started_from(found, tmp_path, namespace=side)
        assert (settings.gripper_frame, settings.mocap_topic) == (frame, topic)
        assert settings.position_tolerance_m == 0.01
        assert f"Mocap of {side}" in doctor_text(found)
    assert found.count("failure") == 0
    assert len(doctor_document(found)["grippers"]) == 2


def test_an_arm_that_turns_about_one_axis_only_is_paired():
    def planar(t):
        return hand(feedback(t))

    found = examined(both(right=planar))
    assert pairs(found) == {("l_gripper", "/hand"), ("r_gripper", "/left")}
    assert found.count("failure") == 0


def test_the_arm_that_moves_is_paired_and_one_that_is_named_gets_its_body():
    assert pairs(examined(both(left=at_rest))) == {("r_gripper", "/left")}
    assert pairs(examined(both(), gripper_frame="r_wrist")) == {("r_wrist", "/left")}
    assert pairs(examined(both(), mocap_topic="hand")) == {("l_gripper", "/hand")}


@pytest.mark.parametrize(
    ("motions", "said"), [((wander, alongside), "moved alike"), ((at_rest, at_rest), "No measured")]
)
def test_where_the_motion_cannot_tell_no_body_is_guessed(motions, said, tmp_path):
    found = examined(both(*motions))
    assert all(said in line.message for line in found.sections["Pairing"])
    assert {line.level for line in found.sections["Pairing"]} == {"warning"}
    assert not started_from(found, tmp_path).mocap_topic
    named = examined(both(*motions), gripper_frame="r_gripper", mocap_topic="/hand")
    assert [line.level for line in named.sections["Pairing"]] == ["warning"]


@pytest.mark.parametrize("right", [other, mirrored, at_rest])
def test_the_other_hand_s_body_is_a_failure(right):
    found = examined(both(right=right), gripper_frame="r_gripper", mocap_topic="/hand")
    (line,) = found.sections["Pairing"]
    assert line.level == "failure"
    assert "'/hand' does not move with 'r_gripper', but with 'l_gripper'" in line.message
    assert ("Set mocap_topic to '/left'" in line.remedy) == (right is not at_rest)


def test_the_only_body_is_checked_too():
    one_body = bag(arms(), body(wander, "/mocap"))
    assert examined(one_body, gripper_frame="r_gripper").count("failure") == 1
    assert examined(one_body, gripper_frame="l_gripper").count("failure") == 0
    assert pairs(examined(one_body)) == {("l_gripper", "/mocap")}


def test_a_topic_of_the_robot_s_own_is_never_taken_for_mocap():
    robot = [edge(wander, T)]
    copy = examined(bag(robot, mocap(wander, T, topic="/a"), body(wander, "/b")))
    assert pairs(copy) == {("hand", "/b")}
    estimate = examined(bag(robot, mocap(wander, T, 1e-4, topic="/a"), body(wander, "/b")))
    assert not estimate.grippers[0].is_paired
    assert "all move with 'hand'" in estimate.sections["Pairing"][0].message


def test_fingers_do_not_make_a_hand_two_limbs():
    def finger(t):
        return np.tile((0.0, 0, 0.02), (len(t), 1)), np.tile((0.0, 0, 0, 1), (len(t), 1))

    fingers = [edge(finger, T, "hand", f"gripper_finger_{side}") for side in "ab"]
    found = examined(bag([edge(wander, T), *fingers], body(wander, "/mocap")))
    assert pairs(found) == {("hand", "/mocap")}


def test_named_bodies_on_one_topic_and_bodies_on_tf():
    named = [replace(body(m, "/bodies"), body=name) for m, name in ((other, "1"), (wander, "2"))]
    found = examined(bag(arms(), *named))
    assert {g.settings.namespace: g.settings.mocap_body for g in found.grippers} == {
        "left": "2",
        "right": "1",
    }
    on_tf = [edge(marked(m), SEEN_AT, "vicon", name) for m, name in ((other, "a"), (wander, "b"))]
    (gripper,) = examined(bag([*arms(), *on_tf]), gripper_frame="r_gripper").grippers
    assert (gripper.settings.mocap_frame, gripper.settings.mocap_origin_frame) == ("a", "vicon")


def test_arms_that_move_in_turn_are_found_in_a_long_bag():
    def during(motion, start_s):
        return lambda t: motion(np.clip(t, start_s, start_s + 40))

    left, right = during(wander, 20), during(other, 150)
    t, seen_at = robot_times(200, 50), mocap_times(200, 60)
    recording = bag(arms(left, right, t), body(left, "/a", seen_at), body(right, "/b", seen_at))
    assert pairs(examined(recording)) == {("l_gripper", "/a"), ("r_gripper", "/b")}
