"""Reported poses that a table or a sampler gives, so that no lookup is needed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.recording import METRES_PER_UNIT, PoseStream, Recording
from nino_pose_verify.data.samples import Periods, SampleBatch
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry.arrays import Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import bracket, rising
from nino_pose_verify.pipeline.mocap.faults import count_non_unit, present
from nino_pose_verify.pipeline.robot.joints import ModelChain, calculate, unit_sizes
from nino_pose_verify.settings import Settings


def with_orientation(table: Recording, settings: Settings) -> Recording:
    """Give reported positions the orientation that the joints in their rows give, if they can."""
    reported, joints = table.reported, table.joints
    if reported is None or reported.quaternion is not None or settings.judges_calculated:
        return table
    if table.model and joints and np.array_equal(joints.stamps_ns, reported.stamps_ns):
        chain = ModelChain(table.model, settings, TfTree()).chain
        if missing := [name for name in chain.joint_names if name not in joints.names]:
            raise InputError(
                f"the robot's side in {table.path} has positions only, and the joints "
                f"{listing(missing)} would be needed to calculate its orientation. Add them."
            )
        q = joints.positions[:, [joints.names.index(name) for name in chain.joint_names]]
        X_WG, known = calculate(chain, q * unit_sizes(chain, settings, joints.units), None)
        turns = np.where(known[:, None], X_WG.quaternion_xyzw, np.nan)
        note = "The robot reports positions only, so its orientation is calculated from the joints."
        return replace(
            table, reported=replace(reported, quaternion=turns), notes=(*table.notes, note)
        )
    return table


def as_samples(
    stream: PoseStream, source: Recording, settings: Settings
) -> tuple[SampleBatch, int]:
    """Return the valid poses in metres at rising stamps, and how many had no unit quaternion."""
    if stream.quaternion is None:
        raise InputError(
            f"the robot's side in {source.path} has positions only. "
            "Add its orientation, or give joint columns and robot_model."
        )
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
