"""Time offsets that are too large for a fit to find from where the settings put it."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.data.results import Finding
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.motion import progress, sparse
from nino_pose_verify.estimation.time_offset.search import find_offset_ns
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.pipeline.mocap.validity import clean
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: A fit finds an offset this near by itself.
_NEAR_NS = NS_PER_S // 8
#: These bound the time of the search.
_EXCERPT_NS, _MOST_POSES, _MOST_FRAMES = 90 * NS_PER_S, 10_000, 60_000


def distant_offset_ns(segment: Segment, settings: Settings) -> int | None:
    """Return the offset at which the two motions match, unless it is near the given one."""
    robot = sparse(busiest(segment.robot, _EXCERPT_NS), _MOST_POSES)
    mocap = segment.mocap[:: 1 + len(segment.mocap) // _MOST_FRAMES]
    excerpt = replace(segment, robot=robot, base=None)
    try:
        # With a clock offset set, a periodic motion gives the nearest of its matches.
        nearest = settings.replace(mocap_clock_offset_s=settings.mocap_clock_offset_s or 1e-9)
        offset_ns = find_offset_ns(excerpt, nearest, clean(mocap, settings).usable())
    except CannotFitError:
        return None
    return offset_ns if abs(offset_ns - given_offset_ns(settings)) > _NEAR_NS else None


def no_overlap(segment: Segment, settings: Settings) -> tuple[Finding, ...]:
    """Return a finding if the two clocks have no instant in common, for want of a better one."""
    if segment.is_posture_table or not (segment.robot and segment.mocap):
        return ()
    robot_ns, mocap_ns = (
        segment.robot.stamps_ns,
        segment.mocap.stamps_ns - given_offset_ns(settings),
    )
    gap_ns = max(int(mocap_ns.min()) - int(robot_ns[-1]), int(robot_ns[0]) - int(mocap_ns.max()))
    if gap_ns <= NS_PER_S:
        return ()
    late_s = (int(mocap_ns.min()) - int(robot_ns[0])) / NS_PER_S
    said = remark("no_overlap", apart_s=abs(late_s), is_late=late_s > 0)
    return (Finding("clock_offset", said),)


def busiest(robot: PoseTimeline, span_ns: int) -> PoseTimeline:
    """Return the stretch of a long recording in which the gripper moves most."""
    starts_ns = sparse(robot, _MOST_POSES).stamps_ns
    if starts_ns[-1] - starts_ns[0] <= span_ns:
        return robot
    done = progress(sparse(robot, _MOST_FRAMES), np.append(starts_ns, starts_ns + span_ns))
    start_ns = starts_ns[np.argmax(done[len(starts_ns) :] - done[: len(starts_ns)])]
    return robot[slice(*np.searchsorted(robot.stamps_ns, [start_ns, start_ns + span_ns]))]
