import importlib.util
import json
import math
import re
import shlex

import pytest

from nino_pose_verify.cli.main import main
from nino_pose_verify.sim.faults import KINDS
from nino_pose_verify.sim.robot import STAND_IN_URDF

CLEAN = "--position-noise-m 0 --orientation-noise-deg 0"
MOUNTED = (
    "--true-mocap-in-reference 1 -2 0.1 0 0.6 0 0.8 --true-gripper-in-body 0.03 0 -0.02 0.8 0 0 0.6"
    " --true-mocap-delay-s 0.04"
)


@pytest.fixture
def verified(tmp_path, capsys):
    """Simulate, and return the result of the verify command that it prints."""

    def run(simulate, verify=""):
        assert main(["simulate", "--out", str(tmp_path / "my run"), *shlex.split(simulate)]) == 0
        command = shlex.split(capsys.readouterr().out.partition("Next: nino-verify")[2])
        main([*command, "--json", *shlex.split(verify)])
        return json.loads(capsys.readouterr().out)

    return run


def not_passed(result):
    return {c["name"]: c["outcome"] for c in result["checks"] if c["outcome"] != "pass"}


@pytest.mark.parametrize(
    "rig",
    [
        "",
        "--mocap-table",
        "--mocap-output tf",
        "--mocap-output position",
        "--mocap-output position --mocap-table",
        "--marker-bodies gripper_and_base --fault base_motion",
        "--marker-bodies gripper_and_base --mocap-output tf",
        "--occlusions-s 2 3 --lost-marker zeros",
    ],
)
def test_a_perfect_robot_scores_under_0_02_mm_with_every_rig(verified, rig):
    result = verified(f"--duration-s 10 {CLEAN} {MOUNTED} {rig}")
    assert result["verdict"] == "pass"
    assert result["position_error_m"]["max"] < 2e-5


@pytest.mark.parametrize("kind", KINDS)
def test_every_fault_fails(verified, kind):
    assert verified(f"--duration-s 6 --fault {kind}")["verdict"] == "fail"


@pytest.mark.parametrize(
    ("rig", "share"),
    [
        (CLEAN, 0.03),
        ("--lab realistic", 0.15),
        ("--lab realistic --marker-bodies gripper_and_base --mocap-output tf", 0.25),
    ],
)
def test_the_printed_truth_is_what_verify_finds_with_the_true_frames(cli, tmp_path, rig, share):
    arguments = f"--duration-s 10 --flaw-scale 2 {MOUNTED} {rig}".split()
    _, said, _ = cli("simulate", "--out", tmp_path, *arguments)
    mm, deg = map(float, re.search(r"p95 (\S+) mm, orientation p95 (\S+) deg", said).groups())
    _, text, _ = cli("verify", tmp_path / "bag", "--config", tmp_path / "settings.yaml", "--json")
    result = json.loads(text)
    assert 1000 * result["position_error_m"]["p95"] == pytest.approx(mm, rel=share)
    assert math.degrees(result["orientation_error_rad"]["p95"]) == pytest.approx(deg, rel=share)


def test_the_demo_takes_the_robot_and_the_lab(cli, tmp_path, monkeypatch):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *a: None if name == "rclpy" else find_spec(name, *a),
    )
    rig = ["--flaw-scale", 4, "--lab", "realistic", "--robot-seed", 2, "--duration-s", 6]
    status, shown, _ = cli("demo", "--out", tmp_path / "demo", *rig)
    _, said, _ = cli("simulate", "--out", tmp_path / "run", "--motion", "procedure", *rig)
    assert status == 1
    assert re.search("True error.*", said).group() in shown


def test_the_short_procedure_passes_every_check(verified):
    result = verified("--motion procedure")
    assert (result["verdict"], not_passed(result)) == ("pass", {})


def test_a_planned_run_passes_every_check(verified, tmp_path):
    joints = "r_shoulder_pitch r_shoulder_roll r_elbow r_wrist_roll r_wrist_pitch r_wrist_yaw"
    arguments = f"--gripper-frame r_gripper --visits 3 --joints {joints}".split()
    assert main(["plan", str(STAND_IN_URDF), "--out", str(tmp_path), *arguments]) == 0
    result = verified(f"--trajectory '{tmp_path}/trajectory.csv' {MOUNTED}")
    assert (result["verdict"], not_passed(result)) == ("pass", {})
    assert [target["visits"] for target in result["targets"]] == [9, 3, 3, 3, 3, 3]


def test_a_three_joint_arm_with_hobby_servos_passes_at_10_mm(verified, tmp_path, shared_data):
    urdf, tool = shared_data / "urdf/op3/robotis_op3.urdf", "--tool-in-gripper 0 -0.12 0 0 0 0 1"
    arguments = f"--gripper-frame r_el_link --joints r_sho_pitch r_sho_roll r_el {tool}".split()
    assert main(["plan", str(urdf), "--out", str(tmp_path), *arguments]) == 0
    result = verified(
        f"--trajectory '{tmp_path}/trajectory.csv' --true-model '{urdf}' --true-gripper-link "
        "r_el_link --tf-rate-hz 20 --feedback-jitter-s 0.015 --feedback-step-deg 0.3",
        f"{tool} --position-tolerance-m 0.01 --judged-samples settled",
    )
    assert (result["verdict"], not_passed(result)) == ("pass", {"turn_in_place": "not_tested"})


def test_it_says_that_the_robot_is_a_stand_in_and_keeps_an_earlier_run(tmp_path, capsys):
    arguments = ["simulate", "--out", str(tmp_path), "--duration-s", "0.1"]
    assert main(arguments) == 0
    assert "not a NINO" in capsys.readouterr().out
    assert "not a NINO" in (tmp_path / "settings.yaml").read_text()
    assert main(arguments) == 2
    assert "earlier run" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [("--duration-s 1e6", "messages a topic"), ("--mocap-table --mocap-output tf", "one body")],
)
def test_nothing_is_written_for_bad_arguments(tmp_path, capsys, arguments, words):
    assert main(["simulate", "--out", str(tmp_path / "out"), *arguments.split()]) == 2
    assert words in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
