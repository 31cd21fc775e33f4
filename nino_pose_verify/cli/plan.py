"""nino-verify plan: the test motion for a robot model, written to a file and sent on request."""

from __future__ import annotations

import argparse
import math
from typing import TYPE_CHECKING

from nino_pose_verify.cli import clearance, plan_postures, postures
from nino_pose_verify.cli.console import say
from nino_pose_verify.cli.help import Help
from nino_pose_verify.cli.options import add_out, settings_from
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import all_or_none, claim_folder
from nino_pose_verify.report.exit_status import EXIT_DONE
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import POSE, integer, number

if TYPE_CHECKING:
    from nino_pose_verify.kinematics.model import RobotModel
    from nino_pose_verify.kinematics.planning.plan import Procedure

TRAJECTORY_FILE, POSTURES_FILE = "trajectory.csv", "postures.csv"
_SPEED = "--max-joint-speed-deg-per-s"
_TURNS_TOO_LITTLE = (
    "\nThese postures do not turn the gripper enough about two different axes, so identify cannot "
    "fit the frames from them. Name more --joints, widen --swing-deg or --range, or survey the "
    "frames and --keep them."
)

HELP = Help(
    "Make the test motion for a robot model, or choose postures for 'identify'. The plan keeps "
    "the robot clear of itself and of the surface that it stands on. It knows nothing else of the "
    "room. Nothing moves without --send.",
    {
        "The test motion of an arm with a DH table": (
            "plan arm.csv --dh-convention standard --joints waist shoulder elbow --out motion"
        ),
        "Thirty postures instead": (
            "plan arm.csv --dh-convention standard --joints waist shoulder elbow --postures 30 "
            "--out chosen"
        ),
    },
    "--joints --out --gripper-frame --dh-convention --posture --joint-units --postures "
    "--max-joint-speed-deg-per-s --surface --wall --send",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("--joints", nargs="+", metavar="JOINT", help="the only joints to move")
    add_out(parser, f"{TRAJECTORY_FILE}, and any {POSTURES_FILE},", required=True)
    parser.add_argument(
        "--visits", default=5, metavar="N", help="visits to each of the five targets (default: 5)"
    )
    parser.add_argument(
        _SPEED, default=30, metavar="NUMBER", help="no joint moves faster (default: 30)"
    )
    for flag, text in {
        "--object-pose": "add a pick-and-place of an object at this pose",
        "--grasp-pose": "the tool centre in the object's frame",
        "--place-pose": "where the object goes (default: 50 mm along y)",
    }.items():
        parser.add_argument(flag, nargs=7, metavar=POSE.metavar, help=text)
    parser.add_argument(
        "--send",
        metavar="NAME",
        help="ask, then send the plan to a FollowJointTrajectory action, which Ctrl-C cancels, "
        "or on a JointTrajectory topic",
    )
    plan_postures.add_arguments(parser)
    clearance.add_arguments(parser)
    postures.add_model(
        parser,
        "the posture to work around, and that of the joints that stay still",
        "joint_states_topic",
        "position_tolerance_m",
    )


def run(args: argparse.Namespace) -> int:
    """Plan, write the trajectory and, if the user agrees, send it."""
    import numpy as np

    from nino_pose_verify.calibration.support import turn_shortfall
    from nino_pose_verify.cli.sending import ask_and_send, find_robot
    from nino_pose_verify.formats.plans import write_postures, write_trajectory
    from nino_pose_verify.geometry.pose import Pose
    from nino_pose_verify.kinematics.planning.home import given_home
    from nino_pose_verify.kinematics.planning.inverse import PlannedArm
    from nino_pose_verify.kinematics.planning.plan import plan_procedure
    from nino_pose_verify.kinematics.planning.tour import tour
    from nino_pose_verify.report.kinematics import clearance_text, plan_text, postures_text

    count, settings = plan_postures.count_from(args), settings_from(args)
    model = postures.model_from(args, settings)
    reference = postures.reference_link(args, settings, model)
    chain = model.chain(reference, postures.gripper_link(settings, model))
    if not args.joints:
        raise clearance.which_joints(args, model, chain)
    posture = _posture(args, model, settings)
    procedure, X_GT = _procedure(args, settings), Pose.from_values(settings.tool_in_gripper)
    arm = PlannedArm(chain, args.joints, X_GT, posture)
    folder = claim_folder(args.out, [TRAJECTORY_FILE, *[POSTURES_FILE] * bool(count)])
    path, table = folder / TRAJECTORY_FILE, folder / POSTURES_FILE

    robot, start, still = None, None, posture
    if args.send:
        others = [joint.name for joint in model.independent_joints]
        robot = find_robot(args.send, chain, arm.joint_names, others, settings)
        still = posture | {name: robot.posture[name] for name in others if name in robot.posture}
        start = np.array([robot.posture[name] for name in arm.joint_names])
    room = clearance.clearance_from(args, settings, model, chain, args.joints, still)
    arm, home = given_home(PlannedArm(chain, args.joints, X_GT, still, room), posture)
    if count:
        arm, home, chosen = plan_postures.choose(
            args, settings, count, chain, arm, home, procedure.pace
        )
        visited, trajectory = tour(arm, chosen, procedure.pace, home, start)
        rows = {label: arm.whole(q) for label, q in visited.items()}
        text = postures_text(trajectory, count, arm, chain)
        text += _TURNS_TOO_LITTLE * bool(turn_shortfall(chain.forward(arm.whole(chosen))))
    else:
        plan = plan_procedure(arm, procedure, home, start)
        trajectory, text = plan.trajectory, plan_text(plan, arm, chain)
    with all_or_none(folder) as draft:
        write_trajectory(draft / path.name, trajectory, [joint.angular for joint in arm.joints])
        if count:
            write_postures(draft / table.name, chain.joints, rows, settings.joint_units or "rad")

    say(text)
    say(clearance_text(room.margins))
    if start is None:
        say("The motion begins at home. The way there is not checked, unless --send plans it.")
    elif not arm.is_clear(start):
        say("The robot is now inside that margin. The first move takes it out.")
    say(f"Wrote {table} and {path}" if count else f"Wrote {path}")
    if robot:
        if count:
            say("To measure with mocap, start recording a bag before you answer.")
        ask_and_send(robot, trajectory, arm, procedure.pace, settings)
    if count:
        say(plan_postures.next_step(args, chain, table))
    elif not args.send:
        say("Next: record a bag while the robot follows it. --send NAME sends it.")
    return EXIT_DONE


def _posture(args: argparse.Namespace, model: RobotModel, settings: Settings) -> dict[str, float]:
    try:
        return postures.posture_within_limits(args.posture, args.joints, model, settings)
    except InputError as error:
        raise InputError(f"{error}{plan_postures.count_hint(args)}") from None


def _procedure(args: argparse.Namespace, settings: Settings) -> Procedure:
    from nino_pose_verify.geometry.pose import Pose
    from nino_pose_verify.kinematics.planning.plan import PLACE_SHIFT, PickAndPlace, Procedure
    from nino_pose_verify.kinematics.planning.timing import Pace

    def pose(flag: str, values: list[str]) -> Pose:
        return Pose.from_values(postures.checked(flag, POSE, values))

    speed = postures.checked(_SPEED, number(1, 360), args.max_joint_speed_deg_per_s)
    task = None
    if args.object_pose or args.grasp_pose or args.place_pose:
        if not (args.object_pose and args.grasp_pose):
            raise InputError("a pick-and-place needs both --object-pose and --grasp-pose.")
        X_WO = pose("--object-pose", args.object_pose)
        placed = pose("--place-pose", args.place_pose) if args.place_pose else PLACE_SHIFT @ X_WO
        task = PickAndPlace(X_WO, placed, pose("--grasp-pose", args.grasp_pose))
    return Procedure(
        pace=Pace(joint_rad_per_s=math.radians(speed)),
        visits=postures.checked("--visits", integer(3, 100), args.visits),
        pick_and_place=task,
    ).for_tolerance(settings.position_tolerance_m)
