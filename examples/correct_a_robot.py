"""Find a made-up arm's wrong elbow zero from 40 postures, and write the corrected model."""

from pathlib import Path

import numpy as np

from nino_pose_verify import Pose, PoseSeries, Settings, identify, write_report

MODEL = Path(__file__).parent / "arm_dh.csv"
JOINTS = ("waist", "shoulder", "elbow")
rng = np.random.default_rng(0)


def gripper(q):
    """Return the gripper's pose for each row of joint angles."""
    X = Pose()
    table = np.loadtxt(MODEL, delimiter=",", skiprows=1, usecols=(1, 2, 3, 4))
    for (a_mm, d_mm, alpha_deg, offset_deg), angle in zip(table, q.T, strict=True):
        turn = np.outer(angle + np.radians(offset_deg), (0, 0, 1))
        X = X @ Pose.from_rotation_vector((0, 0, d_mm / 1000), turn)
        X = X @ Pose.from_rotation_vector((a_mm / 1000, 0, 0), (np.radians(alpha_deg), 0, 0))
    return X


feedback = rng.uniform(-1, 1, (40, 3))
true_m = gripper(feedback + np.radians([0, 0, 2])).position_m

result = identify(
    PoseSeries(None, None, dict(zip(JOINTS, feedback.T, strict=True))),
    Settings(robot_model=MODEL, dh_convention="standard"),
    mocap=PoseSeries(None, true_m + rng.normal(0, 0.0002, true_m.shape)),
    keep=("mocap_in_reference", "gripper_in_body"),  # Measured in the robot's own frames.
)
print(result.summary())
print("Report:", write_report(result, "corrected_arm"))
