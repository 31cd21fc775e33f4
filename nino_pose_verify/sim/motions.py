"""What the simulated robot's joints are told to do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.errors import InputError, did_you_mean
from nino_pose_verify.formats.plans import read_trajectory
from nino_pose_verify.geometry.arrays import Bools, Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.plan import SHORT_FORM, plan_procedure
from nino_pose_verify.kinematics.planning.trajectory import mid_range, swing
from nino_pose_verify.sim.camera import Camera
from nino_pose_verify.sim.randomness import Waves, generator
from nino_pose_verify.sim.settings import SimSettings

_DEFAULT_DURATION_S = 20.0
#: Before a camera: so many postures, the best seen of the second number, and their times.
_POSTURES, _CANDIDATES, _MOVE_S, _REST_S = 24, 4000, 0.6, 1.6


@dataclass(frozen=True)
class Motion:
    """The positions of some joints at any times, counted in seconds from the run's start."""

    joint_names: tuple[str, ...]
    at: Callable[[Floats], Floats]
    duration_s: float = _DEFAULT_DURATION_S
    camera: Camera | None = None
    """Any that it is made for, in the frame of the model's root."""


def arm_motion(model: RobotModel, settings: SimSettings) -> Motion:
    """Return the motion that the settings ask for."""
    if settings.measured_by == "mocap":
        return _free_motion(model, settings)
    free = _free_motion(
        model, settings if settings.trajectory else replace(settings, motion="varied")
    )
    chain, names = model.chain(model.root, settings.true_gripper_link), free.joint_names
    joints, X_GB = _joints(model, names), Pose.from_values(settings.true_gripper_in_body).inverse()

    def drawn(seed: int) -> tuple[Floats, Pose]:
        centre, rng = mid_range(joints), generator(seed, "postures")
        q = centre + swing(joints, centre) * rng.uniform(-1, 1, (_CANDIDATES, len(joints)))
        columns = dict(zip(names, q.T, strict=True))
        whole = [
            columns.get(j.name, np.full(len(q), np.clip(0, j.lower, j.upper))) for j in chain.joints
        ]
        return q, chain.forward(np.transpose(whole)) @ X_GB

    camera, (q, X_RB) = Camera.facing(drawn(0)[1]), drawn(settings.seed)
    if settings.trajectory:
        return replace(free, camera=camera)
    q = q[np.argsort(~camera.sees_well(X_RB), kind="stable")[:_POSTURES]]

    def at(times_s: Floats) -> Floats:
        number, within_s = np.divmod(np.maximum(times_s, 0), _REST_S + _MOVE_S)
        start, end = (q[(number.astype(int) + step) % len(q)] for step in (0, 1))
        share = (1 - np.cos(np.pi * np.maximum(within_s - _REST_S, 0) / _MOVE_S)) / 2
        return np.asarray(start + share[:, None] * (end - start))

    return Motion(names, at, _POSTURES * (_REST_S + _MOVE_S), camera)


def _free_motion(model: RobotModel, settings: SimSettings) -> Motion:
    if settings.trajectory:
        trajectory = read_trajectory(settings.trajectory)
        _joints(model, trajectory.joint_names)
        return Motion(trajectory.joint_names, trajectory.at, trajectory.duration_s)
    chain = model.chain(model.root, settings.true_gripper_link)
    every = (
        name for link in settings.grippers for name in model.chain(model.root, link).joint_names
    )
    names = tuple(dict.fromkeys(settings.moving_joints or every))
    joints = _joints(model, names)
    if not joints:
        raise InputError(f"no joint moves {chain.source!r}. Choose another true_gripper_link.")
    if settings.motion == "procedure":
        trajectory = plan_procedure(PlannedArm(chain, names), SHORT_FORM).trajectory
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


def size_unit(angular: Bools) -> Floats:
    """Return a degree in radians for each joint that turns, else a millimetre in metres."""
    return np.where(angular, np.pi / 180, 1e-3)


class Backlash:
    """Joints with backlash: each stays put until its drive has crossed the gap.

    ``drive`` gives positions (n,) for one gap, or (n, k) for k gaps. ``held`` takes those
    positions, and returns the side that a load holds each joint to: 1, -1, or 0 for neither.
    """

    _RATE_HZ = 200

    def __init__(
        self,
        drive: Callable[[Floats], Floats],
        gap: float | Floats,
        held: Callable[[Floats], Floats] = np.zeros_like,
    ) -> None:
        self._drive, self._held, self._shape = drive, held, np.shape(gap)
        self._half_gaps = np.ravel(gap) / 2
        self._lags = (held(drive(np.zeros(1))) * self._half_gaps).reshape(-1, 1)

    def lag(self, times_s: Floats) -> Floats:
        """Return each joint's position minus its drive's."""
        ticks = times_s * self._RATE_HZ
        self._extend(int(ticks.max(initial=0)) + 2)
        known = np.arange(self._lags.shape[1])
        lags = np.array([np.interp(ticks, known, lag) for lag in self._lags])
        return lags.T.reshape(len(ticks), *self._shape)

    def _extend(self, needed: int) -> None:
        known = self._lags.shape[1]
        if needed <= known:
            return
        q = self._drive(np.arange(known - 1, needed) / self._RATE_HZ)
        sides = self._held(q[1:])
        # A load puts a joint where an endless step of its drive the other way would.
        steps = np.where(sides == 0, np.diff(q, axis=0), np.copysign(np.inf, -sides))
        more = np.empty((len(self._half_gaps), needed - known))
        for joint, own_steps in enumerate(steps.reshape(more.T.shape).T.tolist()):
            half_gap, lags = float(self._half_gaps[joint]), [float(self._lags[joint, -1])]
            for step in own_steps:
                lags.append(min(max(lags[-1] - step, -half_gap), half_gap))
            more[joint] = lags[1:]
        self._lags = np.hstack([self._lags, more])


def _joints(model: RobotModel, names: Sequence[str]) -> list[Joint]:
    known = {joint.name: joint for joint in model.independent_joints}
    for name in names:
        if name not in known:
            raise InputError(
                f"the simulated robot has no joint {name!r} to move{did_you_mean(name, known)}. "
                "For another robot, set true_model and true_gripper_link."
            )
    return [known[name] for name in names]
