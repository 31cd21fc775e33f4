"""The rate, the lost share and the noise of a mocap stream."""

from collections.abc import Mapping

import numpy as np

from nino_pose_verify.data.pose_types import PICTURE_TYPES
from nino_pose_verify.data.recording import PoseStream, Topic
from nino_pose_verify.doctor.lines import Level, Line, Timing
from nino_pose_verify.errors import listing
from nino_pose_verify.estimation.motion import scatter
from nino_pose_verify.geometry.arrays import NS_PER_S, Ints, norm
from nino_pose_verify.pipeline.mocap.faults import non_unit_note
from nino_pose_verify.pipeline.mocap.validity import Validity, clean
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.wording import DEG, MM

#: A lost share above this is worth a warning.
_MUCH_LOST = 0.05
#: No lab is this large, so the positions are probably in millimetres.
_FAR_M = 50
#: In slower or shorter streams, motion cannot be told from noise.
_SHOWS_NOISE_HZ, _SHOWS_NOISE_FRAMES = 9, 10
#: The noise is taken from stretches of so many frames. The second bounds the time.
_STRETCH, _MOST_FRAMES = 100, 50_000
_SHOW_BOARD = "Keep the board in view, tilted and sharp."
_FILL_IN = "Fill in the rows that lack a measurement."


def title(stream: PoseStream) -> str:
    """Return what to call a stream at the start of a line."""
    return " on ".join(repr(name) for name in (stream.body, stream.topic) if name) or "The body"


def overview(stream: PoseStream, *, is_posture_table: bool) -> str:
    """Return a stream's name, size and rate."""
    kind = "positions" if stream.quaternion is None else "poses"
    timed = bool(stream) and not is_posture_table
    rate = f" at {Timing.of(stream.stamps_ns).rate_hz:.4g} Hz" if timed else ""
    return f"{title(stream)}: {len(stream)} {kind}{rate}"


def live_camera(topic: str, topics: Mapping[str, Topic]) -> Line:
    """Say whether a camera publishes. What it sees, the verifier shows."""
    cameras = [name for name, each in topics.items() if each.type in PICTURE_TYPES]
    if topic in cameras:
        return Line("ok", f"{topic} has a publisher. The verifier says whether the board is seen.")
    remedy = f"Start the camera's driver, or set camera_topic; pictures come on {listing(cameras)}."
    return Line("failure", f"No pictures come on {topic}.", remedy)


def stream_lines(
    stream: PoseStream, settings: Settings, *, is_posture_table: bool, paired: bool = False
) -> list[Line]:
    """Examine a stream that verification would use. ``paired`` says it has the robot's stamps."""
    track = clean(stream, settings, is_posture_table=is_posture_table)
    # Stretches from all over a long stream show its noise as well as all of it would.
    stretch = np.arange(len(track)) // _STRETCH % (1 + len(track) // _MOST_FRAMES) == 0
    usable = track[stretch | (np.cumsum(track.status <= Validity.HELD) <= _STRETCH)].usable()
    said = overview(stream, is_posture_table=is_posture_table)
    if not usable:
        message = f"{said}, and the marker is lost in all of them."
        remedy = "Check that the mocap system tracks this body."
        if is_posture_table:
            message = f"{said}, and none of them holds a measurement."
            remedy = _SHOW_BOARD if stream.pictures else _FILL_IN
        return [Line("failure", message, remedy)]
    timing = Timing.of(stream.stamps_ns)
    if timing.stuck:
        message = f"{title(stream)} gives {timing.count} poses that share one stamp."
        return [Line("failure", message, "Make the driver stamp each frame.")]
    position_m, quaternion = usable.poses.position_m, usable.poses.quaternion_xyzw
    if stream.pictures:
        return [_pictured(stream, len(usable), settings)]
    tally = np.bincount(track.status, minlength=len(Validity))
    remedy = _FILL_IN if is_posture_table else "Keep the markers in view of the cameras."
    lines = [_lost(said, tally, remedy, settings)]
    if not (is_posture_table or paired):
        lines += _gaps(stream, timing, settings)
    changes = np.ptp(position_m, axis=0).any() or np.ptp(quaternion, axis=0).any()
    shows_noise = timing.rate_hz >= _SHOWS_NOISE_HZ and len(usable) >= _SHOWS_NOISE_FRAMES
    if len(usable) > 2 and not (changes or is_posture_table):
        message = f"{title(stream)} never changes, to the last digit."
        remedy = "Unless this is a simulation at rest, the marker is lost. Bring it into view."
        lines.append(Line("warning", message, remedy))
    elif shows_noise and not is_posture_table:
        noise_m, noise_rad = (float(np.median(sizes)) for sizes in scatter(usable.poses))
        lines.append(_noise(stream, noise_m, noise_rad, settings))
    if odd := non_unit_note(stream.quaternion):
        remedy = "Check what the driver or the export puts into the orientation."
        lines.append(Line("warning", f"{title(stream)}: {odd}", remedy))
    reach_m = float(np.median(norm(position_m)))
    if reach_m > _FAR_M:
        message = f"{title(stream)} is {reach_m:.0f} m from the origin."
        lines.append(Line("warning", message, "If those are millimetres, set mocap_units to mm."))
    if stream.quaternion is not None and len(usable) > 2 and not quaternion[:, :3].any():
        message = f"{title(stream)} never turns: its rotation is always exactly the identity."
        remedy = "If it is a single marker, take it from the driver's topic and not from tf."
        lines.append(Line("warning", message, remedy))
    return lines


