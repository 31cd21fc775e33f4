"""A launch description whose actions are made once its arguments are known and checked."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions

from nino_pose_verify.nodes.launching.arguments import Argument, Given, refuse_unknown
from nino_pose_verify.nodes.launching.supervisor import Supervisor


def describe(
    file: str, arguments: Sequence[Argument], actions: Callable[[Given, Supervisor], list[Any]]
) -> LaunchDescription:
    """Return the description of the launch file ``file``. An InputError ends it."""

    def start(context: LaunchContext) -> list[Any]:
        texts = {each.name: str(context.launch_configurations[each.name]) for each in arguments}
        given = Given(texts, context.argv)
        supervisor = Supervisor(exit_with_verdict=given.switch("exit_with_verdict"))
        refuse_unknown(_passed_names(context, Path(file)), arguments)
        for each in arguments:
            if each.is_switch:
                given.switch(each.name)  # A wrong word is refused before any folder is made.
        return [*supervisor.actions(), *actions(given, supervisor)]

    declarations = [
        DeclareLaunchArgument(each.name, default_value=each.default, description=each.help)
        for each in arguments
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def _passed_names(context: LaunchContext, file: Path) -> Iterator[str]:
    """Yield the arguments that ``ros2 launch``, or an including launch file, passes to the file.

    The context does not tell them from those of the files around it, so find the include.
    """
    top = getattr(context.locals.event, "launch_description", None)
    for include in _includes([top] if top else []):
        if Path(include.launch_description_source.location).absolute() == file.absolute():
            for name, _ in include.launch_arguments:
                yield perform_substitutions(context, normalize_to_list_of_substitutions(name))


def _includes(entities: Sequence[Any]) -> Iterator[IncludeLaunchDescription]:
    for entity in entities:
        if isinstance(entity, IncludeLaunchDescription):
            yield entity
        yield from _includes(entity.describe_sub_entities())
        for _, conditional in entity.describe_conditional_sub_entities():
            yield from _includes(conditional)
