"""Open whatever a user names as input, by its content."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.errors import InputError, did_you_mean
from nino_pose_verify.formats.bags.files import is_bag
from nino_pose_verify.formats.bags.reader import Progress, bag_chunks
from nino_pose_verify.formats.bags.topics import Selection
from nino_pose_verify.formats.models.corrections import load_robot
from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.paths import user_path
from nino_pose_verify.settings import Settings

#: The simulator's URDF has this name, so that no result of it passes for a real robot's.
STAND_IN_NAME = "stand_in_biped"
STAND_IN_NOTE = "The simulated robot is only a stand-in, not a NINO: its dimensions are assumed."


def input_chunks(
    path: str | Path,
    settings: Settings,
    progress: Progress | None = None,
    *,
    robot: bool = True,
    mocap: bool = True,
    every_topic: bool = False,
) -> Iterator[Recording]:
    """Yield a bag in chunks, or a table or a sampler recording whole.

    Of a bag, only the sides asked for are read, and of the pose topics only those that the
    settings name, if they name any. The robot's side comes with its model.
    """
    path = user_path(path)
    if not path.exists():
        beside = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError(f"no file or folder {str(path)!r}{did_you_mean(path.name, beside)}.")
    topics = {settings.pose_topic} if robot else set()
    topics |= {settings.mocap_topic, settings.mocap_base_topic} if mocap else set()
    every_topic |= mocap and not (settings.mocap_topic or settings.mocap_frame)
    selection = Selection(
        pose_topics=None if every_topic else topics - {""},
        tf=robot or bool(settings.mocap_frame),
        joint_states_topic=settings.joint_states_topic if robot else "",
        joint_commands_topic=settings.joint_commands_topic if robot else "",
        joints_need_description=not settings.has_model,
    )
    if is_bag(path):
        chunks = bag_chunks(path, selection, progress)
    else:
        from nino_pose_verify.formats.tables.reader import read_table

        chunks = iter([read_table(path, settings)])
    first = next(chunks)
    yield with_model(first, settings) if robot else first
    yield from chunks


def with_model(recording: Recording, settings: Settings) -> Recording:
    """Add the settings' model and corrections, else any usable model of the recording's own."""
    (model, corrections), text = load_robot(settings), recording.robot_description
    notes = [STAND_IN_NOTE] * (STAND_IN_NAME in (text or ""))
    if model is None and text and recording.joints is not None:
        try:
            model = parse_urdf(text)
        except InputError as error:
            notes.append(f"/robot_description is not used: {error}")
    # Only a DH table gives a model a tip.
    applied = recording.applied | {"dh_convention"} if model and model.tip else recording.applied
    said = (*recording.notes, *notes)
    return replace(recording, model=model, corrections=corrections, applied=applied, notes=said)
