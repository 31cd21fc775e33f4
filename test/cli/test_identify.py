import contextlib
import io
import json
import re
import shlex
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from pinocchio_oracle import assert_same_poses

from nino_pose_verify import Pose, Settings, api, identify, verify
from nino_pose_verify.cli.main import main
from nino_pose_verify.data.identification_results import Outlier
from nino_pose_verify.formats.models.reader import load_model, parse_urdf
from nino_pose_verify.report.identify.files import write_identification
from nino_pose_verify.report.identify.terminal import identification_summary

FILES = {"robot.urdf", "corrections.yaml", "calibration.yaml", "result.json", "report.html"}
#: From a camera up through the neck, and down an arm with a sliding joint and a mimic joint.
URDF = """\
<?xml version="1.0"?>
<robot name="lab">
  <!-- the lab's own -->
  <link name="torso"/><link name="camera"/><link name="upper"/><link name="lower"/>
  <link name="rod"/><link name="palm"/><link name="&lt;b&gt;: hand"/><link name="leg"/>
  <joint name="neck" type="continuous">
    <parent link="torso"/><child link="camera"/><axis xyz="0 1 0"/>
    <origin xyz="0.05 0 0.3"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="torso"/><child link="upper"/><axis xyz="0 0 1"/>
    <limit lower="-2" upper="2" effort="1" velocity="1"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper"/><child link="lower"/><axis xyz="0 1 0"/>
    <origin xyz="0.25 0 0" rpy="0 1.5707963267948966 0"/>
    <limit lower="-3" upper="3" effort="1" velocity="1"/>
  </joint>
  <joint name="slide" type="prismatic">
    <parent link="lower"/><child link="rod"/><axis xyz="0 0 1"/>
    <origin xyz="0 0.02 0.2"/>
    <limit lower="-0.1" upper="0.1" effort="1" velocity="1"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="rod"/><child link="palm"/><mimic joint="elbow" multiplier="-0.5"/>
    <origin xyz="0 0 0.1"/>
    <limit lower="-1" upper="1" effort="1" velocity="1"/>
  </joint>
  <joint name="flange" type="fixed">
    <parent link="palm"/><child link="&lt;b&gt;: hand"/>
    <origin xyz="0 0 0.08"/>
  </joint>
  <joint name="hip" type="continuous">
    <parent link="torso"/><child link="leg"/><origin xyz="0 0 -0.30"/>
  </joint>
</robot>
"""
HAND, JOINTS = "<b>: hand", ("neck", "shoulder", "elbow", "slide")
X_WM = Pose.from_euler((1, -0.5, 0.2), (0.1, 0.2, 1), "sxyz")
X_GB = Pose.from_euler((0.01, 0.03, 0.02), (0.5, 0, -0.3), "sxyz")
ELBOW_ZERO, OUTLIER = 0.03, 7
FLAGS = (
    *("--reference-frame", "camera", "--gripper-frame", HAND, "--mocap-units", "mm"),
    *("--position-tolerance-m", "0.003", "--orientation-tolerance-deg", "1"),
)


def record(path, seed, *, flawed=True, outlier=False):
    """Write 40 postures of a robot whose upper arm is 3 mm long and whose elbow reads low."""
    rng = np.random.default_rng(seed)
    q = rng.uniform(-1, 1, (40, 4)) * (1, 1.5, 1.5, 0.1)
    true = parse_urdf(URDF.replace("0.25 0 0", "0.253 0 0") if flawed else URDF)
    X_WG = true.chain("camera", HAND).forward(q + flawed * np.array([0, 0, ELBOW_ZERO, 0]))
    noise = Pose.from_rotation_vector(rng.normal(0, 1e-4, (40, 3)), rng.normal(0, 1e-3, (40, 3)))
    poses = (X_WM.inverse() @ X_WG @ X_GB @ noise).as_values() * ([1000] * 3 + [1] * 4)
    poses[OUTLIER - 1, 0] += 50 * outlier
    header = ",".join([*JOINTS, *(f"m_{axis}" for axis in ("x", "y", "z", "qx", "qy", "qz", "qw"))])
    np.savetxt(path, np.hstack([q, poses]), "%.8f", ",", header=header, comments="")
    return path


def run(folder, *arguments):
    """Run the command, and keep the result that it made."""
    results, out = [], folder / "the lab's out"

    def keeping(*args, **options):
        results.append(identify(*args, **options))
        return results[0]

    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()) as text:
        patch.setattr(api, "identify", keeping)
        status = main(["identify", *map(str, arguments), "--details", "--out", str(out)])
    document = json.loads((out / "result.json").read_text(), parse_constant=pytest.fail)
    return SimpleNamespace(
        status=status, text=text.getvalue(), out=out, result=results[0], document=document
    )


def parameters(out):
    return yaml.safe_load((out / "calibration.yaml").read_text())["/**"]["ros__parameters"]


