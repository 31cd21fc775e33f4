import json
import socket
from dataclasses import replace

import pytest
from formats.bag_samples import copy_bag

from nino_pose_verify.formats.bags.writer import write_bag
from nino_pose_verify.settings.parameter_files import format_parameter_file
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator


@pytest.mark.parametrize(("storage", "mocap_output"), [("mcap", "pose"), ("sqlite3", "tf")])
def test_a_replay_equals_verify_and_stays_away_from_the_lab(
    launcher, tmp_path, storage, mocap_output
):
    launcher.need(
        "ros2bag", f"rosbag2_storage_{'mcap' if storage == 'mcap' else 'default_plugins'}"
    )
    pytest.importorskip("rosbags")
    simulator = Simulator(SimSettings(duration_s=5, mocap_output=mocap_output))
    folder, simulated = tmp_path / "-a run; $(true)", simulator.recording()
    folder.mkdir()
    write_bag(folder / "written", replace(simulated, joint_commands=simulated.joints))
    copy_bag(folder / "written", folder / "bag", storage)
    settings = {
        **simulator.true_settings(),
        "sample_rate_hz": 50.0,
        "pose_convention": "rep103",
        "position_tolerance_m": 0.005,
        "orientation_tolerance_deg": 2.0,
    }
    (folder / "settings.yaml").write_text(format_parameter_file(settings))
    lab = launcher.ros
    assert lab.node
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        environment = {
            "ROS_DISCOVERY_SERVER": f"127.0.0.1:{server.getsockname()[1]}",
            "ROS_STATIC_PEERS": "127.0.0.1",
        }
        process = launcher.start("replay", env=environment, bag=folder / "bag")
        lab.wait_for(lambda: "Resuming play" in process.output)
        assert lab.node.get_node_names() == ["test"]
        lab.wait_for(lambda: process.popen.poll() is not None)
        with pytest.raises(BlockingIOError):
            server.recv(1)
    assert process.wait() == 0
    verified = launcher.verify(folder)
    launcher.assert_agree(launcher.folders("pose_verifier")[0], verified, at_least=249)
    offline = json.loads((verified / "result.json").read_text())
    assert launcher.result()["samples"] == offline["samples"]
    assert launcher.result()["verdict"] == offline["verdict"]


def test_a_bag_that_the_player_cannot_open_is_one_error(launcher, tmp_path):
    launcher.need("ros2bag")
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut" / "cut_0.mcap").write_bytes(b"\x89MCAP0\r\n")
    output = launcher.run("replay", status=1, bag=tmp_path / "cut", gripper_frame="hand")
    assert "'nino-verify verify' also reads damaged bags" in output.splitlines()[-1]
    assert "process started" not in output
