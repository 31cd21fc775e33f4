"""What the verifier says as it goes: its statuses, and a line in the terminal for each change."""

import re
import time

from rclpy.node import Node

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.results import OWN_TF
from nino_pose_verify.live import statuses
from nino_pose_verify.live.briefs import Brief, blamed
from nino_pose_verify.live.calibrating import LiveCalibration
from nino_pose_verify.live.camera_run import CameraRun
from nino_pose_verify.live.run import Run
from nino_pose_verify.live.status import Level, Status
from nino_pose_verify.nodes.topics.diagnostics import Diagnostics, full_name
from nino_pose_verify.nodes.verifier.inputs import VerifierInputs
from nino_pose_verify.pipeline.notes import mocap_choice
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.wording import printable

#: The terminal shows progress towards a calibration at most this often.
_PROGRESS_EVERY_S = 5.0


class Reporter:
    """Publishes the statuses once a second."""

    def __init__(
        self, node: Node, inputs: VerifierInputs, work: Run, calibration: LiveCalibration
    ) -> None:
        self._log, self._inputs = node.get_logger(), inputs
        self._name = f"/{full_name(node)}"
        self._work, self._calibration = work, calibration
        self._diagnostics = Diagnostics(node, work.settings.gripper_frame or node.get_name())
        self._period: list[Comparison] = []
        self._period_is_shown = False
        self._said: dict[str, object] = {"source": ""}
        self._progress_at_s = 0.0

    def advance(self, rows: Comparison) -> None:
        """Take the rows of a tick, and say what is due."""
        work, inputs = self._work, self._inputs
        if rows:
            self._period = [rows] if self._period_is_shown else [*self._period, rows]
            self._period_is_shown = False
        if self._is_new("source", inputs.mocap_source):
            mocap = work.pipeline.mocap
            note = mocap.chosen and mocap_choice(mocap, work.settings)
            subject = "mocap comes" if work.instrument == "mocap" else "poses come"
            self._log.info(printable(note or f"{subject} from {inputs.mocap_source}"))
        if not self._diagnostics.due:
            return
        work.tidy()
        logged = ("files",) if work.pauses.active else ("tf", work.instrument, "files")
        self._diagnostics.publish(self._statuses(), logged)
        self._say_changes()

    def forget(self) -> None:
        """Drop what belongs to a run that has started again."""
        self._period = []
        # Statuses of no rows would warn of trouble that there is not.
        self._diagnostics.start_period()
        self._said.pop("verdict", None)

    def _statuses(self) -> dict[str, Status]:
        work, inputs, settings = self._work, self._inputs, self._work.settings
        # With samples or mocap slower than the diagnostics, the last period's rows stand.
        rows = Comparison.concatenate(self._period, work.pipeline.run_info)
        self._period_is_shown = True
        if isinstance(work, CameraRun):  # Rows come only at rests.
            robot, measuring = Status(Level.OK, "samples arrive"), work.status
            if foreign := work.foreign_frames:
                robot = statuses.other_frames_status(foreign, settings)
        else:
            robot = statuses.robot_status(rows, settings)
            measuring = statuses.mocap_status(
                rows, settings, inputs.mocap_source, inputs.mocap_lead_ns
            )
        sources = {
            "tf": inputs.robot_trouble() or robot,
            work.instrument: inputs.mocap_trouble() or measuring,
        }
        if work.pauses.active:
            sources = dict.fromkeys(sources, Status(Level.WARN, "paused"))
        stopped = any(each.level == Level.STALE for each in sources.values())
        if stopped or work.pipeline.refusal or work.pauses.active or inputs.doubled:
            rows, self._period = rows[:0], []
        errors = rows.position_error_m, rows.orientation_error_rad
        limits = Limit.position(settings), Limit.orientation(settings)
        at_rest = work.at_rest(rows) if settings.judged_samples == "settled" else (None, None)
        each_part = map(statuses.error_status, errors, limits, at_rest)
        parts = dict(zip(("position error", "orientation error"), each_part, strict=True))
        if rows.run_info.position_only and rows.compared.any():
            parts["orientation error"] = Status(
                Level.WARN, "not tested: mocap gives positions only"
            )
        if work.pauses.active or (work.awaits_calibration and rows):
            why = "paused" if work.pauses.active else "not judged until there is a calibration"
            parts = dict.fromkeys(parts, Status(Level.WARN, why))
        verdict = self._verdict(sources)
        parts |= {"verdict": verdict, "files": work.files_status()}
        if calibration := self._calibration.status:
            parts["calibration"] = calibration
        return sources | parts

    def _verdict(self, sources: dict[str, Status]) -> Status:
        work = self._work
        return statuses.verdict_status(
            work.judgement, work.findings, self._caution, sources, work.instrument
        )

    @property
    def _caution(self) -> Brief | None:
        """Why the verdict so far says little about the robot as it is now, if it does."""
        work, judgement = self._work, self._work.judgement
        passes = judgement is not None and judgement.motion_verdict == "pass"
        if work.pauses.active:
            return Brief.of("is_paused")
        if OWN_TF in work.obstacles:
            return Brief.of(OWN_TF)
        if work.awaits_calibration:
            return self._calibration.obstacle
        if work.settings.calibration.lacks_frames and not (passes or work.findings):
            return Brief.of("uncalibrated")
        return Brief.of("out_of_date") if passes and work.is_outdated else None

    def _say_changes(self) -> None:
        judgement, findings = self._work.judgement, self._work.findings
        status = self._calibration.status
        if status and status.level == Level.WARN:
            is_due = time.monotonic() >= self._progress_at_s or not status.values["missing"]
            if is_due and self._is_new("progress", status.message):
                self._progress_at_s = time.monotonic() + _PROGRESS_EVERY_S
                self._log.info(printable(f"calibration: {status.message}"))
        if judgement is None:
            return
        cause = blamed(findings) if judgement.motion_verdict != "pass" else ()
        state = (
            judgement.verdict,
            judgement.motion_verdict,
            self._caution or cause or judgement.obstacle,
        )
        if self._is_new("verdict", state):
            said = self._verdict({}).message
            if service := re.search(r"call ~(/\w+)\.$", said):
                said += f" That is: ros2 service call {self._name}{service[1]} std_srvs/srv/Trigger"
            if judgement.verdict == "fail":
                self._log.warning(printable(f"verdict: {said}"))
            else:
                self._log.info(printable(f"verdict: {said}"))

    def _is_new(self, subject: str, state: object) -> bool:
        before, self._said[subject] = self._said.get(subject), state
        return state != before
