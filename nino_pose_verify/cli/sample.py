"""nino-verify sample."""

from __future__ import annotations

import argparse
import dataclasses
from collections import Counter

from nino_pose_verify.cli import console, options
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import claim_folder
from nino_pose_verify.settings.fields import SAMPLING


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument("input", metavar="INPUT", help="a bag")
    options.add_out(parser, "poses.csv and events.jsonl", required=True)
    options.add_json(parser)
    options.add_settings(parser, (SAMPLING, "pose_topic", "robot_model", "dh_convention"))


def run(args: argparse.Namespace) -> int:
    """Sample a recording, and write what the sampler node would."""
    from nino_pose_verify.data.samples import after_reset
    from nino_pose_verify.formats.inputs import read_input, read_model
    from nino_pose_verify.formats.tables.layouts.sampler import (
        EVENTS_FILE,
        POSES_FILE,
        RecordingWriter,
    )
    from nino_pose_verify.pipeline.assembly import refuse_no_samples, with_gripper, with_reported
    from nino_pose_verify.pipeline.robot.source import robot_side, split_at_rewinds

    settings = options.settings_from(args)
    if settings.pose_convention is None:
        raise InputError(
            "pose_convention is not set, and a guess would mirror or turn the recording. "
            "Give --pose-convention rep103 (ROS axes), gltf, unity or gltf_authored."
        )
    folder = claim_folder(args.out, (POSES_FILE, EVENTS_FILE))
    with console.progress_bar("Reading") as progress:
        recording = read_input(args.input, settings, progress, mocap=False)
    model, notes = read_model(recording, settings)
    settings = with_gripper(recording, settings, notes)
    recording = with_reported(recording, True, model, settings)
    sides = [robot_side(part, model, settings) for part in split_at_rewinds(recording)]
    refuse_no_samples(recording, sides)
    counts: Counter[str] = Counter()
    with RecordingWriter(folder, settings) as writer:
        last_ns = None
        for side in sides:
            writer.write(after_reset(side.samples, last_ns))
            last_ns = int(side.samples.stamps_ns[-1]) if side.samples else last_ns
            counts.update(
                dataclasses.asdict(side.sampler.counts)
                if side.sampler
                else {"recorded": len(side.samples)}
            )
    for note in (*recording.notes, *notes, *sides[0].notes * sides[0].calculated_stands_in):
        console.warn(note)
    if args.json:
        console.say_json({"samples": counts, "folder": str(folder)})
    else:
        frames = ", ".join(dict.fromkeys(frame for side in sides for frame in side.samples.frames))
        others = [
            f"{name.replace('_', ' ')}: {n}"
            for name, n in counts.items()
            if n and name != "recorded"
        ]
        console.say(
            f"Recorded {counts['recorded']} poses in {frames}, as {settings.pose_convention}"
            + (f" ({'; '.join(others)})." if others else ".")
        )
        console.say(f"Recording: {folder / POSES_FILE}")
    return console.EXIT_DONE
