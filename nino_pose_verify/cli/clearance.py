"""What plan and template share: the flags that say what the robot must keep clear of."""

from __future__ import annotations

import argparse
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from nino_pose_verify.cli import postures
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import number

if TYPE_CHECKING:
    from nino_pose_verify.kinematics.model import KinematicChain, RobotModel
    from nino_pose_verify.kinematics.planning.clearance import Clearance
    from nino_pose_verify.kinematics.planning.support import Support, Surface

_PLANE = ("AXIS", "SIDE", "METRES")
_SIDES = {"above": 1.0, "below": -1.0}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    group = parser.add_argument_group("keeping clear")
    group.add_argument(
        "--surface",
        nargs=3,
        metavar=_PLANE,
        help="where the robot must stay, in the model's root: 'z above 0' on a table, 'z below 0' "
        "under a ceiling (default: found from its feet or its mount)",
    )
    group.add_argument(
        "--wall",
        nargs=3,
        action="append",
        default=[],
        metavar=_PLANE,
        help="one more surface, such as 'x below 0.6'; may be repeated",
    )
    group.add_argument(
        "--clearance-m",
        metavar="NUMBER",
        help="the margin from surfaces and between links (default: 5%% of the arm's reach)",
    )
    group.add_argument(
        "--link-radius-m",
        metavar="NUMBER",
        help="the radius of links whose shape the model does not give (default: a guess)",
    )
    group.add_argument(
        "--legs-free",
        action="store_true",
        help="the robot is held with its feet off the ground, so its legs may move",
    )


def any_given(args: argparse.Namespace) -> bool:
    """Return whether any of the flags is."""
    return any((args.surface, args.wall, args.clearance_m, args.link_radius_m, args.legs_free))


def support_from(
    args: argparse.Namespace, model: RobotModel, chain: KinematicChain, still: Mapping[str, float]
) -> Support:
    """Return the surfaces and the standing legs that the model and the flags give."""
    from nino_pose_verify.kinematics.planning.support import support_of

    support = support_of(model, chain, still)
    own = (_surface("--surface", args.surface, model),) if args.surface else support.surfaces
    walls = (_surface("--wall", words, model) for words in args.wall)
    legs = frozenset() if args.legs_free else support.legs
    return replace(support, surfaces=(*own, *walls), legs=legs)


def which_joints(args: argparse.Namespace, model: RobotModel, chain: KinematicChain) -> InputError:
    """Return the error that asks for ``--joints``, or says why there are none to name."""
    support = support_from(args, model, chain, {})
    if not (free := [name for name in chain.joint_names if name not in support.legs]):
        support.refuse_to_move(chain.joint_names, chain)
    return InputError(
        f"name the joints that may move with --joints, or choose other frames. Between "
        f"{chain.target!r} and {chain.source!r} these can: {listing(free, 30)}."
    )


def clearance_from(
    args: argparse.Namespace,
    settings: Settings,
    model: RobotModel,
    chain: KinematicChain,
    moving: Collection[str],
    still: Mapping[str, float],
) -> Clearance:
    """Return what the ``moving`` joints must keep clear of. Raises if the robot stands on one."""
    from nino_pose_verify.geometry.pose import Pose
    from nino_pose_verify.kinematics.planning.clearance import Clearance

    def length(flag: str, least_m: float, text: str | None) -> float | None:
        return None if text is None else postures.checked(flag, number(least_m, 1), text)

    return Clearance(
        model,
        chain,
        moving,
        still,
        Pose.from_values(settings.tool_in_gripper).position_m,
        support_from(args, model, chain, still),
        length("--clearance-m", 0.002, args.clearance_m),
        length("--link-radius-m", 0, args.link_radius_m),
    )


def _surface(flag: str, words: list[str], model: RobotModel) -> Surface:
    from nino_pose_verify.kinematics.planning.support import Surface

    axis, side, text = (word.lower() for word in words)
    if axis not in ("x", "y", "z") or side not in _SIDES:
        raise InputError(
            f"{flag} takes x, y or z, then above or below, then metres in the axes of "
            f"{model.root!r}. For a robot on a table, write: {flag} z above 0"
        )
    normal = tuple(_SIDES[side] * (name == axis) for name in "xyz")
    return Surface(model.root, normal, _SIDES[side] * postures.checked(flag, number(-20, 20), text))
