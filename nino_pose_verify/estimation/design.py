"""The postures that would tell the most about a robot: a greedy I-optimal design."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.linear_system import LinearSystem
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.terms import FRAMES, ROBOT_FLAWS, Term
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain

#: What a fit typically leaves along one axis, for each metre of the chain.
_USUAL_NOISE = 2e-4
#: A frame is taken to be known to a metre and a radian, so that a design can start from nothing.
_FRAME_PRECISION = 1.0


def informative_postures(chain: KinematicChain, X_GB: Pose, q: Floats, count: int) -> Ints:
    """Return which ``count`` of the postures (m, joints) to measure, the most useful first.

    Only the position of the point ``X_GB`` is counted on, and both frames are taken as unknown.
    """
    seen = Observations.exact(Arm(chain, q, Pose()), X_GB, position_only=True)
    system = _system(seen, [*FRAMES, *(t for flaw in ROBOT_FLAWS for t in flaw.candidates(seen))])
    J = system.J[0] / (_USUAL_NOISE * max(chain.length_m, 0.3))
    return _greedy(
        J, np.diag(np.where(system.precision, system.precision, _FRAME_PRECISION)), count
    )[0]


def next_postures(fit: Estimate, q: Floats, count: int) -> tuple[Ints, float]:
    """Return which postures would add the most to a fit, and the share of its doubt they remove."""
    model, had = fit.model, len(fit.model.observations)
    X_WA = model.arm.anchor_at(model.where)
    arm = Arm(model.chain, np.vstack([model.feedback, q]), X_WA[0] if X_WA.shape else X_WA)
    seen = Observations.exact(arm, model.X_GB, position_only=model.frames.position_only)
    terms = [term for term in fit.system.columns if not term.acts_on("clock")]
    J = _system(seen, terms).J
    precision = np.concatenate([fit.system.precision[fit.system.columns[t]] for t in terms])
    known = (np.sqrt(fit.system.W)[..., None, None] * J[:, :had]).reshape(-1, len(precision))
    H = known.T @ known + np.diag(np.where(precision, precision, _FRAME_PRECISION))
    noise = np.sqrt(
        np.mean(fit.system.r**2, axis=(1, 2)) + model.observations.noise_floor[: len(J)] ** 2
    )
    whitened = J[:, had:] / noise[:, None, None, None]
    chosen, left = _greedy(np.concatenate(list(whitened), axis=1), H, count)
    return chosen, 1 - left


def _system(seen: Observations, terms: Sequence[Term]) -> LinearSystem:
    return LinearSystem(ErrorModel(seen, {term: np.zeros(term.size) for term in terms}), terms)


def _greedy(J: Floats, H: Floats, count: int) -> tuple[Ints, float]:
    """Pick rows of J (m, 3 or 6, k), in units of their noise, to add to the information H.

    Each lowers the variance of the predicted position, averaged over all m, the most. The second
    result is the share of its square root that is left.
    """
    # In these coordinates the present covariance is the identity, which keeps the sums exact.
    scale = np.sqrt(np.diag(H))
    J = J / scale @ np.linalg.inv(np.linalg.cholesky(H / np.outer(scale, scale))).T
    positions = J[:, :3].reshape(-1, len(H))
    M, covariance, chosen = positions.T @ positions, np.eye(len(H)), list[int]()
    for _ in range(min(count, len(J))):
        JC = J @ covariance
        S = np.eye(J.shape[1]) + JC @ J.swapaxes(1, 2)
        gains = np.trace(np.linalg.solve(S, JC @ M @ JC.swapaxes(1, 2)), axis1=1, axis2=2)
        gains[chosen] = -np.inf
        chosen.append(best := int(np.argmax(gains)))
        covariance = covariance - JC[best].T @ np.linalg.solve(S[best], JC[best])
    return np.array(chosen), float(np.sqrt(np.sum(covariance * M) / np.trace(M)))
