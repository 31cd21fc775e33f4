"""The verdict on all of a run so far, worked out in the background."""

import time
from dataclasses import dataclass
from functools import partial

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.live_run import LiveRun
from nino_pose_verify.data.results import Verdict, VerificationResult
from nino_pose_verify.formats.journal import KeptRows
from nino_pose_verify.live.background import Repeated
from nino_pose_verify.live.briefs import Brief, brief_verdict
from nino_pose_verify.report.terminal import headline
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.description import description
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.verdict.running import RunningVerdict

#: A pass that later samples cast doubt on is shown as OK for no longer than this.
_OUTDATED_S = 15.0
#: A verdict that the new rows bear out is renewed this seldom, which saves up for one in doubt.
_BORNE_OUT_S = 10.0


@dataclass(frozen=True)
class Judgement:
    """A verdict, and which samples it is on."""

    verdict: Verdict
    headline: str
    reasons: tuple[str, ...]
    covers: str
    count: int = 0
    """Of the rows that it is on."""
    description: str = ""
    """Of what fails, if anything does."""
    motion_verdict: Verdict = "inconclusive"
    short: str = ""
    """The verdict and one figure."""
    obstacle: Brief | None = None
    """Why it is inconclusive, if it is."""

    @classmethod
    def of(cls, result: VerificationResult, count: int, noun: str = "sample") -> "Judgement":
        """Take the result on so many rows."""
        covers = f"all {count} {noun}s so far"
        if result.rows.run_info.judges_model:
            covers += ", of the calculated pose and not the reported one"
        return cls(
            result.verdict,
            headline(result),
            result.reasons,
            covers,
            count,
            description(result),
            result.motion_verdict,
            brief_verdict(result),
            Brief.of_result(result),
        )


class LiveVerdict:
    """Renews the verdict as often as its share of the CPU allows, and as the new rows ask for."""

    def __init__(self) -> None:
        self.judgement: Judgement | None = None
        self._running = RunningVerdict()
        self._job: Repeated[Judgement] = Repeated(least_pause_s=0.7, share=0.015, saves_s=20)
        self._judged: tuple[int, object] = 0, None
        """The count of rows, and what else the latest judgement was given."""
        self._renew_at_s = 0.0
        self._doubts: list[tuple[int, float]] = []
        """The count of rows, and the time, at each batch that alone would not pass."""

    @property
    def outdated(self) -> bool:
        """Whether rows that may overturn a pass have long been waiting to be judged."""
        return bool(self._doubts) and time.monotonic() - self._doubts[0][1] > _OUTDATED_S

    def advance(self, new: Comparison, kept: KeptRows, run: LiveRun) -> None:
        """Note the ``new`` rows, which are the last of ``kept``, and judge again if that is due."""
        within = _within_limits(new, run.settings) if new else None
        if within is False:
            self._doubts.append((kept.count, time.monotonic()))
        if judgement := self._job.collect():
            self.judgement = judgement
            self._doubts = [each for each in self._doubts if each[0] > judgement.count]
        state = kept.count, (run.run_info, run.obstacles)
        if state[1] == self._judged[1] and self._is_borne_out(within):
            return
        if kept.count and self._job.due and state != self._judged:
            self._judged, self._renew_at_s = state, time.monotonic() + _BORNE_OUT_S
            self._job.start(lambda: _judge(self._running, kept, run))

    def _is_borne_out(self, within: bool | None) -> bool:
        """Return whether a recent verdict agrees with the newest rows, if there are any."""
        if within is None or self.judgement is None or time.monotonic() >= self._renew_at_s:
            return False
        if self.judgement.motion_verdict == "pass":
            return not self._doubts
        return self.judgement.verdict == "fail" and not within

    def wait(self) -> None:
        """Wait until no rows are being read."""
        self.judgement = self._job.collect(wait=True) or self.judgement


def _within_limits(rows: Comparison, settings: Settings) -> bool:
    if not rows.compared.all():
        return False
    worst = [(Limit.position(settings), rows.position_error_m.max())]
    if not rows.run_info.position_only:
        worst.append((Limit.orientation(settings), rows.orientation_error_rad.max()))
    return all(limit.judge(float(error)).outcome == "pass" for limit, error in worst)


def _judge(running: RunningVerdict, kept: KeptRows, run: LiveRun) -> Judgement:
    return Judgement.of(
        running.judge(partial(kept.read, run.run_info), kept.count, run), kept.count
    )
