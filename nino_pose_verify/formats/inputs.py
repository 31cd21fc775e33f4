"""Open whatever a user names as input, by its content."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.errors import InputError, did_you_mean
from nino_pose_verify.formats.bags.files import is_bag
from nino_pose_verify.formats.bags.reader import Progress, bag_chunks
from nino_pose_verify.formats.bags.topics import Selection
from nino_pose_verify.formats.journal import is_journal
from nino_pose_verify.formats.models.corrections import load_robot
from nino_pose_verify.formats.models.reader import is_xacro, parse_urdf
from nino_pose_verify.formats.tables.layouts.sampler import POSES_FILE
from nino_pose_verify.paths import user_path
from nino_pose_verify.settings import Settings

#: The simulator's URDF has this name, so that no result of it passes for a real robot's.
STAND_IN_NAME = "stand_in_biped"
STAND_IN_NOTE = "The simulated robot is only a stand-in, not a NINO: its dimensions are assumed."


def both_sides(
    recording: str | Path,
    settings: Settings,
    mocap: str | Path | None,
    progress: Progress | None,
    *,
    every_topic: bool = False,
) -> tuple[Iterator[Recording], Iterator[Recording] | None]:
    """Return the chunks of the input, and those of mocap if it is in another file."""
    chunks = input_chunks(
        recording, settings, progress, mocap=mocap is None, every_topic=every_topic
    )
    if mocap is None:
        return chunks, None
    mocap_chunks = input_chunks(mocap, settings, progress, robot=False, every_topic=every_topic)
    main, separate = next(chunks), next(mocap_chunks)
    if Path(separate.path).resolve() != Path(main.path).resolve():
        return chain([main], chunks), chain([separate], mocap_chunks)
    if main.kind != "bag" and len(main.streams) + (main.reported is not None) < 2:
        raise InputError(
            f"{main.path} is given as both the robot's poses and mocap, so it would be compared "
            "with itself. Give the mocap system's file with --mocap."
        )
    return both_sides(recording, settings, None, progress, every_topic=every_topic)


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
    if is_journal(path) and not (path / POSES_FILE).exists():
        raise InputError(
            f"{path} is a verifier's folder, which holds errors and no raw data. Only "
            "'nino-verify verify' reads it, without --mocap. For anything else, give the bag."
        )
    topics = {settings.pose_topic} if robot else set()
    topics |= {settings.mocap_topic, settings.mocap_base_topic} if mocap else set()
    every_topic |= mocap and not (settings.mocap_topic or settings.mocap_frame)
    selection = Selection(
        pose_topics=None if every_topic else topics - {""},
        tf=robot or bool(settings.mocap_frame),
        tf_topic=settings.tf_topic,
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
    notes += model.notes if model else ()
    applied = set(recording.applied)
    if model and model.tip:  # Only a DH table gives a model a tip.
        applied.add("dh_convention")
    if settings.xacro_args and settings.robot_model and is_xacro(settings.robot_model):
        applied.add("xacro_args")
    said = (*recording.notes, *notes)
    return replace(
        recording, model=model, corrections=corrections, applied=frozenset(applied), notes=said
    )
