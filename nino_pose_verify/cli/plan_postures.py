"""The part of plan that chooses postures for identifying a robot."""

from __future__ import annotations

import argparse
import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from nino_pose_verify.cli import postures
from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import integer, number

if TYPE_CHECKING:
    from nino_pose_verify.geometry.arrays import Floats
    from nino_pose_verify.kinematics.chain import KinematicChain
    from nino_pose_verify.kinematics.planning.inverse import PlannedArm
    from nino_pose_verify.kinematics.planning.timing import Pace

#: More than a lab measures by hand, and few enough to choose in seconds.
MOST_POSTURES = 200
#: That of the test motion's rich stretch, so that the same space will do.
_SWING_DEG = 30


class _Help(argparse.HelpFormatter):
    """--postures takes one value. It accepts more only to say that --posture was meant."""

    def _format_args(self, action: argparse.Action, default_metavar: str) -> str:
        return "N" if action.dest == "postures" else super()._format_args(action, default_metavar)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare ``--postures`` and the flags that go with it."""
    parser.formatter_class = _Help
    group = parser.add_argument_group("postures for identify, in place of the test motion")
    group.add_argument(
        "--postures",
        nargs="+",
        help=f"choose the N most informative postures, up to {MOST_POSTURES}",
    )
    group.add_argument(
        "--swing-deg",
        metavar="NUMBER",
        help=f"how far each joint may go to either side of home (default: {_SWING_DEG})",
    )
    group.add_argument(
        "--range",
        nargs=3,
        action="append",
        metavar=("JOINT", "LOW", "HIGH"),
        help="where one joint may go instead, in the units of --posture; may be repeated",
    )


def count_from(args: argparse.Namespace) -> int:
    """Return how many postures to choose, or 0. Raises if the flags do not go together."""
    if not args.postures:
        for flag, value in {"--swing-deg": args.swing_deg, "--range": args.range}.items():
            if value is not None:
                raise InputError(
                    f"{flag} only bounds the postures that --postures N chooses. "
                    f"Add that, or leave out {flag}.{count_hint(args)}"
                )
        return 0
    from nino_pose_verify.data.identification_results import LEAST_POSTURES

    for flag, given in {
        "--visits": isinstance(args.visits, str),  # Its default is a number.
        "--object-pose": args.object_pose,
        "--grasp-pose": args.grasp_pose,
        "--place-pose": args.place_pose,
    }.items():
        if given:
            raise InputError(
                f"{flag} belongs to the test motion, which --postures replaces. Leave one out."
            )
    typed = " ".join(args.postures)
    try:
        return int(postures.checked("--postures", integer(LEAST_POSTURES, MOST_POSTURES), typed))
    except InputError as error:
        why = "To say where the joints stand, use --posture, without the s."
        if typed.isdecimal():
            why = f"identify needs {LEAST_POSTURES} postures at least."
            if float(typed) > MOST_POSTURES:
                why = "For more data, record the test motion: leave out --postures."
        raise InputError(f"{error} {why}") from None


def count_hint(args: argparse.Namespace) -> str:
    """Return a sentence to follow an error, if ``--posture`` holds what looks like a count."""
    typed = " ".join(args.posture)
    meant = typed.isdecimal() and not args.postures
    return " To have that many postures chosen, write --postures, with an s." if meant else ""


def choose(
    args: argparse.Namespace,
    settings: Settings,
    count: int,
    chain: KinematicChain,
    arm: PlannedArm,
    home: Floats | None,
    pace: Pace,
) -> tuple[PlannedArm, Floats, Floats]:
    """Return the arm, its home, and the postures (count, k) that tell the most, in their order."""
    from nino_pose_verify.calibration.identify.postures import postures_to_measure

    swing_deg = _SWING_DEG if args.swing_deg is None else args.swing_deg
    swing_rad = math.radians(postures.checked("--swing-deg", number(5, 180), swing_deg))
    ranges = _ranges(args, settings, arm)
    return postures_to_measure(chain, arm, home, count, (swing_rad, ranges), settings, pace)


def next_step(args: argparse.Namespace, chain: KinematicChain, table: Path) -> str:
    """Return how to measure the postures, and the command that then reads them."""
    words = postures.model_arguments(args, chain)
    command = shlex.join(["nino-verify", "identify", str(table), *words, "--out", "identified"])
    follows = "follows it" if args.send else "follows the trajectory (--send NAME sends it)"
    return (
        f"Next: measure the marker at each posture, in order, and add the columns marker_x_mm, "
        f"marker_y_mm and marker_z_mm to {table.name}.\n"
        f"Or record a bag while the robot {follows}, and give that in place of the table. "
        f"Then run\n  {command}"
    )


def _ranges(
    args: argparse.Namespace, settings: Settings, arm: PlannedArm
) -> dict[int, list[float]]:
    """Return the ends of each ``--range`` in radians or metres, by the arm's column."""
    ranges: dict[int, list[float]] = {}
    for name, *texts in args.range or ():
        if name not in arm.joint_names:
            raise InputError(
                f"--range names {name!r}{did_you_mean(name, arm.joint_names)}, which is not "
                f"among --joints. Choose from {listing(arm.joint_names, 30)}."
            )
        if (column := arm.joint_names.index(name)) in ranges:
            raise InputError(f"--range gives {name!r} twice. Keep one range.")
        joint = arm.joints[column]
        unit = joint.unit_size(settings.joint_units)
        ranges[column] = ends = [
            postures.checked(f"--range {name}", postures.POSITION, text) * unit for text in texts
        ]
        if not ends[0] < ends[1]:
            raise InputError(f"--range {name} needs its lowest position first, then a higher one.")
        hint = postures.degrees_hint(settings)
        for end in ends:
            if clause := joint.outside_limits(end):
                raise InputError(f"{clause}. Correct --range.{hint}")
        if joint.endless and ends[1] - ends[0] > 2 * math.tau:
            raise InputError(f"--range {name} spans more than two full turns. Narrow it.{hint}")
    return ranges
