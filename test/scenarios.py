"""Motions with a known truth, made with scipy and independent of the package's simulator."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.recording import PoseStream, Recording, Topic
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.remarks import within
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
    # scipy 1.8 has no empty rotations.
    position, quaternion = motion(t) if len(t) else (np.empty((0, 3)), np.empty((0, 4)))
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
    data = Pipeline.of(
        [replace(recording, model=model)], SETTINGS.replace(**changes), separate and [separate]
    )
    return evaluate(data.advance(final=True), data.settings, data.notes)


def run(motion=wander, duration_s=20, noise_m=0.0, spoil=None, **changes):
    """Judge a robot that reports ``motion`` against mocap that sees it, but for ``spoil``."""
    seen = mocap(motion, mocap_times(duration_s), noise_m, spoil)
    return judge(bag([edge(motion, robot_times(duration_s))], seen), **changes)


def shifted(offset_m, start_s=-np.inf, end_s=np.inf):
    def spoil(t, position, _):
        position[(t >= start_s) & (t < end_s)] += offset_m

    return spoil


def codes(*said):
    """Return the codes of some remarks, or sequences of them, and of their parts."""
    return {each.code for each in within(said)}


def outcome(result, name):
    return next(check.outcome for check in result.checks if check.name == name)


def compare(segment, settings):
    """Return the rows of a segment's raw pairs under some settings."""
    X_WG = segment.robot.poses
    reported = PoseStream(segment.robot.stamps_ns, X_WG.position_m, X_WG.quaternion_xyzw)
    bodies = {"marker": segment.mocap, "base": segment.base}
    streams = [replace(s, topic="", body=name) for name, s in bodies.items() if s is not None]
    kind = "postures" if segment.is_posture_table else "table"
    named = settings.replace(
        mocap_body="marker", mocap_base_body="base" * (len(streams) > 1), calibrated_for=()
    )
    return Pipeline.of([Recording("run", kind, (), streams, reported)], named).advance(final=True)


def chunks(recording, cuts_ns, lags_s=None):
    """Yield what has arrived by each cut. A stream arrives its lag after its stamps."""

    def arrived(stream, name, start_ns, end_ns):
        at_ns = np.maximum.accumulate(stream.stamps_ns) + round((lags_s or {}).get(name, 0) * 1e9)
        return stream[(at_ns > start_ns) & (at_ns <= end_ns)]

    latched = [each for each in recording.transforms if each.static]
    yield replace(
        recording,
        transforms=latched,
        streams=(),
        reported=None,
        joints=recording.joints and recording.joints[:0],
    )
    for span in pairwise([-(2**62), *cuts_ns, 2**62]):
        moving = [arrived(t, t.child, *span) for t in recording.transforms if not t.static]
        yield replace(
            recording,
            transforms=[each for each in moving if len(each.stamps_ns)],
            streams=list(filter(None, (arrived(s, s.topic, *span) for s in recording.streams))),
            joints=recording.joints and arrived(recording.joints, "joints", *span),
            model=None,
        )


def live_rows(parts, settings):
    """Feed chunks as a node does, and return the rows and the pipeline."""
    pipeline, rows = Pipeline(settings, live=True), []
    for chunk in parts:
        pipeline.add(chunk)
        rows.append(pipeline.advance())
        pipeline.trim()
    rows.append(pipeline.advance(final=True))
    return Comparison.concatenate(rows, pipeline.run_info), pipeline
