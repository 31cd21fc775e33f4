"""An explanation of the errors: a reading, and terms whose sizes are fitted."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nino_pose_verify.diagnosis.misreadings.conventions import InputConvention
from nino_pose_verify.diagnosis.scene import Scene
from nino_pose_verify.estimation.solver import differences
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import Brackets, bracket, interpolate


class Term(NamedTuple):
    """Something with a size. ``joint`` is an index into the arm's chain, if it is about one."""

    name: str
    joint: int = -1


#: A shift and a rotation vector: of the mocap origin in W, and of the marker body in itself.
WORLD, TOOL = Term("world"), Term("tool")
#: The logarithm of a factor on mocap's positions.
SCALE = Term("scale")
#: How late mocap's stamps are at the start, and how much later with each second.
DELAY, DRIFT = Term("delay"), Term("drift")
#: What to add to the feedback of one joint, and of each.
ZERO, ZEROS = "zero", Term("zeros")
#: The whole gap of a joint that waits for its drive to cross it, that falls across it when the
#: drive reverses, or that trails only while it moves.
BACKLASH = ("play", "reversal", "drag")


@dataclass(frozen=True)
class Posture:
    """The robot at each frame's instant, corrected."""

    X_WG: Pose
    known: Bools
    where: Brackets


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """What mocap and the robot would say of a scene, were the reading and the values right."""

    scene: Scene
    convention: InputConvention
    values: Mapping[Term, Floats] = field(default_factory=dict)

    @classmethod
    def as_given(cls, scene: Scene) -> Hypothesis:
        """Return what the settings say, at the time offset that the scene was chosen at."""
        delay = {DELAY: np.array([scene.start_delay_s])} if scene.start_delay_s else {}
        return cls(scene, InputConvention.given(scene), delay)

    def value(self, term: Term) -> float:
        """Return the size of a term that has one number, or 0 if it is no part of this."""
        return float(self.values[term][0]) if term in self.values else 0.0

    def with_values(self, values: Mapping[Term, Floats]) -> Hypothesis:
        """Return the explanation with other terms, keeping what they leave as it is."""
        other = replace(self, values=values)
        other.__dict__["_marker"] = self._marker
        on_robot = {*values, *self.values} - {WORLD, TOOL, SCALE}
        if not on_robot and "posture" in self.__dict__:
            other.__dict__["posture"] = self.posture
        return other

    def with_convention(self, convention: InputConvention) -> Hypothesis:
        """Return the explanation with another reading, keeping what that leaves as it is."""
        other = replace(self, convention=convention)
        if convention.of_robot == self.convention.of_robot:
            other.__dict__["posture"] = self.posture
        return other

    def without(self, cause: Term | str) -> Hypothesis:
        """Return the explanation less a term, or with a field of the reading as it was given."""
        if isinstance(cause, Term):
            return self.with_values({t: v for t, v in self.values.items() if t != cause})
        as_given = {cause: getattr(InputConvention.given(self.scene), cause)}
        return self.with_convention(replace(self.convention, **as_given))

    def with_frames(self, X_WM: Pose | None, X_BG: Pose | None) -> Hypothesis:
        """Return the explanation with the terms that lead to these frames."""
        given, values = self.scene.frames, dict(self.values)
        if X_WM is not None:
            values[WORLD] = as_vector(X_WM @ given.X_WM.inverse())
        if X_BG is not None:
            values[TOOL] = as_vector(given.X_BG @ X_BG.inverse())
        return self.with_values(values)

    def at_neighbours(self) -> list[Hypothesis]:
        """Return the explanation at the frames before the scene's, and at those after."""
        return [replace(self, scene=replace(self.scene, rows=r)) for r in self.scene.neighbours]

    @cached_property
    def causes(self) -> tuple[Term | str, ...]:
        """The mistakes of the reading, then the terms."""
        return (*self.convention.mistakes(InputConvention.given(self.scene)), *sorted(self.values))

    @cached_property
    def X_WM(self) -> Pose:
        """The mocap origin."""
        given = self.scene.frames.X_WM
        return as_pose(self.values[WORLD]) @ given if WORLD in self.values else given

    @cached_property
    def X_GB(self) -> Pose:
        """The marker body on the gripper."""
        given = self.scene.frames.X_BG.inverse()
        return given @ as_pose(self.values[TOOL]) if TOOL in self.values else given

    @cached_property
    def X_MB(self) -> Pose:
        """What mocap measured."""
        X = self._marker
        if SCALE not in self.values:
            return X
        return Pose(X.position_m * np.exp(self.value(SCALE)), X.quaternion_xyzw)

    @cached_property
    def stamps_ns(self) -> Ints:
        """Each frame's instant on the robot's clock."""
        drift_ns = np.round(self.value(DRIFT) * self.scene.elapsed_s * NS_PER_S).astype(np.int64)
        return np.asarray(self.scene.stamps_ns - to_ns(self.value(DELAY)) - drift_ns)

    @cached_property
    def posture(self) -> Posture:
        """The robot at each frame."""
        return self.posture_at(self.stamps_ns)

    def posture_at(self, stamps_ns: Ints) -> Posture:
        """Return the robot at any instants of its own clock."""
        scene, convention = self.scene, self.convention
        where = bracket(scene.robot.stamps_ns, stamps_ns)
        known = where.covered(to_ns(scene.settings.max_tf_gap_s))
        if scene.arm and self.corrects_joints:
            for term in self.values:
                if term.name in BACKLASH:
                    known = known & ~np.isnan(self._side(term)[where.before])
            X_AG = scene.arm.chain.forward(self.joints_at(where))
            return Posture(scene.arm.anchor_at(where) @ X_AG, known, where)
        X_WG = interpolate(scene.robot.poses, where)
        if convention.robot_scale != 1:
            X_WG = Pose(X_WG.position_m * convention.robot_scale, X_WG.quaternion_xyzw)
        return Posture(X_WG, known, where)

    @property
    def corrects_joints(self) -> bool:
        """Whether the gripper's pose comes from the model, and not as it was reported."""
        terms = any(term.name in (ZERO, ZEROS.name, *BACKLASH) for term in self.values)
        return terms or bool(self.convention.reversed_joints) or self.convention.joint_factor != 1

    def joints_at(self, where: Brackets) -> Floats:
        """Return the true joint positions."""
        q = self.scene.arm.joints_at(where, self._gains) if self.scene.arm else np.empty((0, 0))
        for term, value in self.values.items():
            if term == ZEROS:
                q += value
            elif term.name == ZERO:
                q[:, term.joint] += value
            elif term.name in BACKLASH:
                q[:, term.joint] += value / 2 * self.side_of_gap(term, where)
        return q

    def side_of_gap(self, term: Term, where: Brackets) -> Floats:
        """Return where in its gap a joint with backlash lies, from -1 to 1."""
        side = np.nan_to_num(self._side(term))
        return np.asarray(
            side[where.before] + where.fraction * (side[where.after] - side[where.before])
        )

    @cached_property
    def at_marker(self) -> tuple[Pose, Pose]:
        """X_WB as measured, and as reported."""
        return self.X_WM @ self.X_MB, self.posture.X_WG @ self.X_GB

    @cached_property
    def residuals(self) -> Floats:
        """Measured minus reported at the marker, in W, as (kinds, n, 3): metres, then radians."""
        return differences(*self.at_marker, self.scene.frames.position_only)

    @cached_property
    def errors(self) -> Floats:
        """A verification's errors as (kinds, n), taken at the tool centre."""
        frames = replace(self.scene.frames, X_WM=self.X_WM, X_BG=self.X_GB.inverse())
        reported, measured = self.posture.X_WG @ frames.X_GP, frames.measured(self.X_MB)
        errors = np.stack([reported.distance_m(measured), reported.angle_rad(measured)])
        return errors[: self.scene.kinds]

    @cached_property
    def judged_errors(self) -> Floats:
        """The statistic that the verdict goes by, for each kind."""
        counted = self.posture.known & self.scene.judged
        errors = self.errors[:, counted] if counted.any() else self.errors
        statistic = self.scene.settings.judged_statistic
        if statistic == "rmse":
            return np.asarray(np.sqrt(np.mean(errors**2, axis=1)))
        return np.asarray(np.percentile(errors, 100 if statistic == "max" else 95, axis=1))

    def _side(self, term: Term) -> Floats:
        assert self.scene.arm
        gain = float(self._gains[term.joint])
        if term.name == "drag":
            return self.scene.arm.drag(term.joint, gain)
        return self.scene.arm.play(term.joint, gain, self.value(term) * (term.name == "play"))

    @cached_property
    def _marker(self) -> Pose:
        return self.convention.marker(self.scene)

    @cached_property
    def _gains(self) -> Floats:
        assert self.scene.arm
        gains = self.scene.arm.gains(self.convention.joint_factor)
        gains[list(self.convention.reversed_joints)] *= -1
        return gains


def as_pose(vector: Floats) -> Pose:
    """Return the pose of a shift and a rotation vector."""
    return Pose.from_rotation_vector(vector[:3], vector[3:])


def as_vector(X: Pose) -> Floats:
    """Return a pose's shift and rotation vector."""
    return np.append(X.position_m, X.as_rotation_vector_rad())
