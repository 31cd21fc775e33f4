"""Consecutive chunks of one recording, joined stream by stream."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.recording import JointStream, PoseStream, Recording
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.row_log import RowLog, joined
from nino_pose_verify.geometry.tf_edge import Transforms

MAX_BODIES = 500


class StreamLog:
    """Each body gets a row for each of its topic's messages, NaN where it is left out."""

    def __init__(self) -> None:
        self._logs: dict[str, dict[tuple[str, int], RowLog[PoseStream]]] = {}
        """By topic, and by body and how many of that name come before it in a table."""

    @property
    def streams(self) -> list[PoseStream]:
        """Every body so far, and `NO_BODY`."""
        return [log.rows for log in self]

    def __iter__(self) -> Iterator[RowLog[PoseStream]]:
        return (log for logs in self._logs.values() for log in logs.values())

    def rows_of(self, body: PoseStream) -> PoseStream:
        """Return the rows of the first body with this one's topic and name."""
        return self._logs[body.topic][body.body, 0].rows

    def add(self, streams: Sequence[PoseStream]) -> None:
        """Add the streams of one chunk."""
        topics: dict[str, dict[tuple[str, int], PoseStream]] = {}
        for stream in streams:
            new = topics.setdefault(stream.topic, {})
            new[stream.body, sum(body == stream.body for body, _ in new)] = stream
        for topic, new in topics.items():
            logs = self._logs.setdefault(topic, {})
            earlier, now = next((log.rows for log in logs.values()), None), next(iter(new.values()))
            keys = list(dict.fromkeys([*logs, *new]))
            for key in keys[:MAX_BODIES] if topic else new:
                if key not in logs:
                    late = topic and earlier
                    logs[key] = RowLog(_left_out(late, key[0]) if late else new[key][:0])
                logs[key].append(new[key] if key in new else _left_out(now, key[0]))
            refuse_many_bodies(topic, len(keys))


def refuse_many_bodies(topic: str, count: int) -> None:
    """Raise if a topic has more bodies than the limit."""
    if topic and count > MAX_BODIES:
        raise InputError(
            f"{topic} names more than {MAX_BODIES} bodies. "
            "Have the mocap driver publish only named rigid bodies."
        )


def join_chunks(chunks: Iterable[Recording]) -> Recording:
    """Return one or more consecutive chunks as one."""
    edges: dict[tuple[str, str, bool], RowLog[Transforms]] = {}
    streams, parts = StreamLog(), []
    for chunk in chunks:
        for each in chunk.transforms:
            key = each.parent, each.child, each.static
            # Of a frame's static parents the last one holds, so the order must show it.
            log = (edges.pop if each.static else edges.get)(key, None)
            edges[key] = RowLog(each) if log is None else log
            if log is not None:
                log.append(each)
        streams.add(chunk.streams)
        parts.append(replace(chunk, transforms=(), streams=()))
    reported = [part.reported for part in parts if part.reported is not None]
    return replace(
        parts[-1],
        transforms=sorted((log.rows for log in edges.values()), key=lambda each: not each.static),
        streams=streams.streams,
        reported=joined(reported[0], reported[1:]) if reported else None,
        joints=_joints([part.joints for part in parts]),
        joint_commands=_joints([part.joint_commands for part in parts]),
        robot_description=next(filter(None, (p.robot_description for p in parts[::-1])), None),
        model=next(filter(None, (part.model for part in parts)), None),
        corrections=next(filter(None, (part.corrections for part in parts)), None),
        frames=[frame for part in parts for frame in part.frames],
        camera_info=next(filter(None, (part.camera_info for part in parts)), None),
        applied=frozenset().union(*(part.applied for part in parts)),
        notes=tuple(note for part in parts for note in part.notes),
    )


def _joints(parts: list[JointStream | None]) -> JointStream | None:
    given = [part for part in parts if part is not None]
    return JointStream.concatenate(given) if given else None


def _left_out(like: PoseStream, body: str) -> PoseStream:
    return replace(like, position=np.full((len(like), 3), np.nan), quaternion=None, body=body)
