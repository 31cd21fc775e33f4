"""nino-verify convert."""

import argparse

from nino_pose_verify.cli import console, options
from nino_pose_verify.cli.help import Help
from nino_pose_verify.errors import InputError, naming_damage
from nino_pose_verify.formats.output import claim_folder, save_text
from nino_pose_verify.report.exit_status import EXIT_DONE
from nino_pose_verify.settings.fields import CAMERA, READING

_FILES = {"poses": "poses.csv", "tum": "poses.tum"}
_SHOWN = (
    *("mocap_body", "mocap_topic", "mocap_frame", "mocap_origin_frame", READING),
    *("pose_units", "time_units", "angle_units", "euler_order", "sheet", "columns", "table_kind"),
    *("mocap_sheet", "mocap_columns", "namespace", "reference_frame", "tf_topic", "max_tf_gap_s"),
    CAMERA,
)

HELP = Help(
    "Write the valid poses of one body as a plain table, in metres and ROS axes.",
    {
        "One body of an export whose y axis points up": (
            "convert take.csv --mocap-body hand --mocap-axes y_up --out converted"
        ),
        "The measured poses in a bag, in the TUM format": (
            "convert run/bag --format tum --out converted"
        ),
    },
    "--out --format --mocap-body --mocap-topic --mocap-units --mocap-axes --columns --sheet",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument("input", metavar="FILE", help="an export, a table, a recording or a bag")
    options.add_out(parser, "the poses, in metres and ROS axes,", required=True)
    parser.add_argument(
        "--format", choices=_FILES, default="poses", help="poses.csv (the default) or poses.tum"
    )
    options.add_json(parser)
    options.add_settings(parser, _SHOWN)


def run(args: argparse.Namespace) -> int:
    """Write the valid poses of one body."""
    import numpy as np

    from nino_pose_verify.data.recording_log import join_chunks
    from nino_pose_verify.formats.inputs import input_chunks
    from nino_pose_verify.formats.tables.layouts.sampler import poses_text
    from nino_pose_verify.formats.tum import tum_text
    from nino_pose_verify.pipeline.valid_poses import valid_poses

    settings = options.settings_from(args)
    prefix = "mocap_" if settings.mocap_sheet or settings.mocap_columns else ""
    with console.progress_bar("Reading") as progress:
        recording = join_chunks(
            input_chunks(args.input, settings, progress, robot=False, prefix=prefix)
        )
    with naming_damage(recording.damage):
        stream, notes = valid_poses(recording, settings)
    values = stream.position
    if stream.quaternion is not None:
        values = np.hstack([values, stream.quaternion])
    elif args.format == "tum":
        raise InputError(
            f"TUM needs orientations, and {recording.path} has positions only. Use --format poses."
        )
    if args.format == "tum":
        text = tum_text(stream.stamps_ns, values)
    else:
        text = poses_text(stream.stamps_ns, values, {"body": stream.body} if stream.body else {})
    name = _FILES[args.format]
    path = claim_folder(args.out, [name]) / name
    save_text(path, text)
    for note in (*recording.notes, *notes):
        console.warn(note)
    if args.json:
        console.say_json({"poses": len(stream), "body": stream.name, "file": str(path)})
    else:
        whose = f" of {stream.name!r}" if stream.name else ""
        console.say(f"Wrote {len(stream)} poses{whose} to {path}")
    return EXIT_DONE
