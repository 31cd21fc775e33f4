"""The kinds of value that a setting can hold, and how what users type becomes one."""

import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from nino_pose_verify.errors import InputError, did_you_mean

EULER_ORDERS = tuple(
    f"{axes}{a}{b}{c}" for axes in "sr" for a, b, c in itertools.product("xyz", repeat=3)
    if a != b != c
)  # fmt: skip
NAMED_AXES = {"y_up": "x,-z,y", "unity": "z,-x,y"}
UNITS_PER_METRE = {"mm": 1000, "cm": 100, "m": 1}


@dataclass(frozen=True)
class Kind:
    """``convert`` takes a value from YAML, ROS or a flag, and raises ValueError on a bad one."""

    description: str
    convert: Callable[[Any], Any]
    metavar: str | tuple[str, ...]
    count: int | str | None = None
    """How many values follow the flag, as argparse's ``nargs``."""


@dataclass(frozen=True)
class Spec:
    """One setting: a ROS parameter, a YAML key and a flag."""

    name: str
    default: Any
    kind: Kind
    group: str
    help: str

    @property
    def flag(self) -> str:
        """The name on the command line."""
        return "--" + self.name.replace("_", "-")

    def convert(self, value: Any) -> Any:
        """Return ``value`` in its one checked form. None stands for the default."""
        if value is None or (self.default is None and isinstance(value, str) and not value):
            return self.default
        try:
            return self.kind.convert(value)
        except (ValueError, TypeError, OverflowError) as error:
            hint = f" {error}" if isinstance(error, InputError) else ""
            raise InputError(
                f"{self.name} must be {self.kind.description}, not {value!r:.80}.{hint}"
            ) from None


def setting(default: Any, kind: Kind, group: str, help: str) -> Any:
    """Declare a field of a frozen dataclass of settings."""
    return dataclasses.field(default=default, metadata={"kind": kind, "group": group, "help": help})


def specs(*settings_classes: Any) -> Mapping[str, Spec]:
    """Return the settings that the classes declare, by name."""
    return _specs(*(each if isinstance(each, type) else type(each) for each in settings_classes))


@functools.cache
def _specs(*classes: Any) -> Mapping[str, Spec]:
    fields = (field for each in classes for field in dataclasses.fields(each))
    return {field.name: Spec(field.name, field.default, **field.metadata) for field in fields}


def changed_values(settings: Any) -> dict[str, Any]:
    """Return the settings that are not at their default."""
    values = vars(settings)
    return {
        name: values[name] for name, spec in specs(settings).items() if values[name] != spec.default
    }


def convert_fields(settings: Any) -> None:
    """Check and convert every field of newly made settings."""
    for name, spec in specs(settings).items():
        if (value := getattr(settings, name)) is not spec.default:
            object.__setattr__(settings, name, spec.convert(value))


def reject_unknown(names: Iterable[str], known: Mapping[str, Spec]) -> None:
    """Raise for a name that is no setting, naming the nearest one."""
    for name in names:
        if name not in known:
            hint = did_you_mean(str(name), known)
            raise InputError(
                f"unknown setting {name!r}{hint}. docs/reference/settings.md lists them all."
            )


def normalised_axes(text: Any) -> str:
    """Return an axis map in the form ``x,-z,y``."""
    typed = ",".join(map(str, text)) if isinstance(text, list | tuple) else str(text)
    typed = re.sub(r"[\s+\[\]]", "", typed.lower())
    typed = NAMED_AXES.get(typed, typed)
    if not re.fullmatch(r"-?[xyz],-?[xyz],-?[xyz]", typed) or not set("xyz") <= set(typed):
        raise InputError("Name each of x, y and z once, as in 'x,-z,y'.")
    return typed


def _text(value: Any) -> str:
    if isinstance(value, bool):
        raise InputError("YAML reads words such as on, no and y as true or false: add quotes.")
    if not isinstance(value, str | int | PurePath):
        raise InputError("Put it in quotes.")
    return str(value)


def _float(value: Any) -> float:
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d+,\d+\s*", value):
        raise InputError("Write decimals with a point.")
    if isinstance(value, bool) or not math.isfinite(float(value)):
        raise ValueError(value)
    return float(value)


def _floats(value: Any) -> tuple[float, ...]:
    if isinstance(value, str):
        value = re.findall(r"[^\s,\[\]]+", value)
    return tuple(_float(item) for item in value)


def _pose(value: Any) -> tuple[float, ...]:
    values = _floats(value.as_values() if hasattr(value, "as_values") else value)
    if len(values) != 7 or max(map(abs, values)) > 1e7:
        raise ValueError(value)
    length = math.hypot(*values[3:])
    if abs(length - 1) > 0.02:
        raise InputError(f"Its quaternion has length {length:.3g}; no rotation is 0, 0, 0, 1.")
    return values


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list | tuple) else [value]))


