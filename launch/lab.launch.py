"""Verify the lab's robot: its driver and the mocap driver, the sampler and the verifier."""

from __future__ import annotations

from typing import Any

from launch.launch_description import LaunchDescription

from nino_pose_verify.nodes.launching import drivers, parts
from nino_pose_verify.nodes.launching.arguments import (
    CORRECTED,
    RECORD,
    SHARED,
    Argument,
    Given,
    config_argument,
    setting_arguments,
)
from nino_pose_verify.nodes.launching.description import describe
from nino_pose_verify.nodes.launching.includes import include
from nino_pose_verify.nodes.launching.live_settings import for_each
from nino_pose_verify.nodes.launching.processes import Processes, config_file, say, share_of
from nino_pose_verify.nodes.launching.supervisor import Supervisor
from nino_pose_verify.settings import Settings

ARGUMENTS = (
    *drivers.ARGUMENTS,
    config_argument("Unset: this package's nino_v2.yaml."),
    *SHARED,
    CORRECTED,
    RECORD,
    Argument(
        "state_publisher",
        "Start robot_state_publisher if robot_model is a URDF or xacro file, and "
        "joint_corrector before it if robot_corrections is set. "
        "Set it to false if the driver publishes tf.",
        "true",
    ),
    Argument("use_sim_time", "Follow /clock, for a robot in a physics simulator.", "false"),
    *setting_arguments(Settings),
)


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, ARGUMENTS, _actions)


def _actions(given: Given, supervisor: Supervisor) -> list[Any]:
    grippers = for_each(given.grippers(config_file("nino_v2.yaml"), Settings))
    processes = Processes(supervisor, private=False, use_sim_time=given.switch("use_sim_time"))
    actions = []
    for role, what in drivers.ROLES.items():
        driver = drivers.find_driver(role, given, share_of)
        say(f"{what}: {driver.file if driver else 'not started here, so it has to be running'}")
        actions += include(driver) if driver else []
    if given.switch("state_publisher"):
        actions += parts.state_publishers(processes, grippers)
    verification = parts.VerifyingNodes(processes, grippers, record=given.switch("record"))
    actions += verification.nodes + parts.aggregator(processes, given, grippers)
    if viewers := parts.viewers(processes, given, grippers):
        actions.append(processes.gate(verification.names, then=viewers))
    return actions + verification.recorder(vital=False)
