"""A parameter file to start from, made of what the data offers."""

import re
from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.geometry.arrays import norm
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.selection import candidate_topics
from nino_pose_verify.settings import Settings

_GRIPPER = re.compile(r"grip|hand|tool|tcp|effector|(^|_)ee(_|$)|wrist|palm", re.IGNORECASE)
#: Each setting that the lab must decide, and what it could be, the likeliest first.
Choices = dict[str, tuple[str, ...]]


def mocap_candidates(mocap: MocapSource, settings: Settings) -> list[PoseStream]:
    """Return every body that could be the gripper's."""
    topics = candidate_topics({n: t.type for n, t in mocap.recording.topics.items()}, settings)
    return [
        s
        for s in mocap.offered
        if s.role == "measured" and (mocap.recording.kind != "bag" or s.topic in topics)
    ]


def open_choices(
    tree: TfTree, streams: Sequence[PoseStream], settings: Settings, model: RobotModel | None = None
) -> Choices:
    """Return the frames, topics and bodies that the settings leave open or get wrong."""
    choices: Choices = {}
    reach_m = {
        leaf: _reach_m(tree, leaf) for leaf in tree.leaves if tree.moving(tree.lineage(leaf))
    }
    grippers = _likeliest_first(sorted(reach_m, key=lambda leaf: -reach_m[leaf]))
    if tree.edges and settings.compared_frame not in tree.frames:
        roots = (tree.lineage(leaf)[-1] for leaf in (*grippers, *tree.leaves))
        choices["reference_frame"] = tuple(dict.fromkeys(roots))
    if tree.edges and not (
        settings.gripper_frame or settings.pose_topic or settings.judges_calculated
    ):
        choices["gripper_frame"] = grippers or tuple(tree.leaves)
    elif model and not (settings.gripper_frame or settings.judged_topic or model.tip):
        choices["gripper_frame"] = _likeliest_first(model.ends)
    if not settings.mocap_frame:
        if not settings.mocap_topic:
            choices["mocap_topic"] = _likeliest_first([s.topic for s in streams])
        if not settings.mocap_body:
            choices["mocap_body"] = _likeliest_first([s.body for s in streams])
        if not (streams or settings.mocap_topic):
            choices["mocap_frame"] = tuple(tree.moving(tree.leaves))
    return {setting: candidates for setting, candidates in choices.items() if candidates}


def _likeliest_first(names: Sequence[str]) -> tuple[str, ...]:
    named = dict.fromkeys(filter(None, names))
    return tuple(sorted(named, key=lambda name: not _GRIPPER.search(name)))


def _reach_m(tree: TfTree, leaf: str) -> float:
    """Return how far a frame moves: of two grippers, the one under test moves more."""
    lineage = tree.lineage(leaf)
    stamps_ns = tree.edges[tree.moving(lineage)[0]].stamps_ns
    X, known = tree.lookup(lineage[-1], leaf, stamps_ns[:: 1 + len(stamps_ns) // 100])
    return float(norm(np.ptp(X.position_m[known], axis=0))) if known.any() else 0.0
