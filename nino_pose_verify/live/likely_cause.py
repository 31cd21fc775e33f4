"""The diagnosis of a run that is going on."""

import time
from functools import partial
from typing import NamedTuple

import numpy as np

from nino_pose_verify.data.results import FLAW_KINDS, WIRING_KINDS, Finding
from nino_pose_verify.geometry.arrays import NS_PER_S, norm
from nino_pose_verify.live.background import Repeated
from nino_pose_verify.live.briefs import blamed
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: The pause after a diagnosis that names a cause. It trebles while that is only confirmed.
_PAUSE_S, _LONGEST_PAUSE_S = 5.0, 60.0
#: A cause is shown once it has held for this long. On the first seconds of a motion or of a fault,
#: diagnoses of simulated arms named a wrong one for up to 4 s.
_HELD_S = 5.0


class _Diagnosis(NamedTuple):
    findings: tuple[Finding, ...] = ()
    start_ns: int | None = None
    end_ns: int = 0
    spread_m: float = 0.0
    """How far the gripper moved in the segment."""
    further_s: float = 0.0
    """What it adds to the diagnosis before. Only motion says more about a joint."""


class LikelyCause:
    """Diagnoses the recent past in the background.

    Findings are shown once they have held. They outlast a rest, and a later stretch in which
    nothing is wrong.
    """

    def __init__(self) -> None:
        self.failure = ""
        """A sentence on the latest diagnosis that raised an error, if any did."""
        self.has_looked = False
        """Whether any diagnosis has held, or has ended the run."""
        self._job: Repeated[_Diagnosis | None] = Repeated(2.0, share=0.01, saves_s=500)
        self._kept = self._latest = _Diagnosis()
        self._held_s = 0.0
        """For how long the diagnoses up to the latest have blamed the same."""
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
        self._job.start(partial(_diagnose, segment, settings, least_spread_m, self._latest.end_ns))

    def reconsider(self) -> None:
        """Look again soon, since the verdict has changed. That nothing was found is outdated."""
        self.has_looked, self._paused_until_s = bool(self.findings), 0.0
        self._latest = self._latest if self._latest.findings else _Diagnosis()

    def conclude(self, segment: Segment, settings: Settings) -> None:
        """Diagnose all that there is at the end, without waiting for a diagnosis of less."""
        self._job = Repeated(least_pause_s=0)
        self.offer(segment, settings)
        self.collect(wait=True, final=True)

    def collect(self, *, wait: bool = False, final: bool = False) -> bool:
        """Take a diagnosis that has ended, and return whether it has findings that are adopted."""
        try:
            new = self._job.collect(wait=wait)
        except Exception as error:  # A finding never changes the verdict, so the run goes on.
            self.failure = remark("diagnosis_failed", kind=type(error).__name__, error=str(error))
            self.has_looked = True
            return False
        if new is None:
            return False
        agrees = self._latest.end_ns and blamed(new.findings) == blamed(self._latest.findings)
        self._latest, self._held_s = new, self._held_s + new.further_s if agrees else 0.0
        if self._held_s < _HELD_S and not final:
            self._paused_until_s = time.monotonic() + _HELD_S - self._held_s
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


def _diagnose(
    segment: Segment, settings: Settings, least_spread_m: float, since_ns: int
) -> _Diagnosis | None:
    from nino_pose_verify.diagnosis import diagnose
    from nino_pose_verify.estimation.motion import seconds_moving

    if not (segment.robot and segment.mocap):
        return None
    spread_m = float(norm(np.ptp(segment.robot.poses.position_m, axis=0)))
    if spread_m < least_spread_m:
        return None
    findings, robot = diagnose([segment], settings), segment.robot
    start_ns, end_ns = robot.stamps_ns[[0, -1]].tolist()
    # Time may have run backwards since.
    since_ns = max(since_ns, start_ns) if since_ns <= end_ns else start_ns
    further_s = (end_ns - since_ns) / NS_PER_S
    if findings and findings[0].kind in (*FLAW_KINDS, *WIRING_KINDS):
        further_s = seconds_moving(robot[robot.stamps_ns >= since_ns])
    return _Diagnosis(findings, start_ns, end_ns, spread_m, further_s)
