"""Recordings of motions that the simulator does not make, built with scipy's rotations."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from nino_pose_verify import Pose, Settings
from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.pipeline.segment import Segment

EPOCH_S = 1_700_000_000
R_WM, P_WM = Rotation.from_euler("xyz", [100, -30, 160], degrees=True), np.array([2.0, -1.0, 0.5])
R_BG, P_BG = Rotation.from_euler("x", 90, degrees=True), np.array([0.03, -0.05, 0.08])
X_WM, X_BG = Pose(P_WM, R_WM.as_quat()), Pose(P_BG, R_BG.as_quat())
TRUE_FRAMES = Settings(
    mocap_in_reference=X_WM.as_values().tolist(), gripper_in_body=X_BG.as_values().tolist()
)


def waves(seed=0, size=(1, 1, 1, 1, 1, 1), period_s=None):
    """Return a motion: for any times, the position and the rotation vector side by side."""
    rng = np.random.default_rng(seed)
    hz = rng.uniform(0.05, 0.45, (6, 4)) if period_s is None else np.array([1, 1, 2, 2]) / period_s
    phase, scale = rng.uniform(0, 7, (6, 4)), np.repeat([0.04, 0.2], 3) * size
    return lambda t: scale * np.sin(2 * np.pi * hz * t[:, None, None] + phase).sum(axis=2)


def between(motion, start_s, end_s):
    """Return the motion with a rest before and after."""
    return lambda t: motion(np.clip(t, start_s, end_s))


def segment_of(motion, robot_s=(0, 30), mocap_s=None, offset_s=0.0, **options):
    """Return a robot at 100 Hz in Unix time, and mocap at 120 Hz with stamps that much later."""
    robot_t, mocap_t = np.arange(*robot_s, 0.01), np.arange(*(mocap_s or robot_s), 1 / 120) + 0.003
    return _segment(motion(robot_t), robot_t, motion(mocap_t), mocap_t, offset_s, **options)


def postures_of(values, **options):
    """Return a posture table with a row for each position and rotation vector."""
    t = 2.0 * np.arange(len(values))
    return replace(_segment(values, t, values, t, 0, **options), is_posture_table=True)


def with_mocap(segment, **changes):
    return replace(segment, mocap=replace(segment.mocap, **changes))


def frame_errors(settings, name):
    """Return how far a fitted frame is from the true one, in millimetres and degrees."""
    truth = {"mocap_in_reference": X_WM, "gripper_in_body": X_BG}[name]
    X = Pose.from_values(getattr(settings, name))
    return 1000 * X.distance_m(truth), np.degrees(X.angle_rad(truth))


def _segment(
    reported,
    robot_t,
    true,
    mocap_t,
    offset_s,
    *,
    noise=(0.0002, 0.1),
    robot_noise=(0, 0),
    error=lambda values: 0,
    position_only=False,
    seed=0,
):
    """Noises are in metres and degrees. ``error`` is what the robot adds to its true values."""
    rng = np.random.default_rng(seed)

    def noisy(p, R, sizes):
        turn = Rotation.from_rotvec(rng.normal(0, np.radians(sizes[1]), p.shape))
        return p + rng.normal(0, sizes[0], p.shape), (R * turn).as_quat()

    R_WB = Rotation.from_rotvec(true[:, 3:]) * R_BG.inv()
    p_MB = R_WM.inv().apply(true[:, :3] - R_WB.apply(P_BG) - P_WM)
    p, q = noisy(p_MB, R_WM.inv() * R_WB, noise)
    mocap = PoseStream(_ns(mocap_t) + round(offset_s * 1e9), p, None if position_only else q)
    reported = reported + error(reported)
    X_WG = Pose(*noisy(reported[:, :3], Rotation.from_rotvec(reported[:, 3:]), robot_noise))
    frames = np.full(len(robot_t), "world", dtype=object)
    return Segment.of(SampleBatch(_ns(robot_t), X_WG, frames), mocap, Settings())


def _ns(times_s):
    return EPOCH_S * 10**9 + np.round(times_s * 1e9).astype(np.int64)
