import importlib.util
import json
import os
import signal
import sys

import pytest
from nodes.node_runs import result_in
from ros_support import ros_system

from nino_pose_verify.cli.main import main

DEMO = (sys.executable, "-m", "nino_pose_verify.cli", "demo")
LOGS_AN_ERROR = """
import sys
if "--params-file" in sys.argv:
    import rclpy.logging
    rclpy.logging.get_logger("node").error("a test")
"""


@pytest.fixture
def ros(tmp_path):
    with ros_system(tmp_path) as system:
        yield system


@pytest.fixture
def without_ros(monkeypatch, tmp_path):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *a: None if name == "rclpy" else find_spec(name, *a),
    )
    monkeypatch.chdir(tmp_path)


def test_the_nodes_pass_where_the_callers_domain_hears_nothing(ros, tmp_path):
    assert ros.node
    demo = ros.run(*DEMO, "--out", tmp_path / "shown", "--duration-s", 6)
    ros.wait_for(lambda: "verdict so far" in demo.output, "the first errors")
    ros.wait_for(lambda: demo.popen.poll() is not None, "the demo's end")
    assert demo.wait() == 0, demo.output
    assert "stand-in" in demo.output
    assert "\nPASS  position" in demo.output
    assert f"Report: {tmp_path / 'shown' / 'report.html'}" in demo.output.splitlines()[-1]
    assert {"report.html", "poses.csv"} <= {path.name for path in (tmp_path / "shown").iterdir()}
    assert not ros.diagnostics
    assert "ERROR" not in demo.output
    assert "Traceback" not in demo.output
    checks = result_in(tmp_path / "shown")["checks"]
    assert {each["name"]: each["outcome"] for each in checks}["calculated_pose"] == "pass"


def test_the_errors_that_the_nodes_publish_and_log_are_shown(ros, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(LOGS_AN_ERROR)
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), ros.env["PYTHONPATH"]])}
    demo = ros.run(
        *DEMO, "--out", tmp_path / "shown", "--duration-s", 3, "--fault", "axis_map", env=env
    )
    assert demo.wait() == 0, demo.output
    assert demo.output.count("ERROR pose_verifier: position error") == 1
    assert demo.output.count("[ERROR]") == 3


def test_an_interrupt_leaves_the_results_and_no_child(ros, tmp_path):
    demo = ros.run(*DEMO, "--out", tmp_path / "shown")
    ros.wait_for(lambda: "verdict so far" in demo.output, "the first errors")
    assert demo.stop(signal.SIGINT) == 130
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.popen.pid, 0)
    assert "Traceback" not in demo.output
    assert (tmp_path / "shown" / "result.json").exists()


def test_without_ros_a_bag_is_verified_and_a_fault_is_caught(without_ros, tmp_path, capsys):
    assert main(["demo", "--fault", "axis_map"]) == 0
    (folder,) = (tmp_path / "out").iterdir()
    assert json.loads((folder / "result.json").read_text())["verdict"] == "fail"
    shown = capsys.readouterr().out
    assert "simulates a bag" in shown
    assert "Likely cause" in shown


def test_a_fault_too_small_to_fail_is_no_success(without_ros, capsys):
    assert main(["demo", "--fault", "world_offset:0.0001", "--duration-s", "6"]) == 1
    assert "did not make the run fail" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--fault", "axes_map"], "did you mean 'axis_map'"),
        (["--fault", "euler_order"], "a fault of tables"),
        (["--duration-s", "0"], "duration_s must be"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_made(
    without_ros, tmp_path, capsys, arguments, said
):
    assert main(["demo", *arguments]) == 2
    assert said in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
