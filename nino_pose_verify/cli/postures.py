"""What fk and plan share: a robot model, two of its links, and a posture typed by hand."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nino_pose_verify.cli.console import warn
from nino_pose_verify.cli.options import add_settings
from nino_pose_verify.errors import InputError, did_you_mean, listing, naming_damage
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import Kind, Spec, number

if TYPE_CHECKING:
    from nino_pose_verify.kinematics.model import KinematicChain, RobotModel

_SHOWN = (
    "namespace",
    "robot_model",
    "gripper_frame",
    "reference_frame",
    "dh_convention",
    "xacro_args",
    "tool_in_gripper",
    "joint_units",
    "robot_corrections",
    "fallback_reference_frame",
)
POSITION = number(-1e6, 1e6)


def add_model(parser: argparse.ArgumentParser, posture_help: str, *shown: str) -> None:
    """Add MODEL, ``--posture`` and the settings that say how to read them."""
    parser.add_argument(
        "model",
        nargs="?",
        metavar="MODEL",
        help="a URDF, xacro or DH table, or a bag with /robot_description (default: robot_model)",
    )
    parser.add_argument(
        "--posture", nargs="+", default=[], metavar="JOINT=VALUE", help=posture_help
    )
    add_settings(parser, (*_SHOWN, *shown))


def model_from(args: argparse.Namespace, settings: Settings) -> RobotModel:
    """Return the model that MODEL or the settings name."""
    from nino_pose_verify.formats.bags.files import is_bag
    from nino_pose_verify.formats.bags.reader import read_bag
    from nino_pose_verify.formats.bags.topics import Selection
    from nino_pose_verify.formats.models.corrections import model_path
    from nino_pose_verify.formats.models.reader import load_model, parse_urdf

    path = args.model or model_path(settings)
    if not path:
        raise InputError("no robot model. Give a URDF, xacro or DH table before the options.")
    if is_bag(path):
        bag = read_bag(path, Selection(pose_topics=(), tf=False))
        with naming_damage(bag.damage):
            if bag.robot_description is None:
                raise InputError(f"{path} holds no /robot_description. Give the robot's URDF file.")
            model = parse_urdf(bag.robot_description)
    else:
        model = load_model(path, settings.dh_convention, settings.xacro_args)
    for note in model.notes:
        warn(note)
    return model


def model_arguments(args: argparse.Namespace, chain: KinematicChain) -> list[str]:
    """Return the flags that give another command the same model and frames."""
    flags = [
        *(("--config", path) for path in args.config),
        ("--robot-model", args.model or args.robot_model),
        ("--dh-convention", args.dh_convention),
        ("--xacro-args", *(args.xacro_args or [None])),
        ("--reference-frame", chain.target),
        ("--gripper-frame", chain.source),
        ("--tool-in-gripper", *(args.tool_in_gripper or [None])),
    ]
    return [word for flag in flags if flag[1] for word in flag]


def reference_link(args: argparse.Namespace, settings: Settings, model: RobotModel) -> str:
    """Return the reference frame, or the root in place of a world that the model lacks."""
    is_world = settings.compared_frame in ("world", "map", "odom") or not args.reference_frame
    lacked = settings.compared_frame not in model.links
    return model.root if is_world and lacked else settings.compared_frame


def gripper_link(settings: Settings, model: RobotModel) -> str:
    """Return the gripper frame, which a DH table need not be told."""
    if link := settings.gripper_frame or model.tip:
        return link
    raise InputError(f"name a link with --gripper-frame. The model ends in {listing(model.ends)}.")


def posture_from(
    words: Sequence[str], order: Sequence[str], model: RobotModel, settings: Settings
) -> dict[str, float]:
    """Return radians and metres from ``JOINT=VALUE`` words, or a value for each of ``order``."""
    pairs = [word.rpartition("=")[::2] for word in words]
    if words and not all(name for name, _ in pairs):
        if len(words) != len(order) or any(name for name, _ in pairs):
            raise InputError(
                f"--posture takes JOINT=VALUE, or {len(order)} plain values in the order "
                f"{listing(order, 30)}."
            )
        pairs = list(zip(order, words, strict=True))
    known = {joint.name: joint for joint in model.independent_joints}
    posture = {}
    for name, text in pairs:
        if name not in known:
            raise InputError(
                f"the model has no independent joint {name!r}{did_you_mean(name, known)}. "
                f"These matter here: {listing(order, 30)}."
            )
        if name in posture:
            raise InputError(f"--posture gives {name!r} twice. Keep one value.")
        posture[name] = checked(name, POSITION, text) * known[name].unit_size(settings.joint_units)
    return posture


def posture_within_limits(
    words: Sequence[str], order: Sequence[str], model: RobotModel, settings: Settings
) -> dict[str, float]:
    """Return `posture_from`, for a robot that is to take it."""
    posture = posture_from(words, order, model, settings)
    for name, position in posture.items():
        if clause := model.joints[name].outside_limits(position):
            raise InputError(f"{clause}. Correct --posture.{degrees_hint(settings)}")
    return posture


def degrees_hint(settings: Settings) -> str:
    """Return a sentence to follow `outside_limits`, unless the user already typed degrees."""
    return "" if settings.joint_units == "deg" else " For degrees, add --joint-units deg."


def checked(name: str, kind: Kind, value: object) -> Any:
    """Return a flag's value as ``kind`` converts it, with the errors that a setting gives."""
    return Spec(name, (), kind, "", "").convert(value)
