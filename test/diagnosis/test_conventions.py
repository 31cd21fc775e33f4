import itertools

import numpy as np

from nino_pose_verify.diagnosis.misreadings.conventions import Axes
from nino_pose_verify.geometry.axes import ALL_AXIS_MAPS


def test_a_change_of_axes_composes_as_matrices_do():
    for change, given in itertools.product(ALL_AXIS_MAPS, repeat=2):
        both = Axes(change).after(str(given))
        np.testing.assert_array_equal(both.matrix, change.matrix @ given.matrix)
