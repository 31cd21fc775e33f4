"""The verifier's topics for plots and for RViz."""

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Float64
from visualization_msgs.msg import MarkerArray

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.nodes.topics.publishers import PosePublisher
from nino_pose_verify.nodes.topics.subscriptions import RELIABLE
from nino_pose_verify.nodes.verifier.markers import Markers
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import DEG, MM


class ErrorTopics:
    """Publishes only on the topics that somebody listens to."""

    def __init__(self, node: Node) -> None:
        self._position = node.create_publisher(Float64, "~/position_error_mm", RELIABLE)
        self._orientation = node.create_publisher(Float64, "~/orientation_error_deg", RELIABLE)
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
        if self._measured.wanted:
            seen = rows[rows.compared]
            frames = np.full(len(seen), settings.compared_frame, object)
            self._measured.publish(seen.stamps_ns, seen.measured, frames)
        if self._picture.get_subscription_count():
            in_frame = rows[rows.outcome != Outcome.WRONG_FRAME]
            if in_frame:
                self._picture.publish(self.markers.draw(in_frame, settings))
