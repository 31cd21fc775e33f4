"""A chain of joints, read from how the links of a robot move against each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.kinematics.chain import KinematicChain, Step
from nino_pose_verify.kinematics.joint import Joint, Mimic

#: A link is a joint's if one coordinate leaves less than this share of its motion.
_LEFT_OVER = 0.02
#: A smaller motion, in metres, is rounding.
_STILL_M = 1e-7


def chain_of(links: Pose, names: Sequence[str]) -> tuple[KinematicChain, Floats, Pose] | None:
    """Return the chain, its q as (n, joints) and X_WA, such that ``X_WA @ FK(q)`` is the product.

    ``links`` is (n, links), from the reference frame to the gripper. The chain begins below the
    last link that moves in more than one way, such as a base that walks. q counts from the first
    row. A chain needs two joints, since one link may well stand for a whole robot.
    """
    X_WA = Pose()
    joints: list[Joint] = []
    columns: list[Floats] = []
    for i, name in enumerate(names):
        joint, q = _joint(links[:, i], name)
        if joint is None:
            for above, travel in zip(joints, columns, strict=True):
                X_WA = X_WA @ above.transform(travel)
            X_WA, joints, columns = X_WA @ links[:, i], [], []
        else:
            joints.append(joint)
            columns.append(q)
    moving = [q for joint, q in zip(joints, columns, strict=True) if joint.moves]
    if len(moving) < 2:
        return None
    if joints[-1].moves:  # The last edge may hold the last link too.
        tail, joints[-1] = joints[-1].tail, replace(joints[-1], tail=Pose())
        joints.append(Joint(f"{names[-1]} frame", "fixed", "", names[-1], tail))
    steps = [Step(joint, False, Mimic(joint.name)) for joint in joints]
    chain = KinematicChain("", names[-1], steps, {joint.name: joint for joint in joints})
    return chain, np.column_stack(moving), X_WA


def _joint(X: Pose, name: str) -> tuple[Joint | None, Floats]:
    """Return the fixed, turning or sliding joint that moves as X does, if any, and its q."""
    moves = X[0].inverse() @ X
    turns, shifts_m = moves.as_rotation_vector_rad(), moves.position_m
    turn_m, shift_m = METRES_PER_RAD * norm(turns).max(), norm(shifts_m).max()
    if max(turn_m, shift_m) < _STILL_M:
        return Joint(name, "fixed", "", name, X[0]), np.zeros(len(X))
    angular = turn_m > _LEFT_OVER * shift_m
    vectors = turns if angular else shifts_m
    axis = np.linalg.eigh(vectors.T @ vectors)[1][:, -1]
    q, centre = vectors @ axis, Pose()
    if angular:
        # A point c of the axis stays where it is: (I - R) c is the shift.
        A = np.eye(3) - quaternion.to_matrix(moves.quaternion_xyzw)
        centre = Pose(np.linalg.lstsq(A.reshape(-1, 3), shifts_m.ravel(), rcond=1e-3)[0])
    kind = "continuous" if angular else "prismatic"
    joint = Joint(name, kind, "", name, X[0] @ centre, tuple(axis), centre.inverse())
    fitted = joint.transform(q)
    left_m = np.maximum(fitted.distance_m(X), METRES_PER_RAD * fitted.angle_rad(X))
    return (joint if left_m.max() < _LEFT_OVER * max(turn_m, shift_m) else None), q
