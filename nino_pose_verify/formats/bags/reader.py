"""Read a rosbag of ROS 2 or ROS 1, or as much of it as survives."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from nino_pose_verify.data.recording import Recording, Topic
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.contents import Contents
from nino_pose_verify.formats.bags.files import METADATA, BagFiles, find_files, is_bag, storage_of
from nino_pose_verify.formats.bags.storage import (
    StorageFile,
    UnreadableError,
    add_topic,
    bag_libraries,
)
from nino_pose_verify.formats.bags.topics import Plan, Selection
from nino_pose_verify.formats.bags.zstd import ZSTD_MAGIC, unpack_file, unpack_messages

__all__ = ["Selection", "is_bag", "read_bag"]

Progress = Callable[[int, int], None]

_EVERYTHING = Selection()
#: How many bytes of messages are held before they are decoded.
_BATCH_BYTES = 4_000_000


def read_bag(
    path: str | Path, selection: Selection = _EVERYTHING, progress: Progress | None = None
) -> Recording:
    """Read the selected topics. ``progress`` is told the messages done and their total."""
    try:
        with ExitStack() as stack:
            files = find_files(Path(path))
            parts, damage = _open_parts(files, stack)
            topics: dict[str, Topic] = {}
            for part in parts:
                for name, topic in part.topics.items():
                    add_topic(topics, name, topic)
            plan = Plan(topics, selection)
            contents = Contents(topics, plan, selection.frames)
            _decode(parts, topics, contents, progress)
            if contents.tf.missed:
                contents = Contents(topics, plan, contents.tf.wanted)
                _decode(parts, topics, contents, progress)
    except OSError as error:
        raise InputError(
            f"cannot read {error.filename or path}: {error.strerror}. Check its permissions, "
            f"and that {tempfile.gettempdir()} has room to unpack a compressed bag."
        ) from None
    damage += [part.damage for part in parts if part.damage]
    count = sum(topic.count for topic in topics.values())
    if files.message_count is not None and files.message_count != count:
        damage.append(f"{METADATA} counts {files.message_count} messages, but {count} were found.")
    return contents.recording(str(path), damage)


def _open_parts(files: BagFiles, stack: ExitStack) -> tuple[list[StorageFile], list[str]]:
    """Open every part that can be read, and say what is wrong with the rest."""
    parts, failures = [], []
    for file in files.parts:
        try:
            parts.append(stack.enter_context(closing(_open(file, stack))))
        except UnreadableError as error:
            failures.append(error)
    if not parts:
        raise failures[0]
    return parts, files.damage + [f"A part was left out: {error}" for error in failures]


def _open(file: Path, stack: ExitStack) -> StorageFile:
    def scratch() -> Path:
        return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="nino_"))) / "part"

    name, storage = file.name, storage_of(file)
    if storage is None:
        state = "is not a bag, or its start is damaged" if file.stat().st_size else "is empty"
        raise UnreadableError(f"{name} {state}. Give a bag's folder, or a .mcap, .db3 or .bag.")
    with file.open("rb") as stream:
        compressed = stream.read(len(ZSTD_MAGIC)) == ZSTD_MAGIC
    whole = True
    if compressed:
        packed, file = file, scratch()
        whole = unpack_file(packed, file)
    with bag_libraries():
        part: StorageFile
        if storage == "mcap":
            from nino_pose_verify.formats.bags.mcap_file import McapFile

            part = McapFile(file, name)
        elif storage == "sqlite3":
            from nino_pose_verify.formats.bags.sqlite_file import SqliteFile

            part = SqliteFile(file, name, scratch)
        else:
            from nino_pose_verify.formats.bags.ros1_file import Ros1File

            part = Ros1File(file, name)
    if not whole:
        part.report("cannot be unpacked to its end")
    return part


def _decode(
    parts: Sequence[StorageFile],
    topics: dict[str, Topic],
    contents: Contents,
    progress: Progress | None,
) -> None:
    done, total = 0, sum(topics[name].count for name in contents.decoders)
    for part in parts:
        for topic, messages in _batches(part, contents.decoders):
            contents.add(topic, messages if part.ros1 else unpack_messages(messages), part.ros1)
            done += len(messages)
            if progress:
                progress(min(done, total), total)


def _batches(part: StorageFile, topics: Collection[str]) -> Iterator[tuple[str, list[bytes]]]:
    """Yield a few megabytes of messages at a time, topic by topic in the order of ``topics``."""
    if not any(name in part.topics for name in topics):
        return
    held: dict[str, list[bytes]] = {name: [] for name in topics}
    size = 0
    for topic, message in part.messages(topics):
        held[topic].append(message)
        size += len(message)
        if size > _BATCH_BYTES:
            yield from (batch for batch in held.items() if batch[1])
            held, size = {name: [] for name in topics}, 0
    yield from (batch for batch in held.items() if batch[1])
