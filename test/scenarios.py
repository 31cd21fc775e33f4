"""Motions with a known truth, made with scipy and independent of the package's simulator."""

import numpy as np
from scipy.spatial.transform import Rotation

from nino_pose_verify.data.recording import PoseStream, Recording, Topic
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.pipeline.assembly import assemble
from nino_pose_verify.pipeline.segment import compare
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.evaluation import evaluate

EPOCH_NS = 1_700_000_000 * 10**9
SETTINGS = Settings(gripper_frame="hand", position_tolerance_m=0.005, orientation_tolerance_deg=2)


def ns(seconds):
    return EPOCH_NS + np.round(np.asarray(seconds, dtype=float) * 1e9).astype(np.int64)


def wander(t):
    """A smooth motion through space, as positions and quaternions."""
    t = np.asarray(t, dtype=float)[:, None]
    position = (0.4, 0.1, 0.3) + 0.1 * np.sin(t * (0.9, 1.3, 0.53) + (0, 1, 2))
    turn = 0.5 * np.sin(t * (0.7, 0.41, 1.1) + (2, 0, 1))
    return position, Rotation.from_rotvec(turn).as_quat()


def at_rest(t):
    return wander(np.zeros(len(t)))


def through(keyframes, move_s=1.0, dwell_s=1.5):
    """A motion that holds each of (x, y, z, rx, ry, rz), and how long it takes."""
    keys = np.array(keyframes, dtype=float)

    def motion(t):
        leg, into = np.divmod(np.asarray(t), move_s + dwell_s)
        leg = np.clip(leg.astype(int), 0, len(keys) - 1)
        s = np.clip((into - dwell_s) / move_s, 0, 1)
        s = (s**3 * (10 - 15 * s + 6 * s**2))[:, None]
        values = keys[leg] + s * (keys[np.minimum(leg + 1, len(keys) - 1)] - keys[leg])
        return values[:, :3], Rotation.from_rotvec(values[:, 3:]).as_quat()

    return motion, len(keys) * (move_s + dwell_s) - move_s


def edge(motion, t, parent="world", child="hand"):
    return Transforms(parent, child, ns(t), *motion(t))


def static(parent, child, position=(0, 0, 0), quaternion=(0, 0, 0, 1)):
    values = np.array([[*position, *quaternion]], dtype=float)
    return Transforms(parent, child, np.zeros(1, np.int64), values[:, :3], values[:, 3:], True)


def mocap(motion, t, noise_m=0.0, spoil=None, topic="/mocap", seed=0):
    """``spoil(t, position, quaternion)`` may change the arrays in place."""
    position, quaternion = motion(t)
    position = position + np.random.default_rng(seed).normal(0, 1, position.shape) * noise_m
    if spoil:
        spoil(t, position, quaternion)
    return PoseStream(ns(t), position, quaternion, topic=topic)


def robot_times(duration_s, rate_hz=100):
    return np.arange(0, duration_s, 1 / rate_hz)


def mocap_times(duration_s, rate_hz=120):
    return np.arange(-0.0137, duration_s + 0.02, 1 / rate_hz)


def bag(transforms, *streams, **more):
    topics = {s.topic: Topic("geometry_msgs/msg/PoseStamped", len(s)) for s in streams}
    return Recording("run", "bag", transforms, streams, topics=topics, **more)


def judge(recording, separate=None, model=None, **changes):
    data = assemble(recording, separate, model, SETTINGS.replace(**changes))
    return evaluate(compare(data.segments, data.settings), data.settings, data.notes)


def run(motion=wander, duration_s=20, noise_m=0.0, spoil=None, **changes):
    """Judge a robot that reports ``motion`` against mocap that sees it, but for ``spoil``."""
    seen = mocap(motion, mocap_times(duration_s), noise_m, spoil)
    return judge(bag([edge(motion, robot_times(duration_s))], seen), **changes)


def shifted(offset_m, start_s=-np.inf, end_s=np.inf):
    def spoil(t, position, _):
        position[(t >= start_s) & (t < end_s)] += offset_m

    return spoil


def outcome(result, name):
    return next(check.outcome for check in result.checks if check.name == name)
