"""Whether a plain table's body was measured, going by the words of its name."""

import re

from nino_pose_verify.data.recording import Role

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_MEASURED = "measured meas measurement mocap marker observed tracked"
_COMMANDED = "commanded command cmd desired setpoint requested planned"
_CALCULATED = (
    "calculated calc computed predicted expected estimated nominal theoretical theory ideal "
    "simulated fk dh urdf kinematic kinematics reported"
)
#: A marker body can have these names too, so they count only beside the robot's pose or joints.
_PERHAPS_COMMANDED, _PERHAPS_CALCULATED = "target goal", "model sim robot tf controller"


def is_controllers(body: str) -> bool:
    """Return whether a body is named as a controller's log does it, like ``actual_TCP_pose``."""
    return re.fullmatch(r"(actual|target)[\W_]?tcp[\W_]?pose", body, re.IGNORECASE) is not None


def role_of(body: str, *, beside_robot: bool) -> Role:
    """Return where a body's poses come from. A name that does not say is a measured body's."""
    words = {word.lower() for word in _WORD.findall(body)}

    def says(always: str, perhaps: str = "") -> bool:
        return not words.isdisjoint(f"{always} {perhaps * beside_robot}".split())

    if says(_MEASURED):
        return "measured"
    if is_controllers(body):
        return "commanded" if "target" in words else "calculated"
    if says(_COMMANDED, _PERHAPS_COMMANDED):
        return "commanded"
    return "calculated" if says(_CALCULATED, _PERHAPS_CALCULATED) else "measured"
