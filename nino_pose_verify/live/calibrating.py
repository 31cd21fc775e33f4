"""A calibration from what a running verifier has seen, and the way there."""

import itertools
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nino_pose_verify.data.calibration_results import CalibrationResult
from nino_pose_verify.data.results import Finding
from nino_pose_verify.errors import CannotFitError, InputError
from nino_pose_verify.formats.output import write_whole
from nino_pose_verify.live.background import Repeated
from nino_pose_verify.live.briefs import Brief
from nino_pose_verify.live.run import Progress, Run
from nino_pose_verify.live.run_folder import latest_calibration
from nino_pose_verify.live.status import Level, Status
from nino_pose_verify.remarks.instruments import words_for
from nino_pose_verify.report import calibration as report
from nino_pose_verify.report.terminal import finding_lines
from nino_pose_verify.wording import joined

#: A fit that has failed is tried again by itself after this long, on the motion since too.
_RETRY_S = 10.0


class _Failure(NamedTuple):
    said: str
    findings: tuple[Finding, ...] = ()


class LiveCalibration:
    """Follows the motion while there is no calibration, and fits in the background.

    ``on_fit`` is told of each fit: whether it is in force and saved, and what to say of it.
    """

    def __init__(self, work: Run, service: str, on_fit: Callable[[bool, str], None]) -> None:
        self._work, self._service, self._on_fit = work, service, on_fit
        self._start_afresh()
        self._retry_at_s = 0.0

    @property
    def introduction(self) -> str:
        """What to say at the start, if there is no calibration."""
        if not self._work.settings.calibration.lacks_frames:
            said = "the delay is not known yet. Move the gripper about, and it will be fitted."
            return said * self._work.awaits_calibration
        start = f"there is no calibration. {self._work.first_step}"
        if self._work.awaits_calibration:
            return f"{start}. One is made once the motion suffices, and judging starts then."
        return (
            f"{start}, and then run: {self._command}. Until then, {self._instrument} is taken to "
            f"measure the gripper in the reference frame."
        )

    @property
    def status(self) -> Status | None:
        """How far it has come. None if a calibration is given, or no sample has come yet."""
        if self._made:
            return Status(Level.OK, self._made, {"progress": "100%"})
        if self._progress is None:
            return None
        share, missing = self._progress
        values = {"progress": f"{int(100 * share)}%", "missing": joined(missing)}
        judgement = self._work.judgement
        if judgement and judgement.verdict == "pass":
            return Status(
                Level.OK, f"none is needed: {self._instrument} agrees without one", values
            )
        if missing:
            message = f"none yet, {values['progress']} of the motion done: {joined(missing)}"
        elif self._failure:
            return Status(Level.ERROR, self._failure, values)
        elif self._work.awaits_calibration:
            message = "the motion suffices, and the calibration is being fitted"
        else:
            message = f"none yet, and the motion suffices. Now run: {self._command}"
        return Status(Level.WARN, message, values)

    def refit_origin(self) -> str:
        """Begin to gather motion for a new origin, and return what to say. May raise InputError."""
        self._work.refit_origin()
        self._start_afresh()
        return (
            f"Keep the base still. {self._work.first_step}. Once that suffices, the origin is "
            "fitted anew and the rest is kept. Judging then starts again, of the motion only."
        )

    def _start_afresh(self) -> None:
        self._watching: Repeated[Progress] = Repeated(1.0, 0.005, saves_s=40)
        self._fitting: Repeated[CalibrationResult | _Failure] = Repeated(least_pause_s=0)
        self._progress: Progress | None = None
        self._made, self._failure = "", ""
        self.obstacle = Brief.of("calibrating")
        """Why there is no calibration yet, in a few words."""

    def fit(self) -> None:
        """Start a fit, unless one is going on."""
        if self._fitting.due:
            self._fitting.start(partial(_fit, self._work.calibration()))

    def advance(self) -> None:
        """Keep the background work going, and put a finished fit into force."""
        work = self._work
        if outcome := self._fitting.collect():
            self._adopt(outcome)
        if not (work.settings.calibration.lacks_frames or work.awaits_calibration):
            return
        self._progress = self._watching.collect() or self._progress
        if self._watching.due and len(work):
            self._watching.start(work.progress())
        if work.awaits_calibration:
            missing = (
                self._progress[1]
                if self._progress
                else (f"start the robot and {self._instrument}",)
            )
            if not missing and time.monotonic() >= self._retry_at_s:
                self.fit()
            why = f"To get one, {joined(missing)}." if missing else self._failure
            said = f"No calibration was made, so nothing is judged. {why}"
            work.obstacles["calibration"] = said.rstrip()

    @property
    def _instrument(self) -> str:
        return words_for(self._work.instrument)["@instrument"]

    @property
    def _command(self) -> str:
        return f"ros2 service call {self._service} std_srvs/srv/Trigger"

    def _adopt(self, outcome: CalibrationResult | _Failure) -> None:
        if isinstance(outcome, _Failure):
            if self._progress and not self._progress[1]:  # More motion is not the remedy.
                if self._work.refits_origin:  # The base may have moved once more.
                    self._work.reset()
                    self._start_afresh()
                self._failure, self._retry_at_s = outcome.said, time.monotonic() + _RETRY_S
                self.obstacle = Brief.of("unfitted")
                if outcome.findings:
                    self.obstacle = Brief.of_findings(outcome.findings)
            self._on_fit(False, outcome.said)
            return
        self._work.recalibrate(outcome.settings)
        self._made = report.calibration_headline(outcome)
        said = " ".join([f"{self._made}. Judging starts now, on new motion.", *outcome.notes])
        try:
            path = _save(outcome, self._work.folder.made())
            write_whole(latest_calibration(outcome.settings), [path.read_bytes()], durable=True)
        except OSError as error:
            self._on_fit(False, f"{said} It is not saved: {self._work.folder.explain(error)}")
        else:
            self._on_fit(True, f"{said} Saved: {path}")


def _fit(work: Callable[[], CalibrationResult]) -> CalibrationResult | _Failure:
    """Return a usable fit, or why there is none."""
    try:
        result = work()
    except (CannotFitError, InputError) as error:
        return _Failure(f"Cannot calibrate: {error}")
    except Exception as error:  # The run must go on.
        return _Failure(f"Cannot calibrate: the fit broke down ({type(error).__name__}: {error}).")
    if report.is_usable(result):
        return result
    causes = finding_lines(result.findings) or [report.suspects(result)]
    said = " ".join([f"Cannot calibrate: {report.calibration_headline(result)}.", *causes])
    return _Failure(said, result.findings)


def _save(result: CalibrationResult, folder: Path) -> Path:
    """Write calibration.yaml. One that is there already gets a number."""
    path = folder / report.CALIBRATION_FILE
    if path.exists():
        earlier = (path.with_stem(f"{path.stem}_{number}") for number in itertools.count(1))
        path.rename(next(each for each in earlier if not each.exists()))
    write_whole(path, [report.calibration_file(result).encode()], durable=True)
    return path
