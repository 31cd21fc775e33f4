"""nino-verify fk: any frame of a robot model in any other."""

import argparse

from nino_pose_verify.cli import postures
from nino_pose_verify.cli.console import say, say_json, warn
from nino_pose_verify.cli.help import Help
from nino_pose_verify.cli.options import add_json, settings_from
from nino_pose_verify.errors import listing
from nino_pose_verify.report.exit_status import EXIT_DONE
from nino_pose_verify.settings.calibration import IDENTITY
from nino_pose_verify.settings.kinds import POSE

TOOL_CENTRE, STATION = "tcp", "station"

HELP = Help(
    "Print where one frame of a robot model is in another, for given joint positions.",
    {
        "A DH table, with its joints in degrees": (
            "fk arm.csv --dh-convention standard --posture 30 -50 -15 --joint-units deg"
        ),
        "A URDF, in radians": "fk robot.urdf --frame r_gripper --posture r_elbow=-1.2",
    },
    "--posture --joint-units --dh-convention --frame --in --links --config --json",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "--frame",
        help=f"the frame to print: a link, {TOOL_CENTRE} or {STATION} "
        f"(default: {TOOL_CENTRE} if tool_in_gripper is set, else the gripper)",
    )
    parser.add_argument(
        "--in",
        dest="target",
        metavar="FRAME",
        help="the frame to measure it in (default: the reference frame, else the model's root)",
    )
    parser.add_argument(
        "--station",
        nargs=7,
        metavar=POSE.metavar,
        help=f"add the frame {STATION} at this pose in the model's root",
    )
    parser.add_argument("--links", action="store_true", help="print every link on the way")
    add_json(parser)
    postures.add_model(
        parser,
        "joint positions by name, or plain values in the chain's order; others are 0",
    )


def run(args: argparse.Namespace) -> int:
    """Print the pose."""
    import numpy as np

    from nino_pose_verify.formats.models.corrections import corrections_for, model_path
    from nino_pose_verify.geometry.pose import Pose
    from nino_pose_verify.kinematics.corrected_robot import CorrectedRobot
    from nino_pose_verify.report.kinematics import fk_document, fk_text

    settings = settings_from(args)
    model = postures.model_from(args, settings)
    corrections = corrections_for(model, args.model or model_path(settings), settings)
    has_tool = settings.tool_in_gripper != IDENTITY
    if has_tool or (TOOL_CENTRE in (args.frame, args.target) and TOOL_CENTRE not in model.links):
        gripper = postures.gripper_link(settings, model)
        model = model.with_frame(TOOL_CENTRE, gripper, Pose.from_values(settings.tool_in_gripper))
    if args.station:
        X_root_station = Pose.from_values(postures.checked("--station", POSE, args.station))
        model = model.with_frame(STATION, model.root, X_root_station)
    chain = model.chain(
        args.target or postures.reference_link(args, settings, model),
        args.frame or (TOOL_CENTRE if has_tool else postures.gripper_link(settings, model)),
    )
    given = postures.posture_from(args.posture, chain.joint_names, model, settings)
    parts = CorrectedRobot.parts_of(model, corrections) if corrections else []
    parts = [each for each in parts if {*each.limbs.joint_names} & {*chain.joint_names}]
    corrected_joints = [name for each in parts for name in each.limbs.joint_names]
    posture = {name: given.get(name, 0.0) for name in (*chain.joint_names, *corrected_joints)}
    if unset := [name for name in posture if name not in given]:
        warn(f"taken as 0: {listing(unset, 30)}. --posture sets them.")
    for name in posture:
        if name in given and (clause := model.joints[name].outside_limits(posture[name])):
            warn(f"{clause}.{postures.degrees_hint(settings)}", "warning")

    corrected = None
    if parts:
        corrected = dict(posture)
        for each in parts:
            (q,) = each.joints(np.array([[posture[name] for name in each.limbs.joint_names]]))
            corrected |= dict(zip(each.limbs.joint_names, q.tolist(), strict=True))
        ends = [own for each in parts for own in each.limbs.chains]
        warn(
            f"the joints are corrected by {settings.robot_corrections}, for the pose of "
            f"{listing(own.source for own in ends)} in {ends[0].target!r}, as before any joint "
            "has moved."
        )
    elif corrections:
        warn("robot_corrections have no effect: none of their joints lies between these frames.")

    result = fk_document(model, chain, corrected or posture, args.links)
    if corrected:
        result |= {"posture": posture, "corrected_posture": corrected}
    if result["near_gimbal_lock"]:
        warn(
            "pitch is near 90 degrees (gimbal lock), where roll and yaw cannot be told apart. "
            "Compare the matrix or the quaternion.",
            "warning",
        )
    if args.json:
        say_json(result)
    else:
        say(fk_text(result))
    return EXIT_DONE
