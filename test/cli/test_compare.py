import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scenarios import wander

from bench import changes
from bench.trust_robots import RECORDINGS, make_robot
from nino_pose_verify import Pose, PoseSeries, Settings, compare, verify, write_report

ROOT = Path(__file__).parents[2]
MODEL = Settings(robot_model=ROOT / "examples/arm_dh.csv", dh_convention="standard")
OPEN = ("not_comparable", "calibration")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The folders of one arm, twice as it was, and then with its elbow 3 degrees off."""
    folder = tmp_path_factory.mktemp("runs")
    for name, table in (("before", "ruler"), ("again", "ruler"), ("<later>", "ruler_later")):
        write_report(verify(ROOT / f"examples/{table}.csv", MODEL), folder / name)
    return folder


def run(start_s=0.0, shift_m=0.0, moved_m=0.0, **settings):
    t = start_s + np.arange(0, 20, 0.02)
    p, q = wander(t)
    noise_m = np.random.default_rng(int(start_s)).normal(0, 2e-4, p.shape)
    robot, mocap = (np.hstack([each + moved_m, q]) for each in (p, p + noise_m + shift_m))
    return verify(PoseSeries(t, robot), Settings(**settings), mocap=PoseSeries(t, mocap))


def test_a_trend_names_the_run_and_the_joint(cli, runs, tmp_path):
    folders = (runs / name for name in ("before", "again", "<later>"))
    status, out, _ = cli("compare", *folders, "--out", tmp_path, "--json")
    same, later = json.loads(out)["changes"]
    assert (status, same["outcome"], later["joint"]) == (1, "unchanged", "elbow")
    assert later["joint_shift"] == pytest.approx(np.radians(3), rel=0.1)
    # The gripper is 120 mm from the elbow.
    assert later["position_m"] == pytest.approx(0.12 * np.radians(3), rel=0.1)
    page = (tmp_path / "report.html").read_text()
    assert "<img" in page and "&lt;later&gt;" in page and "<later>" not in page


def test_a_run_has_not_changed_from_itself(cli, runs):
    status, out, _ = cli("compare", runs / "before", runs / "again")
    assert (status, out[:9]) == (0, "NO CHANGE")


def test_a_folder_without_the_joints_still_shows_a_change(cli, runs, tmp_path):
    shutil.copytree(runs / "before", tmp_path / "old", ignore=shutil.ignore_patterns("arm.json"))
    status, out, _ = cli("compare", tmp_path / "old", runs / "<later>", "--json")
    assert (status, json.loads(out)["changes"][0]["joint"]) == (1, None)


def test_a_folder_of_release_0_1_0_is_read(cli):
    folder = ROOT / "test/released/files/verified"
    assert cli("compare", folder, folder)[0] == 0


def test_another_motion_is_no_change_but_a_shift_is():
    same, shifted = compare(run(), run(50), run(100, shift_m=(0, 0.002, 0))).changes
    assert (same.outcome, shifted.outcome) == ("unchanged", "changed")
    assert shifted.position_m == pytest.approx(0.002, rel=0.1)


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ({"moved_m": 1.0}, "different poses"),
        ({"tool_in_gripper": (0, 0, 0.1, 0, 0, 0, 1)}, "tool_in"),
    ],
)
def test_other_tests_cannot_be_compared(cli, tmp_path, other, said):
    write_report(run(), tmp_path / "a")
    write_report(run(**other), tmp_path / "b")
    status, out, _ = cli("compare", tmp_path / "a", tmp_path / "b")
    assert status == 3
    assert said in out


@pytest.mark.parametrize("name", ["result.json", "errors.csv", "arm.json"])
def test_a_damaged_folder_is_bad_input(cli, runs, tmp_path, name):
    copy = shutil.copytree(runs / "before", tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:700])
    status, _, err = cli("compare", copy, runs / "again")
    assert status == 2
    assert "Copy the folder again" in err


def test_the_folder_above_the_runs_lists_them(cli, runs):
    status, _, err = cli("compare", runs, runs)
    assert status == 2
    assert "again" in err


@pytest.mark.parametrize("way", ["model", "tf"])
def test_a_degree_shows_on_a_flawed_robot(way):
    [trial] = changes.run_robot(1, [way], workflows=["calibrate"], faults=["shift"]).values()
    assert trial.same.outcome == "unchanged"
    assert trial.faulty["shift"].joint.endswith(f"_{trial.elbow + 1}")
    assert abs(trial.faulty["shift"].joint_shift) == pytest.approx(changes.SHIFT_RAD, rel=0.1)


def test_a_new_calibration_hides_no_shifted_joint():
    [trial] = changes.run_robot(2, ["model"], None, ["fit"], ["shift", "wrist"]).values()
    assert trial.same.outcome == "unchanged"
    assert trial.faulty["shift"].joint == f"joint_{trial.elbow + 1}"
    assert (trial.faulty["wrist"].outcome, trial.faulty["wrist"].kind) == OPEN


def test_a_marker_that_was_moved_and_calibrated_anew_could_hide_a_change(tmp_path):
    robot = make_robot(1, tmp_path)
    settings = Settings(**robot.settings("model"))
    before, after = (verify(robot.bag(name), settings, fit=True) for name in RECORDINGS)
    moved = Pose((0.01, -0.02, 0), (0, 0.05, 0, 1)) @ Pose.from_values(
        after.settings.gripper_in_body
    )
    after = replace(after, settings=after.settings.replace(gripper_in_body=moved.as_values()))
    [change] = compare(before, after).changes
    assert (change.outcome, change.kind) == OPEN
