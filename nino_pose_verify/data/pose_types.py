"""The types of ROS message that poses are read from, and what each one holds."""

from typing import NamedTuple

from nino_pose_verify.errors import listing

POSE_STAMPED = "geometry_msgs/msg/PoseStamped"
POINT_STAMPED = "geometry_msgs/msg/PointStamped"


class PoseShape(NamedTuple):
    """What follows the header of a message with one pose."""

    has_child_frame: bool
    pose_values: int
    other_values: int
    """The float64 values after the pose: covariances and velocities."""


class BodiesShape(NamedTuple):
    """What follows the header of a message with named bodies."""

    has_markers: bool = False
    """A frame number comes first, and each body lists its markers."""
    has_latencies: bool = False
    is_list: bool = True


POSE_SHAPES = {
    POSE_STAMPED: PoseShape(False, 7, 0),
    "geometry_msgs/msg/PoseWithCovarianceStamped": PoseShape(False, 7, 36),
    "geometry_msgs/msg/TransformStamped": PoseShape(True, 7, 0),
    "nav_msgs/msg/Odometry": PoseShape(True, 7, 36 + 6 + 36),
    POINT_STAMPED: PoseShape(False, 3, 0),
}
BODIES_SHAPES = {
    "mocap4r2_msgs/msg/RigidBodies": BodiesShape(has_markers=True),
    # The same package until 2024. Until 2023 each body had a stamped message of its own.
    "mocap_msgs/msg/RigidBodies": BodiesShape(has_markers=True),
    "mocap_msgs/msg/RigidBody": BodiesShape(has_markers=True, is_list=False),
    "motion_capture_tracking_interfaces/msg/NamedPoseArray": BodiesShape(),
    "motion_capture_tracking_interfaces/msg/NamedPoseArrayV2": BodiesShape(has_latencies=True),
}
POSE_TYPES = (*POSE_SHAPES, *BODIES_SHAPES)
TYPES_READ = f"Poses are read from these types: {listing(POSE_TYPES)}."
IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
PICTURE_TYPES = (IMAGE, COMPRESSED_IMAGE)
