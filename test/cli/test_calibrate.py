import json
import shlex

import numpy as np
import pytest
import yaml

from bench.calibration import random_rig
from nino_pose_verify import Settings, calibrate, verify
from nino_pose_verify.formats.bags.writer import write_bag
from nino_pose_verify.settings.fields import RECORD_SETTINGS
from nino_pose_verify.sim.simulator import Simulator

GRIPPER = ["--gripper-frame", "r_gripper"]
LIMITS = ["--position-tolerance-m", "0.005", "--orientation-tolerance-deg", "2"]
RIG = random_rig(0)
MOTIVE_HEADER = """\
Format Version,1.23,Export Frame Rate,120,Rotation Type,Quaternion,Length Units,Millimeters

,Type,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body
,Name,hand,hand,hand,hand,hand,hand,hand
,ID,1,1,1,1,1,1,1
,,Rotation,Rotation,Rotation,Rotation,Position,Position,Position
Frame,Time (Seconds),X,Y,Z,W,X,Y,Z"""


def record(folder, seed, **changes):
    """Write a bag of the one rig, and a Motive export that was started 2 s late."""
    mounting = {name: value for name, value in vars(RIG).items() if name.startswith("true_")}
    start_s = 1.7e9 + 1000 * seed
    rig = random_rig(seed, duration_s=15.0, start_stamp_s=start_s, **mounting, **changes)
    recording = Simulator(rig).recording()
    write_bag(folder / "bag", recording)
    seen = recording.streams[0][240:]
    frames = np.arange(len(seen))
    rows = np.column_stack([frames, frames / 120, seen.quaternion, 1000 * seen.position])
    np.savetxt(folder / "take.csv", rows, "%d" + ",%.6f" * 8, header=MOTIVE_HEADER, comments="")
    return folder


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return record(tmp_path_factory.mktemp("first"), 1)


@pytest.fixture(scope="module")
def biased(tmp_path_factory):
    return record(tmp_path_factory.mktemp("biased"), 2, position_bias_m=(0.02, 0, 0))


def calibrated(cli, *arguments):
    status, out, _ = cli("calibrate", *arguments, "--json")
    assert status == 0
    return json.loads(out)


def in_sample_mm(document):
    return 1000 * document["residual"]["position_error_m"]["rmse"]


def test_one_motive_take_calibrates_and_the_printed_command_verifies_the_next(
    cli, first, biased, tmp_path
):
    folder = tmp_path / "my rig"
    status, out, _ = cli(
        "calibrate", first / "bag", "--mocap", first / "take.csv", *GRIPPER, "--out", folder
    )
    assert (status, out.split()[0]) == (0, "CALIBRATED")
    assert "mocap_clock_offset_s" not in (folder / "calibration.yaml").read_text()

    def verified(segment):
        blanks = {"NEW_TAKE": segment / "bag", "NEW_EXPORT": segment / "take.csv"}
        blanks |= {"METRES": 0.005, "DEGREES": 2}
        words = shlex.split(out.splitlines()[-1].removeprefix("Next: nino-verify"))
        return json.loads(cli(*(blanks.get(word, word) for word in words), "--json")[1])

    healthy = verified(record(tmp_path, 3))
    assert (healthy["motion_verdict"], healthy["calibration"]["source"]) == ("pass", "fitted")
    assert healthy["position_error_m"]["rmse"] < 0.0005
    faulty = verified(biased)
    assert faulty["verdict"] == "fail"
    assert faulty["position_error_m"]["mean"] == pytest.approx(0.02, abs=0.0002)


def test_the_file_holds_the_calibration_and_refuses_another_set_up(cli, first, tmp_path):
    document = calibrated(cli, first / "bag", *GRIPPER, "--out", tmp_path)
    file = tmp_path / "calibration.yaml"
    values = yaml.safe_load(file.read_text())["/**"]["ros__parameters"]
    assert set(values) - set(RECORD_SETTINGS) == {
        *("mocap_in_reference", "gripper_in_body", "mocap_delay_s", "calibration_source"),
        *("position_uncertainty_m", "orientation_uncertainty_deg", "calibrated_for"),
    }
    assert {type(value) for value in values["gripper_in_body"]} == {float}
    assert values["gripper_in_body"] == document["calibration"]["gripper_in_body"]
    assert values["mocap_delay_s"] == pytest.approx(RIG.true_mocap_delay_s, abs=0.0005)
    assert cli("verify", first / "bag", "--config", file, *LIMITS)[0] == 3
    status, _, err = cli("verify", first / "bag", "--config", file, "--mocap-axes", "y_up")
    assert (status, "was made for mocap_axes" in err) == (2, True)

    status, _, err = cli("calibrate", first / "bag", *GRIPPER, "--out", tmp_path)
    assert (status, "earlier run" in err) == (2, True)


