import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from scenarios import at_rest, bag, edge, mocap, mocap_times, ns, robot_times, shifted, wander
from scipy.spatial.transform import Rotation

import nino_pose_verify
from nino_pose_verify.cli.main import main
from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.formats.bags.writer import write_bag

LIMITS = ["--position-tolerance-m", "0.005", "--orientation-tolerance-deg", "2"]


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    for name, spoil, seen_s in [
        ("good", None, 8),
        ("biased", shifted((0.02, 0, 0)), 8),
        ("short", None, 2),
    ]:
        seen = mocap(wander, mocap_times(seen_s), 0.0001, spoil)
        write_bag(folder / name, bag([edge(wander, robot_times(8))], seen))
    return folder


def test_the_worked_example_gives_5_39_mm(cli, tmp_path):
    for name, position in (("robot", "0.400,0.100,0.250"), ("mocap", "0.404,0.097,0.252")):
        (tmp_path / f"{name}.csv").write_text(f"time,x,y,z,qx,qy,qz,qw\n0,{position},0,0,0,1\n")
    status, out, _ = cli(
        "verify", tmp_path / "robot.csv", "--mocap", tmp_path / "mocap.csv", "--json"
    )
    assert (status, round(json.loads(out)["position_error_m"]["max"] * 1000, 2)) == (3, 5.39)


@pytest.mark.parametrize(
    ("name", "status", "word"),
    [("good", 0, "PASS"), ("biased", 1, "FAIL"), ("short", 3, "INCONCLUSIVE")],
)
def test_the_verdict_leads_and_sets_the_exit_status(cli, bags, name, status, word):
    got, out, err = cli("verify", bags / name, *LIMITS)
    assert (got, out.split()[0]) == (status, word)
    assert "only candidate" in err


def test_files_go_under_out_and_never_over_an_earlier_run(cli, bags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("verify", bags / "good", *LIMITS)
    assert list(tmp_path.iterdir()) == []
    _, out, _ = cli("verify", bags / "good", *LIMITS, "--out", "run", "--json")
    stored = (tmp_path / "run/result.json").read_text()
    assert json.loads(stored) == json.loads(out)
    with (tmp_path / "run/errors.csv").open() as file:
        assert len(list(csv.DictReader(file))) == 800
    status, _, err = cli("verify", bags / "biased", *LIMITS, "--out", "run")
    assert (status, "earlier run" in err) == (2, True)
    assert (tmp_path / "run/result.json").read_text() == stored


@pytest.mark.parametrize(
    ("names", "status"),
    [
        (["good", "good"], 0),
        (["good", "short"], 3),
        (["short", "biased", "good"], 1),
        (["good", "absent"], 2),
    ],
)
def test_several_recordings_exit_with_the_worst_status(cli, bags, names, status):
    got, out, _ = cli("verify", *(bags / name for name in names), *LIMITS)
    assert got == status
    assert all(name in out for name in names)


@pytest.mark.parametrize("convention", ["rep103", "gltf", "unity", "gltf_authored"])
def test_a_sampler_recording_in_any_convention_gives_the_same_errors(
    cli, bags, tmp_path, convention
):
    rate = ["--sample-rate-hz", "10"]
    assert (
        cli("sample", bags / "biased", "--pose-convention", convention, "--out", tmp_path, *rate)[0]
        == 0
    )
    direct = json.loads(cli("verify", bags / "biased", *rate, "--json")[1])
    stored = json.loads(cli("verify", tmp_path, "--mocap", bags / "biased", "--json")[1])
    assert stored["samples"] == direct["samples"]
    assert stored["position_error_m"] == pytest.approx(direct["position_error_m"], abs=1e-12)


def test_flags_take_values_that_begin_with_a_minus(cli, bags):
    pose = ["-0.02", "-1e-05", "-.0", "0", "0", "0", "-1"]
    _, out, _ = cli("verify", bags / "biased", "--mocap-in-reference", *pose, *LIMITS, "--json")
    assert json.loads(out)["verdict"] == "pass"
    _, out, _ = cli("verify", bags / "good", "--mocap-axes", "-y,z,x", "--json")
    assert json.loads(out)["settings"]["mocap_axes"] == "-y,z,x"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "COMMAND"),
        (["verify"], "INPUT"),
        (["verify", "{bags}/god"], "did you mean 'good'"),
        (["verify", "~nobody_here/run"], "no file or folder '~nobody_here/run'"),
        (["verify", "{bags}/good", "--config", "~nobody_here/lab.yaml"], "cannot read"),
        (["verify", "{bags}/good", "--robot-model", "~nobody_here/a.urdf"], "~nobody_here/a.urdf"),
        (["verify", "{bags}/good", "--griper-frame", "x"], "did you mean '--gripper-frame'"),
        (["verify", "{bags}/good", "--min-coverage", "80"], "from 0 to 1"),
        (["verify", "{bags}/good", "--config", "{bags}/none.yaml"], "cannot read"),
        (
            ["verify", "{bags}/good", "--out", "{bags}/good/metadata.yaml/x"],
            "cannot use the folder",
        ),
        (["verify", "{bags}/good", "--gripper-frame", "\x1b[2J"], r"\x1b[2J"),
        (["sample", "{bags}/good", "--out", "{bags}/x"], "pose_convention"),
    ],
)
def test_bad_usage_is_one_clear_line(cli, bags, arguments, said):
    status, out, err = cli(*(argument.format(bags=bags) for argument in arguments))
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert err.startswith("error: ")
    assert said in err


