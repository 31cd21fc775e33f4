"""The first stage: from tf to samples of the reported pose, live and offline alike."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import (
    DEFAULT_RATE_HZ,
    Event,
    Periods,
    SampleBatch,
    time_reset,
)
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Ints, norm, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import replaced
from nino_pose_verify.pipeline.rewinds import REWIND_NS
from nino_pose_verify.pipeline.robot.reference_choice import ReferenceChoice
from nino_pose_verify.settings import Settings

__all__ = ["Event", "SampleBatch", "Sampler"]

#: The frame under which poses from a topic, or from joint feedback, enter the tree.
REPORTED_FRAME = "<reported pose>"


@dataclass
class SamplerCounts:
    """What the sampler has met so far."""

    recorded: int = 0
    failed_lookups: int = 0
    """Periods in which no frame resolved."""
    awaiting_reference: int = 0
    """Periods in which only the fallback resolved, within the grace time."""
    jumps: int = 0
    stale: int = 0
    """How many times the stamp stopped advancing."""
    gaze_fallbacks: int = 0


def reported_transforms(stream: PoseStream, settings: Settings) -> list[Transforms]:
    """Return reported poses as transforms. One without a frame is in the compared frame."""
    if stream.quaternion is None:
        raise InputError(
            f"{stream.name!r} holds positions only, and the robot's side needs whole poses. "
            "Set pose_topic to a topic with orientations."
        )
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        unit = stream.quaternion / norm(stream.quaternion)[:, None]
    frames = np.full(len(stream), "", object) if stream.frames is None else stream.frames
    return [
        Transforms(
            frame or settings.compared_frame,
            REPORTED_FRAME,
            stream.stamps_ns,
            stream.position,
            unit,
        )[frames == frame]
        for frame in dict.fromkeys(frames)
    ]


def look_ahead_ns(settings: Settings) -> int:
    """Return how far one edge of tf may run ahead before the others are given up on."""
    return max(NS_PER_S, 2 * to_ns(settings.max_tf_gap_s))


class Sampler:
    """Takes, in each period, the first stamp of the moving edge nearest the gripper.

    The caller fills the tree and calls `advance`, once for a bag or often for a live system.
    A stamp waits until the whole chain covers it or that edge is a look-ahead further, so the
    samples depend on the messages and not on when they arrive.
    """

    def __init__(self, settings: Settings, tree: TfTree) -> None:
        self.counts = SamplerCounts()
        self.reference = ReferenceChoice(settings)
        self.missing_link = ""
        """Why the preferred frame did not resolve at the latest stamp, or nothing if it did."""
        self.stale = False
        self._settings, self._tree = settings, tree
        self._rate_hz = settings.sample_rate_hz or DEFAULT_RATE_HZ
        self._periods = Periods(self._rate_hz)
        self._stale_after_ns = to_ns(max(5.0, 10 / self._rate_hz))
        self._max_gap_ns = to_ns(settings.max_tf_gap_s)
        self._decided_ns: int | None = None
        self._latest = SampleBatch.concatenate([])
        self._watched: tuple[int | None, int] = (None, 0)
        self._watched_at_ns: int | None = None
        self._reported_stall_ns = -1

    @property
    def source(self) -> str:
        """The frame that is sampled: the gripper, unless poses come by another way than tf."""
        gripper = self._settings.gripper_frame
        stands_in = REPORTED_FRAME in self._tree.edges and gripper not in self._tree.frames
        return REPORTED_FRAME if self._settings.pose_topic or stands_in else gripper

    def advance(self, now_ns: int | None = None, *, final: bool = False) -> SampleBatch:
        """Return the new samples. ``final`` gives up waiting for more data.

        ``now_ns`` is the clock of an all-static chain, which has no stamps of its own.
        """
        clock = self._clock()
        newest_ns = self._tree.edges[clock].newest_ns if clock else now_ns
        if newest_ns is None or not (clock or self._path()):
            self._explain(0)
            return SampleBatch.concatenate([])
        events = []
        if self._decided_ns is not None and newest_ns < self._decided_ns - REWIND_NS:
            events.append(time_reset(newest_ns, self._decided_ns))
            self._decided_ns, self._latest = None, self._latest[:0]
            self.reference.restart()
        stamps_ns = self._due(clock, newest_ns, final) if clock else self._ticks(newest_ns, final)
        if not len(stamps_ns):
            return SampleBatch(
                stamps_ns, Pose.concatenate([]), np.empty(0, object), events=tuple(events)
            )
        if clock:
            events += self._stalls(stamps_ns)
        self._decided_ns = int(stamps_ns[-1])
        batch, changes = self._look_up(stamps_ns)
        events += changes + self._jumps(batch)
        self.counts.recorded += len(batch)
        gaze, gaze_is_gripper = self._gaze(batch)
        events.sort(key=lambda event: event.stamp_ns)
        return SampleBatch(
            batch.stamps_ns, batch.poses, batch.frames, gaze, gaze_is_gripper, tuple(events)
        )

    def sample_recording(self, span_ns: tuple[int, int] | None) -> SampleBatch:
        """Return every sample of a full tree. An all-static chain is sampled over ``span_ns``."""
        if span_ns is None or self._clock():
            return self.advance(final=True)
        self._decided_ns = span_ns[0] - 1
        return self.advance(span_ns[1], final=True)

    def watch(self, steady_ns: int) -> list[Event]:
        """Notice what only a live system's own clock shows: stalled stamps, and no tf at all."""
        clock = self._clock()
        if not (clock or self._path()) and self._watched_at_ns is not None:
            self.counts.failed_lookups += len(
                self._periods.starts_ns(self._watched_at_ns, steady_ns)
            )
        self._watched_at_ns = steady_ns
        newest_ns = self._tree.edges[clock].newest_ns if clock else None
        if newest_ns is None or newest_ns != self._watched[0]:
            self._watched = newest_ns, steady_ns
            self.stale = False
        elif not self.stale and steady_ns - self._watched[1] >= self._stale_after_ns:
            self.stale = True
            self._reported_stall_ns = newest_ns
            return [self._stall(newest_ns)]
        return []

    def _path(self) -> tuple[str, ...]:
        """Return the edges from the gripper to the first frame that it is joined to."""
        for target in (self.reference.preferred, self.reference.fallback):
            chain = self._tree.chain(target, self.source)
            if chain:
                return chain.children
        return ()

    def _clock(self) -> str:
        """Return the moving edge nearest the gripper, or nothing."""
        return next(iter(self._tree.moving(self._path() or self._tree.lineage(self.source))), "")

    def _due(self, clock: str, newest_ns: int, final: bool) -> Ints:
        stamps_ns = self._tree.edges[clock].stamps_ns
        if self._decided_ns is not None:
            stamps_ns = stamps_ns[np.searchsorted(stamps_ns, self._decided_ns, side="right") :]
        if self._settings.sample_rate_hz:
            stamps_ns = stamps_ns[self._periods.first_in_each(stamps_ns, self._decided_ns)]
        if final:
            return stamps_ns
        ready_ns = newest_ns - look_ahead_ns(self._settings)
        chain = self._tree.chain(self.reference.preferred, self.source)
        if chain:
            gaze = self._tree.chain(self.reference.preferred, self._settings.gaze_frame) or chain
            complete_ns = min(newest_ns, *map(self._tree.complete_until_ns, (chain, gaze)))
            ready_ns = max(ready_ns, int(complete_ns))
        return stamps_ns[stamps_ns <= ready_ns]

    def _ticks(self, now_ns: int, final: bool) -> Ints:
        """Return the periods that have begun, but not those that a live clock has leapt over."""
        if self._decided_ns is None or (
            not final and now_ns - self._decided_ns > self._stale_after_ns
        ):
            self._decided_ns = now_ns - 1
        return self._periods.starts_ns(self._decided_ns, now_ns)

    def _look_up(self, stamps_ns: Ints) -> tuple[SampleBatch, list[Event]]:
        choice = self.reference
        X_WG, preferred = self._tree.lookup(
            choice.preferred, self.source, stamps_ns, self._max_gap_ns
        )
        fallback = np.zeros_like(preferred)
        if choice.fallback and not preferred.all():
            rest_ns = stamps_ns[~preferred]
            X_FG, fallback[~preferred] = self._tree.lookup(
                choice.fallback, self.source, rest_ns, self._max_gap_ns
            )
            X_WG = replaced(X_WG, ~preferred, X_FG)
        adopted, events = choice.choose(stamps_ns, preferred, fallback)
        self.counts.failed_lookups += int(np.sum(~preferred & ~fallback))
        self.counts.awaiting_reference += int(np.sum(fallback & ~adopted))
        self._explain(None if preferred[-1] else int(stamps_ns[-1]))
        frames = np.array([choice.preferred, choice.fallback], object)[adopted.astype(int)]
        return SampleBatch(stamps_ns, X_WG, frames)[preferred | adopted], events

    def _explain(self, failed_ns: int | None) -> None:
        preferred = self.reference.preferred
        if failed_ns is None:
            self.missing_link = ""
        elif self._settings.pose_topic and REPORTED_FRAME not in self._tree.edges:
            self.missing_link = f"no valid pose on {self._settings.pose_topic!r}"
        elif self._settings.pose_topic and not self._tree.chain(preferred, REPORTED_FRAME):
            self.missing_link = (
                f"the poses on {self._settings.pose_topic!r} are given in "
                f"{self._tree.edges[REPORTED_FRAME].parent!r}, "
                f"which tf does not join to {preferred!r}"
            )
        else:
            self.missing_link = self._tree.missing_link(
                preferred, self.source, failed_ns, self._max_gap_ns
            )

    def _gaze(self, batch: SampleBatch) -> tuple[Pose | None, Bools | None]:
        if not self._settings.gaze_frame:
            return None, None
        gaze, unresolved = batch.poses, np.ones(len(batch), dtype=bool)
        for frame in set(batch.frames):
            rows = np.flatnonzero(batch.frames == frame)
            X, known = self._tree.lookup(
                frame, self._settings.gaze_frame, batch.stamps_ns[rows], self._max_gap_ns
            )
            gaze = replaced(gaze, rows[known], X[known])
            unresolved[rows[known]] = False
        self.counts.gaze_fallbacks += int(unresolved.sum())
        return gaze, unresolved

    def _jumps(self, batch: SampleBatch) -> list[Event]:
        joined = SampleBatch.concatenate([self._latest, batch])
        self._latest = joined[-1:]
        distance_m = joined.poses[:-1].distance_m(joined.poses[1:])
        angle_deg = np.degrees(joined.poses[:-1].angle_rad(joined.poses[1:]))
        kind = (distance_m > self._settings.jump_m) + 2 * (angle_deg > self._settings.jump_deg)
        preferred = joined.frames == self.reference.preferred
        rows = np.flatnonzero((kind > 0) & preferred[:-1] & preferred[1:])
        self.counts.jumps += len(rows)
        return [
            Event(
                int(joined.stamps_ns[row + 1]),
                "jump",
                {
                    "distance_m": float(distance_m[row]),
                    "angle_deg": float(angle_deg[row]),
                    "kind": ("translation", "rotation", "both")[kind[row] - 1],
                    "frame": self.reference.preferred,
                },
            )
            for row in rows
        ]

    def _stalls(self, stamps_ns: Ints) -> list[Event]:
        """Return an event for each long gap in the stamps that `watch` has not reported."""
        if self._decided_ns is not None:
            stamps_ns = np.append(self._decided_ns, stamps_ns)
        gaps = np.flatnonzero(np.diff(stamps_ns) >= self._stale_after_ns)
        return [
            self._stall(int(stamps_ns[gap]))
            for gap in gaps
            if not stamps_ns[gap] <= self._reported_stall_ns < stamps_ns[gap + 1]
        ]

    def _stall(self, stamp_ns: int) -> Event:
        self.counts.stale += 1
        return Event(stamp_ns, "stale", {"frame": self._clock()})
