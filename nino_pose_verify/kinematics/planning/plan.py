"""The test motion: a rich stretch, axis moves, turns in place, repeated targets."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.kinematics.planning.inverse import Arm
from nino_pose_verify.kinematics.planning.timing import Move, Pace, joint_line, timed
from nino_pose_verify.kinematics.planning.trajectory import Trajectory, mid_range, swing

TARGETS = 5
#: Where an object goes unless the user says.
PLACE_SHIFT = Pose((0, 0.05, 0))
_AXES = dict(zip("xyz", np.eye(3), strict=True))
_NO_AXES = np.empty((0, 3))
_LIFT = Pose((0, 0, 0.05))
_HOMES_TRIED = 6


@dataclass(frozen=True)
class PickAndPlace:
    """An object O, where it goes, and the tool's pose on it."""

    X_WO: Pose
    X_WO_placed: Pose
    X_OT: Pose


@dataclass(frozen=True)
class Procedure:
    """What a plan is to hold."""

    pace: Pace = field(default_factory=Pace)
    rich_cycles: float = 5.0
    """About how often each joint swings to and fro in the rich stretch."""
    move_m: float = 0.05
    turn_rad: float = float(np.radians(20))
    turns: int = 3
    visits: int = 5
    pick_and_place: PickAndPlace | None = None


#: About 20 s, and too fast for a real robot. Its one repeated target is the home pose.
SHORT_FORM = Procedure(Pace(0.6, 3.0, 0.9), rich_cycles=2.0, move_m=0.03, turns=1, visits=0)


@dataclass(frozen=True)
class Plan:
    """A trajectory, and a sentence for each thing that the arm cannot do."""

    trajectory: Trajectory
    left_out: tuple[str, ...]


def plan_procedure(
    arm: Arm, procedure: Procedure, home: Floats | None = None, start: Floats | None = None
) -> Plan:
    """Plan around ``home``, or a posture with room to move. Begin at ``start`` if it is given."""
    tried = []
    for q in homes(arm) if home is None else [home]:
        tried.append((q, *_spokes(arm, q, procedure)))
        if not tried[-1][2]:
            break
    home, spokes, missing = min(tried, key=lambda attempt: len(attempt[2]))
    left_out = [f"Left out {what}: it is out of reach of these joints." for what in missing]
    if np.linalg.matrix_rank(arm.jacobian(home)[:3], 1e-6) < min(3, len(home)):
        left_out.append("If the hand lies beyond the gripper frame, set tool_in_gripper.")
    if not _turn_axes(arm, home):
        left_out.append("Left out the turns in place: these joints cannot turn the tool alone.")
    if not len(_held_axes(arm, home)):
        left_out.append("These joints cannot hold an orientation, so the tool turns as it moves.")
    moves = [] if start is None else [Move("approach", joint_line(start, home), hold=False)]
    moves += [Move("rich stretch", _rich_path(arm, home, procedure), hold=False)]
    moves += [Move("home", joint_line(home, home)), *spokes]
    if procedure.visits:
        tour, straight = _target_tour(arm, home, procedure.visits)
        moves += tour
        left_out += [] if straight else ["The targets are joined by curves, not straight lines."]
    if procedure.pick_and_place:
        moves += _pick_and_place(arm, home, procedure.pick_and_place)
        if not len(_held_axes(arm, home)):
            left_out.append("The pick-and-place reaches the grasp's position, not its orientation.")
    return Plan(timed(arm, moves, procedure.pace), tuple(left_out))


def homes(arm: Arm) -> Floats:
    """Return postures that are well clear of singularities, those nearest mid-range first."""
    centre = mid_range(arm.joints)
    offsets = np.random.default_rng(0).uniform(-1, 1, (400, len(centre)))
    offsets *= np.linspace(0, 1, len(offsets))[:, None]
    q = centre + np.minimum(2.5 * swing(arm.joints, centre), (arm.upper - arm.lower) / 3) * offsets
    J = arm.jacobian(q) * np.repeat([1, METRES_PER_RAD], 3)[:, None]
    agility = np.linalg.svd(J if len(centre) >= 6 else J[:, :3], compute_uv=False)[:, -1]
    agile = np.flatnonzero(agility >= 0.6 * agility.max())
    return np.asarray(q[agile[np.argsort(norm(offsets[agile]))][:_HOMES_TRIED]])


def _turn_axes(arm: Arm, q: Floats) -> list[Floats]:
    """Return the axes about which the tool can turn while its centre stays put."""
    J = arm.jacobian(q)
    in_place = J[3:] @ (np.eye(len(q)) - np.linalg.pinv(J[:3], 1e-6) @ J[:3])
    axes, gains, _ = np.linalg.svd(in_place, full_matrices=False)
    return list(np.eye(3) if np.sum(gains > 1e-3) == 3 else axes.T[gains > 1e-3])


def _held_axes(arm: Arm, q: Floats) -> Floats:
    """Return the axes about which a move holds its orientation: all of them or none."""
    return np.eye(3) if len(_turn_axes(arm, q)) == 3 else _NO_AXES


