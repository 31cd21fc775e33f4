"""A tf tree that answers many stamps at once, with tf2's semantics."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.errors import InputError, did_you_mean
from nino_pose_verify.geometry.arrays import NEVER_NS, Bools, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.tf_edge import Edge, Transforms

MAX_FRAMES = 10_000
MAX_DEPTH = 500


@dataclass(frozen=True)
class Chain:
    """The edges between two frames, named by child, from each frame up to the common ancestor."""

    from_source: tuple[str, ...]
    from_target: tuple[str, ...]

    @property
    def children(self) -> tuple[str, ...]:
        """Every edge, from the source to the target."""
        return self.from_source + self.from_target[::-1]


class TfTree:
    """Edges are interpolated one by one and then composed, and never extrapolated.

    It differs from tf2 in that quaternions are normalised on entry, a lookup can limit the gap
    that it bridges, stamp 0 is a time like any other, and a static transform can hold from a
    stamp on. A backend that composes the poses elsewhere overrides `compose`.
    """

    def __init__(self, transforms: Iterable[Transforms] = ()) -> None:
        self.edges: dict[str, Edge] = {}
        self.rejected_ns: dict[str, Ints] = {}
        """The stamps of each frame's dropped transforms."""
        for each in transforms:
            self.add(each)

    def add(self, transforms: Transforms, static_from_ns: int = 0) -> None:
        """Insert transforms, dropping those that tf2 drops. Of static ones the last holds."""
        parent, child = transforms.link
        acceptable = transforms.acceptable()
        if not acceptable.all():
            earlier_ns = self.rejected_ns.get(child, transforms.stamps_ns[:0])
            self.rejected_ns[child] = np.append(earlier_ns, transforms.stamps_ns[~acceptable])
        if not (parent and child and parent != child and acceptable.any()):
            return
        if child not in self.edges and len(self.edges) >= MAX_FRAMES:
            raise InputError(
                f"tf holds more than {MAX_FRAMES} frames. "
                "Look for a node that makes up a new frame name for each message."
            )
        if child not in self.edges or self.edges[child].static != transforms.static:
            self.edges[child] = Edge(transforms.static)
        good = transforms if acceptable.all() else transforms[acceptable]
        if good.static:
            good = replace(good[-1:], stamps_ns=np.array([static_from_ns]))
        self.edges[child].add(parent, good.stamps_ns, Pose(good.position, good.quaternion))

    def keep_last(self, span_ns: int) -> None:
        """Drop what is more than ``span_ns`` older than the newest transform of its edge."""
        for edge in self.edges.values():
            edge.log.keep_last(span_ns)
        for child, stamps_ns in self.rejected_ns.items():
            self.rejected_ns[child] = np.unique(stamps_ns[stamps_ns >= stamps_ns[-1] - span_ns])

    def hold_constants_until(self, end_ns: int, max_gap_ns: int) -> None:
        """Let each slowly repeated constant hold from its last repeat to the end of a recording."""
        for edge in self.edges.values():
            edge.hold_until(end_ns, max_gap_ns)

    def restart_statics(self) -> None:
        """Let each static edge's newest transform hold at all times."""
        for edge in self.edges.values():
            if edge.static:
                edge.add(edge.parent, np.zeros(1, np.int64), edge.poses[-1:])

    def forget_history(self) -> None:
        """Keep only the shape of the tree and its newest transforms, and free the rest's memory."""
        for edge in self.edges.values():
            edge.log.free(but_last=1)

    def forget(self, child: str) -> None:
        """Drop one edge's history, for when its time has run backwards."""
        self.edges.pop(child, None)
        self.rejected_ns.pop(child, None)

    @property
    def frames(self) -> set[str]:
        """The name of every frame."""
        return {name for child, edge in self.edges.items() for name in (child, *edge.parents)}

    @property
    def leaves(self) -> list[str]:
        """The frames that have no child."""
        parents = {parent for edge in self.edges.values() for parent in edge.parents}
        return sorted(self.edges.keys() - parents)

    def lineage(self, frame: str) -> list[str]:
        """Return ``frame`` and its ancestors up to the root, by the newest transforms."""
        path = [frame]
        while path[-1] in self.edges:
            path = _extended(path, self.edges[path[-1]].parent)
        return path

    def chain(self, target: str, source: str) -> Chain | None:
        """Return the edges that now join two frames, or None if nothing does."""
        return _join(self.lineage(target), self.lineage(source))

    def moving(self, children: Iterable[str]) -> list[str]:
        """Return those of the frames whose edge is not static, in the order given."""
        return [name for name in children if name in self.edges and not self.edges[name].static]

    def complete_until_ns(self, chain: Chain) -> int:
        """Return the newest stamp that every edge of the chain has reached."""
        return min(
            (self.edges[name].newest_ns for name in self.moving(chain.children)), default=NEVER_NS
        )

    def lookup(
        self, target: str, source: str, stamps_ns: Ints, max_gap_ns: int | None = None
    ) -> tuple[Pose, Bools]:
        """Return X_target,source at each stamp, and whether it is known (else the identity)."""
        known = np.zeros(len(stamps_ns), dtype=bool)
        values = np.tile(Pose().as_values(), (len(stamps_ns), 1))
        for rows, chain in self._covered(target, source, stamps_ns, max_gap_ns):
            known[rows] = True
            X = self.compose(target, source, chain, stamps_ns[rows])
            if X.shape == known.shape:
                return X, known
            values[rows] = X.as_values()
        return Pose.from_values(values), known

    def compose(self, target: str, source: str, chain: Chain, stamps_ns: Ints) -> Pose:
        """Return X_target,source at stamps that ``chain`` covers."""
        X = Pose()
        for child in chain.from_source:
            X = self.edges[child].at(stamps_ns) @ X
        for child in reversed(chain.from_target):
            X = self.edges[child].at(stamps_ns).inverse() @ X
        return X

    def missing_link(
        self, target: str, source: str, stamp_ns: int, max_gap_ns: int | None = None
    ) -> str:
        """Say why a lookup fails at ``stamp_ns``, or return nothing if it does not."""
        frames = self.frames
        for frame in (source, target):
            top = self.lineage(frame)[-1]
            if top in self.rejected_ns and not self.chain(target, source):
                return f"every transform of {top!r} holds NaN or a quaternion not of unit length"
            if frame not in frames:
                return f"no frame {frame!r} in tf{did_you_mean(frame, frames)}"
        chain = self.chain(target, source)
        if chain is None:
            top = self.lineage(source)[-1]
            return f"no link joins {target!r} to {top!r}, the top of the tree of {source!r}"
        edges, at_ns = {child: self.edges[child] for child in chain.children}, np.array([stamp_ns])
        if not (
            lacking := [c for c, edge in edges.items() if not edge.covers(at_ns, max_gap_ns)[0]]
        ):
            return ""
        # An edge without stamps may be the one that chose the stamp, at which all others fail.
        if child := next((c for c, edge in edges.items() if edge.is_unstamped), ""):
            return (
                f"the stamps of {edges[child].parent!r} -> {child!r} are all zero. Have its "
                "broadcaster set header.stamp, or publish it on /tf_static if it never moves"
            )
        edge = edges[lacking[0]]
        return (
            f"{edge.parent!r} -> {lacking[0]!r} is missing or too slow at "
            f"{stamp_ns / 1e9:.3f} s (newest transform {edge.newest_ns / 1e9:.3f} s)"
        )

    def _covered(
        self, target: str, source: str, stamps_ns: Ints, max_gap_ns: int | None
    ) -> Iterator[tuple[Ints, Chain]]:
        """Yield each chain in force, with the rows of the stamps that it covers."""
        for some, up_source in self._lineages(source, stamps_ns, np.arange(len(stamps_ns))):
            for rows, up_target in self._lineages(target, stamps_ns, some):
                chain = _join(up_target, up_source)
                if chain is None:
                    continue
                for child in self.moving(chain.children):
                    rows = rows[self.edges[child].covers(stamps_ns[rows], max_gap_ns)]
                if len(rows):
                    yield rows, chain

    def _lineages(
        self, frame: str, stamps_ns: Ints, rows: Ints
    ) -> Iterator[tuple[Ints, list[str]]]:
        """Yield each path from ``frame`` to a root, with the rows for which it is in force."""
        pending = [(rows, [frame])]
        while pending:
            rows, path = pending.pop()
            edge = self.edges.get(path[-1])
            if edge is None:
                yield rows, path
            elif len(edge.parents) == 1:
                pending.append((rows, _extended(path, edge.parent)))
            else:
                index = edge.parent_index_at(stamps_ns[rows])
                pending.extend(
                    (rows[index == i], _extended(path, edge.parents[i])) for i in np.unique(index)
                )


def _extended(path: list[str], parent: str) -> list[str]:
    if parent in path:
        raise InputError(
            f"tf has a loop: {parent!r} is its own ancestor, by way of {path[-1]!r}. "
            "Stop one of the broadcasters, or swap its parent and child."
        )
    if len(path) > MAX_DEPTH:
        raise InputError(
            f"the tf tree above {path[0]!r} is more than {MAX_DEPTH} frames deep. "
            "Look for a node that hangs each new frame on the last one."
        )
    return [*path, parent]


def _join(up_target: list[str], up_source: list[str]) -> Chain | None:
    for depth, frame in enumerate(up_source):
        if frame in up_target:
            return Chain(tuple(up_source[:depth]), tuple(up_target[: up_target.index(frame)]))
    return None
