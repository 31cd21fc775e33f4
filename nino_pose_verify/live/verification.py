"""A verifier's run with mocap: its rows, its verdict and likely cause so far, and its files."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from nino_pose_verify.data.calibration_results import CalibrationResult
from nino_pose_verify.data.comparison import NO_ROWS, Comparison, Outcome
from nino_pose_verify.data.live_run import LiveRun
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.data.results import OWN_TF, Finding, Hold, VerificationResult
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.journal import Journal, KeptRows
from nino_pose_verify.formats.output import new_run_folder, write_text
from nino_pose_verify.geometry.arrays import Floats, to_ns
from nino_pose_verify.live.background import Repeated
from nino_pose_verify.live.captures import CAPTURES_FILE, Captures, describe
from nino_pose_verify.live.likely_cause import LikelyCause
from nino_pose_verify.live.run import Answer, Progress, Run
from nino_pose_verify.live.run_folder import RunFolder
from nino_pose_verify.live.verdict import Judgement, LiveVerdict
from nino_pose_verify.pipeline.pipeline import RECENT_NS, Pipeline
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.report.files import write_document, write_results
from nino_pose_verify.report.spreadsheets import observations_csv
from nino_pose_verify.settings.fields import Settings
from nino_pose_verify.verdict.description import description, other_model, with_description
from nino_pose_verify.verdict.evaluation import evaluate
from nino_pose_verify.verdict.holds import find_holds
from nino_pose_verify.verdict.live_run import judge_run

#: The raw pairs of this long are kept for a calibration, which a person may guide by hand.
CALIBRATION_SPAN_NS = 5 * RECENT_NS
#: The notes that a power cut leaves are no older than this.
_NOTES_EVERY_S = 5.0


class Verification(Run):
    """Keeps every row of a live pipeline, and judges them."""

    instrument = "mocap"
    first_step = "Move and turn the gripper in view of mocap"

    def __init__(
        self,
        settings: Settings,
        folder: RunFolder,
        pipeline: Pipeline,
        on_reset: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__(settings, folder, pipeline, on_reset)
        self.journal, self.captures = Journal(folder.made), Captures()
        self.verdict, self._cause = LiveVerdict(), LikelyCause()
        self._commits: Repeated[None] = Repeated(least_pause_s=0.3)
        self._commit_error: OSError | None = None
        self._pipeline_notes: tuple[str, ...] = ()
        self._notes_at_s = 0.0
        self._start_ns: int | None = None
        self._refused, self._first_capture, self._diagnosed_count = False, 0, 0

    def __len__(self) -> int:
        return len(self.journal)

    @property
    def judgement(self) -> Judgement | None:
        return self.verdict.judgement

    @property
    def is_outdated(self) -> bool:
        return self.verdict.outdated

    @property
    def findings(self) -> tuple[Finding, ...]:
        judgement = self.verdict.judgement
        said = judgement.description if judgement and self._cause.has_looked else ""
        return with_description(self._cause.findings, said)

    def advance(self) -> Comparison:
        rows = self._new_rows(final=False)
        self.captures.add(rows, self.settings)
        kept, run = self.journal.kept, self._run
        self._commits.collect()
        if self._commits.due:
            self._commits.start(partial(self._commit, kept, run))
        if self.awaits_calibration:
            return rows
        before = self.verdict.judgement
        self.verdict.advance(rows, kept, run)
        self._cause.collect()
        judgement = self.verdict.judgement
        if before and judgement and before.verdict != judgement.verdict:
            self._cause.reconsider()
        unsound = judgement is not None and judgement.motion_verdict != "pass"
        if unsound and self._cause.due and kept.count > self._diagnosed_count:
            self._diagnosed_count = kept.count
            self._cause.offer(self._recent(self.pipeline.segments[-1]), self.settings)
        return rows

    def tidy(self) -> None:
        """Drop the raw pairs that are no longer needed. Notes take a look at every pair."""
        self.pipeline.trim(CALIBRATION_SPAN_NS)
        if time.monotonic() >= self._notes_at_s:
            self._notes_at_s = time.monotonic() + _NOTES_EVERY_S
            self._pipeline_notes = self.pipeline.notes

    def at_rest(self, rows: Comparison) -> tuple[Floats, Floats]:
        kept = self.journal.kept
        # A hold shows only in the rows before, too.
        recent = kept.read(rows.run_info, kept.count - 3 * len(rows), kept.count)
        holds = [
            (hold.position_error_m, hold.orientation_error_rad or 0.0)
            for hold in (find_holds(recent, self.settings)[1] if rows else ())
            if hold.measured and hold.stamp_ns + to_ns(hold.duration_s) > rows.stamps_ns[0]
        ]
        errors = np.array(holds, dtype=float).reshape(-1, 2)
        return errors[:, 0], errors[:, 1]

    def progress(self) -> Callable[[], Progress]:
        return partial(_progress, self.pipeline.longest, self.pipeline.settings)

    def calibration(self) -> Callable[[], CalibrationResult]:
        return partial(_calibration, self.pipeline.longest, self.pipeline.settings, self.kept)

    def capture(self, answer: Answer) -> None:
        def held(outcome: Hold | str) -> None:
            if isinstance(outcome, str):
                return answer(False, outcome)
            try:
                self.write_captures()
            except OSError as error:
                return answer(False, f"{describe(outcome)}, but {self.folder.explain(error)}")
            return answer(True, describe(outcome))

        self.captures.request(held)

    def write_captures(self) -> None:
        """Write captures.csv, which has the columns of observations.csv. May raise OSError."""
        nothing = evaluate(replace(NO_ROWS, run_info=self.pipeline.run_info), self.settings)
        text = observations_csv(replace(nothing, holds=tuple(self.captures.holds)))
        write_text(self.folder.made() / CAPTURES_FILE, text)

    def interim_report(self) -> Callable[[], tuple[VerificationResult, Path]]:
        self._pipeline_notes = self.pipeline.notes
        kept, run = self.journal.kept, self._run

        def work() -> tuple[VerificationResult, Path]:
            result = judge_run(kept.read(run.run_info), run)
            folder = new_run_folder(self.folder.made(), "report")
            write_results(result, folder)
            return result, folder

        return work

    def conclude(self) -> tuple[VerificationResult, OSError | None]:
        self._new_rows(final=True)
        self._pipeline_notes = self.pipeline.notes
        self._commits.collect(wait=True)
        kept, run = self.journal.kept, replace(self._run, ended=True)
        self._commit(kept, run)
        result = judge_run(kept.read(run.run_info), run)
        try:
            if self.journal.error:
                self.verdict.wait()
                self.journal.discard()  # It lacks the latest rows, and the results need the space.
            if not (
                result.motion_verdict == "pass" or other_model(result) or self.awaits_calibration
            ):
                # A diagnosis takes seconds, and launch kills a node that takes ten.
                write_document(result, self.folder.made())
                self._cause.conclude(self._recent(self.pipeline.longest), self.settings)
                notes = tuple(filter(None, (*result.notes, self._cause.failure)))
                findings = with_description(self._cause.findings, description(result))
                result = replace(result, findings=findings, notes=notes)
                if not self.journal.error:
                    self._commit(kept, replace(run, findings=self._cause.findings))
            write_results(result, self.folder.made())
        except OSError as error:
            return result, error
        return result, None

    @property
    def _write_error(self) -> OSError | None:
        return self.journal.error or self.journal.tape.error or self._commit_error

    def _keep_raw(self, chunk: Recording) -> None:
        notes = [remark("raw_paused")] * self.pauses.active
        self.journal.tape.append(replace(self.pipeline.needed_of(chunk), notes=tuple(notes)))

    def _restart(self, keep_raw: bool) -> None:
        """captures.csv keeps its rows."""
        self.journal.restart()
        if not keep_raw:
            self.journal.tape.restart()
        self._first_capture = len(self.captures.holds)

    @property
    def _run(self) -> LiveRun:
        notes = (*self._pipeline_notes, *self._own_notes)
        return LiveRun(
            self.settings,
            self.pipeline.run_info,
            self.inputs,
            notes=tuple(filter(None, notes)),
            obstacles=tuple(self.obstacles.values()),
            findings=self._cause.findings,
            captures=tuple(self.captures.holds[self._first_capture :]),
            is_void=OWN_TF in self.obstacles,
        )

    def _recent(self, segment: Segment) -> Segment:
        return segment.last(RECENT_NS, self._start_ns)

    def _commit(self, kept: KeptRows, run: LiveRun) -> None:
        try:
            self.journal.commit(kept, run)
            self._commit_error = None
        except OSError as error:
            self._commit_error = error.with_traceback(None)

    def _judge_afresh(self) -> None:
        self.verdict, self._cause, self._diagnosed_count = LiveVerdict(), LikelyCause(), 0

    def _new_rows(self, *, final: bool) -> Comparison:
        rows = self.pauses.trimmed(self.pipeline.advance(final=final))
        if self.pipeline.refusal and not self._refused:
            self._refused, rows = True, rows[:0]
            self.reset()
        if self.awaits_calibration:
            rows = replace(rows, outcome=np.where(rows.compared, Outcome.NOT_FITTED, rows.outcome))
        if rows and not len(self.journal):
            self._start_ns = int(rows.stamps_ns[0])
        self.journal.append(rows)
        return rows


def _progress(segment: Segment, settings: Settings) -> Progress:
    from nino_pose_verify.calibration.progress import motion_progress

    return motion_progress(segment, settings)


def _calibration(segment: Segment, settings: Settings, keep: list[str]) -> CalibrationResult:
    from nino_pose_verify.api import calibrate_pairs

    if not (segment.robot and segment.mocap):
        raise InputError(f"nothing has come from {'mocap' if segment.robot else 'the robot'} yet.")
    return calibrate_pairs(segment, settings, keep)
