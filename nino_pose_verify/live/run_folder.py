"""The folder of one run of a node, which may fail to take files while the node goes on."""

import os
import tempfile
from pathlib import Path

from nino_pose_verify.formats.output import new_run_folder
from nino_pose_verify.paths import user_path
from nino_pose_verify.settings import Settings

#: A launch file names a path in this variable, where the node then links to its folder.
LINK_VARIABLE = "NINO_FOLDER_LINK"


class RunFolder:
    """A new folder under ``output_dir``, named after the node, its namespace and the time."""

    def __init__(self, settings: Settings, prefix: str) -> None:
        ros_home = os.environ.get("ROS_HOME") or "~/.ros"
        self.parent = user_path(settings.output_dir or f"{ros_home}/nino_results").absolute()
        self._prefix = "_".join(filter(None, [prefix, *settings.namespace.split("/")]))
        self._path: Path | None = None

    def __str__(self) -> str:
        return str(self._path or self.parent)

    def made(self) -> Path:
        """Return the folder, after making it if it is not there. May raise OSError."""
        if self._path is None:
            self._path = new_run_folder(self.parent, self._prefix)
            if link := os.environ.get(LINK_VARIABLE):
                Path(link).symlink_to(self._path)
        self._path.mkdir(parents=True, exist_ok=True)
        return self._path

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
