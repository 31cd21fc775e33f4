"""The verdict on a run that is still going on, in bounded time and memory."""

import time
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison, RunInfo
from nino_pose_verify.data.results import Verdict, VerificationResult
from nino_pose_verify.formats.spool import Spool
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.report.terminal import headline
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.description import description
from nino_pose_verify.verdict.evaluation import evaluate

#: The most rows that are judged at once.
WINDOW_ROWS = 20_000
_CROSS_SECTION_STRETCHES = 10
_SEVERITY = {"pass": 0, "inconclusive": 1, "fail": 2}


@dataclass(frozen=True)
class Judgement:
    """A verdict, and which samples it is on."""

    verdict: Verdict
    headline: str
    reasons: tuple[str, ...]
    covers: str
    as_of_s: float = 0.0
    """When, by the steady clock, its newest rows were taken."""
    description: str = ""
    """Of what fails, if anything does."""


class LiveVerdict:
    """Judges a short run whole, and a long one by the worst of its parts.

    The parts are overlapping windows, and a cross-section of the run for what only shows between
    windows, such as drift. So a long run can look worse here than it is as a whole.
    """

    def __init__(self, spool: Spool, settings: Settings, window_rows: int = WINDOW_ROWS) -> None:
        self._spool, self._settings, self._window = spool, settings, window_rows
        self._next_start = 0
        self._worst_earlier: Judgement | None = None

    def judge(self, count: int, run_info: RunInfo) -> Judgement:
        """Return the judgement on the first ``count`` rows."""
        as_of_s = time.monotonic()
        if count <= self._window:
            result = evaluate(self._spool.read(run_info, 0, count), self._settings)
            return replace(_judgement(result, f"all {count} samples so far"), as_of_s=as_of_s)
        earlier = replace(run_info, trailing_silence_ns=0)
        while self._next_start + self._window < count:
            found = self._objection(self._next_start, earlier)
            self._worst_earlier = _worst(self._worst_earlier, found)
            self._next_start += self._window * 9 // 10
        across = evaluate(self._cross_section(count, run_info), self._settings)
        windows = f", and all {count} in windows" if across.verdict == "pass" else ""
        overall = _judgement(across, f"{len(across.rows)} samples from across the run{windows}")
        latest = self._objection(count - self._window, run_info)
        return replace(_worst(overall, latest, self._worst_earlier) or overall, as_of_s=as_of_s)

    def _objection(self, start: int, run_info: RunInfo) -> Judgement | None:
        """Return one window's judgement, unless all that it lacks for a pass is motion."""
        end = start + self._window
        settings = self._settings.replace(required_checks=())
        result = evaluate(self._spool.read(run_info, start, end), settings)
        outcomes = {c.outcome for c in result.checks if c.name != "different_poses"}
        covered = result.samples.coverage >= self._settings.min_coverage
        if covered and "pass" in outcomes and outcomes <= {"pass", "not_tested"}:
            return None
        start_ns = result.rows.stamps_ns[0] - self._spool.read(run_info, 0, 1).stamps_ns[0]
        covers = f"samples {start + 1} to {end}, the worst part of the run"
        return _judgement(result, covers, max(start_ns / NS_PER_S, 0.0))

    def _cross_section(self, count: int, run_info: RunInfo) -> Comparison:
        length = self._window // _CROSS_SECTION_STRETCHES
        starts = np.linspace(0, count - length, _CROSS_SECTION_STRETCHES).astype(int).tolist()
        parts = [self._spool.read(run_info, start, start + length) for start in starts]
        return Comparison.concatenate(parts, run_info)


def _judgement(result: VerificationResult, covers: str, start_s: float = 0.0) -> Judgement:
    if result.rows.run_info.judges_model:
        covers += ", of the calculated pose and not the reported one"
    said = description(result, start_s)
    return Judgement(result.verdict, headline(result), result.reasons, covers, description=said)


def _worst(*judgements: Judgement | None) -> Judgement | None:
    return max(filter(None, judgements), key=lambda each: _SEVERITY[each.verdict], default=None)
