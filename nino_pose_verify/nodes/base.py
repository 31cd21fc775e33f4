"""The two kinds of node: a program that ticks, and one that a command holds for a moment."""

import contextlib
import itertools
import sys
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import FILE, reject_unknown, specs
from nino_pose_verify.settings.parameter_files import located
from nino_pose_verify.settings.sections import ROS_PARAMETERS
from nino_pose_verify.sim.settings import SimSettings

#: A batch costs much the same whatever its length, so this sets the processor load.
TICK_S = 0.1


class TickingNode(Node):
    """Works in `tick`, which does not stop with /clock. Raises InputError if it cannot start."""

    def __init__(self, name: str) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.done = False

    def given_values(self, settings_class: type) -> dict[str, Any]:
        """Return the parameters that are settings of the class, refusing unknown ones."""
        given = {
            name: parameter.value
            for name, parameter in self.get_parameters_by_prefix("").items()
            if name.partition(".")[0] not in ROS_PARAMETERS
        }
        known = specs(Settings, SimSettings)
        reject_unknown(given, known)
        # ROS does not say which file a parameter came from.
        files = [path for flag, path in itertools.pairwise(sys.argv) if flag == "--params-file"]
        for name, value in given.items():
            self.undeclare_parameter(name)
            if known[name].kind is FILE and isinstance(value, str):
                given[name] = located(name, value, files)
        given["namespace"] = self.get_namespace()
        own = [name for name in given if name in specs(settings_class)]
        return {name: unless_null(settings_class, name, given[name]) for name in own}

    def declare_settings(self, settings: Any, changeable: Collection[str] = ()) -> None:
        """Show the settings in force as parameters, read-only but for ``changeable``."""
        for name, spec in specs(settings).items():
            descriptor = ParameterDescriptor(
                description=spec.help,
                additional_constraints=spec.kind.description,
                dynamic_typing=True,
                read_only=name not in changeable,
            )
            self.declare_parameter(name, _shown(settings, name), descriptor, ignore_override=True)

    def show_settings(self, settings: Any, names: Collection[str]) -> None:
        """Bring some changeable parameters up to date. ROS would undeclare one that is unset."""
        shown = {name: _shown(settings, name) for name in names}
        self.set_parameters([Parameter(n, value=v) for n, v in shown.items() if v is not None])

    def start_ticking(self, period_s: float = TICK_S) -> None:
        """Call `tick` from now on."""
        self.create_timer(period_s, self.tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def tick(self) -> None:
        """Work on what has arrived."""

    def finish(self) -> int:
        """Do what is left to do before the process ends, and return its exit status."""
        return 0


def unless_null(settings_class: type, name: str, value: Any) -> Any:
    """'ros2 param dump' writes an unset parameter as null, which ROS reads back as that word."""
    spec = specs(settings_class).get(name)
    return None if value == "null" and spec and spec.default in (None, ()) else value


def _shown(settings: Any, name: str) -> Any:
    value = getattr(settings, name)
    return (list(value) or None) if isinstance(value, tuple) else value


@contextlib.contextmanager
def temporary_node(name: str) -> Iterator[Node]:
    """Yield a node in a context of its own, which leaves signals and arguments alone."""
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(name, context=context, start_parameter_services=False)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield node
    finally:
        executor.shutdown()
        node.destroy_node()
        context.try_shutdown()


def spin_until(node: Node, done: Callable[[], bool | None], timeout_s: float) -> bool:
    """Spin a temporary node, asking ``done`` after each turn. Return whether it said yes."""
    deadline_s = time.monotonic() + timeout_s
    while not (finished := done()) and time.monotonic() < deadline_s:
        node.executor.spin_once(timeout_sec=0.05)
    return bool(finished)
