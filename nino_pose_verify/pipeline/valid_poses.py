"""One body's valid poses out of any recording, in metres and ROS axes."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.recording import NO_BODY, POSTURE_SPACING_NS, PoseStream, Recording
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.pipeline.mocap.faults import end_in_leaps, non_unit_note
from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.mocap.validity import Validity, clean
from nino_pose_verify.pipeline.notes import length_note
from nino_pose_verify.pipeline.rewinds import Rewinds
from nino_pose_verify.pipeline.selection import pick_mocap
from nino_pose_verify.pipeline.unused import unused_note
from nino_pose_verify.pipeline.watermark import Watermark
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

_READING = ("mocap_units", "mocap_axes", "mocap_quaternion_order", "mocap_inverted")


def valid_poses(recording: Recording, settings: Settings) -> tuple[PoseStream, list[str]]:
    """Return the body that ``mocap_body`` names, or the only one, and notes on what was done."""
    stream, is_robot = _pick(recording, settings)
    unit = length_note(recording, [stream], settings, "pose_units" if is_robot else "mocap_units")
    notes = list(
        filter(None, [unit, unused_note(recording, [stream]), non_unit_note(stream.quaternion)])
    )
    total = len(stream)
    if is_robot:
        stream = _in_one_frame(stream, settings, recording.path, notes)
        settings = Settings(mocap_units=settings.pose_units)
    elif applied := [n for n in _READING if getattr(settings, n) != getattr(Settings(), n)]:
        notes.append(remark("reading_applied", names=applied))
    if recording.kind == "postures":
        notes.append(remark("postures_stamped", apart_s=POSTURE_SPACING_NS / NS_PER_S))
    name = stream.name or recording.path
    first, *later = Rewinds[str]().split({name: stream}, Watermark.of(settings, live=False).until())
    if later:
        raise InputError(
            f"time runs backwards in {recording.path}. "
            "Sort its rows by time, or convert one recording at a time."
        )
    # A robot's poses are never frozen or glitches: a jump in them is what verification is for.
    track = clean(
        first.get(name, stream[:0]),
        settings,
        is_posture_table=is_robot or recording.kind == "postures",
    )
    # There is no robot here to show that a stream without noise was frozen.
    X, held = track.poses, track.status == Validity.HELD
    track.status[end_in_leaps(X.position_m, X.quaternion_xyzw, held)] = Validity.FROZEN
    usable = track.usable()
    if not len(usable):
        raise InputError(
            f"{recording.path} has no valid pose among its {total}. "
            "Check that the body was tracked, or name another in mocap_body."
        )
    left_out = {
        "lost": np.sum(track.status == Validity.LOST),
        "frozen": np.sum(track.status == Validity.FROZEN),
        "glitched": np.sum(track.status == Validity.GLITCH),
        "unstamped": len(stream) - len(track),
    }
    if fates := [
        remark(f"frames_{fate}", count=count) for fate, count in left_out.items() if count
    ]:
        notes.append(remark("frames_left_out", fates=fates))
    quaternion = None if stream.quaternion is None else usable.poses.quaternion_xyzw
    position = usable.poses.position_m
    return PoseStream(usable.stamps_ns, position, quaternion, stream.topic, stream.body, "m"), notes


def _pick(recording: Recording, settings: Settings) -> tuple[PoseStream, bool]:
    """Return the chosen stream, and whether it is the robot's own."""
    # Any body may be converted, measured or not.
    streams = [replace(s, role="measured") for s in recording.streams if s.body != NO_BODY]
    streams += [] if recording.reported is None else [recording.reported]
    recording = replace(recording, streams=streams)
    alone = settings.replace(mocap_base_body="", mocap_base_topic="")
    if settings.mocap_frame and recording.kind == "bag":
        source = MocapSource(alone, live=False)
        source.add(recording, alone)
        source.gather(alone, final=True)
        return source.pick(alone)[0], False
    stream, _ = pick_mocap(recording, alone)
    return stream, stream is recording.reported


def _in_one_frame(
    stream: PoseStream, settings: Settings, path: str, notes: list[str]
) -> PoseStream:
    """A sampler changes frames when its reference frame comes or goes."""
    frames = sorted(set(() if stream.frames is None else stream.frames))
    if len(frames) < 2:
        return stream
    if settings.compared_frame not in frames:
        raise InputError(f"{path} has poses in {listing(frames)}. Set reference_frame to one.")
    kept = stream[np.asarray(stream.frames == settings.compared_frame)]
    count = len(stream) - len(kept)
    notes.append(remark("poses_in_other_frame", count=count, frame=settings.compared_frame))
    return kept
