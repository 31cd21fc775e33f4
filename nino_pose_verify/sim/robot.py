"""The simulated robot: what it reports, and where it truly is."""

import functools
from pathlib import Path

import numpy as np

from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.formats.models.reader import load_model, load_urdf_text
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.limbs import Limbs
from nino_pose_verify.kinematics.planning.trajectory import limits
from nino_pose_verify.settings.kinds import changed_values
from nino_pose_verify.sim.faults import JOINT_KINDS
from nino_pose_verify.sim.flaws import FlawedArm, draw_flaws
from nino_pose_verify.sim.motions import Backlash, arm_motion, head_motion, size_unit
from nino_pose_verify.sim.randomness import Waves, generator
from nino_pose_verify.sim.settings import SimSettings

STAND_IN_URDF = Path(__file__).with_name("stand_in.urdf")
TWO_ARMS_URDF = Path(__file__).with_name("two_arms.urdf")

#: The pose of odom in world. They differ, so that a mix-up shows.
X_WO = Pose.from_euler((0.1, -0.05, 0), (0, 0, 0.05), "sxyz")
_BASE_HEIGHT_M = 0.33

#: A parent frame, a child frame, and the child's poses in the parent.
Edge = tuple[str, str, Pose]
#: The length of the waves that no finding describes.
_WAVE_M = 0.2


