import re
from pathlib import Path

import pytest
import yaml
from ros_support import ros_system

from nino_pose_verify.errors import InputError
from nino_pose_verify.nodes.launching import watching
from nino_pose_verify.nodes.launching.arguments import Given
from nino_pose_verify.nodes.launching.live_settings import node_settings
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import specs
from nino_pose_verify.settings.parameter_files import format_parameter_file, read_parameter_files

CONFIG = Path(__file__).resolve().parents[2] / "config"
NINO = CONFIG / "nino_v2.yaml"


def lab_settings(**texts):
    return node_settings(*Given(texts).grippers(NINO, Settings))


def test_the_nino_file_judges_settled_samples_and_guesses_no_frame():
    settings = lab_settings(gripper_frame="hand")
    assert (settings.judged_samples, settings.position_tolerance_m) == ("settled", 0.01)
    with pytest.raises(InputError, match="gripper_frame:=FRAME,"):
        lab_settings()


def test_the_nino_file_leaves_frames_and_axes_to_a_calibration(tmp_path):
    made_for = ["reference_frame=foot", "gripper_frame=hand", "mocap_axes=x,-z,y"]
    file = tmp_path / "calibration.yaml"
    file.write_text(format_parameter_file({"calibrated_for": made_for}))
    settings = lab_settings(calibration=str(file))
    assert (settings.reference_frame, settings.gripper_frame) == ("foot", "hand")
    assert settings.mocap_axes == "x,-z,y"
    assert lab_settings(calibration=str(file), reference_frame="world").reference_frame == "world"


def test_the_lines_to_fill_in_are_settings(tmp_path):
    text, count = re.subn(r"# (\w+: [\"\[])", r"\1", NINO.read_text())
    (tmp_path / "filled.yaml").write_text(text)
    values = read_parameter_files([tmp_path / "filled.yaml"], specs(Settings))
    assert count == 10
    assert values["gripper_frame"] == "YOUR_GRIPPER"


@pytest.mark.parametrize("namespaces", [[""], ["left", "lab/right"]])
def test_the_aggregator_and_the_viewers_name_what_the_nodes_publish(tmp_path, namespaces):
    grippers = [Settings(namespace=name) for name in namespaces]
    text = watching.aggregator_parameters((CONFIG / "aggregator.yaml").read_text(), grippers)
    groups = yaml.safe_load(text)["/**"]["ros__parameters"].values()
    expected = {name for group in groups for name in group["expected"]}
    assert len({group["path"] for group in groups}) == 2 * len(grippers)
    for group in groups:
        assert all(name.startswith(*group["find_and_remove_prefix"]) for name in group["expected"])
    layouts = watching.plot_perspective((CONFIG / "pose_verify.perspective").read_text(), grippers)
    layouts += watching.rviz_layout((CONFIG / "pose_verify.rviz").read_text(), grippers)
    topics = set(re.findall(r"[\w/]*/pose_verifier/\w+", layouts))
    assert len(topics) == 3 * len(grippers)
    with ros_system(tmp_path) as ros:
        assert ros.node
        for name in namespaces:
            arguments = ("--params-file", NINO, "-p", "gripper_frame:=hand", "-r", f"__ns:=/{name}")
            for program in ("pose_sampler", "pose_verifier"):
                ros.start(program, *arguments)
        ros.wait_for(lambda: {status.name for status in ros.diagnostics} == expected, str(expected))
        ros.wait_for(lambda: all(map(ros.node.count_publishers, topics)), f"the topics {topics}")
