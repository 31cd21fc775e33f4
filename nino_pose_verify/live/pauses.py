"""Stretches of a live run that the user leaves out."""

import time
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.remarks import remark

#: The robot's poses come in batches, so the two sides are cut up to this far apart.
_RAGGED_NS = NS_PER_S // 2


class Pauses:
    """Keeps all that is stamped from the pipeline, so that neither side seems to be missing."""

    def __init__(self) -> None:
        self._since_s: float | None = None
        self._lengths_s: list[float] = []
        self._cuts_ns: list[int] = []
        """The robot's stamps on either side of the latest pauses."""
        self._newest_ns: list[int] = []
        """The robot's latest stamp, if there has been one since the last pause."""

    @property
    def active(self) -> bool:
        """Whether the run is paused."""
        return self._since_s is not None

    @property
    def note(self) -> str:
        """Say what is left out, if anything is."""
        going_on = [] if self._since_s is None else [time.monotonic() - self._since_s]
        if not (lengths_s := [*self._lengths_s, *going_on]):
            return ""
        return remark("paused", times=len(lengths_s), paused_s=sum(lengths_s))

    def pause(self) -> None:
        """Begin a pause, unless one is going on."""
        if self._since_s is None:
            self._since_s = time.monotonic()
            self._cuts_ns, self._newest_ns = [*self._cuts_ns[-2:], *self._newest_ns], []

    def resume(self) -> None:
        """End any pause."""
        if self._since_s is not None:
            self._lengths_s.append(time.monotonic() - self._since_s)
            self._since_s = None

    def forget(self) -> None:
        """Leave the earlier pauses out of the note. Starting again cuts both sides as they do."""
        self._lengths_s, self._cuts_ns = [], [*self._cuts_ns[-2:], *self._newest_ns]

    def admit(self, chunk: Recording) -> Recording:
        """Return the chunk, or during a pause only what holds at all times."""
        if self.active:
            return replace(
                chunk,
                transforms=[each for each in chunk.transforms if each.static],
                streams=(),
                reported=chunk.reported and chunk.reported[:0],
                joints=chunk.joints and chunk.joints[:0],
                joint_commands=None,
            )
        if robot := chunk.reported or chunk.joints:
            if self._cuts_ns and not self._newest_ns:
                self._cuts_ns.append(int(robot.stamps_ns[0]))
            self._newest_ns = [int(robot.stamps_ns[-1])]
        return chunk

    def trimmed(self, rows: Comparison) -> Comparison:
        """Return the rows without what either side lacks only because of a cut."""
        near = np.any(np.abs(rows.stamps_ns[:, None] - self._cuts_ns) < _RAGGED_NS, axis=1)
        if not near.any():
            return rows
        silence_ns = np.maximum(rows.silence_ns - near * 2 * _RAGGED_NS, 0)
        cut_off = near & np.isin(rows.outcome, (Outcome.NO_MOCAP, Outcome.MOCAP_GAP))
        return replace(rows, silence_ns=silence_ns)[~cut_off]
