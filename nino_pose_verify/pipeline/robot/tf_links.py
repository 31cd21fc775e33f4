"""The single edges of tf behind the reported poses, from which a fit can tell the joints."""

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.samples import first_in_periods
from nino_pose_verify.geometry.arrays import Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.row_log import RowLog
from nino_pose_verify.geometry.rows import Rows
from nino_pose_verify.geometry.tf_tree import Chain, TfTree
from nino_pose_verify.settings import Settings

#: The joints only say how an error of each would move the gripper, which changes slowly.
_RATE_HZ = 10.0


@dataclass(frozen=True)
class Links(Rows):
    """Transforms whose product, in order, is X_WG."""

    stamps_ns: Ints
    poses: Pose
    """(n, links)"""
    names: tuple[str, ...]
    """The child frame of each link's moving edge. Static edges are joined to the one before."""


class TfLinks:
    """Keeps the links of each pass over time, for the path through tf that it ends with."""

    def __init__(self, tree: TfTree) -> None:
        self._tree = tree
        self._passes: dict[int, RowLog[Links]] = {}

    @property
    def logs(self) -> list[RowLog[Links]]:
        """The history of each pass."""
        return list(self._passes.values())

    def of_pass(self, number: int) -> Links | None:
        """Return the links of a pass, if tf has any that move."""
        return self._passes[number].rows if number in self._passes else None

    def add(self, stamps_ns: Ints, settings: Settings, number: int) -> None:
        """Look the links up at some of these rising stamps, of the pass with this number."""
        path = self._tree.chain(settings.compared_frame, settings.gripper_frame)
        if path is None or not (names := tuple(self._tree.moving(path.children[::-1]))):
            return
        log = self._passes.get(number)
        log = log if log and log.rows.names == names else None
        before_ns = log.rows.stamps_ns if log else stamps_ns[:0]
        stamps_ns = stamps_ns[first_in_periods(stamps_ns, _RATE_HZ, before_ns)]
        for name in names:
            known = self._tree.edges[name].covers(stamps_ns, to_ns(settings.max_tf_gap_s))
            stamps_ns = stamps_ns[known]
        for edge in map(self._tree.edges.__getitem__, path.children):
            if edge.static and len(edge.parents) > 1:  # Earlier stamps took another path.
                stamps_ns = stamps_ns[edge.parent_index_at(stamps_ns) == edge.parent_index[-1]]
        if len(stamps_ns):
            links = Links(stamps_ns, self._links(path, stamps_ns), names)
            self._passes[number] = log = log or RowLog(links[:0])
            log.append(links)

    def _links(self, path: Chain, stamps_ns: Ints) -> Pose:
        links: list[Pose] = []
        start = Pose()
        for child in path.children[::-1]:
            edge = self._tree.edges[child]
            X = edge.at(stamps_ns).inverse() if child in path.from_target else edge.at(stamps_ns)
            if not edge.static:
                links.append(X)
            elif links:
                links[-1] = links[-1] @ X
            else:
                start = start @ X
        links[0] = start @ links[0]
        return Pose.from_values(np.stack([link.as_values() for link in links], axis=1))