def assignments(sign: str, example: str) -> Kind:
    """A list of a name, the ``sign`` and a value. One text may hold several, as a shell's line."""

    def convert(value: Any) -> tuple[str, ...]:
        items = []
        for text in _texts(value):
            words = text.split()
            items += words if all(sign in word for word in words) else [text]
        if not all(all(item.partition(sign)[:2]) for item in items):
            raise ValueError(value)
        return tuple(items)

    return Kind(f"a list such as {example}", convert, f"NAME{sign}VALUE", "+")


def _switch(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "false", "1", "0"):
        raise ValueError(value)
    return word in ("true", "1")


def _namespace(value: Any) -> str:
    name = _text(value).strip().strip("/")
    if not re.fullmatch(r"([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", name, re.ASCII):
        raise InputError("Use letters, digits, _ and /, and start no part of it with a digit.")
    return name


def number(low: float, high: float, *, above: bool = False) -> Kind:
    """A number from ``low`` (or, with ``above``, just above it) to ``high``."""

    def convert(value: Any) -> float:
        result = _float(value)
        if not low <= result <= high or (above and result == low):
            raise ValueError(value)
        return result

    span = f"above {low:g}, up to {high:g}" if above else f"from {low:g} to {high:g}"
    return Kind(f"a number {span}", convert, "NUMBER")


def metres(high: float, *, above: bool = False) -> Kind:
    """A `number` of metres from 0. What looks like another unit is refused with the right value."""
    plain = number(0, high, above=above)

    def convert(value: Any) -> Any:
        try:
            return plain.convert(value)
        except InputError:
            raise
        except ValueError:
            raise InputError(in_metres(value, high)) from None

    return Kind(plain.description, convert, "METRES")


def in_metres(typed: object, high: float = math.inf) -> str:
    """Say how to write a length that has a unit, or else is taken to be in millimetres."""
    length, unit = 5.0, "mm"
    pattern = rf"(\d*[.,]?\d+)\s*({'|'.join(UNITS_PER_METRE)})?"
    if found := re.fullmatch(pattern, str(typed).strip().lower()):
        meant = float(found[1].replace(",", ".")), found[2] or unit
        if 0 < meant[0] / UNITS_PER_METRE[meant[1]] <= high:
            length, unit = meant
    return (
        f"Give it in metres, with no unit: for {length:g} {unit}, "
        f"write {length / UNITS_PER_METRE[unit]:g}."
    )


def numbers(count: int, *, or_none: bool = True) -> Kind:
    """So many numbers, or else an empty list if ``or_none``."""

    def convert(value: Any) -> tuple[float, ...]:
        values = _floats(value)
        fits = len(values) == count or (or_none and not values)
        if not fits or max(map(abs, values), default=0) > 1e7:
            raise ValueError(value)
        return values

    return Kind(f"a list of {count} numbers", convert, "NUMBER", "+")


def some_of(*options: str) -> Kind:
    """Any of some words, or ``all``, parted by commas or spaces."""

    def convert(value: Any) -> tuple[str, ...]:
        words = tuple(re.findall(r"[^\s,\[\]'\"]+", " ".join(_texts(value)).lower()))
        for word in words:
            if word not in (*options, "all"):
                hint = did_you_mean(word, options)
                raise InputError(f"There is no {word!r}{hint}. Choose from {', '.join(options)}.")
        return words

    return Kind("a list of names, or all", convert, "NAME", "+")


def integer(low: int, high: int) -> Kind:
    """A whole number from ``low`` to ``high``."""

    def convert(value: Any) -> int:
        result = _float(value)
        if not (result.is_integer() and low <= result <= high):
            raise ValueError(value)
        return int(result)

    return Kind(f"a whole number from {low} to {high}", convert, "N")


def choice(*options: str, description: str = "") -> Kind:
    """One of a few words, in any letter case."""

    def convert(value: Any) -> str:
        word = _text(value).strip().lower()
        if word not in options:
            raise ValueError(value)
        return word

    metavar = "NAME" if len(options) > 6 else "{" + ",".join(options) + "}"
    return Kind(description or "one of " + ", ".join(options), convert, metavar)


TEXT = Kind("text", _text, "TEXT")
TEXTS = Kind("a list of texts", _texts, "TEXT", "+")
NUMBERS = Kind("a list of numbers", _floats, "NUMBER", "+")
PATH = Kind("a path", _text, "PATH")
FILE = Kind("a file", _text, "FILE")
FRAME = Kind("a tf frame", lambda value: _text(value).strip().removeprefix("/"), "FRAME")
TOPIC = Kind("a topic", lambda value: _text(value).strip(), "TOPIC")
NAMESPACE = Kind("a ROS namespace", _namespace, "NAME")
SWITCH = Kind("true or false", _switch, "{true,false}")
POSE = Kind("a pose [x, y, z, qx, qy, qz, qw]", _pose, ("X", "Y", "Z", "QX", "QY", "QZ", "QW"), 7)
AXES = Kind("an axis map, y_up or unity", normalised_axes, "AXES")
