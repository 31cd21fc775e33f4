"""Where static transforms arrived among the stamps of the other messages.

Their own stamps are often zero or stale, and times of arrival are on a clock of their own.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.formats.messages.chunks import Messages, decoded_parts
from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.rows import Rows
from nino_pose_verify.geometry.tf_edge import Places, static_values
from nino_pose_verify.pipeline.rewinds import Rewinds
from nino_pose_verify.pipeline.robot.feedback import JOINTS
from nino_pose_verify.pipeline.watermark import Watermark


@dataclass(frozen=True)
class _Arrivals(Rows):
    stamps_ns: Ints
    arrivals_ns: Ints


def with_places(chunk: Recording, batches: Iterable[Messages]) -> Recording:
    """Give a chunk's static transforms their `Places` among these messages."""
    sent_ns = np.unique([each.sent_ns[0] for each in static_values(chunk.transforms)])
    if not len(sent_ns):
        return chunk
    streams: dict[str, list[_Arrivals]] = defaultdict(list)
    for name, rows in _arrivals(batches):
        streams[name].append(rows)
    fullest_first = sorted(streams, key=lambda name: -sum(map(len, streams[name])))
    found = {name: _places(streams.pop(name), sent_ns) for name in fullest_first}
    places = Places(sent_ns, {name: each for name, each in found.items() if len(each)})
    transforms = [replace(t, places=places) if t.static else t for t in chunk.transforms]
    return replace(chunk, transforms=transforms)


def _arrivals(batches: Iterable[Messages]) -> Iterator[tuple[str, _Arrivals]]:
    for batch in batches:
        for messages, part in decoded_parts(Recording("", "bag"), batch, lambda *_: None):
            for edge in part.transforms:
                if not edge.static:
                    yield edge.link[1], _Arrivals(edge.stamps_ns, edge.sent_ns)
            if rows := part.joints or next(iter(part.streams), None):
                name = JOINTS if part.joints else batch.topic
                yield name, _Arrivals(rows.stamps_ns, np.array(messages.arrivals_ns))


def _places(parts: list[_Arrivals], sent_ns: Ints) -> Ints:
    """Return the pass over time and the stamp that the stream went on with after each time."""
    rows = joined(parts[0], parts[1:])
    rows = rows[np.argsort(rows.arrivals_ns, kind="stable")]
    split = Rewinds[str]().split({"": rows}, Watermark(True, 0).until())
    if not (passes := [each[""] for each in split if each]):
        return np.empty((0, 2), np.int64)
    numbers = np.repeat(np.arange(len(passes)), [len(each) for each in passes])
    stamps_ns = np.concatenate([np.maximum.accumulate(each.stamps_ns) for each in passes])
    places = np.column_stack([numbers, stamps_ns])
    following = np.searchsorted(np.concatenate([each.arrivals_ns for each in passes]), sent_ns)
    return np.vstack([places, places[-1] + (0, 1)])[following]
