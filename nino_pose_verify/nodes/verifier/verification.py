"""The verifier's work apart from ROS: a run, its verdict and likely cause so far, and its files."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.results import Finding, VerificationResult
from nino_pose_verify.formats.output import new_run_folder
from nino_pose_verify.nodes.run_folder import RunFolder
from nino_pose_verify.nodes.topics.status import Level, Status
from nino_pose_verify.nodes.verifier.background import Repeated
from nino_pose_verify.nodes.verifier.captures import CAPTURES_FILE, Captures, with_captures
from nino_pose_verify.nodes.verifier.likely_cause import LikelyCause
from nino_pose_verify.nodes.verifier.live_run import LiveRun
from nino_pose_verify.nodes.verifier.live_verdict import Judgement, LiveVerdict
from nino_pose_verify.pipeline.robot.joints import Feedback
from nino_pose_verify.report.files import write_document, write_results, write_text
from nino_pose_verify.report.spreadsheets import observations_csv
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.evaluation import evaluate


class Verification:
    """``feedback`` returns a copy of the joint feedback that another thread may use, if any."""

    judgement: Judgement | None
    """The latest verdict under the present settings."""
    _verdict: LiveVerdict
    _cause: LikelyCause
    _diagnosed_count: int

    def __init__(
        self, settings: Settings, folder: RunFolder, feedback: Callable[[], Feedback | None]
    ) -> None:
        self.settings = settings
        self.run = LiveRun(settings, folder.made)
        self.captures = Captures()
        self._folder, self._feedback = folder, feedback
        self._folder_error: OSError | None = None
        self._first_capture = 0
        self._judge_afresh()

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The likely causes so far."""
        return self._cause.findings

    def advance(self) -> Comparison:
        """Return the rows that can now be decided, and keep the background work going."""
        rows = self.run.advance()
        self.captures.add(rows, self.settings)
        self.judgement = self._judging.collect() or self.judgement
        self._cause.collect()
        count = len(self.run.spool)
        if count and self._judging.due:
            self._judging.start(partial(self._verdict.judge, count, self.run.run_info))
        unsound = self.judgement is not None and self.judgement.verdict != "pass"
        if unsound and self._cause.due and count > self._diagnosed_count:
            self._diagnose()
        return rows

    def change_settings(self, settings: Settings) -> None:
        """Judge the whole run by other verdict settings."""
        self.settings = settings
        self._judge_afresh()

    def reset(self) -> int:
        """Drop the samples so far, and return how many there were. captures.csv keeps its rows."""
        dropped, self.run = len(self.run.spool), LiveRun(self.settings, self._folder.made)
        self._first_capture = len(self.captures.holds)
        self._judge_afresh()
        return dropped

    def check_folder(self) -> None:
        """Make the folder, or note why that fails."""
        try:
            self._folder.try_writing()
            self._folder_error = None
        except OSError as error:
            self._folder_error = error

    def files_status(self) -> Status:
        """Return whether the results could be written now."""
        self.check_folder()
        values = {"folder": self._folder, "samples_kept": len(self.run.spool)}
        if error := self._folder_error or self.run.spool.error:
            message = f"{self._folder.explain(error)} Verification goes on in memory."
            return Status(Level.ERROR, message, values)
        return Status(Level.OK, f"results go to {self._folder}", values)

    def write_captures(self) -> None:
        """Write captures.csv, which has the columns of observations.csv. May raise OSError."""
        nothing = evaluate(self.run.spool.read(self.run.run_info, 0, 0), self.settings)
        text = observations_csv(replace(nothing, holds=tuple(self.captures.holds)))
        write_text(self._folder.made() / CAPTURES_FILE, text)

    def interim_report(
        self, notes: Sequence[str], inputs: Mapping[str, str]
    ) -> Callable[[], tuple[VerificationResult, Path]]:
        """Return the work of writing the results so far into a new folder, for another thread."""
        judge, findings = self._whole_run(notes, inputs), self.findings

        def work() -> tuple[VerificationResult, Path]:
            result = _explained(judge(), findings)
            folder = new_run_folder(self._folder.made(), "report")
            write_results(result, folder)
            return result, folder

        return work

    def conclude(
        self, notes: Sequence[str], inputs: Mapping[str, str]
    ) -> tuple[VerificationResult, OSError | None]:
        """Judge the whole run and write the results. Return them, and why they are not written."""
        self.run.advance(final=True)
        result = _explained(self._whole_run(notes, inputs)(), self.findings)
        self._judging.collect(wait=self.run.spool.error is not None)
        try:
            if self.run.spool.error:
                self.run.spool.close()  # The results need the space.
            if result.verdict != "pass":
                # A diagnosis takes seconds, and launch kills a node that takes ten.
                write_document(result, self._folder.made())
                if not self._cause.collect(wait=True):
                    self._diagnose()
                    self._cause.collect(wait=True)
                notes = tuple(filter(None, (*result.notes, self._cause.failure)))
                result = replace(result, findings=self.findings, notes=notes)
            write_results(result, self._folder.made())
        except OSError as error:
            return result, error
        return result, None

    def _judge_afresh(self) -> None:
        self.judgement = None
        self._verdict = LiveVerdict(self.run.spool, self.settings)
        self._judging: Repeated[Judgement] = Repeated(least_pause_s=0.5, pause_per_cpu_s=8)
        self._cause = LikelyCause()
        self._diagnosed_count = 0

    def _diagnose(self) -> None:
        self._diagnosed_count = len(self.run.spool)
        segment = self.run.recent.segment(self.settings)
        stands_in = self.run.run_info.calculated_stands_in
        segment = segment and replace(
            segment, feedback=self._feedback(), calculated_stands_in=stands_in
        )
        self._cause.offer(segment, self.settings)

    def _whole_run(
        self, notes: Sequence[str], inputs: Mapping[str, str]
    ) -> Callable[[], VerificationResult]:
        """Return the work of judging every row that there is now."""
        spool, count, run_info = self.run.spool, len(self.run.spool), self.run.run_info
        settings, captures = self.settings, self.captures.holds[self._first_capture :]

        def work() -> VerificationResult:
            result = evaluate(spool.read(run_info, 0, count), settings, notes)
            return with_captures(replace(result, inputs=dict(inputs)), captures)

        return work


def _explained(result: VerificationResult, findings: tuple[Finding, ...]) -> VerificationResult:
    return result if result.verdict == "pass" else replace(result, findings=findings)