@pytest.fixture(scope="module")
def flawed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flawed")
    (folder / "lab.urdf").write_text(URDF)
    takes = record(folder / "a.csv", 1, outlier=True), record(folder / "<i>.csv", 2)
    more = "--without", "gear-ratio,harmonics", "--without", "backlash", "--test-conditions", "<u>"
    return run(folder, *takes, "--robot-model", folder / "lab.urdf", *FLAGS, *more)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    (folder / "lab.urdf").write_text(URDF)
    take = record(folder / "a.csv", 3, flawed=False)
    keep = "--keep", "mocap-in-reference", "--mocap-in-reference", *X_WM.as_values()
    return run(folder, take, "--robot-model", folder / "lab.urdf", *FLAGS, *keep, "--json")


def test_it_leads_with_the_outcome_and_names_the_outlier(flawed):
    assert (flawed.status, {path.name for path in flawed.out.iterdir()}) == (0, FILES)
    before, after = map(float, re.findall(r"([\d.]+) mm", flawed.text.splitlines()[0]))
    assert flawed.text.startswith("IDENTIFIED") and before > 2 and after < 0.3
    assert re.search(rf"a\.csv: row {OUTLIER} +(49|50)\.", flawed.text)
    for words in ("OLD model", "motion only", "cannot tell", "would help most"):
        assert words in flawed.text
    assert "is no gain" not in flawed.text


def test_the_document_holds_the_injected_flaws(flawed):
    document = flawed.document
    assert [each["group"] for each in document["groups"]] == ["zeros", "geometry", "compliance"]
    assert document["rows"] == {"fitted": 79, "outlying": 1}
    [outlier] = document["outliers"]
    assert outlier["position_error_m"] == pytest.approx(0.05, abs=0.001)
    zeros = {zero["joint"]: zero for zero in document["values"] if zero["group"] == "zeros"}
    low, high = zeros["elbow"]["interval"]
    assert 0.02 < low < ELBOW_ZERO < high < 0.04
    assert (zeros["elbow"]["unit"], zeros["slide"]["unit"]) == ("rad", "m")
    assert re.search(r"elbow \(deg\) +1\.[67]\d* \+/- ", flawed.text)
    assert list(document["next_postures"][0]) == list(JOINTS)


def test_pinocchio_reads_the_urdf_as_the_fitted_model(flawed):
    assert_same_poses((flawed.out / "robot.urdf").read_bytes(), flawed.result.model, "camera")


def test_the_urdf_differs_only_in_origins(flawed):
    text = (flawed.out / "robot.urdf").read_text()
    differing = set(text.splitlines()) ^ set(URDF.splitlines())
    assert {line.split()[0] for line in differing} == {"<origin"}


def test_the_corrections_name_the_urdf_as_it_is_written(flawed):
    corrections = yaml.safe_load((flawed.out / "corrections.yaml").read_text())
    checksum = load_model(flawed.out / "robot.urdf").chain("camera", HAND).checksum
    assert (corrections["robot_model"], corrections["checksum"]) == ("robot.urdf", checksum)
    assert set(corrections["joints"]) == set(JOINTS)
    marks = parameters(flawed.out)["calibration_marks"]
    assert [mark for mark in marks if not mark.startswith("row=")] == [f"model={checksum}"]


def test_the_last_line_is_a_command_that_passes_a_new_recording(flawed, tmp_path, cli):
    _, _, *words = shlex.split(flawed.text.splitlines()[-1])
    assert words == ["verify", "NEW_TAKE", "--config", str(flawed.out / "calibration.yaml")]
    _, out, err = cli(words[0], record(tmp_path / "new.csv", 4), *words[2:], "--json")
    assert json.loads(out)["position_error_m"]["rmse"] < 0.0004
    assert "has changed" not in err and "without effect" not in err


def test_the_folder_can_be_moved(flawed, tmp_path):
    moved = shutil.copytree(flawed.out, tmp_path / "moved")
    settings = Settings.load(moved / "calibration.yaml")
    assert settings.robot_model == str(moved / "robot.urdf")
    assert settings.robot_corrections == str(moved / "corrections.yaml")
    assert (settings.judged_pose, settings.gripper_frame) == ("reported", HAND)
    assert (settings.position_tolerance_m, settings.test_conditions) == (0.003, "")


def test_the_page_needs_nothing_else_and_keeps_names_as_text(flawed):
    page = (flawed.out / "report.html").read_text()
    assert re.findall(r'(?:src|srcset|href)="(.{5})', page) == ["data:"] * 5
    for name in "biu":
        assert f"<{name}>" not in page and f"&lt;{name}&gt;" in page
    assert page.count("+/-") >= len(flawed.document["values"])
    assert f"row {OUTLIER}" in page


def test_without_a_gain_the_model_stays(sound):
    assert (sound.status, json.loads(sound.text)) == (3, sound.document)
    assert sound.document["headline"].startswith("NO GAIN") and sound.document["zeros"] == []
    assert (sound.out / "robot.urdf").read_text() == URDF
    corrections = yaml.safe_load((sound.out / "corrections.yaml").read_text())
    assert not (corrections["joints"] or corrections["origins"])
    saved = parameters(sound.out)
    assert saved["robot_model"] == "robot.urdf" and "robot_corrections" not in saved
    for text in (
        identification_summary({"": sound.result}, sound.out, details=True),
        (sound.out / "report.html").read_text(),
    ):
        assert "which is not used" in text and "OLD model" not in text


