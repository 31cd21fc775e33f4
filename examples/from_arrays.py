"""Calibrate on one made-up motion and verify another, with arrays and no files."""

import numpy as np

from nino_pose_verify import Pose, PoseSeries, Settings, calibrate, verify

rng = np.random.default_rng(0)
X_MW = Pose.from_euler((1.0, -0.5, 0.2), (0, 0, 0.7), "sxyz")  # The robot's world, seen by mocap.
X_GB = Pose((0.03, 0.0, 0.05))  # The marker body on the gripper.


def record(start_s):
    """Return 30 s of what the robot reports and of what mocap sees."""
    t = start_s + np.arange(0, 30, 0.01)
    position_m = (0.4, 0.0, 0.3) + 0.1 * np.sin(np.outer(t, (0.9, 1.3, 0.53)))
    X_WG = Pose.from_euler(position_m, 0.5 * np.sin(np.outer(t, (0.7, 0.41, 1.1))), "sxyz")
    noise = Pose.from_euler(*rng.normal(0, [[[0.0002]], [[0.001]]], (2, len(t), 3)), "sxyz")
    return PoseSeries(t, X_WG), PoseSeries(t, X_MW @ X_WG @ X_GB @ noise)


robot, mocap = record(0)
# Frames that are fitted to the robot can test its motion, and not where it is.
limits = Settings(position_tolerance_m=0.005, orientation_tolerance_deg=2, judged_claim="motion")
calibration = calibrate(robot, limits, mocap=mocap)
print(calibration.summary(), end="\n\n")

robot, mocap = record(100)
result = verify(robot, calibration.settings, mocap=mocap)
print(result.summary())

samples = result.per_sample
worst = np.nanargmax(samples.position_error_m)
print(f"The worst is {samples.position_error_m[worst]:.4f} m, at {samples.time_s[worst]:.2f} s.")
