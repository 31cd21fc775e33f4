"""Play a bag through the sampler and the verifier, where no robot can hear."""

from __future__ import annotations

from typing import Any

from launch.launch_description import LaunchDescription

from nino_pose_verify.data.recording import absolute
from nino_pose_verify.nodes.launching import parts
from nino_pose_verify.nodes.launching.arguments import (
    SHARED,
    Argument,
    Given,
    config_argument,
    setting_arguments,
)
from nino_pose_verify.nodes.launching.description import describe
from nino_pose_verify.nodes.launching.live_settings import node_settings
from nino_pose_verify.nodes.launching.playback import (
    REPLAYED_COMMANDS,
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
from nino_pose_verify.nodes.launching.supervisor import afterwards, interrupt
from nino_pose_verify.settings import Settings

ARGUMENTS = (
    Argument("bag", "The bag to play, or the folder that record:=true made."),
    config_argument("Unset: settings.yaml beside the bag, else this package's nino_v2.yaml."),
    *SHARED,
    *setting_arguments(Settings),
)


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, ARGUMENTS, _actions)


def _actions(given: Given) -> list[Any]:
    bag = find_bag(given.text("bag"))
    default_config = saved_settings(bag) or config_file("nino_v2.yaml")
    if not given.text("config"):
        say(f"settings come from {default_config}")
    settings = node_settings(given.values(default_config, Settings))
    require("ros2bag", "a replay")
    topics = bag_topics(bag)
    playback = Playback.of(topics, settings)
    for name in playback.names:
        require(topics[name].type.partition("/")[0], f"playing {name}")
    for line in (*playback.notes, f"playing {', '.join(playback.names)}"):
        say(line)

    processes = Processes(private=True, use_sim_time=True)
    commands = absolute(settings.joint_commands_topic)
    remappings = [(commands, REPLAYED_COMMANDS)] if commands else []
    sampler, verifier = parts.sampler_and_verifier(
        processes, playback.settings, remappings=remappings
    )
    command = playback.command(bag, processes.file("player_qos.yaml", playback.qos()))
    at_the_end = afterwards(interrupt(sampler))
    viewers = parts.viewers(processes, given, settings)
    aggregator = parts.aggregator(processes, given)
    parts.say_how_to_watch(processes)
    return [
        *processes.supervisor.actions(),
        sampler,
        verifier,
        processes.watcher(),
        *aggregator,
        processes.command("player", command, vital=True, on_exit=at_the_end),
        processes.gate(playback.listeners, then=viewers, resume="/rosbag2_player/resume"),
    ]
