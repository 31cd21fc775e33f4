"""Read an mcap file, whole or cut short.

The mcap library parses the index and the other records. Messages are cut out of their chunks
here, because its reader takes several times as long over them and gives up on a chunk that is cut.
"""

import io
import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, ChunkIndex, Footer, Schema, Statistics

from nino_pose_verify.data.recording import Topic, absolute
from nino_pose_verify.formats.bags.files import MCAP_MAGIC
from nino_pose_verify.formats.bags.storage import (
    MAX_RECORD_BYTES,
    Held,
    StorageFile,
    add_topic,
)

#: Every record begins with its opcode and the length of the rest.
_RECORD = struct.Struct("<BQ")
#: A message record as far as its channel. A sequence number and two times follow.
_MESSAGE = struct.Struct("<BQH")
_MESSAGE_FIELDS = 22
_LOG_TIME = struct.Struct("<6xq")
_FOOTER_BYTES = _RECORD.size + 20
#: The opcode and length of the records that follow the last message.
_ENDS = ((Opcode.DATA_END, 4), (Opcode.FOOTER, 20))
_MAX_SUMMARY_BYTES = 2**28

_DAMAGE = (McapError, struct.error, ValueError, OverflowError, RuntimeError, zstandard.ZstdError)


class _OversizedError(ValueError):
    """A chunk that would unpack to more than the limit."""


class McapFile(StorageFile):
    """An mcap file. Without a sound index it is scanned once, to count its messages."""

    def __init__(self, path: Path, name: str) -> None:
        super().__init__(name)
        self._file = path.open("rb")
        self._size = path.stat().st_size
        self._types: dict[int, str] = {}
        self._channels: dict[int, Channel] = {}
        self._chunks: dict[int, ChunkIndex] = {}
        self._counts: dict[int, int] = {}
        if not self._read_summary():
            counts: Counter[int] = Counter()
            for block in self._blocks(None):
                found: dict[int, Held] = defaultdict(lambda: Held([]))
                self._scan(block, found, every_channel=True)
                counts.update({channel: len(held.data) for channel, held in found.items()})
            self._counts = counts
        for key, channel in self._channels.items():
            topic = Topic(self._types.get(channel.schema_id, ""), self._counts.get(key, 0))
            add_topic(self.topics, absolute(channel.topic), topic)
            if channel.message_encoding == "ros1":
                self.ros1.add(absolute(channel.topic))
        if not self._counts.keys() <= self._channels.keys():
            self.report("topicless")

    def read(self, into: Mapping[str, Held]) -> Iterator[int]:
        names = {key: absolute(channel.topic) for key, channel in self._channels.items()}
        wanted = {key: into[name] for key, name in names.items() if name in into}
        count = 0
        for block in self._blocks(wanted):
            count += self._scan(block, wanted)
            yield len(block)
        if count != sum(self._counts.get(key, 0) for key in wanted):
            self.report("damaged")

    def close(self) -> None:
        self._file.close()

    def _read_summary(self) -> bool:
        """Read the index at the end of the file, and return whether it lists every topic."""
        footer_at = self._size - len(MCAP_MAGIC) - _FOOTER_BYTES
        tail = self._read(max(footer_at, 0), _FOOTER_BYTES + len(MCAP_MAGIC))
        if footer_at <= 0 or tail[0] != Opcode.FOOTER or not tail.endswith(MCAP_MAGIC):
            self.report("cut")
            return False
        footer = Footer.read(_stream(tail[_RECORD.size :]))
        if not footer.summary_start:
            return False
        try:
            summary_size = footer_at - footer.summary_start
            if not 0 <= summary_size <= _MAX_SUMMARY_BYTES:
                raise ValueError("the summary is not where the footer says")
            summary = self._read(footer.summary_start, summary_size)
            _check(footer.summary_crc, summary + tail[: _FOOTER_BYTES - 4])
            offset = 0
            while offset < len(summary):
                opcode, length = _RECORD.unpack_from(summary, offset)
                offset += _RECORD.size + length
                self._learn(opcode, summary[offset - length : offset])
        except _DAMAGE:
            self.report("damaged")
            self._types, self._channels, self._chunks = {}, {}, {}
            return False
        known = all(channel.schema_id in self._types for channel in self._channels.values())
        return known and bool(self._counts) and self._counts.keys() <= self._channels.keys()

    def _learn(self, opcode: int, body: bytes) -> None:
        """Take note of a record that describes the file."""
        if opcode == Opcode.SCHEMA:
            schema = Schema.read(_stream(body))
            self._types.setdefault(schema.id, schema.name)
        elif opcode == Opcode.CHANNEL:
            channel = Channel.read(_stream(body))
            self._channels.setdefault(channel.id, channel)
        elif opcode == Opcode.CHUNK_INDEX:
            index = ChunkIndex.read(_stream(body))
            self._chunks[index.chunk_start_offset] = index
        elif opcode == Opcode.STATISTICS:
            self._counts = Statistics.read(_stream(body)).channel_message_counts

    def _scan(self, block: bytes, into: dict[int, Held], every_channel: bool = False) -> int:
        """Append a block's messages to their channels' lists, and return how many that were."""
        offset, size, count = 0, len(block), 0
        unpack, message, head = _MESSAGE.unpack_from, int(Opcode.MESSAGE), _RECORD.size
        try:
            while offset < size:
                opcode, length, channel = unpack(block, offset)
                start = offset + head
                offset = start + length
                if offset > size or opcode == 0:
                    raise ValueError("a record runs past its chunk")
                if opcode != message:
                    self._learn(opcode, block[start:offset])
                elif every_channel or channel in into:
                    data, arrivals_ns = into[channel]
                    if arrivals_ns is not None:
                        arrivals_ns += _LOG_TIME.unpack_from(block, start)
                    data.append(block[start + _MESSAGE_FIELDS : offset])
                    count += 1
        except _DAMAGE:
            self.report("damaged")
        return count

    def _blocks(self, channels: Collection[int] | None) -> Iterator[bytes]:
        """Yield runs of records: the contents of a chunk, or a record outside any."""
        offset = len(MCAP_MAGIC)
        while offset + _RECORD.size <= self._size:
            opcode, length = _RECORD.unpack(self._read(offset, _RECORD.size))
            start, offset = offset, offset + _RECORD.size + length
            index = self._chunks.get(start)
            if (opcode, length) in _ENDS:
                return
            if opcode == 0 or length > MAX_RECORD_BYTES:
                self.report("oversized" if opcode == Opcode.CHUNK else "damaged")
                offset = min((at for at in self._chunks if at > start), default=self._size)
            elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.MESSAGE):
                yield self._read(start, offset - start)
            elif opcode == Opcode.CHUNK and _may_hold(index, channels):
                try:
                    records = _contents(self._read(start + _RECORD.size, length), length)
                except _DAMAGE as error:
                    self.report("oversized" if isinstance(error, _OversizedError) else "damaged")
                else:
                    yield records

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(min(size, self._size - offset))


