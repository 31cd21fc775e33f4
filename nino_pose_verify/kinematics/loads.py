"""What gravity does to the joints of a chain."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from nino_pose_verify.geometry.arrays import Floats, cross, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain, Step
from nino_pose_verify.kinematics.joint import Joint

#: A model's masses are placeholders if some joint carries less than this share of them.
_LEAST_SHARE = 1e-4
#: A joint that carries next to nothing, such as a wrist's last, counts as carrying this share.
_LEAST_LOAD = 0.02

_Links = dict[str, tuple[Pose, Joint | None]]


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

    They are the model's. Without any, half of the mass lies along the links and half at the end,
    for a hand and its markers. Where the chain runs up from a head and down to a hand, each joint
    carries its own branch. Joints off the chain are at zero, but for those ``beside`` it.
    """

    def __init__(
        self,
        chain: KinematicChain,
        down: ArrayLike | None = None,
        beside: Sequence[KinematicChain] = (),
    ) -> None:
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
        is_given = bool(np.all(self._carries @ mass > _LEAST_SHARE * (self._carries @ mass).max()))
        if not is_given:
            mass, moment = _guessed(at_zero, self._top)
        self._branches = []
        for branch, on in _branches(chain, beside):
            X = links[chain.target][0].inverse() @ links[branch.target][0]
            own = _Branch(branch, links, is_given)
            self._branches.append((own, on, at_zero[on].inverse() @ X))
            if not is_given:
                mass[on] += own.mass
                moment[on] += own.mass * X.position_m + X.rotate_vectors(own.at_zero[0])
        self._mass = mass
        self._moment = at_zero.inverse().rotate_vectors(moment - mass[:, None] * at_zero.position_m)

        along_m = np.append(0, np.cumsum(lengths_m))
        levers = mass * np.abs(along_m - along_m[1:-1, None]) + norm(self._moment)
        full = np.sum(self._carries * levers, axis=1)
        # Servo arms have one stiffness throughout, and in others it follows the load.
        self._full = np.sqrt(np.maximum(full, _LEAST_LOAD * full.max()) * full.max()) + 1e-9

    def on(
        self, chain: KinematicChain, q: Floats, others: Mapping[str, Floats] | None = None
    ) -> Loads:
        """Return the loads at postures (n, joints) of this chain, or one with other origins.

        ``others`` has the positions (n,) of the joints beside it.
        """
        bodies, moment = chain.bodies(q), np.tile(self._moment, (len(q), 1, 1))
        for branch, on, X in self._branches if others else ():
            moment[:, on] += X.rotate_vectors(branch.moment(others or {}) - branch.at_zero)
        down = bodies[:, self._top].rotate_vectors(self._down_in_top)[:, None]
        firsts = self._mass[:, None] * bodies.position_m + bodies.rotate_vectors(moment)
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


class _Branch:
    """The moving masses of a chain that hangs on another."""

    def __init__(self, chain: KinematicChain, links: _Links, is_given: bool) -> None:
        self._chain, bodies = chain, chain.bodies(np.zeros(len(chain.joint_names)))
        mass, moment = _given(chain, links, len(bodies)) if is_given else _guessed(bodies, 0)
        self._masses, self.mass = mass[1:, None], float(mass[1:].sum())
        self._moments = bodies.inverse().rotate_vectors(moment - mass[:, None] * bodies.position_m)
        self.at_zero = self.moment(dict.fromkeys(chain.joint_names, np.zeros(1)))

    def moment(self, posture: Mapping[str, Floats]) -> Floats:
        """Return their first moment (n, 3) in the link that they hang on."""
        bodies = self._chain.bodies(
            np.column_stack([*map(posture.__getitem__, self._chain.joint_names)])
        )[:, 1:]
        each = self._masses * bodies.position_m + bodies.rotate_vectors(self._moments[1:])
        return np.asarray(each.sum(axis=1))


def direction_in(chain: KinematicChain, direction: ArrayLike, link: str) -> Floats:
    """Return a direction in the chain's target, which is given in a link, with the joints at 0."""
    if link == chain.target:
        return np.asarray(direction, dtype=np.float64)
    links = _links_at_zero(chain)
    return (links[chain.target][0].inverse() @ links[link][0]).rotate_vectors(direction)


def _branches(
    chain: KinematicChain, beside: Sequence[KinematicChain]
) -> Iterator[tuple[KinematicChain, int]]:
    """Yield the parts of other chains that hang on this one, each with the body that it is on."""
    bodies = _bodies(chain)
    for other in beside:
        above = {step.joint.child: replace(step, upward=False) for step in other.steps}
        for end in (other.target, other.source):
            steps, link = list[Step](), end
            while link not in bodies and link in above:
                steps.insert(0, above[link])
                link = steps[0].joint.parent
            if link in bodies and any(step.joint.moves for step in steps):
                yield KinematicChain(link, end, steps, other.model_joints), bodies[link]


def _bodies(chain: KinematicChain) -> dict[str, int]:
    """Return which of the chain's bodies each of its links is part of."""
    passed = np.cumsum([step.joint.moves for step in chain.steps])
    return {chain.target: 0, **{s.link: int(i) for s, i in zip(chain.steps, passed, strict=True)}}


def _guessed(at_zero: Pose, top: int) -> tuple[Floats, Floats]:
    """Return each body's mass and its first moment in the target."""
    points_m, body = at_zero.position_m, np.arange(len(at_zero))
    mass = np.append(at_zero[:-1].distance_m(at_zero[1:]), 0)
    for branch in (body < top, body > top):
        mass[branch] /= mass[branch].sum() or 1
    moment = mass[:, None] * (points_m + np.roll(points_m, -1, axis=0)) / 2
    mass[[0, -1]] += 1
    moment[[0, -1]] += points_m[[0, -1]]
    return mass, moment


def _links_at_zero(chain: KinematicChain) -> _Links:
    """Return each link's pose in the model's root and the joint above it, parents first."""
    below = defaultdict(list)
    for joint in chain.model_joints.values():
        below[joint.parent].append(joint)
    waiting = [*(below.keys() - {joint.child for joint in chain.model_joints.values()})]
    links: _Links = dict.fromkeys(waiting, (Pose(), None))
    while waiting:
        for joint in below.pop(waiting.pop(), ()):
            X = joint.transform(joint.mimic.offset if joint.mimic else 0.0)
            links[joint.child] = links[joint.parent][0] @ X, joint
            waiting.append(joint.child)
    return links


def _given(chain: KinematicChain, links: _Links, count: int) -> tuple[Floats, Floats]:
    """Return the model's mass on each of the chain's bodies, and its first moment in the target."""
    body = _bodies(chain)
    mass, moment, back = np.zeros(count), np.zeros((count, 3)), links[chain.target][0].inverse()
    for link, (X, joint) in links.items():
        if joint and (link in body or joint.parent in body):
            i = body[link] = body.get(link, body.get(joint.parent, 0))
            mass[i] += joint.mass_kg
            moment[i] += joint.mass_kg * (back @ X).transform_points(joint.centre_m)
    return mass, moment
