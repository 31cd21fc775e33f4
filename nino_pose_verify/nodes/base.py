"""What the nodes share: settings as ROS parameters, and a timer that does not stop with /clock."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import reject_unknown, specs
from nino_pose_verify.settings.parameter_files import ROS_PARAMETERS
from nino_pose_verify.sim.settings import SimSettings

#: A batch costs much the same whatever its length, so this sets the processor load.
TICK_S = 0.1


class TickingNode(Node):
    """A node that does its work in `tick`. It raises InputError if it cannot start."""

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
        reject_unknown(given, {**specs(Settings), **specs(SimSettings)})
        for name in given:
            self.undeclare_parameter(name)
        return {name: value for name, value in given.items() if name in specs(settings_class)}

    def declare_settings(self, settings: Any, changeable: Collection[str] = ()) -> None:
        """Show the settings in force as parameters, read-only but for ``changeable``."""
        for name, spec in specs(settings).items():
            value = getattr(settings, name)
            descriptor = ParameterDescriptor(
                description=spec.help,
                additional_constraints=spec.kind.description,
                dynamic_typing=True,
                read_only=name not in changeable,
            )
            shown = (list(value) or None) if isinstance(value, tuple) else value
            self.declare_parameter(name, shown, descriptor, ignore_override=True)

    def start_ticking(self, period_s: float = TICK_S) -> None:
        """Call `tick` from now on."""
        self.create_timer(period_s, self.tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def tick(self) -> None:
        """Work on what has arrived."""

    def finish(self) -> int:
        """Do what is left to do before the process ends, and return its exit status."""
        return 0
