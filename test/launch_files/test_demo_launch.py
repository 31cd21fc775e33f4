import re
from pathlib import Path

import pytest


def test_the_demo_shows_a_fault_apart_from_the_lab_and_ends_with_the_verdict(launcher):
    lab = launcher.ros
    assert lab.node
    process = launcher.start("demo", fault="world_offset", motion="varied", duration_s=5)
    lab.wait_for(lambda: "publishing for" in process.output)
    lab.wait_for(lambda: process.popen.poll() is not None)
    assert process.wait() == 0
    assert not lab.diagnostics
    domain = re.search(r"export ROS_DOMAIN_ID=(\d+)", process.output)[1]
    assert domain != lab.env["ROS_DOMAIN_ID"]
    assert "] FAIL  position" in process.output
    assert "report.html" in process.output.splitlines()[-1]
    # The origin is 30 mm off and turned, so the median depends on when the verifier joins.
    assert launcher.result()["position_error_m"]["median"] == pytest.approx(0.031, abs=0.0015)


def test_a_live_run_its_replay_and_its_bag_agree(launcher):
    launcher.need("ros2bag")
    pytest.importorskip("rosbags")
    launcher.run("demo", record="true", motion="varied", duration_s=8)
    (recording,) = launcher.folders("recording")
    launcher.run("replay", bag=recording)
    live, replayed = launcher.folders("pose_verifier")
    verified = launcher.verify(recording)
    launcher.assert_agree(live, verified, at_least=100)
    launcher.assert_agree(replayed, verified, at_least=100)


@pytest.mark.parametrize(("fault", "status"), [("none", 0), ("world_offset", 1)])
def test_the_exit_status_can_follow_the_verdict(launcher, fault, status):
    arguments = {"fault": fault, "motion": "varied", "duration_s": 8}
    output = launcher.run("demo", status=status, exit_with_verdict="true", **arguments)
    assert "[ERROR] [launch]" not in output


def test_a_namespace_holds_in_the_demo_and_in_its_replay(launcher):
    launcher.need("ros2bag")
    arguments = {"namespace": "right", "exit_with_verdict": "true"}
    output = launcher.run("demo", record="true", motion="varied", duration_s=8, **arguments)
    assert "[right.pose_verifier]" in output
    bag = Path(output.splitlines()[-2].partition("Bag: ")[2])
    assert "[right.pose_verifier]" in launcher.run("replay", bag=bag.parent, **arguments)
