"""The one way from recordings to a comparison: for files, for live messages and for arrays."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nino_pose_verify.data.comparison import NO_ROWS, Comparison, RunInfo
from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.data.recording import POSTURE_SPACING_NS, Recording
from nino_pose_verify.errors import InputError, naming_damage
from nino_pose_verify.geometry.arrays import NEVER_NS, NS_PER_S, Floats
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.pipeline import marks, notes, refusals
from nino_pose_verify.pipeline.idle_settings import idle_note
from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.notes import length_note, robot_unit_notes
from nino_pose_verify.pipeline.pairing import Pairing, bodies_of
from nino_pose_verify.pipeline.robot.choice import with_reported
from nino_pose_verify.pipeline.robot.joints import JointTrack
from nino_pose_verify.pipeline.robot.side import Record, RobotSide
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.pipeline.typed import (
    as_points,
    typed_angles,
    typed_commands,
    with_orientation,
    with_own_order,
)
from nino_pose_verify.pipeline.unused import ALL_USED, find_unused
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import TIMING_SETTINGS

#: How much of its raw pairs a live pipeline keeps, for a diagnosis.
RECENT_NS = 60 * NS_PER_S

Side = Literal["robot", "mocap"]


class Pipeline:
    """One gripper. Every choice of topic, body, orientation, rate and stand-in is made below here.

    However a recording is cut into chunks, the rows are the same. The pipeline keeps the raw
    pairs, so that frames can be fitted to them and they can be compared again.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        live: bool = False,
        separate_mocap: bool = False,
        new_tree: Callable[[], TfTree] = TfTree,
        record: Record | None = None,
        on_error: Callable[[Side, InputError], None] | None = None,
    ) -> None:
        """With ``on_error``, input that one side cannot use goes there, and the other goes on."""
        self._live, self._separate, self._on_error = live, separate_mocap, on_error
        if not separate_mocap:
            refusals.refuse_same_topic(settings)
        self.robot = RobotSide(settings, live=live, tree=new_tree(), record=record)
        self.mocap = MocapSource(settings, live=live, tree=new_tree())
        self.refusal = ""
        """Why a live pipeline takes no more mocap, if it has turned out to be the robot's own."""
        self.unused = ALL_USED
        """What a file holds beside what is compared, once it has been read."""
        self._given_settings = settings
        self._applied: set[str] = set()
        self._read_notes: dict[str, None] = {}
        self.damage: list[str] = []
        """Why part of the input may be missing."""
        self._surviving_share: float | None = None
        self._finished = False
        self._pairing: Pairing | None = None
        self._typed: dict[str, Any] = {}

    @classmethod
    def of(
        cls,
        chunks: Iterable[Recording],
        settings: Settings,
        mocap_chunks: Iterable[Recording] | None = None,
    ) -> Pipeline:
        """Return the pipeline of a whole recording, and of a separate one of mocap if given."""
        pipeline = cls(settings, separate_mocap=mocap_chunks is not None)
        with naming_damage(pipeline.damage):
            pipeline.read(chunks, mocap_chunks or ())
            refusals.refuse_no_samples(pipeline.robot)
        return pipeline

    def read(self, chunks: Iterable[Recording], mocap_chunks: Iterable[Recording] = ()) -> None:
        """Add every chunk of a file, and of any separate mocap file, and finish."""
        for chunk in chunks:
            self.add(chunk)
            if chunk.damage:
                self._surviving_share = chunk.surviving_share
        with self._guard("robot"):
            self.robot.finish()
            if not self._live:
                refusals.refuse_no_robot(self.robot)
        for chunk in mocap_chunks:
            self._note(chunk)
            with self._guard("mocap"):
                separate = refusals.as_mocap_file(chunk, self.robot)
                self.mocap.add(self._comparable(separate), self.settings)
        self._finished = True
        with self._guard("mocap"):
            if not self.refusal:
                self.mocap.advance(self.settings, final=True)
            if self._separate:
                refusals.refuse_lone_rewind(self.robot, self.mocap)
        self._refuse_copy()
        if not self._live:
            with self._guard("mocap"):
                self.unused = find_unused(self.robot, self.mocap, separate=self._separate)
            self.robot.forget_input()

    def add(self, recording: Recording) -> None:
        """Add the next chunk. Static tf and the robot's model should be in the first."""
        if recording.kind == "postures":
            self.robot.use(self.settings.replace(**dict.fromkeys(TIMING_SETTINGS)))
        with self._guard("robot"):
            recording = with_reported(recording, self.settings, holds_mocap=not self._separate)
            recording = with_orientation(with_own_order(recording, self.settings), self.settings)
            self.robot.add(recording)
            if recording.kind != "bag":
                self._typed = typed_commands(recording, self._chain, self.settings)
                self._typed["reported_is_point"] = recording.reported_is_point
        self._note(recording)
        if not (self._separate or self.refusal):
            with self._guard("mocap"):
                self.mocap.add(self._comparable(recording), self.settings)

    def advance(self, *, final: bool = False) -> Comparison:
        """Return the rows that can now be decided. ``final`` says that nothing more will come."""
        if final and not self._finished:
            self.read(())
        elif self._live and not self.refusal:
            with self._guard("mocap"):
                self.mocap.advance(self.settings, final=False)
        if not (self._live or final):
            return NO_ROWS
        self._pairing = self._pairing or Pairing(self.robot, self.mocap, self.settings)
        return self._rows(self._pairing, final)

    def compare(self, settings: Settings) -> Comparison:
        """Return every pair that is kept as compared under other frames or another time offset."""
        return self._rows(Pairing(self.robot, self.mocap, settings), final=True)

    def needed_of(self, chunk: Recording) -> Recording:
        """Return a chunk that has been added, without the edges and bodies that are of no use."""
        robot, arm, on_tf = self.robot, self.robot.feedback.arm, self.mocap.on_tf
        children = robot.children | robot.edges.above(self.settings.gripper_frame)
        children |= on_tf.children if on_tf else set()
        children |= robot.edges.between(self.settings.compared_frame, arm.anchor) if arm else set()
        edges = [
            each if each.static else replace(each, arrivals_ns=None)
            for each in chunk.transforms
            if each.static or each.link[1] in children
        ]
        bodies = {(each.topic, each.body) for each in (*self.mocap.chosen, *robot.topic.chosen)}
        streams = [s for s in chunk.streams if (s.topic, s.body) in bodies or not self.mocap.chosen]
        return replace(chunk, transforms=edges, streams=streams)

    def trim(self, span_ns: int = RECENT_NS) -> None:
        """Drop the pairs that are older, and look for a copy of mocap in the rest."""
        self.robot.keep_last(RECENT_NS, span_ns)
        self.mocap.keep_last(RECENT_NS, span_ns)
        if self._pairing:
            self._pairing.comparator.keep_last(RECENT_NS)
            self._pairing.forget_earlier_passes()
        self._refuse_copy()

    def reset(self) -> None:
        """Drop the pairs so far, and keep the choices."""
        self.robot.reset()
        self.mocap.reset(self.settings)
        if self.mocap.on_tf:
            self.mocap.on_tf.statics.forget()
        self._pairing = None

    def recalibrate(self, settings: Settings) -> None:
        """Drop the pairs so far, and go on under settings that differ in their calibration."""
        self.robot.settings = settings
        self.reset()

    @property
    def settings(self) -> Settings:
        """Those given, with whatever the recording has settled."""
        return self.robot.settings

    @property
    def run_info(self) -> RunInfo:
        """What holds for all the rows that `advance` has returned."""
        return self._run_info(self._pairing) if self._pairing else RunInfo()

    @property
    def segments(self) -> list[Segment]:
        """The raw pairs that are kept: a segment for each of the robot's passes over time."""
        return [self._segment(number) for number in range(len(self.robot.passes))]

    @property
    def longest(self) -> Segment:
        """The segment with the most reported poses."""
        return max(self.segments, key=lambda segment: len(segment.robot))

    @property
    def notes(self) -> tuple[str, ...]:
        """How the inputs were read, and what was chosen from them."""
        said = [*self._read_notes, *notes.robot_notes(self.robot), *notes.tf_notes(self.robot)]
        said += notes.static_notes(self.robot, self.mocap)
        said += robot_unit_notes(self.robot)
        if self.mocap.chosen:
            said += [
                length_note(self.mocap.recording, self.mocap.chosen, self.settings, "mocap_units")
            ]
            said += [notes.mocap_choice(self.mocap, self.settings)]
            said += [self.mocap.newcomers(self.settings), self.refusal]
            said += notes.segment_notes(self.segments, self.settings, live=self._live)
            said += marks.notes(self.segments, self.settings, self.robot.feedback.corrected_chain)
        said += [*self.unused.notes, self.idle_note(self._given_settings)]
        return tuple(dict.fromkeys(filter(None, said)))

    def idle_note(self, settings: Settings) -> str:
        """Name those of the settings that have no effect on a file."""
        if self._live or not self.mocap.chosen:
            return ""
        return idle_note(settings, self.robot, self.mocap, self._applied)

    @property
    def inputs(self) -> dict[str, str | bool | None]:
        """Where the data comes from, for the results."""
        source = notes.describe(self.mocap.chosen[0], self.settings) if self.mocap.chosen else ""
        return {
            "input": self.robot.recording.path,
            "mocap": self.mocap.recording.path if self._separate else None,
            "robot": self.robot.source.origin,
            "mocap_source": source or self.mocap.recording.path,
            "incomplete": bool(self.damage),
        }

    @property
    def labels(self) -> tuple[str, ...]:
        """The name of each sample of a posture table."""
        table = self.robot.table
        if table is None or table.kind != "postures":
            return ()
        rows = self.robot.passes[0].rows.stamps_ns // POSTURE_SPACING_NS
        return tuple(table.labels[row] if table.labels else str(row + 1) for row in rows)

    @property
    def _posture_commands(self) -> Floats | None:
        table = self.robot.table
        if table is None or table.kind != "postures":
            return None
        poses = [s for s in (*table.streams, table.reported) if s and s.role == "commanded"]
        parts = [part for s in poses for part in (s.position, s.quaternion) if part is not None]
        parts += [table.joint_commands.positions] if table.joint_commands else []
        return np.hstack(parts) if parts else None

    @property
    def _silence(self) -> Literal["all", "gaps", "none"]:
        if not self._separate:
            return "all"
        return "gaps" if self.robot.recording.kind in ("bag", "sampler") else "none"

    @property
    def _chain(self) -> KinematicChain | None:
        return self.robot.feedback.arm.chain if self.robot.feedback.arm else None

    def _comparable(self, mocap: Recording) -> Recording:
        return as_points(mocap, self.settings) if self._typed.get("reported_is_point") else mocap

    def _segment(self, number: int) -> Segment:
        arm, samples = self.robot.feedback.arm, self.robot.passes[number].rows
        marker, *base = (body.rows for body in bodies_of(self.robot, self.mocap, number))
        changes = self.robot.edges.statics.stamps_of(self.robot.children)
        if on_tf := self.mocap.on_tf:
            changes += on_tf.statics.stamps_of(on_tf.children, given_offset_ns(self.settings))
        return replace(
            Segment.of(samples, marker, self.settings),
            base=base[0] if base else None,
            feedback=JointTrack(arm.chain, samples) if arm and samples.joints is not None else None,
            links=self.robot.links.of_pass(number),
            calculated_stands_in=self.robot.stands_in,
            is_posture_table=self.robot.recording.kind == "postures",
            silence=self._silence,
            reported_is_point=bool(self._typed.get("reported_is_point")),
            reported_angles=typed_angles(self.robot.table) if self.robot.given else None,
            roundings=self.unused.roundings,
            static_changes=tuple(changes),
        )

    @contextlib.contextmanager
    def _guard(self, side: Side) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if self._on_error is None:
                raise
            self._on_error(side, error)

    def _note(self, chunk: Recording) -> None:
        self._read_notes |= dict.fromkeys(chunk.notes)
        self.damage += chunk.damage
        self._applied |= chunk.applied

    def _refuse_copy(self) -> None:
        if self._separate or self.mocap.on_tf or self.refusal:
            return
        copy = ""
        with self._guard("robot"):
            copy = refusals.copy_of_mocap(self.robot, self.mocap)
        if copy and self._live:
            self.refusal = copy
            self.reset()
        elif copy:
            with self._guard("mocap"):
                raise InputError(copy)

    def _rows(self, pairing: Pairing, final: bool) -> Comparison:
        rows = joined(
            NO_ROWS, pairing.advance(final=final), sum(map(len, self.robot.passes)) * final
        )
        # The gaps in a table of the robot's poses are no silence of the robot's.
        silence_ns = rows.silence_ns * 0 if self._silence == "none" else rows.silence_ns
        return replace(rows, silence_ns=silence_ns, run_info=self._run_info(pairing))

    def _run_info(self, pairing: Pairing) -> RunInfo:
        robot, run_info = self.robot, pairing.comparator.run_info
        # A separate export may run on after the robot's own recording has ended.
        longest_ns = robot.runs_on_ns if self._separate else NEVER_NS
        return replace(
            run_info,
            calculated_stands_in=robot.stands_in,
            judges_model=robot.judges_model,
            one_recording=not self._separate,
            surviving_share=self._surviving_share,
            posture_commands=self._posture_commands,
            unusable_rows=robot.unusable_rows + self.unused.unjudged_rows,
            shared_time_ns=max([0, *(r.step_ns for r in self.unused.roundings if r.repeats)]),
            trailing_silence_ns=min(run_info.trailing_silence_ns, longest_ns),
            nothing_measured=any(body.role == "stand_in" for body in self.mocap.chosen),
            chain=self._chain,
            **self._typed,
        ).with_robot_quaternions(
            sum(len(log) + log.dropped for log in robot.passes), robot.non_unit_quaternions
        )
