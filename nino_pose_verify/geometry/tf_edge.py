"""One frame's history in the tf tree."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.geometry.arrays import NEVER_NS, NS_PER_S, Bools, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.row_log import RowLog
from nino_pose_verify.geometry.rows import Rows
from nino_pose_verify.geometry.timeline import bracket, identities, interpolate

#: tf2 drops a quaternion whose squared norm is this far from 1.
_SQUARED_NORM_TOLERANCE = 0.01
#: A slow edge holds between two equal transforms this far apart: once in 10 s, and some jitter.
LONGEST_REPEAT_NS = 12 * NS_PER_S
#: A step is long if it is over this, the default of ``max_tf_gap_s``, or over a smaller value of
#: that setting.
_LONG_STEP_NS = NS_PER_S // 4
#: Transforms are equal within what single precision keeps, in metres and in radians.
_SAME = 1e-6


@dataclass(frozen=True)
class Places:
    """Where in each stream some times of arrival fall."""

    arrivals_ns: Ints
    """Rising."""
    streams: Mapping[str, Ints]
    """For each time, (n, 2): the stream's pass over time, and the stamp that it went on with.

    Edges go by their child, and pose topics by their name. The fullest stream comes first.
    """


@dataclass(frozen=True)
class Transforms(Rows):
    """The transforms from ``parent`` to ``child`` as published: unchecked, in order of arrival."""

    parent: str
    child: str
    stamps_ns: Ints
    position: Floats
    quaternion: Floats
    static: bool = False
    arrivals_ns: Ints | None = None
    """When each was received, on a clock that need not be that of the stamps."""
    places: Places | None = None
    """Of static transforms, once the messages around them are known."""

    @property
    def sent_ns(self) -> Ints:
        """The times that give the order of sending: those of arrival, or else the stamps."""
        return self.stamps_ns if self.arrivals_ns is None else self.arrivals_ns

    def place(self, stream: str) -> tuple[int, int]:
        """Return the first transform's place in a stream, or without a name in the fullest.

        That is after the end of a stream that has not come, and without `Places` its own stamp.
        """
        if self.places is None:
            return 0, int(self.stamps_ns[0])
        streams = self.places.streams
        if (found := streams.get(stream or next(iter(streams), ""))) is None:
            return 0, NEVER_NS
        number, stamp_ns = found[np.searchsorted(self.places.arrivals_ns, self.sent_ns[0])]
        return int(number), int(stamp_ns)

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


@dataclass(frozen=True)
class Steps:
    """For each stamp, the step from an edge's last transform before it to the next one."""

    same: Bools
    """Whether the two transforms are equal."""
    held: Bools
    """Whether the edge is slow, and constant throughout the step."""
    long: Bools
    """Whether the edge is slow, and the step long or without an end."""


