"""Paths as users type them."""

import os
from pathlib import Path


def user_path(typed: str | os.PathLike[str]) -> Path:
    """Expand a leading ``~``. Unlike pathlib, leave the name of an unknown user as it is."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111
