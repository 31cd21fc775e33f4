"""One mocap body's recent frames, and the spans in which its driver was running."""

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.timeline import needed_from
from nino_pose_verify.pipeline.mocap.validity import NO_FRAMES, PAUSE_NS, MocapCleaner
from nino_pose_verify.settings import Settings


class MocapBuffer:
    """Holds the frames of one stretch of time that does not run backwards."""

    def __init__(self, settings: Settings, is_posture_table: bool) -> None:
        self.cleaner = MocapCleaner(settings, is_posture_table=is_posture_table)
        self.track = NO_FRAMES
        self._starts_ns: list[int] = []
        self._ends_ns: list[int] = []

    @property
    def decided_until_ns(self) -> float:
        """The stamp of the newest frame whose status is known."""
        return int(self.track.stamps_ns[-1]) if self.track else -np.inf

    def push(self, stream: PoseStream | None, *, final: bool = False) -> None:
        """Take new frames. ``final`` also decides those that wait for later ones."""
        new = self.cleaner.push(stream, final=final)
        if not new:
            return
        self.track = joined(self.track, [new])
        pauses = np.flatnonzero(np.diff(new.stamps_ns) > PAUSE_NS)
        starts_ns = new.stamps_ns[np.append(0, pauses + 1)].tolist()
        if self._ends_ns and starts_ns[0] - self._ends_ns[-1] <= PAUSE_NS:
            self._ends_ns.pop()
            starts_ns.pop(0)
        self._starts_ns += starts_ns
        self._ends_ns += new.stamps_ns[np.append(pauses, -1)].tolist()

    def running_ns(self, from_ns: Ints, to_ns: Ints) -> Ints:
        """Return for how long the driver ran within each interval."""
        if not self._starts_ns:
            return np.zeros_like(from_ns)
        starts_ns = np.array(self._starts_ns)
        lengths_ns = np.array(self._ends_ns) - starts_ns
        before_ns = np.cumsum(lengths_ns) - lengths_ns
        stamps_ns = np.stack([from_ns, to_ns])
        span = np.maximum(np.searchsorted(starts_ns, stamps_ns) - 1, 0)
        run_ns = before_ns[span] + np.clip(stamps_ns - starts_ns[span], 0, lengths_ns[span])
        return np.asarray(np.maximum(run_ns[1] - run_ns[0], 0))

    def forget_before(self, stamp_ns: int) -> None:
        """Drop the frames that no sample from ``stamp_ns`` on needs."""
        self.track = self.track[needed_from(self.track.stamps_ns, stamp_ns)]
