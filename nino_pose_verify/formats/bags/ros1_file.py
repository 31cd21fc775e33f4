"""Read a ROS 1 bag through rosbags."""

import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

from rosbags.rosbag1 import Reader, ReaderError

from nino_pose_verify.data.recording import Topic, absolute
from nino_pose_verify.formats.bags.storage import Held, StorageFile, UnreadableError, add_topic

#: On a damaged file rosbags lets through the errors of its parser and of bz2 and lz4.
_DAMAGE = (
    ReaderError,
    AssertionError,
    LookupError,
    MemoryError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
    struct.error,
)


class Ros1File(StorageFile):
    """A .bag file, which needs its index."""

    def __init__(self, path: Path, name: str) -> None:
        super().__init__(name)
        self._reader = Reader(path)
        try:
            self._reader.open()
        except _DAMAGE:
            raise UnreadableError(
                f"the ROS 1 bag {name} has no usable index: it is cut short, damaged or "
                "encrypted. Repair it with 'rosbag reindex'."
            ) from None
        for each in self._reader.connections:
            add_topic(self.topics, absolute(each.topic), Topic(each.msgtype, each.msgcount))
        self.ros1 = set(self.topics)

    def read(self, into: Mapping[str, Held]) -> Iterator[int]:
        wanted = [each for each in self._reader.connections if absolute(each.topic) in into]
        names = {each.id: absolute(each.topic) for each in wanted}
        if not wanted:
            return
        try:
            for connection, time_ns, message in self._reader.messages(wanted):
                data, arrivals_ns = into[names[connection.id]]
                data.append(message)
                if arrivals_ns is not None:
                    arrivals_ns.append(time_ns)
                yield len(message)
        except _DAMAGE:
            self.report("damaged")

    def close(self) -> None:
        self._reader.close()
