"""The files under config/ for the aggregator, rqt and RViz, fitted to the grippers of a launch."""

import ast
import json
from collections.abc import Sequence
from typing import Any

import yaml

from nino_pose_verify.formats.bags.topics import robot_topics
from nino_pose_verify.nodes.launching.live_settings import named
from nino_pose_verify.settings import Settings


def aggregator_parameters(text: str, grippers: Sequence[Settings]) -> str:
    """Return the aggregator's parameter file, with its groups once for each gripper."""
    groups, fitted = yaml.safe_load(text)["/**"]["ros__parameters"], {}
    for index, settings in enumerate(grippers):
        for key, group in groups.items():
            names = ("find_and_remove_prefix", "expected")
            if settings.camera_topic:
                group = group | {
                    "expected": [e.replace(": mocap", ": camera") for e in group["expected"]]
                }
            fitted[f"{key}_{index}"] = group | {
                "path": f"{group['path']} {settings.namespace.replace('/', ' ')}".strip(),
                **{name: [named(settings, each) for each in group[name]] for name in names},
            }
    return yaml.safe_dump({"/**": {"ros__parameters": fitted}})


def plot_perspective(text: str, grippers: Sequence[Settings]) -> str:
    """Return rqt's perspective, with a curve for each gripper in each plot, and any pictures."""
    document = json.loads(text)
    manager = document["groups"]["pluginmanager"]
    for plot in manager["groups"].values():
        topics = plot["groups"]["plugin"]["keys"]["topics"]
        topics["repr"] = repr([f"/{named(each, topics['repr'][2:-1])}" for each in grippers])
    if cameras := dict(enumerate((each for each in grippers if each.camera_topic), 1)):
        running = manager["keys"]["running-plugins"]
        viewers = {"rqt_image_view/ImageView": [*cameras]}
        running["repr"] = repr(ast.literal_eval(running["repr"]) | viewers)
    for number, each in cameras.items():
        topic = {"type": "repr", "repr": repr(f"/{named(each, 'pose_verifier/picture')}")}
        viewer = {"groups": {"plugin": {"keys": {"topic": topic}}}}
        manager["groups"][f"plugin__rqt_image_view__ImageView__{number}"] = viewer
    return json.dumps(document)


def rviz_layout(text: str, grippers: Sequence[Settings]) -> str:
    """Return RViz's layout, with the markers of each gripper."""
    document = yaml.safe_load(text)
    displays: list[Any] = []
    for display in document["Visualization Manager"]["Displays"]:
        if display["Name"] == "Robot":
            display["Description Topic"]["Value"] = robot_topics(grippers[0].tf_topic)[2]
        if display["Name"] != "Gripper":
            displays.append(display)
            continue
        for each in grippers:
            topic = display["Topic"] | {"Value": f"/{named(each, 'pose_verifier/markers')}"}
            displays.append(display | {"Name": f"Gripper {each.namespace}".strip(), "Topic": topic})
    document["Visualization Manager"]["Displays"] = displays
    return yaml.safe_dump(document, sort_keys=False)
