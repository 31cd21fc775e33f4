"""The least that must work on every Python and set of libraries. CI runs this on Humble's too."""

import importlib
import json
import pkgutil

import nino_pose_verify
from nino_pose_verify.cli.main import main

#: Only a real ROS 2 has these, and wheels of the rest exist for some systems only.
ROS = ("tf2_ros", "tf2_py", "launch", "launch_ros", "rclpy")


def test_every_module_imports():
    found = pkgutil.walk_packages(nino_pose_verify.__path__, "nino_pose_verify.")
    names, without_ros = [each.name for each in found if "__main__" not in each.name], []
    for name in names:
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            if error.name.partition(".")[0] not in ROS and not error.name.endswith(
                ("_msgs", "_interfaces", "_srvs")
            ):
                raise
            without_ros.append(name)
    assert "nino_pose_verify.cli.verify" in names
    assert [name for name in without_ros if ".nodes." not in name] == []


def test_a_bag_is_verified_and_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["simulate", "--fault", "clock_offset", "--duration-s", "8", "--out", "run"]) == 0
    assert main(["verify", "run/bag", "--config", "run/settings.yaml", "--out", "result"]) == 1
    findings = json.loads((tmp_path / "result/result.json").read_text())["findings"]
    assert findings[0]["kind"] == "clock_offset"
    assert "FAIL" in (tmp_path / "result/report.html").read_text()
