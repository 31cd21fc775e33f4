"""Reported poses that a table or a sampler gives, so that no lookup is needed."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.recording import METRES_PER_UNIT, PoseStream, Recording
from nino_pose_verify.data.samples import Periods, SampleBatch
from nino_pose_verify.geometry.arrays import Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import bracket, rising
from nino_pose_verify.pipeline.mocap.faults import count_non_unit, present
from nino_pose_verify.settings import Settings


def as_samples(
    stream: PoseStream, source: Recording, settings: Settings
) -> tuple[SampleBatch, int]:
    """Return the valid poses in metres at rising stamps, and how many had no unit quaternion."""
    assert stream.quaternion is not None
    # The robot, unlike a marker, may well be at the origin.
    rows = np.flatnonzero(present(np.abs(stream.position) + 1, stream.quaternion))
    rows = rows[rising(stream.stamps_ns[rows])]
    units = (source.kind != "bag" and settings.pose_units) or stream.units or "m"
    frames = np.full(len(rows), "", object) if stream.frames is None else stream.frames[rows]
    for frame in set(frames):
        frames[frames == frame] = frame.removeprefix("/") or settings.compared_frame
    X_WG = Pose(stream.position[rows] * METRES_PER_UNIT[units], stream.quaternion[rows])
    return SampleBatch(stream.stamps_ns[rows], X_WG, frames), count_non_unit(
        stream.quaternion[rows]
    )


def count_unusable(rows_ns: Sequence[Ints], poses_ns: Ints, settings: Settings) -> int:
    """Count the samples that rows without a pose cost. A robot may be slower than its table."""
    blank_ns = np.concatenate([poses_ns[:0], *rows_ns])
    if len(poses_ns) and len(blank_ns):
        blank_ns = blank_ns[~bracket(poses_ns, blank_ns).covered(to_ns(settings.max_tf_gap_s))]
        if settings.sample_rate_hz:
            periods = Periods(settings.sample_rate_hz)
            blank_ns = np.setdiff1d(periods.index(blank_ns), periods.index(poses_ns))
    return len(blank_ns)
