"""Run the nodes as child processes, in a DDS domain of their own. This module needs no ROS."""

from __future__ import annotations

import contextlib
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import move_into
from nino_pose_verify.live.run_folder import LATEST
from nino_pose_verify.nodes.demo.domains import private_domain
from nino_pose_verify.paths import shortest
from nino_pose_verify.settings.parameter_files import format_parameter_file

_LONGEST_STOP_S = 60


class _Children:
    """Each child's stderr, and its stdout unless it is shown, go to files in ``scratch``."""

    def __init__(self, scratch: Path, environment: Mapping[str, str]) -> None:
        self._scratch, self._environment = scratch, environment
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, *arguments: str, shown: bool = False) -> None:
        with self._path(name, "out").open("wb") as out, self._path(name, "err").open("wb") as err:
            self._running[name] = subprocess.Popen(
                [sys.executable, "-m", f"nino_pose_verify.nodes.{name}", "--ros-args", *arguments],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=None if shown else out,
                stderr=err,
            )

    def wait_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            for name, child in self._running.items():
                if child.poll():
                    self._refuse(name)
            time.sleep(0.05)

    def has_ended(self, name: str) -> bool:
        return self._running[name].poll() == 0

    def stop(self, name: str) -> str:
        """Have a child finish, show any errors that it logged, and return what it printed."""
        self._running[name].terminate()
        if self._running[name].wait():
            self._refuse(name)
        for line in self._path(name, "err").read_text(errors="replace").splitlines():
            if re.search("ERROR|FATAL|Traceback", line):
                print(line, file=sys.stderr)
        return self._path(name, "out").read_text(errors="replace")

    def end_all(self) -> None:
        for child in self._running.values():
            child.terminate()
        try:
            for child in self._running.values():
                child.wait(_LONGEST_STOP_S)
        finally:
            for child in self._running.values():
                child.kill()
                child.wait()

    def _refuse(self, name: str) -> None:
        lines = self._path(name, "err").read_text(errors="replace").strip().splitlines()
        said = lines[-1].removeprefix("error: ") if lines else "It gave no reason."
        raise InputError(f"{name} ended with status {self._running[name].returncode}: {said}")

    def _path(self, name: str, stream: str) -> Path:
        return self._scratch / f"{name}.{stream}"


def run_nodes(parameters: Mapping[str, Any], folder: Path) -> str:
    """Run to the simulator's end, leave the files in ``folder``, and return the summary."""
    sys.stdout.flush()
    with contextlib.ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP):  # These end the demo as Ctrl-C does.
            handler = signal.signal(number, signal.default_int_handler)
            stack.callback(signal.signal, number, handler)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        output = stack.enter_context(_gathered_into(folder))
        environment = {**stack.enter_context(private_domain()), "ROS_LOG_DIR": str(scratch)}
        file = scratch / "parameters.yaml"
        file.write_text(format_parameter_file({**parameters, "output_dir": str(output)}), "utf-8")
        children = _Children(scratch, environment)
        stack.callback(children.end_all)
        children.start("demo.watch_node", shown=True)
        for name in ("pose_sampler", "pose_verifier"):
            children.start(name, "--params-file", str(file))
        children.wait_until(lambda: len(list(output.glob("pose_*"))) == 2)
        children.start("nino_sim", "--params-file", str(file))
        children.wait_until(lambda: children.has_ended("nino_sim"))
        for name in ("demo.watch_node", "nino_sim", "pose_sampler"):
            children.stop(name)
        written_in = shortest(next(filter(Path.exists, (output / LATEST, *output.glob("*verif*")))))
        return children.stop("pose_verifier").replace(str(written_in), str(folder)).rstrip()


@contextlib.contextmanager
def _gathered_into(folder: Path) -> Iterator[Path]:
    """Yield an ``output_dir``, whose runs' files are afterwards moved into ``folder``."""
    with tempfile.TemporaryDirectory(dir=folder, prefix="running_") as name:
        try:
            yield Path(name).absolute()
        finally:
            move_into(folder, Path(name).glob("pose_*/*"))
