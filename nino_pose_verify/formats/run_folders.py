"""The folders that live verifiers leave: which there are, and the settings that they ran with."""

import json
import shutil
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.formats.journal import is_journal, read_run
from nino_pose_verify.formats.models.corrections import model_path
from nino_pose_verify.formats.models.reader import load_urdf_text
from nino_pose_verify.formats.output import write_whole
from nino_pose_verify.formats.tables.layouts.sampler import POSES_FILE
from nino_pose_verify.formats.tables.reader import POSTURES_FILE
from nino_pose_verify.paths import user_path
from nino_pose_verify.settings.fields import CAMERA_FILES, Settings

OWN_SETTINGS_FILE = "settings.json"
_FORMAT_VERSION = 1
_COPIED = ("robot_model", "robot_corrections", *CAMERA_FILES)


def copy_files(settings: Settings, folder: Path, prefix: str = "") -> dict[str, Any]:
    """Copy the files that the settings name, with xacro expanded. May raise OSError.

    Return the settings that name the copies.
    """
    values: dict[str, Any] = {"xacro_args": ()}
    for name in _COPIED:
        is_model = name == "robot_model"
        if not (file := model_path(settings) if is_model else getattr(settings, name)):
            continue
        urdf = load_urdf_text(file, settings.xacro_args) if is_model else None
        own = f"{name.removeprefix('robot_')}.yaml"
        if is_model:
            own = f"robot{user_path(file).suffix if urdf is None else '.urdf'}"
        values[name] = prefix + own
        if urdf is None:
            shutil.copyfile(user_path(file), folder / values[name])
        else:
            (folder / values[name]).write_bytes(urdf.encode())
    return values


def save_settings(settings: Settings, copies: Mapping[str, Any], folder: Path) -> None:
    """Write the settings that are in force, with those of `copy_files`. May raise OSError."""
    document = {"format_version": _FORMAT_VERSION, "settings": {**settings.as_dict(), **copies}}
    write_whole(folder / OWN_SETTINGS_FILE, [json.dumps(document).encode()], durable=True)


def runs_in(source: object) -> dict[str, Path]:
    """Return a verifier's folder by namespace, or those within a folder that is no input itself."""
    if not isinstance(source, str | PathLike):
        return {}
    folder, found = user_path(source), dict[str, Path]()
    within = (each for each in sorted(folder.glob("*/")) if not each.is_symlink())
    is_input = any(
        (folder / name).exists() for name in (POSES_FILE, POSTURES_FILE, "metadata.yaml")
    )
    for each in [folder] if is_input or _own_settings(folder) else within:
        if (settings := _own_settings(each)) is None:
            continue
        if found and (settings.namespace in found or not all([settings.namespace, *found])):
            raise InputError(
                f"{folder} holds several runs, such as {each.name}. Name the folder of one, or "
                "several to compare them."
            )
        found[settings.namespace] = each
    return found


def run_of(source: object, given: Settings) -> tuple[Path, Settings] | None:
    """Return the folder of a gripper's live run, and its settings under those that are stated."""
    if not (runs := runs_in(source)):
        return None
    only = next(iter(runs.values())) if len(runs) == 1 and not given.namespace else None
    if not (folder := runs.get(given.namespace) or runs.get("") or only):
        raise InputError(
            f"{source} holds runs for {listing(runs)}. Set namespace to one of them, or to each."
        )
    own = _own_settings(folder)
    assert own
    return folder, own.replace(**given.stated)


def _own_settings(folder: Path) -> Settings | None:
    try:
        document = json.loads((path := folder / OWN_SETTINGS_FILE).read_bytes())
        version, values = document["format_version"], dict(document["settings"])
    except (OSError, ValueError, TypeError, KeyError):  # Other programs use that name too.
        return read_run(folder).run.settings if is_journal(folder) else None
    if version != _FORMAT_VERSION:
        raise InputError(f"{path} is from a later release. Update this package to read it.")
    beside = {name: str(folder / values[name]) for name in _COPIED if values.get(name)}
    return Settings.from_values(values | beside)
