"""corrections.yaml: what a URDF cannot hold of an identified robot."""

from dataclasses import asdict

import yaml

from nino_pose_verify.kinematics.corrections import Corrections

FORMAT_VERSION = 1
_HEAD = """\
# Made by nino-verify identify, for the model that is named below and no other.
# The node joint_corrector and the setting robot_corrections apply it to joint feedback.
# Values are in radians and metres.
"""


def format_corrections(corrections: Corrections, model_file: str) -> str:
    """Return the file's text. ``model_file`` is the name of the model's, which lies beside it."""
    document = {"format_version": FORMAT_VERSION, "robot_model": model_file, **asdict(corrections)}
    text = yaml.safe_dump(document, default_flow_style=None, sort_keys=False, allow_unicode=True)
    return _HEAD + text
