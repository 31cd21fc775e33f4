"""A picture at each rest of the robot, for bags and for live messages alike.

A webcam's stamps can be most of a second off, and its rows are exposed one after another. So a
picture is taken from well within a rest, and only counts if the one before it shows the same.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from nino_pose_verify.camera.board import Rig
from nino_pose_verify.camera.corners import find_corners, why_unseen
from nino_pose_verify.camera.shots import Shot
from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.data.pictures import CameraFrame, Pixels
from nino_pose_verify.data.samples import NO_SAMPLES, SampleBatch, first_in_periods
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NEVER_NS, NS_PER_S, norm, to_ns
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.geometry.rests import SEATED_M, TREMOR_M, stays_of
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.settings import Settings

#: A rest lasts the first at least. Of a longer one, only so much is looked at.
_SHORTEST_NS, _LONGEST_NS = to_ns(0.95), to_ns(2.2)
#: Into a rest: a picture is best stamped at the first, and never before the second.
_BEST_NS, _EARLIEST_NS = to_ns(1.4), to_ns(0.7)
#: Pictures are kept this far apart. At half a metre, 2 mm/s is then this share of their width.
_APART_NS, _STILL = to_ns(0.19), 0.0006
#: So many pictures of a rest are tried, which bounds the time.
_TRIES = 3
#: Either side is waited for this long.
_WAIT_NS = 3 * NS_PER_S
#: The robot is looked at this often. A longer gap in its poses than the second ends a rest.
_RATE_HZ, _GAP_NS = 20.0, NS_PER_S
#: The same tremor as `TREMOR_M`, at a hand's length.
_TREMOR_RAD = TREMOR_M / METRES_PER_RAD


@dataclass(frozen=True, eq=False)
class Rest:
    """One posture."""

    sample: SampleBatch
    """The robot's most typical sample in it."""
    shot: Shot | None
    frame: CameraFrame | None = None


@dataclass(eq=False)
class RestFinder:
    """Takes the robot's samples and the camera's frames as they come."""

    rig: Rig
    settings: Settings
    hint: str = ""
    """Why a board was not found, if that is known."""
    _frames: list[CameraFrame] = field(default_factory=list)
    _stay: SampleBatch = NO_SAMPLES
    """The samples since the robot came to where it is, or the first and the last few."""
    _is_taken: bool = False
    _waiting: list[SampleBatch] = field(default_factory=list)
    _hints_tried: int = 0

    def add_samples(self, samples: SampleBatch) -> None:
        """Take samples whose stamps go on rising."""
        samples = samples[np.asarray(samples.frames == self.settings.compared_frame)]
        samples = samples[first_in_periods(samples.stamps_ns, _RATE_HZ, self._stay.stamps_ns)]
        if not samples:
            return
        every = joined(self._stay, [samples])
        is_after_gap = np.diff(every.stamps_ns, prepend=every.stamps_ns[0]) > _GAP_NS
        is_after_gap[: len(self._stay)] = False
        numbers = stays_of(every.poses, TREMOR_M, _TREMOR_RAD) + np.cumsum(is_after_gap)
        *over, going_on = np.split(np.arange(len(every)), 1 + np.flatnonzero(np.diff(numbers)))
        for rows in over:
            self._take(every[rows])
            self._is_taken = False
        self._stay = every[going_on]
        if self._stay.stamps_ns[-1] - self._stay.stamps_ns[0] >= _LONGEST_NS:
            self._take(self._stay)
            self._stay = self._stay[np.array([0, -1])]

    def add_frames(self, frames: Iterable[CameraFrame]) -> None:
        """Take frames in their order."""
        for frame in frames:
            frame = frame._replace(stamp_ns=frame.stamp_ns - given_offset_ns(self.settings))
            if not self._frames or abs(frame.stamp_ns - self._frames[-1].stamp_ns) >= _APART_NS:
                self._frames.append(frame)

    def end_stay(self) -> None:
        """Take the robot's last stay as it is, and go on as if it had only just come there."""
        self._take(self._stay)
        self.again()

    def new_pass(self) -> None:
        """Go on with samples whose time starts again."""
        self.again()
        self._waiting = []

    def again(self) -> None:
        """Forget where the robot is, so that it gets another picture there."""
        self._stay, self._is_taken = NO_SAMPLES, False

    def rests(self, *, live: bool = False, final: bool = False) -> Iterator[Rest]:
        """Yield the rests whose pictures have come, or will not."""
        seen_ns = self._frames[-1].stamp_ns if self._frames else -NEVER_NS
        if live and self._stay:
            seen_ns = max(seen_ns, int(self._stay.stamps_ns[-1]) - _WAIT_NS)
        while self._waiting and (final or self._waiting[0].stamps_ns[-1] <= seen_ns):
            yield self._pictured(self._waiting.pop(0))
        most = (_LONGEST_NS + _WAIT_NS) // _APART_NS
        del self._frames[:-most]

    def _take(self, stay: SampleBatch) -> None:
        if self._is_taken or not stay or np.ptp(stay.stamps_ns) < _SHORTEST_NS:
            return
        self._is_taken = True
        stay = stay[stay.stamps_ns <= stay.stamps_ns[0] + _LONGEST_NS]
        # Medians pass over the flicker of a servo, and show a creep or a turning point.
        parts = np.array_split(stay.poses.position_m[len(stay) // 5 :], min(len(stay) // 2, 4))
        if norm(np.ptp([np.median(part, axis=0) for part in parts], axis=0)) <= SEATED_M:
            self._waiting.append(stay)

    def _pictured(self, stay: SampleBatch) -> Rest:
        start_ns, end_ns = stay.stamps_ns[[0, -1]].tolist()
        calm = stay[len(stay) // 5 :]
        middle = Pose(
            np.median(calm.poses.position_m, axis=0), quaternion.mean(calm.poses.quaternion_xyzw)
        )
        away_m = calm.poses.distance_m(middle)
        row = np.argmin(away_m + METRES_PER_RAD * calm.poses.angle_rad(middle))
        sample, wander_m = calm[np.array([row])], float(np.sqrt(np.mean(away_m**2) / 3))
        frames = [each for each in self._frames if start_ns <= each.stamp_ns <= end_ns]
        pairs = [
            (before, frame)
            for before, frame in zip([None, *frames], frames, strict=False)
            if frame.stamp_ns >= start_ns + _EARLIEST_NS
        ]
        pairs.sort(key=lambda pair: abs(pair[1].stamp_ns - start_ns - _BEST_NS))
        found = Rest(sample, None)
        for before, frame in pairs[:_TRIES]:
            shot = Shot.of(grey := frame.grey(), self.rig)
            if shot.board and before:
                earlier = find_corners(before.grey(), self.rig.board)
                shot = replace(
                    shot,
                    moved=not earlier or earlier.shift_px(shot.board) > _STILL * max(shot.size),
                )
            if shot.board or not found.shot:
                found = Rest(sample, replace(shot, wander_m=wander_m), frame)
            if shot.still_board:
                break
        if found.shot and not found.shot.board:
            self._explain(grey)
        return found

    def _explain(self, grey: Pixels) -> None:
        if not self.hint and self._hints_tried < _TRIES:
            self.hint, self._hints_tried = why_unseen(grey, self.rig.board), self._hints_tried + 1
