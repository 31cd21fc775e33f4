"""The messages of a simulated run, the same however its time is cut up."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nino_pose_verify.data.pictures import CameraFrame, Pixels
from nino_pose_verify.data.pose_types import COMPRESSED_IMAGE, POINT_STAMPED, POSE_STAMPED
from nino_pose_verify.data.recording import JointStream, PoseStream, Recording, Topic
from nino_pose_verify.formats.inputs import STAND_IN_NOTE
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.sim.camera import BOARD_FILES, CAMERA_TOPIC, RATE_HZ, Camera
from nino_pose_verify.sim.lab import Lab, MarkerBody
from nino_pose_verify.sim.mocap import (
    BASE_TOPIC,
    BODY_FRAMES,
    GRIPPER_TOPIC,
    MOCAP_FRAME,
    SECOND_TOPIC,
    measure,
)
from nino_pose_verify.sim.randomness import generator
from nino_pose_verify.sim.robot import Robot
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.true_errors import TrueErrors

#: Messages are made this many at a time, whichever of them are asked for.
_BLOCK = 512
#: A mocap stamp strays by at most this many periods. Under a half, it stays nearest its own tick.
_MOST_JITTER = 0.45


@dataclass(frozen=True)
class _Ticks:
    """The instants of one publisher: tick ``i`` comes ``phase + i`` periods after the start."""

    rate_hz: float
    phase: float

    def times_s(self, block: int) -> Floats:
        return self.at(np.arange(block * _BLOCK, (block + 1) * _BLOCK))

    def at(self, ticks: Ints) -> Floats:
        return (self.phase + ticks) / self.rate_hz

    def nearest(self, times_s: Floats) -> Ints:
        return np.round(times_s * self.rate_hz - self.phase).astype(np.int64)

    def blocks(self, from_ns: int, until_ns: int) -> range:
        """Return the blocks that may have a stamp in the span, allowing for jitter."""
        first, last = (int(ns / NS_PER_S * self.rate_hz) for ns in (from_ns, until_ns))
        return range(max(first - 2, 0) // _BLOCK, (last + 2) // _BLOCK + 1)


class Simulator:
    """A robot and a mocap system from ``start_ns`` to ``end_ns``.

    A message is published at its stamp. Late mocap shows an earlier pose under that stamp.
    """

    def __init__(self, settings: SimSettings | None = None) -> None:
        self.settings = settings = settings or SimSettings()
        self.robot = Robot(settings)
        self.start_ns = to_ns(settings.start_stamp_s)
        self.duration_s = settings.duration_s or self.robot.motion.duration_s
        self.end_ns = self.start_ns + to_ns(self.duration_s)
        jitter = settings.feedback_jitter_s * settings.tf_rate_hz
        self._robot_ticks = _Ticks(settings.tf_rate_hz, jitter)
        self._mocap_ticks = _Ticks(
            settings.mocap_rate_hz, generator(settings.seed, "phase").uniform(0.05, 0.95)
        )
        self.lab = lab = Lab(settings.robot_seed) if settings.lab == "realistic" else None
        self._markers = {t: MarkerBody(lab, settings.seed, t) for t in BODY_FRAMES} if lab else {}
        self._lab_delay_s = lab.delay_s if lab else 0.0
        self._camera = self.robot.motion.camera
        if self._camera:
            self._camera = Camera(self.robot.reported(np.zeros(1))[0][0] @ self._camera.X_WC)
        self._robot_block = functools.lru_cache(2)(self._make_robot_block)
        self._mocap_block = functools.lru_cache(4)(self._make_mocap_block)

    def recording(self) -> Recording:
        """Return the whole run."""
        return self.between(self.start_ns, self.end_ns)

    def between(self, start_ns: int, end_ns: int) -> Recording:
        """Return the messages from ``start_ns`` up to, but without, ``end_ns``.

        Static transforms come with the run's first instant. Other entries may have no rows.
        """
        start_ns = min(max(start_ns, self.start_ns), self.end_ns)
        end_ns = min(max(end_ns, start_ns), self.end_ns)
        joints, transforms = self._robot_between(start_ns, end_ns)
        streams = [] if self._camera else self._mocap_between(start_ns, end_ns)
        frames = self._frames_between(start_ns, end_ns)
        if start_ns == self.start_ns < end_ns:
            stamp = np.array([start_ns])
            transforms += [
                Transforms(parent, child, stamp, X.position_m[None], X.quaternion_xyzw[None], True)
                for parent, child, X in self.robot.static_edges()
            ]
        if self.settings.mocap_output == "tf":
            transforms += [
                Transforms(MOCAP_FRAME, BODY_FRAMES[s.topic], s.stamps_ns, s.position, s.quaternion)
                for s in streams
                if s.quaternion is not None
            ]
            streams = []
        return Recording(
            "simulation",
            "bag",
            transforms,
            streams,
            joints=joints,
            topics={
                s.topic: Topic(POSE_STAMPED if s.quaternion is not None else POINT_STAMPED, len(s))
                for s in streams
            }
            | ({CAMERA_TOPIC: Topic(COMPRESSED_IMAGE, len(frames))} if self._camera else {}),
            frames=frames,
            robot_description=self.robot.description,
            notes=() if self.settings.true_model else (STAND_IN_NOTE,),
        )

    def true_settings(self, limb: int = 0) -> dict[str, Any]:
        """Return the values of `Settings` under which a run without faults or flaws passes."""
        settings, based = self.settings, self.settings.has_base_body
        if self._camera:
            return {
                "reference_frame": self.robot.world_frame,
                "gripper_frame": settings.true_gripper_link,
                "camera_topic": CAMERA_TOPIC,
                **{name: str(path) for name, path in BOARD_FILES.items()},
                "mocap_in_reference": tuple(self._camera.X_WM.as_values().round(9).tolist()),
                "gripper_in_body": settings.true_gripper_in_body,
            }
        topic = (GRIPPER_TOPIC, SECOND_TOPIC)[limb]
        if settings.mocap_output == "tf":
            origin = BODY_FRAMES[BASE_TOPIC] if based else MOCAP_FRAME
            source = {"mocap_frame": BODY_FRAMES[topic], "mocap_origin_frame": origin}
        else:
            source = {"mocap_topic": topic}
            source |= {"mocap_base_topic": BASE_TOPIC} if based else {}
        return {
            "reference_frame": self.robot.model.root if based else self.robot.world_frame,
            "gripper_frame": settings.grippers[limb],
            **source,
            "mocap_in_reference": settings.true_mocap_in_reference,
            "gripper_in_body": settings.true_gripper_in_body,
            "mocap_delay_s": settings.true_mocap_delay_s + self._lab_delay_s,
        }

    def true_errors(self) -> TrueErrors:
        """Return how far the gripper truly is from where tf puts it, at each stamp of the run.

        Both poses are taken in the reference frame of `true_settings`. The robot's flaws and
        faults count, and nothing that mocap does.
        """
        parts = []
        for block in self._robot_ticks.blocks(0, self.end_ns - self.start_ns):
            times_s, stamps_ns = self._robot_instants(block)
            stamped_s = (stamps_ns - self.start_ns) / NS_PER_S
            reported, true = (
                X_WR.inverse() @ X_WG if self.settings.has_base_body else X_WG
                for X_WR, X_WG in (self.robot.reported(times_s), self.robot.truth(stamped_s))
            )
            parts.append((stamps_ns, reported.distance_m(true), reported.angle_rad(true)))
        stamps_ns, position_m, orientation_rad = map(np.concatenate, zip(*parts, strict=True))
        rows = stamps_ns < self.end_ns
        return TrueErrors(stamps_ns[rows], position_m[rows], orientation_rad[rows])

    def _robot_between(self, start_ns: int, end_ns: int) -> tuple[JointStream, list[Transforms]]:
        blocks = self._robot_ticks.blocks(start_ns - self.start_ns, end_ns - self.start_ns)
        joint_parts, edge_parts = zip(*map(self._robot_block, blocks), strict=True)
        joints = JointStream.concatenate(joint_parts)
        rows = slice(*np.searchsorted(joints.stamps_ns, [start_ns, end_ns]))
        edges = [joined(first, rest)[rows] for first, *rest in zip(*edge_parts, strict=True)]
        return joints[rows], edges

    def _frames_between(self, start_ns: int, end_ns: int) -> list[CameraFrame]:
        if not (camera := self._camera):
            return []
        X_GB = Pose.from_values(self.settings.true_gripper_in_body).inverse()

        def grey(tick: int) -> Pixels:
            time_s = max(tick / RATE_HZ - self.settings.true_mocap_delay_s, 0)
            X_WB = self.robot.truth(np.array([time_s]))[1][0] @ X_GB
            return camera.picture(X_WB, generator(self.settings.seed, "picture", tick))

        period_ns = to_ns(1 / RATE_HZ)
        ticks = range(*(-((self.start_ns - ns) // period_ns) for ns in (start_ns, end_ns)))
        return [
            CameraFrame(self.start_ns + i * period_ns, functools.partial(grey, i)) for i in ticks
        ]

    def _mocap_between(self, start_ns: int, end_ns: int) -> list[PoseStream]:
        blocks = self._mocap_ticks.blocks(start_ns - self.start_ns, end_ns - self.start_ns)
        streams = []
        for pieces in zip(*map(self._mocap_block, blocks), strict=True):
            stream = PoseStream.concatenate(pieces)
            if euler := pieces[0].euler:
                angles = np.concatenate([piece.euler.angles for piece in pieces])
                stream = replace(stream, euler=replace(euler, angles=angles))
            streams.append(stream[slice(*np.searchsorted(stream.stamps_ns, [start_ns, end_ns]))])
        return [self._occluded(stream, body) for body, stream in enumerate(streams)]

    def _occluded(self, stream: PoseStream, body: int) -> PoseStream:
        """Hide the markers of a body: that of the gripper is 0."""
        ticks, shown_as = self._mocap_ticks, self.settings.lost_marker
        own = ticks.nearest((stream.stamps_ns - self.start_ns) / NS_PER_S)
        times_s, last_seen = ticks.at(own), own.copy()
        hidden = np.zeros(len(own), dtype=bool)
        spans = self.settings.occlusions_s if stream.topic == GRIPPER_TOPIC else ()
        for from_s, to_s in zip(spans[::2], spans[1::2], strict=True):
            within = (times_s >= from_s) & (times_s < to_s)
            last_seen[within] = max(int(from_s * ticks.rate_hz - ticks.phase), 0)
            hidden |= within
        if markers := self._markers.get(stream.topic):
            hidden |= markers.is_lost(times_s)
            while (lost := markers.is_lost(ticks.at(last_seen)) & (last_seen > 0)).any():
                last_seen -= lost
        if shown_as == "silence":
            return stream[~hidden]
        stream = stream[np.arange(len(stream))]  # A copy, to overwrite.
        if shown_as == "frozen":
            for tick in np.unique(last_seen[hidden]).tolist():
                block, row = divmod(tick, _BLOCK)
                source = _columns(self._mocap_block(block)[body])
                for values, seen in zip(_columns(stream), source, strict=True):
                    values[hidden & (last_seen == tick)] = seen[row]
        else:
            for values in _columns(stream):
                values[hidden] = np.nan if shown_as == "nan" else 0.0
        return stream

    def _robot_instants(self, block: int) -> tuple[Floats, Ints]:
        """Return when the joints are read, and the stamps that those readings get."""
        times_s = self._robot_ticks.times_s(block)
        jitter = generator(self.settings.seed, "jitter", block).uniform(-1, 1, _BLOCK)
        return times_s, self._stamps_ns(times_s + self.settings.feedback_jitter_s * jitter)

    def _make_robot_block(self, block: int) -> tuple[JointStream, list[Transforms]]:
        times_s, stamps_ns = self._robot_instants(block)
        q, edges = self.robot.feedback(times_s)
        q.flags.writeable = stamps_ns.flags.writeable = False
        return JointStream(stamps_ns, self.robot.joint_names, q), [
            Transforms(parent, child, stamps_ns, X.position_m, X.quaternion_xyzw)
            for parent, child, X in edges
        ]

    def _make_mocap_block(self, block: int) -> list[PoseStream]:
        times_s = self._mocap_ticks.times_s(block)
        rng = generator(self.settings.seed, "mocap", block)
        stamps_ns = self._stamps_ns(times_s + self._mocap_jitter_s(block))
        return measure(
            self.robot, self.settings, stamps_ns, times_s, rng, self._markers, self._lab_delay_s
        )

    def _mocap_jitter_s(self, block: int) -> Floats:
        most_s = min(self.lab.jitter_s if self.lab else 0, _MOST_JITTER / self._mocap_ticks.rate_hz)
        return generator(self.settings.seed, "mocap jitter", block).uniform(-most_s, most_s, _BLOCK)

    def _stamps_ns(self, times_s: Floats) -> Ints:
        return self.start_ns + np.round(times_s * NS_PER_S).astype(np.int64)


def _columns(stream: PoseStream) -> list[Floats]:
    arrays = (stream.position, stream.quaternion, stream.euler.angles if stream.euler else None)
    return [array for array in arrays if array is not None]
