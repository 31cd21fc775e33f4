"""Include a driver's launch file as if it had been started by itself."""

from typing import Any

from launch.actions import IncludeLaunchDescription, OpaqueFunction
from launch.launch_context import LaunchContext
from launch.launch_description_sources import (
    AnyLaunchDescriptionSource,
    get_launch_description_from_any_launch_file,
)

from nino_pose_verify.errors import InputError, did_you_mean
from nino_pose_verify.nodes.launching.arguments import LAUNCH_OPTIONS
from nino_pose_verify.nodes.launching.drivers import Driver
from nino_pose_verify.nodes.launching.processes import warn

#: What launch_ros keeps among the arguments, and applies to every later node.
_NODE_DEFAULTS = ("global_params", "ros_namespace", "ros_remaps")


def include(driver: Driver) -> list[Any]:
    """Return actions that start the driver, hiding our arguments and the other driver's from it.

    A scoped group would also take the driver's own arguments away from its timers and event
    handlers, which read them later.
    """
    _check(driver)
    hidden: dict[str, Any] = {}

    def hide(context: LaunchContext) -> None:
        values = context.launch_configurations
        for name in set(values) - set(LAUNCH_OPTIONS):
            hidden[name] = values.pop(name)

    def restore(context: LaunchContext) -> None:
        values = context.launch_configurations
        for name in _NODE_DEFAULTS:
            values.pop(name, None)
        values.update({**hidden, **values})

    source = AnyLaunchDescriptionSource(str(driver.file))
    return [
        OpaqueFunction(function=hide),
        IncludeLaunchDescription(source, launch_arguments=driver.arguments.items()),
        OpaqueFunction(function=restore),
    ]


def _check(driver: Driver) -> None:
    try:
        description = get_launch_description_from_any_launch_file(str(driver.file))
    except Exception as error:  # A Python launch file may raise anything.
        cause = " ".join(str(error.__cause__ or error).split())
        raise InputError(f"cannot load the launch file {driver.file}: {cause}") from None
    declared = [argument.name for argument in description.get_launch_arguments()]
    for name in driver.arguments:
        if name not in declared:
            warn(f"{driver.file.name} declares no argument {name!r}{did_you_mean(name, declared)}.")