def test_a_kept_frame_is_saved_as_it_was_given(sound):
    saved = parameters(sound.out)
    assert saved["mocap_in_reference"] == pytest.approx(X_WM.as_values(), abs=1e-12)
    assert saved["mocap_in_reference_source"] == "given"


def test_a_clock_offset_is_not_saved_but_fitted_again(sound, tmp_path):
    calibration = sound.result.calibration
    settings = calibration.settings.replace(mocap_clock_offset_s=12.5)
    inputs = ({**sound.result.inputs[0], "mocap": "take.csv"},)
    result = replace(
        sound.result, calibration=replace(calibration, settings=settings), inputs=inputs
    )
    write_identification({"": result}, tmp_path)
    assert "mocap_clock_offset_s" not in parameters(tmp_path)
    assert "NEW_TAKE --mocap NEW_EXPORT --sync" in identification_summary({"": result}, tmp_path)


def test_useless_zeros_are_warned_of_and_many_outliers_cut_short(flawed):
    outliers = tuple(Outlier("a", f"row {i}", i / 100, 0.0) for i in range(1, 9))
    result = replace(flawed.result, zeros_alone=flawed.result.before, outliers=outliers)
    text = identification_summary({"": result}, flawed.out, details=True)
    assert "Warning: Setting only the zeros is no gain" in text and "and 3 more" in text
    assert re.findall(r"a: row (\d)", text) == list("87654")


def test_python_writes_the_same_files_and_xacro_is_expanded(tmp_path):
    xacro = '<robot name="lab" xmlns:xacro="http://www.ros.org/wiki/xacro">'
    text = URDF.replace('<robot name="lab">', xacro).replace("-0.30", "${-0.15 * 2}")
    (tmp_path / "lab.xacro").write_text(text)
    settings = Settings(
        robot_model=str(tmp_path / "lab.xacro"),
        reference_frame="camera",
        gripper_frame=HAND,
        mocap_units="mm",
    )
    without, out = ["compliance", "backlash", "gear_ratio", "harmonics"], tmp_path / "out"
    identify(record(tmp_path / "a.csv", 5), settings, without=without, out=out)
    assert {path.name for path in out.iterdir()} == FILES
    assert 'xyz="0 0 -0.3"' in (out / "robot.urdf").read_text()
    assert "xacro file expanded" in (out / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--out"),
        (["--out", ""], "--out is empty"),
        (["--out", "used"], "already holds robot.urdf"),
        (["--out", "new", "--without", "zero"], "did you mean 'zeros'"),
        (["--out", "new", "--mocap", "a", "--mocap", "b"], "--mocap once for each"),
    ],
)
def test_misuse_is_refused_before_anything_is_read(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "used").mkdir()
    (tmp_path / "used" / "robot.urdf").write_text("mine")
    status, out, err = cli("identify", "missing.csv", *arguments)
    assert (status, out) == (2, "") and words in err
    assert (tmp_path / "used" / "robot.urdf").read_text() == "mine"


def test_talos_keeps_its_document_and_is_right_by_pinocchio(shared_data, tmp_path):
    table, model = (
        shared_data / "talos" / n for n in ("left_arm_postures.csv", "talos_full_v2.urdf")
    )
    frames = "--reference-frame", "base_link", "--gripper-frame", "arm_left_7_link"
    bodies = "--mocap-body", "endeffector", "--mocap-base-body", "waist"
    done = run(tmp_path, table, "--robot-model", model, *frames, *bodies)
    urdf = (done.out / "robot.urdf").read_bytes()
    lines = zip(model.read_bytes().splitlines(), urdf.splitlines(), strict=True)
    assert [new.split()[0] for old, new in lines if old != new] == [b"<origin"] * 9
    assert_same_poses(urdf, done.result.model, "base_link")
    settings = Settings.load(done.out / "calibration.yaml", robot_corrections="")
    # With its zeros fitted, the published error is 2.92 mm.
    assert verify(table, settings).position_error_m.rmse < 0.0015


def test_a_dh_table_gets_a_urdf_and_a_table(shared_data, tmp_path):
    table, model = (shared_data / "motoman" / n for n in ("updated_leica.csv", "dh_right_arm.csv"))
    without = "--without", "compliance,backlash,gear_ratio,harmonics"
    done = run(tmp_path, table, "--robot-model", model, "--dh-convention", "standard", *without)
    assert_same_poses((done.out / "robot.urdf").read_bytes(), done.result.model, "base")
    assert "dh_convention" not in parameters(done.out)
    settings = Settings.load(done.out / "calibration.yaml", robot_corrections="")
    as_dh = settings.replace(robot_model=str(done.out / "robot_dh.csv"), dh_convention="standard")
    # The reference has 3.02 mm with the frames alone and 2.27 mm with geometry, less an outlier.
    for each in (settings, as_dh):
        assert verify(table, each).position_error_m.rmse < 0.0026
    assert "robot_dh.csv alone" in done.text
