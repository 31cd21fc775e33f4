"""Find the files that make up a bag, trusting their contents over metadata.yaml."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.formats.bags.zstd import ZSTD_MAGIC, first_bytes
from nino_pose_verify.remarks import remark

Storage = Literal["mcap", "sqlite3", "ros1"]

METADATA = "metadata.yaml"
MCAP_MAGIC = b"\x89MCAP0\r\n"

_MAGICS: dict[bytes, Storage] = {
    MCAP_MAGIC: "mcap",
    b"SQLite format 3\x00": "sqlite3",
    b"#ROSBAG V": "ros1",
}
_METADATA_KEY = "rosbag2_bagfile_information"
_MAX_METADATA_BYTES = 4_000_000
_SUFFIX = re.compile(r"\.(mcap|db3|bag)(\.zstd?|\.active)?$", re.IGNORECASE)
#: Newer releases of rosbag2 put a part's number first, and the time of its start last.
_PART_NAMES = (
    re.compile(r"(?P<number>[0-9]{1,5})_(?P<name>.*)_\d{4}_\d\d_\d\d-\d\d_\d\d_\d\d"),
    re.compile(r"(?P<name>.*)_(?P<number>[0-9]{1,5})"),
)


@dataclass(frozen=True)
class BagFiles:
    """A bag's storage files in order of recording."""

    parts: list[Path]
    damage: list[str] = field(default_factory=list)
    """Why part of the recording may be missing, a sentence each."""
    message_count: int | None = None
    """How many messages metadata.yaml says the parts hold."""


def storage_of(file: Path) -> Storage | None:
    """Return the format of a file, looking inside one that is compressed with zstd."""
    start = _start(file, 16)
    if start.startswith(ZSTD_MAGIC):
        start = first_bytes(file, 16)
    return next((kind for magic, kind in _MAGICS.items() if start.startswith(magic)), None)


def is_bag(path: str | Path) -> bool:
    """Return whether ``path`` is a bag's folder, its metadata.yaml or one of its storage files."""
    path = Path(path)
    try:
        if path.is_dir():
            return _is_metadata(path / METADATA) or any(map(storage_of, _storage_files(path)))
        if path.name == METADATA:
            return is_bag(path.parent)
        return storage_of(path) is not None or (_is_part(path) and not path.stat().st_size)
    except OSError:
        return False


def find_files(path: Path) -> BagFiles:
    """Return the files to read for a folder, a metadata.yaml or a single storage file."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a bag's folder, or a .mcap, .db3 or .bag.")
    if path.is_dir():
        return _folder(path)
    return _folder(path.parent) if path.name == METADATA else _single(path)


def _folder(folder: Path) -> BagFiles:
    found = {_stem(file.name): file for file in _storage_files(folder)}
    if not found:
        raise InputError(
            f"{folder} holds no .mcap, .db3 or .bag file. "
            "Give the folder that the recorder wrote, with all of its files."
        )
    listed, message_count = _metadata(folder)
    if any(stem in found for stem in listed):
        series = {_series(stem)[0] for stem in listed if _series(stem)[1] >= 0}
        extra = [stem for stem in found if stem not in listed and _series(stem)[0] in series]
        extra = [stem for stem in extra if _series(stem)[1] >= 0]
        missing = [name for stem, name in listed.items() if stem not in found]
        stems = [stem for stem in listed if stem in found]
        damage: list[str] = [remark("parts_missing", names=missing)] if missing else []
        if extra:
            stems = sorted(stems + extra, key=_series)
            damage.append(remark("parts_unlisted", names=[found[stem].name for stem in extra]))
        return BagFiles([found[stem] for stem in stems], damage, None if extra else message_count)

    stems = sorted(found, key=_series)
    parts = [found[stem] for stem in stems]
    names = [part.name for part in parts]
    series_of = set(map(_series, stems))
    if len({name for name, _ in series_of}) > 1 or len(series_of) < len(stems):
        raise InputError(
            f"{folder} holds several recordings: {listing(names)}. Give the path of one."
        )
    damage = _missing_numbers(stems)
    if listed:
        damage.append(remark("parts_renamed", listed=[*listed.values()], names=names))
    elif storage_of(parts[0]) != "ros1":
        damage.append(remark("no_metadata", exists=(folder / METADATA).exists(), names=names))
    return BagFiles(parts, damage, message_count)


def _single(file: Path) -> BagFiles:
    stem = _stem(file.name)
    listed, message_count = _metadata(file.parent)
    if list(listed) == [stem]:
        return BagFiles([file], message_count=message_count)
    if stem in listed or _has_sibling(file):
        return BagFiles([file], [remark("one_part", file=file.name)])
    if storage_of(file) == "sqlite3":
        return BagFiles([file], [remark("no_own_metadata", file=file.name)])
    return BagFiles([file])


def _has_sibling(file: Path) -> bool:
    """Return whether a file is numbered as rosbag2 numbers the parts, from 0, beside another."""
    name, number = _series(_stem(file.name))
    if number < 0:
        return False
    series = [_series(_stem(other.name)) for other in _storage_files(file.parent)]
    numbers = {each for other, each in series if other == name}
    return 0 in numbers and max(numbers) > 0


def _missing_numbers(stems: list[str]) -> list[str]:
    numbers = {_series(stem)[1] for stem in stems}
    missing = [str(number) for number in range(max(numbers)) if number not in numbers]
    return [remark("numbers_missing", numbers=missing)] if missing else []


def _metadata(folder: Path) -> tuple[dict[str, str], int | None]:
    """Return the listed files by stem and the message count, or nothing if they cannot be read."""
    file = folder / METADATA
    if not file.is_file() or file.stat().st_size > _MAX_METADATA_BYTES:
        return {}, None
    import yaml

    try:
        information = yaml.safe_load(file.read_bytes())[_METADATA_KEY]
        paths, count = information["relative_file_paths"], information.get("message_count")
        # Old recorders put the folder's name in front.
        names = [re.split(r"[/\\]", path)[-1] for path in paths]
    except (yaml.YAMLError, OSError, LookupError, TypeError, ValueError, RecursionError):
        return {}, None
    return {_stem(name): name for name in names}, count if isinstance(count, int) else None


def _storage_files(folder: Path) -> list[Path]:
    """Return a folder's storage files. Of two with one stem, the compressed one comes last."""
    files = sorted(file for file in folder.iterdir() if not file.name.startswith("."))
    return [
        file for file in files if _is_part(file) or (os.access(file, os.R_OK) and storage_of(file))
    ]


def _is_part(file: Path) -> bool:
    return file.is_file() and _SUFFIX.search(file.name) is not None


def _is_metadata(file: Path) -> bool:
    return _METADATA_KEY.encode() in _start(file, 4096)


def _start(file: Path, size: int) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as stream:
        return stream.read(size)


def _stem(name: str) -> str:
    return _SUFFIX.sub("", name)


def _series(stem: str) -> tuple[str, int]:
    """Split ``run_12`` into the recording's name and the part's number, which is -1 if absent."""
    match = next(filter(None, (pattern.fullmatch(stem) for pattern in _PART_NAMES)), None)
    return (match["name"], int(match["number"])) if match else (stem, -1)
