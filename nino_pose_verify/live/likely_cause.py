"""The diagnosis of a run that is going on."""

import time
from typing import NamedTuple

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.geometry.arrays import norm
from nino_pose_verify.live.background import Repeated
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: The pause after a diagnosis that names a cause. It trebles while that is only confirmed.
_PAUSE_S, _LONGEST_PAUSE_S = 5.0, 60.0


class _Diagnosis(NamedTuple):
    findings: tuple[Finding, ...] = ()
    start_ns: int | None = None
    spread_m: float = 0.0
    """How far the gripper moved in the segment."""


class LikelyCause:
    """Diagnoses the recent past in the background.

    Findings outlast a rest, and a later stretch in which nothing is wrong.
    """

    def __init__(self) -> None:
        self.failure = ""
        """A sentence on the latest diagnosis that raised an error, if any did."""
        self.has_looked = False
        """Whether any diagnosis has ended."""
        self._job: Repeated[_Diagnosis | None] = Repeated(2.0, share=0.01, saves_s=80)
        self._kept = _Diagnosis()
        self._pause_s = self._paused_until_s = 0.0

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The most likely first."""
        return self._kept.findings

    @property
    def due(self) -> bool:
        """Whether it is time to offer a segment."""
        return self._job.due and time.monotonic() >= self._paused_until_s

    def offer(self, segment: Segment, settings: Settings) -> None:
        """Start a diagnosis, unless there is much less motion than the findings rest on."""
        least_spread_m = self._kept.spread_m / 2 if self.findings else 0.0
        self._job.start(lambda: _diagnose(segment, settings, least_spread_m))

    def conclude(self, segment: Segment, settings: Settings) -> None:
        """Diagnose all that there is at the end, without waiting for a diagnosis of less."""
        self._job = Repeated(least_pause_s=0)
        self.offer(segment, settings)
        self.collect(wait=True)

    def collect(self, *, wait: bool = False) -> bool:
        """Adopt the findings of a diagnosis that has ended, and return whether there were any."""
        try:
            new = self._job.collect(wait=wait)
        except Exception as error:  # A finding never changes the verdict, so the run goes on.
            self.failure = remark("diagnosis_failed", kind=type(error).__name__, error=str(error))
            self.has_looked = True
            return False
        if new is None:
            return False
        self.has_looked = True
        kinds = [finding.kind for finding in new.findings]
        if set(kinds) - {"unexplained"}:
            confirms = kinds == [finding.kind for finding in self.findings]
            self._pause_s = min(3 * self._pause_s, _LONGEST_PAUSE_S) if confirms else _PAUSE_S
            self._paused_until_s = time.monotonic() + self._pause_s
        if kinds or new.start_ns == self._kept.start_ns:
            self._kept = new
        return bool(kinds)


def _diagnose(segment: Segment, settings: Settings, least_spread_m: float) -> _Diagnosis | None:
    from nino_pose_verify.diagnosis import diagnose

    if not (segment.robot and segment.mocap):
        return None
    spread_m = float(norm(np.ptp(segment.robot.poses.position_m, axis=0)))
    if spread_m < least_spread_m:
        return None
    return _Diagnosis(diagnose([segment], settings), int(segment.robot.stamps_ns[0]), spread_m)
