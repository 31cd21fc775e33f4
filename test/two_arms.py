"""A robot with two arms, and mocap bodies on them, made with scipy."""

import numpy as np
from scenarios import edge, mocap, mocap_times, robot_times, static, wander
from scipy.spatial.transform import Rotation

T, SEEN_AT = robot_times(10), mocap_times(10)
ROOM = Rotation.from_rotvec((0.1, 0.0, 1.9))
MOUNT = Rotation.from_rotvec((0.7, -0.3, 0.2))


def other(t):
    position, quaternion = wander(1.4 * np.asarray(t) + 7)
    return position - (0, 0.3, 0), quaternion


def mirrored(t):
    position, quaternion = wander(t)
    return position * (1, -1, 1), quaternion * (-1, 1, -1, 1)


def alongside(t):
    position, quaternion = wander(t)
    return position - (0, 0.3, 0), quaternion


def marked(motion):
    """What mocap sees of a body on the gripper, from an origin of its own and 20 ms late."""

    def seen(t):
        position, quaternion = motion(t - 0.02)
        turn = Rotation.from_quat(quaternion)
        at = ROOM.apply(position + turn.apply((0.02, 0.03, 0.05))) + (1.2, -0.4, 0.1)
        return at, (ROOM * turn * MOUNT).as_quat()

    return seen


def body(motion, topic, t=SEEN_AT):
    return mocap(marked(motion), t, 0.0002, topic=topic, seed=len(topic))


def arms(left=wander, right=other, t=T):
    return [
        edge(left, t, child="l_wrist"),
        static("l_wrist", "l_gripper", (0, 0, 0.05)),
        edge(right, t, child="r_wrist"),
        static("r_wrist", "r_gripper", (0, 0, 0.05)),
    ]
