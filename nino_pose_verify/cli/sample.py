"""nino-verify sample."""

import argparse
import dataclasses

from nino_pose_verify.cli import console, options
from nino_pose_verify.cli.help import Help
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import all_or_none, claim_folder
from nino_pose_verify.report.exit_status import EXIT_DONE
from nino_pose_verify.settings.fields import ROBOT_SOURCE, SAMPLING
from nino_pose_verify.wording import words

_SHOWN = (
    *(SAMPLING, *ROBOT_SOURCE, "dh_convention", "xacro_args"),
    *("joint_states_topic", "joint_units", "pose_body"),
)

HELP = Help(
    "Record the pose that the robot reports for its gripper from a bag, as the sampler does live. "
    "Nothing is measured or judged.",
    {
        "Ten poses a second, in ROS axes": (
            "sample run/bag --gripper-frame r_gripper --pose-convention rep103 "
            "--sample-rate-hz 10 --out take"
        )
    },
    "--out --pose-convention --gripper-frame --reference-frame --sample-rate-hz --pose-topic "
    "--gaze-frame --config",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument("input", metavar="INPUT", help="a bag")
    options.add_out(parser, "poses.csv and events.jsonl", required=True)
    options.add_json(parser)
    options.add_settings(parser, _SHOWN)


def run(args: argparse.Namespace) -> int:
    """Sample a recording, and write what the sampler node would."""
    from nino_pose_verify.api import sample
    from nino_pose_verify.formats.tables.layouts import sampler

    settings = options.settings_from(args)
    if settings.pose_convention is None:
        raise InputError(
            "pose_convention is not set, and a guess would mirror or turn the recording. "
            "Give --pose-convention rep103 (ROS axes), gltf, unity or gltf_authored."
        )
    folder = claim_folder(args.out, (sampler.POSES_FILE, sampler.EVENTS_FILE))
    with console.progress_bar("Reading") as progress:
        batches, robot, notes = sample(args.input, settings, progress)
    with all_or_none(folder) as draft, sampler.RecordingWriter(draft, robot.settings) as writer:
        for batch in batches:
            writer.write(batch)
    counts = dataclasses.asdict(robot.sampler.counts)
    for note in notes:
        console.warn(note)
    if args.json:
        console.say_json({"samples": counts, "folder": str(folder)})
    else:
        frames = ", ".join(dict.fromkeys(frame for batch in batches for frame in batch.frames))
        others = [f"{words(name)}: {n}" for name, n in counts.items() if n and name != "recorded"]
        console.say(
            f"Recorded {counts['recorded']} poses in {frames}, as {settings.pose_convention}"
            + (f" ({'; '.join(others)})." if others else ".")
        )
        console.say(f"Recording: {folder / sampler.POSES_FILE}")
    return EXIT_DONE
