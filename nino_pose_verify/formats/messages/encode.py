"""Turn transforms, poses and joints into serialized messages."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.recording import JointStream, PoseStream
from nino_pose_verify.formats.messages.cdr_writer import Encoder
from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.geometry.tf_edge import Transforms

_BLOCK = 2000


@dataclass(frozen=True)
class Series:
    """One topic's messages in order, which are serialized only as they are taken."""

    times_ns: Ints
    """When each arrives: its stamp, or the latest stamp before it if that is later."""
    messages: Iterator[bytes]


def encode_transforms(edges: Sequence[Transforms]) -> Series:
    """Return TFMessages, in which edges with equal stamps share one."""
    times_ns, sources = _share([edge.stamps_ns for edge in edges])

    def fill(encoder: Encoder, rows: Ints) -> None:
        present = np.flatnonzero(sources[rows[0]] >= 0).tolist()
        encoder.count(len(present))
        for column in present:
            _transform(encoder, edges[column][sources[rows, column]])

    return _series(times_ns, lambda row: (sources[row] >= 0).tobytes(), fill)


def encode_static(edges: Sequence[Transforms]) -> Series:
    """Return one TFMessage with every transform, since a late listener gets only the last."""
    encoder = Encoder(1)
    encoder.count(sum(len(edge.stamps_ns) for edge in edges))
    for edge in edges:
        for row in range(len(edge.stamps_ns)):
            _transform(encoder, edge[row : row + 1])
    return Series(np.zeros(1, np.int64), iter(encoder.messages()))


def encode_poses(stream: PoseStream) -> Series:
    """Return PoseStamped messages, or PointStamped ones for a stream without orientations."""
    values = np.hstack([part for part in (stream.position, stream.quaternion) if part is not None])
    frames = np.full(len(stream), "") if stream.frames is None else stream.frames

    def fill(encoder: Encoder, rows: Ints) -> None:
        encoder.header(stream.stamps_ns[rows], frames[rows[0]])
        encoder.floats(values[rows])

    return _series(np.maximum.accumulate(stream.stamps_ns), lambda row: frames[row], fill)


def encode_joints(joints: JointStream) -> Series:
    """Return JointState messages. They leave out a joint whose position is NaN."""
    present = ~np.isnan(joints.positions)

    def fill(encoder: Encoder, rows: Ints) -> None:
        columns = np.flatnonzero(present[rows[0]]).tolist()
        encoder.header(joints.stamps_ns[rows], "")
        encoder.count(len(columns))
        for column in columns:
            encoder.string(joints.names[column])
        encoder.count(len(columns))
        encoder.floats(joints.positions[rows][:, columns])
        encoder.count(0)  # velocity
        encoder.count(0)  # effort

    times_ns = np.maximum.accumulate(joints.stamps_ns)
    return _series(times_ns, lambda row: present[row].tobytes(), fill)


def encode_string(value: str) -> Series:
    """Return a std_msgs String."""
    encoder = Encoder(1)
    encoder.string(value)
    return Series(np.zeros(1, np.int64), iter(encoder.messages()))


def _series(
    times_ns: Ints, layout: Callable[[int], Hashable], fill: Callable[[Encoder, Ints], None]
) -> Series:
    """``fill`` encodes messages for which ``layout`` gives one answer."""

    def messages() -> Iterator[bytes]:
        for start in range(0, len(times_ns), _BLOCK):
            block = range(start, min(start + _BLOCK, len(times_ns)))
            groups = defaultdict(list)
            for row in block:
                groups[layout(row)].append(row)
            encoded: dict[int, bytes] = {}
            for rows in groups.values():
                encoder = Encoder(len(rows))
                fill(encoder, np.array(rows))
                encoded.update(zip(rows, encoder.messages(), strict=True))
            yield from (encoded[row] for row in block)

    return Series(times_ns, messages())


def _share(stamp_lists: Sequence[Ints]) -> tuple[Ints, Ints]:
    """Deal rows into messages, so that equal stamps share one and each list keeps its order.

    Return each message's time, and for each message and list the row that it holds, or -1.
    """
    distinct = {stamps_ns.tobytes(): stamps_ns for stamps_ns in stamp_lists}
    keys = []
    for stamps_ns in distinct.values():
        times_ns = np.maximum.accumulate(stamps_ns)
        turn = np.arange(len(times_ns)) - np.searchsorted(times_ns, times_ns)
        keys.append(np.stack([times_ns, turn, stamps_ns], axis=1))
    unique, inverse = np.unique(np.concatenate(keys), axis=0, return_inverse=True)
    ends = np.cumsum([len(key) for key in keys])
    places = dict(zip(distinct, np.split(inverse.ravel(), ends[:-1]), strict=True))
    sources = np.full((len(unique), len(stamp_lists)), -1)
    for column, stamps_ns in enumerate(stamp_lists):
        sources[places[stamps_ns.tobytes()], column] = np.arange(len(stamps_ns))
    return unique[:, 0], sources


def _transform(encoder: Encoder, edge: Transforms) -> None:
    encoder.header(edge.stamps_ns, edge.parent)
    encoder.string(edge.child)
    encoder.floats(np.hstack([edge.position, edge.quaternion]))
