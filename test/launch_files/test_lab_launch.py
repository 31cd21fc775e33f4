import json
import shutil
from pathlib import Path

import corrected_arm
import numpy as np
import pytest
from ros_support import Driver
from scenarios import robot_times

import nino_pose_verify
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import specs
from nino_pose_verify.settings.parameter_files import format_parameter_file

URDF = Path(nino_pose_verify.__file__).parent / "sim" / "stand_in.urdf"

SIMULATOR_XML = """<launch>
  <arg name="config" default="the driver's own"/>
  <arg name="port"/>
  <log message="robot: $(var config), port $(var port)"/>
  <push-ros-namespace namespace="nino"/>
  <node pkg="nino_pose_verify" exec="nino_sim" output="screen">
    <param name="duration_s" value="6.0"/>
    <param name="marker_bodies" value="gripper_and_base"/>
    <remap from="/tf" to="/unused_tf"/>
    <remap from="/tf_static" to="/unused_tf_static"/>
    <remap from="/robot_description" to="/unused_description"/>
    <remap from="/joint_states" to="/servos/state"/>
  </node>
</launch>"""
MOCAP_YAML = """launch:
  - arg: {name: port, default: "3883"}
  - log: {message: "mocap: port $(var port)"}
"""
LATE_READER_PY = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo
from launch.substitutions import LaunchConfiguration

def generate_launch_description():
    late = LogInfo(msg=["read later: ", LaunchConfiguration("name")])
    return LaunchDescription([
        DeclareLaunchArgument("name"), ExecuteProcess(cmd=["true"], on_exit=[late])
    ])
