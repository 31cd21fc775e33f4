"""Listen to the live system for a few seconds, for doctor. Nothing is published."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from typing import Any

import rclpy
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock

from nino_pose_verify.data.recording import Recording, Topic, absolute
from nino_pose_verify.doctor import LiveFacts
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.topics import DESCRIPTION, TF, TF_STATIC
from nino_pose_verify.formats.messages.chunks import Messages, Role, decode_chunk
from nino_pose_verify.formats.messages.decode import JOINT_STATE, POSE_TYPES, STRING, TF_MESSAGE
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.nodes.topics.listener import LIVE_SYSTEM
from nino_pose_verify.nodes.topics.subscriptions import (
    BEST_EFFORT,
    LATCHED,
    RELIABLE,
    PolledSubscription,
)
from nino_pose_verify.settings import Settings

_CLOCK = "/clock"
#: Streams are found one after another, so what comes during this time is left out.
_DISCOVERY_S = 1.5


def probe_graph(settings: Settings, duration_s: float) -> tuple[Recording, LiveFacts]:
    """Return what was heard, as a recording, and what only the live system shows."""
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("nino_doctor", context=context, start_parameter_services=False)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        listener = _Listener(node, absolute(settings.joint_states_topic))
        for seconds in (_DISCOVERY_S, duration_s):
            listener.forget_streams()
            until_s = time.monotonic() + seconds
            while time.monotonic() < until_s:
                executor.spin_once(timeout_sec=0.05)
                listener.listen()
        return listener.recording(), listener.facts()
    finally:
        executor.shutdown()
        node.destroy_node()
        context.try_shutdown()


class _Listener:
    """Subscribes to each topic of interest as it appears, and asks each node for its clock."""

    def __init__(self, node: Node, joint_states: str) -> None:
        self._node, self._joint_states = node, joint_states
        self._subscriptions = {
            topic: PolledSubscription(node, topic, message_type, qos)
            for topic, message_type, qos in (
                (TF, TF_MESSAGE, RELIABLE),
                (TF_STATIC, TF_MESSAGE, LATCHED),
                (_CLOCK, "rosgraph_msgs/msg/Clock", BEST_EFFORT),
                (DESCRIPTION, STRING, LATCHED),
                (joint_states or "/joint_states", JOINT_STATE, BEST_EFFORT),
            )
        }
        self._messages: dict[str, list[bytes]] = defaultdict(list)
        self._types: dict[str, str] = {}
        self._unreadable: dict[str, str] = {}
        self._clients: dict[str, Any] = {}
        self._answers: dict[str, Any] = {}
        self._heard_at_ns = time.time_ns()

    def forget_streams(self) -> None:
        self._messages = defaultdict(list, {t: self._messages[t] for t in (TF_STATIC, DESCRIPTION)})

    def listen(self) -> None:
        for topic, (message_type, *_) in self._node.get_topic_names_and_types():
            if topic not in self._types and self._node.count_publishers(topic):
                self._types[topic] = message_type
                if message_type in POSE_TYPES:
                    self._subscribe(topic, message_type)
        for topic, subscription in self._subscriptions.items():
            self._messages[topic] += subscription.take()
        self._heard_at_ns = time.time_ns()
        for service, _ in self._node.get_service_names_and_types():
            name, _, last = service.rpartition("/")
            if last == "get_parameters" and name not in self._answers:
                self._ask(name, service)

    def recording(self) -> Recording:
        heard = self._messages
        roles: dict[str, Role] = {
            TF_STATIC: "tf_static",
            TF: "tf",
            self._joint_states: "joints",
            DESCRIPTION: "robot_description",
        }
        batches = [
            Messages(roles.get(topic, "poses"), topic, subscription.type, heard[topic])
            for topic, subscription in self._subscriptions.items()
            if topic in roles or subscription.type in POSE_TYPES
        ]
        topics = {topic: Topic(kind, len(heard[topic])) for topic, kind in self._types.items()}
        return decode_chunk(Recording(LIVE_SYSTEM, "bag", topics=topics), batches, Counter())

    def facts(self) -> LiveFacts:
        ticks = self._messages[_CLOCK]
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
            self._subscriptions[topic] = PolledSubscription(
                self._node, topic, message_type, BEST_EFFORT
            )
        except InputError as error:
            self._unreadable[topic] = str(error)

    def _ask(self, name: str, service: str) -> None:
        if name not in self._clients:
            self._clients[name] = self._node.create_client(GetParameters, service)
        if self._clients[name].service_is_ready():
            request = GetParameters.Request(names=["use_sim_time"])
            self._answers[name] = self._clients[name].call_async(request)