def test_without_out_the_file_is_printed(cli, first, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = cli("calibrate", first / "bag", *GRIPPER, "--mocap-units", "m")[1]
    assert not list(tmp_path.iterdir())
    assert "tests the motion only" in out
    (tmp_path / "pasted.yaml").write_text(out[out.index("# Made by") : out.index("Next:")])
    settings = Settings.load("pasted.yaml")
    assert (settings.gripper_frame, settings.mocap_units) == ("r_gripper", "m")


def test_a_fit_says_that_it_cannot_see_a_bias(cli, biased):
    status, out, _ = cli("verify", biased / "bag", *GRIPPER, "--fit", *LIMITS)
    assert status == 0
    assert out.startswith("PASS (motion only)") and "first or last joint would not show" in out


def test_a_kept_frame_comes_back_as_given(cli, first):
    origin = RIG.true_mocap_in_reference
    given = ["--mocap-in-reference", *origin, "--keep", "mocap_in_reference"]
    document = calibrated(cli, first / "bag", *GRIPPER, *given)
    assert document["calibration"]["mocap_in_reference"] == pytest.approx(origin, abs=1e-12)
    assert document["uncertainty"]["mocap_in_reference"] is None


@pytest.fixture
def own_then_fitted(tmp_path):
    own, earlier = tmp_path / "own.yaml", tmp_path / "earlier.yaml"
    own.write_text("/**: {ros__parameters: {position_uncertainty_m: 0.004}}")
    earlier.write_text(
        "/**: {ros__parameters: {position_uncertainty_m: 0.05, orientation_uncertainty_deg: 5, "
        "calibration_source: fitted, gripper_frame: r_gripper}}"
    )
    return own, earlier


@pytest.mark.parametrize("command", [["calibrate"], ["verify", "--fit"]], ids=" ".join)
@pytest.mark.parametrize("by_flag", [False, True])
def test_the_users_own_uncertainty_outlasts_that_of_an_earlier_fit(
    cli, first, own_then_fitted, command, by_flag
):
    own, earlier = own_then_fitted
    given = ["--position-uncertainty-m", 0.004] if by_flag else ["--config", own]
    out = cli(*command, first / "bag", *given, "--config", earlier, "--json")[1]
    settings = json.loads(out)["settings"]
    assert settings["position_uncertainty_m"] == 0.004
    assert settings["orientation_uncertainty_deg"] < 0.5


def test_python_keeps_the_same_uncertainty_through_fit_after_fit(first, own_then_fitted):
    settings = calibrate(first / "bag", Settings.load(*own_then_fitted)).settings
    assert settings.position_uncertainty_m == 0.004
    assert settings.orientation_uncertainty_deg < 0.5
    assert verify(first / "bag", settings, fit=True).settings.position_uncertainty_m == 0.004


def test_the_uncertainty_of_an_earlier_result_is_replaced(first, tmp_path):
    noisy = record(tmp_path, 5, position_noise_m=0.002)
    earlier = calibrate(noisy / "bag", Settings(gripper_frame="r_gripper")).settings
    later = calibrate(first / "bag", earlier).settings
    assert later.position_uncertainty_m < 0.001 < 0.004 < earlier.position_uncertainty_m


def test_one_axis_exits_3_and_writes_nothing(cli, tmp_path):
    segment = record(tmp_path, 4, motion="single_axis")
    status, out, err = cli("calibrate", segment / "bag", *GRIPPER, "--out", tmp_path / "out")
    assert (status, out) == (3, "")
    assert "second axis" in err
    assert not list(tmp_path.glob("out/*"))


def test_a_wrong_unit_is_named_and_gives_no_calibration(cli, first, tmp_path):
    wrong = ["calibrate", first / "bag", *GRIPPER, "--mocap-units", "mm", "--out", tmp_path]
    status, out, _ = cli(*wrong)
    assert (status, out[:8]) == (3, "POOR FIT")
    status, out, _ = cli(*wrong, "--json")
    document = json.loads(out)
    assert (status, document["poor_fit"], document["findings"][0]["kind"]) == (3, True, "units")
    assert not list(tmp_path.iterdir())


def test_eth_arm(cli, shared_data):
    folder = shared_data / "eth-arm"
    document = calibrated(cli, folder / "robot.csv", "--mocap", folder / "camera.csv")
    assert 10.6 <= in_sample_mm(document) <= 11.5
    assert 0.012 <= document["calibration"]["mocap_delay_s"] <= 0.025
    assert not document["poor_fit"]


def test_talos(cli, shared_data):
    folder = shared_data / "talos"
    document = calibrated(
        cli,
        folder / "left_arm_postures.csv",
        *("--robot-model", folder / "talos_full_v2.urdf"),
        *("--reference-frame", "base_link", "--gripper-frame", "arm_left_7_link"),
        *("--mocap-body", "endeffector", "--mocap-base-body", "waist"),
    )
    assert 6.5 <= in_sample_mm(document) <= 8.0
    assert in_sample_mm(document) < 1000 * document["held_out"]["position_error_m"]["rmse"] < 9


def test_motoman(cli, shared_data):
    folder = shared_data / "motoman"
    model = ["--robot-model", folder / "dh_right_arm.csv", "--dh-convention", "standard"]
    document = calibrated(cli, folder / "updated_leica.csv", *model)
    assert 3.1 <= in_sample_mm(document) <= 3.3
    assert (document["pairs"], document["residual"]["orientation_error_rad"]) == (587, None)
