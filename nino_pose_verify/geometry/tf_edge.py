"""One frame's history in the tf tree."""

from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.row_log import RowLog
from nino_pose_verify.geometry.rows import Rows
from nino_pose_verify.geometry.timeline import bracket, identities, interpolate

#: tf2 drops a quaternion whose squared norm is this far from 1.
_SQUARED_NORM_TOLERANCE = 0.01


@dataclass(frozen=True)
class Transforms(Rows):
    """The transforms from ``parent`` to ``child`` as published: unchecked, in order of arrival."""

    parent: str
    child: str
    stamps_ns: Ints
    position: Floats
    quaternion: Floats
    static: bool = False

    @property
    def link(self) -> tuple[str, str]:
        """The parent and the child as tf names them, without a leading slash."""
        return self.parent.removeprefix("/"), self.child.removeprefix("/")

    def acceptable(self) -> Bools:
        """Return which transforms tf2 would accept."""
        with np.errstate(invalid="ignore", over="ignore"):
            unit = np.abs(norm(self.quaternion) ** 2 - 1) < _SQUARED_NORM_TOLERANCE
            return np.asarray(unit & np.isfinite(norm(self.position)))

    def misshapen(self) -> Bools:
        """Return which ones tf2 drops for their quaternion's length. NaN and zeros are no data."""
        with np.errstate(invalid="ignore", over="ignore"):
            length = norm(self.quaternion)
            return np.asarray((length > 0) & (np.abs(length**2 - 1) >= _SQUARED_NORM_TOLERANCE))


@dataclass(frozen=True)
class _Accepted(Rows):
    stamps_ns: Ints
    parent_index: Ints
    poses: Pose


class Edge:
    """The accepted transforms of one child frame, sorted, each with its own parent."""

    def __init__(self, static: bool) -> None:
        self.static = static
        self.parents: list[str] = []
        self.log = RowLog(_Accepted(np.empty(0, np.int64), np.empty(0, np.int64), identities(0)))

    @property
    def stamps_ns(self) -> Ints:
        """Rising strictly."""
        return self.log.rows.stamps_ns

    @property
    def parent_index(self) -> Ints:
        """The index in ``parents`` of each transform's."""
        return self.log.rows.parent_index

    @property
    def poses(self) -> Pose:
        """X_parent,child at each stamp."""
        return self.log.rows.poses

    @property
    def parent(self) -> str:
        """The parent in the newest transform."""
        return self.parents[int(self.parent_index[-1])]

    @property
    def newest_ns(self) -> int:
        """The stamp of the newest transform."""
        return int(self.stamps_ns[-1])

    def add(self, parent: str, stamps_ns: Ints, poses: Pose) -> None:
        """Sort transforms in. Of two with one stamp the first stays; of static ones, the last."""
        if self.static:
            self.parents, stamps_ns, poses = [], np.zeros(1, np.int64), poses[-1:]
            self.log.take()
        if parent not in self.parents:
            self.parents.append(parent)
        parent_index = np.full(len(stamps_ns), self.parents.index(parent))
        self.log.insert(_Accepted(stamps_ns, parent_index, poses))

    def parent_index_at(self, stamps_ns: Ints) -> Ints:
        """Return the index in ``parents`` of the parent in force at each stamp."""
        return self.parent_index[bracket(self.stamps_ns, stamps_ns).before]

    def covers(self, stamps_ns: Ints, max_gap_ns: int | None) -> Bools:
        """Return at which stamps the transform is known."""
        if self.static or self._own_rows(stamps_ns):
            return np.ones(len(stamps_ns), dtype=bool)
        return bracket(self.stamps_ns, stamps_ns).covered(max_gap_ns)

    def at(self, stamps_ns: Ints) -> Pose:
        """Return X_parent,child. Between two parents the earlier transform holds, as in tf2."""
        if self.static:
            return self.poses
        if rows := self._own_rows(stamps_ns):
            return self.poses[rows]
        where = bracket(self.stamps_ns, stamps_ns)
        if len(self.parents) > 1:
            same = self.parent_index[where.before] == self.parent_index[where.after]
            where = replace(where, fraction=where.fraction * same)
        return interpolate(self.poses, where)

    def _own_rows(self, stamps_ns: Ints) -> slice | None:
        """Return the rows that have just these stamps, as a robot's joints mostly all do."""
        start = int(np.searchsorted(self.stamps_ns, stamps_ns[:1]).sum())
        rows = slice(start, start + len(stamps_ns))
        return rows if np.array_equal(self.stamps_ns[rows], stamps_ns) else None
