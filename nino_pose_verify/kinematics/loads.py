"""What gravity does to the joints of a chain."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.geometry.arrays import Floats, cross, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.joint import Joint

#: A model's masses are placeholders if some joint carries less than this share of them.
_LEAST_SHARE = 1e-4
#: A joint that carries next to nothing, such as a wrist's last, counts as carrying this share.
_LEAST_LOAD = 0.02


@dataclass(frozen=True)
class Loads:
    """At n postures, as shares of each joint's full load.

    That is the geometric mean of what the joint and what the most loaded joint carry, with the
    chain stretched out level.
    """

    torques: Floats
    """(n, joints): about or along each joint's axis, positive where gravity would raise q."""
    bending: Floats
    """(n, places, 3): the moments at right angles to it, in the axes of each origin."""


class Weight:
    """The masses that a chain's joints carry.

    They are the model's, with joints off the chain at zero. Without any, half of the mass lies
    along the links and half at the end, for a hand and its markers. Where the chain runs up from a
    head and down to a hand, each joint carries its own branch.
    """

    def __init__(self, chain: KinematicChain, down: ArrayLike | None = None) -> None:
        """``down`` is in the target, at zero. By default it is minus z of the model's root."""
        self._moving = [step for step in chain.steps if step.joint.moves]
        self._axes = np.array([step.joint.axis for step in self._moving])
        self._angular = np.array([step.joint.angular for step in self._moving])
        self._top = sum(step.upward for step in self._moving)
        at_zero, links = chain.bodies(np.zeros(len(chain.joint_names))), _links_at_zero(chain)
        if down is None:
            down = links[chain.target][0].inverse().rotate_vectors((0, 0, -1))
        self.down = np.asarray(down, dtype=np.float64) / norm(np.asarray(down))
        self._down_in_top = at_zero[self._top].inverse().rotate_vectors(self.down)

        stage, body = np.ogrid[: len(self._moving), : len(at_zero)]
        self._carries = np.where(stage < self._top, body <= stage, body > stage).astype(np.float64)
        lengths_m = at_zero[:-1].distance_m(at_zero[1:])
        mass, moment = _given(chain, links, len(at_zero))
        if not np.all(self._carries @ mass > _LEAST_SHARE * (self._carries @ mass).max()):
            mass, moment = self._guessed(at_zero.position_m, lengths_m)
        self._mass = mass
        self._moment = at_zero.inverse().rotate_vectors(moment - mass[:, None] * at_zero.position_m)

        along_m = np.append(0, np.cumsum(lengths_m))
        levers = mass * np.abs(along_m - along_m[1:-1, None]) + norm(self._moment)
        full = np.sum(self._carries * levers, axis=1)
        # Servo arms have one stiffness throughout, and in others it follows the load.
        self._full = np.sqrt(np.maximum(full, _LEAST_LOAD * full.max()) * full.max()) + 1e-9

    def on(self, chain: KinematicChain, q: Floats) -> Loads:
        """Return the loads at postures (n, joints) of this chain, or one with other origins."""
        bodies = chain.bodies(q)
        down = bodies[:, self._top].rotate_vectors(self._down_in_top)[:, None]
        firsts = self._mass[:, None] * bodies.position_m + bodies.rotate_vectors(self._moment)
        joints, carried = bodies[:, 1:-1], (self._carries @ self._mass)[:, None]
        levers = self._carries @ firsts - carried * joints.position_m
        moments = cross(levers, down) / self._full[:, None]
        axes = joints.rotate_vectors(self._axes)
        angular = self._angular
        along = np.sum(axes * np.where(angular[:, None], moments, down), axis=-1)
        bending = np.zeros((len(q), len(chain.places), 3))
        moves = [step.joint.moves for step in chain.places]
        bending[:, moves] = moments - (along * angular)[..., None] * axes
        return Loads(
            along @ chain.drives, chain.origins_on(bodies).inverse().rotate_vectors(bending)
        )

    def _guessed(self, points_m: Floats, lengths_m: Floats) -> tuple[Floats, Floats]:
        """Return each body's mass and its first moment in the target."""
        mass, body = np.append(lengths_m, 0), np.arange(len(points_m))
        for branch in (body < self._top, body > self._top):
            mass[branch] /= mass[branch].sum() or 1
        moment = mass[:, None] * (points_m + np.roll(points_m, -1, axis=0)) / 2
        mass[[0, -1]] += 1
        moment[[0, -1]] += points_m[[0, -1]]
        return mass, moment


def _links_at_zero(chain: KinematicChain) -> dict[str, tuple[Pose, Joint | None]]:
    """Return each link's pose in the model's root and the joint above it, parents first."""
    below = defaultdict(list)
    for joint in chain.model_joints.values():
        below[joint.parent].append(joint)
    waiting = [*(below.keys() - {joint.child for joint in chain.model_joints.values()})]
    links: dict[str, tuple[Pose, Joint | None]] = dict.fromkeys(waiting, (Pose(), None))
    while waiting:
        for joint in below.pop(waiting.pop(), ()):
            X = joint.transform(joint.mimic.offset if joint.mimic else 0.0)
            links[joint.child] = links[joint.parent][0] @ X, joint
            waiting.append(joint.child)
    return links


def _given(
    chain: KinematicChain, links: dict[str, tuple[Pose, Joint | None]], count: int
) -> tuple[Floats, Floats]:
    """Return the model's mass on each of the chain's bodies, and its first moment in the target."""
    passed = np.cumsum([step.joint.moves for step in chain.steps])
    body = {chain.target: 0, **{s.link: int(i) for s, i in zip(chain.steps, passed, strict=True)}}
    mass, moment, back = np.zeros(count), np.zeros((count, 3)), links[chain.target][0].inverse()
    for link, (X, joint) in links.items():
        if joint and (link in body or joint.parent in body):
            i = body[link] = body.get(link, body.get(joint.parent, 0))
            mass[i] += joint.mass_kg
            moment[i] += joint.mass_kg * (back @ X).transform_points(joint.centre_m)
    return mass, moment
