"""What was matched to a robot's own reports gives no PASS of its pose."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from four_joints import URDF, pose, postures

from nino_pose_verify import Settings, verify

CASES = URDF.parent
POS = ("--position-tolerance-m", 0.005)
TOL = (*POS, "--orientation-tolerance-deg", 2)
ARM4 = ("--robot-model", URDF, "--gripper-frame", "gripper")
FRAMES = ("--keep", "mocap_in_reference,gripper_in_body")
MOTION = ("--judged-claim", "motion")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def verified(cli):
    def call(*arguments):
        status, out, _ = cli("verify", *arguments, "--json")
        result = json.loads(out)
        assert status == {"pass": 0, "fail": 1, "inconclusive": 3}[result["verdict"]]
        return result

    return call


def verdicts(result):
    return result["claim"], result["verdict"], result["motion_verdict"]


def check(result, name):
    return next(each for each in result["checks"] if each["name"] == name)


@pytest.mark.parametrize("zeros_deg", [(0, 0, 0, 0), (10, 0, 0, 0), (0, 0, 0, -10)])
def test_fitted_frames_show_the_motion_and_not_the_pose(cli, verified, zeros_deg):
    cli("calibrate", postures("a.csv", zeros_deg), *ARM4, "--out", "rig")
    run = postures("b.csv", zeros_deg, seed=1), *ARM4, *TOL, "--config", "rig/calibration.yaml"
    result = verified(*run, "--junit", "checks.xml")
    assert verdicts(result) == ("pose", "inconclusive", "pass")
    assert result["headline"].startswith("MOTION OK, PLACEMENT NOT TESTED  position p95")
    assert (check(result, "origin")["outcome"], result["findings"]) == ("not_tested", [])
    assert ElementTree.parse("checks.xml").find(".//failure").get("type") == "inconclusive"
    narrowed = verified(*run, *MOTION)
    assert verdicts(narrowed) == ("motion", "pass", "pass")
    assert narrowed["headline"].startswith("PASS (motion only)  ")
    assert narrowed["judged"] == result["judged"]


def test_fit_implies_the_motion_unless_the_pose_is_stated(verified):
    run = postures("a.csv"), *ARM4, *TOL, "--fit"
    assert verdicts(result := verified(*run)) == ("motion", "pass", "pass")
    assert result["settings"]["judged_claim"] is None
    assert verdicts(verified(*run, "--judged-claim", "pose")) == ("pose", "inconclusive", "pass")
    stated = Settings(position_tolerance_m=0.005, orientation_tolerance_deg=2, judged_claim="pose")
    assert verify("a.csv", stated, fit=True).verdict == "inconclusive"


@pytest.mark.parametrize("claim", ["pose", "motion"])
def test_a_wrong_motion_fails_under_both_claims(verified, claim):
    result = verified(
        postures("a.csv", (0, 8, 0, 0)), *ARM4, *TOL, "--fit", "--judged-claim", claim
    )
    assert verdicts(result) == (claim, "fail", "fail")


def test_no_file_sets_the_claim(cli):
    table = postures("a.csv", (0, 2, 0, 0), count=20)
    for command in ("calibrate", "identify", "verify", "doctor"):
        cli(command, table, *ARM4, *TOL, *MOTION, "--out", command)
    files = [*Path().glob("*/*.yaml"), *(CASES.parents[2] / "config").glob("*.yaml")]
    assert {file.parent.name for file in files} >= {"calibrate", "identify", "verify", "doctor"}
    assert [file for file in files if "\n    judged_claim:" in file.read_text()] == []


@pytest.mark.parametrize("keep", [(), FRAMES])
def test_a_late_robot_does_not_pass_on_a_fitted_delay(cli, verified, keep):
    _, _, notes = cli("calibrate", CASES / "late_a.csv", *ARM4, *keep, "--out", "rig")
    result = verified(CASES / "late_b.csv", *ARM4, *TOL, "--config", "rig/calibration.yaml")
    assert verdicts(result) == ("pose", "inconclusive", "pass")
    for said in (notes, " ".join(result["reasons"])):
        assert "150 ms" in said and "robot reports its pose late" in said and "clock" in said


def test_nor_on_one_that_is_suggested_typed_or_synchronised(verified):
    run = CASES / "late_b.csv", *ARM4, *TOL
    assert "late" in verified(*run, "--out", "first")["findings"][0]["message"]
    for how in (["--config", "first/suggested.yaml"], ["--mocap-delay-s", -0.15], ["--sync"]):
        assert verdicts(verified(*run, *how)) == ("pose", "inconclusive", "pass")
    # Only here does the user vouch for a clock that is behind.
    assert verified(*run, "--mocap-clock-offset-s", -0.15)["verdict"] == "pass"


@pytest.mark.parametrize(("late_s", "verdict"), [(1.2, "inconclusive"), (-0.03, "pass")])
def test_a_suggested_clock_offset_hides_no_late_robot(cli, verified, late_s, verdict):
    cli("simulate", "--duration-s", 15, "--true-mocap-delay-s", -late_s, "--out", "run")
    run = "run/bag", "--gripper-frame", "r_gripper", *TOL
    assert verified(*run, "--out", "first")["verdict"] == "fail"
    result = verified(*run, "--config", "first/suggested.yaml")
    assert verdicts(result) == ("pose", verdict, "pass")


def test_a_suggested_origin_hides_no_robot_that_is_low(verified):
    assert verified(CASES / "low_a.csv", *ARM4, *TOL, "--out", "a")["verdict"] == "fail"
    result = verified(CASES / "low_b.csv", *ARM4, *TOL, "--config", "a/suggested.yaml")
    assert verdicts(result) == ("pose", "inconclusive", "pass")


def test_a_mirror_and_a_reversed_first_joint_are_both_named(cli, verified):
    case = CASES / "first_joint_reversed"
    run = case / "run.csv", "--robot-model", case / "arm.urdf", *TOL
    run += "--gripper-frame", "tool", "--reference-frame", "base"
    findings = {each["kind"]: each["message"] for each in verified(*run, "--out", "a")["findings"]}
    assert set(findings) == {"handedness", "joint_sign"} and "pan" in findings["joint_sign"]
    cli("calibrate", *run, "--config", "a/suggested.yaml", *FRAMES, "--out", "rig")
    for file in ("a/suggested.yaml", "rig/calibration.yaml"):
        assert verdicts(verified(*run, "--config", file)) == ("pose", "inconclusive", "pass")
    assert verified(*run, "--mocap-axes", "x,-y,z")["verdict"] == "pass"


@pytest.mark.parametrize(
    ("turn_deg", "verdict"), [((90, 0, 0), "pass"), ((0, 0, 90), "inconclusive")]
)
def test_of_suggested_axes_only_y_up_cannot_be_the_robots_doing(verified, turn_deg, verdict):
    X = pose([0, 0, 0], turn_deg)
    run = postures("a.csv", X_WM=X, X_BG=X.T), *ARM4, *TOL
    assert verified(*run, "--out", "a")["findings"][0]["kind"] == "axis_map"
    assert verdicts(verified(*run, "--config", "a/suggested.yaml")) == ("pose", verdict, "pass")


def test_the_file_of_identify_judges_the_reported_pose(cli, verified):
    model = "--robot-model", CASES / "arm6.urdf", "--gripper-frame", "gripper"
    cli(
        "identify", CASES / "id_a.csv", *model, *FRAMES, "--judged-pose", "calculated", "--out", "a"
    )
    run = CASES / "id_b.csv", *TOL, "--config", "a/calibration.yaml"
    result = verified(*run)
    assert result["verdict"] == "fail"
    assert result["judged"]["position"]["error_m"] == pytest.approx(0.027, abs=5e-4)
    assert [(f["kind"], f["settings"]) for f in result["findings"]] == [("other_model", {})]
    assert verified(*run, "--judged-pose", "calculated")["verdict"] == "pass"


@pytest.mark.parametrize(
    ("bag", "reason", "coverage"),
    [("mocap_last_3s", "no_mocap", 0.05), ("cut", "lost_in_file", 0.5)],
)
def test_what_was_not_compared_counts_against_coverage(verified, bag, reason, coverage):
    result = verified(CASES / bag, "--gripper-frame", "gripper", *TOL, *MOTION)
    assert (result["verdict"], [*result["samples"]["skipped"]]) == ("inconclusive", [reason])
    assert result["samples"]["coverage"] == pytest.approx(coverage, abs=0.03)


@pytest.mark.parametrize("table", ["jam.csv", "slips.csv", "copy.csv"])
def test_what_the_gripper_may_have_done_is_not_put_down_to_mocap(verified, table):
    assert verdicts(verified(CASES / table, *POS)) == ("pose", "inconclusive", "inconclusive")
