"""What the readers of mcap, sqlite3 and ROS 1 files have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, NamedTuple

from nino_pose_verify.data.recording import Topic
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.libraries import missing_library
from nino_pose_verify.remarks import remark

#: A chunk or message that claims to be larger than this is left out.
MAX_RECORD_BYTES = 2**30


class UnreadableError(InputError):
    """A storage file of which nothing can be read. The other parts of its bag may still be."""


class Held(NamedTuple):
    """One topic's messages, and when each was recorded unless that is not wanted."""

    data: list[bytes]
    arrivals_ns: list[int] | None = None


class StorageFile(ABC):
    """One open file of a bag. ``name`` is what users call it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.topics: dict[str, Topic] = {}
        self.ros1: set[str] = set()
        """The topics whose messages are serialized as in ROS 1."""
        self.damage = ""

    @abstractmethod
    def read(self, into: Mapping[str, Held]) -> Iterator[int]:
        """Append each surviving message of some topics to its lists, and yield the bytes read."""

    @abstractmethod
    def close(self) -> None:
        """Release the file."""

    def report(
        self, problem: Literal["damaged", "cut", "packed", "topicless", "oversized"]
    ) -> None:
        """Note damage. Only the first counts, since one cut shows in several ways."""
        limit = MAX_RECORD_BYTES >> 30
        self.damage = self.damage or remark(f"part_{problem}", file=self.name, limit=limit)


def add_topic(topics: dict[str, Topic], name: str, topic: Topic) -> None:
    """Count ``topic`` in. A name that comes with two types keeps that of the more messages."""
    # ROS 1 and some converters leave out the msg.
    stated = topic.type.replace("/", "/msg/") if topic.type.count("/") == 1 else topic.type
    known = topics.get(name, Topic(stated, 0))
    message_type = known.type if known.count >= topic.count else stated
    topics[name] = Topic(message_type, known.count + topic.count)


@contextmanager
def bag_libraries() -> Iterator[None]:
    """Turn the failure to import a library that only bags need into advice."""
    try:
        yield
    except ImportError as error:
        raise missing_library("bags", (error.name or "rosbags").split(".")[0]) from None
