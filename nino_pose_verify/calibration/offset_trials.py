"""Try a time offset by fitting there, and choose among the offsets that were tried.

A trial has frames of its own, which are thrown away. They take up a robot's bias or a wrong
setting, which would otherwise pass for a shift in time.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.calibration.support import is_poor
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.motion import progress, spread
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Fit, Free, refine
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings

SAME_OFFSET_NS = NS_PER_S // 10

_PAIRS, _ITERATIONS = 300, 10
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
class Trial:
    """How well the two motions agree at the best offset near some start."""

    offset_ns: int
    overlap_s: float
    """For how long the gripper moves while both sides are recorded."""
    mismatch: Floats
    """The share of the motion that is left unexplained, in position and in orientation if any."""
    correlation: float

    @classmethod
    def of(cls, pairs: Observations, correlation: float) -> Trial:
        """Fit near the pairs' offset, at which the speeds have that correlation."""
        fit = refine(best_reading(pairs.thinned(_PAIRS)), Free(), _ITERATIONS)
        left, sides = fit.misfit(_PERCENTILE), (fit.pairs.X_WG @ fit.X_BG.inverse(), fit.pairs.X_MB)
        moved = np.min([spread(side, _PERCENTILE) for side in sides], axis=0)
        mismatch = np.clip(left / np.maximum(moved[: len(left)], 1e-12), _LEAST_MISMATCH, 1)
        moving = np.count_nonzero(np.diff(progress(pairs.robot, pairs.stamps_ns)))
        overlap_s = moving * np.percentile(np.diff(pairs.stamps_ns), 75) / NS_PER_S
        return cls(fit.pairs.offset_ns, float(overlap_s), mismatch, correlation)

    @property
    def matches(self) -> bool:
        """Whether the fit shows that the motions are the same."""
        share = min(self.overlap_s / _AMPLE_OVERLAP_S, 1)
        return bool(self.mismatch.min() < _LARGEST_MISMATCH * share**2)

    def is_as_good_as(self, other: Trial) -> bool:
        """Compare whichever of position and orientation fit there."""
        telling = other.mismatch <= max(other.mismatch.min(), _LARGEST_MISMATCH)
        return bool(np.all((self.mismatch < _RIVAL_RATIO * other.mismatch)[telling]))


def best_reading(pairs: Observations) -> Fit:
    """Start from the marker as it is, mirrored or inverted, whichever fits: no frame does those."""
    as_it_is, X_MB = closed_form(pairs), pairs.X_MB
    if not is_poor(as_it_is):
        return as_it_is
    readings = [Pose(-X_MB.position_m, X_MB.quaternion_xyzw)]
    if not pairs.position_only:
        readings += [X_MB.inverse(), Pose(X_MB.position_m, X_MB.inverse().quaternion_xyzw)]
    return min(as_it_is, *(closed_form(pairs.with_marker(each)) for each in readings), key=Fit.cost)


def choose(trials: Sequence[Trial], settings: Settings) -> Trial:
    """Return the one offset at which the motions agree, or raise `CannotFitError`."""
    matches = [t for t in trials if t.matches] or [
        t for t in trials if t.correlation > _SURE_CORRELATION and t.overlap_s > _AMPLE_OVERLAP_S
    ]
    if not matches:
        raise NoMatchError(
            "the robot and mocap show the same motion at no time offset. Check that they are of "
            "one take and share 10 s of motion. If they do, set mocap_clock_offset_s and verify "
            "without a fit, to learn why they differ."
        )
    best = min(matches, key=lambda t: np.exp(np.log(t.mismatch).mean()) / t.overlap_s)
    equals = [t for t in matches if t.is_as_good_as(best)]
    given_ns = to_ns(settings.mocap_clock_offset_s) + to_ns(settings.mocap_delay_s)
    nearest = min(equals, key=lambda t: abs(t.offset_ns - given_ns))
    near_ns = _ONE_CLOCK_NS
    if settings.mocap_clock_offset_s:
        near_ns = min(
            (abs(t.offset_ns - nearest.offset_ns) for t in _others(equals, nearest)), default=0
        )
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


def _others(trials: Sequence[Trial], one: Trial) -> list[Trial]:
    return [t for t in trials if abs(t.offset_ns - one.offset_ns) > SAME_OFFSET_NS]
