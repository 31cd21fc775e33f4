"""A recording's observations near the right time offset, and which recordings share a clock."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from nino_pose_verify.calibration.support import motion_shortfall
from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.block import Names
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.terms import DELAY, MOUNT, ORIGIN, Term
from nino_pose_verify.estimation.terms.clock import LONGEST_DELAY_S
from nino_pose_verify.estimation.time_offset.search import LEAST_PAIRS, find_offset_ns
from nino_pose_verify.estimation.time_offset.trials import NoMatchError
from nino_pose_verify.geometry.arrays import NS_PER_S, to_ns
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings

#: If a given clock offset leaves more than this, it was only a rough one.
_LONGEST_REMAINDER_NS = NS_PER_S // 4


@dataclass(frozen=True)
class Take:
    """One recording's observations, and what is known of its clocks."""

    segment: Segment
    observations: Observations
    fits_delay: bool = False
    other_clock: bool = False

    @classmethod
    def of(cls, segment: Segment, settings: Settings, terms: Sequence[Term]) -> Take:
        """Find the offset, if the recording has times."""
        offset_ns, fits_delay, other_clock = _clocks(segment, settings, terms)
        return cls(segment, Observations.of(segment, settings, offset_ns), fits_delay, other_clock)


def with_clocks(takes: Sequence[Take]) -> list[Take]:
    """Give the takes the first one's delay, but those whose mocap ran on a clock of its own."""
    lead, *later = takes

    def timed(number: int, take: Take) -> Observations:
        given = replace(take.observations, recording=number)
        if take.other_clock or lead.other_clock:
            return replace(given, names=Names(clock=str(number)))
        return replace(given, frames=lead.observations.frames)

    return [lead, *(replace(each, observations=timed(i, each)) for i, each in enumerate(later, 1))]


def _clocks(segment: Segment, settings: Settings, terms: Sequence[Term]) -> tuple[int, bool, bool]:
    """Return an offset near the right one, whether to fit that, and whether the clocks differ."""
    if segment.is_posture_table:
        return 0, False, False
    given_ns, fits_delay = given_offset_ns(settings), DELAY in terms
    try:
        offset_ns = find_offset_ns(segment, settings, segment.marker(settings))
    except CannotFitError as error:
        enough = len(Observations.of(segment, settings, given_ns)) >= LEAST_PAIRS
        if enough and (isinstance(error, NoMatchError) or not fits_delay):
            return given_ns, False, False
        shortfall = motion_shortfall(segment.robot, position_only=False)
        if shortfall and ORIGIN in terms and MOUNT in terms:
            raise CannotFitError(shortfall) from None
        raise
    clock_ns = to_ns(settings.mocap_clock_offset_s)
    longest_ns = _LONGEST_REMAINDER_NS if clock_ns else to_ns(LONGEST_DELAY_S)
    other_clock = abs(offset_ns - clock_ns) > longest_ns
    fits_delay |= other_clock
    return offset_ns if fits_delay else given_ns, fits_delay, other_clock
