"""Poses in arrays, as input in place of a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.data.recording import POSTURE_SPACING_NS, JointStream, PoseStream, Recording
from nino_pose_verify.errors import InputError, WrongTypeError
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats
from nino_pose_verify.geometry.pose import Pose

#: Half of what nanoseconds in 64 bits hold, so that differences fit too.
_LATEST_S = 4.6e9


class PoseSeries:
    """One side of a comparison: n poses, in metres and radians unless the settings say otherwise.

    Args:
        time_s: The n times in seconds, or None if each row is a still posture.
        poses: A `Pose` of n, or an array of shape (n, 7) with x, y, z, qx, qy, qz, qw, (n, 3) with
            positions, or (n, 4, 4). A row of NaN is a lost frame. The robot's side may leave them
            out if it has ``joints`` and the settings name a ``robot_model``.
        joints: The robot's joint feedback: n positions for each joint's name.
        names: A name for each still posture. Those with one name are visits to one target.
    """

    def __init__(
        self,
        time_s: ArrayLike | None,
        poses: Pose | ArrayLike | None,
        joints: Mapping[str, ArrayLike] | None = None,
        *,
        names: Sequence[str] | None = None,
    ) -> None:
        self.time_s = None if time_s is None else _column(time_s, "time_s")
        self.poses = None if poses is None else _values(poses)
        if joints is not None and not hasattr(joints, "items"):
            raise WrongTypeError("joints", joints, "a dict from each joint's name to its positions")
        given = () if joints is None else joints.items()
        self.joints = {str(name): _column(q, f"the joint {name!r}") for name, q in given}
        self.names = () if names is None else tuple(map(str, names))
        parts = {"time_s": self.time_s, "poses": self.poses, "names": self.names or None}
        counts = {k: len(v) for k, v in (parts | self.joints).items() if v is not None}
        if self.poses is None and not self.joints:
            raise InputError("a PoseSeries needs poses, or joints.")
        if len({*counts.values()}) > 1 or 0 in counts.values():
            found = ", ".join(f"{name} has {count}" for name, count in counts.items())
            raise InputError(f"a PoseSeries needs one or more rows, as many of each part: {found}.")
        if self.time_s is not None and not np.all(np.abs(self.time_s) < _LATEST_S):
            raise InputError("time_s holds NaN, or is too large for seconds. Give seconds.")
        self._count = max(counts.values())

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        span = "postures" if self.time_s is None else f"rows over {np.ptp(self.time_s):g} s"
        return f"PoseSeries({len(self)} {span}, {len(self.joints)} joints)"


def recording_of(series: PoseSeries, *, robot: bool) -> Recording:
    """Return a series as a table would be read, as the robot's side or as mocap."""
    stamps_ns = np.arange(len(series)) * POSTURE_SPACING_NS
    if series.time_s is not None:  # Whole seconds apart, so that a Unix time keeps its digits.
        fractions, seconds = np.modf(series.time_s)
        stamps_ns = seconds.astype(np.int64) * NS_PER_S + np.rint(fractions * NS_PER_S).astype(int)
    stream = joints = None
    if series.poses is not None:
        values = np.where(np.isfinite(series.poses).all(1, keepdims=True), series.poses, np.nan)
        turns = values[:, 3:] if values.shape[1] == 7 else None
        stream = PoseStream(stamps_ns, values[:, :3], turns, units="m")
    if robot and series.joints:
        positions = np.column_stack([*series.joints.values()])
        joints = JointStream(
            stamps_ns, tuple(series.joints), positions, dict.fromkeys(series.joints, "rad")
        )
    return Recording(
        "the robot's PoseSeries" if robot else "the measured PoseSeries",
        "postures" if series.time_s is None else "table",
        streams=[] if robot or stream is None else [stream],
        reported=stream if robot else None,
        joints=joints,
        labels=series.names if series.time_s is None else (),
    )


def _floats(values: Any, what: str) -> Floats:
    try:
        if np.asarray(values).dtype.kind in "mMUS":
            raise TypeError
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise WrongTypeError(what, values, "an array of plain numbers") from None


def _column(values: ArrayLike, what: str) -> Floats:
    if (column := _floats(values, what)).ndim != 1:
        raise InputError(f"{what} has the shape {column.shape}. Give one number for each row.")
    return column


def _values(poses: Any) -> Floats:
    """Return (n, 7) or (n, 3)."""
    if isinstance(poses, list | tuple) and poses and all(isinstance(X, Pose) for X in poses):
        poses = [X.as_values() for X in poses]
    values = _floats(poses.as_values() if isinstance(poses, Pose) else poses, "poses")
    if values.shape[1:] == (4, 4):
        known, rows = np.isfinite(values).all(axis=(1, 2)), np.full((len(values), 7), np.nan)
        rows[known] = Pose.from_matrix(values[known], tolerance=0.02).as_values()
        return rows
    if values.shape[1:] not in ((3,), (7,)):
        raise InputError(
            f"poses has the shape {values.shape}. Give (n, 7) with x, y, z, qx, qy, qz, qw, (n, 3) "
            "with positions, or (n, 4, 4)."
        )
    return values
