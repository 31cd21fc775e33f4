"""The simulated mocap system: noise, mounting, and the mistakes that a driver can make."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from nino_pose_verify.data.recording import EulerAngles, PoseStream
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, Ints, norm
from nino_pose_verify.geometry.axes import AxisMap
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.sim.faults import Fault
from nino_pose_verify.sim.lab import MarkerBody
from nino_pose_verify.sim.robot import Robot
from nino_pose_verify.sim.settings import SimSettings

MOCAP_FRAME = "mocap"
GRIPPER_TOPIC, BASE_TOPIC = "/mocap/gripper/pose", "/mocap/base/pose"
SECOND_TOPIC = "/mocap/second_gripper/pose"
#: The tf frame that stands for each topic when mocap is on tf.
BODY_FRAMES = {
    GRIPPER_TOPIC: "gripper_markers",
    BASE_TOPIC: "base_markers",
    SECOND_TOPIC: "second_markers",
}

#: With a base body, nothing depends on where the cameras' origin L is.
_X_LW = Pose.from_euler((1.2, -0.7, 0), (0, 0, 0.6), "sxyz")


def measure(
    robot: Robot,
    settings: SimSettings,
    stamps_ns: Ints,
    times_s: Floats,
    rng: np.random.Generator,
    markers: Mapping[str, MarkerBody] | None = None,
    lab_delay_s: float = 0.0,
) -> list[PoseStream]:
    """Return the gripper's stream, then the base's and the second gripper's if there are any.

    ``times_s`` are the stamps counted from the run's start, without their jitter. ``markers``
    holds each topic's body in a realistic lab. Nothing is occluded yet.
    """
    faults = settings.faults
    size = {kind: fault.size for kind, fault in faults.items()}
    late_s = settings.true_mocap_delay_s + lab_delay_s + size.get("clock_offset", 0)
    true_s = (times_s - late_s) / (1 + size.get("clock_drift", 0))
    X_WM = _slip(size.get("world_offset", 0)) @ Pose.from_values(settings.true_mocap_in_reference)
    X_BG = Pose.from_values(settings.true_gripper_in_body) @ _slip(size.get("tool_offset", 0))
    X_LW, bodies = _X_LW if settings.has_base_body else X_WM.inverse(), {}

    def see(topic: str, X_WB: Pose) -> None:
        bodies[topic] = X_LW @ (markers[topic].measured(X_WB, times_s, rng) if markers else X_WB)

    X_WR, X_WG = robot.truth(true_s)
    see(GRIPPER_TOPIC, X_WG @ X_BG.inverse())
    if settings.has_base_body:
        see(BASE_TOPIC, X_WR @ X_WM)
    if settings.second_gripper_link:
        see(SECOND_TOPIC, robot.truth(true_s, 1)[1] @ X_BG.inverse())
    frames = np.full(len(stamps_ns), MOCAP_FRAME, dtype=object)
    streams = []
    for topic, X in bodies.items():
        X = _misplaced(_noisy(X, settings, rng), faults)
        stream = PoseStream(stamps_ns, X.position_m, X.quaternion_xyzw, topic, frames=frames)
        if settings.needs_table:
            stream = _through_euler_angles(stream, X, faults)
        if (fault := faults.get("quaternion_order")) and stream.quaternion is not None:
            order = ["xyzw".index(letter) for letter in fault.variant]
            stream = replace(stream, quaternion=stream.quaternion[:, order])
        streams.append(stream)
    if settings.mocap_output == "position":
        return [s if s.topic == BASE_TOPIC else replace(s, quaternion=None) for s in streams]
    return streams


def write_table(path: Path, stream: PoseStream, zero_ns: int) -> None:
    """Write a stream as a plain table, whose time is 0 at ``zero_ns``."""
    columns = {"time_s": (stream.stamps_ns - zero_ns) / NS_PER_S, "x_m,y_m,z_m": stream.position}
    if stream.euler:
        columns["roll_rad,pitch_rad,yaw_rad"] = stream.euler.angles
    elif stream.quaternion is not None:
        columns["qx,qy,qz,qw"] = stream.quaternion
    table = np.column_stack(list(columns.values()))
    np.savetxt(path, table, "%.9f", ",", header=",".join(columns), comments="")


def _slip(size_m: float) -> Pose:
    """Return a shift of ``size_m``, with a turn of one radian for each metre."""
    return Pose.from_rotation_vector(size_m * np.array([2, -2, 1]) / 3, (0, 0, size_m))


def _noisy(X: Pose, settings: SimSettings, rng: np.random.Generator) -> Pose:
    shift, turn = rng.normal(size=(2, len(X), 3))
    gross = rng.random((len(X), 1)) < settings.outlier_share
    jump_m = rng.uniform(0.05, 0.5, (len(X), 1)) / norm(shift)[:, None]
    ideal = settings.lab == "ideal"  # A realistic lab's noise is in its markers.
    shift *= np.where(gross, jump_m, ideal * settings.position_noise_m)
    turn *= np.where(gross, 1.0, ideal * np.radians(settings.orientation_noise_deg))
    return Pose(shift) @ X @ Pose.from_rotation_vector((0, 0, 0), turn)


def _misplaced(X: Pose, faults: dict[str, Fault]) -> Pose:
    if fault := faults.get("inverted_transform"):
        inverse = X.inverse()
        X = inverse if fault.variant == "pose" else Pose(X.position_m, inverse.quaternion_xyzw)
    if fault := faults.get("axis_map"):
        X = AxisMap.parse(fault.variant).inverse().apply(X)
    if fault := faults.get("handedness"):
        axis = fault.variant[-1]
        mirrored = AxisMap.parse("x,y,z".replace(axis, f"-{axis}")).apply(X)
        X = mirrored if fault.variant == axis else Pose(mirrored.position_m, X.quaternion_xyzw)
    if fault := faults.get("units"):
        X = Pose(fault.size * X.position_m, X.quaternion_xyzw)
    return X


def _through_euler_angles(stream: PoseStream, X: Pose, faults: dict[str, Fault]) -> PoseStream:
    """Return the stream as read from a table whose angles are taken for ROS's, in radians."""
    order = faults["euler_order"].variant if "euler_order" in faults else "sxyz"
    angles = X.as_euler_rad(order)[:, [order[1:].index(axis) for axis in "xyz"]]
    if "angle_units" in faults and faults["angle_units"].variant == "table":
        angles = np.degrees(angles)
    misread = Pose.from_euler((0, 0, 0), angles, "sxyz").quaternion_xyzw
    return replace(stream, quaternion=misread, euler=EulerAngles(angles, "rad", "sxyz", True))
