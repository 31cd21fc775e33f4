"""From serialized tf messages to a tree that holds the recent history of some frames."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Sequence

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.messages.tf import TfBatch
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.pipeline.rewinds import add_live

#: How many batches can be gone back to when an edge turns out to be needed.
_BACKLOG = 100


def new_tree(backend: str) -> TfTree:
    """Return an empty tree for a value of ``tf_backend``."""
    if backend != "builtin":
        try:
            from nino_pose_verify.nodes.tf2_backend import Tf2Tree
        except ImportError as error:
            if backend == "tf2_ros":
                raise InputError(
                    f"tf_backend is tf2_ros, which cannot be loaded ({error}). "
                    "Install it, or set tf_backend to auto."
                ) from None
        else:
            return Tf2Tree()
    return TfTree()


def backend_of(tree: TfTree) -> str:
    """Return the value of ``tf_backend`` that gives such a tree."""
    return "builtin" if type(tree) is TfTree else "tf2_ros"


class TfFeed:
    """Decodes the edges above ``frames``, and of any other edge only enough to know of it."""

    def __init__(self, tree: TfTree, frames: Iterable[str]) -> None:
        self.tree = tree
        self._wanted = {frame.removeprefix("/") for frame in frames if frame}
        self._parents: dict[str, set[str]] = {}
        self._backlog: deque[TfBatch] = deque(maxlen=_BACKLOG)
        self._received: Counter[str] = Counter()
        self.non_unit: Counter[str] = Counter()
        """How many quaternions of each edge were not of unit length."""

    def add(self, static_messages: Sequence[bytes], messages: Sequence[bytes]) -> None:
        """Take what has arrived on /tf_static and on /tf."""
        if static_messages:
            batch = TfBatch(static_messages, static=True)
            for link in batch.links:
                edge = self.tree.edges.get(link[1].removeprefix("/"))
                # As in a bag, a frame that is published both ways moves.
                if edge is None or edge.static:
                    self.tree.add(batch.transforms(link))
                self._learn(*link)
        if messages:
            batch = TfBatch(messages, static=False)
            new = [link for link in batch.links if self._learn(*link)]
            for link in batch.links:
                if link in new or link[1].removeprefix("/") in self._wanted:
                    self._add_moving(batch.transforms(link))
            self._backlog.append(batch)

    def add_reported(self, transforms: Transforms) -> None:
        """Take poses that came by another way than tf, and keep the edges above their frame."""
        self.want(transforms.parent.removeprefix("/"))
        self._add_moving(transforms)

    def want(self, frame: str) -> None:
        """Keep the edges above one more frame, from a few seconds ago on."""
        pending = [frame]
        while pending:
            frame = pending.pop()
            if frame not in self._wanted:
                self._wanted.add(frame)
                self._catch_up(frame)
                pending += self._parents.get(frame, ())

    def tally(self, frame: str) -> tuple[int, int]:
        """Return how many poses ``frame`` has had, and the non-unit quaternions above it."""
        moving = self.tree.moving(self.tree.lineage(frame))
        return sum(self._received[c] for c in moving[:1]), sum(self.non_unit[c] for c in moving)

    def restart_tally(self) -> None:
        """Count from zero."""
        self._received, self.non_unit = Counter(), Counter()

    def _add_moving(self, transforms: Transforms) -> None:
        child = transforms.child.removeprefix("/")
        add_live(self.tree, transforms)
        self._received[child] += len(transforms.stamps_ns)
        if child in self.tree.rejected_ns:
            self.non_unit[child] += int(transforms.misshapen().sum())

    def _learn(self, parent: str, child: str) -> bool:
        """Note a link and what it makes wanted, and return whether it is new."""
        parent, child = parent.removeprefix("/"), child.removeprefix("/")
        if parent in self._parents.get(child, ()):
            return False
        self._parents.setdefault(child, set()).add(parent)
        if child in self._wanted:
            self.want(parent)
        return True

    def _catch_up(self, child: str) -> None:
        if self.tree.moving([child]):
            self.tree.forget(child)
        for batch in self._backlog:
            for link in batch.links:
                if link[1].removeprefix("/") == child:
                    add_live(self.tree, batch.transforms(link))
