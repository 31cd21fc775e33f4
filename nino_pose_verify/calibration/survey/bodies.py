"""A marker body's valid poses, from a recording that need hold nothing of the robot."""

from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.data.frames import same_body
from nino_pose_verify.data.recording import NO_BODY, PoseStream, Recording
from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.estimation.motion import progress
from nino_pose_verify.geometry.arrays import NS_PER_S, norm
from nino_pose_verify.geometry.timeline import PoseTimeline, identities
from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: How far from its origin mocap can plausibly measure. A lab's 0.05 to 20 m falls outside this
#: if millimetres are taken for metres, or metres for millimetres.
_REACH_M = (0.02, 50.0)


@dataclass(frozen=True)
class TrackedBody:
    """X_MB in metres and ROS axes. With a base body, M is that body."""

    track: PoseTimeline
    name: str
    base_name: str
    has_orientation: bool
    is_posture_table: bool
    start_ns: int

    def moving(self) -> PoseTimeline:
        """Return the frames outside rests, which would otherwise outweigh the motion."""
        if self.is_posture_table or len(self.track) < 2:
            return self.track
        moves = np.gradient(progress(self.track, self.track.stamps_ns)) > 0
        return self.track[moves] if moves.any() else self.track

    def when(self, stamp_ns: int) -> str:
        """Return where a frame is in its file."""
        if self.is_posture_table:
            return f"pose {np.searchsorted(self.track.stamps_ns, stamp_ns) + 1}"
        return f"{(stamp_ns - self.start_ns) / NS_PER_S:.1f} s"


def offered(recording: Recording, settings: Settings) -> list[PoseStream]:
    """Return every body but the base's."""
    bases = list(filter(None, (settings.mocap_base_body, settings.mocap_base_topic)))
    streams = [stream for stream in recording.streams if stream.body != NO_BODY]
    return [each for each in streams if not any(same_body(each.name, base) for base in bases)]


def naming(name: str, flag: str, recording: Recording, settings: Settings) -> Settings:
    """Return settings that choose a body, topic or tf frame in place of the gripper's."""
    if settings.mocap_frame and recording.kind == "bag":
        return settings.replace(mocap_frame=name)
    streams = offered(recording, settings)
    matches = [each for each in streams if each.name == name]
    matches = matches or [each for each in streams if same_body(each.name, name)]
    if len(matches) != 1:
        names = [each.name for each in streams]
        raise InputError(
            f"no single body {name!r} in {recording.path}{did_you_mean(name, names)}. "
            f"For {flag}, choose from {listing(names)}."
        )
    return settings.replace(mocap_topic=matches[0].topic, mocap_body=matches[0].body)


def in_room(recording: Recording, settings: Settings, notes: list[str]) -> TrackedBody:
    """Return `read_body` in mocap's own frame, whether or not the base was tracked."""
    alone = settings.replace(mocap_base_body="", mocap_base_topic="")
    return read_body(replace(recording, streams=offered(recording, settings)), alone, notes)


def read_body(
    recording: Recording, settings: Settings, notes: list[str], *, rests: bool = False
) -> TrackedBody:
    """Return the body that the settings choose. With ``rests``, a repeated pose is no freeze."""
    path, is_table = recording.path, recording.kind == "postures"
    if recording.kind != "bag" and not recording.streams:
        raise InputError(f"{path} holds no measured poses. Give the instrument's own recording.")
    source, settings = MocapSource(settings, live=False), settings.replace(calibrated_for=())
    source.add(recording, settings)
    source.advance(settings, final=True)
    if any(len(passes) > 1 for passes in source.passes):
        raise InputError(f"time runs backwards in {path}. Give one recording, sorted by time.")
    stream, *bases = (passes[0].rows for passes in source.passes)
    base, stamps_ns = next(iter(bases), None), np.unique(stream.stamps_ns)
    at_rest = PoseTimeline(stamps_ns, identities(len(stamps_ns)))
    segment = Segment(at_rest, stream, base, is_posture_table=is_table)
    track = segment.marker(settings, 0 if rests else None)
    whose = f"{stream.name!r} in {path}" if stream.name else path
    if not track:
        raise InputError(f"{whose} has no valid pose. Check that it was tracked.")
    reach_m = np.percentile(norm(track.poses.position_m), 90)
    if not _REACH_M[0] < reach_m < _REACH_M[1]:
        raise InputError(
            f"{whose} is {reach_m:.3g} m from the origin, so its unit must be wrong. "
            f"Set --mocap-units {'mm' if reach_m > 1 else 'm'}."
        )
    if len(track) < len(stream):
        count, total = len(stream) - len(track), len(stream)
        notes.append(remark("frames_unusable", count=count, total=total, whose=whose))
    base_name = "" if base is None else base.name
    return TrackedBody(
        track, stream.name, base_name, not segment.position_only, is_table, stamps_ns[0]
    )
