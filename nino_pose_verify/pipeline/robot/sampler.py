"""From a tf tree to the gripper's pose at each stamp of its own edge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import (
    DEFAULT_RATE_HZ,
    NO_SAMPLES,
    TIME_RESET,
    Event,
    Periods,
    SampleBatch,
    first_in_periods,
)
from nino_pose_verify.geometry.arrays import NEVER_NS, NS_PER_S, Bools, Ints, norm, runs, to_ns
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import replaced
from nino_pose_verify.pipeline.slow_edges import clock_edge, sample_stamps, slow_ends_ns
from nino_pose_verify.pipeline.watermark import REWIND_NS, Watermark
from nino_pose_verify.settings import Settings

#: The frame under which poses from a topic, or from joint feedback, enter the tree.
REPORTED_FRAME = "<reported pose>"


class ReferenceChoice:
    """Follows the frame in force from batch to batch."""

    def __init__(self, settings: Settings) -> None:
        self.preferred = settings.compared_frame
        no_fallback = settings.has_base_body or settings.fallback_reference_frame == self.preferred
        self.fallback = "" if no_fallback else settings.fallback_reference_frame
        self.in_force = ""
        """The frame of the latest sample, or nothing before the first."""
        self._grace_ns = to_ns(settings.reference_frame_grace_s)
        self._adopt_at_ns: int | None = None

    def restart(self) -> None:
        """Forget how long the wait has been, since time has run backwards."""
        self._adopt_at_ns = None

    def choose(
        self, stamps_ns: Ints, preferred: Bools, fallback: Bools
    ) -> tuple[Bools, list[Event]]:
        """Return which samples take the fallback, given where each frame resolves."""
        adopted = np.zeros(len(stamps_ns), dtype=bool)
        for start, end in zip(*runs(~preferred), strict=True):
            if start > 0:
                self._adopt_at_ns = None
            rows = start + np.flatnonzero(fallback[start:end])
            if len(rows) and self._adopt_at_ns is None:
                self._adopt_at_ns = int(stamps_ns[rows[0]]) + self._grace_ns
            if self._adopt_at_ns is not None:
                adopted[rows] = stamps_ns[rows] >= self._adopt_at_ns
        if preferred[-1:].any():
            self._adopt_at_ns = None
        recorded = preferred | adopted
        return adopted, self._changes(stamps_ns[recorded], adopted[recorded])

    def _changes(self, stamps_ns: Ints, adopted: Bools) -> list[Event]:
        events = []
        for row in np.flatnonzero(np.diff(adopted, prepend=~adopted[:1])):
            stamp_ns = int(stamps_ns[row])
            frame = self.fallback if adopted[row] else self.preferred
            if not self.in_force and adopted[row]:
                events.append(
                    Event(
                        stamp_ns,
                        "reference_frame_unavailable",
                        {"wanted": self.preferred, "using": frame},
                    )
                )
            elif self.in_force not in ("", frame):
                events.append(
                    Event(stamp_ns, "reference_frame_changed", {"from": self.in_force, "to": frame})
                )
            self.in_force = frame
        return events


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
    assert stream.quaternion is not None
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


class Sampler:
    """Looks the gripper up at each stamp of the moving edge nearest to it: see `sample_stamps`.

    The caller fills the tree and calls `advance`. Failures are counted once a period.
    """

    def __init__(self, settings: Settings, tree: TfTree) -> None:
        self.counts = SamplerCounts()
        self.reference = ReferenceChoice(settings)
        self.missing_link = ""
        """Why the preferred frame did not resolve at the latest stamp, or nothing if it did."""
        self.stale = False
        self.decided_ns: int | None = None
        """The latest stamp that has been looked up in this pass over time."""
        self._settings, self._tree = settings, tree
        rate_hz = settings.sample_rate_hz or DEFAULT_RATE_HZ
        self._periods = Periods(rate_hz)
        self._stale_after_ns = to_ns(max(5.0, 10 / rate_hz))
        self._max_gap_ns = to_ns(settings.max_tf_gap_s)
        self._restarted_ns = -NEVER_NS
        self._watched: tuple[int | None, int] = (None, 0)
        self._watched_at_ns: int | None = None
        self._reported_stall_ns = -1

    @property
    def source(self) -> str:
        """The frame that is sampled: the gripper, unless poses come by another way than tf."""
        settings, gripper = self._settings, self._settings.gripper_frame
        stands_in = REPORTED_FRAME in self._tree.edges and gripper not in self._tree.frames
        off_tf = settings.pose_topic or settings.judges_calculated or stands_in
        return REPORTED_FRAME if off_tf else gripper

    @property
    def clock(self) -> str:
        """The moving edge nearest the gripper, past any repeated constant, or nothing."""
        return clock_edge(self._tree, self._edges, self._max_gap_ns)

    @property
    def path(self) -> tuple[str, ...]:
        """The edges from the gripper to the first reference frame that it is joined to."""
        for target in (self.reference.preferred, self.reference.fallback):
            chain = self._tree.chain(target, self.source)
            if chain:
                return chain.children
        return ()

    @property
    def has_just_restarted(self) -> bool:
        """Whether time has run backwards, and nothing has been looked up since."""
        return self.decided_ns is None and self._restarted_ns > -NEVER_NS

    @property
    def _edges(self) -> Sequence[str]:
        return self.path or self._tree.lineage(self.source)

    def stamps_within(self, span_ns: tuple[int, int]) -> Ints:
        """Return the stamps to look up, after a span's start and up to its end."""
        return sample_stamps(self._tree, self._edges, span_ns, self._max_gap_ns)

    def advance(self, watermark: Watermark, now_ns: int | None = None) -> SampleBatch:
        """Return the new poses. ``now_ns`` is the clock of an all-static chain, which has none."""
        if clock := self.clock:
            stamps_ns = self._due(clock, watermark)
            return self._look_up(stamps_ns, self._stalls(stamps_ns))
        if now_ns is None or not self.path:
            self._explain(0)
            return NO_SAMPLES
        decided_ns = self.decided_ns
        if decided_ns is not None and now_ns < decided_ns - REWIND_NS:
            return self.restart(now_ns)
        # The periods that a live clock has leapt over are not made up for.
        if decided_ns is None or (watermark.live and now_ns - decided_ns > self._stale_after_ns):
            self.decided_ns = decided_ns = now_ns - 1
        return self._look_up(self._periods.starts_ns(decided_ns, now_ns), [])

    def restart(self, stamp_ns: int) -> SampleBatch:
        """Begin another pass over time at this stamp, and return a batch with only that event."""
        from_s = (self.decided_ns or 0) / NS_PER_S
        self.decided_ns, self._restarted_ns = None, stamp_ns
        self.reference.restart()
        return replace(NO_SAMPLES, events=(Event(stamp_ns, TIME_RESET, {"from_s": from_s}),))

    def watch(self, steady_ns: int) -> list[Event]:
        """Notice what only a live system's own clock shows: stalled stamps, and no tf at all."""
        clock = self.clock
        if not (clock or self.path) and self._watched_at_ns is not None:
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

    def _due(self, clock: str, watermark: Watermark) -> Ints:
        edge, preferred = self._tree.edges[clock], self.reference.preferred
        complete_ns = -NEVER_NS
        # Just after a rewind, the other edges may still be in the pass before.
        settled = edge.newest_ns > self._restarted_ns + watermark.look_ahead_ns
        if settled and (chain := self._tree.chain(preferred, self.source)):
            gaze = self._tree.chain(preferred, self._settings.gaze_frame) or chain
            complete_ns = min(map(self._tree.complete_until_ns, (chain, gaze)))
        first_ns = -NEVER_NS if self.decided_ns is None else self.decided_ns
        slow_ns = slow_ends_ns(self._tree, self._edges, self._max_gap_ns)
        ready_ns = watermark.ready_ns(edge.newest_ns, complete_ns, slow_ns)
        return self.stamps_within((first_ns, ready_ns))

    def _look_up(self, stamps_ns: Ints, events: list[Event]) -> SampleBatch:
        if not len(stamps_ns):
            return NO_SAMPLES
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
        adopted, changes = choice.choose(stamps_ns, preferred, fallback)
        before_ns = np.array([] if self.decided_ns is None else [self.decided_ns], np.int64)
        counted = first_in_periods(stamps_ns, self._settings.sample_rate_hz, before_ns)
        self.counts.failed_lookups += int(np.sum((~preferred & ~fallback)[counted]))
        self.counts.awaiting_reference += int(np.sum((fallback & ~adopted)[counted]))
        self.decided_ns = int(stamps_ns[-1])
        self._explain(None if preferred[-1] else self.decided_ns)
        frames = np.array([choice.preferred, choice.fallback], object)[adopted.astype(int)]
        batch = SampleBatch(stamps_ns, X_WG, frames)[preferred | adopted]
        return replace(batch, events=(*events, *changes))

    def _explain(self, failed_ns: int | None) -> None:
        preferred = self.reference.preferred
        if failed_ns is None:
            self.missing_link = ""
        elif self._settings.judges_calculated and REPORTED_FRAME not in self._tree.edges:
            self.missing_link = "the joint feedback and the robot model give no pose"
        elif self._settings.pose_topic and REPORTED_FRAME not in self._tree.edges:
            self.missing_link = f"no valid pose on {self._settings.pose_topic!r}"
        elif self._settings.judged_topic and not self._tree.chain(preferred, REPORTED_FRAME):
            self.missing_link = (
                f"the poses on {self._settings.pose_topic!r} are given in "
                f"{self._tree.edges[REPORTED_FRAME].parent!r}, "
                f"which tf does not join to {preferred!r}"
            )
        else:
            self.missing_link = self._tree.missing_link(
                preferred, self.source, failed_ns, self._max_gap_ns
            )

    def _stalls(self, stamps_ns: Ints) -> list[Event]:
        """Return an event for each long gap in the stamps that `watch` has not reported."""
        if self.decided_ns is not None:
            stamps_ns = np.append(self.decided_ns, stamps_ns)
        gaps = np.flatnonzero(np.diff(stamps_ns) >= self._stale_after_ns)
        return [
            self._stall(int(stamps_ns[gap]))
            for gap in gaps
            if not stamps_ns[gap] <= self._reported_stall_ns < stamps_ns[gap + 1]
        ]

    def _stall(self, stamp_ns: int) -> Event:
        self.counts.stale += 1
        return Event(stamp_ns, "stale", {"frame": self.clock})
