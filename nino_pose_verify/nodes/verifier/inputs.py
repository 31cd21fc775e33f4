"""What the verifier listens to, fed into its pipeline, and whether each side is alive."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from rclpy.node import Node

from nino_pose_verify.data.frames import refuse_other_setup, refuse_unfinished
from nino_pose_verify.data.pose_types import POSE_STAMPED, POSE_TYPES
from nino_pose_verify.data.recording import NO_POSES, Recording
from nino_pose_verify.data.samples import DEFAULT_RATE_HZ
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.messages.chunks import Messages
from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.live.status import Level, Problem, Status
from nino_pose_verify.nodes.tf_backend import new_tree
from nino_pose_verify.nodes.topics.listener import (
    EVERY_POSE,
    LIVE_SYSTEM,
    Listener,
    doubled_samplers,
)
from nino_pose_verify.nodes.topics.subscriptions import (
    RELIABLE,
    PolledSubscription,
    resolved,
    why_quiet,
)
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.pipeline.selection import candidate_topics
from nino_pose_verify.settings import Settings

_STOPPED_AFTER_S = 2.0


class _Pulse:
    """Whether a stream's stamps go on changing."""

    def __init__(self, patience_s: float = _STOPPED_AFTER_S) -> None:
        self.newest_ns: int | None = None
        self._patience_s, self._alive_until_s = patience_s, 0.0

    @property
    def alive(self) -> bool:
        return time.monotonic() < self._alive_until_s

    def note(self, stamps_ns: Ints) -> None:
        if len(stamps_ns) and stamps_ns[-1] != self.newest_ns:
            self.newest_ns = int(stamps_ns[-1])
            self._alive_until_s = time.monotonic() + self._patience_s


