"""The posture that a plan works around."""

import contextlib
from collections.abc import Mapping

import numpy as np

from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD
from nino_pose_verify.kinematics.planning.clearance import BlockedError
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.trajectory import USED_ROOM, anywhere, mid_range, swing

MORE_ROOM = "Give a home with more room in --posture, or other --joints"
#: These bound the time of the search.
_HOMES_TRIED, _ENOUGH_ROOMY = 12, 4
#: A home's smallest singular value, as a share of the best. Among obstacles, room matters more.
_AGILITY, _AGILITY_AMONG_OBSTACLES = 0.6, 0.5
#: The room around a posture is judged by so many others, and that of so many homes at a time.
_PROBES, _AT_A_TIME, _MOST_BATCHES = 24, 8, 6
#: So few postures miss the corners of a swing, so they are drawn from a wider one.
_AMPLE = 1.2


def rich_swing(arm: PlannedArm) -> Floats:
    """Return how far each joint goes to either side in the rich stretch, if it has the room."""
    return 0.75 * swing(arm.joints, mid_range(arm.joints))


def given_home(arm: PlannedArm, posture: Mapping[str, float]) -> tuple[PlannedArm, Floats | None]:
    """Return the home that a posture gives, if any, and the arm that can be there.

    A joint that it leaves out is in the middle of its range, unless that is not clear.
    """
    if posture.keys().isdisjoint(arm.joint_names):
        return arm, None
    bounds = held_at(arm, posture)
    home = np.clip(mid_range(arm.joints), *bounds)
    if np.isinf(bounds).any() and not arm.is_clear(home):
        with contextlib.suppress(BlockedError):
            return arm, homes(arm, bounds)[0]
    return arm.allowing(home[None], "the home that --posture gives", "Change it"), home


def held_at(arm: PlannedArm, posture: Mapping[str, float]) -> Floats:
    """Return the bounds for `homes` that keep a posture's joints and leave the others free."""
    return np.array([[posture.get(n, end) for n in arm.joint_names] for end in (-np.inf, np.inf)])


def homes(arm: PlannedArm, bounds: Floats | None = None) -> Floats:
    """Return postures that are well away from singularities and obstacles, the best first.

    That is the one with the most room, and then the nearest to mid-range. ``bounds`` (2, k) gives
    each joint's lowest and highest position.
    """
    centre = mid_range(arm.joints)
    offsets = np.random.default_rng(0).uniform(-1, 1, (400, len(centre)))
    offsets *= np.linspace(0, 1, len(offsets))[:, None]
    usual = np.minimum(2.5 * swing(arm.joints, centre), (arm.upper - arm.lower) / 3)
    q = centre + usual * offsets
    least_agility = _AGILITY
    if not arm.is_clear(q[::8]).all():
        q = np.vstack([q, centre + USED_ROOM * (anywhere(arm.joints, 400) - centre)])
        least_agility = _AGILITY_AMONG_OBSTACLES
    if bounds is not None:
        q = np.clip(q, *bounds)
    if not (clear := arm.is_clear(q)).any():
        raise arm.refusal(q, "no posture of these joints is clear", "Name more --joints")
    q = q[clear]
    J = arm.jacobian(q) * np.repeat([1, METRES_PER_RAD], 3)[:, None]
    agility = np.linalg.svd(J if len(centre) >= 6 else J[:, :3], compute_uv=False)[:, -1]
    q = q[agility >= least_agility * agility.max()]
    q = q[np.argsort(norm((q - centre) / usual))]
    # The nearest come first, and then some from all over.
    rest = np.random.default_rng(0).permutation(np.arange(2 * _AT_A_TIME, len(q)))
    order = np.append(np.arange(min(len(q), 2 * _AT_A_TIME)), rest)
    room = np.zeros(len(q))
    for batch in np.split(order, range(_AT_A_TIME, len(q), _AT_A_TIME))[:_MOST_BATCHES]:
        room[batch] = _room(arm, q[batch])
        if np.sum(room == 1) >= _ENOUGH_ROOMY:
            break
    return np.asarray(q[np.argsort(-room, kind="stable")[:_HOMES_TRIED]])


def _room(arm: PlannedArm, q: Floats) -> Floats:
    """Return the share of the postures that are clear, in a rich stretch about each of q (n, k)."""
    phases = np.random.default_rng(4).uniform(0, 2 * np.pi, (_PROBES, q.shape[1]))
    around = np.clip(q[:, None] + _AMPLE * rich_swing(arm) * np.sin(phases), arm.lower, arm.upper)
    return np.asarray(arm.is_clear(around).mean(axis=1))
