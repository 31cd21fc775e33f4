"""The mocap side, live: from topics of any pose type, or from tf."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import replace

import numpy as np
from rclpy.node import Node

from nino_pose_verify.data.frames import refuse_other_setup
from nino_pose_verify.data.recording import PoseStream, Recording, Topic
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.formats.messages.bodies import BODY_TYPES
from nino_pose_verify.formats.messages.decode import POSE_TYPES, decode_poses
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.nodes.topics.subscriptions import PoseSubscription, resolved, why_quiet
from nino_pose_verify.pipeline.mocap.on_tf import TfMocap
from nino_pose_verify.pipeline.selection import candidate_topics, pick_mocap
from nino_pose_verify.settings import Settings

#: The new frames of the gripper's body, and of the base's.
Bodies = tuple[PoseStream | None, PoseStream | None]

#: Topics and bodies show up one by one, so one counts as the only one after this long.
_ALONE_S = 1.0
_MOST_UNREAD = 1000


class TfMocapFeed:
    """``mocap_frame``, and ``mocap_base_body`` beside it."""

    def __init__(self, settings: Settings, tree: TfTree) -> None:
        if settings.mocap_base_topic:
            raise InputError(
                "with mocap_frame, name the base's tf frame in mocap_base_body, not a topic."
            )
        refuse_other_setup(settings, settings.mocap_frame, settings.mocap_base_body)
        self.source = f"the tf frame {settings.mocap_frame!r}"
        self.note = ""
        names = filter(None, (settings.mocap_frame, settings.mocap_base_body))
        self._bodies = [TfMocap(name, settings, tree) for name in names]

    def poll(self, *, final: bool = False) -> Bodies:
        """Return what has come into the tree."""
        gripper, *base = (body.advance(final=final) for body in self._bodies)
        return gripper, next(iter(base), None)

    def why_quiet(self, *, base: bool = False) -> str:
        """Say why a body gives no frames."""
        body = self._bodies[base]
        return body.missing_link() or f"nothing new comes for the tf frame {body.frame!r}"


class TopicMocapFeed:
    """``mocap_topic`` or the only candidate, and the base's body or topic."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self.source = ""
        """The topic and body, once they are chosen."""
        self.note = ""
        """A sentence on what was chosen for the user, if anything was."""
        self._node, self._settings = node, settings
        self._topic = settings.mocap_topic and resolved(node, settings.mocap_topic)
        self._base_topic = settings.mocap_base_topic and resolved(node, settings.mocap_base_topic)
        self._refuse_at_once()
        self._inboxes: dict[str, PoseSubscription] = {}
        self._unread: dict[str, deque[bytes]] = {}
        self._candidates: list[str] = []
        self._choose_at_s: float | None = None
        self._chosen: Bodies | None = None

    def poll(self, *, final: bool = False) -> Bodies:
        """Return what has arrived. Raise InputError while no choice can be made."""
        topics = [self._topic] if self._topic else self._find_candidates()
        for topic in filter(None, {*topics, self._base_topic}):
            if topic not in self._inboxes:
                self._inboxes[topic] = PoseSubscription(self._node, topic)
                self._unread[topic] = deque(maxlen=_MOST_UNREAD)
            self._unread[topic] += self._inboxes[topic].take()
        if self._chosen is None:
            self._choose(topics, final)
        if self._chosen is None:
            return None, None
        arrived = {topic: list(unread) for topic, unread in self._unread.items()}
        self._unread = {topic: deque() for topic in arrived}
        gripper, base = self._chosen
        return self._frames_like(gripper, arrived), self._frames_like(base, arrived)

    def why_quiet(self, *, base: bool = False) -> str:
        """Say why a body gives no frames."""
        topics = [self._topic] if self._topic else self._candidates
        if not topics:
            return "no topic carries mocap poses. Start the driver, or set mocap_frame"
        waits_for_base = self._chosen is None and self._unread.get(topics[0])
        return why_quiet(self._node, ((base or waits_for_base) and self._base_topic) or topics[0])

    def _refuse_at_once(self) -> None:
        """Raise for what is wrong whichever bodies turn up."""
        settings = self._settings
        made_for = settings.made_for
        base = settings.has_base_body and (made_for.get("mocap_base_body") or "a base body")
        refuse_other_setup(settings, "", base or "")
        robot_topics = [settings.pose_topic] if not settings.pose_body else []
        robot_topics += ["pose_sampler/pose", "pose_sampler/scene_pose", "~/measured_pose"]
        if self._topic in [resolved(self._node, topic) for topic in robot_topics if topic]:
            raise InputError(
                f"mocap_topic {self._topic!r} carries the robot's own pose, so the robot would be "
                "compared with itself. Name the mocap driver's topic."
            )

    def _find_candidates(self) -> list[str]:
        types = {
            topic: kind
            for topic, kinds in self._node.get_topic_names_and_types()
            for kind in kinds
            if kind in POSE_TYPES and self._node.count_publishers(topic)
        }
        candidates = candidate_topics(types, self._settings)
        if (calibrated := self._settings.made_for.get("mocap_body")) in candidates:
            candidates = [calibrated]
        if candidates != self._candidates:
            self._candidates, self._choose_at_s = candidates, None
        if len(candidates) > 1:
            raise InputError(
                f"{len(candidates)} topics carry poses: {listing(candidates)}. "
                "Set mocap_topic to the gripper's, or mocap_frame if mocap is on tf."
            )
        return candidates

    def _choose(self, topics: list[str], final: bool) -> None:
        in_use = list(dict.fromkeys(filter(None, (*topics, self._base_topic))))
        if not (topics and all(self._unread[topic] for topic in in_use)):
            return
        types = {topic: self._inboxes[topic].type for topic in in_use}
        body_is_open = types[topics[0]] in BODY_TYPES and not self._settings.mocap_body
        self._choose_at_s = self._choose_at_s or time.monotonic() + _ALONE_S
        if (body_is_open or not self._topic) and not final and time.monotonic() < self._choose_at_s:
            return
        streams = [
            stream
            for topic, kind in types.items()
            for stream in decode_poses(kind, topic, list(self._unread[topic]))
        ]
        heard = {topic: Topic(kind, len(self._unread[topic])) for topic, kind in types.items()}
        gripper, base = pick_mocap(
            Recording("the live system", "bag", streams=streams, topics=heard),
            self._settings.replace(mocap_topic=topics[0], mocap_base_topic=self._base_topic),
        )
        refuse_other_setup(self._settings, gripper.name, base.name if base else "")
        self.source = f"the body {gripper.body!r} on " * bool(gripper.body) + gripper.topic
        if body_is_open or not self._topic:
            self.note = f"Mocap is taken from {self.source}, the only candidate."
        self._topic = gripper.topic
        self._chosen = _without_nan_quaternions(gripper), base and _without_nan_quaternions(base)
        for topic in set(self._inboxes) - set(in_use):
            self._inboxes.pop(topic).close()
            del self._unread[topic]

    def _frames_like(
        self, chosen: PoseStream | None, arrived: dict[str, list[bytes]]
    ) -> PoseStream | None:
        if chosen is None or not arrived[chosen.topic]:
            return None
        kind = self._inboxes[chosen.topic].type
        streams = decode_poses(kind, chosen.topic, arrived[chosen.topic], bodies=[chosen.body])
        stream = next(stream for stream in streams if stream.body == chosen.body)
        return replace(stream, quaternion=None) if chosen.quaternion is None else stream


def _without_nan_quaternions(stream: PoseStream) -> PoseStream:
    """Return a named body as position-only if it has had positions but never an orientation."""
    seen = np.isfinite(stream.position).all(axis=1)
    no_orientation = stream.quaternion is not None and np.isnan(stream.quaternion).all()
    return (
        replace(stream, quaternion=None)
        if stream.body and no_orientation and seen.any()
        else stream
    )
