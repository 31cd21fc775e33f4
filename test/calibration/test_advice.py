"""The postures that identify advises next, checked by the oracle."""

import numpy as np
from clearance_oracle import Swept, finely, urdf_of

from nino_pose_verify import Settings, identify
from nino_pose_verify.report.identify.terminal import identification_summary
from nino_pose_verify.sim.robot import STAND_IN_URDF


def identified(folder, urdf, names, q, reference, gripper):
    robot = Swept(urdf, names, q)
    X_W, X_G = (robot.poses[:, robot.links.index(link)] for link in (reference, gripper))
    points_m = (np.linalg.inv(X_W) @ X_G @ (0.01, 0.02, 0.01, 1))[:, :3]
    points_m += np.random.default_rng(0).normal(0, 1e-4, points_m.shape)
    header = ",".join([*(f"{name} [rad]" for name in names), "m_x_m,m_y_m,m_z_m"])
    np.savetxt(folder / "a.csv", np.hstack([q, points_m]), "%.6f", ",", header=header, comments="")
    (folder / "a.urdf").write_text(urdf)
    settings = Settings(
        robot_model=folder / "a.urdf", reference_frame=reference, gripper_frame=gripper
    )
    return identify(folder / "a.csv", settings)


def test_next_postures_and_the_moves_between_them_stay_above_the_table(tmp_path):
    joints = [("base", "a", "0 0 0.15", "0 0 1"), ("a", "b", "0 0 0", "0 1 0")]
    urdf = urdf_of([*joints, ("b", "c", "0.3 0 0", "0 1 0"), ("c", "tip", "0.3 0 0", None)])
    names = ["a_joint", "b_joint", "c_joint"]
    q = np.random.default_rng(1).uniform((-1, -1.5, -1), (1, 0.2, 2), (80, 3))
    q = q[Swept(urdf, names, q).at[:, -1, 2] > 0.01][:25]
    result = identified(tmp_path, urdf, names, q, "base", "tip")
    robot = Swept(urdf, names, finely(np.array(result.next_postures)))
    assert len(result.next_postures) == 5
    assert min(robot.lowest(), robot.nearest(0.03)) >= 0.03
    assert "Margin: 30 mm" in identification_summary({"": result}, tmp_path, details=True)


def test_no_postures_are_advised_for_a_leg(tmp_path):
    names = [
        f"l_{name}"
        for name in ["hip_yaw", "hip_roll", "hip_pitch", "knee", "ankle_pitch", "ankle_roll"]
    ]
    q = np.random.default_rng(1).uniform(0, 0.6, (20, 6))
    result = identified(tmp_path, STAND_IN_URDF.read_text(), names, q, "base_link", "l_sole")
    assert (result.next_postures, result.next_gain) == ((), 0)
    assert "No next postures" in identification_summary({"": result}, tmp_path, details=True)
