"""Static transforms that are sent anew, as after a change of tool. Each holds from then on."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import NEVER_NS, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.tf_edge import Transforms, are_same
from nino_pose_verify.geometry.tf_tree import Chain, TfTree
from nino_pose_verify.pipeline.watermark import REWIND_NS, Watermark

#: Of one frame's changes, the first few are kept for a note, and the rest are counted.
_MOST_KEPT = 3


class Clock(NamedTuple):
    """The stream at whose stamps a side reads tf."""

    name: str
    """As in `Places`."""
    stamps_ns: Ints
    """The latest of this pass over time."""
    complete_ns: int = NEVER_NS
    """How far the rest of the chain has come."""

    @classmethod
    def of_edge(cls, tree: TfTree, child: str, chain: Chain | None) -> "Clock":
        """Return the clock of a moving edge on a chain, or of none."""
        stamps_ns = tree.edges[child].stamps_ns if child else np.empty(0, np.int64)
        return cls(child, stamps_ns, tree.complete_until_ns(chain) if chain else NEVER_NS)


class _Value(NamedTuple):
    parent: str
    X: Pose

    def equals(self, other: "_Value") -> bool:
        return self.parent == other.parent and bool(are_same(self.X, other.X))


class StaticChange(NamedTuple):
    """A frame's parent and X_parent,child, before a stamp and from then on."""

    stamp_ns: int
    elapsed_ns: int | None
    """Since the first stamp of its pass over time, if anything moves."""
    old: _Value
    new: _Value


class StaticChanges:
    """Holds each new value back until its side's clock shows from which stamp it holds.

    That is the stamp that the clock went on with after the transform had arrived. The transform's
    own is more exact, and is taken if it is newer than its last and as near as a late message.
    """

    def __init__(self, tree: TfTree) -> None:
        self._tree = tree
        self._waiting: deque[Transforms] = deque()
        self._own_ns: dict[str, int] = {}
        self._pass = 0
        self.forget()

    def forget(self) -> None:
        """Begin a new run, of which the changes so far are no part."""
        self._kept: dict[str, list[StaticChange]] = {}
        self._others: Counter[str] = Counter()
        self._start_ns: int | None = None

    def add(self, value: Transforms) -> None:
        """Take the next of `static_values`. A frame's first also holds before it was sent."""
        if (child := value.link[1]) in self._tree.edges:
            self._waiting.append(value)
        else:
            self._tree.add(value)
            self._own_ns[child] = int(value.stamps_ns[0])

    def restart(self) -> None:
        """Begin another pass over time, with the values that the last one ended with."""
        self._pass, self._start_ns = self._pass + 1, None
        self._tree.restart_statics()

    def let_in(
        self,
        watermark: Watermark,
        read_clock: Callable[[], Clock],
        decide: Callable[[Watermark], None],
    ) -> bool:
        """Put the changes that are due into the tree, and return whether any has a new parent.

        A new parent changes the chain, so ``decide`` first reads the old one up to that stamp.
        """
        reshaped = False
        while (from_ns := self._due_ns(watermark, read_clock)) is not None:
            value = self._waiting.popleft()
            parent, child = value.link
            own_ns, before_ns = int(value.stamps_ns[0]), self._own_ns.get(child, 0)
            self._own_ns[child] = own_ns
            if own_ns > before_ns and abs(own_ns - from_ns) <= REWIND_NS:
                from_ns = own_ns
            edge = self._tree.edges.get(child)
            if edge is None or not edge.static or parent in ("", child):
                continue
            old = _Value(edge.parent, edge.poses[-1])
            new = _Value(parent, Pose(value.position[0], value.quaternion[0]))
            if new.equals(old):
                continue
            if parent != old.parent:
                reshaped = True
                with suppress(InputError):  # tf has a loop, which this may well mend.
                    decide(watermark.exactly_until(from_ns - 1))
            self._tree.add(value, static_from_ns=from_ns)
            elapsed_ns = None if self._start_ns is None else from_ns - self._start_ns
            self._keep(child, StaticChange(from_ns, elapsed_ns, old, new))
        return reshaped

    def of(self, children: Collection[str]) -> Iterator[tuple[str, list[StaticChange], int]]:
        """Yield each of these frames that has changed, its first changes, and how many more."""
        for child, changes in self._kept.items():
            if changes and child in children:
                yield child, changes, self._others[child]

    def stamps_of(self, children: Collection[str], offset_ns: int = 0) -> list[tuple[int, str]]:
        """Return the stamp, less an offset, and the frame of those first changes."""
        found = self.of(children)
        return [(c.stamp_ns - offset_ns, child) for child, changes, _ in found for c in changes]

    def _due_ns(self, watermark: Watermark, read_clock: Callable[[], Clock]) -> int | None:
        """Return the stamp from which the next value holds, if the clock has come that far."""
        name, newest_ns, reached_ns = "", -1, watermark.forced_ns
        with suppress(InputError):  # A loop has no clock.
            name, stamps_ns, complete_ns = read_clock()
            if len(stamps_ns):
                self._start_ns = int(stamps_ns[0]) if self._start_ns is None else self._start_ns
                newest_ns = int(stamps_ns[-1])
                reached_ns = max(reached_ns, min(newest_ns, complete_ns))
        if not self._waiting:
            return None
        number, from_ns = self._waiting[0].place(name)
        if watermark.live:
            # A pass is ended in the middle of a tick, whose changes wait for the rest of it.
            return None if watermark.forced_ns > -NEVER_NS else min(from_ns, newest_ns + 1)
        if (number, from_ns - 1) > (self._pass, reached_ns):
            return None
        return from_ns if number == self._pass else 0

    def _keep(self, child: str, change: StaticChange) -> None:
        kept = self._kept.setdefault(child, [])
        if kept and kept[-1].stamp_ns == change.stamp_ns and change.new.equals(kept[-1].old):
            kept.pop()  # A recorder has repeated an earlier value, and then the present one.
        elif len(kept) < _MOST_KEPT:
            kept.append(change)
        else:
            self._others[child] += 1
