"""The settings that the nodes are started with, checked before anything starts."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from nino_pose_verify.data.recording import absolute
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.corrections import load_robot, model_path
from nino_pose_verify.formats.pictures.boards import load_rig
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import TOPIC, specs
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

_TOPIC_NAME = re.compile(r"(/[A-Za-z_]\w*)+", re.ASCII)


#: As in a lab, the demo's mocap has its own origin, markers off the gripper, and late stamps.
_SIMULATED: dict[str, Any] = {
    "motion": "procedure",
    "true_mocap_in_reference": (1.2, -0.4, 0.05, 0.0, 0.0, 0.28, 0.96),
    "true_gripper_in_body": (0.02, -0.01, 0.04, 0.0, 0.6, 0.0, 0.8),
    "true_mocap_delay_s": 0.012,
}
_SAMPLING = {"sample_rate_hz": 50.0, "pose_convention": "rep103"}


def node_settings(values: Mapping[str, Any]) -> Settings:
    """Return the settings in force, or raise for what the nodes cannot start without."""
    settings = Settings.from_values(values)
    settings = settings.replace(robot_model=model_path(settings))
    needed = {
        "gripper_frame:=FRAME": settings.gripper_frame
        or settings.judged_topic
        or settings.robot_model,
        "pose_convention:=rep103": settings.pose_convention,
        "position_tolerance_m:=0.01": settings.position_tolerance_m,
    }
    if missing := [example for example, given in needed.items() if not given]:
        raise InputError(
            f"settings without a default are not set. Give values as in {' '.join(missing)}, "
            "or put them in a parameter file and name it with config:=FILE."
        )
    for name, spec in specs(settings).items():
        if spec.kind is TOPIC and (topic := absolute(getattr(settings, name))):
            check_topic(topic, name)
            if settings.namespace:  # So that a name means what it does in a bag.
                settings = settings.replace(**{name: topic})
    load_robot(settings)
    if settings.camera_topic:
        load_rig(settings)
    return settings


def for_each(
    grippers: Sequence[Mapping[str, Any]], usual: Mapping[str, Any] | None = None
) -> list[Settings]:
    """Return each gripper's `node_settings`. An error names the gripper if there are several."""
    found = []
    for values in grippers:
        try:
            found.append(node_settings({**(usual or {}), **values}))
        except InputError as error:
            if len(grippers) == 1:
                raise
            raise InputError(f"{values['namespace']}: {error}") from None
    return found


def demo_settings(grippers: Sequence[Mapping[str, Any]]) -> tuple[dict[str, Any], list[Settings]]:
    """Return the simulator's parameters, and settings that suit it where a gripper sets none."""
    of_simulator = specs(SimSettings)
    given, *others = ({n: v for n, v in each.items() if n in of_simulator} for each in grippers)
    if any(each != given for each in others):
        raise InputError("the demo has one simulated robot. Put its settings in the section /**.")
    simulated = {**_SIMULATED, **given}
    if given.get("trajectory") and "motion" not in given:
        del simulated["motion"]
    if given.get("measured_by") == "camera" and "true_mocap_in_reference" not in given:
        del simulated["true_mocap_in_reference"]
    simulator = Simulator(SimSettings(**simulated))
    if simulator.settings.needs_table:
        raise InputError(
            f"{' '.join(simulator.settings.fault)} is a fault of tables, and ROS messages hold no "
            "Euler angles. Try it with 'nino-verify simulate'."
        )
    judged = [{n: v for n, v in each.items() if n not in given} for each in grippers]
    simulated = {name: getattr(simulator.settings, name) for name in simulated}
    usual = simulator.true_settings() | _SAMPLING | simulator.settings.judged
    return simulated, for_each(judged, usual)


def named(settings: Settings, node: str) -> str:
    """Return the name of one of a gripper's nodes, as its statuses give it."""
    return f"{settings.namespace}/{node}".lstrip("/")


def check_topic(topic: str, source: str) -> None:
    """Raise unless ROS takes the name. One that it takes is also safe in a command line."""
    if not _TOPIC_NAME.fullmatch(topic):
        raise InputError(
            f"{source}: {topic!r} is no valid topic name. Use letters, digits, _ and /, "
            "and start no part of it with a digit."
        )
