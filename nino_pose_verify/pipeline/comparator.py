"""From samples and mocap frames to the rows of a comparison."""

from __future__ import annotations

from copy import copy
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import NO_ROWS, Comparison, Outcome, RunInfo
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import NO_SAMPLES, SampleBatch
from nino_pose_verify.geometry.arrays import NEVER_NS, NS_PER_S, Bools, Floats, Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.timeline import bracket
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.pipeline.mocap.buffer import MocapBuffer
from nino_pose_verify.pipeline.mocap.held_frames import under_way
from nino_pose_verify.pipeline.mocap.validity import Validity
from nino_pose_verify.pipeline.robot.joints import calculate
from nino_pose_verify.settings import Settings

#: A sample stops waiting for mocap once the robot's stamps are this much further.
LOOK_AHEAD_NS = 2 * NS_PER_S

_OUTCOME_OF_STATUS = np.array(
    [
        {
            Validity.GAP: Outcome.MOCAP_GAP,
            Validity.GLITCH: Outcome.MOCAP_GLITCH,
            Validity.FROZEN: Outcome.MARKER_LOST,
            Validity.LOST: Outcome.MARKER_LOST,
            Validity.OUTSIDE: Outcome.NO_MOCAP,
        }.get(status, Outcome.COMPARED)
        for status in Validity
    ],
    dtype=np.int64,
)


