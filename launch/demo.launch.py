"""Verify a simulated stand-in robot, where no other ROS program can hear."""

from __future__ import annotations

from typing import Any

from launch.launch_description import LaunchDescription

from nino_pose_verify.nodes.launching import parts
from nino_pose_verify.nodes.launching.arguments import (
    RECORD,
    SHARED,
    Given,
    config_argument,
    setting_arguments,
)
from nino_pose_verify.nodes.launching.description import describe
from nino_pose_verify.nodes.launching.live_settings import demo_settings
from nino_pose_verify.nodes.launching.processes import PACKAGE, Processes
from nino_pose_verify.nodes.launching.supervisor import Supervisor
from nino_pose_verify.settings import Settings
from nino_pose_verify.sim.settings import SimSettings

ARGUMENTS = (
    config_argument("What they leave unset suits the simulator, with limits of 5 mm and 2 deg."),
    *SHARED,
    RECORD,
    *setting_arguments(SimSettings, Settings),
)


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, ARGUMENTS, _actions)


def _actions(given: Given, supervisor: Supervisor) -> list[Any]:
    simulated, grippers = demo_settings(given.grippers(None, SimSettings, Settings))
    processes = Processes(supervisor, private=True)
    verification = parts.VerifyingNodes(processes, grippers, record=given.switch("record"))
    simulator = processes.node(PACKAGE, "nino_sim", simulated, on_exit=verification.finish)
    viewers = parts.viewers(processes, given, grippers)
    aggregator = parts.aggregator(processes, given, grippers)
    recorder = verification.recorder(vital=True)
    listeners = verification.names + ["rosbag2_recorder"] * len(recorder)
    parts.say_how_to_watch(processes, grippers)
    return [
        *verification.nodes,
        processes.watcher(),
        *aggregator,
        *recorder,
        processes.gate(listeners, then=[*viewers, simulator]),
    ]
