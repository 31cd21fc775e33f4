"""Open whatever a user names as input, by its content."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np

from nino_pose_verify.camera.postures import Postures
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.data.recording_log import join_chunks
from nino_pose_verify.data.series import PoseSeries, recording_of
from nino_pose_verify.errors import InputError, did_you_mean
from nino_pose_verify.formats.bags.files import is_bag
from nino_pose_verify.formats.bags.reader import Progress, bag_chunks
from nino_pose_verify.formats.bags.topics import Selection
from nino_pose_verify.formats.c3d_file import is_c3d, read_c3d
from nino_pose_verify.formats.journal import is_journal, read_run
from nino_pose_verify.formats.models.corrections import load_robot
from nino_pose_verify.formats.models.reader import is_xacro, parse_urdf
from nino_pose_verify.formats.run_folders import run_of
from nino_pose_verify.formats.tables.layouts.sampler import POSES_FILE
from nino_pose_verify.formats.tables.plain.joints import named_as_in
from nino_pose_verify.formats.tables.postures import by_content, in_rows_of
from nino_pose_verify.formats.tables.reader import open_sheet, read_sheet_as
from nino_pose_verify.formats.tape import TAPE_FILE, tape_chunks
from nino_pose_verify.kinematics.corrections import Corrections
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.paths import user_path
from nino_pose_verify.pipeline.mocap.markers import with_marker_bodies
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

Source = str | Path | PoseSeries | Postures
_Robot = tuple[RobotModel | None, Corrections | None]

#: The simulator's URDF has this name, so that no result of it passes for a real robot's.
STAND_IN_NAME = "stand_in_biped"
STAND_IN_NOTE: str = remark("stand_in")


def both_sides(
    recording: Source,
    settings: Settings,
    mocap: Source | None,
    progress: Progress | None,
    *,
    every_topic: bool = False,
) -> tuple[Iterator[Recording], Iterator[Recording] | None]:
    """Return the chunks of the input, and those of mocap if it is in another file or sheet."""
    if mocap is None:
        return input_chunks(recording, settings, progress, every_topic=every_topic), None
    if isinstance(recording, PoseSeries) and recording is mocap:
        raise InputError(
            "one PoseSeries is given as both sides, so it would be compared with itself."
        )
    chunks = input_chunks(recording, settings, progress, mocap=False, every_topic=every_topic)
    mocap_chunks = input_chunks(
        mocap, settings, progress, robot=False, every_topic=every_topic, prefix="mocap_"
    )
    paths = [_existing(each) for each in (recording, mocap) if isinstance(each, str | PathLike)]
    if len(paths) == 2 and not any(is_bag(p) or is_c3d(p) or is_journal(p) for p in paths):
        main, separate = _two_tables(paths[0], paths[1], settings)
        chunks = mocap_chunks = iter(())
    else:
        main, separate = next(chunks), next(mocap_chunks)
    if main.kind == separate.kind == "postures" and separate.poses:
        separate = in_rows_of(main, separate)
    is_one_file = Path(main.path).resolve() == Path(separate.path).resolve()
    # Two sheets of a workbook, or two sets of columns, are as good as two files.
    shared = (
        np.array_equal(a.position, b.position, True) for a in main.poses for b in separate.poses
    )
    if not (is_one_file and (main.kind == "bag" or any(shared))):
        return chain([main], chunks), chain([separate], mocap_chunks)
    if main.kind != "bag" and len(main.poses) < 2:
        raise InputError(
            f"{main.path} is given as both the robot's poses and the measured ones, so it would "
            "be compared with itself. Give the file of measurements with --mocap."
        )
    return both_sides(recording, settings, None, progress, every_topic=every_topic)


def _two_tables(robot: Path, mocap: Path, settings: Settings) -> tuple[Recording, Recording]:
    """Read them together, since either may show that the rows of both are postures."""
    sheet, loaded = open_sheet(robot, settings), load_robot(settings)
    readers = (
        partial(read_sheet_as, sheet, joints=_joints(loaded), joints_suffice=settings.has_model),
        partial(read_sheet_as, open_sheet(mocap, settings, "mocap_")),
    )
    main, separate = by_content(readers, settings, is_run=True)
    return with_model(main, settings, loaded), with_marker_bodies(separate, settings)


def _joints(robot: _Robot | None) -> list[str]:
    model = robot[0] if robot else None
    return [name for name, joint in model.joints.items() if joint.moves] if model else []


def _existing(typed: str | Path) -> Path:
    path = user_path(typed)
    if not path.exists():
        beside = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError(f"no file or folder {str(path)!r}{did_you_mean(path.name, beside)}.")
    if is_journal(path) and not any((path / name).exists() for name in (TAPE_FILE, POSES_FILE)):
        raise InputError(
            f"{path} is a verifier's folder without {TAPE_FILE}, so it holds errors and no raw "
            "data. Only 'nino-verify verify' reads it, without --fit, --sync or --mocap. Give "
            "the bag, or make a new run."
        )
    return path


def input_chunks(
    path: Source,
    settings: Settings,
    progress: Progress | None = None,
    *,
    robot: bool = True,
    mocap: bool = True,
    every_topic: bool = False,
    prefix: str = "",
) -> Iterator[Recording]:
    """Yield a bag in chunks, or a table or a sampler recording whole.

    Of a bag, only the sides asked for are read, and of the pose topics only those that the
    settings name, if they name any. The robot's side comes with its model. With the ``prefix``
    ``mocap_``, a table goes by ``mocap_sheet`` and ``mocap_columns``.
    """
    if isinstance(path, PoseSeries):
        table = recording_of(path, robot=robot)
        yield with_model(table, settings) if robot else table
        return
    if isinstance(path, Postures):
        yield path.measured(settings)
        return
    path = _existing(run[0] if (run := run_of(path, settings)) else path)
    if is_bag(path) and robot and mocap and (settings.camera_topic or settings.has_board):
        from nino_pose_verify.formats.pictures.bag import read_rests

        yield read_rests(path, input_chunks(path, settings, None, mocap=False), settings, progress)
        return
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
    loaded = load_robot(settings) if robot else None
    if is_bag(path):
        chunks = bag_chunks(path, selection, progress)
    elif is_journal(path) and (path / TAPE_FILE).exists():
        chunks = tape_chunks(path, read_run(path).raw_bytes, progress)
    else:
        if is_c3d(path):
            table = read_c3d(path)
        else:
            sheet = open_sheet(path, settings, prefix)
            suffice = settings.has_model and not mocap
            read = partial(read_sheet_as, sheet, joints=_joints(loaded), joints_suffice=suffice)
            (table,) = by_content([read], settings, is_run=robot and mocap)
            table = _as_it_stood(table, path if path.is_dir() else path.parent)
        chunks = iter([with_marker_bodies(table, settings) if mocap else table])
    first = next(chunks)
    first = with_model(first, settings, loaded) if robot else first
    if first.images and mocap:
        from nino_pose_verify.formats.pictures.table import with_pictures

        first = with_pictures(first, settings)
    yield first
    for chunk in chunks:
        has_other_model = robot and chunk.robot_description and not settings.has_model
        yield with_model(chunk, settings) if has_other_model else chunk


def _as_it_stood(table: Recording, folder: Path) -> Recording:
    """Give the table of a camera's run the robot's description, and the place of its model."""
    if not (table.images and (folder / TAPE_FILE).exists()):
        return table
    beside = join_chunks(tape_chunks(folder, 0, None))
    return replace(table, transforms=beside.transforms, robot_description=beside.robot_description)


def with_model(recording: Recording, settings: Settings, loaded: _Robot | None = None) -> Recording:
    """Add the settings' model and corrections, else any usable model of the recording's own."""
    (model, corrections), text = loaded or load_robot(settings), recording.robot_description
    notes = [STAND_IN_NOTE] * (STAND_IN_NAME in (text or ""))
    if model is None and text and recording.joints is not None:
        try:
            model = parse_urdf(text)
        except InputError as error:
            notes.append(remark("description_unused", error=str(error)))
    notes += model.notes if model else ()
    recording = named_as_in(model, recording) if model and recording.kind != "bag" else recording
    applied = set(recording.applied)
    if model and model.tip:  # Only a DH table gives a model a tip.
        applied.add("dh_convention")
    if settings.xacro_args and settings.robot_model and is_xacro(settings.robot_model):
        applied.add("xacro_args")
    said = (*recording.notes, *notes)
    return replace(
        recording, model=model, corrections=corrections, applied=frozenset(applied), notes=said
    )
