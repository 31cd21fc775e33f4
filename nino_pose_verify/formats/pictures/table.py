"""The pictures that a posture table names in its column ``image``."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from nino_pose_verify.camera.board import Rig
from nino_pose_verify.camera.corners import why_unseen
from nino_pose_verify.camera.measurement import Sitting
from nino_pose_verify.camera.postures import with_poses
from nino_pose_verify.camera.shots import Shot
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.errors import InputError, did_you_mean
from nino_pose_verify.formats.pictures.boards import load_rig, read_camera_info
from nino_pose_verify.formats.pictures.files import read_grey
from nino_pose_verify.paths import user_path
from nino_pose_verify.settings import Settings

MOST_PICTURES = 1000
#: Each holds a picture several times over, so this bounds the memory.
_THREADS = 2
#: So many pictures without the board are searched for another one.
_EXPLAINED = 3


def with_pictures(table: Recording, settings: Settings) -> Recording:
    """Return the table with the poses that its pictures give."""
    if len(table.images) > MOST_PICTURES:
        raise InputError(
            f"{table.path} names {len(table.images)} pictures, and the limit is {MOST_PICTURES}. "
            "Keep a part of its rows: 40 are plenty."
        )
    rig, info = load_rig(settings), read_camera_info(settings.camera_info)
    files = [_located(name, table.path) if name else None for name in table.images]
    with ThreadPoolExecutor(_THREADS) as pool:
        shots = list(pool.map(lambda file: file and _shot(file, rig, _version(file)), files))
    names = [name or f"row {row}" for row, name in enumerate(table.images, 1)]
    hint = "Fill in its column image." if not any(files) else _hint(files, shots, rig)
    spare = _spare_rows(table, shots)
    whole = with_poses(table, Sitting(table.path, rig, names, shots, info, hint, spare), settings)
    kept = np.setdiff1d(np.arange(len(shots)), [*spare])
    return replace(
        whole,
        streams=[each[kept] for each in whole.streams],
        reported=whole.reported and whole.reported[kept],
        joints=whole.joints and whole.joints[kept],
        joint_commands=whole.joint_commands and whole.joint_commands[kept],
    )


def _spare_rows(table: Recording, shots: Sequence[Shot | None]) -> frozenset[int]:
    """Return the rows that hold nothing but a picture of the reference board."""
    if not table.reported and not table.joints:
        return frozenset()
    columns = [each.position for each in table.poses] + (
        [table.joints.positions] if table.joints else []
    )
    blank = np.flatnonzero(np.isnan(np.hstack(columns)).all(axis=1)).tolist()
    return frozenset(i for i in blank if (shot := shots[i]) and shot.reference and not shot.board)


def _located(name: str, table: str) -> Path:
    path = Path(table).parent / user_path(name.replace("\\", "/"))
    if not path.is_file():
        beside = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError(
            f"{table} names the picture {name!r}, which is not at {str(path)!r}"
            f"{did_you_mean(path.name, beside)}. Paths count from the table's folder. For a "
            "posture without a picture, leave the cell empty."
        )
    return path


def _version(file: Path) -> tuple[int, ...]:
    found = file.stat()
    return found.st_ino, found.st_mtime_ns, found.st_size


@lru_cache(MOST_PICTURES)
def _shot(file: Path, rig: Rig, version: tuple[int, ...]) -> Shot:
    """A diagnosis reads a table several times."""
    return Shot.of(read_grey(file, str(file)), rig)


def _hint(files: Sequence[Path | None], shots: Sequence[Shot | None], rig: Rig) -> str:
    """Say how a board differs from its file, if it is missing from most pictures."""
    for board, name in zip(rig.boards, ("board", "reference"), strict=False):
        unseen = [f for f, shot in zip(files, shots, strict=True) if f and not getattr(shot, name)]
        if 2 * len(unseen) > len(files):
            some = unseen[:: -(-len(unseen) // _EXPLAINED)]
            hints = (why_unseen(read_grey(file, str(file)), board) for file in some)
            return next(filter(None, hints), "")
    return ""
