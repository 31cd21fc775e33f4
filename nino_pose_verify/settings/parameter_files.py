"""ROS parameter files: how settings, calibrations and suggested fixes are stored."""

import contextlib
from collections import ChainMap, Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.paths import user_path
from nino_pose_verify.settings.kinds import FILE, Spec, reject_unknown
from nino_pose_verify.settings.sections import Section, all_sections, own_sections
from nino_pose_verify.text import decode_text

MAX_BYTES = 1_000_000
MAX_VALUES = 20_000
MAX_ALIASES = 100
MAX_NESTING = 16


class _TextLoader(yaml.BaseLoader):
    """Keeps scalars as text, so that the body ``010`` and the frame ``no`` stay what they are."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        if twice := [key for key, count in keys.items() if count > 1]:
            raise InputError(f"{twice[0]!r} is set twice. Keep one of them.")
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        unset = node.style is None and node.value in ("", "~", "null")
        return None if unset else super().construct_scalar(node)


def read_parameter_files(
    paths: Sequence[str | Path], known: Mapping[str, Spec], namespace: str = ""
) -> dict[str, Any]:
    """Return the checked settings of the files for one gripper. Later files win."""
    return dict(ChainMap(*reversed(read_layers(paths, known, namespace))))


def read_layers(
    paths: Sequence[str | Path], known: Mapping[str, Spec], namespace: str = ""
) -> list[dict[str, Any]]:
    """Return each file's checked settings for one gripper, whose own win over the shared ones.

    ``namespace`` names the gripper. It is needed if the files have sections for several.
    """
    files = [_read(path, known) for path in paths]
    offered = _namespaces(files)
    if namespace and offered and namespace not in offered:
        raise InputError(
            f"the parameter files have no section for the namespace {namespace!r}"
            f"{did_you_mean(namespace, offered)}. Set namespace to one of {listing(offered)}."
        )
    if not namespace and len(offered) > 1:
        raise InputError(
            f"the parameter files have sections for several grippers: {listing(offered)}. "
            f"Choose one with the setting namespace, as in --namespace {offered[0]}."
        )
    wanted = ("", namespace) if namespace else ("", *offered)
    return [
        {k: v for each in sections if each.namespace in wanted for k, v in each.values.items()}
        for sections in files
    ]


def grippers_in(
    paths: Sequence[str | Path], known: Mapping[str, Spec], namespace: str = ""
) -> list[str]:
    """Return the value of ``namespace`` for each gripper: the given one, unless there are several.

    Without one, files that have sections for several namespaces stand for all of those.
    """
    offered = [] if namespace else _namespaces(_read(path, known) for path in paths)
    return offered if len(offered) > 1 else [namespace]


def _namespaces(files: Iterable[list[Section]]) -> list[str]:
    return list(dict.fromkeys(s.namespace for sections in files for s in sections if s.namespace))


def _read(path: str | Path, known: Mapping[str, Spec]) -> list[Section]:
    def checked(name: str, value: Any) -> Any:
        value = known[name].convert(value)
        return _beside(Path(path), value) if known[name].kind is FILE else value

    try:
        sections = own_sections(load_yaml(Path(path)), known)
        for namespace, _, values in sections:
            known["namespace"].convert(namespace)
            reject_unknown(values, known)
            values.update({name: checked(name, value) for name, value in values.items()})
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return sections


def format_parameter_file(
    values: Mapping[str, Any], comments: Iterable[str] = (), namespace: str = ""
) -> str:
    """Return a file that ROS and ``--config`` both take. ROS has no null and no empty list.

    With a ``namespace`` it is for that gripper alone, and such texts can be joined into one file.
    """
    lines = [f"# {line}".rstrip() for comment in comments for line in comment.splitlines() or [""]]
    lines += [f"/{namespace}/**:" if namespace else "/**:", "  ros__parameters:"]
    lines += [
        f"    {name}: {format_value(value)}"
        for name, value in values.items()
        if value is not None and not (isinstance(value, tuple | list) and not value)
    ]
    return "\n".join(lines) + "\n"


def format_value(value: Any) -> str:
    """Return one value in YAML, text in quotes and every float with a point."""
    if isinstance(value, tuple | list):
        return "[" + ", ".join(map(format_value, value)) + "]"
    if isinstance(value, str):
        return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=1e9).strip()
    plain = float(value) if isinstance(value, float) else value
    return yaml.safe_dump(plain).splitlines()[0]


def located(name: str, value: str, paths: Sequence[str]) -> str:
    """Return where a setting's file is, if ROS has read ``value`` from one of these files."""
    for path in map(Path, reversed(paths)):
        with contextlib.suppress(InputError):
            if any(each.values.get(name) == value for each in all_sections(load_yaml(path))):
                return _beside(path, value)
    return value


def is_parameter_file(document: Any) -> bool:
    """Return whether what `load_yaml` gave holds the parameters of any node."""
    try:
        return any(all_sections(document))
    except InputError:
        return False


def _beside(parameter_file: Path, name: str) -> str:
    """Prefer a file beside the one that names it, so that the two can be handed on together."""
    neighbour = user_path(parameter_file).parent / name
    return str(neighbour) if name and neighbour.is_file() else name


def load_yaml(path: Path) -> Any:
    """Return a small file's YAML, with its scalars as text. The errors do not name the file."""
    try:
        with user_path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read this file ({error.strerror}). Check the path.") from None
    if len(data) > MAX_BYTES:
        raise InputError(
            f"too large for this kind of file, whose limit is {MAX_BYTES} bytes. Check the path."
        )
    text = decode_text(data)
    try:
        _check_limits(yaml.parse(text, _TextLoader))
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"not valid YAML{line}: {error.problem}. Indent with spaces, and write 'name: value'."
        ) from None
    except yaml.YAMLError:
        raise InputError("not readable as text. Save it as UTF-8.") from None


def _check_limits(events: Iterable[yaml.Event]) -> None:
    """Refuse what would take unbounded time or memory to expand."""
    aliases = 0
    open_anchors: list[str | None] = []
    holding_aliases: set[str | None] = set()
    for count, event in enumerate(events):
        if count > MAX_VALUES:
            raise InputError(
                f"more than the limit of {MAX_VALUES} keys and values. Check the path."
            )
        if isinstance(event, yaml.CollectionStartEvent):
            open_anchors.append(event.anchor)
        elif isinstance(event, yaml.CollectionEndEvent):
            open_anchors.pop()
        elif isinstance(event, yaml.AliasEvent):
            aliases += 1
            holding_aliases.update(open_anchors)
            if aliases > MAX_ALIASES or event.anchor in holding_aliases:
                raise InputError(
                    f"more than {MAX_ALIASES} YAML aliases, or aliases within aliases. "
                    "Write the values out."
                )
        if len(open_anchors) > MAX_NESTING:
            raise InputError(f"nested more than {MAX_NESTING} levels deep. Flatten it.")
