"""The files under config/ for the aggregator, rqt and RViz, fitted to the grippers of a launch."""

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
            fitted[f"{key}_{index}"] = group | {
                "path": f"{group['path']} {settings.namespace.replace('/', ' ')}".strip(),
                **{name: [named(settings, each) for each in group[name]] for name in names},
            }
    return yaml.safe_dump({"/**": {"ros__parameters": fitted}})


def plot_perspective(text: str, grippers: Sequence[Settings]) -> str:
    """Return rqt's perspective, with a curve for each gripper in each plot."""
    document = json.loads(text)
    for plot in document["groups"]["pluginmanager"]["groups"].values():
        topics = plot["groups"]["plugin"]["keys"]["topics"]
        topics["repr"] = repr([f"/{named(each, topics['repr'][2:-1])}" for each in grippers])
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
