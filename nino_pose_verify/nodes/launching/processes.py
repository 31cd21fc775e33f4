"""The processes of one launch, with their environment and parameters."""

import atexit
import contextlib
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ament_index_python.packages import PackageNotFoundError, get_package_share_directory
from launch.actions import ExecuteProcess
from launch.logging import get_logger
from launch_ros.actions import Node

from nino_pose_verify.errors import InputError
from nino_pose_verify.nodes.demo.domains import private_domain
from nino_pose_verify.nodes.launching.supervisor import Supervisor, afterwards
from nino_pose_verify.settings.parameter_files import format_parameter_file

PACKAGE = "nino_pose_verify"
#: Launch would kill a process 10 s after Ctrl-C: too soon for the report of a long day.
_PATIENCE_S = "300"


def say(text: str) -> None:
    """Print a line among launch's own."""
    get_logger(PACKAGE).info(text)


def warn(text: str) -> None:
    """Print a warning among launch's own lines."""
    get_logger(PACKAGE).warning(text)


def share_of(package: str) -> Path | None:
    """Return a package's share folder, or None if it is not installed."""
    try:
        return Path(get_package_share_directory(package))
    except (PackageNotFoundError, ValueError):
        return None


def require(package: str, purpose: str) -> None:
    """Raise if a package of ROS is not installed."""
    if share_of(package) is None:
        raise InputError(f"{purpose} needs {package}, which is missing. {how_to_install(package)}")


def how_to_install(package: str) -> str:
    """Return a sentence that names the Debian package."""
    name = f"ros-{os.environ.get('ROS_DISTRO', 'DISTRO')}-{package.replace('_', '-')}"
    return f"Install {name}, or source the workspace that holds it."


def config_file(name: str) -> Path:
    """Return one of this package's files under config/."""
    return Path(get_package_share_directory(PACKAGE)) / "config" / name


class Processes:
    """Makes the actions that start processes. ``private`` keeps them on loopback, by themselves."""

    def __init__(
        self, supervisor: Supervisor, *, private: bool, use_sim_time: bool = False
    ) -> None:
        held = contextlib.ExitStack()
        atexit.register(held.close)
        self.environment = held.enter_context(private_domain()) if private else dict(os.environ)
        self.use_sim_time = use_sim_time
        self.supervisor = supervisor
        self.scratch = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="nino_")))

    def file(self, name: str, text: str) -> Path:
        """Return a file that lasts as long as the launch."""
        file = Path(tempfile.mkdtemp(dir=self.scratch)) / name
        file.write_text(text, "utf-8")
        return file

    def node(
        self, package: str, executable: str, parameters: Mapping[str, Any], **options: Any
    ) -> ExecuteProcess:
        """Return a vital node. A file carries its parameters, so text is never read as YAML."""
        file = self._parameter_file(executable, parameters)
        node = Node(package=package, executable=executable, parameters=[file], **self._and(options))
        return self.supervisor.watch(node, vital=True)

    def command(
        self, name: str, command: Sequence[str], *, vital: bool, **options: Any
    ) -> ExecuteProcess:
        """Return a process. No shell sees its words."""
        process = ExecuteProcess(cmd=command, name=name, **self._and(options))
        return self.supervisor.watch(process, vital=vital)

    def optional(self, package: str, executable: str, **options: Any) -> list[Any]:
        """Return a node that the launch can do without, or warn that it is not installed."""
        if share_of(package) is None:
            warn(f"{package} is missing, so it is not started. {how_to_install(package)}")
            return []
        return [Node(package=package, executable=executable, env=self.environment, **options)]

    def watcher(self) -> ExecuteProcess:
        """Return the process that prints the errors as they come."""
        return self.command("watch", self._module("demo.watch_node", {}), vital=False)

    def gate(
        self, listeners: Sequence[str], then: Sequence[Any], resume: str = ""
    ) -> ExecuteProcess:
        """Return a process that waits for the listeners, as `GateNode` does, before ``then``."""
        command = self._module("launching.gate", {"listeners": listeners, "resume": resume})
        return self.command("wait_for_nodes", command, vital=True, on_exit=afterwards(*then))

    def _module(self, name: str, parameters: Mapping[str, Any]) -> list[str]:
        file = self._parameter_file(name, parameters)
        module = f"{PACKAGE}.nodes.{name}"
        return [sys.executable, "-m", module, "--ros-args", "--params-file", file]

    def _and(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "env": self.environment,
            "output": "both",
            "sigterm_timeout": _PATIENCE_S,
            **options,
        }

    def _parameter_file(self, name: str, parameters: Mapping[str, Any]) -> str:
        values = {**parameters, "use_sim_time": self.use_sim_time}
        return str(self.file(f"{name}.yaml", format_parameter_file(values)))
