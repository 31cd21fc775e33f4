"""The verifier's topics for plots and for RViz."""

import numpy as np
from geometry_msgs.msg import Vector3Stamped
from rclpy.node import Node
from std_msgs.msg import Float64
from visualization_msgs.msg import MarkerArray

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.nodes.topics.publishers import PosePublisher
from nino_pose_verify.nodes.topics.subscriptions import RELIABLE
from nino_pose_verify.nodes.verifier.markers import Markers
from nino_pose_verify.nodes.verifier.mocap_frames import MocapFrames
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import DEG, MM


class ErrorTopics:
    """Publishes only on the topics that somebody listens to."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._position = node.create_publisher(Float64, "~/position_error_mm", RELIABLE)
        self._orientation = node.create_publisher(Float64, "~/orientation_error_deg", RELIABLE)
        self._vectors = [
            PosePublisher(node, f"~/{name}_error", Vector3Stamped)
            for name in ("position", "orientation")
        ]
        self._frames = MocapFrames(node, settings) if settings.publish_mocap_tf else None
        self._measured = PosePublisher(node, "~/measured_pose")
        self._picture = node.create_publisher(MarkerArray, "~/markers", 10)
        self.markers = Markers()

    def publish(self, rows: Comparison, settings: Settings) -> None:
        """Publish the compared rows, and draw all that are in the compared frame."""
        for publisher, errors in (
            (self._position, rows.position_error_m * MM.scale),
            (self._orientation, rows.orientation_error_rad * DEG.scale),
        ):
            if publisher.get_subscription_count():
                for error in errors[~np.isnan(errors)].tolist():
                    publisher.publish(Float64(data=error))
        if self._measured.wanted or any(each.wanted for each in self._vectors):
            seen = rows[rows.compared]
            frames = np.full(len(seen), settings.compared_frame, object)
            if self._measured.wanted:
                self._measured.publish(seen.stamps_ns, seen.measured, frames)
            errors = seen.measured.minus(seen.reported)[: 1 if rows.run_info.position_only else 2]
            for publisher, vectors in zip(self._vectors, errors, strict=False):
                if publisher.wanted:
                    publisher.publish(seen.stamps_ns, vectors, frames)
        if self._frames:
            self._frames.publish(rows, settings)
        if self._picture.get_subscription_count():
            in_frame = rows[rows.outcome != Outcome.WRONG_FRAME]
            if in_frame:
                self._picture.publish(self.markers.draw(in_frame, settings))
