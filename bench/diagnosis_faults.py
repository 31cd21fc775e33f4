"""The faults of the diagnosis benchmark. Each changes the truth, and none what the user has set."""

from __future__ import annotations

import itertools
from dataclasses import replace

import numpy as np

from bench.diagnosis_rig import Truth, direction, matrix, waves
from nino_pose_verify.geometry.arrays import Floats

GROSS = (
    "units",
    "axis_map",
    "handedness",
    "quaternion_order",
    "inverted_transform",
    "angle_units",
    "euler_order",
    "joint_sign",
)
SIZED = (
    "clock_offset",
    "clock_drift",
    "world_offset",
    "tool_offset",
    "joint_offset",
    "backlash",
    "base_motion",
)
#: Faults for which there is no finding.
OUTSIDE = ("sag", "link_length", "gear_ratio", "warped_volume", "vibration", "speed_error", "noise")
#: Those of them that have one where the robot's joints are known.
FLAWS = {"sag": "compliance", "link_length": "link_geometry", "gear_ratio": "gear_ratio"}

_SIGNED_MAPS = [
    np.eye(3)[list(order)] * np.array(signs)[:, None]
    for order in itertools.permutations(range(3))
    for signs in itertools.product((1, -1), repeat=3)
]
_TURNS = [C for C in _SIGNED_MAPS[1:] if np.linalg.det(C) > 0]
_Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


def gross(truth: Truth, kind: str, rng: np.random.Generator, **has: bool) -> tuple[Truth, bool]:
    """Return the truth with a gross mistake, and whether settings can correct that."""
    usual = rng.random() < 0.6
    if kind == "units":
        factor = 1000 if usual else rng.choice([100, 39.37, 0.001, 1.25, 0.8])
        return replace(truth, position_factors=truth.position_factors * factor), usual
    if kind == "axis_map":
        C = _Y_UP if rng.random() < 0.5 else _TURNS[rng.integers(len(_TURNS))]
        body = C if usual or has["base"] or not has["orientation"] else np.eye(3)
        return replace(truth, axes=C @ truth.axes, body_axes=body @ truth.body_axes), True
    if kind == "handedness":
        signs = np.roll([-1.0, 1, 1], rng.integers(3))
        if not usual and has["orientation"]:
            return replace(truth, position_factors=truth.position_factors * signs), False
        C = np.diag(signs)
        return replace(truth, axes=C @ truth.axes, body_axes=C @ truth.body_axes), True
    if kind == "quaternion_order":
        return replace(truth, quaternion_order="wxyz" if usual else "yzwx"), usual
    if kind == "inverted_transform":
        return replace(truth, inverted="pose" if usual else "rotation"), True
    if kind == "euler_order":
        return replace(truth, euler_order=rng.choice(["XYZ", "ZXY", "YXZ", "XZY", "YZX"])), True
    if kind == "angle_units":
        if has["table"]:
            return replace(truth, table_in_degrees=True), True
        return replace(truth, feedback_factor=180 / np.pi), not has["tf"]
    signs = np.ones(len(truth.arm.axes))
    signs[rng.integers(len(signs))] = -1
    return replace(truth, joints=lambda t: truth.joints(t) * signs), False


def sized(truth: Truth, kind: str, rng: np.random.Generator, size: float) -> Truth:
    """Return the truth with a fault whose error grows in proportion to ``size``."""
    signed, count = size * rng.choice([-1, 1]), len(truth.arm.axes)
    one_joint = np.eye(count)[rng.integers(count)]
    slip = matrix(size * direction(rng), size * direction(rng) * rng.choice([0, 1, 3]))
    if kind == "clock_offset":
        return replace(truth, late_s=truth.late_s + signed)
    if kind == "clock_drift":
        return replace(truth, drift=signed / 30)
    if kind == "world_offset":
        return replace(truth, X_WM=slip @ truth.X_WM)
    if kind == "tool_offset":
        return replace(truth, X_BG=truth.X_BG @ slip)
    if kind == "joint_offset":
        return replace(truth, joints=lambda t: truth.joints(t) + signed * one_joint)
    if kind == "gear_ratio":
        return replace(truth, joints=lambda t: truth.joints(t) * (1 + signed * one_joint))
    if kind == "backlash":
        return _backlash(truth, one_joint, size, sudden=rng.random() < 0.5)
    if kind == "link_length":
        links_m = truth.arm.links_m.copy()
        link = links_m[rng.integers(1, count)]
        link += signed * link / np.linalg.norm(link)
        return replace(truth, arm=replace(truth.arm, links_m=links_m))
    return _disturbed(truth, kind, rng, size)


def _backlash(truth: Truth, one_joint: Floats, gap: float, sudden: bool) -> Truth:
    times_s = np.arange(-10, 80, 0.01)
    steps, lags = np.diff(truth.joints(times_s) @ one_joint), [0.0]
    for step in steps.tolist():
        lags.append(min(max(lags[-1] - step * (1e3 if sudden else 1), -gap / 2), gap / 2))
    return replace(
        truth, joints=lambda t: truth.joints(t) + np.interp(t, times_s, lags)[:, None] * one_joint
    )


def _disturbed(truth: Truth, kind: str, rng: np.random.Generator, size: float) -> Truth:
    sway, along, turn = waves(rng, 3, 0.02, 0.5), direction(rng), rng.choice([0, 1])
    hz, power, seed = rng.uniform(3, 8), rng.choice([2, 3, 4]), rng.integers(2**31)
    ripple, shoulder_m = rng.normal(size=(3, 3)) * 8, truth.arm.links_m[0]

    def disturb(t: Floats, X: Floats) -> Floats:
        p, no_turn = X[:, :3, 3], np.zeros(3)
        if kind == "base_motion":
            return matrix(size * sway(t) * (1, 1, 0), size * sway(t) * (0, 0, turn)) @ X
        if kind == "sag":
            shift = np.linalg.norm((p - shoulder_m)[:, :2], axis=1)[:, None] ** power * (0, 0, -1)
        elif kind == "warped_volume":
            shift = np.sin(p @ ripple)
        elif kind == "vibration":
            shift = np.sin(2 * np.pi * hz * t)[:, None] * along
        elif kind == "speed_error":
            step = truth.arm.forward(truth.joints(t + 0.01))[:, :3, 3]
            step -= truth.arm.forward(truth.joints(t - 0.01))[:, :3, 3]
            shift = 50 * np.linalg.norm(step, axis=1)[:, None] * along
        else:
            shift = np.random.default_rng(seed).normal(size=p.shape)
        return matrix(size * shift, no_turn) @ X

    return replace(truth, disturbances=[*truth.disturbances, disturb])
