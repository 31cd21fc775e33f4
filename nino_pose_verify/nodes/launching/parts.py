"""The parts that the three launch files are put together from."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any

from nino_pose_verify.data.recording import absolute
from nino_pose_verify.live.run_folder import LINK_VARIABLE
from nino_pose_verify.nodes.launching import recording, watching
from nino_pose_verify.nodes.launching.arguments import Given
from nino_pose_verify.nodes.launching.live_settings import named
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
from nino_pose_verify.nodes.launching.state_publishers import published_models, tf_remappings
from nino_pose_verify.nodes.launching.supervisor import afterwards, interrupt, shut_down
from nino_pose_verify.nodes.launching.visit import Visit
from nino_pose_verify.pipeline.robot.corrector import CORRECTED_TOPIC
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import printable

#: The most that robot_state_publisher takes. Its default drops joint states down to 20 Hz.
_UNTHROTTLED_HZ = 1000.0
_DOMAIN_VARIABLES = (
    "ROS_DOMAIN_ID",
    "ROS_AUTOMATIC_DISCOVERY_RANGE",
    "ROS_LOCALHOST_ONLY",
    "RMW_IMPLEMENTATION",
)


class VerifyingNodes:
    """A sampler and a verifier for each gripper, and any recorder. When one ends, all do.

    This makes folders, so it comes after all other checks.
    """

    def __init__(
        self, processes: Processes, grippers: Sequence[Settings], *, record: bool, **options: Any
    ) -> None:
        if record:
            require("ros2bag", "record:=true")
        self._processes = processes
        self._visit = Visit(grippers, processes.scratch, record=record)
        processes.supervisor.conclude = self._conclude
        self.names = [named(g, n) for g in grippers for n in ("pose_sampler", "pose_verifier")]
        self.nodes: list[Any] = []
        self.finish = afterwards(shut_down())
        """An ``on_exit`` that ends the samplers in turn, so that their last poses are judged."""
        for settings in reversed(self._visit.grippers):
            values, own = settings.as_dict(), _in_namespace(settings) | options
            own["env"] = {**processes.environment, **self._visit.environment}
            sampler = processes.node(PACKAGE, "pose_sampler", values, on_exit=self.finish, **own)
            link = {LINK_VARIABLE: str(self._visit.links[settings.namespace])}
            own |= {"on_exit": afterwards(shut_down()), "env": own["env"] | link}
            self.nodes[:0] = sampler, processes.node(PACKAGE, "pose_verifier", values, **own)
            self.finish = afterwards(interrupt(sampler))

    def recorder(self, *, vital: bool) -> list[Any]:
        """Return the recorder, if one was asked for."""
        folder, grippers = self._visit.recording, self._visit.grippers
        if folder is None:
            return []
        qos_file = self._processes.file("recorder_qos.yaml", recording.recorder_qos(grippers))
        knows_types = hasattr(importlib.import_module("rosbag2_py").RecordOptions, "topic_types")
        bag = folder.path / recording.BAG
        say(f"Recording a bag. To verify it afterwards:\n  {folder.verify_command}")
        command = recording.record_command(bag, grippers, qos_file, knows_types=knows_types)
        return [self._processes.command("recorder", command, vital=vital)]

    def _conclude(self) -> int:
        lines, status = self._visit.conclude()
        for line in lines:
            say(printable(line))
        return status


def state_publishers(processes: Processes, grippers: Sequence[Settings]) -> list[Any]:
    """Return robot_state_publisher for each model that is a URDF, behind any joint_corrector."""
    name, actions = "robot_state_publisher", []
    for settings, urdf in published_models(grippers):
        if settings.joint_units == "deg":
            warn(f"{name} is not started: it would take the degrees for radians.")
            continue
        require(name, "a URDF, unless state_publisher:=false,")
        topic = absolute(settings.joint_states_topic)
        options = _in_namespace(settings) | {"remappings": tf_remappings(settings)}
        if settings.robot_corrections:
            topic = CORRECTED_TOPIC
            values = settings.as_dict()
            # Its check of the model is needless here, and would take the driver's for this one.
            unheard = options | {"remappings": [("robot_description", "~/robot_description")]}
            actions.append(processes.node(PACKAGE, "joint_corrector", values, **unheard))
        options["remappings"] = [*options["remappings"], ("joint_states", topic)]
        parameters = {"robot_description": urdf, "publish_frequency": _UNTHROTTLED_HZ}
        actions.append(processes.node(name, name, parameters, **options))
    return actions


def aggregator(processes: Processes, given: Given, grippers: Sequence[Settings]) -> list[Any]:
    """Return the diagnostic aggregator, if it is wanted and installed."""
    if not given.switch("aggregator"):
        return []
    parameters = [_fitted(processes, "aggregator.yaml", watching.aggregator_parameters, grippers)]
    quiet = ["--log-level", "warn"]
    return processes.optional(
        "diagnostic_aggregator", "aggregator_node", parameters=parameters, ros_arguments=quiet
    )


def viewers(processes: Processes, given: Given, grippers: Sequence[Settings]) -> list[Any]:
    """Return rqt and RViz, as asked. Start them after the verifier: rqt plots no later topic."""
    actions = []
    if given.switch("rqt"):
        # The monitor spins its process's node once a second, which starves plots beside it.
        actions += processes.optional("rqt_robot_monitor", "rqt_robot_monitor")
        if any(each.camera_topic for each in grippers) and share_of("rqt_image_view") is None:
            remedy = how_to_install("rqt_image_view")
            warn(f"rqt_image_view is missing, so the camera's picture is not shown. {remedy}")
        if share_of("rqt_plot") is None:
            warn(f"rqt_plot is missing, so no errors are plotted. {how_to_install('rqt_plot')}")
        else:
            file = _fitted(
                processes, "pose_verify.perspective", watching.plot_perspective, grippers
            )
            actions += processes.optional(
                "rqt_gui", "rqt_gui", arguments=["--perspective-file", file]
            )
    if given.switch("rviz"):
        file = _fitted(processes, "pose_verify.rviz", watching.rviz_layout, grippers)
        actions += processes.optional(
            "rviz2",
            "rviz2",
            arguments=["-d", file, "-f", grippers[0].compared_frame],
            parameters=[{"use_sim_time": processes.use_sim_time}],
            remappings=tf_remappings(grippers[0]),
        )
    return actions


def say_how_to_watch(processes: Processes, grippers: Sequence[Settings]) -> None:
    """Say how another terminal joins a private domain."""
    environment = processes.environment
    words = [f"{name}={environment[name]}" for name in _DOMAIN_VARIABLES if name in environment]
    say(
        "This runs on loopback, in a ROS domain of its own. To watch from another terminal:\n"
        f"  export {' '.join(words)}\n"
        f"  ros2 topic echo /{named(grippers[0], 'pose_verifier')}/position_error_mm"
    )


def _in_namespace(settings: Settings) -> dict[str, Any]:
    return {"namespace": f"/{settings.namespace}"} if settings.namespace else {}


def _fitted(
    processes: Processes,
    name: str,
    fit: Callable[[str, Sequence[Settings]], str],
    grippers: Sequence[Settings],
) -> str:
    return str(processes.file(name, fit(config_file(name).read_text("utf-8"), grippers)))
