"""A two-link arm in a vertical plane, its corrections, and what they come to by hand."""

import numpy as np
from scenarios import bag, edge, mocap, mocap_times, ns, static
from scipy.spatial.transform import Rotation

from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.formats.models.corrections import format_corrections
from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.kinematics.corrections import Corrections, JointCorrection
from nino_pose_verify.settings.parameter_files import format_parameter_file


def link(name, mass_kg=0, centre_m="0 0 0"):
    inertia = '<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>'
    inertial = f'<inertial><origin xyz="{centre_m}"/><mass value="{mass_kg}"/>{inertia}</inertial>'
    return f'<link name="{name}">{inertial * bool(mass_kg)}</link>'


def joint(name, parent, child, xyz="0 0 0", kind="revolute", axis="0 1 0", more=""):
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/>'
        f'<limit lower="-3" upper="3" effort="1" velocity="1"/>{more}</joint>'
    )


def robot(*parts):
    return f'<robot name="arm">{"".join(parts)}</robot>'


URDF = robot(
    link("base"),
    link("upper", 2, "0.2 0 0"),
    link("lower", 1, "0.15 0 0"),
    link("hand"),
    link("head"),
    joint("shoulder", "base", "upper"),
    joint("elbow", "upper", "lower", "0.4 0 0"),
    joint("wrist", "lower", "hand", "0.3 0 0", "fixed"),
    joint("neck", "base", "head", "0 0 0.3"),
)
OLD_URDF = URDF.replace("0.4 0 0", "0.401 0 0")
MODEL = parse_urdf(URDF)
NAMES = ("shoulder", "elbow")
CORRECTIONS = Corrections(
    "base",
    "hand",
    MODEL.chain("base", "hand").checksum,
    joints={
        "shoulder": JointCorrection(compliance=0.03, gear_ratio=0.01, gear_middle=0.2),
        "elbow": JointCorrection(backlash=(0, 0.004, 0), harmonics=(0.005, 0, 0, 0.002)),
    },
)


def by_hand(q, elbow_side=0.0):
    """Return the true joints. Stretched out level, the shoulder carries 0.95 kg m."""
    shoulder, elbow = np.transpose(q)
    load = (0.8 * np.cos(shoulder) + 0.15 * np.cos(shoulder + elbow)) / 0.95
    waves = 0.005 * np.sin(elbow) + 0.002 * np.cos(2 * elbow)
    return np.transpose(
        [shoulder + 0.03 * load + 0.01 * shoulder, elbow + waves + 0.002 * elbow_side]
    )


def hand(q):
    """Return the hand's positions and quaternions in the base."""
    first, both = np.cumsum(q, axis=1).T
    x, z = (0.4 * f(first) + 0.3 * f(both) for f in (np.cos, np.sin))
    turns = Rotation.from_rotvec(np.outer(both, (0, 1, 0)))
    return np.transpose([x, 0 * x, -z]), turns.as_quat()


def feedback(t):
    return np.transpose([0.6 * np.sin(0.9 * t), 0.8 + 0.7 * np.sin(1.1 * t)])


def truth(t):
    return hand(by_hand(feedback(t), -np.sign(np.cos(1.1 * t))))


def joint_states(t, separate=False):
    """``separate`` gives each joint a message of its own, the shoulder's a millisecond early."""
    if not separate:
        return JointStream(ns(t), NAMES, feedback(t))
    t = np.add.outer(t, (-0.001, 0)).ravel()
    own = np.tile(np.eye(2, dtype=bool), (len(t) // 2, 1))
    return JointStream(ns(t), NAMES, np.where(own, feedback(t), np.nan))


def recording(t, separate=False):
    """Return a bag whose tf is that of the uncorrected joints, and whose mocap sees the truth."""
    tf = [static("world", "base"), edge(lambda t: hand(feedback(t)), t, "base")]
    seen = mocap(truth, mocap_times(t[-1]), 0.0001)
    return bag(tf, seen, joints=joint_states(t, separate), model=MODEL, corrections=CORRECTIONS)


def write(folder, corrections=CORRECTIONS):
    """Write a folder like that of identify."""
    folder.mkdir(exist_ok=True)
    (folder / "robot.urdf").write_text(URDF)
    (folder / "corrections.yaml").write_text(format_corrections(corrections, "robot.urdf"))
    settings = {
        "robot_model": "robot.urdf",
        "robot_corrections": "corrections.yaml",
        "judged_pose": "calculated",
        "gripper_frame": "hand",
        "calibration_marks": [f"model={corrections.checksum}"],
    }
    (folder / "calibration.yaml").write_text(format_parameter_file(settings))
    return folder
