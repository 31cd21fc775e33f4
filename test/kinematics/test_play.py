import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nino_pose_verify.kinematics.joint_errors import play


def test_play_by_hand():
    sides, _ = play(np.array([0.0, 0.5, 3.0, 2.5, 2.0, 0.0, 1.0]), gap=2.0)
    np.testing.assert_allclose(sides, [np.nan, np.nan, -1, -0.5, 0, 1, 0])


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=70), st.floats(0.01, 1), st.floats(-1, 1))
def test_play_is_the_step_by_step_rule_wherever_the_joint_began(drive, gap, start):
    joint, expected = drive[0] + start * gap / 2, []
    for position in drive:
        joint = min(max(joint, position - gap / 2), position + gap / 2)
        expected.append((joint - position) / (gap / 2))
    sides, _ = play(np.array(drive), gap)
    known = ~np.isnan(sides)
    np.testing.assert_allclose(sides[known], np.array(expected)[known], atol=1e-9)
    assert known[-1] or np.ptp(drive) <= gap + 1e-9
