"""Fit the mocap origin, the marker's place on the gripper and the time offset."""

from nino_pose_verify.calibration.calibrate import fit_calibration, fit_frames
from nino_pose_verify.calibration.support import motion_shortfall
from nino_pose_verify.data.calibration_results import CalibrationResult
from nino_pose_verify.estimation.time_offset.search import fit_time_offset

__all__ = [
    "CalibrationResult",
    "fit_calibration",
    "fit_frames",
    "fit_time_offset",
    "motion_shortfall",
]
