"""The pictures of a bag: one at each rest of the robot."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from nino_pose_verify.camera.postures import Postures
from nino_pose_verify.camera.rests import Rest, RestFinder
from nino_pose_verify.data.recording import Recording, absolute
from nino_pose_verify.errors import InputError, naming_damage
from nino_pose_verify.formats.bags.reader import Progress, bag_chunks
from nino_pose_verify.formats.bags.topics import Selection
from nino_pose_verify.formats.pictures.boards import load_rig, read_camera_info
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.pipeline.refusals import refuse_no_samples
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.settings import Settings


def read_rests(
    path: Path, of_robot: Iterable[Recording], settings: Settings, progress: Progress | None
) -> Recording:
    """Return a bag as a posture table. Only the pictures in the robot's rests are decoded."""
    if not settings.camera_topic:
        raise InputError(
            f"a board is set, but no camera_topic. Name the topic with the pictures in {path}, or "
            "leave the board out if no camera is used."
        )
    finder, robot = RestFinder(load_rig(settings), settings), RobotSide(settings)
    notes: list[str] = []
    for last in of_robot:
        robot.add(last)
        notes += last.notes
    with naming_damage(last.damage):
        robot.finish()
        refuse_no_samples(robot)
    samples = max(robot.passes, key=len).rows
    if len(robot.passes) > 1:
        raise InputError(
            f"time runs backwards in {path}, so its pictures cannot be matched to the robot. "
            "Record one run to a bag."
        )
    finder.add_samples(samples)
    finder.end_stay()

    rests: list[Rest] = []
    info, stamps_ns = read_camera_info(settings.camera_info), []
    wanted = Selection(pose_topics=(), tf=False, camera_topic=settings.camera_topic)
    for last in bag_chunks(path, wanted, progress):
        info, notes = info or last.camera_info, notes + [*last.notes]
        for frame in last.frames:
            stamps_ns.append(frame.stamp_ns)
            finder.add_frames([frame])
            rests += (replace(each, frame=None) for each in finder.rests())
    rests += (replace(each, frame=None) for each in finder.rests(final=True))

    start_ns, hint = int(samples.stamps_ns[0]), finder.hint
    if not any(each.shot for each in rests):
        first_s, last_s = ((f(stamps_ns, default=0) - start_ns) / NS_PER_S for f in (min, max))
        hint = (
            f"None on {absolute(settings.camera_topic)} is stamped within a rest: they run from "
            f"{first_s:.1f} to {last_s:.1f} s, and the robot from 0 to "
            f"{(samples.stamps_ns[-1] - start_ns) / NS_PER_S:.1f} s. Put both on one clock, or set "
            "mocap_clock_offset_s."
        )
    names = [f"{(each.sample.stamps_ns[0] - start_ns) / NS_PER_S:.1f} s" for each in rests]
    with naming_damage(last.damage):
        table = Postures.of(rests, names, robot, finder.rig, info, hint).measured(settings)
    said = tuple(dict.fromkeys((*notes, *table.notes)))
    return replace(table, notes=said, damage=last.damage, surviving_share=last.surviving_share)
