import numpy as np
import pytest

from nino_pose_verify import Pose
from nino_pose_verify.verdict.visits import group_visits


def groups(xs_mm, labels, commands=None):
    poses = Pose(np.outer(xs_mm, (0.001, 0, 0)))
    found = group_visits(poses, labels, commands or [()] * len(labels), (0.006, 0.035))
    return {name: visits.tolist() for name, visits in found}


def test_a_bad_visit_stays_with_its_label():
    assert groups([0, 1, 300, 100, 101], ["a", "A", "a", "b", "b"]) == {"a": [0, 1, 2], "b": [3, 4]}


def test_two_labels_for_one_pose_stay_two_targets():
    assert groups([0, 1, 0, 1], list("aabb")) == {"a": [0, 1], "b": [2, 3]}


@pytest.mark.parametrize("apart_mm", [20, 200])
def test_labels_that_count_trials_are_passed_over(apart_mm):
    xs_mm = np.repeat([0, apart_mm, 2 * apart_mm], 2) + [0, 0.5] * 3
    assert groups(xs_mm, list("121212")) == {"T1": [0, 1], "T2": [2, 3], "T3": [4, 5]}


def test_a_command_that_stands_still_while_the_robot_moves_is_passed_over():
    assert groups([0, 200, 0, 200], [""] * 4, [(1,)] * 4) == {"T1": [0, 2], "T2": [1, 3]}


def test_no_target_is_given_a_name_that_a_label_has():
    assert groups([0, 0, 100, 100], ["", "", "T1", "T1"]) == {"T2": [0, 1], "T1": [2, 3]}
