"""Postures in round numbers, for a check by hand: home, a move along each axis, and a far one."""

import numpy as np

from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.planning.trajectory import limits, mid_range

NAMES = ("home", "along_x", "along_y", "along_z", "far")

#: Postures are multiples of 5 degrees or 5 mm, within 60 degrees or 100 mm of the middle.
_STEP_RAD, _STEP_M, _STEPS_RAD, _STEPS_M = np.radians(5), 0.005, 12, 20
_CANDIDATES, _HOMES = 3000, 100
#: A move counts as along an axis within this angle, which leaves a real robot room for its errors.
_ALONG_RAD = np.radians(12)
#: A ruler needs no longer move.
_LONG_ENOUGH_M = 0.1


def exercise_postures(
    chain: KinematicChain, X_GT: Pose, moving: list[bool], fixed: dict[str, float]
) -> dict[str, Floats]:
    """Return postures of all the chain's joints by name, of which only the ``moving`` ones change.

    ``fixed`` gives some joints their positions, or if they move, the middle of their motion. A move
    that the joints cannot make is replaced by another posture that is far from the rest.
    """
    steps = np.where(chain.angular, _STEP_RAD, _STEP_M)
    lower, upper = limits(chain.joints)
    usual = np.where(moving, mid_range(chain.joints), np.clip(0, lower, upper))
    middle = np.array([fixed.get(n, q) for n, q in zip(chain.joint_names, usual, strict=True)])
    centre, reach = np.round(middle / steps), np.where(chain.angular, _STEPS_RAD, _STEPS_M)
    # One step is kept from each limit.
    low = np.maximum(centre - reach, np.ceil(lower / steps) + 1)
    high = np.minimum(centre + reach, np.floor(upper / steps) - 1)
    shares = np.random.default_rng(0).random((_CANDIDATES, len(steps)))
    q = np.where(moving & (low <= high), np.round(low + shares * (high - low)) * steps, middle)
    p = (chain.forward(q) @ X_GT).position_m
    effort = norm((q - middle) / steps / reach)

    def moves_from(home: int) -> Floats:
        """Return how good each candidate is as a move along each axis, as (candidates, 3)."""
        moves_m = p - p[home]
        along = np.abs(moves_m) > np.cos(_ALONG_RAD) * norm(moves_m)[:, None]
        return np.asarray(along * np.minimum(np.abs(moves_m), _LONG_ENOUGH_M))

    homes = np.argsort(effort)[: _CANDIDATES // 2 : _CANDIDATES // 2 // _HOMES].tolist()
    home = max(homes, key=lambda each: float(np.sqrt(moves_from(each).max(axis=0)).sum()))
    chosen, scores = {"home": home}, moves_from(home)
    for name, score in zip(NAMES[1:], scores.T, strict=False):
        if score.max() > _LONG_ENOUGH_M / 5:
            chosen[name] = int(np.argmax(score - 1e-6 * norm((q - q[home]) / steps)))
    for number in range(len(NAMES) - len(chosen)):
        nearest_m = norm(p[:, None] - p[list(chosen.values())]).min(axis=1)
        chosen["far" + f"_{number + 1}" * bool(number)] = int(np.argmax(nearest_m))
    return {name: q[row] for name, row in chosen.items()}
