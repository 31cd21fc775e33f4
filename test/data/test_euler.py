import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from nino_pose_verify.data.euler import euler_quaternions
from nino_pose_verify.data.recording import EulerAngles
from nino_pose_verify.errors import InputError

ANGLES = np.array([[10.0, 20.0, 30.0], [1.0, np.nan, 3.0]])


@pytest.mark.parametrize(
    ("order", "by_axis", "expected"),
    [
        ("sxyz", True, ("xyz", [10, 20, 30])),
        ("rzxy", True, ("ZXY", [30, 10, 20])),
        ("rzxy", False, ("ZXY", [10, 20, 30])),
    ],
)
def test_quaternions_agree_with_scipy(order, by_axis, expected):
    q = euler_quaternions(EulerAngles(ANGLES, "deg", order, by_axis))
    assert abs(q[0] @ Rotation.from_euler(*expected, degrees=True).as_quat()) == pytest.approx(1)
    assert np.isnan(q[1]).all()


def test_angles_by_axis_cannot_repeat_an_axis():
    with pytest.raises(InputError, match="--euler-order"):
        euler_quaternions(EulerAngles(ANGLES, "deg", "rzyz", by_axis=True))
