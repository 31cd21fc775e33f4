"""The health of each edge of the tf tree."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.doctor.lines import Level, Line, Timing
from nino_pose_verify.errors import listing
from nino_pose_verify.geometry.arrays import NS_PER_S, Ints, to_ns
from nino_pose_verify.geometry.row_log import RowLog
from nino_pose_verify.geometry.rows import Rows
from nino_pose_verify.geometry.tf_edge import LONGEST_REPEAT_NS, Transforms, slow_step_ns
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.pipeline.rewinds import Rewinds
from nino_pose_verify.pipeline.watermark import Watermark
from nino_pose_verify.settings import Settings

#: An edge is stale if it ends this long before the newest edge does, and ten periods before.
_STALE_S = 2.0
_MOST_NAMED = 4
#: This many transforms of a chunk show how an edge moves.
_THINNED_TO = 100


@dataclass(frozen=True)
class EdgeSummary:
    """Everything that was published for one child frame."""

    child: str
    parents: tuple[str, ...]
    timing: Timing | None
    """None for a static edge."""
    also_static: bool
    rejected: int
    misshapen: int
    """Of the rejected transforms, those that hold neither NaN nor a zero quaternion."""
    is_repeated_constant: bool = False


@dataclass(frozen=True)
class _Stamps(Rows):
    stamps_ns: Ints


class TfWatch:
    """Keeps the stamps of every edge, and a thinned tree."""

    def __init__(self) -> None:
        self.tree = TfTree()
        self._edges: dict[str, EdgeSummary] = {}
        self._stamps: dict[tuple[str, str], RowLog[_Stamps]] = {}

    def add(self, transforms: Sequence[Transforms]) -> None:
        """Add those of one chunk."""
        for each in transforms:
            parent, child = each.link
            old = self._edges.get(child, EdgeSummary(child, (), None, False, 0, 0))
            rejected = int(np.sum(~each.acceptable()))
            self._edges[child] = replace(
                old,
                parents=tuple(dict.fromkeys((*old.parents, parent))),
                also_static=old.also_static or each.static,
                rejected=old.rejected + rejected,
                misshapen=old.misshapen + (int(each.misshapen().sum()) if rejected else 0),
            )
            self.tree.add(each if each.static else each[:: 1 + len(each.stamps_ns) // _THINNED_TO])
            if not each.static:
                log = self._stamps.setdefault((parent, child), RowLog(_Stamps(each.stamps_ns[:0])))
                log.append(_Stamps(each.stamps_ns))

    def summarise(self, settings: Settings) -> tuple[list[EdgeSummary], int]:
        """Return each frame's summary over its longest pass, and how many passes there are."""
        stamps: dict[str, list[Ints]] = {child: [] for child in self._edges}
        most_passes, watermark = 1, Watermark.of(settings, live=False)
        while self._stamps:
            link, log = self._stamps.popitem()
            rounds = Rewinds[tuple[str, str]]().split({link: log.rows}, watermark.until())
            passes = [each[link].stamps_ns for each in rounds if each]
            stamps[link[1]] += sorted(passes, key=len)[-1:]
            most_passes = max(most_passes, len(passes))
        edges = []
        for child, edge in sorted(self._edges.items()):
            timing = Timing.of(np.concatenate(stamps[child])) if stamps[child] else None
            edge = replace(edge, timing=timing, also_static=edge.also_static and bool(timing))
            if timing and child in self.tree.edges and not self.tree.edges[child].has_changed:
                slow = timing.rate_hz * slow_step_ns(to_ns(settings.max_tf_gap_s)) < NS_PER_S
                edge = replace(edge, is_repeated_constant=slow)
            edges.append(edge)
        return edges, most_passes


def edge_lines(
    edges: Sequence[EdgeSummary], needed: Collection[str], settings: Settings
) -> list[Line]:
    """Report each kind of fault once. It is a failure only on an edge that is ``needed``."""
    newest_ns = max((edge.timing.last_ns for edge in edges if edge.timing), default=0)
    found: dict[tuple[Level, str], list[str]] = {}
    for edge in edges:
        for fault in _faults(edge, edge.child in needed, newest_ns, settings):
            level = fault.level if edge.child in needed else "warning"
            found.setdefault((level, fault.remedy), []).append(fault.message)
    lines = [
        Line(level, "; ".join(whats[:_MOST_NAMED]) + _more(len(whats) - _MOST_NAMED), remedy)
        for (level, remedy), whats in found.items()
    ]
    return lines or [Line("ok", "No edge is stale or has two parents or bad quaternions.")]


def _faults(edge: EdgeSummary, needed: bool, newest_ns: int, settings: Settings) -> Iterator[Line]:
    name, timing = repr(edge.child), edge.timing
    if len(edge.parents) > 1:
        remedy = "tf switches between them silently. Stop one broadcaster, or rename its frame."
        what = f"{name} has two parents or more: {listing(edge.parents)}"
        yield Line("failure" if timing else "warning", what, remedy)  # A tool may change hands.
    if edge.also_static:
        yield Line("failure", f"{name} is on both /tf and /tf_static", "Stop one broadcaster.")
    # NaN and zeros are how a mocap driver says that a marker is lost, which is counted apart.
    marker = timing and edge.child in (settings.mocap_frame, settings.mocap_base_body)
    if rejected := edge.misshapen if marker else edge.rejected:
        often = timing is None or rejected == timing.count or edge.misshapen > timing.count / 100
        what = f"{name} has bad quaternions or NaN in {rejected} of its transforms"
        remedy = "tf drops those silently. Make the broadcaster send quaternions of unit length."
        yield Line("failure" if often else "warning", what, remedy)
    if timing is None:
        return
    behind_s = (newest_ns - timing.last_ns) / NS_PER_S
    if timing.stuck:
        remedy = "Make the broadcaster stamp each with the present time, or publish it as static."
        yield Line("failure", f"{name} is stale: {timing.count} transforms share one stamp", remedy)
    elif behind_s > _STALE_S and (timing.distinct == 1 or behind_s * timing.rate_hz > 10):
        remedy = "Restart its broadcaster; if it runs, put it on the same clock as the others."
        yield Line("failure", f"{name} is stale: it ends {behind_s:.1f} s before the rest", remedy)
    bridged = edge.is_repeated_constant and to_ns(timing.longest_gap_s) <= LONGEST_REPEAT_NS
    if needed and timing.longest_gap_s > settings.max_tf_gap_s and not bridged:
        always = timing.rate_hz * settings.max_tf_gap_s < 1
        what = f"{name} comes at {timing.rate_hz:.3g} Hz, with gaps of {timing.longest_gap_s:.2f} s"
        remedy = (
            f"Nothing is interpolated across more than max_tf_gap_s ({settings.max_tf_gap_s:g} s). "
            "Publish it faster, or raise that."
        )
        yield Line("failure" if always else "warning", what, remedy)


def _more(count: int) -> str:
    return f"; and {count} more." if count > 0 else "."
