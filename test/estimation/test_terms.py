"""Every term of the lists, so that a new term is checked without a new test."""

from dataclasses import replace

import numpy as np
import pytest

from bench.diagnosis_cases import Case
from nino_pose_verify.data.pictures import Pictures
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.solver import solve
from nino_pose_verify.estimation.terms import MOUNT, ORIGIN, TERMS
from nino_pose_verify.estimation.terms.frames import MountTurn
from nino_pose_verify.estimation.terms.gravity import Flex
from nino_pose_verify.estimation.terms.lens import Lens
from nino_pose_verify.estimation.terms.link import LinkTilts
from nino_pose_verify.estimation.terms.warp import Warp

CLEAN = {"noise_m": 0.0, "outliers": False, "imperfect": False, "holds": False, "postures": 0}
#: These add small rotation vectors, so that their Jacobians hold to first order.
FIRST_ORDER = (Flex, LinkTilts, Warp, Lens)
EVERY = list(dict.fromkeys((*TERMS, MountTurn)))
pytestmark = pytest.mark.parametrize("term_class", EVERY, ids=lambda each: each.__name__)


@pytest.fixture(scope="module")
def recorded():
    data = Case(1, [], **CLEAN, model=True, orientation=True, calibration="given").load()
    return Subsample.of(data.longest, data.settings, 0).observations[10:-10:2]


@pytest.fixture
def observations(recorded, term_class):
    if term_class is not Lens:
        return recorded
    rng, n = np.random.default_rng(0), len(recorded)
    by_lens, noise = rng.normal(0, 0.1, (n, 6, 19)), np.tile(1e-8 * np.eye(6), (n, 1, 1))
    seen = "", recorded.marker.stamps_ns, (), (), (1, 1), np.zeros(19), np.eye(19), by_lens, noise
    return replace(recorded, pictures=Pictures(*seen, np.zeros((2, 2))))


def tried(term_class, observations):
    """Return the terms of one parameter each that a diagnosis tries."""
    return term_class.candidates(observations) if term_class.tried_alone else []


def some_values(term):
    return np.random.default_rng(0).uniform(0.002, 0.004, term.size) * (
        1 if term.size == 1 or type(term) in FIRST_ORDER else 5
    )


def test_the_jacobian_is_the_finite_difference_of_the_residuals(observations, term_class):
    terms = {*term_class.shared_by([observations]), *tried(term_class, observations)}
    assert terms
    # A velocity is itself a difference, over several of the robot's poses.
    tolerance = 0.02 if hasattr(term_class, "on_clock") else 1e-5
    tolerance = 0.04 if term_class in FIRST_ORDER else tolerance
    for term in terms:
        others = (ORIGIN,) if term_class is MountTurn else (ORIGIN, MOUNT)
        model = ErrorModel(observations, {t: some_values(t) for t in (*others, term)})
        # A rotation vector's derivative is taken where the residual is small.
        model = model.with_marker(model.X_WM.inverse() @ model.predicted)
        size = 1e-5 if term.acts_on("clock") else 1e-7
        columns = []
        for step in size * np.eye(term.size):
            up, down = (model.having({term: term.stepped(model, s)}) for s in (step, -step))
            columns.append((up.residuals - down.residuals) / (2 * size))
        expected, found = (J[:, model.known] for J in (np.stack(columns, -1), term.jacobian(model)))
        assert np.abs(expected).max() > 0.01
        np.testing.assert_allclose(found, expected, atol=tolerance * np.abs(expected).max())


def test_zeros_have_no_effect(observations, term_class):
    plain = ErrorModel(observations)
    for term in term_class.candidates(observations):
        residuals = plain.having({term: np.zeros(term.size)}).residuals
        # Between stamps, joints move the gripper on an arc and poses on its chord.
        np.testing.assert_allclose(residuals, plain.residuals, atol=1e-4)


def test_a_fit_undoes_the_effect_and_can_be_put_in_words(observations, term_class):
    term = (tried(term_class, observations) or term_class.shared_by([observations]))[-1]
    plain = ErrorModel(observations)
    faulty = plain.having({term: some_values(term)})
    shifted = plain.with_marker(faulty.X_WM.inverse() @ faulty.predicted)
    if term.acts_on("marker"):
        shifted = plain.with_marker(faulty.X_MB)
    fit = solve([shifted.block], [term], faulty=True).model
    assert np.abs(fit.residuals[:, fit.known]).max() < np.abs(shifted.residuals).max() / 20
    if term_class is not MountTurn:  # No diagnosis tries it.
        said = term.finding(fit).message
        assert said[0].isupper()
        assert said.endswith(".")
