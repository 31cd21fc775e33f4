"""A driver that goes on publishing its own tf beside that of the corrected robot."""

from collections.abc import Container, Sequence

import numpy as np

from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.tf_edge import Transforms, are_same


class OwnTf:
    """Both take their stamps from the joint states, so one stamp comes with two values.

    The tree keeps the first of those, and other nodes may keep the second.
    """

    def __init__(self) -> None:
        self._earlier: dict[tuple[str, str], Transforms] = {}

    def frame(self, transforms: Sequence[Transforms], links: Container[str]) -> str:
        """Take a tick's transforms, and return any of the links that has come twice."""
        found = ""
        for new in transforms:
            if new.static or not all(name in links for name in new.link):
                continue
            both = joined(self._earlier.get(new.link, new[:0]), [new])
            self._earlier[new.link] = new
            rows = np.argsort(both.stamps_ns, kind="stable")
            rows = rows[both.acceptable()[rows]]
            twice = np.flatnonzero(np.diff(both.stamps_ns[rows]) == 0)
            X = Pose(both.position[rows], both.quaternion[rows])
            if len(twice) and not are_same(X[twice], X[twice + 1]).all():
                found = found or new.link[1]
        return found
