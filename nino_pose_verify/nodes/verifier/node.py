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

from nino_pose_verify.errors import InputError
from nino_pose_verify.live.background import in_background
from nino_pose_verify.live.calibrating import LiveCalibration
from nino_pose_verify.live.camera_run import CameraRun
from nino_pose_verify.live.run import Run
from nino_pose_verify.live.run_folder import RunFolder
from nino_pose_verify.live.verification import Verification
from nino_pose_verify.nodes.base import TickingNode, unless_null
from nino_pose_verify.nodes.topics.camera import PicturePublisher
from nino_pose_verify.nodes.topics.diagnostics import full_name
from nino_pose_verify.nodes.verifier.error_topics import ErrorTopics
from nino_pose_verify.nodes.verifier.inputs import VerifierInputs
from nino_pose_verify.nodes.verifier.markers import Markers
from nino_pose_verify.nodes.verifier.reporter import Reporter
from nino_pose_verify.report.calibration import SAVED_SETTINGS
from nino_pose_verify.report.exit_status import EXIT_BAD_INPUT
from nino_pose_verify.report.terminal import REPORT_FILE, headline, summary
from nino_pose_verify.settings.fields import VERDICT_SETTINGS, Settings
from nino_pose_verify.wording import printable

#: The parameters that a calibration changes, and users cannot.
_CALIBRATED = (
    *SAVED_SETTINGS,
    "mocap_clock_offset_s",
    "own_position_uncertainty_m",
    "own_orientation_uncertainty_deg",
)
_SERVICES = ("calibrate", "refit_origin", "capture", "pause", "reset", "resume", "write_report")
#: A batch costs much the same whatever its length, so this sets the processor load.
_TICK_S = 0.25


class VerifierNode(TickingNode):
    """docs/reference/ros.md lists its topics, services and statuses."""

    def __init__(self) -> None:
        super().__init__("pose_verifier")
        settings = Settings.from_values(self.given_values(Settings))
        if settings.position_tolerance_m is None:
            raise InputError(
                "tolerances have no default. Set position_tolerance_m and, unless only positions "
                "are measured, orientation_tolerance_deg."
            )
        self.declare_settings(settings, (*VERDICT_SETTINGS, *_CALIBRATED))
        self._inputs = VerifierInputs(self, settings)
        self._topics = ErrorTopics(self, settings)
        self._folder = RunFolder(settings, "pose_verifier", is_run=True)
        kind = CameraRun if settings.camera_topic else Verification
        self._work: Run = kind(settings, self._folder, self._inputs.pipeline, self._forget)
        self._picture = PicturePublisher(self) if settings.camera_topic else None
        self._calibration = LiveCalibration(
            self._work, f"/{full_name(self)}/calibrate", self._calibrated
        )
        self._reporter = Reporter(self, self._inputs, self._work, self._calibration)
        self._awaited: dict[ThreadFuture[Any], Future] = {}
        self._await_fit: list[Future] = []
        self.add_on_set_parameters_callback(self._set_parameters)
        # Reentrant, so that the timer goes on while a call waits.
        group = ReentrantCallbackGroup()
        for name in _SERVICES:
            self.create_service(
                Trigger, f"~/{name}", getattr(self, f"_{name}"), callback_group=group
            )
        self._work.files_status()  # Makes the folder.
        self.get_logger().info(printable(f"results go to {self._folder}"))
        if introduction := self._calibration.introduction:
            self.get_logger().warning(printable(introduction))
        self.start_ticking(_TICK_S)

    def tick(self) -> None:
        """Compare what has arrived."""
        self._poll()
        self._calibration.advance()
        if rows := self._work.advance():
            self._topics.publish(rows, self._work.settings)
        if self._picture and isinstance(self._work, CameraRun) and self._work.view:
            self._picture.publish(*self._work.view)
        for running in [each for each in self._awaited if each.done()]:
            self._awaited.pop(running).set_result(None)
        self._reporter.advance(rows)

    def finish(self) -> int:
        """Compare what is still waiting, write the results and print their summary."""
        self._poll()
        result, error = self._work.conclude()
        text = summary(result, None if error else self._folder.short, live=True)
        if error:
            text = text.rpartition("\n")[0]
            print(printable(f"error: {self._folder.explain(error)}"), file=sys.stderr)
        print(printable(text), flush=True)
        return EXIT_BAD_INPUT if error else 0

    def _poll(self) -> None:
        self._inputs.poll(self._work.add)
        self._work.inputs = self._inputs.description
        if self._inputs.doubled:
            self._work.obstacles["samplers"] = f"Samples were refused: {self._inputs.doubled}"

    def _set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        settings = self._work.settings
        given = {each.name: unless_null(Settings, each.name, each.value) for each in parameters}
        try:
            values = settings.differing({n: given[n] for n in given if hasattr(settings, n)})
            if fixed := [name for name in values if name in _CALIBRATED]:
                raise InputError(f"{fixed[0]} changes only with the service ~/calibrate.")
            if unset := [name for name in values if given[name] in (None, "")]:
                raise InputError(f"{unset[0]} cannot be unset while the node runs. Give a value.")
            if values:
                self._work.change_settings(values)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    async def _calibrate(self, *_: object) -> Trigger.Response:
        self._await_fit.append(answer := Future(executor=self.executor))
        self._calibration.fit()
        response: Trigger.Response = await answer
        return response

    def _refit_origin(self, *_: object) -> Trigger.Response:
        try:
            said = self._calibration.refit_origin()
        except InputError as error:
            return self._answer(False, str(error))
        while self._await_fit:
            self._await_fit.pop().set_result(self._answer(False, "~/refit_origin has taken over."))
        return self._answer(True, said)

    def _calibrated(self, success: bool, message: str) -> None:
        self.show_settings(self._work.settings, _CALIBRATED)
        response = self._answer(success, message)
        while self._await_fit:
            self._await_fit.pop().set_result(response)

    async def _capture(self, *_: object) -> Trigger.Response:
        if self._work.pauses.active or self._work.awaits_calibration:
            why = "the run is paused" if self._work.pauses.active else "there is no calibration yet"
            return self._answer(False, f"nothing captured: {why}")
        answer = Future(executor=self.executor)
        self._work.capture(lambda *outcome: answer.set_result(outcome))
        return self._answer(*await answer)

    def _pause(self, *_: object) -> Trigger.Response:
        self._poll()
        self._work.pauses.pause()
        return self._answer(True, f"paused: nothing is judged until /{full_name(self)}/resume")

    def _resume(self, *_: object) -> Trigger.Response:
        said = "resumed" if self._work.pauses.active else "the run was not paused, and goes on"
        self._poll()
        self._work.pauses.resume()
        return self._answer(True, said)

    def _reset(self, *_: object) -> Trigger.Response:
        return self._answer(True, f"dropped {self._work.reset()} samples; the run starts again")

    def _forget(self) -> None:
        self._topics.markers = Markers()
        self._reporter.forget()

    async def _write_report(self, *_: object) -> Trigger.Response:
        running = in_background(self._work.interim_report())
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
