from dataclasses import replace

import numpy as np
import pytest
from scenarios import (
    at_rest,
    bag,
    edge,
    judge,
    mocap,
    mocap_times,
    ns,
    outcome,
    robot_times,
    static,
    wander,
)

from nino_pose_verify.data.recording import PoseStream, Recording
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.tf_edge import Transforms

T = robot_times(10)
ROBOT = edge(wander, T)
SEEN = mocap(wander, mocap_times(10), 0.0002)
EXPORT = Recording("export", "table", streams=[replace(SEEN, topic="")])


def origin(t):
    return np.zeros((len(t), 3)), np.tile((0.0, 0, 0, 1), (len(t), 1))


def with_quaternions(source, rows, factor):
    quaternion = ROBOT.quaternion.copy()
    quaternion[rows] *= factor
    if source == "tf":
        return judge(bag([replace(ROBOT, quaternion=quaternion)], SEEN))
    reported = PoseStream(ROBOT.stamps_ns, ROBOT.position, quaternion, topic="/pose")
    return judge(bag([], reported, SEEN), pose_topic="/pose")


def table(reported):
    return Recording("run.csv", "table", streams=EXPORT.streams, reported=reported)


def blank(rows):
    position, quaternion = wander(T)
    position[rows] = np.nan
    return PoseStream(ns(T), position, quaternion)


def test_a_mocap_driver_s_own_frame_is_not_taken_for_the_robot():
    from_driver = Transforms("world", "hand", SEEN.stamps_ns, SEEN.position, SEEN.quaternion)
    with pytest.raises(InputError, match="compared with itself"):
        judge(bag([from_driver], SEEN))
    with pytest.raises(InputError, match="compared with itself"):
        judge(bag([], SEEN, replace(SEEN, topic="/relay")), pose_topic="/relay")


def test_a_perfect_simulation_is_not_refused_but_tests_nothing():
    result = judge(bag([ROBOT], mocap(wander, T)))
    assert (result.verdict, result.samples.coverage) == ("inconclusive", 1)


def test_two_parents_above_the_gripper_are_noted():
    edges = [static("world", "odom"), ROBOT[::2], replace(ROBOT[1::2], parent="odom")]
    assert "'hand' has several parents in tf ('world', 'odom')" in judge(bag(edges, SEEN)).notes[0]


@pytest.mark.parametrize("source", ["tf", "topic"])
@pytest.mark.parametrize(("factor", "expected"), [(0, "pass"), (np.nan, "pass"), (2, "fail")])
def test_missing_robot_poses_are_not_invalid_rotations(source, factor, expected):
    assert outcome(with_quaternions(source, slice(50), factor), "valid_rotations") == expected


def test_an_arm_that_dies_in_its_own_bag_does_not_pass_against_an_export():
    edges = [edge(origin, T, child="base"), edge(wander, T[:400], parent="base")]
    result = judge(bag(edges), EXPORT)
    assert result.verdict == "inconclusive"
    assert result.samples.skipped["no_robot_pose"] == pytest.approx(600, abs=1)


def test_an_export_that_outlasts_the_bag_is_noted():
    result = judge(bag([ROBOT[:400]]), EXPORT)
    assert (result.verdict, result.notes[-1]) == (
        "pass",
        "The robot's poses end 6 s before mocap's.",
    )


@pytest.mark.parametrize("rows", [slice(3), slice(500, 504), slice(-3, None)])
def test_unset_stamps_are_no_rewind(rows):
    def unset(stream):
        stamps_ns = stream.stamps_ns.copy()
        stamps_ns[rows] = 0
        return replace(stream, stamps_ns=stamps_ns)

    for recording in (bag([unset(ROBOT)], SEEN), bag([ROBOT], unset(SEEN))):
        result = judge(recording)
        assert (result.verdict, "backwards" in " ".join(result.notes)) == ("pass", False)
        assert 996 <= result.samples.total <= 1000


def test_a_static_gripper_is_not_sampled_over_the_years_between_two_clocks():
    position, quaternion = at_rest([0])
    clock = replace(edge(origin, T[:5], child="other"), stamps_ns=np.arange(1, 6))
    edges = [static("world", "hand", position[0], quaternion[0]), clock]
    assert judge(bag(edges, mocap(at_rest, T))).samples.compared == 100


@pytest.mark.parametrize(("rate_hz", "total", "blanks"), [(None, 1000, 100), (10, 100, 10)])
def test_blank_rows_are_counted_at_the_sample_rate(rate_hz, total, blanks):
    counts = judge(table(blank(slice(300, 400))), sample_rate_hz=rate_hz).samples
    assert (counts.total, counts.skipped) == (total, {"no_robot_pose": blanks})


def test_a_robot_that_is_slower_than_its_table_skips_nothing():
    counts = judge(table(blank(np.arange(1000) % 3 > 0))).samples
    assert (counts.total, counts.skipped) == (334, {})


def test_a_table_s_frame_may_have_a_leading_slash():
    reported = replace(blank([]), frames=np.full(len(T), "/world", object))
    assert judge(table(reported)).verdict == "pass"


@pytest.mark.parametrize(
    ("recording", "changes", "said"),
    [
        (Recording("run.csv", "table", reported=blank([])), {}, "no measured poses.*--mocap"),
        (
            bag([edge(wander, T, child="arm"), static("arm", "hand", quaternion=[0] * 4)], SEEN),
            {},
            "every transform of 'hand' holds NaN or a quaternion not of unit length",
        ),
        (
            bag([], SEEN, replace(blank([]), topic="/p", frames=np.full(1000, "base", object))),
            {"pose_topic": "/p"},
            "given in 'base', which tf does not join to 'world'",
        ),
    ],
)
def test_a_refusal_names_its_cause(recording, changes, said):
    with pytest.raises(InputError, match=said):
        judge(recording, **changes)


def test_a_single_marker_on_tf_is_noted():
    marker = edge(lambda t: (wander(t)[0], origin(t)[1]), mocap_times(10), child="marker")
    assert judge(bag([ROBOT, marker]), mocap_frame="marker").notes[0].code == "never_turns"
