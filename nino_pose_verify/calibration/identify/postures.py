"""The postures that would help an identification most, of those that are safe to take."""

import itertools
import statistics
from collections.abc import Mapping, Sequence

import numpy as np

from nino_pose_verify.calibration.identify.inputs import has_moved
from nino_pose_verify.errors import InputError
from nino_pose_verify.estimation.design import informative_postures, next_postures
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import like_angle
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.kinematics.planning.candidates import around, assumed_marker, candidates
from nino_pose_verify.kinematics.planning.clearance import Clearance, Margins
from nino_pose_verify.kinematics.planning.home import homes
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.support import support_of
from nino_pose_verify.kinematics.planning.timing import Pace
from nino_pose_verify.kinematics.planning.tour import chosen_in_order
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import counted

#: The next postures are chosen from so many, which reach this share beyond each joint's range,
#: if it has limits, and 15 degrees at least. A joint that never moved may be locked, and stays.
_NEXT, _CANDIDATES, _BEYOND, _LEAST_BEYOND_RAD = 5, 400, 0.25, 0.26
#: The posture that is hardest to reach is replaced so many times, and then fewer are chosen.
_RETRIES = 8
#: The first postures are chosen from so many: ten times as many as a lab measures by hand.
_FIRST_CANDIDATES = 2000


def postures_to_measure(
    chain: KinematicChain,
    arm: PlannedArm,
    home: Floats | None,
    count: int,
    room: tuple[float, Mapping[int, Sequence[float]]],
    settings: Settings,
    pace: Pace,
) -> tuple[PlannedArm, Floats, Floats]:
    """Return the arm, its home, and the postures (count, k) that tell the most, in their order.

    ``room`` is how far each joint may swing from home, and the ends of those that have their own.
    """
    swing_rad, ranges = room
    ends = np.transpose([ranges.get(i, (-np.inf, np.inf)) for i in range(len(arm.joints))])
    if home is None:
        home = homes(arm, ends)[0]
    else:
        home = np.clip(home, *ends)
        arm = arm.allowing(home[None], "the home within --range", "Change --posture or --range")
    bounds = np.where(np.isfinite(ends), ends, around(arm, home, swing_rad))
    q = candidates(arm.joints, bounds, _FIRST_CANDIDATES)
    if len(q) < count:
        raise InputError(
            f"these joints have room for only {counted(len(q), 'different posture')}. Name more "
            "--joints, widen --swing-deg or --range, or ask for fewer postures."
        )
    if (clear := arm.is_clear(q)).sum() < count:
        remedy = "Give a home with more room in --posture, or another --range"
        raise arm.refusal(q, "too few postures around home are clear", remedy)
    X_GB = assumed_marker(chain, Pose.from_values(settings.tool_in_gripper), arm.whole(home))

    def best(some: Floats, most: int) -> Ints:
        return informative_postures(chain, X_GB, arm.whole(some), most)

    return arm, home, chosen_in_order(arm, home, q[clear], count, best, pace)


def postures_to_record(
    fit: Estimate, model: RobotModel, settings: Settings
) -> tuple[Floats, float, Margins | None]:
    """Return the postures, the share of the doubt that they remove, and what they keep clear of.

    The straight move in joint space from each to the next is clear too. A leg that the robot stands
    on stays where it was last. There may be no such postures.
    """
    q, chain = (
        fit.stack.feedback,
        model.chain(fit.model.arm.chain.target, fit.model.arm.chain.source),
    )
    joints, last = chain.joints, dict(zip(chain.joint_names, q[-1].tolist(), strict=True))
    support = support_of(model, chain, last)
    moves = has_moved(fit.stack) & [name not in support.legs for name in chain.joint_names]
    if not moves.any():
        return q[:0], 0.0, None
    moving = list(itertools.compress(chain.joint_names, moves))
    tool_m = Pose.from_values(settings.tool_in_gripper).position_m
    clearance = Clearance(model, chain, moving, last, tool_m, support)

    limited = [not joint.endless for joint in joints]
    least = [like_angle(joint, _LEAST_BEYOND_RAD) for joint in joints]
    beyond = np.maximum(_BEYOND * np.ptp(q, axis=0) * limited, least)
    low, high = q.min(axis=0), q.max(axis=0)
    low = np.maximum(low - beyond, np.minimum(low, [joint.lower for joint in joints]))
    high = np.minimum(high + beyond, np.maximum(high, [joint.upper for joint in joints]))
    drawn = candidates(joints, np.where(moves, [low, high], q[-1]), _CANDIDATES)
    if not len(drawn := drawn[clearance.at(drawn)]):
        return q[:0], 0.0, None

    count = _NEXT + _RETRIES
    while True:  # A single posture needs no move, so this ends.
        rows, gain = next_postures(fit, drawn, min(count, _NEXT))
        shut = {
            frozenset(pair)
            for pair in itertools.combinations(rows.tolist(), 2)
            if len(clearance.blocked_on(drawn[list(pair)]))
        }
        for order in itertools.permutations(rows.tolist()):
            if shut.isdisjoint(map(frozenset, itertools.pairwise(order))):
                return drawn[list(order)], gain, clearance.margins
        drawn = np.delete(drawn, statistics.mode(itertools.chain(*shut)), axis=0)
        count -= 1
