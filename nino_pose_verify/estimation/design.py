"""The postures that would tell the most about a robot: a greedy I-optimal design.

With the Jacobian ``J_i`` of the marker's position at each candidate, and the covariance C of the
fitted values, the doubt is ``sqrt(mean_i trace(J_i C J_i^T))``: the error to expect of the fitted
model over the candidates. Each posture that is chosen lowers it the most.
"""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.block import Paired
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.linear_system import LinearSystem
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.terms import FRAMES, ROBOT_FLAWS, Term
from nino_pose_verify.estimation.terms.backlash import Gaps
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint_errors import gap_shapes

#: What a fit typically leaves along one axis, for each metre of the chain.
_USUAL_NOISE = 2e-4
#: A frame is taken to be known to a metre and a radian, so that a design can start from nothing.
_FRAME_PRECISION = 1.0


class _GapsFromEitherSide(Gaps):
    """The gaps at postures that have no order yet, so that none is chosen for its neighbour."""

    def basis(self, model: ErrorModel) -> Floats:
        return gap_shapes(model.loads.torques, np.zeros_like(model.feedback))


def informative_postures(chain: KinematicChain, X_GB: Pose, q: Floats, count: int) -> Ints:
    """Return which ``count`` of the postures (m, joints) to measure, the most useful first.

    Only the position of the point ``X_GB`` is counted on, and both frames are taken as unknown.
    """
    seen = Paired.exact(Arm(chain, q, Pose()), X_GB, position_only=True)
    terms = [*FRAMES, *(term for flaw in ROBOT_FLAWS for term in flaw.shared_by([seen]))]
    system = _system(seen, _unordered(terms))
    noise_m = _USUAL_NOISE * max(chain.length_m, METRES_PER_RAD)
    return _greedy(system.J[0] / noise_m, _prior(system.precision), count)[0]


def next_postures(fit: Estimate, q: Floats, count: int) -> tuple[Ints, float]:
    """Return which of the postures (m, joints) would add the most to a fit, the best first.

    The second result is the share of the fit's doubt over all m that they would remove. It says
    nothing of mocap's noise, or of errors that no term describes.
    """
    model, system, had = fit.model, fit.system, len(fit.stack)
    X_WA = model.arm.anchor_at(model.where)
    arm = Arm(model.chain, np.vstack([fit.stack.feedback, q]), X_WA[0] if X_WA.shape else X_WA)
    seen = Paired.exact(arm, model.X_GB, position_only=model.frames.position_only)
    terms = [term for term in system.columns if not term.acts_on("clock")]
    old = np.sqrt(system.W)[..., None, None] * _system(seen, terms).J[:, :had]
    Hs = np.array([each.T @ each for each in old.reshape(len(old), 3 * had, -1)])
    H = Hs.sum(axis=0) + _prior(
        np.concatenate([system.precision[system.columns[t]] for t in terms])
    )
    # The residuals understate the noise by the degrees of freedom that the fit has used.
    fitted = np.trace(np.linalg.solve(H, Hs), axis1=1, axis2=2)
    freedom = np.maximum(3 * system.weights.sum(axis=1) - fitted, 1)
    variances = np.sum(system.weights[..., None] * system.r**2, axis=(1, 2)) / freedom
    noise = np.maximum(np.sqrt(variances), model.block.noise_floor[: len(old)])
    new = _system(seen, _unordered(terms)).J[:, had:] / noise[:, None, None, None]
    chosen, left = _greedy(np.concatenate(list(new), axis=1), H, count)
    return chosen, 1 - left


def _unordered(terms: Sequence[Term]) -> list[Term]:
    return [_GapsFromEitherSide(term.joints) if isinstance(term, Gaps) else term for term in terms]


def _system(seen: Paired, terms: Sequence[Term]) -> LinearSystem:
    return LinearSystem(Stack.of([seen], {term: np.zeros(term.size) for term in terms}), terms)


def _prior(precision: Floats) -> Floats:
    return np.diag(np.where(precision, precision, _FRAME_PRECISION))


def _greedy(J: Floats, H: Floats, count: int) -> tuple[Ints, float]:
    """Pick rows of J (m, 3 or 6, k), in units of their noise, to add to the information H.

    The second result is the share of the doubt that is left. Measuring row i takes
    ``C J_i^T S_i^-1 J_i C`` from the covariance, where ``S_i = I + J_i C J_i^T``.
    """
    # In these coordinates the present covariance is the identity, and the squared doubt is the
    # covariance's diagonal weighted by `reach`.
    scale, (m, size, k) = np.sqrt(np.diag(H)), J.shape
    whiten = np.linalg.inv(np.linalg.cholesky(H / np.outer(scale, scale))).T / scale[:, None]
    positions = J[:, :3].reshape(-1, k) @ whiten
    reach, axes = np.linalg.eigh(positions.T @ positions)
    J = (J.reshape(-1, k) @ (whiten @ axes)).reshape(J.shape)
    JC, left, chosen = J.copy(), reach.sum(), list[int]()
    for _ in range(min(count, m)):
        S = np.eye(size) + JC @ J.swapaxes(1, 2)
        gains = np.trace(np.linalg.solve(S, JC * reach @ JC.swapaxes(1, 2)), axis1=1, axis2=2)
        gains[chosen] = -np.inf
        chosen.append(best := int(np.argmax(gains)))
        left -= gains[best]
        JC -= (J.reshape(-1, k) @ JC[best].T @ np.linalg.solve(S[best], JC[best])).reshape(J.shape)
    return np.array(chosen, dtype=np.int64), float(np.sqrt(max(left, 0) / reach.sum()))
