"""Mocap's own error, from how much a rigid bar seems to change as it is swept about.

An error of scale counts from the middle of the swept box to its corners. A bar cannot see an error
that both ends share, such as a slow bend of the volume, nor a gripper that hides its own markers.
"""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.calibration.survey.bodies import TrackedBody, in_room, naming, offered
from nino_pose_verify.calibration.survey.intervals import widened_variance
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.data.survey_results import BarSurvey
from nino_pose_verify.errors import CannotFitError, InputError, listing
from nino_pose_verify.estimation.motion import spread
from nino_pose_verify.geometry.arrays import RADIUS_SIGMAS, Floats, norm, to_ns
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import MM

#: A length's error is that of two ends along one axis, so its 95% is 1.96 sqrt(2) sigma.
_POSITION_PER_LENGTH = RADIUS_SIGMAS / (1.96 * np.sqrt(2))
#: Fewer have no 95th percentile.
_LEAST_FRAMES = 20
#: Lengths are averaged in this many blocks of time, to see how far neighbours agree.
_BLOCKS = 8
#: No working mocap system gets a length wrong by this share.
_GROSS = 0.03
#: The bar must lean out of any one plane by this much, RMS, to see errors across that plane.
_LEAST_LEAN_RAD = np.radians(10)


def bar_ends(
    recording: Recording, names: Sequence[str], settings: Settings, notes: list[str]
) -> list[TrackedBody]:
    """Return the two bodies that are named, or else the only two."""
    found = [stream.name for stream in offered(recording, settings)]
    if len(names or found) != 2:
        raise InputError(
            f"a bar has two bodies, and {recording.path} holds {listing(found)}. "
            "Track both ends, and name them with --bar-bodies A B."
        )
    chosen = [naming(name, "--bar-bodies", recording, settings) for name in names or found]
    if chosen[0] == chosen[1]:
        raise InputError("--bar-bodies names one body twice. Name the two ends of the bar.")
    return [in_room(recording, each, notes) for each in chosen]


def survey_bar(
    a: TrackedBody, b: TrackedBody, true_length_m: float | None, settings: Settings
) -> BarSurvey:
    """Return the 95% error of one measurement, if the two ends err alike and independently."""
    swept = a.moving()
    X_MB, seen = b.track.at(swept.stamps_ns, to_ns(settings.max_gap_s))
    X_MA, X_MB = swept.poses[seen], X_MB[seen]
    if len(X_MA) < _LEAST_FRAMES:
        raise CannotFitError(
            f"both ends of the bar are seen together in {len(X_MA)} frames, and {_LEAST_FRAMES} "
            "are the least. Sweep it for 30 s or more, where the cameras see both."
        )
    bars_m = X_MB.position_m - X_MA.position_m
    length_m = float(np.median(norm(bars_m)))
    change_m = float(np.percentile(np.abs(norm(bars_m) - length_m), 95))
    if change_m >= _GROSS * length_m:
        raise CannotFitError(
            f"{a.name!r} and {b.name!r} are not on one rigid bar: they are {MM.amount(length_m)} "
            f"apart, give or take {MM.amount(change_m)}. Check --bar-bodies and the bar's fixings."
        )
    scale = None if true_length_m is None else length_m / true_length_m - 1
    if scale is not None and abs(scale) > _GROSS:
        raise CannotFitError(
            f"mocap measures the bar as {MM.amount(length_m)}, not {MM.amount(true_length_m)}. "
            "Give --bar-length-m in metres, between the origins of the two bodies."
        )
    low_m, high_m = np.percentile(X_MA.position_m + bars_m / 2, [5, 95], axis=0)
    travel_m = float(norm(high_m - low_m))
    if travel_m < length_m / 2:
        raise CannotFitError(
            f"the bar hardly moves: {MM.amount(travel_m)}, under half its length. "
            "Sweep it through all the space that the gripper works in."
        )
    if np.linalg.eigvalsh(bars_m.T @ bars_m / len(bars_m))[0] < (length_m * _LEAST_LEAN_RAD) ** 2:
        raise CannotFitError(
            "the bar stays parallel to one plane, and it only sees errors along itself. "
            "As you sweep, point it forwards, sideways and upwards in turn."
        )
    ends_m = np.vstack([X_MA.position_m, X_MB.position_m])
    box_m = np.array([ends_m.min(axis=0), ends_m.max(axis=0)])
    from_scale_m = (scale or 0.0) * norm(box_m[1] - box_m[0]) / 2
    widened = _small_sample(norm(bars_m))
    turns = a.has_orientation and b.has_orientation
    return BarSurvey(
        float(np.hypot(widened * _POSITION_PER_LENGTH * change_m, from_scale_m)),
        widened * spread(X_MA.inverse() @ X_MB, 95)[1] / 2**0.5 if turns else None,
        len(X_MA),
        length_m,
        scale,
        box_m,
    )


def _small_sample(lengths_m: Floats) -> float:
    """Return Student's factor for as many independent lengths as these are worth."""
    between = np.var([block.mean() for block in np.array_split(lengths_m, _BLOCKS)])
    worth = _BLOCKS * lengths_m.var() / between if between else np.inf
    count = int(np.clip(worth, _BLOCKS, len(lengths_m)))
    return float(np.sqrt(widened_variance(count, count - 1)))
