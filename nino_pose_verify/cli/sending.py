"""The part of plan that talks to a running robot."""

import contextlib
import sys
from collections.abc import Collection, Mapping

from nino_pose_verify.cli.console import say
from nino_pose_verify.errors import InputError
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.planning.approach import present_positions, refuse_moved
from nino_pose_verify.kinematics.planning.trajectory import Trajectory
from nino_pose_verify.settings import Settings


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
    wanted = {name: found[name] for name in (*chain.joint_names, *names) if name in found}
    return present_positions(chain, wanted, settings)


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
        refuse_moved(chain, start, present_posture(chain, start, settings))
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
