"""The zstd compression that rosbag2 applies to whole files or to single messages."""

from pathlib import Path

from nino_pose_verify.formats.bags.storage import MAX_RECORD_BYTES, bag_libraries

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

#: Fed to the decompressor at a time, which bounds what one step can expand to.
_STEP_BYTES = 8192


def first_bytes(file: Path, size: int) -> bytes:
    """Return the start of a compressed file's contents, or nothing if it is damaged there."""
    with bag_libraries():
        import zstandard

    try:
        with zstandard.open(file, "rb") as stream:
            return bytes(stream.read(size))
    except zstandard.ZstdError:
        return b""


def unpack_file(file: Path, target: Path) -> bool:
    """Write as much of a compressed file as survives, and return whether that is all of it."""
    with bag_libraries():
        import zstandard

    frame = zstandard.ZstdDecompressor().decompressobj()
    with file.open("rb") as source, target.open("wb") as output:
        try:
            while data := (frame.eof and frame.unused_data) or source.read(_STEP_BYTES):
                if frame.eof:
                    frame = zstandard.ZstdDecompressor().decompressobj()
                output.write(frame.decompress(data))
        except zstandard.ZstdError:
            return False
    return frame.eof


def unpack_messages(messages: list[bytes]) -> list[bytes]:
    """Decompress those of the messages that are compressed. A damaged one stays as it is."""
    if not any(message[:4] == ZSTD_MAGIC for message in (messages[0], messages[-1])):
        return messages
    with bag_libraries():
        import zstandard

    decompressor = zstandard.ZstdDecompressor()

    def unpack(message: bytes) -> bytes:
        try:
            if zstandard.frame_content_size(message) > MAX_RECORD_BYTES:
                return message
            return decompressor.decompress(message, max_output_size=MAX_RECORD_BYTES)
        except zstandard.ZstdError:
            return message

    return [unpack(message) for message in messages]
