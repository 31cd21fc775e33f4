"""The calibrated mocap frames on tf, under names that no driver uses."""

import numpy as np
from rclpy.node import Node

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.recording import OWN_FRAMES
from nino_pose_verify.data.samples import first_in_periods
from nino_pose_verify.formats.messages.decode import TF_MESSAGE
from nino_pose_verify.formats.messages.encode import encode_static, encode_transforms
from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.nodes.topics.listener import live_robot_topics
from nino_pose_verify.nodes.topics.subscriptions import LATCHED, RELIABLE, message_class
from nino_pose_verify.settings import Settings

#: RViz draws 30 frames a second, and every listener to tf pays for each message.
_RATE_HZ = 30.0


class MocapFrames:
    """reference frame -> mocap_origin -> marker_body -> gripper, as mocap measures them."""

    def __init__(self, node: Node, settings: Settings) -> None:
        static, moving, _ = live_robot_topics(node, settings)
        self._static = node.create_publisher(message_class(TF_MESSAGE), static, LATCHED)
        self._moving = node.create_publisher(message_class(TF_MESSAGE), moving, RELIABLE)
        prefix = f"{node.get_namespace()}/{OWN_FRAMES}".lstrip("/")
        names = ("mocap_origin", "marker_body", "gripper")
        self._origin, self._body, self._gripper = (prefix + name for name in names)
        self._latched: Frames | None = None
        self._last_ns: Ints = np.empty(0, np.int64)

    def publish(self, rows: Comparison, settings: Settings) -> None:
        """Publish the rows that are compared, and the calibration if it has changed."""
        if not (rows := rows[rows.compared]):
            return
        frames = Frames.of(settings, rows.run_info.position_only)
        if frames != self._latched:
            self._latched, now_ns = frames, rows.stamps_ns[:1]
            edges = [
                _edge(settings.compared_frame, self._origin, now_ns, frames.X_WM),
                _edge(self._body, self._gripper, now_ns, frames.X_BG),
            ]
            self._static.publish(next(encode_static(edges).messages))
        shown = rows[first_in_periods(rows.stamps_ns, _RATE_HZ, self._last_ns)]
        self._last_ns = rows.stamps_ns[-1:]
        body = _edge(self._origin, self._body, shown.stamps_ns, frames.marker(shown.measured))
        for message in encode_transforms([body]).messages if shown else ():
            self._moving.publish(message)


def _edge(parent: str, child: str, stamps_ns: Ints, X: Pose) -> Transforms:
    values = X.as_values().reshape(-1, 7)
    return Transforms(parent, child, stamps_ns, values[:, :3], values[:, 3:])
