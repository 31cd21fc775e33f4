"""The tf tree whose lookups a tf2_ros Buffer answers."""

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.duration import Duration
from rclpy.time import Time
from tf2_ros import Buffer

from nino_pose_verify.geometry.arrays import NS_PER_S, Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.tf_edge import Edge
from nino_pose_verify.geometry.tf_tree import Chain, TfTree
from nino_pose_verify.geometry.timeline import bracket

_AUTHORITY = "nino_pose_verify"
#: The tree bounds the history, so the buffer is to drop nothing.
_CACHE_S = 2_000_000_000


class Tf2Tree(TfTree):
    """For each batch of lookups, hands tf2 the transforms on either side of each stamp.

    So the buffer holds no rejected, doubled or rewound transform, and quaternions are normalised.
    """

    def __init__(self) -> None:
        super().__init__()
        self._buffer = Buffer(Duration(seconds=_CACHE_S))
        self._static_in_buffer: dict[str, bool] = {}
        self._message = TransformStamped()

    def compose(self, target: str, source: str, chain: Chain, stamps_ns: Ints) -> Pose:
        """Return X_target,source at stamps that ``chain`` covers."""
        if not chain.children:
            return Pose()
        edges = {child: self.edges[child] for child in chain.children}
        # tf2 keeps one value of a static edge, so it is asked between two changes at a time.
        changes_ns = [ns for edge in edges.values() if edge.static for ns in edge.stamps_ns[1:]]
        spans = np.searchsorted(np.sort(changes_ns).astype(np.int64), stamps_ns, side="right")
        values = np.empty((len(stamps_ns), 7))
        for span in np.unique(spans):
            values[spans == span] = self._look_up(target, source, edges, stamps_ns[spans == span])
        return Pose.from_values(values)

    def _look_up(
        self, target: str, source: str, edges: dict[str, Edge], stamps_ns: Ints
    ) -> list[tuple[float, ...]]:
        self._empty_buffer({child: edge.static for child, edge in edges.items()})
        # tf2 takes stamp 0 for "the latest", so its time starts a second before ours.
        oldest = [edge.stamps_ns[0] for edge in edges.values() if not edge.static]
        zero_ns = int(min(oldest, default=stamps_ns.min())) - NS_PER_S
        for child, edge in edges.items():
            self._feed(child, edge, stamps_ns, zero_ns)
        values: list[tuple[float, ...]] = []
        for stamp_ns in (stamps_ns - zero_ns).tolist():
            found = self._buffer.lookup_transform_core(target, source, Time(nanoseconds=stamp_ns))
            p, q = found.transform.translation, found.transform.rotation
            values.append((p.x, p.y, p.z, q.x, q.y, q.z, q.w))
        return values

    def _empty_buffer(self, static: dict[str, bool]) -> None:
        """Clear the buffer, or replace it: in tf2 a frame stays static, or moving, for good."""
        if any(self._static_in_buffer.get(child, now) != now for child, now in static.items()):
            self._buffer, self._static_in_buffer = Buffer(Duration(seconds=_CACHE_S)), {}
        self._static_in_buffer.update(static)
        self._buffer.clear()

    def _feed(self, child: str, edge: Edge, stamps_ns: Ints, zero_ns: int) -> None:
        where = bracket(edge.stamps_ns, stamps_ns)
        if edge.static:
            insert, rows = self._buffer.set_transform_static, where.before[:1].tolist()
            zero_ns = int(edge.stamps_ns[rows[0]])
        else:
            insert = self._buffer.set_transform
            rows = sorted({*where.before.tolist(), *where.after.tolist()})
        message = self._message
        header, p, q = message.header, message.transform.translation, message.transform.rotation
        message.child_frame_id = child
        for stamp_ns, parent, values in zip(
            (edge.stamps_ns[rows] - zero_ns).tolist(),
            edge.parent_index[rows].tolist(),
            edge.poses[np.array(rows)].as_values().tolist(),
            strict=True,
        ):
            header.stamp.sec, header.stamp.nanosec = divmod(stamp_ns, NS_PER_S)
            header.frame_id = edge.parents[parent]
            p.x, p.y, p.z, q.x, q.y, q.z, q.w = values
            insert(message, _AUTHORITY)
