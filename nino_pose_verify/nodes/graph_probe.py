"""Listen to the live system for a few seconds, for doctor. Nothing is published."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock

from nino_pose_verify.data.pose_types import POSE_TYPES
from nino_pose_verify.data.recording import Recording, Topic, absolute
from nino_pose_verify.doctor import LiveFacts
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.messages.chunks import LATCHED_ROLES, Messages, counting, decode_chunk
from nino_pose_verify.formats.messages.places import with_places
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.nodes.base import spin_until, temporary_node
from nino_pose_verify.nodes.topics.listener import LIVE_SYSTEM, robot_subscriptions
from nino_pose_verify.nodes.topics.subscriptions import BEST_EFFORT, PolledSubscription
from nino_pose_verify.settings import Settings

#: Streams are found one after another, so what comes during this time is left out.
_DISCOVERY_S = 1.5


def probe_graph(
    grippers: Sequence[Settings], duration_s: float
) -> tuple[Callable[[Settings], Recording], LiveFacts]:
    """Return what gives a gripper's recording of what was heard, and what only live data shows."""
    with temporary_node("nino_doctor") as node:
        probe = _Probe(node, grippers)
        spin_until(node, probe.listen, _DISCOVERY_S)
        probe.forget_streams()
        spin_until(node, probe.listen, duration_s)
        return probe.recording, probe.facts()


class _Probe:
    """Subscribes to each pose topic as it appears, and asks each node for its clock."""

    def __init__(self, node: Node, grippers: Sequence[Settings]) -> None:
        self._node = node
        self._robots = {
            (tf, joints): robot_subscriptions(
                node, Settings(tf_topic=tf, joint_states_topic=joints, joint_commands_topic="")
            )
            for tf, joints in set(map(_robot_topics, grippers))
        }
        self._poses: list[PolledSubscription] = []
        self._clock = PolledSubscription(node, "/clock", "rosgraph_msgs/msg/Clock", BEST_EFFORT)
        self._messages: dict[PolledSubscription, list[bytes]] = defaultdict(list)
        self._arrivals_ns: dict[PolledSubscription, list[int]] = defaultdict(list)
        self._types: dict[str, str] = {}
        self._unreadable: dict[str, str] = {}
        self._clients: dict[str, Any] = {}
        self._answers: dict[str, Any] = {}
        self._heard_at_ns = time.time_ns()

    def forget_streams(self) -> None:
        latched = [robot[role] for robot in self._robots.values() for role in LATCHED_ROLES]
        for each in self._messages.keys() - latched:
            del self._messages[each], self._arrivals_ns[each]

    def listen(self) -> None:
        for topic, (message_type, *_) in self._node.get_topic_names_and_types():
            if topic not in self._types and self._node.count_publishers(topic):
                self._types[topic] = message_type
                if message_type in POSE_TYPES:
                    self._subscribe(topic, message_type)
        robots = [each for robot in self._robots.values() for each in robot.values()]
        for subscription in (*robots, *self._poses, self._clock):
            self._messages[subscription] += subscription.take()
            self._arrivals_ns[subscription] += subscription.arrivals_ns
        self._heard_at_ns = time.time_ns()
        for service, _ in self._node.get_service_names_and_types():
            name, _, last = service.rpartition("/")
            if last == "get_parameters" and name not in self._answers:
                self._ask(name, service)

    def recording(self, settings: Settings) -> Recording:
        roles = {each: role for role, each in self._robots[_robot_topics(settings)].items()}
        roles |= dict.fromkeys(self._poses, "poses")
        batches = [
            Messages(role, s.topic, s.type, self._messages[s], arrivals_ns=self._arrivals_ns[s])
            for s, role in roles.items()
        ]
        counts = {each.topic: len(heard) for each, heard in self._messages.items()}
        topics = {topic: Topic(kind, counts.get(topic, 0)) for topic, kind in self._types.items()}
        empty = Recording(LIVE_SYSTEM, "bag", topics=topics)
        return with_places(decode_chunk(empty, batches, counting(Counter())), batches)

    def facts(self) -> LiveFacts:
        ticks = self._messages[self._clock]
        now = deserialize_message(ticks[-1], Clock).clock if ticks else None
        answers = {name: future.result() for name, future in self._answers.items() if future.done()}
        return LiveFacts(
            publishers={topic: self._node.count_publishers(topic) for topic in self._types},
            pose_topics=tuple(topic for topic, kind in self._types.items() if kind in POSE_TYPES),
            unreadable=self._unreadable,
            wall_clock_ns=self._heard_at_ns,
            sim_clock_ns=now.sec * NS_PER_S + now.nanosec if now else None,
            use_sim_time={name: a.values[0].bool_value for name, a in answers.items() if a.values},
        )

    def _subscribe(self, topic: str, message_type: str) -> None:
        try:
            self._poses.append(PolledSubscription(self._node, topic, message_type, BEST_EFFORT))
        except InputError as error:
            self._unreadable[topic] = str(error)

    def _ask(self, name: str, service: str) -> None:
        if name not in self._clients:
            self._clients[name] = self._node.create_client(GetParameters, service)
        if self._clients[name].service_is_ready():
            request = GetParameters.Request(names=["use_sim_time"])
            self._answers[name] = self._clients[name].call_async(request)


def _robot_topics(settings: Settings) -> tuple[str, str]:
    return absolute(settings.tf_topic), absolute(settings.joint_states_topic)
