"""What to say when a library is missing that has no apt package, so that rosdep cannot bring it."""

import shlex
import sys

from nino_pose_verify.errors import InputError


def missing_library(what: str, name: str) -> InputError:
    """Return the error for files of a kind that need the library ``name``."""
    install = "-m pip install rosbags mcap c3d"
    how = f"Run: {shlex.quote(sys.executable)} {install}"
    if sys.prefix == sys.base_prefix:  # There Ubuntu 24.04 refuses pip.
        how = (
            "Put it in a virtual environment, and build the workspace with that: "
            f"python3 -m venv --system-site-packages ~/nino && ~/nino/bin/python {install} && "
            "~/nino/bin/python -m colcon build --packages-select nino_pose_verify"
        )
    return InputError(f"{what} need the Python package {name!r}, which is not installed. {how}")
