import re

import numpy as np
import pytest
from scenarios import (
    SETTINGS,
    bag,
    edge,
    judge,
    mocap,
    mocap_times,
    ns,
    robot_times,
    through,
    wander,
)
from scipy.spatial.transform import Rotation

from nino_pose_verify.data.comparison import NO_ROWS, Comparison, Outcome, RunInfo
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator
from nino_pose_verify.verdict.evaluation import evaluate

T = robot_times(40)
P, Q = wander(T)
KEYS = np.random.default_rng(0).uniform(-0.1, 0.1, (16, 6)) * (1, 1, 1, 5, 5, 5)
KEYS += (0.4, 0.1, 0.3, 0, 0, 0)
KEYS[7, 2] = 0.16
HOLDS, HOLDS_S = through(KEYS)


def check(rows, settled=False):
    settings = SETTINGS.replace(judged_samples="settled" if settled else "all")
    return next(c for c in evaluate(rows, settings).checks if c.name == "unseen_poses")


def losing(lost, t=T, poses=(P, Q), reason=Outcome.MARKER_LOST, table=False):
    X, none = Pose(*poses), np.empty((len(t), 0))
    outcome, silence_ns = np.where(lost, reason, 0), np.zeros(len(t), np.int64)
    info = RunInfo(is_posture_table=table)
    return Comparison(ns(t), outcome, X, X, silence_ns, none, none, none, info)


def postures(lost, keys):
    poses = keys[:, :3], Rotation.from_rotvec(keys[:, 3:]).as_quat()
    return losing(lost, np.arange(len(keys)), poses, table=True)


def bursts(rng, count, shortest_s, longest_s):
    starts = rng.uniform(0, T[-1], (count, 1))
    return ((starts <= T) & (starts + rng.uniform(shortest_s, longest_s, (count, 1)) > T)).any(0)


def numbers(found):
    assert (found.name, found.outcome) == ("unseen_poses", "inconclusive")
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", found.detail)]


@pytest.mark.parametrize("shown_as", ["silence", "zeros", "nan", "frozen"])
def test_presses_that_hide_the_markers_are_found_however_mocap_shows_them(shown_as):
    hidden = wander(mocap_times(40))[0][:, 2] < 0.208

    def spoil(_, position, quaternion):
        last_seen = np.maximum.accumulate(np.where(hidden, 0, np.arange(len(hidden))))
        for values in (position, quaternion):
            frozen = values[last_seen][hidden]
            values[hidden] = {"zeros": 0, "nan": np.nan}.get(shown_as, frozen)

    seen = mocap(wander, mocap_times(40), 0.0002, spoil)
    found = check(judge(bag([edge(wander, T)], seen[~hidden | (shown_as != "silence")])).rows)
    assert "below z" in found.detail
    share = np.mean(P[:, 2] < 0.208)
    assert numbers(found) == pytest.approx([208, 100 * share, 40 * share], abs=1)


@pytest.mark.parametrize("dropouts", [0, 10])
@pytest.mark.parametrize(
    ("lost", "words"),
    [
        (P[:, 0] > 0.49, r"x is over 4(89|9\d) mm"),
        (P[:, 1] < 0.01, r"y is under (9|1\d) mm"),
        (P[:, 0] + P[:, 1] > 0.62, r"direction \(0.71, 0.71, 0\)"),
        (abs(P[:, 0] - 0.42) < 0.02, r"x is from (39|40)\d to 4[34]\d mm"),
        (np.linalg.norm(P - (0.4, 0.1, 0.3), axis=1) < 0.09, "near"),
        (Rotation.from_quat(Q).apply((0, 0, 1))[:, 0] > 0.42, "axis points within"),
    ],
)
def test_walls_obstacles_and_markers_that_face_away_are_named(lost, words, dropouts):
    found = check(losing(lost | bursts(np.random.default_rng(0), dropouts, 0.05, 0.2)))
    assert found.outcome == "inconclusive"
    assert re.search(words, found.detail)


