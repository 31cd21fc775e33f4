"""What the simulated robot's joints are told to do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.errors import InputError, did_you_mean
from nino_pose_verify.formats.trajectories import read_trajectory
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.inverse import Arm
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.kinematics.plan import SHORT_FORM, plan_procedure
from nino_pose_verify.kinematics.trajectory import mid_range, swing
from nino_pose_verify.sim.randomness import Waves, generator
from nino_pose_verify.sim.settings import SimSettings

_DEFAULT_DURATION_S = 20.0


@dataclass(frozen=True)
class Motion:
    """The positions of some joints at any times, counted in seconds from the run's start."""

    joint_names: tuple[str, ...]
    at: Callable[[Floats], Floats]
    duration_s: float = _DEFAULT_DURATION_S


def arm_motion(model: RobotModel, settings: SimSettings) -> Motion:
    """Return the motion that the settings ask for."""
    if settings.trajectory:
        trajectory = read_trajectory(settings.trajectory)
        _joints(model, trajectory.joint_names)
        return Motion(trajectory.joint_names, trajectory.at, trajectory.duration_s)
    chain = model.chain(model.root, settings.true_gripper_link)
    names = tuple(dict.fromkeys(settings.moving_joints or chain.joint_names))
    joints = _joints(model, names)
    if not joints:
        raise InputError(f"no joint moves {chain.source!r}. Choose another true_gripper_link.")
    if settings.motion == "procedure":
        trajectory = plan_procedure(Arm(chain, names), SHORT_FORM).trajectory
        return Motion(trajectory.joint_names, trajectory.at, trajectory.duration_s)
    centre = mid_range(joints)
    amplitude = swing(joints, centre)
    amplitude[{"varied": len(joints), "single_axis": 1, "rest": 0}[settings.motion] :] = 0
    waves = Waves(generator(settings.seed, "arm"), len(joints), 0.07, 0.4)
    return Motion(names, lambda t: centre + amplitude * waves.at(t))


def head_motion(seed: int) -> Motion:
    """Return the stand-in's looking about."""
    waves = Waves(generator(seed, "head"), 2, 0.03, 0.2)
    return Motion(("head_yaw", "head_pitch"), lambda t: (-0.3, 0.2) + 0.4 * waves.at(t))


class Play:
    """A joint with backlash: it stays put until its drive has crossed the gap."""

    _RATE_HZ = 200

    def __init__(self, drive: Callable[[Floats], Floats], gap: float) -> None:
        self._drive, self._half_gap = drive, gap / 2
        self._lag = np.zeros(1)

    def lag(self, times_s: Floats) -> Floats:
        """Return the joint's position minus its drive's."""
        ticks = times_s * self._RATE_HZ
        known, needed = len(self._lag), int(ticks.max(initial=0)) + 2
        if needed > known:
            lags = [float(self._lag[-1])]
            for step in np.diff(self._drive(np.arange(known - 1, needed) / self._RATE_HZ)).tolist():
                lags.append(min(max(lags[-1] - step, -self._half_gap), self._half_gap))
            self._lag = np.concatenate([self._lag, lags[1:]])
        return np.asarray(np.interp(ticks, np.arange(len(self._lag)), self._lag))


def _joints(model: RobotModel, names: Sequence[str]) -> list[Joint]:
    known = {joint.name: joint for joint in model.independent_joints}
    for name in names:
        if name not in known:
            raise InputError(
                f"the simulated robot has no joint {name!r} to move{did_you_mean(name, known)}. "
                "For another robot, set true_model and true_gripper_link."
            )
    return [known[name] for name in names]
