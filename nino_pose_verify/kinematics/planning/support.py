"""What carries a robot: the legs that it stands on, and the surface under it or its mount."""

import itertools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.kinematics.planning.trajectory import anywhere
from nino_pose_verify.wording import MM

_X, _Y, _Z = np.eye(3)
_LEG_WORDS = {"leg", "thigh", "knee", "shin", "calf", "tibia", "ank", "ankle", "foot", "sole"}
_ARM_WORDS = {"arm", "elbow", "forearm", "wrist", "hand", "gripper", "finger"}
#: As shares of the robot's size: so little counts as nothing, and a leg is at least so long.
_LITTLE, _SHORTEST_LEG = 0.05, 0.25
#: Two arms have so many joints at least, and a neck has fewer.
_TWO_ARMS = 4
#: The cosine of 8 degrees, within which two directions count as the same.
_PARALLEL = 0.99
_ABSURD_M = 1e4


@dataclass(frozen=True)
class Surface:
    """A plane. The robot stays where ``normal . p >= offset_m``, for p in the link ``root``."""

    root: str
    normal: tuple[float, ...]
    offset_m: float
    kind: str = "given"
    """``feet``, ``mount``, ``floor`` or ``given``."""
    link: str = ""
    """The link that it was taken from."""

    def __str__(self) -> str:
        """Say where the robot stays, as in ``z above 0 mm in base``."""
        axis = int(np.argmax(np.abs(self.normal)))
        if abs(sign := self.normal[axis]) < 1 - 1e-6:
            along = ", ".join(f"{round(value, 2) + 0.0:.2f}" for value in self.normal)
            return f"over {MM.fixed(self.offset_m, 0)} mm along ({along}) in {self.root}"
        side, at_mm = "above" if sign > 0 else "below", MM.fixed(sign * self.offset_m, 0)
        return f"{'xyz'[axis]} {side} {at_mm} mm in {self.root}"


@dataclass(frozen=True)
class Support:
    """The surfaces that a robot must keep off, and the joints that it stands on."""

    surfaces: tuple[Surface, ...]
    legs: frozenset[str] = frozenset()

    def refuse_to_move(self, moving: Collection[str], chain: KinematicChain) -> None:
        """Raise if the robot stands on any of these joints of a chain."""
        if standing := [name for name in moving if name in self.legs]:
            others = [name for name in chain.joint_names if name not in self.legs]
            raise InputError(
                f"the robot stands on the leg that {listing(standing)} would move, and could fall. "
                + f"Choose --joints from {listing(others, 30)}. " * bool(others)
                + "If the robot is held with its feet off the ground, add --legs-free, and say "
                "where the floor is with --surface."
            )


def support_of(model: RobotModel, chain: KinematicChain, still: Mapping[str, float]) -> Support:
    """Return what the model shows of its support, with some joints at the positions ``still``."""
    rest = model.link_poses({})
    if far := [link for link, X in rest.items() if np.abs(X.position_m).max() > _ABSURD_M]:
        raise InputError(f"the model puts {listing(far)} kilometres away. Correct its lengths.")
    feet, up = _feet(model, chain.target, {link: X.position_m for link, X in rest.items()})
    if not feet:
        return Support(_mounting(model, chain, rest))
    legs = frozenset(model.drive(name).joint for foot in feet for name in model.joints_above(foot))
    now = model.link_poses(still)
    if chain.target in feet:  # That foot is flat on the floor, however its leg is bent.
        up = (now[chain.target] @ rest[chain.target].inverse()).rotate_vectors(up)
        feet = [foot for foot in feet if not model.chain(chain.target, foot).joints]
    lowest = min(feet, key=lambda foot: float(up @ now[foot].position_m))
    return Support((_through(model, now, lowest, up, "feet"),), legs)


def _through(
    model: RobotModel, poses: dict[str, Pose], link: str, normal: Floats, kind: str
) -> Surface:
    offset_m = float(normal @ poses[link].position_m)
    return Surface(model.root, tuple(normal.tolist()), offset_m, kind, link)


