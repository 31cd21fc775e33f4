"""Everything that the verifier listens to, fed into a run, and whether each source is alive."""

from __future__ import annotations

import time

import numpy as np
from rclpy.node import Node

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.samples import DEFAULT_RATE_HZ, SampleBatch
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.messages.decode import POSE_STAMPED, decode_poses
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.nodes.topics.model_feed import ModelFeed
from nino_pose_verify.nodes.topics.pose_topic_feed import PoseTopicFeed
from nino_pose_verify.nodes.topics.status import Fault, Level, Status
from nino_pose_verify.nodes.topics.subscriptions import (
    RELIABLE,
    PolledSubscription,
    TfSubscription,
    why_quiet,
)
from nino_pose_verify.nodes.topics.tf_feed import TfFeed, new_tree
from nino_pose_verify.nodes.verifier.live_run import LiveRun
from nino_pose_verify.nodes.verifier.mocap_feed import TfMocapFeed, TopicMocapFeed
from nino_pose_verify.nodes.verifier.recent import RECENT_NS
from nino_pose_verify.pipeline.assembly import refuse_copy
from nino_pose_verify.pipeline.mocap.faults import present
from nino_pose_verify.pipeline.robot.sampler import REPORTED_FRAME
from nino_pose_verify.settings import Settings
from nino_pose_verify.sim.robot import STAND_IN_NOTE

_STOPPED_AFTER_S = 2.0
_BATCHES_FOR_COPY = 100


class _Pulse:
    """Whether a stream's stamps go on changing."""

    def __init__(self, patience_s: float = _STOPPED_AFTER_S) -> None:
        self.newest_ns: int | None = None
        self._patience_s, self._alive_until_s = patience_s, 0.0

    @property
    def alive(self) -> bool:
        return time.monotonic() < self._alive_until_s

    def note(self, stream: PoseStream | None) -> None:
        if stream and stream.stamps_ns[-1] != self.newest_ns:
            self.newest_ns = int(stream.stamps_ns[-1])
            self._alive_until_s = time.monotonic() + self._patience_s


class VerifierInputs:
    """The sampler's poses, mocap, and tf and joint states for a robot model."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._settings = node, settings
        self._tree = tree = new_tree(settings.tf_backend)
        self._tf_inbox = TfSubscription(node)
        frames = [settings.compared_frame, settings.gripper_frame]
        if settings.mocap_frame:
            frames += [settings.mocap_frame, settings.mocap_origin_frame, settings.mocap_base_body]
        self._tf = TfFeed(tree, frames)
        self._poses = PoseTopicFeed(node, settings, self._tf) if settings.pose_topic else None
        self.model = ModelFeed(node, settings, self._tf)
        self.mocap = (
            TfMocapFeed(settings, tree) if settings.mocap_frame else TopicMocapFeed(node, settings)
        )
        self._samples = PolledSubscription(node, "pose_sampler/pose", POSE_STAMPED, RELIABLE)
        period_s = 1 / (settings.sample_rate_hz or DEFAULT_RATE_HZ)
        self._robot_pulse = _Pulse(max(_STOPPED_AFTER_S, 3 * period_s))
        self._mocap_pulses = [_Pulse() for _ in range(1 + settings.has_base_body)]
        self._robot_fault, self._mocap_fault = Fault(), Fault()
        self._refusal = ""

    @property
    def notes(self) -> list[str]:
        """What was chosen for the user, and what was left unused."""
        stand_in = STAND_IN_NOTE if self.model.is_stand_in else ""
        return list(filter(None, (stand_in, self.mocap.note, self.model.obstacle, self._refusal)))

    @property
    def description(self) -> dict[str, str]:
        """Where the data comes from, for the results."""
        robot = f"the topic {self._samples.topic!r}"
        return {"input": "the live system", "robot": robot, "mocap_source": self.mocap.source}

    @property
    def mocap_lead_ns(self) -> int:
        """The newest stamp of mocap minus that of the samples."""
        return (self._mocap_pulses[0].newest_ns or 0) - (self._robot_pulse.newest_ns or 0)

    def poll(self, run: LiveRun, *, final: bool = False) -> None:
        """Add what has arrived to the run."""
        # Samples are taken first, so that the other topics are at least as far on.
        messages = self._samples.take()
        feedback = None
        with self._robot_fault.caught():
            self._poll_robot(run)
            feedback = self.model.feedback
        on_tf = self._settings.gripper_frame in self._tree.frames
        run.use_feedback(feedback, stands_in=not (on_tf or self._settings.pose_topic))
        with self._mocap_fault.caught():
            bodies = zip(self._mocap_pulses, self.mocap.poll(final=final), strict=False)
            for index, (pulse, stream) in enumerate(bodies):
                if not self._refusal:
                    run.add_mocap(stream, base=index > 0)
                pulse.note(stream)
        with self._robot_fault.caught():
            for stream in decode_poses(POSE_STAMPED, self._samples.topic, messages):
                run.add_samples(_as_samples(stream))
                self._robot_pulse.note(stream)

    def refuses_copy(self, run: LiveRun) -> bool:
        """Return whether the robot's side now turns out to be a copy of mocap, and take no more."""
        batches = list(run.recent.mocap.batches)[-_BATCHES_FOR_COPY:]
        if batches and not (self._settings.mocap_frame or self._robot_fault.message):
            try:
                refuse_copy(self._tree, PoseStream.concatenate(batches), self._settings)
            except InputError as error:
                self._refusal = str(error)
                return True
        return False

    def reset(self) -> None:
        """Forget what has been counted."""
        self._tf.restart_tally()

    def trim(self) -> None:
        """Drop the tf and the joint states that are no longer recent."""
        self._tree.keep_last(RECENT_NS)
        self.model.keep_last(RECENT_NS)

    def robot_trouble(self) -> Status | None:
        """Return why no samples come, if none do."""
        if self._robot_fault.message:
            return Status(Level.ERROR, self._robot_fault.message)
        if self._robot_pulse.alive:
            return None
        return Status(Level.STALE, f"no samples: {why_quiet(self._node, self._samples.topic)}")

    def mocap_trouble(self) -> Status | None:
        """Return why no mocap comes, if none does."""
        if fault := self._refusal or self._mocap_fault.message:
            return Status(Level.ERROR, fault)
        for index, pulse in enumerate(self._mocap_pulses):
            if not pulse.alive:
                return Status(Level.STALE, f"no mocap: {self.mocap.why_quiet(base=index > 0)}")
        return None

    def _poll_robot(self, run: LiveRun) -> None:
        self._tf.add(*self._tf_inbox.take())
        if self._poses:
            self._poses.poll()
        self.model.poll()
        source = REPORTED_FRAME if self._poses else self._settings.gripper_frame
        self._tree.chain(self._settings.compared_frame, source)  # Raises if tf has a loop.
        run.robot_quaternions = self._tf.tally(source)


def _as_samples(stream: PoseStream) -> SampleBatch:
    assert stream.quaternion is not None and stream.frames is not None
    # The robot, unlike a marker, may well be at the origin.
    rows = present(np.abs(stream.position) + 1, stream.quaternion)
    poses = Pose(stream.position[rows], stream.quaternion[rows])
    return SampleBatch(stream.stamps_ns[rows], poses, stream.frames[rows])
