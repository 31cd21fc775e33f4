"""The observations of one or several recordings, near the right time offset."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.calibration.support import motion_shortfall
from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.terms import DELAY, MOUNT, ORIGIN, Term
from nino_pose_verify.estimation.terms.clock import LONGEST_DELAY_S
from nino_pose_verify.estimation.time_offset.search import LEAST_PAIRS, find_offset_ns
from nino_pose_verify.estimation.time_offset.trials import NoMatchError
from nino_pose_verify.geometry.arrays import NS_PER_S, Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline, identities
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings

#: If a given clock offset leaves more than this, it was only a rough one.
_LONGEST_REMAINDER_NS = NS_PER_S // 4
#: Recordings are laid end to end this far apart, which no setting lets a fit bridge.
_APART_NS = 100 * NS_PER_S
#: Beside a motion, a posture becomes a rest of these stamps, so that a delay means nothing to it.
_REST_NS = np.arange(-10, 11) * (NS_PER_S // 50)


@dataclass(frozen=True)
class Pairs:
    """Observations, and what is known of their clocks."""

    observations: Observations
    fits_delay: bool = False
    other_clock: bool = False
    starts_ns: tuple[int, ...] = (0,)
    """For each recording, the stamp here that stands for its first reported pose."""

    @classmethod
    def of(cls, segment: Segment, settings: Settings, terms: Sequence[Term]) -> Pairs:
        """Find the offset of one recording, if it has times."""
        offset_ns, fits_delay, other_clock = _clocks(segment, settings, terms)
        starts_ns = tuple(segment.robot.stamps_ns[:1].tolist())
        return cls(
            Observations.of(segment, settings, offset_ns), fits_delay, other_clock, starts_ns
        )

    @classmethod
    def joined(cls, parts: Sequence[Pairs]) -> Pairs:
        """Lay recordings of one arm end to end. The first that has times gives the clocks."""
        lead = min(parts, key=lambda part: part.observations.is_posture_table)
        if len(parts) == 1:
            return lead
        whole, start_ns = lead.observations, 0
        offset_ns = 0 if whole.is_posture_table else whole.frames.offset_ns
        markers, robots, arms, starts_ns = [], [], [], []
        for part in parts:
            given, own_clock = part.observations, part.other_clock or lead.other_clock
            assert given.arm
            rows, robot_ns = np.arange(len(given.robot)), given.robot.stamps_ns
            if given.is_posture_table and not whole.is_posture_table:
                rows, robot_ns = rows.repeat(len(_REST_NS)), np.ravel(robot_ns[:, None] + _REST_NS)
            shared = not (own_clock or given.is_posture_table)
            marker_ns = given.marker.stamps_ns if shared else given.stamps_ns + offset_ns
            later_ns = start_ns - part.starts_ns[0]
            markers.append((marker_ns + later_ns, given.marker.poses))
            robots.append((robot_ns + later_ns, given.robot.poses[rows]))
            X_WA = given.arm.X_WA @ identities(len(given.robot))
            arms.append(Arm(given.arm.chain, given.arm.q[rows], X_WA[rows]))
            starts_ns.append(start_ns)
            start_ns = int(robot_ns[-1]) + later_ns + _APART_NS
        X_WA = Pose.concatenate([arm.X_WA for arm in arms])
        X_WA = X_WA[0] if X_WA[0] @ identities(len(X_WA)) == X_WA else X_WA
        arm = Arm(arms[0].chain, np.vstack([arm.q for arm in arms]), X_WA)
        whole = replace(whole, marker=_timeline(markers), robot=_timeline(robots), arm=arm)
        return replace(lead, observations=replace(whole, start_ns=0), starts_ns=tuple(starts_ns))

    def locate(self, stamps_ns: Ints) -> tuple[Ints, Ints]:
        """Return the recording of each of the robot's stamps, and the time since its start."""
        starts_ns = np.array(self.starts_ns)
        which = np.maximum(np.searchsorted(starts_ns - _APART_NS // 2, stamps_ns) - 1, 0)
        return which, stamps_ns - starts_ns[which]


def _timeline(parts: Sequence[tuple[Ints, Pose]]) -> PoseTimeline:
    stamps_ns, poses = zip(*parts, strict=True)
    return PoseTimeline(np.concatenate(stamps_ns), Pose.concatenate(poses))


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
