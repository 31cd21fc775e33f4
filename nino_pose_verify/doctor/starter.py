"""A parameter file to start from, made of what the data offers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.recording import PoseStream, Recording
from nino_pose_verify.geometry.arrays import norm
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.pipeline.robot.joints import model_ends
from nino_pose_verify.pipeline.selection import candidate_topics
from nino_pose_verify.settings import Settings

_GRIPPER = re.compile(r"grip|hand|tool|tcp|effector|(^|_)ee(_|$)|wrist|palm", re.IGNORECASE)


@dataclass(frozen=True)
class Choice:
    """A setting that the lab must decide, and what it could be, the likeliest first."""

    setting: str
    candidates: tuple[str, ...]


def mocap_candidates(recording: Recording, settings: Settings) -> list[PoseStream]:
    """Return every body that could be the gripper's."""
    topics = candidate_topics({name: t.type for name, t in recording.topics.items()}, settings)
    return [s for s in recording.streams if recording.kind != "bag" or s.topic in topics]


def open_choices(
    tree: TfTree, streams: Sequence[PoseStream], settings: Settings, model: RobotModel | None = None
) -> list[Choice]:
    """Return the frames, topics and bodies that the settings leave open or get wrong."""
    choices = []
    reach_m = {
        leaf: _reach_m(tree, leaf) for leaf in tree.leaves if tree.moving(tree.lineage(leaf))
    }
    grippers = _likeliest_first(sorted(reach_m, key=lambda leaf: -reach_m[leaf]))
    if tree.edges and settings.compared_frame not in tree.frames:
        roots = (tree.lineage(leaf)[-1] for leaf in (*grippers, *tree.leaves))
        choices.append(Choice("reference_frame", tuple(dict.fromkeys(roots))))
    if tree.edges and not (settings.gripper_frame or settings.pose_topic):
        choices.append(Choice("gripper_frame", grippers or tuple(tree.leaves)))
    elif model and not (settings.gripper_frame or settings.pose_topic or model.tip):
        choices.append(Choice("gripper_frame", _likeliest_first(model_ends(model))))
    if not settings.mocap_frame:
        topics = _likeliest_first([stream.topic for stream in streams])
        if not settings.mocap_topic:
            choices.append(Choice("mocap_topic", topics))
        if not settings.mocap_body:
            choices.append(Choice("mocap_body", _likeliest_first([s.body for s in streams])))
        if not (streams or settings.mocap_topic):
            choices.append(Choice("mocap_frame", tuple(tree.moving(tree.leaves))))
    return [choice for choice in choices if choice.candidates]


def _likeliest_first(names: Sequence[str]) -> tuple[str, ...]:
    named = dict.fromkeys(filter(None, names))
    return tuple(sorted(named, key=lambda name: not _GRIPPER.search(name)))


def _reach_m(tree: TfTree, leaf: str) -> float:
    """Return how far a frame moves: of two grippers, the one under test moves more."""
    lineage = tree.lineage(leaf)
    stamps_ns = tree.edges[tree.moving(lineage)[0]].stamps_ns
    X, known = tree.lookup(lineage[-1], leaf, stamps_ns[:: 1 + len(stamps_ns) // 100])
    return float(norm(np.ptp(X.position_m[known], axis=0))) if known.any() else 0.0
