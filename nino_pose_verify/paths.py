"""Paths as users type them."""

import os
from pathlib import Path


def user_path(typed: str | os.PathLike[str]) -> Path:
    """Expand a leading ``~``. Unlike pathlib, leave the name of an unknown user as it is."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def shortest(path: Path) -> Path:
    """Return an absolute path as a user would type it here."""
    return path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path