def test_a_file_is_not_compared_with_itself(cli, tmp_path):
    path = tmp_path / "poses.txt"
    np.savetxt(path, np.column_stack([robot_times(8), *wander(robot_times(8))]))
    status, _, err = cli("verify", path, "--mocap", path, *LIMITS)
    assert (status, "compared with itself" in err) == (2, True)


def test_freiburg_agrees_with_evo(cli, shared_data):
    stem = shared_data / "exports/tum-euroc/freiburg1_xyz"
    _, out, _ = cli(
        "verify", f"{stem}-rgbdslam.txt", "--mocap", f"{stem}-groundtruth.txt", "--json"
    )
    assert json.loads(out)["position_error_m"]["rmse"] == pytest.approx(0.020074, rel=0.001)


@pytest.mark.parametrize(("name", "published_mm"), [("table1", 0.0318), ("wall1", 0.0433)])
def test_the_motomans_repeatability(shared_data, name, published_mm):
    folder = shared_data / "motoman"
    settings = nino_pose_verify.Settings(
        robot_model=folder / "dh_right_arm.csv", dh_convention="standard"
    )
    [target] = nino_pose_verify.verify(folder / f"leica_rep_{name}.csv", settings).targets
    assert round(target.repeatability_m * 1000, 4) == published_mm


def test_every_public_name_is_there():
    assert all(callable(getattr(nino_pose_verify, name)) for name in nino_pose_verify.__all__)


def test_help_imports_no_numerical_library():
    code = (
        "import sys; from nino_pose_verify.cli.main import build_parser; build_parser('verify');"
        "print(sorted({'bs4', 'numpy', 'scipy', 'rclpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("flag", ["--sync", "--fit"])
def test_a_fit_that_the_motion_cannot_support_is_an_inconclusive_result(cli, tmp_path, flag):
    seen = mocap(at_rest, mocap_times(8), 0.0002, shifted((0.5, 0, 0)))
    write_bag(tmp_path / "bag", bag([edge(at_rest, robot_times(8))], seen))
    status, out, _ = cli("verify", tmp_path / "bag", flag, *LIMITS, "--json", "--out", tmp_path)
    result = json.loads(out)
    assert (status, result["samples"]["skipped"]) == (3, {"not_fitted": 800})
    assert result["reasons"][0].startswith("Cannot fit")


SLIDER = """<robot name="slider"><link name="base"/><link name="hand"/>
<joint name="lift" type="prismatic"><parent link="base"/><child link="hand"/><axis xyz="0 0 1"/>
<limit lower="0" upper="1" effort="1" velocity="1"/></joint></robot>"""


def test_joints_that_stand_in_are_carried_by_the_base_on_tf(cli, tmp_path):
    def lifted(t):
        position, quaternion = wander(t)
        return position + Rotation.from_quat(quaternion).apply((0, 0, 0.2)), quaternion

    t = robot_times(8)
    recording = bag(
        [edge(wander, t, child="base")],
        mocap(lifted, mocap_times(8), 0.0001),
        joints=JointStream(ns(t), ("lift",), np.full((len(t), 1), 0.2)),
        robot_description=SLIDER,
    )
    write_bag(tmp_path / "bag", recording)
    status, out, _ = cli("verify", tmp_path / "bag", "--gripper-frame", "hand", *LIMITS, "--json")
    assert (status, json.loads(out)["samples"]["compared"]) == (0, 800)


def test_a_recording_is_not_compared_with_its_own_file(cli, bags, tmp_path):
    cli("sample", bags / "good", "--pose-convention", "rep103", "--out", tmp_path)
    status, _, err = cli("verify", tmp_path, "--mocap", tmp_path / "poses.csv", *LIMITS)
    assert (status, "compared with itself" in err) == (2, True)


def test_sampling_a_table_whose_time_starts_again_logs_the_reset(cli, tmp_path):
    rows = [f"{t / 10},{t / 10},0,0,0,0,0,1" for t in [*range(30), *range(30)]]
    (tmp_path / "robot.csv").write_text("\n".join(["time (s),x,y,z,qx,qy,qz,qw", *rows]))
    out = tmp_path / "out"
    _, said, _ = cli("sample", tmp_path / "robot.csv", "--pose-convention", "gltf", "--out", out)
    assert "Recorded 60 poses" in said
    assert json.loads((out / "events.jsonl").read_text())["from_s"] == 2.9


def test_without_a_calibration_the_next_step_is_to_make_one(cli, tmp_path):
    origin = ("--true-mocap-in-reference", 1.2, -0.4, 0, 0, 0, 0.6, 0.8)
    cli("simulate", "--duration-s", 10, *origin, "--out", tmp_path)
    given = ("--gripper-frame", "r_gripper", "--position-tolerance-m", 0.005)
    status, out, _ = cli("verify", tmp_path / "bag", *given, "--out", tmp_path / "result")
    step = out.rpartition("Next: ")[2]
    assert (status, "auto_calibrate:=true" in step, "suggested.yaml" in step) == (1, True, False)


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path, monkeypatch):
    table = tmp_path / "t.csv"
    table.write_text("name,robot_x,robot_y,robot_z,x,y,z\nZo\xeb,0,0,1,0,0,1.001\n", "utf-8")
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["verify", str(table), "--details"]) == 3
    terminal.seek(0)
    assert "Zo\\xeb" in terminal.read()
