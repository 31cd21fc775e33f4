"""The faults of the sources, in the order in which one can pass for another."""

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.sources.every_pose import compared_rows
from nino_pose_verify.diagnosis.sources.frozen import frozen_joint, frozen_pose
from nino_pose_verify.diagnosis.sources.trials import Reread
from nino_pose_verify.diagnosis.sources.two_publishers import two_publishers
from nino_pose_verify.diagnosis.sources.wrong_body import wrong_body
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.pipeline.segment import Segment

#: With one of these, a recording does not hold the gripper's motion, so nothing else counts.
SOURCE_KINDS = ("two_publishers", "wrong_body", "robot_frozen")


def source_fault(
    segment: Segment, subsample: Subsample, reread: Reread | None
) -> tuple[Finding, Segment | None] | None:
    """Return a fault of either source, and the part of the segment that it spares, if any."""
    samples = compared_rows(segment, subsample.observations.settings)
    if len(samples) < 2:
        return None
    if found := two_publishers(segment, subsample, samples):
        return found, None
    # The arm that does not carry the markers usually rests, and so looks frozen.
    if reread and (found := wrong_body(subsample, samples, reread)):
        return found, None
    if frozen := frozen_pose(segment, subsample, samples):
        return frozen
    return (found, None) if (found := frozen_joint(subsample)) else None
