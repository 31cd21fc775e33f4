"""The folder of one run of a node, which may fail to take files while the node goes on."""

import contextlib
import os
import tempfile
from pathlib import Path

from nino_pose_verify.formats.output import new_run_folder
from nino_pose_verify.paths import shortest, user_path
from nino_pose_verify.settings import Settings

#: A launch file names a path in this variable, where the node then links to its folder.
LINK_VARIABLE = "NINO_FOLDER_LINK"
#: In this one it names the folder that several grippers share.
SHARED_VARIABLE = "NINO_SHARED_FOLDER"
#: What the names of the newest run and the newest calibration begin with.
LATEST = "latest"


def output_folder(settings: Settings) -> Path:
    """Return ``output_dir``, or what stands for it."""
    ros_home = os.environ.get("ROS_HOME") or "~/.ros"
    return user_path(settings.output_dir or f"{ros_home}/nino_results").absolute()


def latest_run(settings: Settings) -> Path:
    """Return the link to a gripper's newest run."""
    return output_folder(settings) / _named(LATEST, settings)


def latest_calibration(settings: Settings) -> Path:
    """Return the copy of a gripper's newest calibration."""
    return output_folder(settings) / f"{_named(f'{LATEST}_calibration', settings)}.yaml"


class RunFolder:
    """A new folder under ``output_dir``, named after the node, its namespace and the time.

    It goes ``within`` another if one is given, and becomes the `latest_run` if it ``is_run``.
    """

    def __init__(
        self, settings: Settings, prefix: str, *, is_run: bool = False, within: Path | None = None
    ) -> None:
        self.parent = Path(within or os.environ.get(SHARED_VARIABLE) or output_folder(settings))
        self._prefix = _named(prefix, settings)
        self._latest = latest_run(settings) if is_run else None
        self._path: Path | None = None

    def __str__(self) -> str:
        return str(self._path or self.parent)

    def made(self) -> Path:
        """Return the folder, after making it if it is not there. May raise OSError."""
        if self._path is None:
            self._path = new_run_folder(self.parent, self._prefix)
            if link := os.environ.get(LINK_VARIABLE):
                Path(link).symlink_to(self._path)
            if self._latest:
                _relink(self._latest, self._path)
        self._path.mkdir(parents=True, exist_ok=True)
        return self._path

    @property
    def short(self) -> Path:
        """What to type for the folder: its fixed name while that leads here."""
        path = Path(str(self))
        path = self._latest if self._latest and self._latest.resolve() == path.resolve() else path
        return shortest(path)

    def write_error(self) -> OSError | None:
        """Try to write here, and return the error if the folder takes no file or is full."""
        try:
            with tempfile.TemporaryFile(dir=self.made(), buffering=0) as file:
                file.write(b"\n")
        except OSError as error:
            return error
        return None

    def explain(self, error: OSError) -> str:
        """Return a sentence on a failure to write here."""
        return (
            f"cannot write to {self} ({error.strerror or error}). "
            "Free some space, or check output_dir and its permissions."
        )


def _named(prefix: str, settings: Settings) -> str:
    return "_".join(filter(None, [prefix, *settings.namespace.split("/")]))


def _relink(link: Path, folder: Path) -> None:
    """A file or folder of the user's keeps that name, and some disks take no links."""
    with contextlib.suppress(OSError):
        if link.is_symlink():
            link.unlink()
        link.symlink_to(os.path.relpath(folder, link.parent))
