"""Try a time offset by fitting there, and choose among the offsets that were tried.

A trial has frames of its own, which are thrown away. They take up a robot's bias or a wrong
setting, which would otherwise pass for a shift in time.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.motion import progress, spread
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import solve
from nino_pose_verify.estimation.starting_values import closed_form, cost
from nino_pose_verify.estimation.terms import DELAY, FRAMES
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings

#: Two steps of the correlation.
SAME_OFFSET_NS = NS_PER_S // 10

#: These bound the time of one trial.
_OBSERVATIONS, _STEPS = 300, 10
#: High enough to notice a part that does not match, and low enough to pass over outliers.
_PERCENTILE = 85
#: Motions match if a fit leaves less than this share of them, or their speeds agree this well.
_LARGEST_MISMATCH, _SURE_CORRELATION = 0.4, 0.9
#: Frames can be made to fit a short piece of almost any smooth motion, so it must fit better.
_AMPLE_OVERLAP_S = 9.0
#: Another offset is as good if it leaves less than this many times as much.
_RIVAL_RATIO, _LEAST_MISMATCH = 1.5, 1e-3
#: Of offsets that are as good, one this near to the given delay shows that there is one clock.
_ONE_CLOCK_NS = NS_PER_S // 4


class NoMatchError(CannotFitError):
    """The recordings show different motions at every offset."""


@dataclass(frozen=True)
class OffsetTrial:
    """How well the two motions agree at the best offset near some start."""

    offset_ns: int
    overlap_s: float
    """For how long the gripper moves while both sides are recorded."""
    mismatch: Floats
    """The share of the motion that is left unexplained, in position and in orientation if any."""
    correlation: float

    @classmethod
    def of(cls, observations: Observations, correlation: float) -> OffsetTrial:
        """Fit near the observations' offset, at which the speeds have that correlation."""
        fit = fit_with_own_frames(observations.thinned(_OBSERVATIONS), _STEPS)
        left, stamps_ns = fit.misfit(_PERCENTILE), observations.stamps_ns
        moved = np.min([spread(X[fit.known], _PERCENTILE) for X in (fit.predicted, fit.X_MB)], 0)
        mismatch = np.clip(left / np.maximum(moved[: len(left)], 1e-12), _LEAST_MISMATCH, 1)
        moving = np.count_nonzero(np.diff(progress(observations.robot, stamps_ns)))
        overlap_s = moving * np.percentile(np.diff(stamps_ns), 75) / NS_PER_S
        return cls(fit.offset_ns, float(overlap_s), mismatch, correlation)

    @property
    def matches(self) -> bool:
        """Whether the fit shows that the motions are the same."""
        share = min(self.overlap_s / _AMPLE_OVERLAP_S, 1)
        return bool(self.mismatch.min() < _LARGEST_MISMATCH * share**2)

    def is_as_good_as(self, other: OffsetTrial) -> bool:
        """Compare whichever of position and orientation fit there."""
        telling = other.mismatch <= max(other.mismatch.min(), _LARGEST_MISMATCH)
        return bool(np.all((self.mismatch < _RIVAL_RATIO * other.mismatch)[telling]))


def fit_with_own_frames(observations: Observations, most_steps: int = 40) -> ErrorModel:
    """Fit the frames and the delay to the marker as it is, or else mirrored or inverted."""
    given, X_MB = ErrorModel(observations), observations.marker.poses
    start = closed_form(given)
    if start.is_poor():
        others = [Pose(-X_MB.position_m, X_MB.quaternion_xyzw)]
        if observations.has_orientation:
            others += [X_MB.inverse(), Pose(X_MB.position_m, X_MB.inverse().quaternion_xyzw)]
        start = min(start, *(closed_form(given.with_marker(each)) for each in others), key=cost)
    return solve([start.block], (*FRAMES, DELAY), start.values, most_steps=most_steps).model


def choose(trials: Sequence[OffsetTrial], settings: Settings) -> OffsetTrial:
    """Return the one offset at which the motions agree, or raise `CannotFitError`."""
    matches = [t for t in trials if t.matches] or [
        t for t in trials if t.correlation > _SURE_CORRELATION and t.overlap_s > _AMPLE_OVERLAP_S
    ]
    if not matches:
        raise NoMatchError(
            "the robot and mocap show the same motion at no time offset. Check that they are of "
            "one run and share 10 s of motion. If they do, set mocap_clock_offset_s and verify "
            "without a fit, to learn why they differ."
        )
    best = min(matches, key=lambda t: np.exp(np.log(t.mismatch).mean()) / t.overlap_s)
    equals = [t for t in matches if t.is_as_good_as(best)]
    given_ns = given_offset_ns(settings)
    nearest = min(equals, key=lambda t: abs(t.offset_ns - given_ns))
    near_ns = _ONE_CLOCK_NS
    if settings.mocap_clock_offset_s:
        apart_ns = [abs(t.offset_ns - nearest.offset_ns) for t in _others(equals, nearest)]
        near_ns = min(apart_ns, default=0)
    if abs(nearest.offset_ns - given_ns) < near_ns:
        return nearest
    rivals = [t for t in _others(equals, best) if 2 * t.overlap_s > best.overlap_s]
    if not rivals:
        return best
    offsets_s = {
        round(t.offset_ns / NS_PER_S - settings.mocap_delay_s, 1) for t in (best, *rivals[:3])
    }
    raise CannotFitError(
        "the motion is periodic, so the time offset is ambiguous: "
        f"{', '.join(f'{s:.1f}' for s in sorted(offsets_s))} s fit equally well. Set "
        "mocap_clock_offset_s to about the right one, or add a motion that does not repeat."
    )


def _others(trials: Sequence[OffsetTrial], one: OffsetTrial) -> list[OffsetTrial]:
    return [t for t in trials if abs(t.offset_ns - one.offset_ns) > SAME_OFFSET_NS]
