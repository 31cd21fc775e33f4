"""The settings that correct a cause."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from nino_pose_verify.calibration.time_offset import LONGEST_DELAY_S
from nino_pose_verify.data.calibration_results import as_setting
from nino_pose_verify.diagnosis.hypothesis import DELAY, TOOL, WORLD, Hypothesis, Term
from nino_pose_verify.diagnosis.misreadings.conventions import Axes

_DECIMALS = (5, 7)


def fix(hypothesis: Hypothesis, causes: Iterable[Term | str]) -> dict[str, Any]:
    """Return the settings that correct those of the causes that settings can correct."""
    settings: dict[str, Any] = {}
    for cause in causes:
        settings |= _of_term(hypothesis, cause) if isinstance(cause, Term) else {}
        settings |= _of_mistake(hypothesis, cause) if isinstance(cause, str) else {}
    if "mocap_in_reference" in settings or "gripper_in_body" in settings:
        settings["calibration_source"] = "suggested"
    made_for = hypothesis.scene.settings.made_for
    if made_for.keys() & settings.keys():
        settings["calibrated_for"] = tuple(f"{k}={settings.get(k, v)}" for k, v in made_for.items())
    return settings


def _of_mistake(hypothesis: Hypothesis, name: str) -> dict[str, Any]:
    convention, scene = hypothesis.convention, hypothesis.scene
    if name == "axes":
        axes = {"mocap_axes": str(convention.axes.after(scene.settings.mocap_axes))}
        return axes | (_of_term(hypothesis, TOOL) if convention.axes.world_only else {})
    if name in ("units", "inverted", "quaternion_order"):
        value = getattr(convention, name)
        return {} if value == "yzwx" else {f"mocap_{name}": value}
    if name in ("angle_units", "euler_order"):
        return {name: getattr(convention, name)}
    if name == "robot_scale" and scene.reported_by == "table":
        return {"pose_units": "mm"}
    if name == "joint_factor" and scene.reported_by == "joints":
        return {"joint_units": "deg" if convention.joint_factor < 1 else "rad"}
    return {}


def _of_term(hypothesis: Hypothesis, term: Term) -> dict[str, Any]:
    settings, axes = hypothesis.scene.settings, hypothesis.convention.axes
    if term == WORLD:
        return {"mocap_in_reference": as_setting(hypothesis.X_WM, *_DECIMALS)}
    if term == TOOL:
        turn = axes.turn if axes.world_only else Axes().turn
        return {"gripper_in_body": as_setting(turn @ hypothesis.X_GB.inverse(), *_DECIMALS)}
    if term != DELAY:
        return {}
    late_s = hypothesis.value(DELAY)
    if settings.mocap_clock_offset_s or abs(settings.mocap_delay_s + late_s) > LONGEST_DELAY_S:
        return {"mocap_clock_offset_s": round(settings.mocap_clock_offset_s + late_s, 5) + 0.0}
    return {"mocap_delay_s": round(settings.mocap_delay_s + late_s, 4) + 0.0}