def _spokes(arm: Arm, home: Floats, procedure: Procedure) -> tuple[list[Move], list[str]]:
    """Return the axis moves and turns, each out from home and back, and what was out of reach."""
    X_WT, held = arm.pose(home), _held_axes(arm, home)
    moves, missing = [], []
    # Each test is the first of its alternatives that the arm can reach.
    tests: dict[str, list[tuple[str, Pose, Floats]]] = {}
    signs = {"+": 1, "-": -1}
    for name, axis in _AXES.items():
        tests[f"the move along {name}"] = [
            (f"move {mark}{name}", Pose(sign * procedure.move_m * axis) @ X_WT, held)
            for mark, sign in signs.items()
        ]
    # The gripper axis that is least like a world axis tells the most.
    gripper_axes = zip("xyz", arm.gripper_axes(home), strict=True)
    tests["the move along a gripper axis"] = [
        (f"move gripper {mark}{name}", Pose(sign * procedure.move_m * axis) @ X_WT, held)
        for name, axis in sorted(gripper_axes, key=lambda named: np.abs(named[1]).max())
        for mark, sign in signs.items()
    ]
    for number, axis in enumerate(_turn_axes(arm, home)[: procedure.turns], 1):
        about = held if len(held) else axis[None]
        tests[f"turn {number}"] = [
            (f"turn {number}", _turned(X_WT, sign * procedure.turn_rad * axis), about)
            for sign in signs.values()
        ]
    for what, alternatives in tests.items():
        for label, goal, about in alternatives:
            if (path := arm.line(home, goal, about)) is not None:
                moves += [Move(label, path), Move("home", path[::-1])]
                break
        else:
            missing.append(what)
    return moves, missing


def _turned(X: Pose, rotation_vector_rad: Floats) -> Pose:
    turn = Pose.from_rotation_vector((0, 0, 0), rotation_vector_rad)
    return Pose(X.position_m, (turn @ X).quaternion_xyzw)


def _rich_path(arm: Arm, home: Floats, procedure: Procedure) -> Floats:
    """Return a swing of every joint at a rate of its own, from home and back to it."""
    count = len(home)
    s = np.linspace(0, 1, 2001)[:, None]
    half_cycles = round(2 * procedure.rich_cycles) - count // 2
    rates = max(half_cycles, 2) + np.random.default_rng(1).permutation(count)
    # A joint near one limit swings about a centre that lies further from it.
    amplitude = 0.75 * swing(arm.joints, mid_range(arm.joints))
    centre = np.clip(home, arm.lower + 1.1 * amplitude, arm.upper - 1.1 * amplitude)
    inward = (centre - home) * np.minimum(1, 20 * rates * np.minimum(s, 1 - s) / np.pi)
    q = home + inward + amplitude * (-1) ** np.arange(count) * np.sin(np.pi * rates * s)
    return np.asarray(np.clip(q, arm.lower, arm.upper))


def _target_tour(arm: Arm, home: Floats, visits: int) -> tuple[list[Move], bool]:
    """Return laps of the targets from home and back, and whether their legs are straight."""
    names, held = [f"target {n}" for n in range(1, TARGETS + 1)], _held_axes(arm, home)
    for targets in _target_sets(arm, home):
        legs = _lines(arm, home, arm.pose(np.vstack([targets, targets[:1]])), held)
        if straight := len(legs) == TARGETS + 1:
            break
    else:
        targets = next(_target_sets(arm, home))
        legs = list(map(joint_line, [home, *targets], [*targets, targets[0]]))
    # A redundant arm ends a lap in another posture. Spread the difference over the last leg.
    closing = legs[-1] + joint_line(0 * home, legs[0][-1] - legs[-1][-1])
    closing = np.clip(closing, arm.lower, arm.upper)
    lap = [*map(Move, names[1:], legs[1:-1]), Move(names[0], closing)]
    moves = [Move(names[0], legs[0]), *(lap * visits)[:-1]]
    last = moves[-1].path[-1]
    back = _lines(arm, last, arm.pose(home[None]), held) or [joint_line(last, home)]
    return [*moves, Move("home", back[0])], straight


def _target_sets(arm: Arm, home: Floats) -> Iterator[Floats]:
    """Yield sets of postures whose tool centres lie far apart, in ever smaller regions."""
    rng = np.random.default_rng(2)
    for scale in np.linspace(0.7, 0.25, 10):
        q = home + scale * swing(arm.joints, mid_range(arm.joints)) * rng.uniform(
            -1, 1, (100, len(home))
        )
        q = np.vstack([home, np.clip(q, arm.lower, arm.upper)])
        X, chosen = arm.pose(q), [0]
        for _ in range(TARGETS):
            apart = [X.distance_m(X[i]) + 0.01 * X.angle_rad(X[i]) for i in chosen]
            chosen.append(int(np.argmax(np.min(apart, axis=0))))
        yield q[chosen[1:]]


def _lines(arm: Arm, q: Floats, keyframes: Pose, held: Floats) -> list[Floats]:
    """Return the lines through the keyframes, up to the first that cannot be followed."""
    legs = []
    for index in range(len(keyframes)):
        path = arm.line(q, keyframes[index], held)
        if path is None:
            break
        legs.append(path)
        q = path[-1]
    return legs


def _pick_and_place(arm: Arm, home: Floats, task: PickAndPlace) -> list[Move]:
    keyframes: dict[str, Pose] = {}
    for name, X_WO in (("pick", task.X_WO), ("place", task.X_WO_placed)):
        X_WT = X_WO @ task.X_OT
        keyframes |= {f"pre-{name}": _LIFT @ X_WT, name: X_WT, f"post-{name}": _LIFT @ X_WT}
    keyframes["home"] = arm.pose(home)
    legs = _lines(arm, home, Pose.concatenate(list(keyframes.values())), _held_axes(arm, home))
    if len(legs) < len(keyframes):
        name = list(keyframes)[len(legs)]
        goal, near = (np.round(keyframes[n].as_values(), 3).tolist() for n in (name, "home"))
        raise InputError(
            f"the arm cannot reach the {name} pose {goal} in a straight line. Move the object or "
            f"change the grasp, to bring the tool nearer to its home pose {near}."
        )
    return [Move("initial", joint_line(home, home)), *map(Move, keyframes, legs)]