def _feet(model: RobotModel, reference: str, at_m: dict[str, Floats]) -> tuple[list[str], Floats]:
    """Return the links that are on legs, by their names or their places, and which way is up."""
    above = {link: model.joints_above(link) for link in model.links}
    own = {joint.child: _words(f"{joint.name} {joint.child}") for joint in model.joints.values()}
    words = {
        link: own[link].union(*(own[model.joints[name].child] for name in above[link]))
        for link in model.links
        if above[link]
    }
    # The base joint of an arm is sometimes called its hip, so that word alone makes no leg.
    named = [link for link in words if own[link] & _LEG_WORDS]
    named += [link for link in words if named and "hip" in own[link]]
    named += [link for link in words if above[link] in {above[each] for each in named}]
    others = [link for link in words if not words[link] & _ARM_WORDS]

    def drop_m(link: str, shared: frozenset[str], up: Floats) -> float:
        """Return how far a link hangs below the highest joint above it that is not shared."""
        tops = [up @ at_m[model.joints[name].child] for name in above[link] - shared]
        return float(max(tops) - up @ at_m[link]) if len(tops) > 1 else 0.0

    size_m, found = float(np.ptp(list(at_m.values()), axis=0).max()), []
    for up in (_Z, _Y):
        level_m = min((up @ at_m[link] for link in words), default=0) + _LITTLE * size_m
        low = [link for link in others if up @ at_m[link] <= level_m]
        ends = list({above[link]: link for link in low}.values())
        drops = [
            min(drop_m(a, above[b], up), drop_m(b, above[a], up))
            for a, b in itertools.combinations(ends, 2)
        ]
        drops += [drop_m(link, frozenset(), up) for link in low if link in (reference, *named)]
        length_m = max(drops, default=0)
        # Two limbs that hang are arms, unless they hang from the root or carry arms themselves.
        carried = frozenset().union(*above.values()).difference(*(above[link] for link in low))
        from_root = up is _Z and level_m + length_m <= 2 * _LITTLE * size_m
        is_legged = length_m > _SHORTEST_LEG * size_m and (
            named or reference in low or from_root or len(carried) >= _TWO_ARMS
        )
        found.append((length_m, low, up) if is_legged else (0.0, [], up))
    _, low, up = max(found, key=lambda each: each[0])
    return list(dict.fromkeys([*low, *named])), up


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _mounting(
    model: RobotModel, chain: KinematicChain, rest: dict[str, Pose]
) -> tuple[Surface, ...]:
    """Return the plane that an arm is bolted to, and the root's floor if that is another one."""
    arm = model.way_down(chain.source if model.joints_above(chain.source) else chain.target)
    if not (first := next((joint for joint in arm if joint.moves), None)):
        return ()
    base, links = arm[: arm.index(first)], [joint.child for joint in arm[arm.index(first) :]]
    X_mount, X_first = rest[first.parent], rest[first.parent] @ first.origin
    joints = [model.joints[model.drive(joint.name).joint] for joint in arm if joint.moves]
    poses = model.link_poses({j.name: q for j, q in zip(joints, anywhere(joints).T, strict=True)})
    points_m = np.array([poses[link].position_m for link in links]) - X_mount.position_m
    little_m = _LITTLE * norm(points_m).max()
    second = [joint for joint in arm if joint.moves][:2][-1]
    second_m = (rest[second.parent] @ second.origin).position_m - X_mount.position_m

    def side(direction: Floats) -> float:
        """Return 1 or -1 if the second joint or else all of the arm lies to that side, or 0."""
        heights_m = points_m @ direction
        if abs(second_m @ direction) > little_m:
            return float(np.sign(second_m @ direction))
        return float(heights_m.max() > little_m) - float(heights_m.min() < -little_m)

    axis, z = X_first.rotate_vectors(first.axis), X_mount.rotate_vectors(_Z)
    beside_m = norm(np.cross(X_first.position_m - X_mount.position_m, axis))
    if first.angular and beside_m < little_m and side(axis):  # A turntable, any way up.
        link, normal = first.parent, side(axis) * axis
    elif not first.angular or abs(axis @ z) > _PARALLEL:
        link, normal = first.parent, (side(z) or 1) * z
    else:  # A shoulder. The arm may hang past a torso's frame, but not past what that stands on.
        hanging_m = [rest[link].position_m for link in links]
        frames = [model.root, *(joint.child for joint in base)]
        under = [
            f for f in frames if rest[f].inverse().transform_points(hanging_m)[:, 2].min() >= 0
        ]
        link = (under or [model.root])[-1]
        normal = rest[link].rotate_vectors(_Z)
    surfaces = [_through(model, rest, link, normal, "mount")]

    # A first joint that is mainly along y from the root may mean that y is up, so both are kept.
    x_m, y_m, z_m = X_first.position_m
    floors = (_Z, X_mount.position_m[2] > little_m), (_Y, y_m > 2 * np.hypot(x_m, z_m) + little_m)
    for up, is_floor in floors:
        if is_floor and normal @ up < _PARALLEL:
            surfaces.append(_through(model, rest, model.root, up, "floor"))
    return tuple(surfaces)
