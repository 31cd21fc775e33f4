"""nino-verify compare."""

import argparse

from nino_pose_verify.cli import console, options
from nino_pose_verify.cli.help import Help
from nino_pose_verify.formats.output import claim_folder

HELP = Help(
    "Tell whether the robot has changed between results of 'verify', where, and by which joint. "
    "The runs need the same frames and overlapping poses, but not the same motion.",
    {"Two folders that 'verify --out' wrote": "compare march april --out trend"},
    "--out --json",
    "Exit status: 0 no change, 1 a change, 2 bad input, 3 cannot be compared.",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument("before", metavar="BEFORE", help="the folder that 'verify --out' wrote")
    parser.add_argument("after", nargs="+", metavar="AFTER", help="later ones, oldest first")
    options.add_out(parser, "result.json and report.html, with a plot of the trend,")
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Hold each later run against the first."""
    from nino_pose_verify.api import compare, write_report
    from nino_pose_verify.report import changes

    if args.out:
        claim_folder(args.out, changes.FILES)
    result = compare(args.before, *args.after)
    saved = "No files were written. --out DIR saves a report with a plot of the trend."
    if args.out:
        saved = f"Report: {write_report(result, args.out)}"
    if args.json:
        console.say_json(changes.changes_document(result))
    else:
        console.say(f"{changes.changes_summary(result)}\n\n{saved}")
    return changes.EXIT_STATUS[result.outcome]
