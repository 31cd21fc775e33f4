"""Seeded recordings with known faults, and the settings that their lab would have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bench import diagnosis_faults as faults
from bench import diagnosis_rig as rig
from bench.diagnosis_rig import Truth, matrix, values
from nino_pose_verify.data.recording import (
    POSTURE_SPACING_NS,
    EulerAngles,
    JointStream,
    PoseStream,
    Recording,
    Topic,
)
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.settings import Settings

TOLERANCE_M, TOLERANCE_DEG = 0.005, 2.0

_NEED_MODEL = {"joint_offset", "joint_sign", "backlash"}
_NEED_ORIENTATION = {"quaternion_order", "inverted_transform", "euler_order"}
_NEED_TIME = {"clock_offset", "clock_drift", "base_motion", "backlash", "vibration", "speed_error"}
_START_NS = 1_650_000_000 * 10**9


@dataclass(frozen=True)
class Setup:
    """What the lab records."""

    model: bool
    tf: bool
    orientation: bool
    table: bool
    """Whether mocap comes as Euler angles."""
    base: bool
    postures: int
    """The rows of a posture table, or 0."""
    holds: bool
    duration_s: float
    noise_m: float
    outliers: bool
    imperfect: bool
    """Whether the robot and the calibration are a little off, well within tolerance."""
    calibration: str
    """``identity`` and right, ``given``, or ``none`` where one is needed."""

    @classmethod
    def random(cls, rng: np.random.Generator, kinds: Sequence[str]) -> Setup:
        """Return a set-up in which the faults can occur and can be seen."""
        wanted, draw = set(kinds), iter(rng.random(12).tolist()).__next__
        table = "euler_order" in wanted or ("angle_units" in wanted and draw() < 0.5)
        table &= "quaternion_order" not in wanted or "euler_order" in wanted
        needs_model = bool(wanted & _NEED_MODEL) or ("angle_units" in wanted and not table)
        still = draw() < 0.15 and not wanted & _NEED_TIME
        model = needs_model or still or draw() < 0.5
        needs_frames = wanted - set(faults.GROSS) or "axis_map" in wanted or not wanted
        return cls(
            model=model,
            tf=not still and (not model or draw() < 0.7),
            orientation=table or bool(wanted & _NEED_ORIENTATION) or draw() > 0.15,
            table=table,
            base=draw() < 0.15 and "base_motion" not in wanted,
            postures=int(rng.integers(20, 80)) * still,
            holds=draw() < 0.3,
            duration_s=float(rng.uniform(8, 60)),
            noise_m=float(rng.choice([0, 1e-4, 3e-4, 5e-4, 1e-3])),
            outliers=draw() < 0.2 and not still,
            imperfect=draw() < 0.3,
            calibration=str(
                rng.choice(["identity", "given", "given", "none"][: 4 - bool(needs_frames)])
            ),
        )


class Case:
    """One recording. Each sized fault gives errors of 2 to 20 tolerances by itself."""

    def __init__(self, seed: int, kinds: Sequence[str], **setup: Any) -> None:
        self.kinds = tuple(kinds)
        self._rng = rng = np.random.default_rng([seed, *" ".join(kinds).encode()])
        self.setup = replace(Setup.random(rng, kinds), **setup)
        self.arm = rig.Arm.random(rng)
        count, period_s = len(self.arm.axes), 2.0 if self.setup.postures else rng.uniform(1.5, 3)
        holds = self.setup.holds or self.setup.postures
        self._motion = (
            rig.motion_with_holds(rng, count, period_s) if holds else rig.smooth_motion(rng, count)
        )
        X_WM, X_BG = rig.any_pose(rng, 0.4 if self.setup.base else 3.0), rig.any_pose(rng, 0.12)
        if self.setup.calibration == "identity":
            X_WM = X_BG = np.eye(4)
        self._healthy = truth = Truth(self.arm, self._motion, X_WM, X_BG)
        if self.setup.imperfect:
            for kind in ("link_length", "sag", "world_offset", "tool_offset"):
                truth = self._sized(truth, kind, 0.1)
        self.correctable = not set(kinds) - {
            *faults.GROSS,
            "clock_offset",
            "world_offset",
            "tool_offset",
        }
        """Whether settings can make the run pass."""
        for kind in sorted(kinds, key=lambda kind: kind in faults.GROSS):
            if kind in faults.GROSS:
                truth, correctable = faults.gross(truth, kind, rng, **vars(self.setup))
                self.correctable &= correctable
            else:
                truth = self._sized(truth, kind, float(np.exp(rng.uniform(np.log(2), np.log(20)))))
        if "clock_offset" in kinds and rng.random() < 0.25:
            self._clock_ns = int(rng.choice([-_START_NS, rng.uniform(-3e9, 3e9), 37e9]))
        else:
            self._clock_ns = 0
        self.truth = truth
        self._robot = self._robot_side()
        self._bodies = self._mocap_side()

    @property
    def values(self) -> dict[str, Any]:
        """The lab's settings."""
        given: dict[str, Any] = {
            "reference_frame": rig.REFERENCE,
            "gripper_frame": rig.GRIPPER,
            "mocap_topic": "" if self.setup.postures else "/bodies",
            "mocap_body": "markers",
            "mocap_base_body": "pedestal" * self.setup.base,
            "position_tolerance_m": TOLERANCE_M,
            "orientation_tolerance_deg": TOLERANCE_DEG if self.setup.orientation else None,
        }
        if self.setup.calibration == "given":
            given["mocap_in_reference"] = values(self._healthy.X_WM).tolist()
            given["gripper_in_body"] = values(self._healthy.X_BG).tolist()
            given["calibrated_for"] = ["mocap_axes=x,y,z", "mocap_inverted=none"]
        return given

    def load(self, settings: Settings | None = None) -> Pipeline:
        """Return the recording as it is read under some settings, or else the lab's."""
        settings = settings or Settings.from_values(self.values)
        streams = [self._as_read(name, *rest, settings) for name, *rest in self._bodies]
        model = self.arm.model() if self.setup.model else None
        return Pipeline.of([replace(self._robot, streams=streams, model=model)], settings)

    def _sized(self, truth: Truth, kind: str, tolerances: float) -> Truth:
        """Return the truth with a fault whose 95th percentile is so many tolerances."""
        seed, size = self._rng.integers(2**31), 0.01
        # No joint is off by more than 20 degrees, however little it moves the gripper.
        times_s = self._stamps_ns(240 / self.setup.duration_s) / 1e9
        for _ in range(3):
            faulty = faults.sized(self._healthy, kind, np.random.default_rng(seed), size)
            X_WG, X_MB = self._healthy.gripper(times_s), _marker(faulty, times_s)
            measured, X_BG = self._healthy.X_WM @ X_MB, self._healthy.X_BG
            if self.setup.orientation:
                error = np.linalg.inv(X_WG) @ measured @ X_BG
                angles_deg = np.degrees(Rotation.from_matrix(error[:, :3, :3]).magnitude())
            else:
                error, angles_deg = measured - X_WG @ np.linalg.inv(X_BG), np.zeros(1)
            found = max(
                np.percentile(np.linalg.norm(error[:, :3, 3], axis=1), 95) / TOLERANCE_M,
                np.percentile(angles_deg, 95) / TOLERANCE_DEG,
            )
            size = min(size * tolerances / max(found, 1e-6), 0.35)
        return faults.sized(truth, kind, np.random.default_rng(seed), size)

    def _stamps_ns(self, rate_hz: float, phase: float = 0.0) -> Ints:
        if self.setup.postures:
            return np.arange(self.setup.postures) * POSTURE_SPACING_NS
        return (np.arange(phase, self.setup.duration_s * rate_hz) / rate_hz * 1e9).astype(np.int64)

    def _robot_side(self) -> Recording:
        stamps_ns = self._stamps_ns(self._rng.choice([25, 50, 100]))
        q = self._motion(stamps_ns / 1e9) * self.truth.feedback_factor
        if self.setup.postures:
            return Recording("case", "postures", joints=JointStream(stamps_ns, self.arm.names, q))
        stamps_ns, X = stamps_ns + _START_NS, values(self.arm.forward(q))
        edge = Transforms(rig.REFERENCE, rig.GRIPPER, stamps_ns, X[:, :3], X[:, 3:])
        joints = JointStream(stamps_ns, self.arm.names, q)
        topics = {"/bodies": Topic("mocap4r2_msgs/msg/RigidBodies", 1)}
        return Recording("case", "bag", [edge] * self.setup.tf, joints=joints, topics=topics)

    def _mocap_side(self) -> list[tuple[str, Ints, Floats]]:
        setup, rng = self.setup, self._rng
        stamps_ns = self._stamps_ns(rng.choice([60, 100, 120, 240]), rng.random())
        bodies = {"markers": _marker(self.truth, stamps_ns / 1e9)}
        if setup.base:
            X_LM = matrix(rig.direction(rng) * 2, np.outer(stamps_ns / 1e11 + 1, (0.1, 0.2, 1)))
            bodies = {"markers": X_LM @ bodies["markers"], "pedestal": X_LM}
        stamps_ns = stamps_ns + (0 if setup.postures else _START_NS + self._clock_ns)
        written = []
        for name, X in bodies.items():
            shift, turn = rng.normal(size=(2, len(X), 3)) * setup.noise_m / (1 + setup.base)
            wild = (rng.random((len(X), 1)) < 0.01) & setup.outliers & (name == "markers")
            shift += wild * rng.normal(size=shift.shape) * 0.1
            turn = turn * (1 if setup.base else 3) + wild * rng.normal(size=turn.shape) * 0.5
            noisy = matrix(shift, np.zeros(3)) @ X @ matrix(np.zeros(3), turn)
            written.append((name, stamps_ns, self.truth.written(noisy)))
        return written

    def _as_read(self, name: str, stamps_ns: Ints, X: Floats, settings: Settings) -> PoseStream:
        truth, rotation, euler = self.truth, Rotation.from_matrix(X[:, :3, :3]), None
        if self.setup.table:
            angles = rotation.as_euler(truth.euler_order, degrees=truth.table_in_degrees)
            angles = angles[:, [truth.euler_order.lower().index(axis) for axis in "xyz"]]
            order, units = settings.euler_order or "sxyz", settings.angle_units or "rad"
            euler = EulerAngles(angles, units, order, by_axis=True)
            in_turn = angles[:, ["xyz".index(axis) for axis in order[1:]]]
            sequence = order[1:] if order[0] == "s" else order[1:].upper()
            rotation = Rotation.from_euler(sequence, in_turn, degrees=units == "deg")
        q = rotation.as_quat()[:, ["xyzw".index(letter) for letter in truth.quaternion_order]]
        point = name == "markers" and not self.setup.orientation
        topic = "" if self.setup.postures else "/bodies"
        return PoseStream(stamps_ns, X[:, :3, 3], None if point else q, topic, name, euler=euler)


def _marker(truth: Truth, stamps_s: Floats) -> Floats:
    return np.linalg.inv(truth.X_WM) @ truth.gripper(stamps_s) @ np.linalg.inv(truth.X_BG)