class Robot:
    """A model that follows a motion. R is its root link. Times are seconds from the start."""

    def __init__(self, settings: SimSettings) -> None:
        self._settings, self._faults = settings, settings.faults
        path = settings.true_model or (
            TWO_ARMS_URDF if settings.second_gripper_link else STAND_IN_URDF
        )
        description = load_urdf_text(path)
        if description is None:
            raise InputError(f"true_model must be a URDF or xacro file, and {path} is not XML.")
        self.description, self.model = description, load_model(path)
        self._limbs = Limbs([self.model.chain(self.model.root, each) for each in settings.grippers])
        self._chain = self._limbs.chains[0]
        # A model with a world of its own is bolted to it.
        self._stands_free = not {"world", "odom"} & set(self.model.links)
        self.world_frame = "world" if self._stands_free else self.model.root

        joints = self.model.independent_joints
        self.joint_names = tuple(joint.name for joint in joints)
        self._angular = np.array([joint.angular for joint in joints])
        self._rest = np.clip(0.0, *limits(joints))
        self.motion = arm_motion(self.model, settings)
        looks_about = path == STAND_IN_URDF and settings.motion != "rest"
        self._motions = [head_motion(settings.seed)] * looks_about + [self.motion]
        self._sway = Waves(generator(settings.seed, "sway"), 2, 0.2, 0.7)
        stands_still = self.motion.camera and "sway_m" not in changed_values(settings)
        self._sway_m = 0.0 if stands_still else settings.sway_m
        self._drift = Waves(generator(settings.seed, "base_motion"), 3, 0.03, 0.2)
        self._faulty = {k: self._faulty_column(k) for k in JOINT_KINDS if k in self._faults}
        if "backlash" in self._faults:
            column = self._faulty["backlash"]
            self._play = Backlash(lambda t: self._commanded(t)[:, column], self._size("backlash"))
        self._step_deg = settings.feedback_step_deg
        self.flaws, self._flawed_arm = None, None
        if settings.flaw_scale:
            self.flaws = draw_flaws(self._limbs, settings.robot_seed, settings.flaw_scale)
            self._flawed_arm = FlawedArm(self.model, self._limbs, self.flaws, self._faulty_arm)
            self._step_deg = self._step_deg or self.flaws.feedback_step_deg

    def feedback(self, times_s: Floats) -> tuple[Floats, list[Edge]]:
        """Return the joint states and the moving transforms that the robot publishes."""
        published, q = self._readings(times_s)
        edges = [("odom", self.model.root, self._X_OR(times_s))] if self._stands_free else []
        for joint in self.model.joints.values():
            if joint.moves:
                drive = self.model.drive(joint.name)
                own = drive.multiplier * q[:, self.joint_names.index(drive.joint)] + drive.offset
                edges.append((joint.parent, joint.child, joint.transform(own)))
        return published, edges

    def static_edges(self) -> list[Edge]:
        """Return the transforms that never change."""
        fixed = [joint for joint in self.model.joints.values() if joint.kind == "fixed"]
        edges = [(joint.parent, joint.child, joint.transform()) for joint in fixed]
        return [("world", "odom", X_WO)] * self._stands_free + edges

    def reported(self, times_s: Floats) -> tuple[Pose, Pose]:
        """Return X_WR and X_WG as tf gives them."""
        X_WR = self._reported_X_WR(times_s)
        return X_WR, X_WR @ self._X_RG(self._readings(times_s)[1])

    def truth(self, times_s: Floats, limb: int = 0) -> tuple[Pose, Pose]:
        """Return the true X_WR and X_WG."""
        X_WR = self._reported_X_WR(times_s)
        if self.flaws:
            X_WR = X_WR @ self.flaws.lean
        if fault := self._faults.get("base_motion"):
            X_WR = X_WR @ _leaning(fault.size * self._drift.at(times_s))
        if self._flawed_arm:
            X_RG = self._flawed_arm.gripper(times_s, limb)
        else:
            X_RG = self._limbs.chains[limb].forward(
                self._faulty_arm(times_s)[:, self._limbs.columns[limb]]
            )
        if fault := self._faults.get("unexplained"):
            waves = np.sin(2 * np.pi * X_RG.position_m[:, [1, 2, 0]] / _WAVE_M)
            X_RG = Pose(fault.size * waves / np.sqrt(3)) @ X_RG
        if fault := self._faults.get("compliance"):
            reach = norm(X_RG.position_m[:, :2]) / self._longest_reach_m
            X_RG = Pose(np.outer(fault.size * reach**4, (0, 0, -1))) @ X_RG
        return X_WR, Pose(self._settings.position_bias_m) @ X_WR @ X_RG

    @functools.cached_property
    def _longest_reach_m(self) -> float:
        X_RG = self._X_RG(self._commanded(np.linspace(0, self.motion.duration_s, 500)))
        return max(float(norm(X_RG.position_m[:, :2]).max()), 1e-3)

    def _X_RG(self, q: Floats) -> Pose:
        return self._chain.forward(q[:, self._columns(self._chain.joint_names)])

    def _commanded(self, times_s: Floats) -> Floats:
        q = np.tile(self._rest, (len(times_s), 1))
        for motion in self._motions:
            q[:, self._columns(motion.joint_names)] = motion.at(times_s)
        return q

    def _readings(self, times_s: Floats) -> tuple[Floats, Floats]:
        """Return the joint states, and the joint positions that tf is made from."""
        q = self._commanded(times_s)
        if step := np.radians(self._step_deg):
            q = np.where(self._angular, np.round(q / step) * step, q)
        if (fault := self._faults.get("angle_units")) and fault.variant != "table":
            published = np.where(self._angular, np.degrees(q), q)
            return published, published if fault.variant == "tf" else q
        return q, q

    def _faulty_arm(self, times_s: Floats) -> Floats:
        """Return the positions of the limbs' joints, with their faults but without flaws."""
        q = self._commanded(times_s)
        if "backlash" in self._faults:
            q[:, self._faulty["backlash"]] += self._play.lag(times_s)
        if "joint_sign" in self._faults:
            q[:, self._faulty["joint_sign"]] *= -1
        if "joint_offset" in self._faults:
            q[:, self._faulty["joint_offset"]] += self._size("joint_offset")
        return q[:, self._columns(self._limbs.joint_names)]

    def _reported_X_WR(self, times_s: Floats) -> Pose:
        if self._stands_free:
            return X_WO @ self._X_OR(times_s)
        return Pose(np.zeros((len(times_s), 3)))

    def _X_OR(self, times_s: Floats) -> Pose:
        sway_m = self._sway_m * np.pad(self._sway.at(times_s), [(0, 0), (0, 1)])
        return Pose((0, 0, _BASE_HEIGHT_M)) @ _leaning(sway_m)

    def _columns(self, names: tuple[str, ...]) -> list[int]:
        return [self.joint_names.index(name) for name in names]

    def _faulty_column(self, kind: str) -> int:
        names = [name for name in self._chain.joint_names if name in self.motion.joint_names]
        names = names or list(self.motion.joint_names)
        name = self._faults[kind].variant or names[(len(names) - 1) // 2]
        if name not in self._limbs.joint_names:
            raise InputError(
                f"{kind} needs a joint that moves the gripper, not {name!r}"
                f"{did_you_mean(name, names)}. Choose from {listing(self._limbs.joint_names)}."
            )
        return self.joint_names.index(name)

    def _size(self, kind: str) -> float:
        """Return a joint fault's size, given in degrees or millimetres, in radians or metres."""
        return self._faults[kind].size * float(size_unit(self._angular)[self._faulty[kind]])


def _leaning(shift_m: Floats) -> Pose:
    """Return the motion of a base that gets to ``shift_m`` by leaning about its ankles."""
    return Pose.from_rotation_vector(shift_m, np.cross((0, 0, 1 / _BASE_HEIGHT_M), shift_m))
