"""Mocap that a driver publishes as tf frames."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import NEVER_NS, to_ns
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.pipeline.mocap.faults import present
from nino_pose_verify.pipeline.rewinds import Rewinds
from nino_pose_verify.pipeline.slow_edges import clock_edge, slow_ends_ns
from nino_pose_verify.pipeline.static_changes import Clock
from nino_pose_verify.pipeline.tf_edges import Link, TfEdges
from nino_pose_verify.pipeline.watermark import Watermark
from nino_pose_verify.settings import Settings


class MocapOnTf:
    """Reads ``mocap_frame`` and ``mocap_base_body``, at the stamps that their driver gave them."""

    def __init__(
        self, settings: Settings, watermark: Watermark, tree: TfTree | None = None
    ) -> None:
        if settings.mocap_base_topic:
            raise InputError(
                "with mocap_frame, name the base's tf frame in mocap_base_body, not a topic."
            )
        names = filter(None, (settings.mocap_frame, settings.mocap_base_body))
        self.frames = [name.removeprefix("/") for name in names]
        self.tree = tree or TfTree()
        self._origin = settings.mocap_origin_frame or settings.compared_frame
        self._max_gap_ns, self._watermark = to_ns(settings.max_tf_gap_s), watermark
        self._edges = TfEdges(self.tree, [*self.frames, self._origin], live=watermark.live)
        self.statics = self._edges.statics
        self._rewinds: Rewinds[Link] = Rewinds()
        self._read_until_ns = dict.fromkeys(self.frames, -NEVER_NS)

    def add(self, transforms: Sequence[Transforms], *, final: bool = False) -> list[PoseStream]:
        """Return each body's new frames, with NaN for those that tf dropped or that are zeros."""
        watermark = self._watermark.until() if final else self._watermark
        with suppress(InputError):  # Too many frames: the bodies' may well be among the rest.
            self._edges.learn(transforms)
        found: dict[str, list[PoseStream]] = {frame: [] for frame in self.frames}

        def decide(watermark: Watermark, frames: Sequence[str] = self.frames) -> None:
            for frame in frames:
                found[frame] += self._read(frame, watermark)

        def read(watermark: Watermark, frames: Sequence[str]) -> None:
            self.statics.let_in(watermark, self._clock, decide)
            decide(watermark, frames)

        apart = not (watermark.live or all(self.tree.chain(self._origin, f) for f in self.frames))
        selected = self._edges.select(transforms, awaits_link=apart)
        for number, parts in enumerate(self._rewinds.split(selected, watermark)):
            # The marker body comes last, since the static transforms go by its time.
            for frame in self.frames[::-1] if number else ():
                own = any(child == self._own_edge(frame) for _, child in parts)
                end_ns = NEVER_NS if own else max(self._edges.end_ns(parts), default=-NEVER_NS)
                read(watermark.until(end_ns), [frame])
                if own:
                    self._read_until_ns[frame] = -NEVER_NS
                if own and frame == self.frames[0]:
                    self.statics.restart()
            for part in parts.values():
                self._edges.insert(part, rewound=number > 0)
        read(watermark, self.frames)
        for edge in () if watermark.live else self.tree.edges.values():
            edge.log.forget_before(min(self._read_until_ns.values()))
        return [PoseStream.concatenate(parts) for parts in found.values() if parts]

    @property
    def awaited_ns(self) -> int:
        """The stamp after which frames wait for a slow edge, or `NEVER_NS`."""
        return min((end for f in self.frames for end in self._slow_ends_ns(f)), default=NEVER_NS)

    @property
    def children(self) -> set[str]:
        """The frames whose edges lie, or have lain, between the origin and a body."""
        return {name for frame in self.frames for name in self._edges.between(self._origin, frame)}

    def missing_link(self, frame: str) -> str:
        """Say why a body has no frames, or return nothing if its chain moves."""
        if self.tree.chain(self._origin, frame) is None:
            return self.tree.missing_link(self._origin, frame, 0)
        return (
            "" if self._own_edge(frame) else f"nothing moves between {self._origin!r} and {frame!r}"
        )

    def refuse_robot_link(self, gripper: str) -> None:
        """Raise if the marker body hangs on the robot's own tree."""
        if (edge := self._own_edge(self.frames[0])) and edge in self.tree.lineage(gripper):
            raise InputError(
                f"mocap_frame {self.frames[0]!r} moves with {edge!r}, which also carries "
                f"{gripper!r}, so the robot would be compared with itself. "
                "Name the frame that the mocap driver publishes."
            )

    def _clock(self) -> Clock:
        chain = self.tree.chain(self._origin, self.frames[0])
        return Clock.of_edge(self.tree, self._own_edge(self.frames[0]), chain)

    def _own_edge(self, frame: str) -> str:
        """Return the moving edge nearest a body, past any repeated constant, or nothing."""
        chain = self.tree.chain(self._origin, frame)
        return clock_edge(self.tree, chain.children, self._max_gap_ns) if chain else ""

    def _slow_ends_ns(self, frame: str) -> Iterator[int]:
        chain = self.tree.chain(self._origin, frame)
        others = set(chain.children if chain else ()) - {self._own_edge(frame)}
        return slow_ends_ns(self.tree, others, self._max_gap_ns)

    def _read(self, frame: str, watermark: Watermark) -> list[PoseStream]:
        chain, child = self.tree.chain(self._origin, frame), self._own_edge(frame)
        if not (chain and child):
            return []
        edge = self.tree.edges[child]
        stamps_ns = np.union1d(edge.stamps_ns, self.tree.rejected_ns.get(child, edge.stamps_ns[:0]))
        if watermark.final:
            self.tree.hold_constants_until(edge.newest_ns, self._max_gap_ns)
        complete_ns = self.tree.complete_until_ns(chain)
        ready_ns = watermark.ready_ns(int(stamps_ns[-1]), complete_ns, self._slow_ends_ns(frame))
        stamps_ns = stamps_ns[(stamps_ns > self._read_until_ns[frame]) & (stamps_ns <= ready_ns)]
        if not len(stamps_ns):
            return []
        self._read_until_ns[frame] = int(stamps_ns[-1])
        X, known = self.tree.lookup(self._origin, frame, stamps_ns, self._max_gap_ns)
        known &= np.isin(stamps_ns, edge.stamps_ns[present(edge.poses.position_m, None)])
        values = np.where(known[:, None], X.as_values(), np.nan)
        return [PoseStream(stamps_ns, values[:, :3], values[:, 3:], body=frame)]
