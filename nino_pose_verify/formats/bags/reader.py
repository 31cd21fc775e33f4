"""Read a rosbag of ROS 2 or ROS 1, or as much of it as survives."""

import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from nino_pose_verify.data.recording import NO_BODY, NO_JOINTS, Recording, Topic
from nino_pose_verify.data.recording_log import join_chunks
from nino_pose_verify.errors import InputError, naming_damage
from nino_pose_verify.formats.bags.files import BagFiles, find_files, storage_of
from nino_pose_verify.formats.bags.storage import (
    Held,
    StorageFile,
    UnreadableError,
    add_topic,
    bag_libraries,
)
from nino_pose_verify.formats.bags.topics import Selection, TopicRoles
from nino_pose_verify.formats.bags.zstd import ZSTD_MAGIC, unpack_file, unpack_messages
from nino_pose_verify.formats.messages.chunks import (
    LATCHED_ROLES,
    Messages,
    Role,
    counting,
    decode_chunk,
)
from nino_pose_verify.formats.messages.places import with_places
from nino_pose_verify.geometry.tf_edge import static_values
from nino_pose_verify.remarks import remark

Progress = Callable[[int, int], None]

_EVERYTHING = Selection()
#: How many bytes of messages are held before they are decoded.
_BATCH_BYTES = 8_000_000


def read_bag(
    path: str | Path, selection: Selection = _EVERYTHING, progress: Progress | None = None
) -> Recording:
    """Return the chunks of `bag_chunks` as one."""
    whole = join_chunks(bag_chunks(path, selection, progress))
    return replace(whole, streams=[each for each in whole.streams if each.body != NO_BODY])


def bag_chunks(
    path: str | Path, selection: Selection = _EVERYTHING, progress: Progress | None = None
) -> Iterator[Recording]:
    """Yield the selected topics, a few megabytes of messages at a time.

    The first chunk has what is latched, wherever in the bag that is, and the last says what was
    found wrong. ``progress`` is told the messages done and their total.
    """
    try:
        with ExitStack() as stack:
            files = find_files(Path(path))
            parts, damage = _open_parts(files, stack)
            topics: dict[str, Topic] = {}
            for part in parts:
                for name, topic in part.topics.items():
                    add_topic(topics, name, topic)
            with naming_damage([*damage, *(part.damage for part in parts if part.damage)]):
                plan = TopicRoles(topics, selection)
            empty = Recording(str(path), "bag", topics=topics)
            undecodable: Counter[str] = Counter()
            stamps = _StampWatch()
            done, total = 0, sum(topics[name].count for name in plan.roles)
            latched = {name: role for name, role in plan.roles.items() if role in LATCHED_ROLES}
            others = {name: role for name, role in plan.roles.items() if name not in latched}
            read = partial(_batches, parts, topics)
            first = list(chain.from_iterable(read(latched, timed=True)))
            for batches in chain([first], read(others, timed=False)):
                chunk = decode_chunk(empty, batches, counting(undecodable))
                if batches is first:
                    chunk = replace(chunk, joints=NO_JOINTS if plan.joint_states else None)
                    frames = [each.link[1] for each in static_values(chunk.transforms)]
                    if len(set(frames)) < len(frames):  # Only a change is worth reading twice.
                        chunk = with_places(chunk, chain.from_iterable(read(others, timed=True)))
                stamps.add(chunk, plan)
                done += sum(len(batch.data) for batch in batches)
                if progress and done:
                    progress(min(done, total), total)
                yield chunk
                if batches is first:
                    yield from _earlier_descriptions(chunk, first)
    except OSError as error:
        raise InputError(
            f"cannot read {error.filename or path}: {error.strerror}. Check its permissions, "
            f"and that {tempfile.gettempdir()} has room to unpack a compressed bag."
        ) from None
    damage += [part.damage for part in parts if part.damage]
    count = sum(topic.count for topic in topics.values())
    if files.message_count is not None and files.message_count != count:
        damage.append(remark("count_differs", stated=files.message_count, found=count))
    damage += [
        remark(
            "undecodable", count=count, total=topics[name].count, topic=name, type=topics[name].type
        )
        for name, count in undecodable.items()
    ]
    share = min(count / (files.message_count or count or 1), 1) * min(done / (total or 1), 1)
    notes = (*damage, *plan.notes, *stamps.notes)
    yield replace(empty, notes=notes, damage=tuple(damage), surviving_share=share)


def _earlier_descriptions(first: Recording, batches: Iterable[Messages]) -> Iterator[Recording]:
    """Yield a chunk for each other robot description than the last, which ``first`` has."""
    empty = replace(first, transforms=(), robot_description=None)
    for batch in batches:
        for message in dict.fromkeys(batch.data) if batch.role == "robot_description" else ():
            chunk = decode_chunk(empty, [batch._replace(data=[message])], counting(Counter()))
            if chunk.robot_description not in (None, first.robot_description):
                yield chunk


class _StampWatch:
    """Finds the topics and the tf edges whose publisher never sets the stamp."""

    def __init__(self) -> None:
        self._topics: dict[str, bool] = {}
        self._edges: dict[str, bool] = {}
        self._counts: Counter[str] = Counter()

    def add(self, chunk: Recording, plan: TopicRoles) -> None:
        joints = (plan.joint_states, chunk.joints), (plan.joint_commands, chunk.joint_commands)
        for name, stream in (*((each.topic, each) for each in chunk.streams), *joints):
            if stream and not self._topics.get(name):
                self._topics[name] = bool(stream.stamps_ns.any())
        for edge in chunk.transforms:
            if not (edge.static or self._edges.get(edge.child)):
                self._edges[edge.child] = bool(edge.stamps_ns.any())
                self._counts[edge.child] += len(edge.stamps_ns)

    @property
    def notes(self) -> list[str]:
        topics = [name for name, stamped in self._topics.items() if not stamped]
        said: list[str] = [remark("zero_stamps", topic=name, frames=()) for name in topics]
        if frames := [c for c, count in self._counts.items() if count > 1 and not self._edges[c]]:
            said.append(remark("zero_stamps", topic=None, frames=frames))
        return said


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
    return parts, files.damage + [remark("part_left_out", error=str(error)) for error in failures]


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
        part.report("packed")
    return part


def _batches(
    parts: Sequence[StorageFile], topics: dict[str, Topic], roles: dict[str, Role], *, timed: bool
) -> Iterator[list[Messages]]:
    """Yield the messages of each chunk, and if ``timed`` when each was recorded."""
    for part in parts:
        for held in _held(part, roles, timed):
            yield [
                Messages(
                    roles[name],
                    name,
                    topics[name].type,
                    data[:] if name in part.ros1 else unpack_messages(data[:]),
                    name in part.ros1,
                    tuple(arrivals_ns or ()),
                )
                for name, (data, arrivals_ns) in held.items()
                if data
            ]


def _held(part: StorageFile, topics: Collection[str], timed: bool) -> Iterator[dict[str, Held]]:
    if not any(name in part.topics for name in topics):
        return
    held = {name: Held([], [] if timed else None) for name in topics}
    size = 0
    for count in part.read(held):
        size += count
        if size > _BATCH_BYTES:
            yield held
            size = 0
            for column in filter(None, chain.from_iterable(held.values())):
                column.clear()
    yield held
