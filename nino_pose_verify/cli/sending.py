"""The part of plan that talks to a running robot."""

from __future__ import annotations

import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nino_pose_verify.cli.console import say
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.planning import handover
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.timing import Pace
from nino_pose_verify.kinematics.planning.trajectory import Trajectory
from nino_pose_verify.settings import Settings

if TYPE_CHECKING:
    from nino_pose_verify.nodes.trajectory_controller import Controller

_NO_STOP = "Only the robot's own controller or power switch can stop it now."


@dataclass(frozen=True)
class RunningRobot:
    """A robot as it was found before planning."""

    chain: KinematicChain
    controller: Controller
    held: tuple[str, ...]
    """The controller's joints that the plan does not move."""
    posture: dict[str, float]
    """In radians and metres."""


def find_robot(
    name: str,
    chain: KinematicChain,
    moving: Sequence[str],
    others: Collection[str],
    settings: Settings,
) -> RunningRobot:
    """Find the controller at ``name``, and the posture with any of ``others`` that is published."""
    try:
        from nino_pose_verify.nodes.trajectory_sender import find_controller
    except ImportError as error:
        raise InputError(
            f"--send needs ROS 2, and {error.name} is missing. Source your ROS installation."
        ) from None
    controller = find_controller(name)
    if controller.joints and (foreign := [n for n in moving if n not in controller.joints]):
        raise InputError(
            f"the controller at {controller.name} does not drive {listing(foreign)}, so nothing "
            f"was sent. Choose --joints from {listing(controller.joints, 30)}, or give --send "
            "another controller."
        )
    held = tuple(joint for joint in controller.joints if joint not in moving)
    return RunningRobot(chain, controller, held, _posture(chain, held, others, settings))


def ask_and_send(
    robot: RunningRobot, plan: Trajectory, arm: PlannedArm, pace: Pace, settings: Settings
) -> None:
    """Send the plan if the user agrees, and the robot still stands as it was found."""
    from nino_pose_verify.nodes.trajectory_sender import send_trajectory

    chain, controller = robot.chain, robot.controller
    say(_held_text(robot))
    if not controller.action:
        say("No action can be used in place of this topic, so a refusal will go unnoticed.")
    elif not controller.followed:
        say(
            f"The plan goes to the controller's action {controller.action}, which answers. "
            "Give --send that name if Ctrl-C should cancel the motion."
        )
    sys.stdout.flush()
    question = f"Send it on {controller.name!r}? The robot starts to move at once. Type yes: "
    print(question, end="", file=sys.stderr, flush=True)
    if not sys.stdin or sys.stdin.readline().strip().lower() != "yes":
        say("Nothing was sent.")
        return

    def from_here() -> Trajectory:
        present = _posture(chain, robot.held, robot.posture, settings)
        handover.refuse_moved(chain, robot.posture, present)
        trajectory = handover.for_controller(plan, arm, pace, controller.joints, present)
        if controller.followed:
            say(
                f"Sending on {controller.name}. It takes {trajectory.duration_s:.0f} s, and "
                "Ctrl-C cancels it."
            )
            sys.stdout.flush()
        return trajectory

    if send_trajectory(controller, from_here):
        say("Cancelled. The controller has ended the motion.")
        raise KeyboardInterrupt
    if controller.followed:
        say("The controller has finished the motion.")
    elif controller.action:
        say(f"Sent on {controller.action}, and the controller accepted it. {_NO_STOP}")
    else:
        say(
            f"Published on {controller.name}, but nothing confirms that a controller took it. "
            f"If the robot stays still, read the controller's log. {_NO_STOP}"
        )


def _posture(
    chain: KinematicChain, held: Sequence[str], others: Collection[str], settings: Settings
) -> dict[str, float]:
    from nino_pose_verify.nodes.trajectory_sender import WAIT_S, read_joint_positions

    topic = settings.joint_states_topic
    found = read_joint_positions(topic, {*chain.joint_names, *held, *others})
    for names, remedy in (
        (chain.joint_names, "Start the robot's driver, or set joint_states_topic."),
        (held, "The controller's other joints are held where they are, so publish them there too."),
    ):
        if missing := [name for name in names if name not in found]:
            raise InputError(
                f"{topic} gave no position for {listing(missing)} in {WAIT_S:g} s, so nothing "
                f"was sent. {remedy}"
            )
    return handover.present_positions(chain, found, held, settings)


def _held_text(robot: RunningRobot) -> str:
    if not robot.controller.joints:
        return (
            "The controller does not tell its joints, so only --joints are sent. "
            "It may refuse them if it has others."
        )
    if not robot.held:
        return "The plan moves all of the controller's joints."
    lines = ["The controller's other joints are held where they are:"]
    for name in robot.held:
        joint = handover.model_joint(robot.chain, name)
        unit = "(not in the model)" if not joint else "rad" if joint.angular else "m"
        lines.append(f"  {name} at {robot.posture[name]:.4f} {unit}")
    return "\n".join(lines)
