"""Measures of a motion that hold in any frame."""

import numpy as np

from nino_pose_verify.geometry import arrays, quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.rests import TREMOR_M
from nino_pose_verify.geometry.timeline import PoseTimeline

#: A turn counts as the distance that it moves a point this far from its axis.
LEVER_M = 0.2

#: Long enough for any deliberate move to be more than a tremor.
_STEP_NS = NS_PER_S // 4
#: A step is rest if it is a tremor, and under this share of those of the fastest two seconds.
_REST_SHARE, _FASTEST_STEPS = 0.05, 8
#: What a ruler is read to.
SAME_POSTURE_M = 0.001
#: Takes smooth motion out of five values in a row, and leaves white noise at its size.
FOURTH_DIFFERENCE = np.array([1.0, -4.0, 6.0, -4.0, 1.0]) / np.sqrt(70)


def steps_m(poses: Pose) -> Floats:
    """Return how far each pose is from the one before, turning included."""
    return poses[:-1].distance_m(poses[1:]) + LEVER_M * poses[:-1].angle_rad(poses[1:])


def progress(robot: PoseTimeline, stamps_ns: Ints, is_posture_table: bool = False) -> Floats:
    """Return how much of the motion is done at each stamp. It stands still during a rest.

    Motion counts by its path, or in a posture table by the number of changes of posture.
    """
    if is_posture_table:
        steps = (steps_m(robot.poses) > SAME_POSTURE_M).astype(np.float64)
    else:
        robot = robot[np.unique(robot.stamps_ns // _STEP_NS, return_index=True)[1]]
        steps = steps_m(robot.poses)
        if len(steps):
            fast_m = np.sort(steps)[-_FASTEST_STEPS:][0]
            steps[steps < min(TREMOR_M, _REST_SHARE * fast_m)] = 0
    start_ns = robot.stamps_ns[0]
    done = np.append(0.0, np.cumsum(steps))
    return np.asarray(np.interp(stamps_ns - start_ns, robot.stamps_ns - start_ns, done))


def sparse(timeline: PoseTimeline, most: int) -> PoseTimeline:
    """Return up to ``most`` poses, evenly spread."""
    return timeline[:: 1 + len(timeline) // most]


def mostly_moving(robot: PoseTimeline, stamps_ns: Ints, most: int) -> Ints:
    """Return the indices of up to ``most`` stamps, of which rests make up a third at most."""
    if len(stamps_ns) < 2:
        return np.arange(len(stamps_ns))
    moving = np.gradient(progress(robot, stamps_ns)) > 0
    share = np.ones(len(stamps_ns))
    if moving.any() and not moving.all():
        share[~moving] = min(1.0, moving.sum() / (2 * np.sum(~moving)))
    share *= min(1.0, most / share.sum())
    return np.flatnonzero(np.diff(np.floor(np.cumsum(share)), prepend=0))


def swings_rad(poses: Pose) -> tuple[Floats, Floats]:
    """Return how far three directions fixed in the body swing (RMS), least first, and their means.

    Turning about one axis leaves that direction still, so the least swing measures the second.
    """
    mean_R = quaternion.to_matrix(poses.quaternion_xyzw).mean(axis=0)
    directions, lengths, _ = np.linalg.svd(mean_R)
    return np.sqrt(np.maximum(1 - lengths**2, 0)), directions.T


def middle_of(poses: Pose) -> Pose:
    """Return the median position, with the mean rotation."""
    return Pose(arrays.percentile(poses.position_m.T, 50), quaternion.mean(poses.quaternion_xyzw))


def spread(poses: Pose, percentile: float = 50) -> tuple[float, float]:
    """Return a percentile of the distance in metres and the angle in radians from the middle."""
    middle = middle_of(poses)
    away = np.array([poses.distance_m(middle), poses.angle_rad(middle)])
    distance_m, angle_rad = arrays.percentile(away, percentile)
    return float(distance_m), float(angle_rad)


def scatter(poses: Pose, most: int = 5000) -> tuple[Floats, Floats]:
    """Return samples of the size of the noise in consecutive poses, in metres and in radians.

    It goes by frames and not by stamps, which drivers bunch.
    """
    if len(poses) < 5:
        return np.zeros(1), np.zeros(1)
    centres = np.arange(2, len(poses) - 2, 1 + len(poses) // most)
    around = poses[centres[:, None] + np.arange(-2, 3)].minus(poses[centres[:, None]])
    sizes_m, sizes_rad = norm(FOURTH_DIFFERENCE @ around)
    return sizes_m, sizes_rad


def seconds_moving(robot: PoseTimeline) -> float:
    """Return for how long the gripper moves. A gap in its poses counts as one step."""
    if len(robot) < 2:
        return 0.0
    steps_ns, moves = np.diff(robot.stamps_ns), np.diff(progress(robot, robot.stamps_ns)) > 0
    return float(np.minimum(steps_ns[moves], np.median(steps_ns)).sum() / NS_PER_S)
