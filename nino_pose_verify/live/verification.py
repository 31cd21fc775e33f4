"""The verifier's work apart from ROS: a run, its verdict and likely cause so far, and its files."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nino_pose_verify.data.comparison import NO_ROWS, Comparison, Outcome
from nino_pose_verify.data.live_run import LiveRun
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.data.results import Finding, VerificationResult
from nino_pose_verify.formats.journal import Journal, KeptRows
from nino_pose_verify.formats.output import new_run_folder, write_text
from nino_pose_verify.live.background import Repeated
from nino_pose_verify.live.captures import CAPTURES_FILE, Captures
from nino_pose_verify.live.likely_cause import LikelyCause
from nino_pose_verify.live.pauses import Pauses
from nino_pose_verify.live.run_folder import RunFolder
from nino_pose_verify.live.status import Level, Status
from nino_pose_verify.live.verdict import LiveVerdict
from nino_pose_verify.pipeline.pipeline import RECENT_NS, Pipeline
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.report.files import write_document, write_results
from nino_pose_verify.report.spreadsheets import observations_csv
from nino_pose_verify.settings.fields import VERDICT_SETTINGS, Settings
from nino_pose_verify.verdict.description import description, other_model, with_description
from nino_pose_verify.verdict.evaluation import evaluate
from nino_pose_verify.verdict.live_run import change_note, judge_run

#: The raw pairs of this long are kept for a calibration, which a person may guide by hand.
CALIBRATION_SPAN_NS = 5 * RECENT_NS


class Verification:
    """Keeps every row of a live pipeline, and judges them."""

    def __init__(
        self,
        settings: Settings,
        folder: RunFolder,
        pipeline: Pipeline,
        on_reset: Callable[[], None] = lambda: None,
    ) -> None:
        self._on_reset = on_reset
        self.settings, self.folder, self.pipeline = settings, folder, pipeline
        self.journal, self.captures, self.pauses = Journal(folder.made), Captures(), Pauses()
        self.inputs: dict[str, str] = {}
        """Where the data comes from."""
        self.obstacles: dict[str, str] = {}
        """Why samples are or were refused or not judged, by the part that says so."""
        self.verdict, self._cause = LiveVerdict(), LikelyCause()
        self._commits: Repeated[None] = Repeated(least_pause_s=0.3)
        self._commit_error: OSError | None = None
        self._pipeline_notes: tuple[str, ...] = ()
        self._calibration_note = ""
        self._start_ns: int | None = None
        self._changes: list[str] = []
        self._refused, self._first_capture, self._diagnosed_count = False, 0, 0

    @property
    def awaits_calibration(self) -> bool:
        """Whether nothing is judged, because the frames or the delay are yet to be fitted."""
        return (
            self.settings.auto_calibrate
            and self.settings.calibration.needs_fit
            and not self._calibration_note
        )

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The likely causes so far."""
        judgement = self.verdict.judgement
        said = judgement.description if judgement and self._cause.has_looked else ""
        return with_description(self._cause.findings, said)

    def add(self, chunk: Recording) -> None:
        """Take what has arrived."""
        self.pipeline.add(self.pauses.admit(chunk))

    def advance(self) -> Comparison:
        """Return the rows that can now be decided, and keep the background work going."""
        rows = self._new_rows(final=False)
        self.captures.add(rows, self.settings)
        kept, run = self.journal.kept, self._run
        self._commits.collect()
        if self._commits.due:
            self._commits.start(partial(self._commit, kept, run))
        if self.awaits_calibration:
            return rows
        self.verdict.advance(rows, kept, run)
        self._cause.collect()
        judgement = self.verdict.judgement
        unsound = judgement is not None and judgement.motion_verdict != "pass"
        if unsound and self._cause.due and kept.count > self._diagnosed_count:
            self._diagnosed_count = kept.count
            self._cause.offer(self._recent(self.pipeline.segments[-1]), self.settings)
        return rows

    def trim(self) -> None:
        """Drop the raw pairs that are no longer needed."""
        self.pipeline.trim(CALIBRATION_SPAN_NS)

    def take_notes(self) -> None:
        """Bring the pipeline's notes up to date, which takes a look at every pair."""
        self._pipeline_notes = self.pipeline.notes

    def change_settings(self, values: Mapping[str, Any]) -> None:
        """Judge the whole run by other verdict settings. Raises InputError for a bad value."""
        old, self.settings = self.settings, self.settings.replace(**values)
        for name in values:
            if (value := getattr(self.settings, name)) != getattr(old, name):
                self._changes.append(change_note(name, old, value, len(self.journal)))
        self._judge_afresh()

    def reset(self) -> int:
        """Drop the samples so far, and return how many there were. captures.csv keeps its rows."""
        dropped = len(self.journal)
        self.journal.restart()
        self.pipeline.reset()
        self.pauses.forget()
        self._first_capture, self._changes, self.obstacles = len(self.captures.holds), [], {}
        self._judge_afresh()
        self._on_reset()
        return dropped

    def recalibrate(self, fitted: Settings) -> None:
        """Start the run again with a new calibration."""
        self.settings = fitted.replace(**{n: getattr(self.settings, n) for n in VERDICT_SETTINGS})
        self.pipeline.recalibrate(self.settings)
        self._calibration_note = remark("calibrated_before", samples=self.reset())

    def files_status(self) -> Status:
        """Make the folder, and return whether the results could be written there now."""
        error = self.folder.write_error() or self.journal.error or self._commit_error
        values = {"folder": self.folder, "samples_kept": len(self.journal)}
        if error:
            message = f"{self.folder.explain(error)} Verification goes on in memory."
            return Status(Level.ERROR, message, values)
        return Status(Level.OK, f"results go to {self.folder}", values)

    def write_captures(self) -> None:
        """Write captures.csv, which has the columns of observations.csv. May raise OSError."""
        nothing = evaluate(replace(NO_ROWS, run_info=self.pipeline.run_info), self.settings)
        text = observations_csv(replace(nothing, holds=tuple(self.captures.holds)))
        write_text(self.folder.made() / CAPTURES_FILE, text)

    def interim_report(self) -> Callable[[], tuple[VerificationResult, Path]]:
        """Return the work of writing the results so far into a new folder, for another thread."""
        self.take_notes()
        kept, run = self.journal.kept, self._run

        def work() -> tuple[VerificationResult, Path]:
            result = judge_run(kept.read(run.run_info), run)
            folder = new_run_folder(self.folder.made(), "report")
            write_results(result, folder)
            return result, folder

        return work

    def conclude(self) -> tuple[VerificationResult, OSError | None]:
        """Judge the whole run and write the results. Return them, and why they are not written."""
        self._new_rows(final=True)
        self.take_notes()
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
    def _run(self) -> LiveRun:
        notes = (*self._pipeline_notes, self._calibration_note, self.pauses.note, *self._changes)
        return LiveRun(
            self.settings,
            self.pipeline.run_info,
            self.inputs,
            notes=tuple(filter(None, notes)),
            obstacles=tuple(self.obstacles.values()),
            findings=self._cause.findings,
            captures=tuple(self.captures.holds[self._first_capture :]),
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
