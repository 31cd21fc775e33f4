"""Image, CompressedImage and CameraInfo, without cv_bridge."""

import io
import struct
from collections.abc import Sequence
from functools import partial

import numpy as np

from nino_pose_verify.camera.opencv import opencv
from nino_pose_verify.camera.shots import eight_bit, refuse_large
from nino_pose_verify.data.pictures import CameraFrame, CameraInfo, Pixels
from nino_pose_verify.data.pose_types import IMAGE
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.messages.cdr import Cursor, UndecodableError
from nino_pose_verify.formats.messages.cdr_writer import Encoder
from nino_pose_verify.formats.messages.encode import Series
from nino_pose_verify.geometry.arrays import NS_PER_S

#: The bytes of a pixel, and which of them is its shade or else OpenCV's way to that.
_ENCODINGS: dict[str, tuple[int, int | str]] = {
    **dict.fromkeys(("mono8", "8uc1", "nv12", "nv21", "nv24"), (1, 0)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, 0)),
    **dict.fromkeys(("yuv422", "uyvy"), (2, 1)),
    **dict.fromkeys(("bgr8", "8uc3"), (3, "BGR")),
    **dict.fromkeys(("bgra8", "8uc4"), (4, "BGRA")),
    "rgb8": (3, "RGB"),
    "rgba8": (4, "RGBA"),
    "mono16": (2, "wide"),
    # OpenCV names a mosaic by its second row.
    "bayer_rggb8": (1, "BayerBG"),
    "bayer_bggr8": (1, "BayerRG"),
    "bayer_gbrg8": (1, "BayerGR"),
    "bayer_grbg8": (1, "BayerGB"),
}


def decode_frames(
    message_type: str, topic: str, messages: Sequence[bytes], *, ros1: bool = False
) -> list[CameraFrame]:
    """Return the frames. Their pixels are decoded when they are asked for."""
    frames = []
    for message in messages:
        cursor, raw = Cursor(message, ros1), message_type == IMAGE
        stamp, _ = cursor.header()
        shape = (cursor.count(), cursor.count()) if raw else (0, 0)
        encoding = cursor.string().lower()
        is_big, step = (message[cursor.skip(1)], cursor.count()) if raw else (0, 0)
        data = memoryview(message)[cursor.skip(1, cursor.count()) : cursor.offset]
        cursor.finish()
        grey = partial(_unpacked, data, topic)
        if raw:
            _check(topic, encoding, shape, step, len(data))
            grey = partial(_grey, data, encoding, shape, step, ">" if is_big else "<")
        seconds, nanoseconds = struct.unpack_from(f"{cursor.order}iI", message, stamp)
        frames.append(CameraFrame(seconds * NS_PER_S + nanoseconds, grey))
    return frames


def decode_info(message: bytes, *, ros1: bool = False) -> CameraInfo | None:
    """Return the lens, unless the camera has not been calibrated."""
    cursor = Cursor(message, ros1)
    cursor.header()
    height, width = cursor.count(), cursor.count()
    cursor.string()
    cursor.skip(8, cursor.count())
    K = struct.unpack_from(f"{cursor.order}9d", message, cursor.skip(8, 9))
    return CameraInfo.of((width, height), K)


def encode_frames(frames: Sequence[CameraFrame]) -> Series:
    """Return CompressedImage messages."""

    def encoded(frame: CameraFrame) -> bytes:
        encoder, jpeg = Encoder(1), opencv().imencode(".jpg", frame.grey(), [1, 90])[1].tobytes()
        encoder.header(np.array([frame.stamp_ns]), "camera_optical_frame")
        encoder.string("jpeg")
        encoder.count(len(jpeg))
        return bytes(encoder.messages()[0] + jpeg)

    return Series(np.array([each.stamp_ns for each in frames], np.int64), map(encoded, frames))


def _check(topic: str, encoding: str, shape: tuple[int, int], step: int, size: int) -> None:
    if encoding not in _ENCODINGS:
        raise InputError(
            f"the pictures on {topic} have the encoding {encoding!r}, which is not read. Set the "
            "driver to mono8, rgb8 or yuv422, and use no depth picture."
        )
    refuse_large(f"a picture on {topic}", *shape[::-1])
    if not 0 < shape[1] * _ENCODINGS[encoding][0] <= step or not 0 < shape[0] * step <= size:
        raise UndecodableError("its picture is not as large as it says")


def _unpacked(data: memoryview, topic: str) -> Pixels:
    from nino_pose_verify.formats.pictures.files import read_grey

    return read_grey(io.BytesIO(data), f"a picture on {topic}")


def _grey(data: memoryview, encoding: str, shape: tuple[int, int], step: int, order: str) -> Pixels:
    (height, width), (size, way) = shape, _ENCODINGS[encoding]
    rows = np.frombuffer(data, np.uint8, height * step).reshape(height, step)
    pixels = np.ascontiguousarray(rows[:, : width * size]).reshape(height, width, size)
    if isinstance(way, int):
        return np.ascontiguousarray(pixels[..., way])
    if way == "wide":
        return eight_bit(pixels.view(f"{order}u2")[..., 0])
    cv2 = opencv()
    return np.asarray(cv2.cvtColor(pixels, getattr(cv2, f"COLOR_{way}2GRAY")))
