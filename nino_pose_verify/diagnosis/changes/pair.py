"""Two runs as one set of observations, if they can be compared."""

from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.data.change_results import Run, RunRows
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.results import ArmTrack
from nino_pose_verify.diagnosis.changes.effects import places, reach_m
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.block import Paired
from nino_pose_verify.geometry.arrays import Bools, Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.calibration import FRAME_SETTINGS

#: Each run needs this many rows, and the later one as many near the poses of the first.
FEWEST_ROWS = 5
#: A robot's error changes little over this distance, however small the motion.
_LEAST_REACH_M = 0.03
#: What a ruler is read to. The last digit may flip while the robot stays as it is.
_STEPS_M = (0.001, 0.0005)
_SAME_SETUP = ("reference_frame", "gripper_frame", "tool_in_gripper")
_MODEL = ("robot_model", "robot_corrections", "judged_pose")


@dataclass(frozen=True)
class RunPair:
    """The rows of the first run, and then those of the later one."""

    observations: Paired
    later: Bools
    near: Bools
    """The rows that are within the other run's reach."""
    names: tuple[str, ...]
    velocity: Floats
    reach_m: float
    step_m: float
    """What the measured positions are rounded to, or 0."""
    same_frames: bool
    """No new calibration can have taken up a change: the frames are the same, or surveyed."""
    same_delay: bool
    on_tf: bool
    """The joints are known from tf alone, so each has the name of the link that it moves."""
    notes: tuple[str, ...]


def pair_of(first: Run, later: Run) -> RunPair:
    """Join two runs. Raises `CannotFitError`, with the reason, if they cannot be compared."""
    _refuse_other_tests(first, later)
    a, b = first.rows, later.rows
    reported, measured = (
        Pose.concatenate([getattr(a, n), getattr(b, n)]) for n in ("reported", "measured")
    )
    own, others = places(a.reported), places(b.reported)
    reach = max(min(reach_m(own), reach_m(others)), _LEAST_REACH_M)
    close = norm(others[:, None] - own) < reach
    if close.any(axis=1).sum() < max(FEWEST_ROWS, len(others) / 10):
        raise CannotFitError(remark("other_poses"))
    X_GP = a.frames.X_GP
    X_WG = reported @ X_GP.inverse()
    at_point = Frames(Pose(), X_GP.inverse(), X_GP, 0, a.frames.position_only)
    observations = Paired.of(measured, X_WG, at_point)
    if (q := _joints(a, b)) is not None:
        assert a.arm
        arm = Arm(a.arm.chain, q, X_WG @ a.arm.chain.forward(q).inverse())
        observations = replace(observations, arm=arm)
    frames = [name for name in FRAME_SETTINGS if _differ(first, later, name)]
    sources = {run.settings.get(f"{name}_source") for name in frames for run in (first, later)}
    same_frames, notes = sources <= {"surveyed"}, []
    if differing := [name for name in _MODEL if _differ(first, later, name)] + frames * same_frames:
        notes.append(remark("settings_differ", names=differing))
    velocity = np.concatenate([a.velocity, b.velocity], axis=1)
    same_delay = a.frames.offset_ns == b.frames.offset_ns
    if velocity.any() and not same_delay:
        notes.append(remark("own_time_offsets"))
    return RunPair(
        observations,
        later=np.arange(len(reported)) >= len(own),
        near=np.append(close.any(axis=0), close.any(axis=1)),
        names=a.names + b.names,
        velocity=velocity,
        reach_m=reach,
        step_m=min(_step_m(a), _step_m(b)),
        same_frames=same_frames,
        same_delay=same_delay,
        on_tf=a.arm is not None and a.arm.source == "tf",
        notes=tuple(notes),
    )


def under_calibration_of(first: Run, later: Run) -> Run:
    """Return the later run as it would be with the first one's frames."""
    rows, new, old = later.rows, first.rows.frames, later.rows.frames
    X_MB = old.marker(rows.measured)
    rows = replace(
        rows,
        reported=rows.reported @ old.X_GP.inverse() @ new.X_GP,
        measured=new.X_WM @ X_MB @ new.X_BG @ new.X_GP,
        frames=replace(new, offset_ns=old.offset_ns),
    )
    calibration = {name: first.settings.get(name) for name in FRAME_SETTINGS}
    return replace(later, rows=rows, settings=later.settings | calibration)


def _step_m(rows: RunRows) -> float:
    read_m = (rows.frames.X_WM.inverse() @ rows.measured).position_m
    return next((s for s in _STEPS_M if np.allclose(read_m, np.round(read_m / s) * s)), 0.0)


def _differ(first: Run, later: Run, name: str) -> bool:
    """An earlier release may lack a setting. Of a file, only the name counts."""
    default = getattr(Settings(), name)
    a, b = (run.settings.get(name) or default for run in (first, later))
    if isinstance(default, str):
        return a.rpartition("/")[2] != b.rpartition("/")[2] if name in _MODEL else bool(a != b)
    return not np.allclose(a, b, rtol=0, atol=1e-7)


def _refuse_other_tests(first: Run, later: Run) -> None:
    for run in (first, later):
        if run.nothing_measured:
            raise CannotFitError(remark("run_unmeasured", run=run.name))
        if (count := len(run.rows.reported)) < FEWEST_ROWS:
            raise CannotFitError(
                remark("run_too_short", run=run.name, count=count, needed=FEWEST_ROWS)
            )
    for name in _SAME_SETUP:
        if _differ(first, later, name):
            a, b = (run.settings.get(name) for run in (first, later))
            raise CannotFitError(remark("other_setup", name=name, before=a, after=b))
    if first.rows.frames.position_only != later.rows.frames.position_only:
        raise CannotFitError(remark("other_points"))


def _joints(a: RunRows, b: RunRows) -> Floats | None:
    """Return the joints of both runs in the first one's chain, if they are of one arm."""
    if not (a.arm and b.arm) or (a.arm.source, a.arm.chain.joint_names) != (
        b.arm.source,
        b.arm.chain.joint_names,
    ):
        return None
    q = b.arm.joints if a.arm.source == "model" else _counted_alike(a.arm, b.arm)
    return np.vstack([a.arm.joints, q])


def _counted_alike(first: ArmTrack, later: ArmTrack) -> Floats:
    """A chain from tf counts each joint from its run's first pose, and in either direction."""
    q = later.joints.copy()
    for i, (own, other) in enumerate(zip(first.chain.joints, later.chain.joints, strict=True)):
        start = own.origin.inverse() @ other.origin
        turned = start.rotate_vectors(other.axis) @ own.axis
        offset = start.as_rotation_vector_rad() if own.angular else start.position_m
        q[:, i] = np.sign(turned) * q[:, i] + offset @ own.axis
    return q
