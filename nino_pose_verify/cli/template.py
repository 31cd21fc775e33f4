"""nino-verify template."""

import argparse
import shlex

from nino_pose_verify.cli import console, options, postures
from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.formats.output import all_or_none, claim_folder, write_whole
from nino_pose_verify.paths import user_path
from nino_pose_verify.settings import Settings

_FORMATS = ("xlsx", "csv")
#: A longer chain is likely to run through legs, which must not be sent to made-up postures.
_MOST_JOINTS = 7


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    postures.add_model(parser, "where the other joints stay, or the middle of one that moves")
    parser.add_argument("--joints", nargs="+", metavar="JOINT", help="the joints that may move")
    parser.add_argument(
        "--out",
        default=".",
        metavar="PATH",
        help="the .xlsx or .csv file to write, or a folder for postures.xlsx (default: this one)",
    )
    parser.add_argument("--format", choices=_FORMATS, help="xlsx (the default) or csv")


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
        cells, words = _for_model(args, settings)
    elif args.joints or args.posture:
        raise InputError("--joints and --posture need a robot model. Give it before the options.")
    with all_or_none(claim_folder(path.parent, [path.name])) as draft:
        write_whole(
            draft / path.name, [(forms.form_csv if kind == "csv" else forms.form_workbook)(cells)]
        )
    console.say(
        f"Wrote {path}: {(len(cells) - 1) // forms.VISITS} postures, {forms.VISITS} visits each."
    )
    if words:
        console.say(
            "The postures are checked for neither collisions nor balance. Look at each first."
        )
    limits = ["--position-tolerance-m", "0.005", "--position-uncertainty-m", "0.001"]
    command = shlex.join(["nino-verify", "verify", str(path), *words, *limits, "--out", "report"])
    console.say(
        f"Next: fill it in. Then, with your own tolerance and your ruler's uncertainty:\n{command}"
    )
    return 0


def _for_model(
    args: argparse.Namespace, settings: Settings
) -> tuple[list[list[str | float | None]], list[str]]:
    """Return the cells, and the arguments that tell ``verify`` of the model."""
    from nino_pose_verify.formats.forms import form_cells
    from nino_pose_verify.geometry.pose import Pose
    from nino_pose_verify.kinematics.planning.exercise import exercise_postures

    model = postures.model_from(args, settings)
    chain = model.chain(
        postures.reference_link(args, settings, model), postures.gripper_link(settings, model)
    )
    names = chain.joint_names
    if not names or (len(names) > _MOST_JOINTS and not args.joints):
        raise InputError(
            f"between {chain.target!r} and {chain.source!r} are the joints {listing(names, 30)}. "
            "Name those that may move with --joints, or choose other frames."
        )
    for name in args.joints or ():
        if name not in names:
            raise InputError(
                f"{name!r}{did_you_mean(name, names)} is none of {listing(names, 30)}."
            )
    chosen = exercise_postures(
        chain,
        Pose.from_values(settings.tool_in_gripper),
        [name in (args.joints or names) for name in names],
        postures.posture_from(args.posture, names, model, settings),
    )
    return form_cells(chain.joints, chosen), postures.model_arguments(args, chain)
