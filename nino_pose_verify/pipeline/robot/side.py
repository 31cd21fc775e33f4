"""The robot's side: every pose that it reports, by tf, a topic, a table or its joints."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.data.samples import NO_SAMPLES, TIME_RESET, SampleBatch
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import NEVER_NS, NS_PER_S, Ints, to_ns
from nino_pose_verify.geometry.row_log import RowLog
from nino_pose_verify.geometry.tf_edge import Edge
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.pipeline.mocap.faults import count_non_unit
from nino_pose_verify.pipeline.rewinds import Rewinds
from nino_pose_verify.pipeline.robot import choice
from nino_pose_verify.pipeline.robot.feedback import COMMANDS, JOINTS, Feedback
from nino_pose_verify.pipeline.robot.recorder import Recorder
from nino_pose_verify.pipeline.robot.sampler import REPORTED_FRAME, Sampler, reported_transforms
from nino_pose_verify.pipeline.robot.sources import (
    GIVEN,
    FromJoints,
    Given,
    OnTf,
    OnTopic,
    Source,
    as_samples,
    count_unusable,
)
from nino_pose_verify.pipeline.robot.tf_links import TfLinks
from nino_pose_verify.pipeline.static_changes import Clock
from nino_pose_verify.pipeline.tf_edges import Link, TfEdges
from nino_pose_verify.pipeline.watermark import Watermark
from nino_pose_verify.settings import Settings

#: Streams that are this far apart are on different clocks.
_APART_NS = 60 * NS_PER_S
#: Missed poses are counted this far back into a gap: half of what a live system keeps of tf.
_COUNTED_NS = 30 * NS_PER_S

#: Is given each batch of new poses, and those of them that go into poses.csv.
Record = Callable[[SampleBatch, SampleBatch], None]


class RobotSide:
    """Turns chunks into ``passes``: for each pass over time, the poses at rising stamps.

    Poses that a table or a sampler gives come first, then ``pose_topic``, then tf, and last the
    pose that the joints give, which with ``judged_pose: calculated`` is the only one. Unless they
    are only to be recorded, each carries its joints.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        live: bool = False,
        tree: TfTree | None = None,
        record: Record | None = None,
    ) -> None:
        self.tree = tree or TfTree()
        self.passes = [RowLog(NO_SAMPLES)]
        self.recording = Recording("", "bag")
        """The latest chunk, without its streams."""
        self.table: Recording | None = None
        """The input with its streams, unless it is a bag."""
        self.given = False
        """Whether a table or a sampler gives the poses."""
        self._calculates = settings.judges_calculated
        self.on_tf = bool(settings.judged_topic)
        self.inferred_gripper = ""
        self.runs_on_ns = 0
        """How long some link above the gripper goes on after the last pose, over all passes."""
        self.feedback = Feedback(settings, self.tree)
        self.links = TfLinks(self.tree)
        self._watermark, self._record = Watermark.of(settings, live=live), record
        frames = (settings.reference_frame, settings.fallback_reference_frame, settings.gaze_frame)
        self.edges = TfEdges(self.tree, (*frames, REPORTED_FRAME), live=live)
        self.topic = choice.PoseTopic(settings)
        self._rewinds: Rewinds[Link | str] = Rewinds()
        self._unread: list[Recording] = []
        self._waiting = RowLog(NO_SAMPLES)
        self._non_unit: Counter[str] = Counter()
        self.table_ns: list[list[Ints]] = [[]]
        """For each pass, the stamps of a table's rows, blank ones too."""
        self._missed = 0
        self._others_ns: list[Ints] = []
        self._earlier_edge: Edge | None = None
        self.use(settings)

    @property
    def source(self) -> Source:
        """The way in which the poses come, as far as that is known by now."""
        parts = self.settings, self.tree, self.sampler, self.feedback
        way = (OnTopic if self.settings.judged_topic else OnTf) if self.on_tf else FromJoints
        return Given(*parts, self.recording.path, way(*parts)) if self.given else way(*parts)

    @property
    def stands_in(self) -> bool:
        """Whether the reported pose is itself the one that the joints give."""
        if self.given and self.recording.kind == "bag" and self.feedback.arm:
            return not (self.on_tf or self.feedback.missing)  # The sampler has had to calculate it.
        return self.recording.reported_is_calculated or (self.feedback.stands_in and not self.on_tf)

    @property
    def judges_model(self) -> bool:
        """Whether that pose may differ from the robot's own: it was asked for, or is corrected."""
        asked = self._calculates or self.recording.reported_is_calculated
        return asked or (self.stands_in and bool(self.feedback.corrected_joints))

    @property
    def non_unit_quaternions(self) -> int:
        """Of the poses so far, and the transforms that they are made of."""
        return sum(
            self._non_unit[name]
            for name in self.edges.above(self.sampler.source) | {REPORTED_FRAME}
        )

    @property
    def unusable_rows(self) -> int:
        """How many samples are lost to a table's blank rows, or to gaps in a chain."""
        passes = zip(self.table_ns, self.passes, strict=False)
        blank = (count_unusable(rows, log.rows.stamps_ns, self.settings) for rows, log in passes)
        return self._missed + sum(blank)

    @property
    def children(self) -> set[str]:
        """The frames whose edges the poses rest on, or have rested on."""
        return self.edges.between(self.settings.compared_frame, self.source.last_frame)

    @property
    def longest_own_edge(self) -> Edge | None:
        """The moving edge nearest the gripper: of a file in its longest pass, live in its last."""
        edges = filter(None, (self.tree.edges.get(self.sampler.clock), self._earlier_edge))
        return max(edges, key=lambda edge: len(edge.log), default=None)

    def add(self, chunk: Recording, now_ns: int | None = None) -> None:
        """Add the next chunk. Live, an all-static chain is sampled by the clock ``now_ns``."""
        self.recording = Recording(
            chunk.path,
            chunk.kind,
            topics=chunk.topics,
            reported_is_calculated=chunk.reported_is_calculated,
        )
        self.table = None if chunk.kind == "bag" else chunk
        chunk = replace(chunk, reported=None) if self._calculates else chunk
        self.given |= chunk.reported is not None
        if self.settings.pose_topic and chunk.kind != "bag" and not self.given:
            self.on_tf = False  # A table has no topics, so its joints stand in.
            self.use(self.settings.replace(pose_topic=""))
        if chunk.gripper_frame:
            self.use(choice.with_recorded_gripper(chunk, self.settings))
        self.feedback.note(chunk)
        if self.settings.judged_topic and (stream := self.topic.poses(chunk.streams)):
            assert stream.quaternion is not None
            # With a sampler's poses too, since it has normalised them.
            self._non_unit[REPORTED_FRAME] += count_non_unit(stream.quaternion)
            reported = reported_transforms(stream, self.settings)
            chunk = replace(chunk, transforms=[*chunk.transforms, *reported])
        self._unread.append(chunk)
        try:
            self.edges.learn(chunk.transforms)
        finally:  # A frame that tf refuses must not cost the rest of the chunk.
            if self.edges.reshaped or chunk.model:
                self._look_at_tree()
            if self._watermark.live or self._is_settled:
                self._read(now_ns)
        if self._watermark.live:
            self.topic.check()
            self.tree.lineage(self.sampler.source)  # Raises if tf has a loop.

    def finish(self, now_ns: int | None = None) -> None:
        """Decide all that is waiting."""
        if len(grippers := self._possible_grippers) == 1 and not self._watermark.live:
            self.inferred_gripper = grippers[0]
            self.use(self.settings.replace(gripper_frame=grippers[0]))
        self._read(now_ns)
        self._sample(self.recording, self._watermark.until(), now_ns)
        for stamp_ns in () if self.sampler.clock else _fullest_span_ns(self._others_ns):
            # The chain may have moved until it got another parent.
            self._release(
                self._watermark.until(), max(stamp_ns, self.sampler.decided_ns or stamp_ns)
            )
        self._end_pass()

    def forget_input(self) -> None:
        """Free the history of tf and the rows of a timed table, once a file is done with."""
        if self.table and self.table.kind != "postures":
            reported = self.table.reported
            self.table = replace(
                self.table,
                streams=(),
                reported=reported[np.arange(0)] if reported and not reported.euler else reported,
                joints=None,
                joint_commands=None,
            )
        self.tree.forget_history()
        self._earlier_edge = None

    def reset(self) -> None:
        """Drop the poses so far."""
        self.passes, self._non_unit, self._missed = [RowLog(NO_SAMPLES)], Counter(), 0
        self.links = TfLinks(self.tree)
        self.edges.statics.forget()

    def keep_last(self, span_ns: int, poses_span_ns: int | None = None) -> None:
        """Drop what is older. The poses may be kept for longer than what they are made from."""
        self.tree.keep_last(span_ns)
        if self._record:  # Nothing reads the earlier passes again.
            del self.passes[:-1], self.table_ns[:-1]
        for joints in self.feedback.logs:
            joints.keep_last(span_ns)
        for links in self.links.logs:
            links.keep_last(poses_span_ns or span_ns)
        self.passes[-1].keep_last(poses_span_ns or span_ns)

    @property
    def _possible_grippers(self) -> list[str]:
        """The ends of the tf tree that are not mocap's, unless the settings name the gripper."""
        settings = self.settings
        has_tip = self._calculates and self.feedback.model and self.feedback.model.tip
        if settings.gripper_frame or settings.judged_topic or has_tip:
            return []
        others = {settings.mocap_frame, settings.mocap_base_body}.union(*self.edges.links.values())
        return [frame for frame in self.tree.leaves if frame not in others]

    @property
    def _is_settled(self) -> bool:
        """Whether the rest of a file cannot change which of its streams matter."""
        model, arm = self.feedback.model, self.feedback.arm
        if self._calculates and arm:
            return arm.is_settled
        grippers = [] if model and model.tip else self._possible_grippers
        # Two ends under one root stay two, so no gripper will be found.
        roots = {self.tree.lineage(frame)[-1] for frame in grippers}
        return bool(self.given or self.sampler.path or len(roots) < len(grippers))

    def use(self, settings: Settings) -> None:
        """Change the settings, before any pose has been sampled."""
        if (gripper := settings.gripper_frame) == settings.compared_frame:
            raise InputError(
                f"gripper_frame and the reference frame are both {gripper!r}. Change one."
            )
        self.settings = self.feedback.settings = settings
        # Only a recording has the gaze frame to wait for.
        self.sampler = Sampler(
            settings if self._record else settings.replace(gaze_frame=""), self.tree
        )
        self._recorder = Recorder(settings, self.tree, self.sampler.counts)
        if not self._calculates:
            self.edges.want(gripper)
        self._look_at_tree()

    def _look_at_tree(self) -> None:
        self.edges.reshaped = False
        self.on_tf |= self.settings.gripper_frame in self.tree.frames and not self._calculates
        self.feedback.find_chain()
        if self.feedback.arm:
            self.edges.want(self.feedback.arm.anchor)

    def _read(self, now_ns: int | None) -> None:
        while self._unread:
            chunk = self._unread.pop(0)
            self._sample(chunk, self._watermark, now_ns)
            if not self._watermark.live:
                self._drop_sampled(chunk)

    def _drop_sampled(self, chunk: Recording) -> None:
        """Keep of a file only what later samples need. A static chain needs the others' stamps."""
        if self.on_tf and not self.sampler.clock:
            moving = [each for each in chunk.transforms if not each.static]
            self._others_ns += [each.stamps_ns for each in (*moving, *chunk.streams)]
        if (decided_ns := self.sampler.decided_ns) is not None:
            needed_ns = int(self._waiting.rows.stamps_ns.min(initial=decided_ns))
            for last_ns in self.passes[-1].rows.stamps_ns[-1:].tolist():
                needed_ns = max(last_ns, needed_ns - _COUNTED_NS)
            # The gripper's own edge is held against mocap at the end, in case it is a copy.
            edges = [edge for child, edge in self.tree.edges.items() if child != self.sampler.clock]
            for log in (*self.feedback.logs, *(edge.log for edge in edges)):
                log.forget_before(needed_ns)

    def _sample(self, chunk: Recording, watermark: Watermark, now_ns: int | None) -> None:
        """Add the streams that the robot's pose rests on, a pass at a time, and sample them."""
        ends = self.settings.compared_frame, self.sampler.source
        in_fallback = not watermark.live and bool(self.sampler.path) and not self.tree.chain(*ends)
        streams: dict[Any, Any] = self.edges.select(chunk.transforms, awaits_link=in_fallback)
        named = {JOINTS: chunk.joints, COMMANDS: chunk.joint_commands} if self.feedback.arm else {}
        streams |= {k: v for k, v in {**named, GIVEN: chunk.reported}.items() if v}
        for number, parts in enumerate(self._rewinds.split(streams, watermark)):
            if number:
                self._rewind(parts)
            for key, part in parts.items():
                self._insert(key, part, rewound=number > 0)
        self._release(watermark, now_ns)

    def _insert(self, key: Link | str, part: Any, *, rewound: bool) -> None:
        if isinstance(key, tuple):
            self.edges.insert(part, rewound=rewound)
            if (child := key[1]) in self.tree.rejected_ns:
                self._non_unit[child] += int(part.misshapen().sum())
        elif key == GIVEN:
            samples, non_unit = as_samples(part, self.recording, self.settings)
            self._non_unit[REPORTED_FRAME] += non_unit
            self._deliver(samples)
        else:
            self.feedback.add(key, part, rewound=rewound)
        if self.recording.kind != "bag" and self.source.sets_stamps(key):
            self.table_ns[-1].append(part.stamps_ns)

    def _rewind(self, parts: dict[Link | str, Any]) -> None:
        """Decide what the streams that run backwards here can tell, while they still can."""
        own = [part for key, part in parts.items() if self.source.sets_stamps(key)]
        if not own:
            edges_ns = self.edges.end_ns(key for key in parts if isinstance(key, tuple))
            joints_ns = self.feedback.joints.newest_ns() if JOINTS in parts else []
            # Streams that follow the gripper's into a new pass say nothing about it yet.
            if self.given or not self.sampler.has_just_restarted:
                self._release(self._watermark.until(max([-NEVER_NS, *edges_ns, *joints_ns])))
            return
        self._release(self._watermark.until())
        self._end_pass()
        if not self._watermark.live:
            self._earlier_edge = self.longest_own_edge
            # An edge that ends with this pass would serve the next only as far as it is still kept.
            end_ns = (self.sampler.decided_ns or 0) + self._watermark.look_ahead_ns
            for child in self.tree.moving(self.sampler.path):
                if self.tree.edges[child].newest_ns <= end_ns:
                    self.tree.forget(child)
        poses_ns = self.passes[-1].rows.stamps_ns
        self._deliver(self.source.restart(int(own[0].stamps_ns[0]), poses_ns))

    def _end_pass(self) -> None:
        for last_ns in self.passes[-1].rows.stamps_ns[-1:].tolist():
            above = self.tree.moving(self.edges.above(self.sampler.source))
            self.runs_on_ns += max([0, *(self.tree.edges[c].newest_ns - last_ns for c in above)])

    def _release(self, watermark: Watermark, now_ns: int | None = None) -> None:
        """Let in the static transforms that are due, and sample what can be decided."""

        def clock() -> Clock:
            return self.source.clock(self.passes[-1].rows.stamps_ns)

        if self.edges.statics.let_in(watermark, clock, self._decide):
            self._look_at_tree()
        self._decide(watermark, now_ns)

    def _decide(self, watermark: Watermark, now_ns: int | None = None) -> None:
        """Sample what can be decided, and add to the pass the samples whose joints have come."""
        if watermark.final and (ends_ns := self.source.ends_ns):
            # Repeated constants hold until the stream that sets the stamps ends.
            self.tree.hold_constants_until(max(ends_ns), to_ns(self.settings.max_tf_gap_s))
        self._deliver(self.source.poses(watermark, now_ns))
        if not len(self._waiting):
            return
        log, stamps_ns = self.passes[-1], self._waiting.rows.stamps_ns
        # Live, joints that are missing at the start are waited for once.
        expected = not len(log) if watermark.live else self.feedback.offered is not None
        joints_ns = NEVER_NS if self._record else self.feedback.complete_until_ns(expected=expected)
        ready_ns = watermark.ready_ns(int(stamps_ns[-1]), joints_ns)
        ready = self._waiting.take(int(np.searchsorted(stamps_ns, ready_ns, side="right")))
        if ready := ready[ready.stamps_ns > log.rows.stamps_ns[-1:].max(initial=-NEVER_NS)]:
            if not self._record:
                ready = self.feedback.with_joints(ready)
            log.append(ready)
            if not (self._record or self._calculates):
                self.links.add(ready.stamps_ns, self.settings, len(self.passes) - 1)
            if self.recording.kind == "bag":
                self._count_missed(log.rows.stamps_ns[-len(ready) - 1 :])

    def _count_missed(self, poses_ns: Ints) -> None:
        """Count the stamps between these poses at which a part of the chain was unknown."""
        gaps = np.flatnonzero(np.diff(poses_ns) > to_ns(self.settings.max_tf_gap_s))
        if not len(gaps):
            return
        due_ns = self.source.due_ns(poses_ns[gaps], poses_ns[gaps + 1])
        due_ns = due_ns[poses_ns[np.searchsorted(poses_ns, due_ns)] - due_ns <= _COUNTED_NS]
        self._missed += count_unusable([due_ns], poses_ns, self.settings)

    def _deliver(self, poses: SampleBatch) -> None:
        if any(event.name == TIME_RESET for event in poses.events):
            self.passes.append(RowLog(NO_SAMPLES))
            self.table_ns.append([])
            self.edges.statics.restart()
        if self._record and (poses or poses.events):
            self._record(poses, self._recorder.record(poses))
        self._waiting.insert(poses)


def _fullest_span_ns(stamps: list[Ints]) -> list[int]:
    """Return the first and last stamp of the fullest stretch of time, since clocks may differ."""
    if not any(map(len, stamps)):
        return []
    all_ns = np.sort(np.concatenate(stamps))
    fullest = max(np.split(all_ns, 1 + np.flatnonzero(np.diff(all_ns) > _APART_NS)), key=len)
    return [int(fullest[0]), int(fullest[-1])]
