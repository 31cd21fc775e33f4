"""Robot models from files: URDF, xacro or a DH table, told apart by content."""

from collections.abc import Sequence
from pathlib import Path

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.urdf import parse_urdf, uses_xacro
from nino_pose_verify.formats.models.xacro_process import expanded
from nino_pose_verify.formats.models.xml_text import MAX_BYTES, parse_xml, well_formed
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.paths import user_path
from nino_pose_verify.text import decode_text

__all__ = ["is_xacro", "load_model", "load_urdf_text", "parse_urdf"]


def load_model(
    path: str | Path, dh_convention: str | None = None, xacro_args: Sequence[str] = ()
) -> RobotModel:
    """Read a URDF, a xacro file, or a DH table in the ``standard`` or ``modified`` convention."""
    text = load_urdf_text(path, xacro_args)
    if text is None:
        from nino_pose_verify.formats.models.dh_table import read_dh_table

        return read_dh_table(user_path(path), dh_convention)
    try:
        return parse_urdf(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def load_urdf_text(path: str | Path, xacro_args: Sequence[str] = ()) -> str | None:
    """Return the file's URDF, with xacro expanded, or None if the file is not XML."""
    text = _text(path)
    if not text.startswith("<"):
        return None
    try:
        return expanded(user_path(path), xacro_args) if _is_xacro(text) else text
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def is_xacro(path: str | Path) -> bool:
    """Return whether a model that `load_model` takes has to be expanded first."""
    text = _text(path)
    return text.startswith("<") and _is_xacro(text)


def _is_xacro(text: str) -> bool:
    return uses_xacro(parse_xml(well_formed(text)))


def _text(path: str | Path) -> str:
    try:
        with user_path(path).open("rb") as stream:
            return decode_text(stream.read(MAX_BYTES + 1)).lstrip()
    except OSError as error:
        raise InputError(
            f"cannot read the robot model {path}: {error.strerror}. "
            "Give a URDF, a xacro file or a DH table."
        ) from None
