"""The second stage: from samples and mocap to comparisons, live and offline alike."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome, RunInfo
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import rising
from nino_pose_verify.pipeline.mocap.buffer import MocapBuffer
from nino_pose_verify.pipeline.mocap.held_frames import under_way
from nino_pose_verify.pipeline.mocap.validity import NEVER_NS, Status
from nino_pose_verify.pipeline.rewinds import passes
from nino_pose_verify.pipeline.robot.joints import Feedback
from nino_pose_verify.settings import Settings

#: A sample stops waiting for mocap once the robot's stamps are this much further.
LOOK_AHEAD_NS = 2 * NS_PER_S
#: How much mocap is kept for samples that are late.
_KEPT_NS = 30 * NS_PER_S

_OUTCOME_OF_STATUS = np.array(
    [
        {
            Status.GAP: Outcome.MOCAP_GAP,
            Status.GLITCH: Outcome.MOCAP_GLITCH,
            Status.FROZEN: Outcome.MARKER_LOST,
            Status.LOST: Outcome.MARKER_LOST,
            Status.OUTSIDE: Outcome.NO_MOCAP,
        }.get(status, Outcome.COMPARED)
        for status in Status
    ],
    dtype=np.int64,
)


def refuse_point_as_base(base: PoseStream) -> None:
    """Raise if the base body has no orientation, since it then defines no frame."""
    if base.quaternion is None:
        raise InputError(
            f"the base body {base.name!r} has no orientation. Track it as a rigid body."
        )


class Comparator:
    """Pairs each sample with mocap at the same instant, or names the reason why it cannot.

    The caller adds what has arrived and calls `advance`. A sample waits until mocap covers it or
    the robot's stamps are a look-ahead further, so the rows do not depend on the batches.
    """

    def __init__(self, settings: Settings, *, is_posture_table: bool = False) -> None:
        self.feedback: Feedback | None = None
        """Set this to have each row carry its joints and its calculated pose."""
        self._settings = settings
        self._run_info = RunInfo(is_posture_table=is_posture_table)
        self._frames = Frames.of(settings, position_only=False)
        self._bodies = [
            MocapBuffer(settings, is_posture_table) for _ in range(1 + settings.has_base_body)
        ]
        self._waiting = self._previous = SampleBatch.concatenate([])
        self._held_from = Pose.concatenate([])
        """The reported pose when mocap began to repeat itself, if it still does."""
        self._decided: list[Comparison] = []
        self._first_pass = True
        self._carried_silence_ns = 0
        self._patience_ns = max(LOOK_AHEAD_NS, 2 * to_ns(settings.max_gap_s))

    @property
    def run_info(self) -> RunInfo:
        """What holds for all the rows so far."""
        cleaner = self._bodies[0].cleaner
        chain = self.feedback.chain if self.feedback else None
        angular = dict(zip(chain.joint_names, chain.angular, strict=True)) if chain else {}
        run_info = self._run_info
        if self._first_pass and cleaner.first_change_ns is not None:
            first_change_ns = cleaner.first_change_ns - self._frames.offset_ns
            run_info = replace(run_info, first_change_ns=first_change_ns, noisy=cleaner.noisy)
        return replace(
            run_info,
            joint_names=tuple(angular),
            sliding_joints=tuple(name for name, turns in angular.items() if not turns),
            trailing_silence_ns=self._carried_silence_ns + self._silence_since_last_ns(),
            quaternions=self._run_info.quaternions + cleaner.frames,
            non_unit_quaternions=self._run_info.non_unit_quaternions + cleaner.non_unit_quaternions,
        )

    def add_samples(self, samples: SampleBatch) -> None:
        """Take samples in order of arrival."""
        for number, part in enumerate(passes(samples.stamps_ns, self._newest_ns)):
            if number:
                self._robot_rewound(int(samples.stamps_ns[part][0]))
            new = samples[part]
            if self._previous:
                new = new[new.stamps_ns > self._previous.stamps_ns[0]]
            joined = SampleBatch.concatenate([self._waiting, new]) if self._waiting else new
            self._waiting = joined[rising(joined.stamps_ns)]

    def add_mocap(self, stream: PoseStream, *, base: bool = False) -> None:
        """Take frames of the gripper's body, or of the base's, in order of arrival."""
        if not stream:
            return
        if base:
            refuse_point_as_base(stream)
        else:
            self._note(stream)
        for number, part in enumerate(
            passes(stream.stamps_ns, self._bodies[base].cleaner.newest_ns)
        ):
            if number:
                self._decide(final=True)
                self._renew(base)
            self._bodies[base].push(stream[part])

    def advance(self, *, final: bool = False) -> Comparison:
        """Return the rows that can now be decided. ``final`` gives up waiting for more data."""
        self._decide(final)
        rows, self._decided = self._decided, []
        for body in self._bodies:
            newest_ns = body.cleaner.newest_ns or 0
            used_ns = self._previous.stamps_ns + self._frames.offset_ns
            # Mocap that is behind the samples may have run backwards before they do.
            body.forget_before(int(used_ns[used_ns <= newest_ns].max(initial=newest_ns - _KEPT_NS)))
        return Comparison.concatenate(rows, self.run_info)

    def restart(self) -> None:
        """Decide what is waiting and forget both clocks, for data whose time starts again."""
        self._decide(final=True)
        for index in range(len(self._bodies)):
            self._renew(index)
        self._previous = self._previous[:0]

    @property
    def _newest_ns(self) -> int | None:
        latest = self._waiting or self._previous
        return int(latest.stamps_ns[-1]) if latest else None

    def _note(self, stream: PoseStream) -> None:
        position_only = stream.quaternion is None
        if position_only != self._frames.position_only:
            self._frames = replace(self._frames, position_only=position_only)
        stamps_ns = np.append(
            stream.stamps_ns, self._run_info.mocap_span_ns or stream.stamps_ns[:1]
        )
        span_ns = int(stamps_ns.min()), int(stamps_ns.max())
        self._run_info = replace(self._run_info, position_only=position_only, mocap_span_ns=span_ns)

    def _robot_rewound(self, new_ns: int) -> None:
        self._decide(final=True)
        for index, body in enumerate(self._bodies):
            if body.decided_until_ns > new_ns + self._frames.offset_ns + LOOK_AHEAD_NS:
                self._renew(index)
        self._previous = self._previous[:0]

    def _renew(self, index: int) -> None:
        """Start one body afresh, keeping what has been counted."""
        if index == 0:
            self._run_info = self.run_info
            self._carried_silence_ns = self._run_info.trailing_silence_ns
            self._first_pass &= self._bodies[0].cleaner.newest_ns is None
        self._bodies[index] = MocapBuffer(self._settings, self._run_info.is_posture_table)

    def _silence_since_last_ns(self) -> int:
        if self._newest_ns is None:
            return 0
        since_ns = np.array([self._newest_ns + self._frames.offset_ns])
        return int(self._bodies[0].running_ns(since_ns, np.array([NEVER_NS]))[0])

    def _decide(self, final: bool) -> None:
        newest_ns, offset_ns = self._newest_ns or 0, self._frames.offset_ns
        for body in self._bodies:
            stopped = (body.cleaner.newest_ns or 0) - offset_ns < newest_ns - LOOK_AHEAD_NS // 2
            if final or stopped:
                body.push(None, final=True)
        count = len(self._waiting)
        if count and not final:
            covered_ns = min(body.decided_until_ns - offset_ns for body in self._bodies)
            if self.feedback:
                covered_ns = min(covered_ns, self.feedback.complete_until_ns)
            ready_ns = int(max(covered_ns, newest_ns - self._patience_ns))
            count = int(np.searchsorted(self._waiting.stamps_ns, ready_ns, side="right"))
        if count:
            self._compare(count, final)

    def _compare(self, count: int, final: bool) -> None:
        X_MB, status = self._marker_at(self._waiting.stamps_ns[:count])
        # Whether the robot moves at the newest sample, only the next one can tell.
        if not final and count == len(self._waiting) and status[-1] == Status.HELD:
            count -= 1
            X_MB, status = X_MB[:count], status[:count]
        if not count:
            return
        status[self._frozen(status == Status.HELD)] = Status.FROZEN
        samples, self._waiting = self._waiting[:count], self._waiting[count:]
        reported = samples.poses @ self._frames.X_GP
        measured = self._frames.measured(X_MB)
        if self._frames.position_only:
            measured = Pose(measured.position_m, reported.quaternion_xyzw)
        outcome = np.where(
            self._in_other_frame(samples), Outcome.WRONG_FRAME, _OUTCOME_OF_STATUS[status]
        )
        silence_ns = self._silence_before_ns(samples.stamps_ns)
        from_model = self._from_model(samples.stamps_ns)
        self._decided.append(
            Comparison(samples.stamps_ns, outcome, reported, measured, silence_ns, *from_model)
        )
        self._previous = samples[-1:]

    def _frozen(self, held: Bools) -> Bools:
        """Return at which of the next samples mocap repeats itself while the robot is under way."""
        if not held.any():
            self._held_from = self._held_from[:0]
            return held
        poses = Pose.concatenate([self._previous.poses, self._waiting.poses])
        rows = len(self._previous) + np.arange(len(held))
        begins = np.zeros(len(poses), dtype=bool)
        begins[rows] = held & ~np.append(bool(self._previous and self._held_from), held[:-1])
        origins = Pose.concatenate([self._held_from or poses[:1], poses[begins]])[np.cumsum(begins)]
        self._held_from = origins[rows[-1:][held[-1:]]]
        return held & under_way(poses, origins)[rows]

    def _marker_at(self, stamps_ns: Ints) -> tuple[Pose, Ints]:
        mocap_ns, max_gap_ns = stamps_ns + self._frames.offset_ns, to_ns(self._settings.max_gap_s)
        X_MB, status = self._bodies[0].track.at(mocap_ns, max_gap_ns)
        for base in self._bodies[1:]:
            X_MS, base_status = base.track.at(mocap_ns, max_gap_ns)
            # A base may well stand still while the gripper moves.
            base_status[base_status == Status.HELD] = Status.VALID
            X_MB, status = X_MS.inverse() @ X_MB, np.maximum(status, base_status)
        return X_MB, status

    def _in_other_frame(self, samples: SampleBatch) -> Bools:
        other = np.asarray(samples.frames != self._settings.compared_frame)
        if other.any():
            frames = {*self._run_info.other_frames, *samples.frames[other]}
            self._run_info = replace(self._run_info, other_frames=tuple(sorted(frames)))
        return other

    def _silence_before_ns(self, stamps_ns: Ints) -> Ints:
        before_ns = np.append(
            self._previous.stamps_ns if self._previous else stamps_ns[:1], stamps_ns[:-1]
        )
        gaps = stamps_ns - before_ns > to_ns(self._settings.max_tf_gap_s)
        silence_ns = np.zeros_like(stamps_ns)
        if gaps.any():
            offset_ns = self._frames.offset_ns
            silence_ns[gaps] = self._bodies[0].running_ns(
                before_ns[gaps] + offset_ns, stamps_ns[gaps] + offset_ns
            )
        silence_ns[0] += self._carried_silence_ns
        self._carried_silence_ns = 0
        return silence_ns

    def _from_model(self, stamps_ns: Ints) -> tuple[Floats, Floats, Floats]:
        if self.feedback is None:
            nothing = np.empty((len(stamps_ns), 0))
            return nothing, nothing, nothing
        q = self.feedback.joints_at(stamps_ns)
        X_WG, known = self.feedback.calculate(stamps_ns, q)
        calculated = np.where(known[:, None], (X_WG @ self._frames.X_GP).as_values(), np.nan)
        return calculated, q, self.feedback.commands.last_before(stamps_ns)
