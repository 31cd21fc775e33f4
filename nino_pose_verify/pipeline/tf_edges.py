"""Which edges of tf are kept: those above the frames that matter."""

from collections import deque
from collections.abc import Iterable, Sequence

from nino_pose_verify.errors import for_each
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.tf_edge import Transforms, static_values
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.pipeline.static_changes import StaticChanges
from nino_pose_verify.pipeline.watermark import REWIND_NS

#: A parent and a child.
Link = tuple[str, str]

#: Live, a static link can come seconds late, and show that an edge was needed all along.
_LIVE_BACKLOG, _LIVE_BACKLOG_NS = 100, 10 * NS_PER_S


class TfEdges:
    """Fills a tree with the history of the edges above ``frames``, and one transform of the rest.

    A batch goes through `learn`, then `select`, then `insert` for each pass over time in it.
    """

    def __init__(self, tree: TfTree, frames: Iterable[str], *, live: bool) -> None:
        self.tree = tree
        self.statics = StaticChanges(tree)
        self.links: dict[str, set[str]] = {}
        """The parents that each frame has had."""
        self.reshaped = False
        """Set whenever the shape of the tree changes."""
        self._wanted = {frame.removeprefix("/") for frame in frames if frame}
        self._outlined: set[str] = set()
        self._backlog: dict[Link, deque[Transforms]] = {}
        self._live = live

    def learn(self, transforms: Sequence[Transforms]) -> None:
        """Add static edges and the shape of the tree."""
        moving = [each for each in transforms if not each.static]
        refused = [each[~each.acceptable()] for each in transforms if each.static]
        for_each([*static_values(transforms), *filter(None, refused), *moving], self._learn)

    def _learn(self, transforms: Transforms) -> None:
        parent, child = transforms.link
        edge = self.tree.edges.get(child)
        # A frame that is published both ways moves.
        if edge is None or edge.static:
            if not transforms.static:
                self.tree.add(transforms[transforms.acceptable()][:1])
            elif transforms.acceptable().any():
                self.statics.add(transforms)
            else:
                self.tree.add(transforms)
            self.reshaped |= child in self.tree.edges
            if self.tree.moving([child]):
                self._outlined.add(child)
        if parent not in self.links.setdefault(child, set()):
            self.links[child].add(parent)
            self.reshaped = True
            if child in self._wanted:
                self.want(parent)

    def want(self, frame: str) -> None:
        """Keep the edges above one more frame."""
        self._wanted |= self.above(frame.removeprefix("/"))

    def above(self, frame: str) -> set[str]:
        """Return a frame and every ancestor that it has had, also if they form a loop."""
        found, pending = set(), [frame]
        while pending:
            if (frame := pending.pop()) not in found:
                found.add(frame)
                pending += self.links.get(frame, ())
        return found

    def between(self, a: str, b: str) -> set[str]:
        """Return the frames whose edges lie, or have lain, between two frames."""
        return self.above(a) ^ self.above(b)

    def select(
        self, transforms: Sequence[Transforms], *, awaits_link: bool = False
    ) -> dict[Link, Transforms]:
        """Return the moving transforms that are wanted, with any backlog of theirs.

        While a file ``awaits_link``, any edge may yet turn out to be needed, so all are kept.
        """
        most_batches = _LIVE_BACKLOG if self._live else None if awaits_link else 1
        for each in transforms:
            if each and not each.static:
                link = each.link
                most = None if link[1] in self._wanted else most_batches
                parts = self._backlog[link] = deque([*self._backlog.get(link, ()), each], most)
                while most and each.stamps_ns[0] - parts[0].stamps_ns[-1] > _LIVE_BACKLOG_NS:
                    parts.popleft()
        for child in self._outlined & self._wanted:
            self.tree.edges.pop(child, None)
        self._outlined -= self._wanted
        wanted = {k: self._backlog.pop(k) for k in list(self._backlog) if k[1] in self._wanted}
        return {link: joined(parts.popleft(), parts) for link, parts in wanted.items()}

    def end_ns(self, links: Iterable[Link]) -> list[int]:
        """Return how far each of these edges has come."""
        edges = self.tree.moving(child for _, child in links)
        return [self.tree.edges[child].newest_ns for child in edges]

    def insert(self, transforms: Transforms, *, rewound: bool = False) -> None:
        """Add transforms to the tree. An edge whose time has run backwards starts afresh."""
        link, start_ns = transforms.link, int(transforms.stamps_ns[0])
        if rewound and max(self.end_ns([link]), default=start_ns) > start_ns + REWIND_NS:
            self.tree.forget(link[1])
        self.tree.add(transforms)
