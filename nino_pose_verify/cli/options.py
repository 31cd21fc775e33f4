"""The flags that commands share, generated from the settings."""

import argparse
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from nino_pose_verify.errors import InputError
from nino_pose_verify.settings import Settings, fields
from nino_pose_verify.settings.kinds import Spec, specs
from nino_pose_verify.settings.parameter_files import grippers_in, read_parameter_files

#: The settings that have an effect on every command that compares the two poses.
FOR_BOTH_SIDES = (
    *("namespace", "reference_frame", "fallback_reference_frame", "gripper_frame"),
    *("reference_frame_grace_s", "sample_rate_hz", "max_tf_gap_s", "tf_topic"),
    *(fields.ROBOT, fields.SOURCE, fields.CAMERA, fields.READING, fields.TABLES),
    fields.CALIBRATION,
)
#: A fit is not judged, but these decide which mistakes are named if it is poor.
FOR_A_FIT = (
    *FOR_BOTH_SIDES,
    *("position_tolerance_m", "orientation_tolerance_deg", "judged_statistic", "judged_samples"),
)
MOCAP_HELP = "take the measurements from this export, table or bag"


def add_settings(
    parser: argparse.ArgumentParser,
    shown: Collection[str] | None = None,
    settings_class: type = Settings,
) -> None:
    """Add ``--config`` and a flag for each setting that users set.

    ``shown`` names the groups and settings that have an effect, which ``--help-all`` lists.
    The others are still taken.
    """
    if parser.get_default("config") is None:
        parser.add_argument(
            "--config",
            action="append",
            default=[],
            metavar="FILE",
            help="a file of settings, such as a calibration; may be repeated",
        )
    groups: dict[str, Any] = {}
    for spec in specs(settings_class).values():
        if spec.name in fields.WRITTEN_SETTINGS:
            continue
        listed = shown is None or spec.group in shown or spec.name in shown
        if listed and spec.group not in groups:
            groups[spec.group] = parser.add_argument_group(spec.group.lower())
        groups.get(spec.group, parser).add_argument(
            spec.flag,
            nargs=spec.kind.count,
            metavar=spec.kind.metavar,
            help=_help(spec) if listed else argparse.SUPPRESS,
        )


def given_values(args: argparse.Namespace, *settings_classes: type) -> dict[str, Any]:
    """Return the settings of those classes that the files and then the flags give."""
    known = specs(*settings_classes)
    return {**read_parameter_files(args.config, known, _namespace(args)), **_flags(args, known)}


def settings_from(args: argparse.Namespace) -> Settings:
    """Return the settings that the files and flags give."""
    return Settings.load(*args.config, **_flags(args, specs(Settings)))


def flags_again(args: argparse.Namespace, files: Sequence[Path], but: Collection[str]) -> list[str]:
    """Return the words that give a next command the same settings, and more ``files``."""
    words = [word for path in (*args.config, *files) for word in ("--config", str(path))]
    for name, value in _flags(args, known := specs(Settings)).items():
        if name not in but:
            words += [known[name].flag, *(value if isinstance(value, list) else [value])]
    return words


def each_gripper(args: argparse.Namespace, source: str | None = None) -> list[Settings]:
    """Return the settings of each gripper that the files have a section for, or of the only one.

    If the ``source`` is the folder of a live run, they are the grippers of that.
    """
    from nino_pose_verify.formats.run_folders import runs_in

    namespaces = [*filter(None, runs_in(source))]
    known, chosen = specs(Settings), _namespace(args)
    if chosen and namespaces and chosen not in namespaces:
        raise InputError(
            f"the input has no run for the namespace {chosen!r}. Leave out --namespace."
        )
    return [
        Settings.load(*args.config, **_flags(args, known) | ({"namespace": name} if name else {}))
        for name in (not chosen and namespaces) or grippers_in(args.config, known, chosen)
    ]


def all_grippers(args: argparse.Namespace, source: str) -> Settings | list[Settings]:
    """Return what `calibrate` and `identify` take: a list only if there are several grippers."""
    grippers = each_gripper(args, source)
    return grippers if len(grippers) > 1 else grippers[0]


def add_out(parser: argparse.ArgumentParser, what: str, *, required: bool = False) -> None:
    """Add ``--out``, under which ``what`` is written."""
    parser.add_argument("--out", metavar="DIR", required=required, help=f"write {what} here")


def add_json(parser: argparse.ArgumentParser) -> None:
    """Add ``--json``."""
    parser.add_argument("--json", action="store_true", help="print only the result, as JSON")


def add_details(parser: argparse.ArgumentParser) -> None:
    """Add ``--details``."""
    parser.add_argument("--details", action="store_true", help="print every table and note too")


def add_mocap_file(parser: argparse.ArgumentParser) -> None:
    """Add ``--mocap``."""
    parser.add_argument("--mocap", metavar="FILE", help=MOCAP_HELP)


def add_keep(parser: argparse.ArgumentParser) -> None:
    """Add ``--keep``, for `names_in`."""
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="NAME",
        help="do not fit mocap_in_reference, gripper_in_body or mocap_delay_s; may be repeated",
    )


def names_in(values: Iterable[str]) -> list[str]:
    """Return the names of a repeated flag, each of whose values may hold several with commas."""
    return [name.strip().replace("-", "_") for names in values for name in names.split(",")]


def _namespace(args: argparse.Namespace) -> str:
    return str(specs(Settings)["namespace"].convert(getattr(args, "namespace", None)))


def _flags(args: argparse.Namespace, names: Collection[str]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}


def _help(spec: Spec) -> str:
    default = spec.default
    if isinstance(default, tuple):
        default = " ".join(f"{value:g}" for value in default)
    default = str(default).lower() if isinstance(default, bool) else default
    suffix = "" if default in (None, "") else f" (default: {default})"
    return (spec.help + suffix).replace("%", "%%")