class VerifierInputs:
    """The sampler's poses, mocap, and tf and joint states for a robot model."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._listener = node, Listener(node, settings)
        self._settings = settings = self._listener.settings
        self._samples = PolledSubscription(node, "pose_sampler/pose", POSE_STAMPED, RELIABLE)
        every_pose = self._samples.topic + EVERY_POSE
        self._every_pose = PolledSubscription(node, every_pose, POSE_STAMPED, RELIABLE)
        self._has_every_pose = False
        self.doubled = ""
        """Why the samples are refused, while several samplers publish them."""
        others = (resolved(node, t) for t in ("pose_sampler/scene_pose", "~/measured_pose"))
        self._own_topics = {self._samples.topic, every_pose, *others}
        if not settings.auto_calibrate:
            refuse_unfinished(settings)
        if settings.camera_topic:
            self._listener.follow_camera()
        elif settings.has_board:
            raise InputError("a board is set, but no camera_topic. Name the camera's topic.")
        self._refuse_at_once()
        self._faults = {"robot": Problem(), "mocap": Problem()}
        self.pipeline = Pipeline(
            settings,
            live=True,
            new_tree=partial(new_tree, settings.tf_backend),
            on_error=lambda side, error: self._faults[side].note(str(error)),
        )
        # Raises for what is wrong with mocap on tf, whichever frames turn up.
        self.pipeline.mocap.add(Recording(LIVE_SYSTEM, "bag"), settings)
        self._mocap_topics: list[str] = []
        period_s = 1 / (settings.sample_rate_hz or DEFAULT_RATE_HZ)
        self._robot_pulse = _Pulse(max(_STOPPED_AFTER_S, 3 * period_s))
        self._mocap_pulses = [_Pulse() for _ in self.pipeline.mocap.passes]

    @property
    def description(self) -> dict[str, str]:
        """Where the data comes from, for the results."""
        robot = f"the topic {self._samples.topic!r}"
        if self._settings.judges_calculated:
            robot = self.pipeline.robot.source.origin
        return {"input": LIVE_SYSTEM, "robot": robot, "mocap_source": self.mocap_source}

    @property
    def mocap_source(self) -> str:
        """The topic and body, once they are chosen."""
        if self._settings.camera_topic:
            return f"the camera on {self._settings.camera_topic}"
        if self._settings.mocap_frame:
            return f"the tf frame {self._settings.mocap_frame!r}"
        chosen = self.pipeline.mocap.chosen[:1]
        return "".join(f"the body {s.body!r} on " * bool(s.body) + s.topic for s in chosen)

    @property
    def mocap_lead_ns(self) -> int:
        """The newest stamp of mocap minus that of the samples."""
        return (self._mocap_pulses[0].newest_ns or 0) - (self._robot_pulse.newest_ns or 0)

    def poll(self, add: Callable[[Recording], None]) -> None:
        """Hand what has arrived to ``add``, which passes it on to the pipeline."""
        # Samples are taken first, so that the other topics are at least as far on.
        thinned, every = self._samples.take(), self._every_pose.take()
        self._has_every_pose |= bool(every or self._node.count_publishers(self._every_pose.topic))
        if not self._settings.judges_calculated:
            self.doubled = doubled_samplers(self._node, self._samples.topic)
        if self.doubled:
            thinned, every = [], []
        self._mocap_topics = self._find_mocap_topics()
        self._listener.follow(() if self._settings.camera_topic else self._mocap_topics)
        own, messages = self._every_pose.topic, every if self._has_every_pose else thinned
        chunk = self._listener.take(Messages("poses", own, POSE_STAMPED, messages))
        reported = next((each for each in chunk.streams if each.topic == own), NO_POSES)
        streams = [each for each in chunk.streams if each is not reported]
        add(replace(chunk, streams=streams, reported=reported))
        calculated = self.pipeline.robot.passes[-1].rows
        judged = calculated if self._settings.judges_calculated else reported
        self._robot_pulse.note(judged.stamps_ns)
        for topic, obstacle in self._listener.obstacles.items():
            self._faults["mocap" if topic in self._mocap_topics else "robot"].note(obstacle)
        for pulse, logs in zip(self._mocap_pulses, self.pipeline.mocap.passes, strict=True):
            pulse.note(logs[-1].rows.stamps_ns)
        self._mocap_pulses[0].note(np.array([each.stamp_ns for each in chunk.frames], np.int64))

    def robot_trouble(self) -> Status | None:
        """Return why no samples come, if none do."""
        if fault := self.doubled or self._faults["robot"].message:
            return Status(Level.ERROR, fault)
        if self._robot_pulse.alive:
            return None
        why = why_quiet(self._node, self._samples.topic)
        if self._settings.judges_calculated:
            obstacle = self.pipeline.robot.feedback.obstacle(LIVE_SYSTEM)
            why = obstacle or why_quiet(self._node, self._settings.joint_states_topic)
        return Status(Level.STALE, f"no samples: {why}")

    def mocap_trouble(self) -> Status | None:
        """Return why no mocap comes, if none does."""
        if fault := self.pipeline.refusal or self._faults["mocap"].message:
            return Status(Level.ERROR, fault)
        what = "pictures" if self._settings.camera_topic else "mocap"
        for index, pulse in enumerate(self._mocap_pulses):
            if not pulse.alive:
                return Status(Level.STALE, f"no {what}: {self._why_quiet(index)}")
        return None

    def _why_quiet(self, body: int) -> str:
        if on_tf := self.pipeline.mocap.on_tf:
            frame = on_tf.frames[body]
            return on_tf.missing_link(frame) or f"nothing new comes for the tf frame {frame!r}"
        if not self._mocap_topics:
            return "no topic carries mocap poses. Start the driver, or set mocap_frame"
        return why_quiet(self._node, self._mocap_topics[-1 if body else 0])

    def _find_mocap_topics(self) -> list[str]:
        """Return the topics that are mocap's, or could be, with the base's last."""
        settings, chosen = self._settings, self.pipeline.mocap.chosen
        if settings.mocap_frame or settings.camera_topic:
            return [settings.camera_topic] * bool(settings.camera_topic)
        topics = [settings.mocap_topic]
        if chosen:
            topics = [chosen[0].topic]
        elif not settings.mocap_topic:
            types = {
                topic: kind
                for topic, kinds in self._node.get_topic_names_and_types()
                for kind in kinds
                if kind in POSE_TYPES and self._node.count_publishers(topic)
            }
            topics = [t for t in candidate_topics(types, settings) if t not in self._own_topics]
        return list(filter(None, (*topics, settings.mocap_base_topic)))

    def _refuse_at_once(self) -> None:
        """Raise for what is wrong whichever bodies turn up."""
        settings = self._settings
        base = settings.mocap_base_body
        if settings.has_base_body and not settings.mocap_frame:
            base = settings.made_for.get("mocap_base_body") or "a base body"
        refuse_other_setup(settings, settings.mocap_frame, base)
        if settings.mocap_topic in self._own_topics:
            raise InputError(
                f"mocap_topic {settings.mocap_topic!r} carries the robot's own pose, so the robot "
                "would be compared with itself. Name the mocap driver's topic."
            )