"""


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("name", ["lab", "demo", "replay"])
def test_every_setting_is_a_documented_argument(launcher, name):
    shown = launcher.run(name, "--show-args")
    for spec in specs(Settings).values():
        assert f"'{spec.name}':\n        {spec.help}" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"config": "nowhere.yaml"}, "nowhere.yaml: cannot read this file"),
        ({"position_tolerence_m": 1}, "did you mean 'position_tolerance_m'"),
        ({"sample_rate_hz": "fast"}, "sample_rate_hz must be a number"),
        ({"mocap_package": "no_such_package"}, "no package 'no_such_package'"),
        ({"driver_launch": URDF}, "cannot load the launch file"),
        ({"record": "true", "rqt": "maybe"}, "rqt must be true or false"),
    ],
)
def test_bad_input_is_one_error_before_anything_starts(launcher, arguments, message):
    output = launcher.run("lab", status=1, gripper_frame="hand", **arguments)
    assert message in output.splitlines()[-1]
    assert output.count("[ERROR]") == 1
    assert "process started" not in output
    assert not launcher.results.exists()


def test_an_including_file_keeps_its_own_arguments_but_may_not_misspell_ours(launcher, tmp_path):
    launcher.need("launch_xml")
    wrapper = """<launch><arg name="mine"/><group>
      <include file="$(find-pkg-share nino_pose_verify)/launch/lab.launch.py">
        <arg name="griper_frame" value="$(var mine)"/>
      </include></group></launch>"""
    output = launcher.run(write(tmp_path / "my.launch.xml", wrapper), status=1, mine="hand")
    assert "unknown launch argument 'griper_frame'" in output


def test_a_node_that_refuses_ends_the_launch_with_its_message(launcher):
    output = launcher.run(
        "lab", status=1, gripper_frame="hand", calibrated_for="gripper_frame=foot"
    )
    assert "the calibration was made for gripper_frame 'foot'" in output.splitlines()[-1]


def test_text_reaches_the_nodes_and_the_driver_and_ctrl_c_writes_the_results(launcher, tmp_path):
    conditions = "on: a \"stand\" $(var x) `true` {0} 'ü' #1"
    process = launcher.start(
        "lab",
        gripper_frame="no",
        reference_frame="''",
        mocap_body=1,
        sample_rate_hz=50,
        tool_in_gripper="[0, 0, 0.1, 0, 0, 0, 1]",
        test_conditions=conditions,
        driver_launch=write(tmp_path / "a b" / "late.launch.py", LATE_READER_PY),
        driver_args="name:='left $(arm)' nmae:=1",
        rviz=not launcher.installed("rviz2"),
    )
    launcher.ros.status("pose_sampler: tf")
    launcher.ros.status("pose_verifier: verdict")
    if launcher.installed("diagnostic_aggregator"):
        from diagnostic_msgs.msg import DiagnosticArray

        arrays = launcher.ros.listen(DiagnosticArray, "/diagnostics_agg")
        launcher.ros.wait_for(lambda: arrays and any(s.values for s in arrays[-1].status))
        assert "/Verifier/verdict" in {status.name for status in arrays[-1].status}
    assert process.stop() == 0
    settings = launcher.result()["settings"]
    assert [settings[name] for name in ("gripper_frame", "reference_frame")] == ["no", ""]
    assert (settings["mocap_body"], settings["test_conditions"]) == ("1", conditions)
    assert settings["tool_in_gripper"] == [0, 0, 0.1, 0, 0, 0, 1]
    assert "read later: left $(arm)" in process.output
    assert "declares no argument 'nmae'" in process.output
    assert launcher.installed("rviz2") or "rviz2 is missing" in process.output


def test_the_calibration_of_a_corrected_robot_reaches_the_nodes(launcher, tmp_path):
    file = corrected_arm.write(tmp_path / "made") / "calibration.yaml"
    process = launcher.start("lab", calibration=file, state_publisher="false", aggregator="false")
    launcher.ros.status("pose_verifier: tf", saying="no joint feedback")
    recording = corrected_arm.recording(robot_times(4, 50))
    driver = Driver(launcher.ros, recording, {"/tf": 2, "/joint_states": 2, "/mocap": 1})
    launcher.ros.status("pose_sampler: tf", saying="calculated from corrected joint states")
    driver.finish()
    assert process.stop() == 0
    assert launcher.result()["position_error_m"]["p95"] < 0.001


def test_a_lab_run_is_recorded_for_someone_else(launcher, tmp_path):
    launcher.need("launch_xml", "launch_yaml", "robot_state_publisher", "ros2bag")
    pytest.importorskip("rosbags")
    prefix = tmp_path / "workspace"
    write(prefix / "share/ament_index/resource_index/packages/servos")
    write(prefix / "share/servos/launch/bringup.launch.xml", SIMULATOR_XML)
    config = {
        "reference_frame": "base_link",
        "gripper_frame": "r_gripper",
        "joint_states_topic": "/servos/state",
        "mocap_topic": "/mocap/gripper/pose",
        "mocap_base_topic": "/mocap/base/pose",
        "pose_convention": "rep103",
        "sample_rate_hz": 100.0,
        "position_tolerance_m": 0.01,
        "orientation_tolerance_deg": 3.0,
    }
    model = shutil.copy(URDF, tmp_path / "my robot.urdf")
    process = launcher.start(
        "lab",
        env={"AMENT_PREFIX_PATH": f"{prefix}:{launcher.ros.env['AMENT_PREFIX_PATH']}"},
        config=write(tmp_path / "lab.yaml", format_parameter_file(config)),
        driver_package="servos",
        driver_launch="bringup.launch.xml",
        driver_args="port:=/dev/ttyUSB0",
        mocap_launch=write(tmp_path / "mocap.launch.yaml", MOCAP_YAML),
        robot_model=model,
        record="true",
    )
    launcher.ros.wait_for(lambda: "[nino_sim-1]: process has finished" in process.output)
    assert process.stop() == 0
    assert "robot: the driver's own, port /dev/ttyUSB0" in process.output
    assert "mocap: port 3883" in process.output
    live = launcher.result()
    rows = (launcher.folders("pose_verifier")[0] / "errors.csv").read_text().splitlines()
    # Joint states come every 10 ms. A throttled robot_state_publisher passes one in five.
    assert np.median(np.diff([int(row.partition(",")[0]) for row in rows[1:]])) == 10_000_000
    assert live["position_error_m"]["p95"] < 0.002

    Path(model).unlink()
    verified = launcher.verify(launcher.folders("recording")[0].rename(tmp_path / "handed on"))
    launcher.assert_agree(launcher.folders("pose_verifier")[0], verified, at_least=100)
    checks = json.loads((verified / "result.json").read_text())["checks"]
    assert {check["name"]: check["outcome"] for check in checks}["calculated_pose"] == "pass"
