"""A robot that walks gets the body on its torso as its base, whatever the bodies are called."""

from dataclasses import replace

import numpy as np
import pytest
from scenarios import at_rest, bag, edge, mocap_times, ns, robot_times, static, wander
from scipy.spatial.transform import Rotation
from two_arms import body, marked, other

from nino_pose_verify.data.recording import PoseStream, Recording
from nino_pose_verify.doctor import examine
from nino_pose_verify.report.doctor import starter_file
from nino_pose_verify.settings import Settings

T, SEEN_AT = robot_times(12, 50), mocap_times(12, 60)


def moving(position, turn):
    return lambda t: (
        np.column_stack(np.broadcast_arrays(*position(t), t)[:3]).astype(float),
        Rotation.from_rotvec(np.column_stack(np.broadcast_arrays(*turn(t), t)[:3])).as_quat(),
    )


def chained(*motions):
    def motion(t):
        position, turn = np.zeros(3), Rotation.identity()
        for p, q in (each(t) for each in motions):
            position, turn = position + turn.apply(p), turn * Rotation.from_quat(q)
        return position, turn.as_quat()

    return motion


stands = moving(lambda t: (0, 0, 0), lambda t: (0, 0, 0))
walks = moving(
    lambda t: (0.08 * t, 0.3 * np.sin(0.3 * t) + 0.01 * np.sin(6 * t), 0.002 * np.sin(12 * t)),
    lambda t: (0.02 * np.sin(6 * t), 0, 0.08 * t),
)
sways = moving(lambda t: (0, 0.02 * np.sin(2 * t), 0), lambda t: (0.04 * np.sin(2 * t), 0, 0))
drifts = chained(moving(lambda t: (0.02 * t, 0, 0), lambda t: (0, 0, 0.015 * t)), walks)


def head(reach_rad):
    return moving(
        lambda t: (0, 0, 0.4),
        lambda t: (0, reach_rad * np.sin(1.1 * t) / 2, reach_rad * np.sin(0.8 * t)),
    )


def robot(walk=walks, odom=None, left=wander, nod_rad=0.6, on=("right", "torso")):
    """Return tf and the bodies' true motions. The bodies' names mislead."""
    tf = [
        static("base_link", "torso", (0, 0, 0.05)),
        edge(other, T, "torso", "r_wrist"),
        static("r_wrist", "r_gripper"),
        edge(left, T, "torso", "l_wrist"),
        static("l_wrist", "l_gripper"),
        edge(head(nod_rad), T, "torso", "head"),
        static("head", "camera"),
    ]
    tf += [edge(odom, T, "odom", "base_link")] if odom else []
    torso = chained(walk, moving(lambda t: (0, 0, 0.05), lambda t: (0, 0, 0)))
    bodies = {
        "right": ("base", chained(torso, other)),
        "left": ("table", chained(torso, left)),
        "torso": ("hand", torso),
        "head": ("torso_body", chained(torso, head(nod_rad))),
        "desk": ("trunk", at_rest),
    }
    return tf, dict(bodies[place] for place in on)


def on_topics(tf, bodies):
    return bag(tf, *(body(motion, f"/{name}", SEEN_AT) for name, motion in bodies.items()))


def on_one_topic(tf, bodies):
    return bag(tf, *(replace(body(m, "/all", SEEN_AT), body=name) for name, m in bodies.items()))


def on_tf(tf, bodies, origin="vicon"):
    return bag([*tf, *(edge(marked(m), SEEN_AT, origin, name) for name, m in bodies.items())])


def examined(recording, **values):
    return examine(lambda _: ([recording], None), [Settings(**values)])


def said(found):
    titles = [title for title in found.sections if title.startswith("Pairing")]
    return [line for title in titles for line in found.sections[title]]


def bases(found):
    return {(g.settings.mocap_base_topic, g.settings.reference_frame) for g in found.grippers}


@pytest.mark.parametrize(
    ("driver", "names"),
    [
        (on_topics, {"mocap_base_topic": "/hand", "mocap_topic": "/base"}),
        (on_one_topic, {"mocap_base_body": "hand", "mocap_body": "base"}),
        (on_tf, {"mocap_base_body": "hand", "mocap_frame": "base"}),
        (lambda *robot: on_tf(*robot, "world"), {"mocap_base_body": "hand", "mocap_frame": "base"}),
    ],
)
def test_two_arms_share_the_torso_s_body_and_the_file_works(driver, names, tmp_path):
    recording = driver(*robot(on=("desk", "head", "left", "right", "torso")))
    found = examined(recording)
    assert found.count("failure") == 0
    assert len(found.grippers) == 2
    assert len(bases(found)) == 1
    (tmp_path / "settings.yaml").write_text(starter_file(found))
    right = Settings.load(tmp_path / "settings.yaml", namespace="right")
    assert (right.reference_frame, right.gripper_frame) == ("torso", "r_gripper")
    assert names.items() <= vars(right).items()
    again = examine(lambda _: ([recording], None), [right])
    assert [line.level for line in said(again)] == ["ok"]


