"""From a robot's feedback to a plan's start, and from the plan to what its controller is given."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from nino_pose_verify.errors import InputError
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import Joint, like_angle
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.timing import SHORTEST_MOVE_S, Pace, least_time_s
from nino_pose_verify.kinematics.planning.trajectory import Trajectory
from nino_pose_verify.settings import Settings

#: Feedback may lie this far from a limit, or from where a plan starts: a hobby servo's dead band.
_SLACK_RAD = math.radians(2)


def model_joint(chain: KinematicChain, name: str) -> Joint | None:
    """Return the model's moving joint of that name. A controller may have others."""
    joint = chain.model_joints.get(name)
    return joint if joint and joint.moves else None


def present_positions(
    chain: KinematicChain, found: Mapping[str, float], held: Collection[str], settings: Settings
) -> dict[str, float]:
    """Return a robot's feedback in radians and metres. Raises if no plan may start from it.

    ``held`` are the joints that will be commanded to stay at that feedback.
    """
    known = {name: joint for name in found if (joint := model_joint(chain, name))}
    checked = [*chain.joints, *(known[name] for name in held if name in known)]

    def widest(joints: Sequence[Joint]) -> float:
        return max((abs(found[joint.name]) for joint in joints if joint.angular), default=0)

    if settings.joint_units == "deg":
        if widest(checked) > _SLACK_RAD and widest(chain.joints) <= math.tau:
            raise InputError(
                f"joint_units is deg, but the angles on {settings.joint_states_topic} look like "
                "radians, and the robot would jump if they are. Leave joint_units out and type "
                "radians, or first move a joint of the arm past 7 degrees. Nothing was sent."
            )
        if unknown := [name for name in held if name not in known]:
            raise InputError(
                f"joint_units is deg, and the model does not say whether the controller's joint "
                f"{unknown[0]!r} turns or slides. Add it to the model. Nothing was sent."
            )
    posture = dict(found)
    posture |= {name: found[name] * j.unit_size(settings.joint_units) for name, j in known.items()}
    for joint in checked:
        if clause := joint.outside_limits(posture[joint.name], like_angle(joint, _SLACK_RAD)):
            raise InputError(f"{clause}. Check the model and joint_units. Nothing was sent.")
    return posture


def refuse_moved(
    chain: KinematicChain, start: Mapping[str, float], present: Mapping[str, float]
) -> None:
    """Raise unless the robot still stands where the plan starts."""
    for name, position in present.items():
        joint = model_joint(chain, name)
        if abs(position - start[name]) > (like_angle(joint, _SLACK_RAD) if joint else _SLACK_RAD):
            raise InputError(
                f"{name!r} has moved since the plan was made, so nothing was sent. "
                "Let the robot come to rest, and plan again."
            )


def for_controller(
    plan: Trajectory,
    arm: PlannedArm,
    pace: Pace,
    names: Sequence[str],
    present: Mapping[str, float],
) -> Trajectory:
    """Return the plan for the joints ``names``, with those that it lacks held at ``present``.

    A controller goes from where it is to the first row in that row's time, so a row at 0 would be
    a step. All rows are delayed by the time that this way takes at ``pace``.
    """
    q_now = np.array([present[name] for name in plan.joint_names])
    delay_s = max(SHORTEST_MOVE_S, float(least_time_s(arm, q_now, plan.positions[0], pace)))
    columns = {name: np.full(len(plan.times_s), present[name]) for name in names}
    columns.update(zip(plan.joint_names, plan.positions.T, strict=True))
    positions = np.column_stack(list(columns.values()))
    return Trajectory(tuple(columns), plan.times_s + delay_s, positions, plan.labels)
