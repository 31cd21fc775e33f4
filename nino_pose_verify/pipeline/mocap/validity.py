"""From a mocap stream as it came to X_MB in ROS axes and metres, each frame with its status."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from nino_pose_verify.data.recording import METRES_PER_UNIT, PoseStream
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NEVER_NS, NS_PER_S, Floats, Ints, blocks, runs
from nino_pose_verify.geometry.axes import AxisMap
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.rows import Rows
from nino_pose_verify.geometry.timeline import (
    PoseTimeline,
    bracket,
    identities,
    interpolate,
    rising,
)
from nino_pose_verify.pipeline.mocap import faults
from nino_pose_verify.settings import Settings

#: A driver that leaves longer than this between frames is not running.
PAUSE_NS = NS_PER_S


class Validity(IntEnum):
    """What a frame, or an instant between two frames, is worth. Of two, the larger one counts."""

    VALID = 0
    HELD = 1
    """An exact repeat in a stream without noise: at rest, unless the robot is moving."""
    GAP = 2
    GLITCH = 3
    FROZEN = 4
    LOST = 5
    OUTSIDE = 6
    """Before the first frame, after the last, or in a pause."""


@dataclass(frozen=True)
class MocapTrack(Rows):
    """X_MB at strictly rising stamps of the mocap clock. A point's rotation is the identity."""

    stamps_ns: Ints
    poses: Pose
    status: Ints

    def at(self, stamps_ns: Ints, max_gap_ns: int) -> tuple[Pose, Ints]:
        """Return the pose and the `Validity` at each stamp, that of the worse frame around it."""
        if not len(self):
            return identities(len(stamps_ns)), np.full(len(stamps_ns), Validity.OUTSIDE)
        where = bracket(self.stamps_ns, stamps_ns)
        status = np.maximum(self.status[where.before], self.status[where.after])
        status = np.maximum(
            status, np.where(where.gap_ns > max_gap_ns, Validity.GAP, Validity.VALID)
        )
        running = where.covered(max(max_gap_ns, PAUSE_NS))
        return interpolate(self.poses, where), np.where(running, status, Validity.OUTSIDE)

    def usable(self) -> PoseTimeline:
        """Return the frames that hold a measurement."""
        return PoseTimeline(self.stamps_ns, self.poses)[self.status <= Validity.HELD]


NO_FRAMES = MocapTrack(np.empty(0, np.int64), identities(0), np.empty(0, np.int64))


def in_ros_axes(X_as_read: Pose, settings: Settings, position_only: bool = False) -> Pose:
    """Apply the settings for quaternion order, inversion and axes."""
    X = X_as_read
    if not position_only:
        if settings.mocap_quaternion_order == "wxyz":
            X = Pose.from_quaternion_wxyz(X.position_m, X.quaternion_xyzw)
        if settings.mocap_inverted == "pose":
            X = X.inverse()
        elif settings.mocap_inverted == "rotation":
            X = Pose(X.position_m, quaternion.conjugate(X.quaternion_xyzw))
    return X if settings.mocap_axes == "x,y,z" else AxisMap.parse(settings.mocap_axes).apply(X)


