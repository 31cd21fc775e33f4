"""The topic of the picture with the corners drawn in."""

import array

from rclpy.node import Node
from sensor_msgs.msg import Image

from nino_pose_verify.camera.shots import Shot, drawn
from nino_pose_verify.data.pictures import CameraFrame
from nino_pose_verify.geometry.arrays import NS_PER_S


class PicturePublisher:
    """Publishes each picture once, and only if somebody listens."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(Image, "~/picture", 2)
        self._last: Shot | None = None

    def publish(self, frame: CameraFrame, shot: Shot) -> None:
        """Publish a picture at a size that suits a window."""
        if shot is self._last or not self._publisher.get_subscription_count():
            return
        self._last, pixels = shot, drawn(frame.grey(), shot.board, shot.reference)
        height, width, _ = pixels.shape
        message = Image(height=height, width=width, encoding="bgr8", step=3 * width)
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(frame.stamp_ns, NS_PER_S)
        message.data = array.array("B", pixels.tobytes())
        self._publisher.publish(message)
