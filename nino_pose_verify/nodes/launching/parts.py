"""The parts that the three launch files are put together from."""

import shlex
from typing import Any

from launch.actions import ExecuteProcess

from nino_pose_verify.data.recording import absolute
from nino_pose_verify.formats.models.reader import load_urdf_text
from nino_pose_verify.nodes.launching import recording
from nino_pose_verify.nodes.launching.arguments import Given
from nino_pose_verify.nodes.launching.processes import (
    PACKAGE,
    Processes,
    config_file,
    how_to_install,
    require,
    say,
    share_of,
    warn,
)
from nino_pose_verify.nodes.launching.supervisor import afterwards, shut_down
from nino_pose_verify.pipeline.robot.corrector import CORRECTED_TOPIC
from nino_pose_verify.settings import Settings

NODES = ("pose_sampler", "pose_verifier")
#: The most that robot_state_publisher takes. Its default drops joint states down to 20 Hz.
_UNTHROTTLED_HZ = 1000.0
_DOMAIN_VARIABLES = (
    "ROS_DOMAIN_ID",
    "ROS_AUTOMATIC_DISCOVERY_RANGE",
    "ROS_LOCALHOST_ONLY",
    "RMW_IMPLEMENTATION",
)


def sampler_and_verifier(
    processes: Processes, settings: Settings, **options: Any
) -> tuple[ExecuteProcess, ExecuteProcess]:
    """Return the two nodes. When either ends, so does the launch."""
    options["on_exit"] = afterwards(shut_down())
    values = settings.as_dict()
    return (
        processes.node(PACKAGE, "pose_sampler", values, **options),
        processes.node(PACKAGE, "pose_verifier", values, **options),
    )


def state_publisher(processes: Processes, settings: Settings) -> list[Any]:
    """Return robot_state_publisher, if the model is a URDF, behind any joint_corrector."""
    urdf = load_urdf_text(settings.robot_model) if settings.robot_model else None
    if urdf is None or not settings.joint_states_topic:
        return []
    if settings.joint_units == "deg":
        warn("robot_state_publisher is not started: it would take the degrees for radians.")
        return []
    name = "robot_state_publisher"
    require(name, "a URDF, unless state_publisher:=false,")
    parameters = {"robot_description": urdf, "publish_frequency": _UNTHROTTLED_HZ}
    topic, corrector = absolute(settings.joint_states_topic), []
    if settings.robot_corrections:
        topic = CORRECTED_TOPIC
        corrector = [processes.node(PACKAGE, "joint_corrector", settings.as_dict())]
    remappings = [("joint_states", topic)]
    return [*corrector, processes.node(name, name, parameters, remappings=remappings)]


def aggregator(processes: Processes, given: Given) -> list[Any]:
    """Return the diagnostic aggregator, if it is wanted and installed."""
    if not given.switch("aggregator"):
        return []
    parameters = [str(config_file("aggregator.yaml"))]
    quiet = ["--log-level", "warn"]
    return processes.optional(
        "diagnostic_aggregator", "aggregator_node", parameters=parameters, ros_arguments=quiet
    )


def viewers(processes: Processes, given: Given, settings: Settings) -> list[Any]:
    """Return rqt and RViz, as asked. Start them after the verifier: rqt plots no later topic."""
    actions = []
    if given.switch("rqt"):
        for plugin in ("rqt_robot_monitor", "rqt_plot"):
            if share_of(plugin) is None:
                warn(f"{plugin} is missing, so rqt does not show it. {how_to_install(plugin)}")
        arguments = ["--perspective-file", str(config_file("pose_verify.perspective"))]
        actions += processes.optional("rqt_gui", "rqt_gui", arguments=arguments)
    if given.switch("rviz"):
        arguments = ["-d", str(config_file("pose_verify.rviz")), "-f", settings.compared_frame]
        parameters = [{"use_sim_time": processes.use_sim_time}]
        actions += processes.optional("rviz2", "rviz2", arguments=arguments, parameters=parameters)
    return actions


def recorder(processes: Processes, given: Given, settings: Settings, *, vital: bool) -> list[Any]:
    """Return the recorder, if asked. This makes its folder, so call it after all other checks."""
    if not given.switch("record"):
        return []
    topics = recording.recorded_topics(settings)
    require("ros2bag", "record:=true")
    folder = recording.new_recording(settings)
    bag, saved = folder / recording.BAG, folder / recording.SETTINGS_FILE
    qos_file = processes.file("recorder_qos.yaml", recording.recorder_qos(topics))
    verify = shlex.join(["nino-verify", "verify", str(bag), "--config", str(saved)])
    say(f"Recording a bag. To verify it afterwards:\n  {verify}")
    command = recording.record_command(bag, topics, qos_file)
    return [processes.command("recorder", command, vital=vital)]


def say_how_to_watch(processes: Processes) -> None:
    """Say how another terminal joins a private domain."""
    environment = processes.environment
    words = [f"{name}={environment[name]}" for name in _DOMAIN_VARIABLES if name in environment]
    say(
        "This runs on loopback, in a ROS domain of its own. To watch from another terminal:\n"
        f"  export {' '.join(words)}\n"
        "  ros2 topic echo /pose_verifier/position_error_mm"
    )
