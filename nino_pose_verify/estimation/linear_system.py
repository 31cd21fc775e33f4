"""The least-squares problem of one step: residuals, their Jacobian, weights and priors."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.estimation.error_model import ErrorModel, misfit
from nino_pose_verify.estimation.outliers import cauchy_weights
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.terms import Term
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm

#: The median length of a vector of three standard normal values.
_MEDIAN_LENGTH = 1.538
#: This share of a normal matrix's diagonal is too little to tell from rounding.
SINGULAR = 1e-12
#: A few suffice, and leave some scatter to a robot whose residuals a fit has used up.
_SCATTER_STEPS = 4


class LinearSystem:
    """A stack's residuals r and their Jacobian J for some terms, whose k values have priors.

    Where observations carry a covariance, r and J are whitened: each row is as it would be with
    the typical noise in every direction. ``faulty`` widens each prior by its term's `fault_scale`.
    """

    def __init__(self, stack: Stack, terms: Sequence[Term], faulty: bool = False) -> None:
        first, self.known = stack.first.block, stack.known
        self.in_time = any(block.in_time for block in stack.blocks)
        ends = np.cumsum([0, *(term.size for term in terms)])
        self.columns = dict(zip(terms, map(np.arange, ends, ends[1:]), strict=True))
        self._whitening = _whitening(stack)
        self.r = self.whitened(stack.residuals[..., None])[..., 0]
        """(1 or 2, n, 3)"""
        self.J = self.whitened(stack.by_quantity(lambda model: jacobian(model, terms)))
        """(1 or 2, n, 3, k)"""

        self._floor = first.noise_floor
        self._median = misfit(self.r, self.known, self._floor)
        least = first.least_outlier[: len(self.r)]
        self.weights = self.known * cauchy_weights(norm(self.r), self._median, least)
        """(1 or 2, n): near 1, and near 0 for an outlier."""
        self.W = self.weights * (_MEDIAN_LENGTH / self._median[:, None]) ** 2
        """The weights over the variance of the noise."""

        self.precision, self.values = np.zeros((2, ends[-1]))
        """Of the priors, and where the model stands in them."""
        for term, columns in self.columns.items():
            sigma = prior(stack, term) * (term.fault_scale if faulty else 1)
            self.precision[columns] = 1 / sigma**2
            self.values[columns] = term.from_prior(stack.model_of(term))

    def whitened(self, changes: Floats) -> Floats:
        """Return changes (1 or 2, n, 3, m) of the stack's residuals as changes of `r`."""
        if self._whitening is None:
            return changes
        kinds = len(changes)
        return np.asarray(np.einsum("naibj,bnjm->anim", self._whitening[:, :kinds], changes))

    def cost(self, stack: Stack) -> float:
        """Return what a step minimises, under these weights and priors, at a stack nearby."""
        r = self.whitened(stack.residuals[..., None])[..., 0]
        values = np.concatenate([[], *(t.from_prior(stack.model_of(t)) for t in self.columns)])
        return float(
            np.sum(self.W * stack.known * np.sum(r**2, axis=-1)) + self.precision @ values**2
        )

    def noise_share(self, left: Floats) -> Floats:
        """Return the share (1 or 2,) of the present residuals that a step would leave as noise."""
        return np.asarray(np.minimum(misfit(left, self.known, self._floor) / self._median, 1.0))

    def normal_equations(self, rows: Bools | None = None) -> tuple[Floats, Floats]:
        """Return ``J^T W J`` as (1 or 2, k, k) and ``J^T W r`` as (1 or 2, k), without priors."""
        some = slice(None) if rows is None else rows
        roots = np.sqrt(self.W[:, some])[..., None]
        r = (roots * self.r[:, some]).reshape(len(roots), -1)
        J = (roots[..., None] * self.J[:, some]).reshape(*r.shape, len(self.values))
        # A product with its own transpose takes half the work.
        return np.array([each.T @ each for each in J]), (r[:, None] @ J)[:, 0]

    def step(self, H: Floats, g: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """Return the best change of some values, given their normal equations."""
        P = self.precision[columns]
        return newton_step(H.sum(axis=0) + np.diag(P), g.sum(axis=0) + P * self.values[columns])


def jacobian(model: ErrorModel, terms: Sequence[Term]) -> Floats:
    """Return d(residual) / d(step) as (1 or 2, n, 3, k), with zeros for other blocks' terms."""
    shape = model.residuals.shape
    parts = [
        t.jacobian(model)[: shape[0]] if t.applies_to(model.block) else np.zeros((*shape, t.size))
        for t in terms
    ]
    return np.concatenate([np.empty((*shape, 0)), *parts], axis=-1)


def prior(stack: Stack, term: Term) -> Floats:
    """Return the standard deviation of each of a term's values: the widest that a block gives."""
    models = [each for each in stack.models if term.applies_to(each.block)] or [stack.first]
    return np.asarray(np.max([term.prior(model) for model in models], axis=0))


def _whitening(stack: Stack) -> Floats | None:
    """Return ``S L^-1`` as (n, c, 3, c, 3), for ``C = L L^T`` in W and the typical sigmas S."""
    stated = [model for model in stack.models if model.block.stated_covariance is not None]
    if not stated:
        return None
    kinds = len(stack.residuals)
    factors = {model: _factor(model) for model in stated}
    # Rotations are taken given the positions, so the sizes come from L's diagonal blocks.
    sigmas = np.ones(2)
    for i in range(kinds):
        own = [L[:, 3 * i : 3 * i + 3, 3 * i : 3 * i + 3] for L in factors.values()]
        if volumes := [np.linalg.det(each) for each in own if each.size]:
            sigmas[i] = np.cbrt(np.median(np.concatenate(volumes)))

    def of_model(model: ErrorModel) -> Floats:
        whitening = np.tile(np.eye(3 * kinds), (len(model.block), 1, 1))
        if (L := factors.get(model)) is not None:
            size = L.shape[-1]
            whitening[:, :size, :size] = sigmas.repeat(3)[:size, None] * np.linalg.inv(L)
        return whitening.reshape(-1, kinds, 3, kinds, 3)

    return np.asarray(stack.joined(of_model))


def _factor(model: ErrorModel) -> Floats:
    """Return the Cholesky factors (n, 3 or 6, 3 or 6) of a block's covariance, in W's axes."""
    stated, size = model.block.stated_covariance, 3 * len(model.residuals)
    assert stated is not None
    R = np.kron(np.eye(2), quaternion.to_matrix(model.X_WM.quaternion_xyzw))
    covariance = (R @ stated @ R.T)[:, :size, :size]
    if model.block.pictures and model.known.any():
        covariance = covariance + _scatter(covariance[model.known], model.residuals[:, model.known])
    return np.asarray(np.linalg.cholesky(covariance))


def _scatter(covariance: Floats, residuals: Floats) -> Floats:
    """Return the robot's own covariance, the same on every axis, that makes residuals likeliest.

    At the optimum ``|S^-1 r|^2 = trace(S^-1)`` in each quantity, for the whole covariance S.
    Medians stand for the sums, so that outliers do not count.
    """
    variances = (np.median(norm(residuals), axis=1) / _MEDIAN_LENGTH) ** 2 + SINGULAR**2
    for _ in range(_SCATTER_STEPS):
        inverse = np.linalg.inv(covariance + np.diag(variances.repeat(3)))
        pulls = (inverse @ np.hstack([*residuals])[..., None]).reshape(len(inverse), -1, 3)
        traces = np.diagonal(inverse, axis1=1, axis2=2).reshape(pulls.shape).mean(axis=-1)
        variances = variances * np.median(np.sum(pulls**2, axis=-1) / traces, axis=0)
        variances = variances / _MEDIAN_LENGTH**2
    return np.diag(variances.repeat(3))


def newton_step(H: Floats, gradient: Floats) -> Floats:
    """Return ``-H^-1 gradient``. A direction that H leaves open stays as it is."""
    return np.asarray(-np.linalg.solve(regular(H), gradient))


def regular(H: Floats) -> Floats:
    """Return a normal matrix that can be inverted, even if it leaves some direction open."""
    diagonal = np.diag(H)
    return np.asarray(H + np.diag(SINGULAR * diagonal + np.spacing(diagonal.max(initial=1.0))))
