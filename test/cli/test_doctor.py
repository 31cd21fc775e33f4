import json
import sys
from dataclasses import replace

import corrected_arm
import pytest
from ros_support import ros_system
from scenarios import robot_times

from nino_pose_verify import Settings
from nino_pose_verify.cli.main import main
from nino_pose_verify.formats.bags.writer import write_bag


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doctor")
    assert main(["simulate", "--duration-s", "8", "--out", str(folder)]) == 0
    return folder


def test_without_settings_it_draws_the_tree_and_prints_a_file_that_works(
    simulated, tmp_path, capsys
):
    capsys.readouterr()
    assert main(["doctor", str(simulated / "bag")]) == 0
    out = capsys.readouterr().out
    assert "`- r_gripper  (static)" in out
    (tmp_path / "lab.yaml").write_text(out[out.index("# A parameter file") :])
    assert Settings.load(tmp_path / "lab.yaml").gripper_frame == "r_gripper"
    assert main(["verify", str(simulated / "bag"), "--config", str(tmp_path / "lab.yaml")]) == 0


def test_a_failure_sets_the_exit_status(simulated, capsys):
    capsys.readouterr()
    assert main(["doctor", str(simulated / "bag"), "--gripper-frame", "r_griper", "--json"]) == 1
    [failure] = [x for x in json.loads(capsys.readouterr().out)["lines"] if x["level"] == "failure"]
    assert "did you mean 'r_gripper'" in failure["message"]


def test_every_public_file_is_examined_or_refused(shared_data, capsys):
    files = [*shared_data.glob("exports/*/*.[ct]sv"), *shared_data.glob("bags/*/*.bag")]
    files += [*shared_data.glob("talos/*.csv"), *shared_data.glob("bags/split/*/talker")]
    for path in files:
        status = main(["doctor", str(path)])
        out, err = capsys.readouterr()
        assert err.startswith("error: ") if status == 2 else "Settings" in out


def test_the_live_system(tmp_path):
    def doctor(topic):
        command = ("-m", "nino_pose_verify.cli", "doctor", "--gripper-frame", "r_gripper")
        return ros.run(sys.executable, *command, "--duration-s", "3", "--mocap-topic", topic)

    with ros_system(tmp_path) as ros:
        from geometry_msgs.msg import PoseStamped

        ros.node.create_publisher(PoseStamped, "/quiet", 1)
        ros.start("nino_sim", duration_s=600.0)
        heard = ros.listen(PoseStamped, "/mocap/gripper/pose")
        ros.wait_for(lambda: heard, "the simulator")
        live, quiet, absent = map(doctor, ("/mocap/gripper/pose", "/quiet", "/absent"))
        status, _, _ = (process.wait() for process in (live, quiet, absent))
        assert status == 0, live.output
        assert "The reference frame in force is 'world'" in live.output
        assert "at 120 Hz, 0.0% lost" in live.output
        assert "/quiet has a publisher, but it is silent" in quiet.output
        assert "/absent has no publisher" in absent.output


@pytest.mark.parametrize("output", ["pose", "tf"])
def test_a_swaying_robot_passes_with_the_file_that_doctor_writes(output, tmp_path):
    sway = ("--fault", "base_motion:0.1", "--marker-bodies", "gripper_and_base")
    run, start = tmp_path / "run", tmp_path / "start"
    assert main(["simulate", *sway, "--mocap-output", output, "--out", str(run)]) == 0
    assert main(["doctor", str(run / "bag"), "--out", str(start)]) == 0
    assert Settings.load(start / "settings.yaml").has_base_body
    assert (
        main(["verify", str(run / "bag"), "--config", str(start / "settings.yaml"), "--fit"]) == 0
    )


def test_for_joint_states_alone_the_models_root_is_the_reference_frame(cli, tmp_path):
    """A launch then publishes that model's tf, in which there is no frame 'world'."""
    recording = corrected_arm.recording(robot_times(10, 50))
    write_bag(tmp_path / "bag", replace(recording, transforms=[]))
    model = corrected_arm.write(tmp_path / "arm") / "robot.urdf"
    assert cli("doctor", tmp_path / "bag", "--robot-model", model, "--out", tmp_path)[0] == 0
    saved = Settings.load(tmp_path / "settings.yaml")
    assert (saved.reference_frame, saved.gripper_frame) == ("base", "hand")
