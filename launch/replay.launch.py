"""Play a bag through the sampler and the verifier, where no robot can hear."""

from __future__ import annotations

from typing import Any

from launch.launch_description import LaunchDescription

from nino_pose_verify.nodes.launching import parts
from nino_pose_verify.nodes.launching.arguments import (
    SHARED,
    Argument,
    Given,
    config_argument,
    setting_arguments,
)
from nino_pose_verify.nodes.launching.description import describe
from nino_pose_verify.nodes.launching.live_settings import for_each
from nino_pose_verify.nodes.launching.playback import (
    Playback,
    bag_topics,
    find_bag,
    saved_settings,
)
from nino_pose_verify.nodes.launching.processes import (
    Processes,
    config_file,
    require,
    say,
)
from nino_pose_verify.nodes.launching.supervisor import Supervisor
from nino_pose_verify.settings import Settings

ARGUMENTS = (
    Argument("bag", "The bag to play, or the folder that record:=true made."),
    config_argument("Unset: settings.yaml beside the bag, else this package's nino_v2.yaml."),
    *SHARED,
    *setting_arguments(Settings),
)


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, ARGUMENTS, _actions)


def _actions(given: Given, supervisor: Supervisor) -> list[Any]:
    bag = find_bag(given.text("bag"))
    default_config = saved_settings(bag) or config_file("nino_v2.yaml")
    if not given.text("config"):
        say(f"settings come from {default_config}")
    grippers = for_each(given.grippers(default_config, Settings))
    require("ros2bag", "a replay")
    topics = bag_topics(bag)
    playback = Playback.of(topics, grippers)
    for name in playback.names:
        require(topics[name].type.partition("/")[0], f"playing {name}")
    for line in (*playback.notes, f"playing {', '.join(playback.names)}"):
        say(line)

    processes = Processes(supervisor, private=True, use_sim_time=True)
    remappings = list(playback.remappings.items())
    verification = parts.VerifyingNodes(
        processes, playback.grippers, record=False, remappings=remappings
    )
    command = playback.command(bag, processes.file("player_qos.yaml", playback.qos()))
    viewers = parts.viewers(processes, given, grippers)
    aggregator = parts.aggregator(processes, given, grippers)
    parts.say_how_to_watch(processes, grippers)
    return [
        *verification.nodes,
        processes.watcher(),
        *aggregator,
        processes.command("player", command, vital=True, on_exit=verification.finish),
        processes.gate(playback.listeners, then=viewers, resume="/rosbag2_player/resume"),
    ]
