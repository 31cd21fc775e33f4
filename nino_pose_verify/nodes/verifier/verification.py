"""The verifier's work apart from ROS: a run, its verdict and likely cause so far, and its files."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.results import Finding, VerificationResult
from nino_pose_verify.formats.output import new_run_folder
from nino_pose_verify.formats.spool import Spool
from nino_pose_verify.nodes.run_folder import RunFolder
from nino_pose_verify.nodes.topics.status import Level, Status
from nino_pose_verify.nodes.verifier.background import Repeated
from nino_pose_verify.nodes.verifier.captures import CAPTURES_FILE, Captures, with_captures
from nino_pose_verify.nodes.verifier.likely_cause import LikelyCause
from nino_pose_verify.nodes.verifier.live_verdict import Judgement, LiveVerdict
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.report.files import write_document, write_results, write_text
from nino_pose_verify.report.spreadsheets import observations_csv
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.description import description, with_description
from nino_pose_verify.verdict.evaluation import evaluate


class Verification:
    """Keeps every row of a live pipeline, and judges them."""

    judgement: Judgement | None
    """The latest verdict under the present settings."""
    _verdict: LiveVerdict
    _cause: LikelyCause
    _diagnosed_count: int

    def __init__(self, settings: Settings, folder: RunFolder, pipeline: Pipeline) -> None:
        self.settings, self.pipeline = settings, pipeline
        self.spool = Spool(folder.made)
        self.captures = Captures()
        self._folder, self._refused = folder, False
        self._first_capture = 0
        self._judge_afresh()

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The likely causes so far."""
        said = self.judgement.description if self.judgement else ""
        return with_description(self._cause.findings, said)

    def advance(self) -> Comparison:
        """Return the rows that can now be decided, and keep the background work going."""
        rows = self._new_rows(final=False)
        self.captures.add(rows, self.settings)
        self.judgement = self._judging.collect() or self.judgement
        self._cause.collect()
        count = len(self.spool)
        if count and self._judging.due:
            self._judging.start(partial(self._verdict.judge, count, self.pipeline.run_info))
        unsound = self.judgement is not None and self.judgement.verdict != "pass"
        if unsound and self._cause.due and count > self._diagnosed_count:
            self._diagnosed_count = count
            self._cause.offer(self.pipeline.segments[-1], self.settings)
        return rows

    def change_settings(self, settings: Settings) -> None:
        """Judge the whole run by other verdict settings."""
        self.settings = settings
        self._judge_afresh()

    def reset(self) -> int:
        """Drop the samples so far, and return how many there were. captures.csv keeps its rows."""
        dropped, self.spool = len(self.spool), Spool(self._folder.made)
        self.pipeline.reset()
        self._first_capture = len(self.captures.holds)
        self._judge_afresh()
        return dropped

    def files_status(self) -> Status:
        """Make the folder, and return whether the results could be written there now."""
        error = self._folder.write_error() or self.spool.error
        values = {"folder": self._folder, "samples_kept": len(self.spool)}
        if error:
            message = f"{self._folder.explain(error)} Verification goes on in memory."
            return Status(Level.ERROR, message, values)
        return Status(Level.OK, f"results go to {self._folder}", values)

    def write_captures(self) -> None:
        """Write captures.csv, which has the columns of observations.csv. May raise OSError."""
        nothing = evaluate(self.spool.read(self.pipeline.run_info, 0, 0), self.settings)
        text = observations_csv(replace(nothing, holds=tuple(self.captures.holds)))
        write_text(self._folder.made() / CAPTURES_FILE, text)

    def interim_report(
        self, inputs: Mapping[str, str]
    ) -> Callable[[], tuple[VerificationResult, Path]]:
        """Return the work of writing the results so far into a new folder, for another thread."""
        judge = self._whole_run(inputs)

        def work() -> tuple[VerificationResult, Path]:
            result = judge()
            folder = new_run_folder(self._folder.made(), "report")
            write_results(result, folder)
            return result, folder

        return work

    def conclude(self, inputs: Mapping[str, str]) -> tuple[VerificationResult, OSError | None]:
        """Judge the whole run and write the results. Return them, and why they are not written."""
        self._new_rows(final=True)
        result = self._whole_run(inputs)()
        self._judging.collect(wait=self.spool.error is not None)
        try:
            if self.spool.error:
                self.spool.close()  # The results need the space.
            if result.verdict != "pass":
                # A diagnosis takes seconds, and launch kills a node that takes ten.
                write_document(result, self._folder.made())
                self._cause.conclude(self.pipeline.longest, self.settings)
                notes = tuple(filter(None, (*result.notes, self._cause.failure)))
                findings = with_description(self._cause.findings, description(result))
                result = replace(result, findings=findings, notes=notes)
            write_results(result, self._folder.made())
        except OSError as error:
            return result, error
        return result, None

    def _judge_afresh(self) -> None:
        self.judgement = None
        self._verdict = LiveVerdict(self.spool, self.settings)
        self._judging: Repeated[Judgement] = Repeated(least_pause_s=0.5, pause_per_cpu_s=8)
        self._cause = LikelyCause()
        self._diagnosed_count = 0

    def _new_rows(self, *, final: bool) -> Comparison:
        rows = self.pipeline.advance(final=final)
        if self.pipeline.refusal and not self._refused:
            self._refused, rows = True, rows[:0]
            self.reset()
        self.spool.append(rows)
        return rows

    def _whole_run(self, inputs: Mapping[str, str]) -> Callable[[], VerificationResult]:
        """Return the work of judging every row that there is now."""
        spool, count, run_info = self.spool, len(self.spool), self.pipeline.run_info
        settings, captures = self.settings, self.captures.holds[self._first_capture :]

        notes, findings = self.pipeline.notes, self._cause.findings

        def work() -> VerificationResult:
            result = evaluate(spool.read(run_info, 0, count), settings, notes)
            causes = () if result.verdict == "pass" else findings
            causes = with_description(causes, description(result))
            return with_captures(replace(result, inputs=dict(inputs), findings=causes), captures)

        return work
