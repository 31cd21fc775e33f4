"""suggested.yaml: the settings that correct what the diagnosis found."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from nino_pose_verify.data.results import Finding
from nino_pose_verify.settings.parameter_files import format_parameter_file
from nino_pose_verify.wording import printable

SUGGESTION_FILE = "suggested.yaml"
FRAME_WARNING = (
    "this fix moves a frame, and that can hide a real robot error. "
    "A verdict with it tests the motion only."
)

_FRAMES = ("mocap_in_reference", "gripper_in_body", "tool_in_gripper")


def suggested_settings(findings: Sequence[Finding]) -> dict[str, Any]:
    """Return the whole fix, which the first finding that has settings carries."""
    return next((finding.settings for finding in findings if finding.settings), {})


def moves_a_frame(settings: Mapping[str, Any]) -> bool:
    """Return whether these settings could absorb an error of the robot itself."""
    return any(name in settings for name in _FRAMES)


def suggestion_text(findings: Sequence[Finding], namespace: str = "") -> str:
    """Return the fix as a parameter file, with the causes in its comments."""
    settings = suggested_settings(findings)
    comments = ["Suggested by nino-verify. Give this file last, after your own settings."]
    comments += [f"Finding ({finding.kind}): {finding.message}" for finding in findings]
    if moves_a_frame(settings):
        comments.append(f"Warning: {FRAME_WARNING}")
    # YAML refuses control characters even in a comment.
    comments = [textwrap.fill(printable(each), 98) for each in comments]
    return format_parameter_file(settings, comments, namespace)
