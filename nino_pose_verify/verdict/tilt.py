"""What the tilt of a fitted origin says about the robot's base and its first joint."""

import math

from nino_pose_verify.estimation.level import tilt_rad
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: Floors, tables and calibration squares are level to a degree. Over two teeth of a servo's horn,
#: a tilt is likelier a tracker that is mounted so.
_TILTS_RAD = math.radians(1), math.radians(30)
#: The joint explains a tilt if it leaves this share of it, or what a level lab has.
_LEFT = 0.1


def robots_tilt(X_WM: Pose) -> str:
    """Say what an origin that follows the robot shows, in a lab that is level."""
    return remark("robot_tilted", tilt_rad=float(norm(tilt_rad(X_WM))))


def tilt_note(settings: Settings, chain: KinematicChain, q: Floats, X_WG: Pose) -> list[str]:
    """Say so if the first joint would explain the tilt. ``q`` and ``X_WG`` are of one posture."""
    if settings.calibration.origin.source != "fitted" or settings.has_base_body:
        return []
    if settings.level_within_deg or not (chain.joint_names and chain.angular[0]):
        return []
    X_WM, X_WA = Pose.from_values(settings.mocap_in_reference), X_WG @ chain.forward(q).inverse()
    axis, tilt = X_WA.rotate_vectors(chain.jacobian(q)[3:, 0]), tilt_rad(X_WM)
    if norm(axis[:2]) < 0.5:  # A joint that is nearer the vertical mostly turns the origin.
        return []
    zero_rad = -float(tilt[:2] @ axis[:2] / (axis[:2] @ axis[:2]))
    left_rad = norm(tilt_rad(Pose.from_rotation_vector((0, 0, 0), zero_rad * axis) @ X_WM))
    least_rad, most_rad = _TILTS_RAD
    if not least_rad < norm(tilt) < most_rad or left_rad > max(
        _LEFT * float(norm(tilt)), least_rad / 2
    ):
        return []
    joint = chain.joint_names[0]
    return [remark("origin_tilted", tilt_rad=float(norm(tilt)), joint=joint, zero_rad=zero_rad)]