class Comparator:
    """Pairs each sample with mocap at the same instant, or names the reason why it cannot.

    The caller adds what has arrived and calls `advance`. A sample waits until mocap covers it or
    the robot's stamps are a look-ahead further, so the rows do not depend on the batches.
    """

    def __init__(self, settings: Settings, *, is_posture_table: bool = False) -> None:
        self.chain: KinematicChain | None = None
        """That of the samples' joints, which then give each row a calculated pose."""
        self._settings = settings
        self._run_info = RunInfo(is_posture_table=is_posture_table)
        self._frames = Frames.of(settings, position_only=False)
        self._bodies = [
            MocapBuffer(settings, is_posture_table) for _ in range(1 + settings.has_base_body)
        ]
        self._waiting = self._previous = NO_SAMPLES
        self._held_from = Pose.concatenate([])
        """The reported pose when mocap began to repeat itself, if it still does."""
        self._first_pass, self._has_joints = True, False
        self._carried_silence_ns = 0
        self._compared = self._interpolated_ns = 0
        """The count of compared samples, and the sum of the gaps in mocap that they lie in."""
        self._patience_ns = max(LOOK_AHEAD_NS, 2 * to_ns(settings.max_gap_s))

    @property
    def run_info(self) -> RunInfo:
        """What holds for all the rows so far."""
        cleaner = self._bodies[0].cleaner
        chain = self.chain if self._has_joints else None
        angular = dict(zip(chain.joint_names, chain.angular, strict=True)) if chain else {}
        run_info = self._run_info
        if self._first_pass and cleaner.first_change_ns is not None:
            first_change_ns = cleaner.first_change_ns - self.offset_ns
            run_info = replace(run_info, first_change_ns=first_change_ns, noisy=cleaner.noisy)
        return replace(
            run_info,
            position_only=self.position_only,
            X_GP=self._frames.X_GP,
            interpolated_ns=self._interpolated_ns // max(self._compared, 1),
            joint_names=tuple(angular),
            sliding_joints=tuple(name for name, turns in angular.items() if not turns),
            joint_limits=tuple((j.lower, j.upper) for j in chain.joints) if chain else (),
            trailing_silence_ns=self._carried_silence_ns + self._silence_since_last_ns(),
            quaternions=self._run_info.quaternions + cleaner.frames,
            non_unit_quaternions=self._run_info.non_unit_quaternions + cleaner.non_unit_quaternions,
        )

    @property
    def offset_ns(self) -> int:
        """A mocap stamp minus the robot's stamp for the same instant."""
        return self._frames.offset_ns

    @property
    def position_only(self) -> bool:
        """Whether the gripper's body has been a lone marker so far."""
        return self._frames.position_only

    def add_samples(self, samples: SampleBatch) -> None:
        """Take samples whose stamps go on rising."""
        self._waiting = joined(self._waiting, [samples])
        self._has_joints |= samples.joints is not None

    def add_mocap(self, stream: PoseStream, body: int) -> None:
        """Take frames of the gripper's body (0), or of the base's (1), in order of arrival."""
        if not stream:
            return
        self._bodies[body].push(stream)
        if not body:
            ends_ns = [int(stream.stamps_ns.min()), int(stream.stamps_ns.max())]
            ends_ns += self._run_info.mocap_span_ns or ()
            self._frames = replace(self._frames, position_only=stream.quaternion is None)
            span_ns = min(ends_ns), max(ends_ns)
            self._run_info = replace(
                self._run_info, mocap_span_ns=span_ns, pictures=stream.pictures
            )

    def advance(self, *, final: bool = False) -> Comparison:
        """Return the rows that can now be decided. ``final`` gives up waiting for more data."""
        newest_ns = self._newest_ns or 0
        for body in self._bodies:
            behind_ns = newest_ns + self.offset_ns - (body.cleaner.newest_ns or 0)
            if final or behind_ns > LOOK_AHEAD_NS // 2:
                body.push(None, final=True)
        count = len(self._waiting)
        if count and not final:
            covered_ns = min(body.decided_until_ns - self.offset_ns for body in self._bodies)
            ready_ns = int(max(covered_ns, newest_ns - self._patience_ns))
            count = int(np.searchsorted(self._waiting.stamps_ns, ready_ns, side="right"))
        rows = self._compare(count, final) if count else NO_ROWS
        for body in self._bodies if rows else ():
            body.forget_before(int(rows.stamps_ns[-1]) + self.offset_ns)
        return rows

    def under(self, frames: Frames) -> Comparator:
        """Return a comparator that has all of this one's mocap, with other frames and offset."""
        for body in self._bodies:
            body.push(None, final=True)
        other = copy(self)
        other._frames, other._bodies = frames, list(map(copy, self._bodies))
        return other

    def restart(self) -> Comparison:
        """Return what is waiting and forget both clocks, for data whose time starts again."""
        rows = self.advance(final=True)
        self._run_info = self.run_info
        self._carried_silence_ns = self._run_info.trailing_silence_ns
        self._first_pass &= self._bodies[0].cleaner.newest_ns is None
        self._previous = NO_SAMPLES
        self.forget_body(0)
        return rows

    def forget_body(self, body: int) -> None:
        """Drop a body's frames, which are about to be given anew."""
        self._bodies[body] = MocapBuffer(self._settings, self._run_info.is_posture_table)

    def keep_last(self, span_ns: int) -> None:
        """Drop older mocap, though no sample has come for it."""
        for body in self._bodies:
            body.forget_before((body.cleaner.newest_ns or 0) - span_ns)

    @property
    def _newest_ns(self) -> int | None:
        latest = self._waiting or self._previous
        return int(latest.stamps_ns[-1]) if latest else None

    def _silence_since_last_ns(self) -> int:
        """Time before the robot's first pose does not count, but a later pass without one does."""
        if self._newest_ns is None and self._first_pass:
            return 0
        since_ns = np.array([0 if self._newest_ns is None else self._newest_ns + self.offset_ns])
        return int(self._bodies[0].running_ns(since_ns, np.array([NEVER_NS]))[0])

    def _compare(self, count: int, final: bool) -> Comparison:
        X_MB, status = self._marker_at(self._waiting.stamps_ns[:count])
        # Whether the robot moves at the newest sample, only the next one can tell.
        if not final and count == len(self._waiting) and status[-1] == Validity.HELD:
            count -= 1
            X_MB, status = X_MB[:count], status[:count]
        if not count:
            return NO_ROWS
        outcome = np.where(
            self._frozen(status == Validity.HELD), Outcome.MOCAP_STILL, _OUTCOME_OF_STATUS[status]
        )
        samples, self._waiting = self._waiting[:count], self._waiting[count:]
        reported = samples.poses @ self._frames.X_GP
        measured = self._frames.measured(X_MB)
        if self._frames.position_only:
            measured = Pose(measured.position_m, reported.quaternion_xyzw)
        outcome[self._in_other_frame(samples)] = Outcome.WRONG_FRAME
        if len(seen_ns := samples.stamps_ns[outcome == Outcome.COMPARED] + self.offset_ns):
            self._compared += len(seen_ns)
            gaps_ns = bracket(self._bodies[0].track.stamps_ns, seen_ns).gap_ns
            self._interpolated_ns += int(gaps_ns.sum())
        silence_ns = self._silence_before_ns(samples.stamps_ns)
        self._previous = samples[-1:]
        from_model = self._from_model(samples)
        return Comparison(samples.stamps_ns, outcome, reported, measured, silence_ns, *from_model)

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
        mocap_ns, max_gap_ns = stamps_ns + self.offset_ns, to_ns(self._settings.max_gap_s)
        X_MB, status = self._bodies[0].track.at(mocap_ns, max_gap_ns)
        if pictures := self._run_info.pictures:
            X_MB = pictures.under(self._frames.lens, X_MB, mocap_ns)
        for base in self._bodies[1:]:
            X_MS, base_status = base.track.at(mocap_ns, max_gap_ns)
            # A base may well stand still while the gripper moves.
            base_status[base_status == Validity.HELD] = Validity.VALID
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
            offset_ns = self.offset_ns
            silence_ns[gaps] = self._bodies[0].running_ns(
                before_ns[gaps] + offset_ns, stamps_ns[gaps] + offset_ns
            )
        silence_ns[0] += self._carried_silence_ns
        self._carried_silence_ns = 0
        return silence_ns

    def _from_model(self, samples: SampleBatch) -> tuple[Floats, Floats, Floats]:
        nothing, q = np.empty((len(samples), 0)), samples.joints
        if self.chain is None or q is None or q.shape[1] != len(self.chain.joint_names):
            return nothing, nothing, nothing
        X_WG, known = calculate(self.chain, q, samples.anchor)
        calculated = np.where(known[:, None], (X_WG @ self._frames.X_GP).as_values(), np.nan)
        return calculated, q, nothing if samples.commands is None else samples.commands
