"""The docs' commands that need ROS, word for word, with the simulator for a lab."""

import shutil
import subprocess
import sys
from pathlib import Path

import corrected_arm
import pytest
from doc_props import LIVE_DOCTOR, PAGES, ROOT, blocks, commands, live_run
from ros_support import OK, ros_system

from nino_pose_verify import Settings, identify, survey, write_report

DRIVERS = {
    "my_nino/launch/bringup.launch.py": (
        "from launch import LaunchDescription\n"
        "def generate_launch_description():\n    return LaunchDescription([])\n"
    ),
    "vrpn_mocap/launch/client.launch.yaml": "launch:\n  - arg: {name: server}\n",
}


def documented(program):
    found = [words for page in PAGES for words, _ in commands(page, program)]
    return pytest.mark.parametrize("words", found, ids=lambda words: " ".join(words[2:5]))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@documented("ros2 launch")
def test_a_launch_gives_a_verdict(launcher, tmp_path, words):
    for name, text in DRIVERS.items():
        index = Path("share/ament_index/resource_index/packages", name.partition("/")[0])
        for path in (Path("share", name), index):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    settings = (ROOT / "config/nino_v2.yaml").read_text()
    settings = settings.replace('# gripper_frame: "YOUR_GRIPPER"', 'gripper_frame: "r_gripper"')
    Path("lab").mkdir()
    for name in ("my_nino.yaml", "lab/settings.yaml"):
        Path(name).write_text(settings)
    write_report(survey(rests=ROOT / "config/example_rests.csv"), "lab")
    if "corrected:=corrected" in words:
        launcher.need("robot_state_publisher")
        live_run()
        identify("runs/latest", out="corrected")
    if "replay.launch.py" in words or "record:=true" in words:
        launcher.need("ros2bag")
    if "replay.launch.py" in words:
        launcher.run("demo", record="true", motion="varied", duration_s=5)
        shutil.copytree(*launcher.folders("recording"), "path/to/recording")
    prefixes = f"{tmp_path}:{launcher.ros.env['AMENT_PREFIX_PATH']}"
    process = launcher.ros.run(*words, env={"AMENT_PREFIX_PATH": prefixes})
    if "lab.launch.py" in words:
        launcher.ros.start("nino_sim", duration_s=600.0)
        launcher.ros.status("pose_verifier: mocap", level=OK)
        assert process.stop() == 0, process.output
    else:
        assert process.popen.wait(240) == 0, process.output
        assert "report.html" in process.output
    assert "Traceback" not in process.output


def write_description():
    (script,) = [
        each for each in blocks(ROOT / "docs/reference/ros.md", "bash") if "printf" in each
    ]
    subprocess.run(["sh", "-c", script], check=True)


def test_a_node_takes_any_urdf_from_the_documented_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    urdf = ' <robot name="r">\n\t<!-- note: a # b -->\n\n<link name="é\'s"/></robot>\n'
    Path("better").mkdir()
    Path("better/robot.urdf").write_text(urdf, encoding="utf-8")
    write_description()
    node = (
        "import rclpy; rclpy.init(); "
        "node = rclpy.create_node('n', automatically_declare_parameters_from_overrides=True); "
        "print(ascii(node.get_parameter('robot_description').value))"
    )
    with ros_system(tmp_path) as ros:
        process = ros.run(
            sys.executable, "-c", node, "--ros-args", "--params-file", "description.yaml"
        )
        assert process.wait() == 0
        assert ascii(urdf) in process.output


@documented("ros2 run")
def test_a_node_starts(launcher, words):
    launcher.need("ros2run", words[2])
    corrected_arm.write(Path("better"))
    write_description()
    process = launcher.ros.run(*words)
    launcher.ros.wait_for(lambda: words[3] in launcher.ros.node.get_node_names(), words[3])
    assert process.popen.poll() is None


@documented("ros2 service")
def test_a_service_answers(launcher, words):
    launcher.need("ros2service")
    launcher.ros.start("pose_verifier", gripper_frame="r_gripper", position_tolerance_m=0.005)
    process = launcher.ros.run(*words)
    assert process.wait() == 0
    assert "Trigger_Response(success=False" in process.output


def test_the_doctor_finds_the_simulators_gripper(tmp_path):
    with ros_system(tmp_path) as ros:
        from geometry_msgs.msg import PoseStamped

        ros.start("nino_sim", duration_s=600.0)
        heard = ros.listen(PoseStamped, "/mocap/gripper/pose")
        ros.wait_for(lambda: heard, "the simulator")
        process = ros.run(sys.executable, "-m", "nino_pose_verify.cli", *LIVE_DOCTOR[1:])
        assert process.wait() == 0, process.output
    assert Settings.load("lab/settings.yaml").gripper_frame == "r_gripper"
