import re
import shutil
from pathlib import Path

import corrected_arm
import pytest
import yaml

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.corrections import load_robot
from nino_pose_verify.formats.models.reader import load_model
from nino_pose_verify.nodes.launching import recording
from nino_pose_verify.nodes.launching.live_settings import node_settings
from nino_pose_verify.settings import Settings

XACRO = """<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>"""


def command_for(*grippers, **options):
    return recording.record_command(Path("/a b/bag"), grippers, Path("qos.yaml"), **options)


def new_recording(*grippers):
    return recording.RecordingFolder(grippers).path


def test_the_recorder_takes_what_verification_reads_and_nothing_else():
    settings = Settings(
        mocap_topic="mocap/hand", mocap_base_topic="/mocap/base", calibration_source="fitted"
    )
    command = command_for(settings, settings.replace(tf_topic="/b/tf"))
    wanted = ["/tf", "/tf_static", "/robot_description", "/joint_states", "/joint_commands"]
    wanted += ["/mocap/hand", "/mocap/base", "/b/tf", "/b/tf_static", "/b/robot_description"]
    others = ["/camera/image", "/other/tf", "/mocap/hand/twist", "/pose_sampler/pose"]
    regex = command[command.index("--regex") + 1]
    assert [topic for topic in wanted + others if re.search(regex, topic)] == wanted
    assert "--topic-types" not in command
    assert command[command.index("--output") + 1] == "/a b/bag"
    qos = yaml.safe_load(recording.recorder_qos([settings]))
    assert qos["/tf_static"]["durability"] == "transient_local"
    assert qos["/tf"]["reliability"] == qos["/mocap/hand"]["reliability"] == "best_effort"


@pytest.mark.parametrize("named", [{}, {"mocap_topic": "/perhaps"}])
def test_every_candidate_is_recorded_until_a_calibration_proves_the_pairing(named):
    command = command_for(Settings(**named))
    assert {"--topic-types", "geometry_msgs/msg/PoseStamped"} <= set(command)
    assert re.search(command[command.index("--exclude-regex") + 1], "/left/pose_sampler/pose")
    assert ("--all" in command_for(Settings(**named), knows_types=False)) == (not named)


def test_each_gripper_keeps_its_own_model_and_calibration(tmp_path):
    grippers = []
    for name in ("left", "right"):
        (tmp_path / name).write_text(f'<robot name="a"><link name="{name}"/></robot>')
        grippers.append(Settings(namespace=name, robot_model=tmp_path / name, output_dir=tmp_path))
    folder = recording.RecordingFolder(grippers)
    (tmp_path / "made.yaml").write_text("/right/**: {ros__parameters: {mocap_delay_s: 0.02}}")
    folder.add_calibration("right", tmp_path / "made.yaml")
    for name, delay_s in (("left", 0), ("right", 0.02)):
        saved = Settings.load(folder.path / "settings.yaml", namespace=name)
        assert (*load_model(saved.robot_model).links, saved.mocap_delay_s) == (name, delay_s)


def test_the_saved_settings_are_those_in_force(tmp_path):
    settings = Settings(
        reference_frame="", mocap_body="010", test_conditions='a: "b" # ü', sample_rate_hz=10
    )
    folder = new_recording(settings.replace(output_dir=tmp_path))
    assert folder.parent == tmp_path
    assert Settings.load(folder / "settings.yaml") == settings


@pytest.mark.parametrize("kind", ["xacro", "dh"])
def test_the_robot_model_travels_with_the_recording(tmp_path, kind):
    lab = tmp_path / "lab"
    lab.mkdir()
    if kind == "xacro":
        pytest.importorskip("xacro")
        (lab / "hand.xacro").write_text(XACRO.format('<link name="hand"/>'))
        (lab / "model").write_text(XACRO.format('<xacro:include filename="hand.xacro"/>'))
    else:
        (lab / "model").write_text("a_m,alpha_deg,d_m,theta_deg\n0.3,0,0,0\n")
    links = load_model(lab / "model", "standard").links
    settings = Settings(robot_model=lab / "model", dh_convention="standard", output_dir=lab)
    elsewhere = new_recording(settings).rename(tmp_path / "elsewhere")
    shutil.rmtree(lab)
    saved = Settings.load(elsewhere / "settings.yaml")
    assert load_model(saved.robot_model, saved.dh_convention).links == links


def test_the_corrections_travel_too(tmp_path):
    lab = corrected_arm.write(tmp_path / "lab")
    given = {"robot_corrections": lab / "corrections.yaml", "output_dir": lab}
    settings = node_settings({**given, "pose_convention": "rep103", "position_tolerance_m": 0.01})
    elsewhere = new_recording(settings).rename(tmp_path / "elsewhere")
    shutil.rmtree(lab)
    assert load_robot(Settings.load(elsewhere / "settings.yaml"))[1] == corrected_arm.CORRECTIONS


def test_an_unusable_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write to"):
        new_recording(Settings(output_dir=tmp_path / "file"))
