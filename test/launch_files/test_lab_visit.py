"""One launch takes two arms from no calibration to one report."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from ros_support import Driver
from scenarios import bag, mocap_times, robot_times, wander
from two_arms import arms, body, other

from nino_pose_verify.cli.main import main

SETTINGS = """
/**:
  ros__parameters: {position_tolerance_m: 0.01, orientation_tolerance_deg: 3.0}
/left/**:
  ros__parameters: {gripper_frame: l_gripper, mocap_topic: /a}
/right/**:
  ros__parameters: {gripper_frame: r_gripper, mocap_topic: /b}
"""


def test_both_arms_are_calibrated_judged_recorded_and_reported(launcher, tmp_path, capsys):
    launcher.need("ros2bag")
    pytest.importorskip("rosbags")

    def slips(t):
        position, quaternion = other(t)
        return position + np.outer(t > 36, (0, 0, 0.04)), quaternion

    (tmp_path / "lab.yaml").write_text(SETTINGS)
    arguments = dict.fromkeys(("auto_calibrate", "record", "exit_with_verdict"), "true")
    arguments |= {"pose_convention": "rep103", "judged_claim": "motion"}
    process = launcher.start("lab", config=tmp_path / "lab.yaml", **arguments)
    seen = [body(m, topic, mocap_times(45, 60)) for m, topic in ((wander, "/a"), (slips, "/b"))]
    recording = bag(arms(t=robot_times(45, 50)), *seen)
    Driver(launcher.ros, recording, {"/tf": 5, "/a": 2, "/b": 2}).finish()
    launcher.ros.status("left/pose_verifier: verdict")
    assert process.stop() == 1

    *_, to_bag, to_report = process.output.splitlines()
    made, report = Path(to_bag.partition("Bag: ")[2]), Path(to_report.partition("Report: ")[2])
    command = shlex.split(process.output.partition("To verify the bag again: ")[2].splitlines()[0])
    assert main([*command[1:], "--json"]) == 1
    assert "judged_claim" not in (made.parent / "settings.yaml").read_text()
    offline = capsys.readouterr().out
    for text in (report.with_name("result.json").read_text(), offline):
        verdicts = {name: each["verdict"] for name, each in json.loads(text)["grippers"].items()}
        assert verdicts == {"left": "pass", "right": "fail"}
