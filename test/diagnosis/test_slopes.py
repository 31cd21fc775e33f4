import numpy as np
import pytest

from bench.diagnosis_cases import Case
from nino_pose_verify.diagnosis import hypothesis as terms
from nino_pose_verify.diagnosis.hypothesis import Hypothesis, Term
from nino_pose_verify.diagnosis.scene import Scene
from nino_pose_verify.diagnosis.slopes import Slopes

CLEAN = {"noise_m": 0.0, "outliers": False, "imperfect": False, "holds": False, "postures": 0}


@pytest.mark.parametrize(
    "term",
    [
        terms.TOOL,
        terms.SCALE,
        terms.DELAY,
        terms.DRIFT,
        terms.ZEROS,
        Term("zero", 1),
        Term("drag", 2),
    ],
    ids=lambda term: term.name,
)
def test_slopes_are_the_differences_of_the_residuals(term):
    data = Case(1, [], **CLEAN, model=True, orientation=True, calibration="given").load()
    scene = Scene.of(data.longest, data.settings, 0).only(slice(5, -5))
    plain = Hypothesis.as_given(scene)
    slopes = Slopes(plain)(term)
    for column, step in enumerate(1e-4 * np.eye(slopes.shape[-1])):
        up, down = (plain.with_values({term: sign * step}).residuals for sign in (1, -1))
        expected = (up - down) / 2e-4
        np.testing.assert_allclose(
            slopes[..., column], expected, atol=0.05 * np.abs(expected).max()
        )
