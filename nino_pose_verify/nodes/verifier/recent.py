"""The last minute of samples and raw mocap, for a diagnosis."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import Generic, TypeVar

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.geometry.timeline import rising
from nino_pose_verify.pipeline.rewinds import passes
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings

RECENT_NS = 60 * NS_PER_S
#: Bounds the memory of a stream whose stamps stand still.
_MOST_BATCHES = 1500

Batch = TypeVar("Batch", SampleBatch, PoseStream)


class _Tail(Generic[Batch]):
    """A stream's latest batches, since its time last ran backwards."""

    def __init__(self) -> None:
        self.batches: deque[Batch] = deque(maxlen=_MOST_BATCHES)

    def add(self, batch: Batch) -> None:
        previous_ns = int(self.batches[-1].stamps_ns[-1]) if self.batches else None
        parts = passes(batch.stamps_ns, previous_ns)
        if len(parts) > 1:
            self.batches.clear()
            batch = batch[parts[-1]]
        self.batches.append(batch)
        while self.batches[0].stamps_ns[-1] < batch.stamps_ns[-1] - RECENT_NS:
            self.batches.popleft()


class Recent:
    """Takes batches that are not empty."""

    def __init__(self) -> None:
        self.samples: _Tail[SampleBatch] = _Tail()
        self.mocap: _Tail[PoseStream] = _Tail()
        self.base: _Tail[PoseStream] = _Tail()

    def segment(self, settings: Settings) -> Segment | None:
        """Return what there is, or None if a side is missing."""
        has_base = bool(self.base.batches)
        if not (self.samples.batches and self.mocap.batches and has_base == settings.has_base_body):
            return None
        samples = SampleBatch.concatenate(self.samples.batches)
        mocap = PoseStream.concatenate(self.mocap.batches)
        segment = Segment.of(samples[rising(samples.stamps_ns)], mocap, settings)
        return (
            replace(segment, base=PoseStream.concatenate(self.base.batches))
            if has_base
            else segment
        )
