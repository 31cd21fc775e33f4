"""Mocap that a driver publishes as a tf frame."""

from __future__ import annotations

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import to_ns
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.pipeline.mocap.faults import present
from nino_pose_verify.pipeline.rewinds import REWIND_NS
from nino_pose_verify.pipeline.robot.sampler import look_ahead_ns
from nino_pose_verify.settings import Settings


class TfMocap:
    """Reads one body's frames out of a tf tree, at the stamps that its driver gave them."""

    def __init__(self, frame: str, settings: Settings, tree: TfTree) -> None:
        self.frame = frame.removeprefix("/")
        self.origin = settings.mocap_origin_frame or settings.compared_frame
        self._settings, self._tree = settings, tree
        self._read_until_ns: int | None = None

    def missing_link(self) -> str:
        """Say why there are no frames, or return nothing if the body's chain moves."""
        chain = self._tree.chain(self.origin, self.frame)
        if chain is None:
            return self._tree.missing_link(self.origin, self.frame, 0)
        if not self._tree.moving(chain.children):
            return f"nothing moves between {self.origin!r} and {self.frame!r}"
        return ""

    def advance(self, *, final: bool = False) -> PoseStream | None:
        """Return the new frames, with NaN for those that tf dropped or that are zeros."""
        chain = self._tree.chain(self.origin, self.frame)
        moving = self._tree.moving(chain.children) if chain else []
        if not (chain and moving):
            return None
        self._refuse_robot_link(moving[0])
        edge = self._tree.edges[moving[0]]
        if self._read_until_ns is not None and edge.newest_ns < self._read_until_ns - REWIND_NS:
            self._read_until_ns = None
        rejected_ns = self._tree.rejected_ns.get(moving[0], edge.stamps_ns[:0])
        stamps_ns = np.union1d(edge.stamps_ns, rejected_ns)
        if self._read_until_ns is not None:
            stamps_ns = stamps_ns[stamps_ns > self._read_until_ns]
        if not final:
            complete_ns = int(self._tree.complete_until_ns(chain))
            given_up_ns = int(stamps_ns.max(initial=0)) - look_ahead_ns(self._settings)
            stamps_ns = stamps_ns[stamps_ns <= max(complete_ns, given_up_ns)]
        if not len(stamps_ns):
            return None
        self._read_until_ns = int(stamps_ns[-1])
        X, known = self._tree.lookup(
            self.origin, self.frame, stamps_ns, to_ns(self._settings.max_tf_gap_s)
        )
        known &= np.isin(stamps_ns, edge.stamps_ns[present(edge.poses.position_m, None)])
        values = np.where(known[:, None], X.as_values(), np.nan)
        return PoseStream(stamps_ns, values[:, :3], values[:, 3:], body=self.frame)

    def _refuse_robot_link(self, moving_edge: str) -> None:
        gripper = self._settings.gripper_frame
        if self.frame == self._settings.mocap_frame and moving_edge in self._tree.lineage(gripper):
            raise InputError(
                f"mocap_frame {self.frame!r} moves with {moving_edge!r}, which also carries "
                f"{gripper!r}, so the robot would be compared with itself. "
                "Name the frame that the mocap driver publishes."
            )
