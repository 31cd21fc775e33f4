import numpy as np

from nino_pose_verify.kinematics.planning.tour import short_order


def test_points_on_an_ellipse_are_visited_around_it():
    # It is so flat that the nearest point is often across it.
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 30)
    points = np.cos(angles) + 0.1j * np.sin(angles)
    order = short_order(np.abs(points[:, None] - points)).tolist()
    around = np.argsort((angles - angles[0]) % (2 * np.pi)).tolist()
    assert order in (around, [0, *around[:0:-1]])