def test_a_single_press_is_found():
    position = P.copy()
    position[:, 2] -= 0.03 * np.exp(-((T - 17) ** 2))
    assert check(losing(position[:, 2] < 0.195, poses=(position, Q))).outcome == "inconclusive"


def test_presses_of_a_periodic_motion_are_found_in_a_long_run():
    t = robot_times(1000, 20)
    position = (0.4, 0.1, 0.3) + 0.1 * np.sin(np.pi * t[:, None] + (0, 1, 2))
    rows = losing(position[:, 2] < 0.21, t, (position, np.tile(Q[0], (len(t), 1))))
    assert numbers(check(rows))[0] == pytest.approx(210, abs=3)


@pytest.mark.parametrize("settled", [False, True])
@pytest.mark.parametrize("late_s", [-0.1, 0.1])
def test_a_press_that_is_held_is_found(late_s, settled):
    t = robot_times(HOLDS_S)
    rows = losing(HOLDS(t - late_s)[0][:, 2] < 0.18, t, HOLDS(t))
    assert check(rows, settled).outcome == "inconclusive"


def test_poses_that_are_not_judged_need_not_be_seen():
    t = robot_times(HOLDS_S)
    back_and_forth, _ = through([KEYS[0], KEYS[1]] * 8)
    position = back_and_forth(t)[0]
    midway = np.linalg.norm(position - KEYS[:2, :3].mean(axis=0), axis=1) < 0.03
    rows = losing(midway, t, back_and_forth(t))
    assert check(rows).outcome == "inconclusive"
    assert check(rows, settled=True).outcome == "pass"


@pytest.mark.parametrize("in_cycles", [False, True])
def test_a_target_that_is_lost_at_every_visit_is_named(in_cycles):
    target = np.tile(np.arange(7), 3) if in_cycles else np.repeat(np.arange(7), 3)
    found = check(postures(target == 2, KEYS[target]))
    assert numbers(found)[:3] == pytest.approx(1000 * KEYS[2, :3], abs=0.5)
    assert "3 postures" in found.detail


def test_a_table_that_lacks_its_lowest_postures_is_found():
    lowest = KEYS[:, 2] <= np.sort(KEYS[:, 2])[2]
    assert "below z" in check(postures(lowest, KEYS)).detail


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: losing(rng.random(len(T)) < 0.15),
        lambda rng: losing(bursts(rng, 10, 0.05, 1)),
        lambda rng: losing(bursts(rng, rng.integers(1, 3), 1, 3)),
        lambda rng: postures(rng.permutation(48) < 4, np.tile(KEYS, (3, 1))),
    ],
    ids=["dropouts", "bursts", "occlusions", "blank rows"],
)
def test_random_losses_pass(draw):
    outcomes = [check(draw(np.random.default_rng(seed))).outcome for seed in range(25)]
    # At 1.5% a run, three or more of 25 have a chance of 0.6%.
    assert outcomes.count("pass") >= 23


@pytest.mark.parametrize("motion", ["varied", "procedure"])
def test_the_simulators_occlusions_pass(motion):
    recording = Simulator(SimSettings(motion=motion, occlusions_s=(3, 4.5, 11, 13))).recording()
    rows = judge(recording, gripper_frame="r_gripper").rows
    assert not rows.compared.all()
    assert check(rows).outcome == "pass"


@pytest.mark.parametrize("step", [1, -1])
def test_mocap_may_start_late_or_end_early_even_at_the_lowest_poses(step):
    rising = np.column_stack([P[:, :2], 0.01 * T])[::step]
    assert check(losing((T < 4)[::step], T, (rising, Q), Outcome.NO_MOCAP)).outcome == "pass"


def test_a_region_too_small_to_matter_passes():
    lowest = np.argsort(P[:, 2])[:30]
    assert check(losing(np.isin(np.arange(len(T)), lowest))).outcome == "pass"


def test_there_is_nothing_to_find_without_losses_or_without_samples():
    for rows in (losing(T < 0), losing(T > 9, reason=Outcome.WRONG_FRAME)):
        assert check(rows).outcome == "pass"
    for rows in (NO_ROWS, losing(T >= 0)):
        assert check(rows).outcome == "not_tested"
