"""The trust benchmark's robots, identified and diagnosed with surveyed frames."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from bench.trust_arm import Arm, Floats, forward, matrix
from bench.trust_motion import motor_angles
from bench.trust_robots import Robot, Truth, make_robot, simulate
from bench.trust_trials import LIMITS
from nino_pose_verify import Settings, identify, verify

_FRAMES = ("mocap_in_reference", "gripper_in_body")
_PERIOD_S, _DURATION_S, _STRIDE = 0.02, 120.0, 10
#: A flaw is a main one if it alone makes this share of the error that the largest one makes alone.
MAIN_SHARE = 0.5


@dataclass(frozen=True)
class Trial:
    """One robot. Errors are the true p95 in metres, on a motion that nothing has seen."""

    given_m: float
    urdf_m: float
    best_m: float
    """Under the origins that are fitted to the truth of that very motion: a bound for any URDF."""
    verdict: str
    first_cause: str
    sizes_m: dict[str, float]
    """The error that each kind of flaw makes alone, on the verified motion."""

    @property
    def main_causes(self) -> set[str]:
        """The kinds of finding that count as right."""
        largest_m = max(self.sizes_m.values())
        return {kind for kind, size_m in self.sizes_m.items() if size_m >= MAIN_SHARE * largest_m}


def surveyed(robot: Robot) -> Settings:
    """Return the settings of a lab that knows its frames and its delay."""
    known = {name: getattr(robot.truth, name) for name in (*_FRAMES, "mocap_delay_s")}
    return Settings(**robot.settings("model"), **LIMITS, **known)


def run_robot(seed: int, cache: str | None = None) -> Trial | None:
    """Return the seed's trial, or None if the robot is within the limit."""
    truth, arm, recorded = simulate(seed)
    if truth.verification.position_p95_m <= LIMITS["position_tolerance_m"]:
        return None
    with tempfile.TemporaryDirectory() as scratch:
        robot, out = make_robot(seed, cache or scratch), Path(scratch) / "out"
        result = verify(robot.bag("verification"), surveyed(robot))
        identify(robot.bag("calibration"), surveyed(robot), keep=_FRAMES, out=out)
        origins = urdf_origins(out / "robot.urdf")
    q = new_motion(truth, arm)
    true = forward(arm.origins, arm.design.axes, arm.link_angles(q, _PERIOD_S))[-1, ::_STRIDE]
    q = arm.feedback(q[::_STRIDE])
    given_m, urdf_m, best_m = (
        _p95_apart_m(true, forward(each, arm.design.axes, q)[-1])
        for each in (arm.design.origins, origins, best_origins(arm, q, true))
    )
    cause = result.findings[0].kind if result.findings else ""
    signals = recorded["verification"]
    period_s = float(np.diff(signals.robot_stamps_s).mean())
    return Trial(
        given_m, urdf_m, best_m, result.verdict, cause, sizes_m(arm, signals.feedback_rad, period_s)
    )


def new_motion(truth: Truth, arm: Arm) -> Floats:
    """Return motor angles that go to other postures than either recording's."""
    rng, time_s = np.random.default_rng([truth.seed, 1]), np.arange(0, _DURATION_S, _PERIOD_S)
    return motor_angles(rng, time_s, arm.design.home_rad, truth.breadth_rad, pauses=True)


def best_origins(arm: Arm, q: Floats, true: Floats) -> Floats:
    """Return the origins that come nearest to the true positions, by two steps of least squares."""
    origins, nudge = arm.design.origins, 1e-6

    def moved(change: Floats) -> Floats:
        shifts_m, turns_rad = change.reshape(2, -1, 3)
        return origins @ matrix(shifts_m, Rotation.from_rotvec(turns_rad))

    def residuals(change: Floats) -> Floats:
        return (forward(moved(change), arm.design.axes, q)[-1] - true)[:, :3, 3].ravel()

    for _ in range(2):
        r = residuals(np.zeros(6 * len(origins)))
        J = np.column_stack([residuals(each) - r for each in nudge * np.eye(6 * len(origins))])
        origins = moved(-np.linalg.lstsq(J / nudge, r, rcond=1e-3)[0])
    return origins


def sizes_m(arm: Arm, q: Floats, period_s: float) -> dict[str, float]:
    """Return the p95 error that each kind of flaw makes alone."""
    design, none = arm.design, np.zeros_like(arm.zeros_rad)
    perfect = {"zeros_rad": none, "gaps_rad": none, "compliance_rad_per_nm": none}
    perfect["origins"] = design.origins
    kinds = ("joint_offset", "backlash", "compliance", "link_geometry")
    sizes, said = {}, forward(design.origins, design.axes, q)[-1]
    for kind, flaw in zip(kinds, perfect, strict=True):
        one = replace(arm, **{name: value for name, value in perfect.items() if name != flaw})
        true = forward(one.origins, design.axes, one.link_angles(q, period_s))[-1]
        sizes[kind] = _p95_apart_m(true, said)
    return sizes


def urdf_origins(path: Path) -> Floats:
    """Return the joints' origins as matrices, in the order of the file."""
    origins = [each.attrib for each in ElementTree.parse(path).iterfind("joint/origin")]
    xyz, rpy = (np.array([o[name].split() for o in origins], float) for name in ("xyz", "rpy"))
    return matrix(xyz, Rotation.from_euler("xyz", rpy))


def _p95_apart_m(a: Floats, b: Floats) -> float:
    return float(np.percentile(np.linalg.norm(a[:, :3, 3] - b[:, :3, 3], axis=1), 95))
