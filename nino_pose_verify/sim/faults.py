"""The faults that the simulator can inject, written as ``kind`` or ``kind:option:option``."""

import re
from dataclasses import dataclass, replace
from typing import Any

from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.settings.kinds import EULER_ORDERS, TEXTS, Kind

_OTHER_ORDERS = [o for o in EULER_ORDERS if len(set(o)) == 4 and o not in ("sxyz", "rzyx")]


@dataclass(frozen=True)
class Fault:
    """One fault. docs/reference/simulator.md gives the meaning and unit of each kind's size."""

    kind: str
    size: float = 0.0
    variant: str = ""
    """A word from the kind's list or, for a fault of a joint, that joint. Empty: the middle one."""


#: For each kind, the default size (None if it has none) and the variants, the default first.
KINDS: dict[str, tuple[float | None, tuple[str, ...]]] = {
    "units": (1000.0, ()),
    "axis_map": (None, ("y_up",)),
    "handedness": (None, ("y", "x", "z", "position_x", "position_y", "position_z")),
    "quaternion_order": (None, ("wxyz", "yzwx")),
    "inverted_transform": (None, ("pose", "rotation")),
    "angle_units": (None, ("tf", "joint_states", "table")),
    "euler_order": (None, tuple(dict.fromkeys(["rxyz", *_OTHER_ORDERS]))),
    "clock_offset": (0.12, ()),
    "clock_drift": (0.02, ()),
    "world_offset": (0.03, ()),
    "tool_offset": (0.02, ()),
    "joint_offset": (5.0, ()),
    "joint_sign": (None, ()),
    "backlash": (6.0, ()),
    "base_motion": (0.02, ()),
    "compliance": (0.05, ()),
    "unexplained": (0.05, ()),
}
JOINT_KINDS = ("joint_offset", "joint_sign", "backlash")
_SIZE_RANGES = {"units": (1e-6, 1e6), "clock_drift": (-0.5, 0.5), "backlash": (0.0, 90.0)}


def parse_fault(text: str) -> Fault:
    """Return the fault that text such as ``joint_offset:r_elbow:3`` describes."""
    kind, *options = text.split(":")
    if kind not in KINDS:
        raise InputError(
            f"No fault {kind!r}{did_you_mean(kind, KINDS)}. The kinds: {listing(KINDS, 20)}."
        )
    size, variants = KINDS[kind]
    if kind == "axis_map":
        variants += _turned_axes()
    fault = Fault(kind, size or 0.0, variants[0] if variants else "")
    for option in options:
        if size is not None and re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e-?\d+)?", option):
            low, high = _SIZE_RANGES.get(kind, (-1000, 1000))
            if not low <= float(option) <= high:
                raise InputError(f"The size of {kind} goes from {low:g} to {high:g}.")
            fault = replace(fault, size=float(option))
        elif option in variants or kind in JOINT_KINDS:
            fault = replace(fault, variant=option)
        else:
            segments = f"one of {listing(variants)}" if variants else "a number"
            raise InputError(f"{kind} takes {segments}, not {option!r}.")
    return fault


def _turned_axes() -> tuple[str, ...]:
    # Imported here to keep numpy out of --help.
    from nino_pose_verify.geometry.axes import ALL_AXIS_MAPS

    return tuple(str(C) for C in ALL_AXIS_MAPS[1:] if not C.mirrors)


def _faults(value: Any) -> tuple[str, ...]:
    # A comma separates faults, except between the single letters of an axis map.
    words = re.split(r"\s+|,(?=\s|\w\w)", " ".join(TEXTS.convert(value)))
    texts = tuple(word for word in words if word not in ("", "none"))
    if len({parse_fault(text).kind for text in texts}) < len(texts):
        raise InputError("Give each kind once.")
    return texts


FAULTS = Kind("a list of faults", _faults, "KIND[:OPTION]", "+")
