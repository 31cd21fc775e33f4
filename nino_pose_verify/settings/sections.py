"""The sections of a ROS parameter file: those for every gripper, and those for one namespace."""

from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from nino_pose_verify.errors import InputError

#: Parameters that every ROS node has.
ROS_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides")
_WILDCARDS = ("**", "*")
_OWN_NODES = (*_WILDCARDS, "pose_sampler", "pose_verifier")
_NAME_A_GRIPPER = {"gripper_frame", "pose_topic"}


class Section(NamedTuple):
    """One ``ros__parameters`` block."""

    namespace: str
    """Without outer slashes or wildcards. Empty if the block is for every namespace."""
    node: str
    values: dict[str, Any]


def own_sections(document: Any, known: Container[str]) -> list[Section]:
    """Return this package's sections, the shared ones first. Those of other nodes are left out.

    ``/left:`` with the settings directly below it is to ROS a node of that name. It counts as a
    gripper's namespace if it holds only settings, and names a gripper where nothing else does.
    """
    found = list(all_sections(document))
    own = [each for each in found if each.node in _OWN_NODES]
    if not any(_NAME_A_GRIPPER & each.values.keys() for each in own):
        own += [
            Section(f"{each.namespace}/{each.node}".strip("/"), "**", each.values)
            for each in found
            if _NAME_A_GRIPPER & each.values.keys() and all(name in known for name in each.values)
        ]
    if not own:
        raise InputError(
            "no settings found. They go under '/**:' and, indented below it, 'ros__parameters:'."
        )
    return sorted(own, key=lambda each: bool(each.namespace))


def all_sections(document: Any, path: tuple[str, ...] = ()) -> Iterator[Section]:
    """Yield every node's sections, without the parameters that ROS gives to each node."""
    for key, value in document.items() if isinstance(document, dict) else ():
        if key == "ros__parameters" and isinstance(value, dict | None):
            *namespace, node = path or ("",)
            values = {
                name: each
                for name, each in (value or {}).items()
                if name.partition(".")[0] not in ROS_PARAMETERS
            }
            yield Section("/".join(p for p in namespace if p not in _WILDCARDS), node, values)
        elif isinstance(value, dict):
            yield from all_sections(value, (*path, *filter(None, str(key).split("/"))))
        else:
            raise InputError(
                f"{key!r} is not under '/**:' and 'ros__parameters:'. Indent it below those two."
            )
