"""How a launch ends: in order when all is well, and with the cause as its last line if not."""

import atexit
import logging
import os
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from launch.actions import EmitEvent, ExecuteProcess, RegisterEventHandler
from launch.event_handlers import OnProcessExit, OnProcessIO, OnProcessStart
from launch.events import Shutdown, matches_action
from launch.events.process import SignalProcess
from launch.launch_context import LaunchContext

from nino_pose_verify.errors import InputError
from nino_pose_verify.report.exit_status import EXIT_BAD_INPUT

_KEPT_OUTPUT_BYTES = 10_000


def interrupt(process: ExecuteProcess) -> EmitEvent:
    """Return the action that sends a process Ctrl-C."""
    matcher = matches_action(process)
    return EmitEvent(event=SignalProcess(signal_number=signal.SIGINT, process_matcher=matcher))


def shut_down() -> EmitEvent:
    """Return the action that sends every process Ctrl-C."""
    return EmitEvent(event=Shutdown())


def afterwards(*actions: Any) -> Callable[[Any, LaunchContext], list[Any]]:
    """Return an ``on_exit`` that runs the actions if the process ends well, before the launch."""
    return lambda event, context: [] if event.returncode or context.is_shutdown else [*actions]


@dataclass
class _Watched:
    vital: bool
    last_output: bytes = b""

    @property
    def error(self) -> str:
        lines = reversed(self.last_output.decode(errors="replace").splitlines())
        line = next((line for line in lines if line.startswith("error: ")), "")
        return line.removeprefix("error: ")


class Supervisor:
    """Makes the launch fail if a watched process does. A vital one also ends it at once."""

    def __init__(self, *, exit_with_verdict: bool) -> None:
        self.conclude: Callable[[], int] | None = None
        """Called once every process has ended. It returns the exit status of the verdict."""
        self._status = EXIT_BAD_INPUT
        if exit_with_verdict:
            atexit.register(self._exit)
        self._watched: dict[ExecuteProcess, _Watched] = {}
        self._running: set[ExecuteProcess] = set()
        self._first_failure: dict[bool, str] = {}
        """That of a vital process under True, and that of another under False."""

    def watch(self, process: ExecuteProcess, *, vital: bool) -> ExecuteProcess:
        """Return the process, now watched."""
        self._watched[process] = _Watched(vital)
        return process

    def actions(self) -> list[Any]:
        """Return the actions that must come before any process."""
        handlers = (
            OnProcessStart(on_start=lambda event, _: self._running.add(event.action)),
            OnProcessIO(on_stderr=self._keep_output),
            OnProcessExit(on_exit=self._on_exit),
        )
        return [RegisterEventHandler(handler) for handler in handlers]

    def _keep_output(self, event: Any) -> None:
        if watched := self._watched.get(event.action):
            watched.last_output = (watched.last_output + event.text)[-_KEPT_OUTPUT_BYTES:]

    def _on_exit(self, event: Any, context: LaunchContext) -> list[Any]:
        self._running.discard(event.action)
        watched, actions = self._watched.get(event.action), []
        # While the launch ends, a process that gives no error has merely been stopped.
        if watched and event.returncode and (watched.error or not context.is_shutdown):
            name = event.process_name.rpartition("-")[0]
            cause = watched.error or "see its output above."
            failure = f"{name} ended with status {event.returncode}: {cause}"
            self._first_failure.setdefault(watched.vital, failure)
            if watched.vital and not context.is_shutdown:
                actions.append(shut_down())
        if not self._running and (watched or context.is_shutdown):
            self._end()
        return actions

    def _end(self) -> None:
        conclude, self.conclude = self.conclude, None
        status = conclude() if conclude else self._status
        if self._first_failure:
            # Raised once all is quiet, this is the launch's last line and makes its status 1.
            raise InputError(self._first_failure[max(self._first_failure)])
        self._status = status

    def _exit(self) -> None:
        """Set the process's status, as launch itself knows only 0 and 1."""
        logging.shutdown()
        sys.stdout.flush()
        os._exit(self._status)