class MocapCleaner:
    """Gives each frame its status from a fixed number of frames around it.

    So a stream gives the same track in one batch as in many. The rows of a posture table are
    unrelated, so they can be neither frozen nor glitches.
    """

    def __init__(self, settings: Settings, *, is_posture_table: bool = False) -> None:
        self.frames = 0
        self.non_unit_quaternions = 0
        self.first_change_ns: int | None = None
        """If the stream began by repeating one pose: the stamp of the next, or `NEVER_NS`."""
        self._first_pose: Floats | None = None
        self._changed = False
        self._settings, self._is_posture_table = settings, is_posture_table
        self._recent: PoseStream | None = None
        self._decided: Ints = np.empty(0, np.int64)
        """The status of the leading frames of ``_recent``, which have been handed out."""
        self._noisy_from_ns: int | None = None

    @property
    def newest_ns(self) -> int | None:
        """The stamp of the newest frame, handed out or not."""
        return int(self._recent.stamps_ns[-1]) if self._recent else None

    @property
    def noisy(self) -> bool:
        """Whether the stream has shown noise."""
        return self._noisy_from_ns is not None

    def push(self, stream: PoseStream | None, *, final: bool = False) -> MocapTrack:
        """Return the frames that can now be decided. ``final`` decides all that are waiting."""
        if stream:
            self._admit(stream)
        done = len(self._decided)
        end = len(self._recent or ()) - (0 if final else faults.LOOK_AHEAD_FRAMES)
        if self._recent is None or end <= done:
            return NO_FRAMES
        track = self._track(self._recent)
        if self._recent.quaternion is not None:
            q = self._recent.quaternion[done:end][track.status[done:end] != Validity.LOST]
            self.frames += len(q)
            self.non_unit_quaternions += faults.count_non_unit(q)
        first = max(end - faults.HISTORY_FRAMES, 0)
        self._recent, self._decided = self._recent[first:], track.status[first:end]
        new = track[done:end]
        if not (self._changed or self._is_posture_table):
            self._watch_start(new[new.status != Validity.LOST])
        return new

    def _watch_start(self, found: MocapTrack) -> None:
        if not found:
            return
        values = found.poses.as_values()
        repeat = np.ones(len(found), dtype=bool)
        if self._first_pose is None:
            self._first_pose, repeat[0] = values[0], False
        changes = np.flatnonzero((values != self._first_pose).any(axis=1))
        self._changed = len(changes) > 0
        if self.first_change_ns is not None or repeat[: changes.min(initial=len(found))].any():
            self.first_change_ns = int(found.stamps_ns[changes].min(initial=NEVER_NS))

    def _admit(self, stream: PoseStream) -> None:
        """Sort frames in among those that are waiting, dropping any that come too late."""
        if self._recent is not None:
            if len(self._decided):
                stream = stream[stream.stamps_ns > self._recent.stamps_ns[len(self._decided) - 1]]
            stream = PoseStream.concatenate([self._recent, stream])
        self._recent = stream[rising(stream.stamps_ns)]

    def _track(self, stream: PoseStream) -> MocapTrack:
        found = faults.present(stream.position, stream.quaternion)
        scale = METRES_PER_UNIT[self._settings.mocap_units or stream.units or "m"]
        q = quaternion.IDENTITY if stream.quaternion is None else stream.quaternion
        X = Pose(
            np.where(found[:, None], stream.position, 0.0) * scale,
            np.where(found[:, None], q, quaternion.IDENTITY),
        )
        status = np.where(found, Validity.VALID, Validity.LOST).astype(np.int64)
        if not self._is_posture_table:
            self._mark_repeats(stream.stamps_ns, X, status)
            usable = status <= Validity.HELD
            glitch = faults.glitches(stream.stamps_ns, X.position_m, X.quaternion_xyzw, usable)
            status[glitch] = Validity.GLITCH
        status[: len(self._decided)] = self._decided
        X_MB = in_ros_axes(X, self._settings, position_only=stream.quaternion is None)
        return MocapTrack(stream.stamps_ns, X_MB, status)

    def _mark_repeats(self, stamps_ns: Ints, X: Pose, status: Ints) -> None:
        p, q, found = X.position_m, X.quaternion_xyzw, status == Validity.VALID
        repeat = found & faults.repeats(p, q)
        if self._noisy_from_ns is None:
            onset = faults.noise_onset(p, found & ~repeat)
            self._noisy_from_ns = None if onset is None else int(stamps_ns[onset])
        if not repeat.any():
            return
        starts, ends = runs(repeat)
        kind = np.where(faults.came_to_rest(p, q, found, starts), Validity.VALID, Validity.HELD)
        if self._noisy_from_ns is not None:
            kind[stamps_ns[starts] > self._noisy_from_ns] = Validity.FROZEN
        # A run may have begun before the history that is kept.
        earlier = starts < len(self._decided)
        kind[earlier] = self._decided[starts[earlier]]
        status[repeat] = np.repeat(kind, ends - starts)


def clean(stream: PoseStream, settings: Settings, *, is_posture_table: bool = False) -> MocapTrack:
    """Return the track of a whole stream whose time does not run backwards."""
    cleaner = MocapCleaner(settings, is_posture_table=is_posture_table)
    stream = stream[rising(stream.stamps_ns)]
    parts = (cleaner.push(stream[b], final=b.stop >= len(stream)) for b in blocks(len(stream)))
    return joined(NO_FRAMES, parts)
