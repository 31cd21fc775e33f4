"""Fit the mocap origin, the marker's place on the gripper and the time offset."""

from nino_pose_verify.calibration.calibrate import KEEPABLE, fit_calibration
from nino_pose_verify.calibration.support import motion_shortfall
from nino_pose_verify.calibration.time_offset import fit_time_offset
from nino_pose_verify.data.calibration_results import CalibrationResult, Fold

__all__ = [
    "KEEPABLE",
    "CalibrationResult",
    "Fold",
    "fit_calibration",
    "fit_time_offset",
    "motion_shortfall",
]
