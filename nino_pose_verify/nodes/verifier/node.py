"""pose_verifier: the pipeline on what arrives, judged as it goes and at the end."""

from __future__ import annotations

import sys
from concurrent.futures import Future as ThreadFuture
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.parameter import Parameter
from rclpy.task import Future
from std_srvs.srv import Trigger

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.results import Hold
from nino_pose_verify.errors import InputError
from nino_pose_verify.nodes.base import TickingNode
from nino_pose_verify.nodes.run_folder import RunFolder
from nino_pose_verify.nodes.topics.diagnostics import Diagnostics
from nino_pose_verify.nodes.topics.status import Level, Status
from nino_pose_verify.nodes.verifier import statuses
from nino_pose_verify.nodes.verifier.background import in_background
from nino_pose_verify.nodes.verifier.captures import describe
from nino_pose_verify.nodes.verifier.error_topics import ErrorTopics
from nino_pose_verify.nodes.verifier.inputs import VerifierInputs
from nino_pose_verify.nodes.verifier.markers import Markers
from nino_pose_verify.nodes.verifier.verification import Verification
from nino_pose_verify.pipeline.notes import mocap_choice
from nino_pose_verify.report.terminal import REPORT_FILE, headline, summary
from nino_pose_verify.settings.fields import VERDICT, Settings
from nino_pose_verify.settings.kinds import specs
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.wording import printable

_CHANGEABLE = [name for name, spec in specs(Settings).items() if spec.group == VERDICT]
_EXIT_NOT_WRITTEN = 2


class VerifierNode(TickingNode):
    """docs/nodes.md lists its topics, services, statuses and files."""

    def __init__(self) -> None:
        super().__init__("pose_verifier")
        settings = Settings.from_values(self.given_values(Settings))
        if settings.position_tolerance_m is None:
            raise InputError(
                "tolerances have no default. Set position_tolerance_m and, unless mocap gives "
                "positions only, orientation_tolerance_deg."
            )
        self.declare_settings(settings, _CHANGEABLE)
        self._inputs = VerifierInputs(self, settings)
        self._topics = ErrorTopics(self)
        self._diagnostics = Diagnostics(self, settings.gripper_frame or self.get_name())
        self._period: list[Comparison] = []
        self._period_is_shown = False
        self._said_source = ""
        self._awaited: dict[ThreadFuture[Any], Future] = {}
        self.add_on_set_parameters_callback(self._set_parameters)
        # Reentrant, so that the timer goes on while a call waits.
        services = ReentrantCallbackGroup()
        self.create_service(Trigger, "~/capture", self._capture, callback_group=services)
        self.create_service(Trigger, "~/reset", self._reset, callback_group=services)
        self.create_service(Trigger, "~/write_report", self._write_report, callback_group=services)
        self._folder = RunFolder(settings, "pose_verifier")
        self._work = Verification(settings, self._folder, self._inputs.pipeline)
        self._work.files_status()  # Makes the folder.
        self.get_logger().info(printable(f"results go to {self._folder}"))
        self.start_ticking()

    def tick(self) -> None:
        """Compare what has arrived."""
        self._inputs.poll()
        if rows := self._work.advance():
            self._topics.publish(rows, self._work.settings)
            self._period = [rows] if self._period_is_shown else [*self._period, rows]
            self._period_is_shown = False
        for running in [each for each in self._awaited if each.done()]:
            self._awaited.pop(running).set_result(None)
        if self._inputs.mocap_source != self._said_source:
            self._said_source = self._inputs.mocap_source
            mocap = self._inputs.pipeline.mocap
            note = mocap.chosen and mocap_choice(mocap, self._work.settings)
            line = note or f"mocap comes from {self._said_source}"
            self.get_logger().info(printable(line))
        if self._diagnostics.due:
            self._inputs.pipeline.trim()
            self._publish_statuses()

    def finish(self) -> int:
        """Compare what is still waiting, write the results and print their summary."""
        self._inputs.poll()
        result, error = self._work.conclude(self._inputs.description)
        text = summary(result, None if error else self._folder.made())
        if error:
            text = text.rpartition("\n")[0]
            print(printable(f"error: {self._folder.explain(error)}"), file=sys.stderr)
        print(printable(text), flush=True)
        return _EXIT_NOT_WRITTEN if error else 0

    def _publish_statuses(self) -> None:
        work, inputs, settings = self._work, self._inputs, self._work.settings
        # With samples or mocap slower than the diagnostics, the last period's rows stand.
        rows = Comparison.concatenate(self._period, work.pipeline.run_info)
        self._period_is_shown = True
        sources = {
            "tf": inputs.robot_trouble() or statuses.robot_status(rows, settings),
            "mocap": inputs.mocap_trouble()
            or statuses.mocap_status(rows, settings, inputs.mocap_source, inputs.mocap_lead_ns),
        }
        if work.pipeline.refusal or any(each.level == Level.STALE for each in sources.values()):
            rows, self._period = rows[:0], []
        position = statuses.error_status(rows.position_error_m, Limit.position(settings), settings)
        turn = statuses.error_status(
            rows.orientation_error_rad, Limit.orientation(settings), settings
        )
        if rows.run_info.position_only and rows.compared.any():
            turn = Status(Level.WARN, "not tested: mocap gives positions only")
        parts = {
            "position error": position,
            "orientation error": turn,
            "verdict": statuses.verdict_status(work.judgement, work.findings, sources),
            "files": work.files_status(),
        }
        self._diagnostics.publish(sources | parts, logged=(*sources, "files"))

    def _set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        values = {each.name: each.value for each in parameters if each.name in _CHANGEABLE}
        try:
            if unset := [name for name, value in values.items() if value in (None, "")]:
                raise InputError(f"{unset[0]} cannot be unset while the node runs. Give a value.")
            if values:
                self._work.change_settings(self._work.settings.replace(**values))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    async def _capture(self, *_: object) -> Trigger.Response:
        answer = Future(executor=self.executor)
        self._work.captures.request(answer.set_result)
        outcome = await answer
        if not isinstance(outcome, Hold):
            return self._answer(False, outcome)
        try:
            self._work.write_captures()
        except OSError as error:
            return self._answer(False, f"{describe(outcome)}, but {self._folder.explain(error)}")
        return self._answer(True, describe(outcome))

    def _reset(self, *_: object) -> Trigger.Response:
        self._period, self._topics.markers = [], Markers()
        dropped = self._work.reset()
        return self._answer(True, f"dropped {dropped} samples; the run starts again")

    async def _write_report(self, *_: object) -> Trigger.Response:
        running = in_background(self._work.interim_report(self._inputs.description))
        self._awaited[running] = Future(executor=self.executor)
        await self._awaited[running]
        try:
            result, folder = running.result()
        except OSError as error:
            return self._answer(False, self._folder.explain(error))
        return self._answer(True, f"{headline(result)}. Report: {folder / REPORT_FILE}")

    def _answer(self, success: bool, message: str) -> Trigger.Response:
        self.get_logger().info(printable(message))
        return Trigger.Response(success=success, message=printable(message))
