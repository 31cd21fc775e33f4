"""From inputs and settings to a result."""

from nino_pose_verify.api.commands import compare, survey, verify, write_report
from nino_pose_verify.api.fits import calibrate, calibrate_pairs, identify
from nino_pose_verify.api.loading import load, sample

__all__ = [
    "calibrate",
    "calibrate_pairs",
    "compare",
    "identify",
    "load",
    "sample",
    "survey",
    "verify",
    "write_report",
]