def _may_hold(index: ChunkIndex | None, channels: Collection[int] | None) -> bool:
    if index is None or channels is None or not index.message_index_offsets:
        return True
    return any(channel in channels for channel in index.message_index_offsets)


def _contents(body: bytes, length: int) -> bytes:
    """Return the records in a chunk. If the file ends within it, return those before the cut."""
    chunk = Chunk.read(_stream(body))
    if (size := chunk.uncompressed_size) > MAX_RECORD_BYTES:
        raise _OversizedError
    if chunk.compression == "zstd":
        records = zstandard.ZstdDecompressor().stream_reader(chunk.data).read(size)
    elif chunk.compression == "lz4":
        records = lz4.frame.LZ4FrameDecompressor().decompress(chunk.data, max_length=size)
    elif not chunk.compression:
        records = chunk.data
    else:
        raise ValueError("unknown compression")
    if len(body) == length:
        _check(chunk.uncompressed_crc, records)
        if len(records) != chunk.uncompressed_size:
            raise ValueError("wrong size")
    return bytes(records)


def _check(checksum: int, data: bytes) -> None:
    """A writer that skips the checksum leaves it 0."""
    if checksum and checksum != zlib.crc32(data):
        raise ValueError("wrong checksum")


def _stream(data: bytes) -> ReadDataStream:
    return ReadDataStream(io.BytesIO(data))
