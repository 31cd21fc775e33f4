"""The part of plan that talks to a running robot."""

import contextlib
import math
import sys
from collections.abc import Collection, Mapping

from nino_pose_verify.cli.console import say
from nino_pose_verify.cli.postures import outside_limits, typed_unit
from nino_pose_verify.errors import InputError
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import like_angle
from nino_pose_verify.kinematics.planning.trajectory import Trajectory
from nino_pose_verify.settings import Settings

#: Feedback may lie this far from a limit, or from where the plan starts.
_SLACK_RAD = math.radians(2)


def present_posture(
    chain: KinematicChain, names: Collection[str], settings: Settings
) -> dict[str, float]:
    """Return the positions of the chain's joints, and of any of ``names`` that the robot gives."""
    try:
        from nino_pose_verify.nodes.trajectory_sender import read_joint_positions
    except ImportError as error:
        raise InputError(
            f"--send needs ROS 2, and {error.name} is missing. Source your ROS installation."
        ) from None
    found = read_joint_positions(settings.joint_states_topic, chain.joint_names)
    if not found.keys() >= set(names):  # Another limb's may come in messages of their own.
        with contextlib.suppress(InputError):
            found |= read_joint_positions(settings.joint_states_topic, list(names))
    angles = [abs(found[joint.name]) for joint in chain.joints if joint.angular]
    if settings.joint_units == "deg" and _SLACK_RAD < max(angles, default=0) <= 2 * math.pi:
        raise InputError(
            f"joint_units is deg, but the angles on {settings.joint_states_topic} look like "
            "radians, and the robot would jump if they are. Leave joint_units out and type "
            "radians, or first move a joint past 7 degrees. Nothing was sent."
        )
    posture = {
        name: found[name] * typed_unit(chain.model_joints[name], settings)
        for name in (*chain.joint_names, *names)
        if name in found
    }
    for joint in chain.joints:
        if clause := outside_limits(joint, posture[joint.name], like_angle(joint, _SLACK_RAD)):
            raise InputError(f"{clause}. Check the model and joint_units. Nothing was sent.")
    return posture


def ask_and_send(
    name: str,
    trajectory: Trajectory,
    chain: KinematicChain,
    start: Mapping[str, float],
    settings: Settings,
) -> None:
    """Send the trajectory if the user agrees, and the robot still stands at ``start``."""
    from nino_pose_verify.nodes.trajectory_sender import send_trajectory

    sys.stdout.flush()
    question = f"Send it on {name!r}? The robot starts to move at once. Type yes: "
    print(question, end="", file=sys.stderr, flush=True)
    if not sys.stdin or sys.stdin.readline().strip().lower() != "yes":
        say("Nothing was sent.")
        return

    cancellable = False

    def before_sending(is_action: bool) -> None:
        nonlocal cancellable
        present = present_posture(chain, start, settings)
        for joint in (chain.model_joints[name] for name in present):
            if abs(present[joint.name] - start[joint.name]) > like_angle(joint, _SLACK_RAD):
                raise InputError(
                    f"{joint.name!r} has moved since the plan was made, so nothing was sent. "
                    "Let the robot come to rest, and plan again."
                )
        if cancellable := is_action:
            say(
                f"Sending on {name}. It takes {trajectory.duration_s:.0f} s, and Ctrl-C cancels it."
            )
            sys.stdout.flush()

    try:
        send_trajectory(name, trajectory, before_sending)
    except KeyboardInterrupt:
        if cancellable:
            say("Cancelled. The controller has ended the motion.")
        raise
    if cancellable:
        say("The controller has finished the motion.")
    else:
        say(f"Sent on {name}. Only the robot's own controller or power switch can stop it now.")
