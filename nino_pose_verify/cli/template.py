"""nino-verify template."""

import argparse
import shlex

from nino_pose_verify.cli import clearance, console, options, postures
from nino_pose_verify.cli.help import Help
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import all_or_none, claim_folder, write_whole
from nino_pose_verify.paths import user_path
from nino_pose_verify.settings import Settings

_FORMATS = ("xlsx", "csv")

HELP = Help(
    "Write a table of postures to fill in with what the robot reports and what you measure. With "
    "a robot model, it holds joint positions that keep the robot clear of itself and the table.",
    {
        "For postures that you choose yourself": "template --out postures.xlsx",
        "For an arm with a DH table": (
            "template arm.csv --dh-convention standard --out with_joints.xlsx"
        ),
    },
    "--out --dh-convention --gripper-frame --joints --posture --joint-units --surface --wall",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    postures.add_model(parser, "where the other joints stay, or the middle of one that moves")
    parser.add_argument(
        "--joints", nargs="+", metavar="JOINT", help="the joints that may move (default: no leg's)"
    )
    parser.add_argument(
        "--out",
        default=".",
        metavar="PATH",
        help="the .xlsx or .csv file to write, or a folder for postures.xlsx (default: this one)",
    )
    parser.add_argument("--format", choices=_FORMATS, help="xlsx (the default) or csv")
    clearance.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    """Write the table, and say what to do with it."""
    from nino_pose_verify.formats import forms

    settings, path = options.settings_from(args), user_path(args.out)
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _FORMATS:
        path /= f"postures.{(kind := args.format or 'xlsx')}"
    elif args.format not in (None, kind):
        raise InputError(
            f"--format is {args.format}, but --out names a .{kind} file. Leave one out."
        )
    words: list[str] = []
    cells = forms.form_cells((), {})
    if args.model or settings.has_model:
        cells, words, said = _for_model(args, settings)
    elif args.joints or args.posture or clearance.any_given(args):
        raise InputError(
            "--joints, --posture and the flags for keeping clear need a robot model. Give it "
            "before the options."
        )
    with all_or_none(claim_folder(path.parent, [path.name])) as draft:
        write_whole(
            draft / path.name, [(forms.form_csv if kind == "csv" else forms.form_workbook)(cells)]
        )
    console.say(
        f"Wrote {path}: {(len(cells) - 1) // forms.VISITS} postures, {forms.VISITS} visits each."
    )
    if words:
        console.say(said)
        console.say(
            "Move all joints together from row to row. The way to the first is not checked."
        )
    limits = ["--position-tolerance-m", "0.005", "--position-uncertainty-m", "0.001"]
    command = shlex.join(["nino-verify", "verify", str(path), *words, *limits, "--out", "report"])
    console.say(
        f"Next: fill it in. Then, with your own tolerance and your ruler's uncertainty:\n{command}"
    )
    return 0


def _for_model(
    args: argparse.Namespace, settings: Settings
) -> tuple[list[list[str | float | None]], list[str], str]:
    """Return the cells, the arguments that tell ``verify`` of the model, and what is kept clear."""
    from nino_pose_verify.formats.forms import form_cells
    from nino_pose_verify.geometry.pose import Pose
    from nino_pose_verify.kinematics.planning.exercise import arm_joints, exercise_postures
    from nino_pose_verify.kinematics.planning.inverse import PlannedArm
    from nino_pose_verify.report.kinematics import clearance_text

    model = postures.model_from(args, settings)
    chain = model.chain(
        postures.reference_link(args, settings, model), postures.gripper_link(settings, model)
    )
    names = chain.joint_names
    still = postures.posture_within_limits(args.posture, names, model, settings)
    legs = clearance.support_from(args, model, chain, still).legs
    if not (moving := args.joints or arm_joints(chain, legs)):
        raise clearance.which_joints(args, model, chain)
    X_GT = Pose.from_values(settings.tool_in_gripper)
    room = clearance.clearance_from(args, settings, model, chain, moving, still)
    arm = PlannedArm(chain, moving, X_GT, still, room)
    chosen = {name: arm.whole(q) for name, q in exercise_postures(arm, still).items()}
    said = clearance_text(room.margins)
    return form_cells(chain.joints, chosen), postures.model_arguments(args, chain), said
