"""Gather a bag's tf, keeping the history only of the edges that some frames hang on."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.messages.tf import Link, TfBatch
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.geometry.tf_tree import MAX_FRAMES


class _History:
    """One link's transforms. Buffers that grow in place spare a second copy of a long bag."""

    def __init__(self) -> None:
        self.stamps_ns, self.position, self.quaternion = bytearray(), bytearray(), bytearray()

    def add(self, transforms: Transforms) -> None:
        self.stamps_ns += transforms.stamps_ns.tobytes()
        self.position += np.ascontiguousarray(transforms.position).data
        self.quaternion += np.ascontiguousarray(transforms.quaternion).data

    def transforms(self, link: Link, static: bool) -> Transforms:
        position = np.frombuffer(self.position).reshape(-1, 3)
        quaternion = np.frombuffer(self.quaternion).reshape(-1, 4)
        stamps_ns = np.frombuffer(self.stamps_ns, np.int64)
        return Transforms(*link, stamps_ns, position, quaternion, static)


class TfCollector:
    """Keeps all of the edges above ``frames`` (None: every edge), and one transform of the rest.

    Static edges come before the moving ones that show which are needed, so they are thinned last.
    """

    def __init__(self, frames: Collection[str] | None) -> None:
        self.wanted = None if frames is None else {frame.removeprefix("/") for frame in frames}
        self._parents: dict[str, set[str]] = {}
        self._thinned: set[str] = set()
        self._histories: dict[tuple[Link, bool], _History] = {}

    @property
    def missed(self) -> bool:
        """Whether an edge turned out to be needed only after some of it had been dropped."""
        return self.wanted is not None and not self.wanted.isdisjoint(self._thinned)

    def add(self, static: bool, messages: Sequence[bytes], ros1: bool) -> None:
        """Decode a batch. If a message cannot be decoded, none of the batch is kept."""
        batch = TfBatch(messages, static, ros1)
        links = batch.links
        self._learn([link for link in links if (link, static) not in self._histories])
        for link in links:
            key = (link, static)
            is_new = key not in self._histories
            history = self._histories.setdefault(key, _History())
            if static:
                # Of a frame's static parents the last one holds, so the order must show it.
                self._histories[key] = self._histories.pop(key)
            if static or self._is_wanted(link):
                history.add(batch.transforms(link))
            else:
                self._thinned.add(link[1].removeprefix("/"))
                if is_new:
                    history.add(batch.transforms(link)[:1])
        if len(self._histories) > MAX_FRAMES:
            raise InputError(
                f"tf holds more than {MAX_FRAMES} frames. "
                "Record again without the node that makes up new frame names."
            )

    def transforms(self) -> list[Transforms]:
        """Return the edges, static ones first, so that a frame published both ways moves."""
        edges = [
            history.transforms(link, static)[: None if self._is_wanted(link) else 1]
            for (link, static), history in self._histories.items()
        ]
        return sorted(edges, key=lambda edge: not edge.static)

    def _is_wanted(self, link: Link) -> bool:
        return self.wanted is None or link[1].removeprefix("/") in self.wanted

    def _learn(self, links: list[Link]) -> None:
        """Add the ancestors that new links reveal to the wanted frames."""
        if self.wanted is None or not links:
            return
        for parent, child in links:
            self._parents.setdefault(child.removeprefix("/"), set()).add(parent.removeprefix("/"))
        pending = list(self.wanted)
        while pending:
            ancestors = self._parents.get(pending.pop(), set()) - self.wanted
            self.wanted |= ancestors
            pending += ancestors
