"""A verifier's run with a camera: a picture at each rest, and the table of them judged anew.

Each picture may change the lens, and with it every pose. So nothing is tallied.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from nino_pose_verify.api import calibrate, verify
from nino_pose_verify.camera import coverage
from nino_pose_verify.camera.postures import Postures
from nino_pose_verify.camera.rests import Rest, RestFinder
from nino_pose_verify.camera.shots import Shot
from nino_pose_verify.data.calibration_results import CalibrationResult
from nino_pose_verify.data.comparison import NO_ROWS, Comparison, RunInfo
from nino_pose_verify.data.pictures import CameraFrame
from nino_pose_verify.data.recording import POSTURE_SPACING_NS, Recording
from nino_pose_verify.data.results import Finding, VerificationResult
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import new_run_folder
from nino_pose_verify.formats.pictures.album import Album
from nino_pose_verify.formats.pictures.boards import load_rig, read_camera_info
from nino_pose_verify.formats.pictures.table import MOST_PICTURES
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.live.background import Repeated
from nino_pose_verify.live.captures import PATIENCE_S
from nino_pose_verify.live.run import Answer, Progress, Run
from nino_pose_verify.live.run_folder import RunFolder
from nino_pose_verify.live.status import Level, Problem, Status
from nino_pose_verify.live.verdict import Judgement
from nino_pose_verify.pipeline.pipeline import RECENT_NS, Pipeline
from nino_pose_verify.remarks import remark, worded
from nino_pose_verify.report.files import write_results
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.evaluation import evaluate
from nino_pose_verify.verdict.live_run import without_pass
from nino_pose_verify.wording import counted, joined

#: A pass is shown as OK for no longer than this after a picture that it has not judged.
_OUTDATED_S = 15.0


class CameraRun(Run):
    """Its pipeline has the robot's side alone."""

    _judgement: Judgement | None
    _findings: tuple[Finding, ...]
    _judged: int
    """The count of postures that the latest judgement was given."""

    instrument = "camera"
    first_step = "Rest the gripper for 2 s in each of about 20 postures, with its board in view"

    def __init__(
        self,
        settings: Settings,
        folder: RunFolder,
        pipeline: Pipeline,
        on_reset: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__(settings, folder, pipeline, on_reset)
        self.view: tuple[CameraFrame, Shot] | None = None
        """A recent picture, and what is in it."""
        self._finder = RestFinder(load_rig(settings), settings)
        self._info, self._album = read_camera_info(settings.camera_info), Album(folder.made)
        self._rests: list[Rest] = []
        self._names: list[str] = []
        self._newest: CameraFrame | None = None
        self._fed = pipeline.robot.passes[-1], 0
        """The robot's log, and how many of the rows that it ever had have been looked at."""
        self._problem, self._requests = Problem(), list[tuple[Answer, float]]()
        self._looking: Repeated[tuple[CameraFrame, Shot] | None] = Repeated(0.2, share=0.15)
        self._advising: Repeated[Progress] = Repeated(1.0, share=0.05, saves_s=10)
        self._advice, self._advised = coverage.progress([], self._finder.rig), 0
        self._shown = 0
        self._judge_afresh()

    def __len__(self) -> int:
        return len(self._rests)

    @property
    def judgement(self) -> Judgement | None:
        return self._judgement

    @property
    def is_outdated(self) -> bool:
        return time.monotonic() > self._unjudged_since_s + _OUTDATED_S

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self._findings

    @property
    def foreign_frames(self) -> list[str]:
        """The frame of the robot's latest pose, if it is not the compared one."""
        latest = self.pipeline.robot.passes[-1].rows.frames[-1:]
        return [frame for frame in latest if frame != self.settings.compared_frame]

    @property
    def status(self) -> Status:
        """Whether the board is seen, and what is still missing."""
        if fault := self._problem.message:
            return Status(Level.ERROR, fault)
        shot, missing = self.view and self.view[1], self._advice[1]
        good = sum(bool(r.shot and r.shot.still_board) for r in self._rests)
        values = {"postures": len(self), "with_board": good, "missing": joined(missing)}
        so_far = f"{counted(good, 'picture')} from {counted(len(self), 'rest')}"
        if not (shot and shot.board):
            return Status(
                Level.WARN, f"the board is not seen; {so_far}. {self._finder.hint}".strip(), values
            )
        if self._finder.rig.reference and not shot.reference:
            return Status(Level.WARN, f"the reference board is not seen; {so_far}", values)
        if self._rests and not self._rests[-1].shot:
            why = "no picture is stamped within the last rest. Put the camera on the robot's clock"
            return Status(Level.WARN, f"{why}; {so_far}", values)
        next_step = f". Next: {missing[0]}" if missing else ""
        return Status(Level.OK, f"the board is seen; {so_far}{next_step}", values)

    def add(self, chunk: Recording) -> None:
        super().add(replace(chunk, frames=()))
        self._info = self._info or chunk.camera_info
        self._newest = chunk.frames[-1] if chunk.frames else self._newest
        self._finder.add_frames(chunk.frames)

    def advance(self) -> Comparison:
        self._take_rests(final=False)
        self.view = self._looking.collect() or self.view
        if self._looking.due and (frame := self._newest):
            self._newest = None
            self._looking.start(partial(self._look, frame))
        self._advice = self._advising.collect() or self._advice
        if self._advising.due and self._advised != len(self):
            self._advised = len(self)
            self._advising.start(self.progress())
        rows = NO_ROWS
        if result := self._judging.collect():
            self._judgement = Judgement.of(result, self._judged, "posture")
            self._findings, rows = result.findings, self._unshown(result.rows)
            self._unjudged_since_s = time.monotonic() if self._judged < len(self) else float("inf")
        if self._judging.due and self._judged != len(self) and not self.awaits_calibration:
            self._judged = len(self)
            self._judging.start(self._result())
        return rows

    def tidy(self) -> None:
        self.pipeline.robot.keep_last(RECENT_NS)

    def at_rest(self, rows: Comparison) -> tuple[Floats, Floats]:
        seen = rows[rows.compared]
        return seen.position_error_m, seen.orientation_error_rad

    def capture(self, answer: Answer) -> None:
        self._finder.again()
        self._requests.append((answer, time.monotonic() + PATIENCE_S))

    def progress(self) -> Callable[[], Progress]:
        return partial(coverage.progress, [each.shot for each in self._rests], self._finder.rig)

    def calibration(self) -> Callable[[], CalibrationResult]:
        return partial(calibrate, self._postures, self.settings, keep=self.kept)

    def interim_report(self) -> Callable[[], tuple[VerificationResult, Path]]:
        judge = self._result()

        def work() -> tuple[VerificationResult, Path]:
            result, folder = judge(), new_run_folder(self.folder.made(), "report")
            write_results(result, folder)
            return result, folder

        return work

    def conclude(self) -> tuple[VerificationResult, OSError | None]:
        self.pipeline.robot.finish()
        self._take_rests(final=True)
        result = self._result()()
        try:
            write_results(result, self.folder.made())
        except OSError as error:
            return result, error
        return result, None

    @property
    def _write_error(self) -> OSError | None:
        return self._album.error or self._album.tape.error

    @property
    def _postures(self) -> Postures:
        finder, names = self._finder, tuple(self._names)
        return Postures.of(
            self._rests, names, self.pipeline.robot, finder.rig, self._info, finder.hint
        )

    def _keep_raw(self, chunk: Recording) -> None:
        if chunk.robot_description:
            self._album.tape.append(Recording("", "bag", robot_description=chunk.robot_description))

    def _restart(self, keep_raw: bool) -> None:
        self._rests, self._names, self._shown = [], [], 0
        self._finder.new_pass()
        self._album.restart()

    def _judge_afresh(self) -> None:
        self._judging: Repeated[VerificationResult] = Repeated(0.5, share=0.3, saves_s=20)
        self._judgement = None
        self._findings = ()
        self._judged, self._unjudged_since_s = 0, float("inf")

    def _take_rests(self, *, final: bool) -> None:
        log, count = self._fed
        if (newest := self.pipeline.robot.passes[-1]) is not log:
            self._finder.new_pass()
            log, count = newest, 0
        self._finder.add_samples(log.since(count))
        self._fed = log, log.dropped + len(log)
        if final:
            self._finder.end_stay()
        with self._problem.caught():
            for rest in self._finder.rests(live=True, final=final):
                self._keep(rest)
        for answer, _ in (late := [r for r in self._requests if time.monotonic() >= r[1]]):
            answer(False, f"nothing captured in {PATIENCE_S:g} s: the robot did not settle")
        del self._requests[: len(late)]

    def _keep(self, rest: Rest) -> None:
        if len(self) >= MOST_PICTURES:
            self.obstacles["camera"] = remark("album_full", most=MOST_PICTURES)
            raise InputError(self.obstacles["camera"])
        self._names.append(self._album.add(rest, self.pipeline.robot))
        self._rests.append(replace(rest, frame=None))
        self._unjudged_since_s = min(self._unjudged_since_s, time.monotonic())
        is_good = bool(rest.shot and rest.shot.still_board)
        said = "the board is seen" if is_good else "the board was not seen, or not still"
        while self._requests:
            self._requests.pop()[0](is_good, f"{self._names[-1]}: {said}")

    def _look(self, frame: CameraFrame) -> tuple[CameraFrame, Shot] | None:
        with self._problem.caught():
            shot = Shot.of(grey := frame.grey(), self._finder.rig)
            return frame._replace(grey=lambda: grey), shot
        return None

    def _unshown(self, rows: Comparison) -> Comparison:
        """Return the rows that are new, at the robot's own stamps."""
        numbers = rows.stamps_ns // POSTURE_SPACING_NS
        new = numbers >= self._shown
        stamps_ns = np.array([self._rests[i].sample.stamps_ns[0] for i in numbers[new]], np.int64)
        self._shown = max([self._shown, *(numbers + 1).tolist()])
        return replace(
            rows[new], stamps_ns=stamps_ns, run_info=replace(rows.run_info, pictures=None)
        )

    def _result(self) -> Callable[[], VerificationResult]:
        """Return the work of judging all postures. It is inconclusive while they give no lens."""
        postures, settings, awaits = self._postures, self.settings, self.awaits_calibration
        notes, obstacles, inputs = self._own_notes, [*self.obstacles.values()], dict(self.inputs)

        def judge() -> VerificationResult:
            nothing = replace(NO_ROWS, run_info=RunInfo(is_posture_table=True))
            result = replace(worded(evaluate(nothing, settings), self.instrument), reasons=())
            try:
                result = result if awaits else verify(postures, settings)
            except InputError as error:
                obstacles.append(remark("no_camera_poses", why=str(error)))
            reasons = (*obstacles, *result.reasons)
            result = without_pass(result) if obstacles else result
            return replace(result, reasons=reasons, notes=(*result.notes, *notes), inputs=inputs)

        return judge
