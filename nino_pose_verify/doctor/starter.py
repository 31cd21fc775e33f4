"""The frames, topics and bodies that the data offers for a parameter file to start from."""

import re
from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.diagnosis.sources.trials import Change
from nino_pose_verify.geometry.arrays import norm
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.selection import candidate_topics
from nino_pose_verify.settings import Settings

_TOOL = re.compile(r"grip|tool|tcp|effector|(^|_)ee(_|$)", re.IGNORECASE)
_GRIPPER = re.compile(rf"{_TOOL.pattern}|hand|wrist|palm", re.IGNORECASE)
_SIDES = {
    side: re.compile(rf"{side}|(^|[_/]){side[0]}([_/]|$)", re.IGNORECASE)
    for side in ("left", "right")
}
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
    grippers = _moving_ends(tree)
    if tree.edges and settings.compared_frame not in tree.frames:
        roots = (tree.lineage(leaf)[-1] for leaf in (*grippers, *tree.leaves))
        choices["reference_frame"] = tuple(dict.fromkeys(roots))
    elif model and not tree.edges and any(each.topic for each in streams):
        # Without tf the root stands in for any name, but not once a launch publishes the model.
        choices["reference_frame"] = (model.root,) * (settings.compared_frame not in model.links)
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


def bodies_on_offer(
    tree: TfTree, streams: Sequence[PoseStream], settings: Settings
) -> dict[str, Change]:
    """Return the settings that choose each mocap body, by the name that doctor calls it."""
    if streams and not settings.mocap_frame:
        return {called(s): {"mocap_topic": s.topic, "mocap_body": s.body} for s in streams}
    bodies: dict[str, Change] = {}
    for leaf in tree.leaves:
        lineage = tree.lineage(leaf)
        if tree.moving(lineage) == [leaf] and leaf != settings.gripper_frame:
            is_apart = not (settings.mocap_origin_frame or settings.compared_frame in lineage)
            bodies[leaf] = {"mocap_frame": leaf}
            bodies[leaf] |= {"mocap_origin_frame": lineage[1]} if is_apart else {}
    return bodies


def as_base(body: Change, tree: TfTree, settings: Settings) -> Change:
    """Return the settings that make one of `bodies_on_offer` the base body."""
    if frame := body.get("mocap_frame"):
        # Left open, the origin would follow reference_frame onto the robot.
        origin = settings.mocap_origin_frame or tree.edges[frame].parent
        return {"mocap_base_body": frame, "mocap_origin_frame": origin}
    named = {"mocap_base_topic": body["mocap_topic"], "mocap_base_body": body["mocap_body"]}
    return {setting: name for setting, name in named.items() if name}


def called(stream: PoseStream) -> str:
    """Return a name that no other body of the input has."""
    return " on ".join(filter(None, (stream.body, stream.topic))) or "the measured body"


def frames_on_offer(
    tree: TfTree, settings: Settings, model: RobotModel | None
) -> dict[str, frozenset[str]]:
    """Return the frames that could be a gripper, the likeliest first, with their moving joints."""
    given = [settings.gripper_frame] * bool(settings.gripper_frame)
    if model := model_in_force(tree, settings, model):
        links = _likeliest_first([*given, *model.ends, *filter(_GRIPPER.search, model.links)])
        return {link: model.joints_above(link) for link in links}
    frames = _likeliest_first(
        [*given, *_moving_ends(tree), *filter(_GRIPPER.search, sorted(tree.frames))]
    )
    return {frame: frozenset(tree.moving(tree.lineage(frame))) for frame in frames}


def model_in_force(tree: TfTree, settings: Settings, model: RobotModel | None) -> RobotModel | None:
    """Return the model if the frames are its links, and not those of tf."""
    return model if settings.judges_calculated or not tree.moving(tree.edges) else None


def is_named_like_gripper(frame: str) -> bool:
    """Return whether a frame's name is that of a hand, a wrist or a tool."""
    return bool(_GRIPPER.search(frame))


def grippers_among(frames: Sequence[str]) -> list[str]:
    """Return the frames that are named like a gripper, or all if none is."""
    return list(filter(_GRIPPER.search, frames)) or list(frames)


def namespaces_for(frames: Sequence[str]) -> list[str]:
    """Return a different namespace for each gripper: its side, or else its number."""
    sides = [[side for side, word in _SIDES.items() if word.search(name)] for name in frames]
    if sorted(sides) == [["left"], ["right"]]:
        return [side for (side,) in sides]
    return [f"gripper_{number + 1}" for number in range(len(frames))]


def _moving_ends(tree: TfTree) -> tuple[str, ...]:
    ends = [leaf for leaf in tree.leaves if tree.moving(tree.lineage(leaf))]
    return _likeliest_first(sorted(ends, key=lambda leaf: -_reach_m(tree, leaf)))


def _likeliest_first(names: Sequence[str]) -> tuple[str, ...]:
    named = dict.fromkeys(filter(None, names))
    return tuple(
        sorted(named, key=lambda name: (not _TOOL.search(name), not _GRIPPER.search(name)))
    )


def _reach_m(tree: TfTree, leaf: str) -> float:
    """Return how far a frame moves: of two grippers, the one under test moves more."""
    lineage = tree.lineage(leaf)
    stamps_ns = tree.edges[tree.moving(lineage)[0]].stamps_ns
    X, known = tree.lookup(lineage[-1], leaf, stamps_ns[:: 1 + len(stamps_ns) // 100])
    return float(norm(np.ptp(X.position_m[known], axis=0))) if known.any() else 0.0
