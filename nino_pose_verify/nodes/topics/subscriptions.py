"""Subscriptions whose serialized messages wait in DDS until a node's timer takes them."""

import importlib
import time
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.validate_topic_name import validate_topic_name

from nino_pose_verify.data.pose_types import PICTURE_TYPES, POSE_TYPES
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.messages.decode import no_picture_error, no_pose_error

#: Enough for several seconds in which the node gets no time to run.
DEPTH = 4000
RELIABLE = QoSProfile(depth=DEPTH)
#: Matches reliable and best-effort publishers alike.
BEST_EFFORT = QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_SEARCH_EVERY_S = 0.1


class _Polled(ReentrantCallbackGroup):
    """Hides a subscription from the executor, whose every wake-up costs more than the message.

    Its QoS events are hidden too. Fast DDS signals them on the same condition as unread data, so
    waiting for them would return at once, and the executor would spin.
    """

    def can_execute(self, entity: Any) -> bool:
        return False


class PolledSubscription:
    """One topic's serialized messages.

    A `RELIABLE` subscription hears no best-effort publisher, so it gives way once it sees one.
    """

    def __init__(self, node: Node, topic: str, message_type: str, qos: QoSProfile) -> None:
        self.topic = resolved(node, topic)
        self.type = message_type
        self.arrivals_ns: list[int] = []
        """When DDS received each of the messages that were taken last."""
        self._node = node
        self._subscribe(qos)

    def take(self, most: int = DEPTH) -> list[bytes]:
        """Return the messages that have arrived since the last call. Any beyond ``most`` wait."""
        messages, self.arrivals_ns = take_waiting(self._subscription, most)
        if self._qos is RELIABLE and any(
            each.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
            for each in self._node.get_publishers_info_by_topic(self.topic)
        ):
            self.close()
            self._subscribe(BEST_EFFORT)
        return messages

    def close(self) -> None:
        """Unsubscribe."""
        self._node.destroy_subscription(self._subscription)

    def _subscribe(self, qos: QoSProfile) -> None:
        self._qos = qos
        self._subscription = self._node.create_subscription(
            message_class(self.type),
            self.topic,
            lambda _: None,
            qos,
            callback_group=_Polled(),
            raw=True,
        )


class PoseSubscription:
    """A topic of any pose type, subscribed to once a publisher shows which."""

    _types: tuple[str, ...] = POSE_TYPES

    def __init__(self, node: Node, topic: str) -> None:
        self.topic = resolved(node, topic)
        self.type = ""
        self.obstacle = ""
        """Why the topic cannot be subscribed to, if it cannot."""
        self._node = node
        self._polled: PolledSubscription | None = None
        self._search_at_s = 0.0

    @property
    def arrivals_ns(self) -> list[int]:
        """When DDS received each of the messages that were taken last."""
        return self._polled.arrivals_ns if self._polled else []

    def take(self) -> list[bytes]:
        """Return the new messages."""
        if self._polled is None and time.monotonic() >= self._search_at_s:
            self._search_at_s = time.monotonic() + _SEARCH_EVERY_S
            try:
                self.obstacle = ""
                self._subscribe()
            except InputError as error:
                self.obstacle = str(error)
        return self._polled.take() if self._polled else []

    def close(self) -> None:
        """Unsubscribe."""
        if self._polled:
            self._polled.close()

    def _subscribe(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        if usable := [each for each in publishers if each.topic_type in self._types]:
            self._polled = PolledSubscription(
                self._node, self.topic, usable[0].topic_type, self._qos(usable)
            )
            self.type = usable[0].topic_type
        elif publishers:
            raise self._refusal(publishers[0].topic_type)

    def _qos(self, publishers: list[Any]) -> QoSProfile:
        return BEST_EFFORT

    def _refusal(self, message_type: str) -> InputError:
        return no_pose_error(self.topic, message_type)


class PictureSubscription(PoseSubscription):
    """The same for a camera, of whose large messages only the newest wait."""

    _types = PICTURE_TYPES

    def _qos(self, publishers: list[Any]) -> QoSProfile:
        """Without resending, one lost packet of hundreds would cost the picture."""
        offered = {each.qos_profile.reliability for each in publishers}
        lossy = ReliabilityPolicy.BEST_EFFORT
        return QoSProfile(
            depth=2, reliability=lossy if lossy in offered else ReliabilityPolicy.RELIABLE
        )

    def _refusal(self, message_type: str) -> InputError:
        return no_picture_error(self.topic, message_type)


def take_waiting(subscription: Any, most: int = DEPTH) -> tuple[list[Any], list[int]]:
    """Return the messages that wait in DDS and when they came, without a turn of the executor.

    rclpy has no public call for this. These two lines are its executor's own, and the same in
    Humble, Jazzy and Kilted.
    """
    messages: list[Any] = []
    arrivals_ns = []
    with subscription.handle:
        take = subscription.handle.take_message
        while len(messages) < most and (taken := take(subscription.msg_type, subscription.raw)):
            messages.append(taken[0])
            arrivals_ns.append(taken[1]["received_timestamp"])
    return messages, arrivals_ns


def why_quiet(node: Node, topic: str) -> str:
    """Tell a topic without a publisher from one whose publisher is silent."""
    if node.count_publishers(topic):
        return f"{topic} has a publisher, but nothing new comes from it"
    return f"{topic} has no publisher"


def resolved(node: Node, topic: str) -> str:
    """Return the topic's full name, after remapping."""
    try:
        validate_topic_name(topic)
        return str(node.resolve_topic_name(topic))
    except (InvalidTopicNameException, RuntimeError):
        raise InputError(
            f"{topic!r} is no valid topic name. Use letters, digits, _ and /, "
            "and start no part of it with a digit."
        ) from None


def message_class(message_type: str) -> Any:
    """Return the class of a type such as ``geometry_msgs/msg/PoseStamped``."""
    package, _, name = message_type.split("/")
    try:
        return getattr(importlib.import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError):
        raise InputError(
            f"the package {package}, which defines {name}, is missing here or is too old. "
            "Source the workspace that holds it, and start the node again."
        ) from None