class Edge:
    """The accepted transforms of one child frame, sorted, each with its own parent.

    A static transform holds from its stamp until the next one's, and the first also before.
    """

    def __init__(self, static: bool) -> None:
        self.static = static
        self.parents: list[str] = []
        self.log = RowLog(_Accepted(np.empty(0, np.int64), np.empty(0, np.int64), identities(0)))
        self.has_changed = False
        """Whether any two of its transforms so far differ."""
        self._first_ns = NEVER_NS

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

    @property
    def is_unstamped(self) -> bool:
        """Whether it is sent as moving, but with no other stamp than zero so far."""
        return not self.static and self._first_ns == self.newest_ns == 0

    def add(self, parent: str, stamps_ns: Ints, poses: Pose) -> None:
        """Sort transforms in. Of two with one stamp the first stays; a static one overrules."""
        if self.static and len(self.log) and self.newest_ns >= stamps_ns[0]:
            self.log = RowLog(self.log.rows[self.stamps_ns < stamps_ns[0]])
            self.parents = self.parents if len(self.log) else []
        if parent not in self.parents:
            self.parents.append(parent)
        parent_index = np.full(len(stamps_ns), self.parents.index(parent))
        if not (self.static or self.has_changed):
            first = self.poses[:1] if len(self.log) else poses[:1]
            self.has_changed = len(self.parents) > 1 or not are_same(first, poses).all()
        self._first_ns = min(self._first_ns, int(stamps_ns.min()))
        self.log.insert(_Accepted(stamps_ns, parent_index, poses))

    def is_slow(self, max_gap_ns: int) -> bool:
        """Return whether the edge has been slow so far, or has only one transform to tell by."""
        return self.is_slow_within((self.newest_ns, NEVER_NS), max_gap_ns)

    def is_slow_within(self, span_ns: tuple[int, int], max_gap_ns: int) -> bool:
        """Return whether the edge is slow at any time after a span's start and up to its end."""
        first, last = np.searchsorted(self.stamps_ns, (span_ns[0] + 1, span_ns[1]))
        return bool(self._is_slow_after(np.arange(max(first - 1, 0), last), max_gap_ns).any())

    def is_repeated_constant(self, max_gap_ns: int) -> bool:
        """Return whether the edge has been one transform so far, sent slowly again and again."""
        return not self.has_changed and self.newest_ns > self._first_ns and self.is_slow(max_gap_ns)

    def steps_to(self, stamps_ns: Ints, max_gap_ns: int) -> Steps:
        """Describe the step that each stamp lies in, or ends."""
        after = np.searchsorted(self.stamps_ns, stamps_ns)
        before = np.maximum(after - 1, 0)
        slow = (after > 0) & self._is_slow_after(before, max_gap_ns)
        step_ns, after = self._step_after_ns(before), np.minimum(after, len(self.log) - 1)
        same = (after > before) & (self.parent_index[before] == self.parent_index[after])
        same &= are_same(self.poses[before], self.poses[after])
        held = slow & same & (step_ns <= LONGEST_REPEAT_NS)
        return Steps(same, held, slow & (step_ns > min(max_gap_ns, _LONG_STEP_NS)))

    def hold_until(self, end_ns: int, max_gap_ns: int) -> None:
        """Repeat a slow constant at the end of a recording, unless it has missed two repeats."""
        if self.static or len(self.log) < 2:
            return
        step_ns = self.newest_ns - int(self.stamps_ns[-2])
        is_recent = 0 < end_ns - self.newest_ns < 2 * step_ns
        if is_recent and self.steps_to(self.stamps_ns[-1:], max_gap_ns).held[0]:
            self.add(self.parent, np.array([end_ns]), self.poses[-1:])

    def parent_index_at(self, stamps_ns: Ints) -> Ints:
        """Return the index in ``parents`` of the parent in force at each stamp."""
        return self.parent_index[bracket(self.stamps_ns, stamps_ns).before]

    def covers(self, stamps_ns: Ints, max_gap_ns: int | None) -> Bools:
        """Return at which stamps the transform is known. A slow constant bridges its gaps."""
        if self.static or self._own_rows(stamps_ns):
            return np.ones(len(stamps_ns), dtype=bool)
        known = bracket(self.stamps_ns, stamps_ns).covered(max_gap_ns)
        if max_gap_ns is not None and not known.all():
            known[~known] = self.steps_to(stamps_ns[~known], max_gap_ns).held
        return known

    def at(self, stamps_ns: Ints) -> Pose:
        """Return X_parent,child. Between two parents the earlier transform holds, as in tf2."""
        if self.static:
            steps = len(self.log) > 1
            return self.poses[bracket(self.stamps_ns, stamps_ns).before] if steps else self.poses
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

    def _step_after_ns(self, rows: Ints) -> Ints:
        following = np.minimum(rows + 1, len(self.log) - 1)
        return np.where(
            following > rows, self.stamps_ns[following] - self.stamps_ns[rows], NEVER_NS
        )

    def _is_slow_after(self, rows: Ints, max_gap_ns: int) -> Bools:
        """Go by the mean step up to each row, and at the first transform by the step after it."""
        steps, slow_ns = self.log.dropped + rows, slow_step_ns(max_gap_ns)
        on_average = self.stamps_ns[rows] - self._first_ns > steps * slow_ns
        return np.where(steps > 0, on_average, self._step_after_ns(rows) > slow_ns)


def slow_step_ns(max_gap_ns: int) -> int:
    """Return the mean step above which an edge is slow: one lost message makes it a long one."""
    return min(max_gap_ns, _LONG_STEP_NS) // 2


def are_same(a: Pose, b: Pose) -> Bools:
    """Return which transforms are equal, within what single precision keeps."""
    return np.asarray((a.distance_m(b) <= _SAME) & (a.angle_rad(b) <= _SAME))


def static_values(transforms: Iterable[Transforms]) -> list[Transforms]:
    """Return the static transforms one by one in order of arrival, each frame's repeats left out.

    So are those that tf2 drops.
    """
    by_child: dict[str, list[Transforms]] = {}
    for each in transforms:
        if each.static:
            by_child.setdefault(each.link[1], []).append(each[each.acceptable()])
    found = []
    for links in by_child.values():
        rows = np.concatenate([np.arange(len(each)) for each in links])
        owners = np.repeat(np.arange(len(links)), [len(each) for each in links])
        order = np.argsort(np.concatenate([each.sent_ns for each in links]), kind="stable")
        values = np.vstack([np.hstack([each.position, each.quaternion]) for each in links])
        steps = np.diff(np.column_stack([owners, values])[order], axis=0, prepend=np.nan)
        found += [links[owners[i]][rows[i] : rows[i] + 1] for i in order[(steps != 0).any(axis=1)]]
    return sorted(found, key=lambda each: int(each.sent_ns[0]))
