"""Open whatever a user names as input, by its content."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.errors import InputError, did_you_mean
from nino_pose_verify.formats.bags.reader import Selection, is_bag, read_bag
from nino_pose_verify.formats.models.reader import load_model, parse_urdf
from nino_pose_verify.formats.tables.reader import read_table
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.paths import user_path
from nino_pose_verify.settings import Settings

Progress = Callable[[int, int], None]


def read_input(
    path: str | Path,
    settings: Settings,
    progress: Progress | None = None,
    *,
    robot: bool = True,
    mocap: bool = True,
    everything: bool = False,
) -> Recording:
    """Read a bag, a table or a sampler recording.

    Of a bag, only what the settings name for the sides asked for is read, unless ``everything``
    asks for all of tf and every pose topic.
    """
    path = user_path(path)
    if not path.exists():
        beside = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError(f"no file or folder {str(path)!r}{did_you_mean(path.name, beside)}.")
    if is_bag(path):
        selection = _selection(settings, robot, mocap)
        if everything:
            selection = replace(selection, pose_topics=None, frames=None)
        recording = read_bag(path, selection, progress)
        if selection.frames and _needs_tf_of_base(recording, settings):
            return read_bag(path, replace(selection, frames=None), progress)
        return recording
    return read_table(path, settings)


def read_model(recording: Recording, settings: Settings) -> tuple[RobotModel | None, list[str]]:
    """Return ``robot_model``, else the recording's own if it can be used, and any note on it."""
    if settings.robot_model:
        return load_model(settings.robot_model, settings.dh_convention), []
    try:
        text = recording.robot_description
        return parse_urdf(text) if text and recording.joints else None, []
    except InputError as error:
        return None, [f"The recorded /robot_description is not used: {error}"]


def _needs_tf_of_base(recording: Recording, settings: Settings) -> bool:
    """Where tf lacks the gripper, joints stand in, and only the model knows which edges count."""
    children = {each.child.removeprefix("/") for each in recording.transforms}
    return bool(recording.joints and children and settings.gripper_frame not in children)


def _selection(settings: Settings, robot: bool, mocap: bool) -> Selection:
    topics, frames = set(), {settings.compared_frame}
    if robot:
        topics.add(settings.pose_topic)
        frames |= {settings.gripper_frame, settings.fallback_reference_frame, settings.gaze_frame}
    if mocap:
        topics |= {settings.mocap_topic, settings.mocap_base_topic}
        frames |= {settings.mocap_frame, settings.mocap_origin_frame, settings.mocap_base_body}
    any_topic = mocap and not (settings.mocap_topic or settings.mocap_frame)
    any_frame = robot and (settings.pose_topic or not settings.gripper_frame)
    return Selection(
        pose_topics=None if any_topic else topics - {""},
        frames=None if any_frame else frames - {""} if robot or settings.mocap_frame else (),
        joint_states_topic=settings.joint_states_topic if robot else "",
        joint_commands_topic=settings.joint_commands_topic if robot else "",
        joints_need_description=not settings.robot_model,
    )