@pytest.mark.parametrize(
    ("walk", "odom"), [(sways, None), (walks, stands), (walks, drifts), (sways, stands)]
)
def test_a_motion_that_tf_does_not_know_gets_a_base(walk, odom):
    assert bases(examined(on_topics(*robot(walk, odom)))) == {("/hand", "torso")}


@pytest.mark.parametrize(("walk", "odom"), [(stands, None), (walks, walks)])
def test_no_base_is_set_where_none_is_needed(walk, odom):
    found = examined(on_topics(*robot(walk, odom, on=("desk", "right", "torso"))))
    assert bases(found) == {("", "odom" if odom else "base_link")}
    assert found.grippers[0].settings.mocap_topic == "/base"


@pytest.mark.parametrize(
    "system",
    [
        {"on": ("right",)},
        {"on": ("right",), "odom": drifts},
        {"on": ("right", "desk", "left", "head")},
        {"on": ("right", "head"), "nod_rad": 0.04},
        {"on": ("right", "head"), "nod_rad": 0},
        {"on": ("right", "left"), "left": at_rest},
    ],
)
def test_without_a_body_on_the_torso_the_base_is_said_to_move(system):
    found = examined(on_topics(*robot(**system)))
    (line,) = (line for line in said(found) if line.level != "ok")
    assert (line.level, line.message[:8]) == ("warning", "The base")
    assert not found.grippers[0].settings.has_base_body


def test_a_resting_hand_is_told_from_the_torso_by_where_its_body_is():
    found = examined(on_topics(*robot(left=at_rest, on=("left", "right", "torso"))))
    assert bases(found) == {("/hand", "torso")}


def test_of_two_bodies_on_the_torso_none_is_guessed():
    tf, bodies = robot()
    found = examined(on_topics(tf, bodies | {"second": bodies["hand"]}))
    assert not found.grippers[0].settings.has_base_body
    assert [line.level for line in said(found)] == ["warning"]


@pytest.mark.parametrize(
    ("given", "written"), [("world", "torso"), ("base_link", "base_link"), ("odom", "odom")]
)
def test_with_the_gripper_set_the_missing_base_is_a_failure_that_names_it(given, written):
    recording = on_topics(*robot(odom=stands))
    found = examined(
        recording, gripper_frame="r_gripper", mocap_topic="/base", reference_frame=given
    )
    (line,) = (line for line in said(found) if line.level == "failure")
    assert "mocap_base_topic to '/hand'" in line.remedy
    assert bases(found) == {("/hand" * (given != "odom"), written)}


def test_a_table_of_poses_gets_its_base_body():
    streams = [replace(s, topic="") for s in on_one_topic(*robot()).streams]
    table = Recording("run", "table", (), streams, PoseStream(ns(T), *other(T)))
    (gripper,) = examined(table).grippers
    assert (gripper.settings.mocap_body, gripper.settings.mocap_base_body) == ("base", "hand")


def test_a_body_in_the_arm_is_no_base_for_it_would_hide_a_wrong_joint():
    def shoulder(gain):
        return moving(lambda t: (0, 0, 0.1), lambda t: (0, gain * np.sin(t), 0))

    tf = [edge(shoulder(0.5), T, "world", "upper_arm"), edge(wander, T, "upper_arm", "hand")]
    found = examined(on_topics(tf, {"a": chained(shoulder(0.8), wander), "b": shoulder(0.8)}))
    assert not found.grippers[0].settings.has_base_body
    assert not any("The base" in line.message for line in said(found))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda s: replace(s, position=s.position * 1000),
        lambda s: replace(s, position=s.position * (1, -1, 1)),
        lambda s: replace(s, quaternion=np.roll(s.quaternion, 1, axis=1)),
        lambda s: replace(s, stamps_ns=s.stamps_ns + 500_000_000),
    ],
)
def test_misread_mocap_is_not_blamed_on_the_base(spoil):
    recording = on_topics(*robot(stands, on=("right",)))
    found = examined(replace(recording, streams=list(map(spoil, recording.streams))))
    assert not any("The base" in line.message for line in said(found))


def test_a_planar_odom_above_the_base_is_no_fault():
    def slides(t):
        return np.outer(t, (0.1, 0, 0)), stands(t)[1]

    def turns(t):
        return np.tile((0.0, 0, 0.3), (len(t), 1)), wander(t)[1]

    tf = [edge(slides, T, "odom", "torso"), edge(turns, T, "torso", "hand")]
    found = examined(on_topics(tf, {"a": chained(walks, turns), "b": walks}))
    assert bases(found) == {("/b", "torso")}
    assert {line.level for line in found.sections["Robot"]} == {"ok"}


def test_a_reversed_upright_first_joint_is_not_blamed_on_the_base():
    def waist(gain):
        return moving(lambda t: (0, 0, 0.1), lambda t: (0, 0, gain * np.sin(t)))

    tf = [edge(waist(0.5), T, "world", "turret"), edge(wander, T, "turret", "hand")]
    (line,) = said(examined(on_topics(tf, {"a": chained(waist(-0.5), wander)})))
    assert "The base" not in line.message
