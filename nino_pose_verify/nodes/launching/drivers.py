"""The lab's own launch files: the robot's driver and the mocap driver."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.nodes.launching.arguments import Argument, Given
from nino_pose_verify.paths import user_path

#: The prefix of each driver's arguments, and what it is called.
ROLES = {"driver": "the robot's driver", "mocap": "the mocap driver"}

ARGUMENTS = tuple(
    argument
    for role, what in ROLES.items()
    for argument in (
        Argument(f"{role}_package", f"The package of {what}."),
        Argument(
            f"{role}_launch",
            f"The launch file of {what} (Python, XML or YAML): its name in the package, or a "
            "path. Unset: it is already running.",
        ),
        Argument(f"{role}_args", "That launch file's arguments, as 'name:=value name:=value'."),
    )
)


@dataclass(frozen=True)
class Driver:
    """A launch file to include."""

    file: Path
    arguments: dict[str, str]


def find_driver(role: str, given: Given, share_of: Callable[[str], Path | None]) -> Driver | None:
    """Return the driver that the arguments name, or None to attach to a running one.

    ``share_of`` gives a package's share folder, or None if it is not installed.
    """
    package, name, words = (given.text(f"{role}_{part}") for part in ("package", "launch", "args"))
    if package:
        share = share_of(package)
        if share is None:
            raise InputError(
                f"{role}_package: no package {package!r}. Source the workspace that holds it."
            )
        return Driver(_in_package(role, share, name), _arguments(role, words))
    if name:
        file = user_path(name).absolute()
        if not file.is_file():
            raise InputError(
                f"{role}_launch: no file {name!r}. Check the path, or set {role}_package."
            )
        return Driver(file, _arguments(role, words))
    if words:
        raise InputError(f"{role}_args has no launch file to go to. Set {role}_launch.")
    return None


def _in_package(role: str, share: Path, name: str) -> Path:
    files = sorted(
        path.relative_to(share)
        for path in share.rglob("*")
        if path.suffix in (".py", ".xml", ".yaml", ".yml", ".launch")
    )
    found = [file for file in files if name == str(file)]
    found = found or [file for file in files if name == file.name]
    if len(found) == 1:
        return share / found[0]
    offered = found or [file for file in files if "launch" in str(file)]
    names = [str(file) if found else file.name for file in offered]
    problem = f"{len(found) or 'no'} files named {name!r}" if name else "no launch file named"
    hint = "" if found else did_you_mean(name, names)
    raise InputError(
        f"{problem} in the package {share.name!r}{hint}. "
        f"Set {role}_launch to one of {listing(names)}."
    )


def _arguments(role: str, text: str) -> dict[str, str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise InputError(f"{role}_args: {str(error).lower()} in {text!r}.") from None
    for word in words:
        if word.find(":=") < 1:
            raise InputError(
                f"{role}_args: {word!r} is not name:=value. Put a value with spaces in quotes."
            )
    return dict(word.split(":=", 1) for word in words)