def _pictured(stream: PoseStream, count: int, settings: Settings) -> Line:
    assert stream.pictures
    noise_m = 1.96 * float(np.sqrt(np.trace(stream.pictures.covariance.mean(axis=0)[:3, :3])))
    said = f"{count} of {len(stream)} postures have a pose, to about {MM.fixed(noise_m, 1)} mm."
    if (lost := 1 - count / len(stream)) > _MUCH_LOST:
        return Line(_level(lost, settings), said, _SHOW_BOARD)
    if noise_m > (settings.position_tolerance_m or np.inf) / 3:
        remedy = "That is over a third of the tolerance. Move the camera nearer, or add light."
        return Line("warning", said, remedy)
    return Line("ok", said)


def _lost(said: str, tally: Ints, remedy: str, settings: Settings) -> Line:
    kinds = {"empty": Validity.LOST, "frozen": Validity.FROZEN, "glitches": Validity.GLITCH}
    counts = {name: int(tally[status]) for name, status in kinds.items() if tally[status]}
    share = sum(counts.values()) / tally.sum()
    detail = ", ".join(f"{count} {name}" for name, count in counts.items())
    message = f"{said}, {share:.1%} lost" + (f" ({detail})." if detail else ".")
    if share <= _MUCH_LOST:
        return Line("ok", message)
    if "frozen" in counts:
        remedy += " If the driver repeats frames to publish faster than the cameras, slow it down."
    return Line(_level(share, settings), message, remedy)


def _gaps(stream: PoseStream, timing: Timing, settings: Settings) -> list[Line]:
    steps_s = np.diff(np.unique(stream.stamps_ns)).astype(np.float64) / NS_PER_S
    in_gaps_s = steps_s[steps_s > settings.max_gap_s].sum()
    share = float(in_gaps_s / steps_s.sum()) if len(steps_s) else 0.0
    if share <= _MUCH_LOST:
        return []
    message = (
        f"{title(stream)} spends {share:.0%} of the time in gaps of over max_gap_s "
        f"({settings.max_gap_s:g} s), the longest {timing.longest_gap_s:.2f} s."
    )
    remedy = "Keep the markers in view, use a wired network, or raise max_gap_s for a slow system."
    return [Line(_level(share, settings), message, remedy)]


def _noise(stream: PoseStream, noise_m: float, noise_rad: float, settings: Settings) -> Line:
    angle = "" if stream.quaternion is None else f" and {DEG.fixed(noise_rad, 3)} deg"
    message = f"{title(stream)} has noise of about {MM.fixed(noise_m, 2)} mm{angle}."
    pairs = (noise_m, Limit.position(settings)), (noise_rad, Limit.orientation(settings))
    if any(limit.tolerance and noise > limit.tolerance / 3 for noise, limit in pairs):
        remedy = (
            "That is over a third of the tolerance. Recalibrate the cameras, or spread the markers."
        )
        return Line("warning", message, remedy)
    return Line("ok", message)


def _level(lost_share: float, settings: Settings) -> Level:
    return "failure" if 1 - lost_share < settings.min_coverage else "warning"
