"""The test motion: a rich stretch, axis moves, turns in place, repeated targets.

The rich stretch supports a calibration, and the rest exercises the checks. From one held pose to
the next, the tool goes straight and turns evenly. With fewer than six joints it also turns as it
moves, and with three there are no turns in place.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.planning.approach import approach
from nino_pose_verify.kinematics.planning.clearance import BlockedError
from nino_pose_verify.kinematics.planning.home import MORE_ROOM, homes, rich_swing
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.timing import Move, Pace, joint_line, timed
from nino_pose_verify.kinematics.planning.trajectory import Trajectory, mid_range, swing
from nino_pose_verify.wording import joined

#: As in ISO 9283.
TARGETS = 5
#: Where an object goes unless the user says.
PLACE_SHIFT = Pose((0, 0.05, 0))
_AXES = dict(zip("xyz", np.eye(3), strict=True))
_NO_AXES, _NONE = np.empty((0, 3)), np.zeros(3)
#: A move or a turn goes to one side of home or, where it cannot, partly to either.
_WHOLE, _SPLIT = [(1.0,), (-1.0,)], [(0.5, -0.5), (-0.75, 0.25), (0.75, -0.25)]
#: So many homes are tried before the guesses at the joints are eased, and so many plans in all.
_STRICT_HOMES, _MOST_REFUSALS = 3, 5
_LIFT = Pose((0, 0, 0.05))
#: A blocked swing loses this share of its amplitude at one end, while it has more than the second.
#: A joint then still turns through 15 degrees.
_CUT, _NARROWEST = 0.24, 0.3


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

    def for_tolerance(self, tolerance_m: float | None) -> Procedure:
        """Return one whose moves count, as they do in the checks from three tolerances up."""
        return replace(self, move_m=max(self.move_m, 3.5 * (tolerance_m or 0)))


#: About 20 s, and too fast for a real robot. Its one repeated target is the home pose.
SHORT_FORM = Procedure(Pace(0.6, 3.0, 0.9), rich_cycles=2.0, move_m=0.03, turns=1, visits=0)


@dataclass(frozen=True)
class Plan:
    """A trajectory, and a sentence for each thing that the arm cannot do."""

    trajectory: Trajectory
    left_out: tuple[str, ...]


@dataclass(frozen=True)
class _Spoke:
    """A shift or a turn of the tool. The label has a place for a sign."""

    label: str
    shift_m: Floats
    turn_rad: Floats
    held: Floats
    """The axes about which the orientation is tracked."""

    def paths(self, arm: PlannedArm, home: Floats, shares: Sequence[float]) -> list[Floats]:
        """Return a line from home for each share of it, or none if one is out of reach."""
        X_WT, paths = arm.pose(home), []
        for share in shares:
            turned = Pose.from_rotation_vector(_NONE, share * self.turn_rad) @ X_WT
            goal = Pose(X_WT.position_m + share * self.shift_m, turned.quaternion_xyzw)
            if (path := arm.line(home, goal, self.held)) is None:
                return []
            paths.append(path)
        return paths


def plan_procedure(
    arm: PlannedArm, procedure: Procedure, home: Floats | None = None, start: Floats | None = None
) -> Plan:
    """Plan around ``home``, or a posture with room to move. Begin at ``start`` if it is given.

    Raises `BlockedError` if no such plan keeps clear.
    """
    refusals = []
    for attempt in _attempts(arm, procedure, home):
        try:
            return _plan(*attempt, procedure, start)
        except BlockedError as error:
            refusals.append(error)
            if len(refusals) == _MOST_REFUSALS:
                break
    raise refusals[0]


def _attempts(
    arm: PlannedArm, procedure: Procedure, given: Floats | None
) -> Iterator[tuple[PlannedArm, Floats, list[Move], list[str]]]:
    """Yield an arm and a home with its `_spokes`, those that leave out the least first."""
    lacking: list[tuple[PlannedArm, Floats, list[Move], list[str]]] = []
    for each, most in (arm, _STRICT_HOMES), (arm.eased(), None):
        for home in homes(each)[:most] if given is None else [given]:
            fewest = min((len(attempt[3]) for attempt in lacking), default=np.inf)
            spokes, left_out = [], []
            for moves, why in _spokes(each, home, procedure):
                spokes += moves
                left_out += why
                if len(left_out) >= fewest + (len(lacking) < 2):
                    break
            else:
                if left_out:
                    lacking.append((each, home, spokes, left_out))
                else:
                    yield each, home, spokes, left_out
    yield from sorted(lacking, key=lambda attempt: len(attempt[3]))


def _plan(
    arm: PlannedArm,
    home: Floats,
    spokes: list[Move],
    left_out: list[str],
    procedure: Procedure,
    start: Floats | None,
) -> Plan:
    if np.linalg.matrix_rank(arm.jacobian(home)[:3], 1e-6) < min(3, len(home)):
        left_out.append("If the hand lies beyond the gripper frame, set tool_in_gripper.")
    if not _turn_axes(arm, home):
        left_out.append("Left out the turns in place: these joints cannot turn the tool alone.")
    if not len(_held_axes(arm, home)):
        left_out.append("These joints cannot hold an orientation, so the tool turns as it moves.")
    rich, narrowed = _rich_stretch(arm, home, procedure)
    if narrowed:
        left_out.append(f"To keep clear, the rich stretch is narrower for {joined(narrowed)}.")
    moves = [Move("rich stretch", rich, hold=False), Move("home", joint_line(home, home)), *spokes]
    if procedure.visits:
        tour, straight = _target_tour(arm, home, procedure.visits)
        moves += tour
        left_out += [] if straight else ["The targets are joined by curves, not straight lines."]
    if procedure.pick_and_place:
        moves += _pick_and_place(arm, moves[-1].path[-1], home, procedure.pick_and_place)
        if not len(_held_axes(arm, home)):
            left_out.append("The pick-and-place reaches the grasp's position, not its orientation.")
    return Plan(timed(arm, [*approach(arm, start, home), *moves], procedure.pace), tuple(left_out))


def _turn_axes(arm: PlannedArm, q: Floats) -> list[Floats]:
    """Return the axes about which the tool can turn while its centre stays put."""
    J = arm.jacobian(q)
    in_place = J[3:] @ (np.eye(len(q)) - np.linalg.pinv(J[:3], 1e-6) @ J[:3])
    axes, gains, _ = np.linalg.svd(in_place, full_matrices=False)
    return list(np.eye(3) if np.sum(gains > 1e-3) == 3 else axes.T[gains > 1e-3])


def _held_axes(arm: PlannedArm, q: Floats) -> Floats:
    """Return the axes about which a move holds its orientation: all of them or none."""
    return np.eye(3) if len(_turn_axes(arm, q)) == 3 else _NO_AXES


def _spokes(
    arm: PlannedArm, home: Floats, procedure: Procedure
) -> Iterator[tuple[list[Move], list[str]]]:
    """Yield each axis move and turn, out from home and back, or else why it is left out."""
    held = _held_axes(arm, home)
    # Each test is the first of its alternatives that the arm can make.
    tests: dict[str, list[_Spoke]] = {}
    for name, axis in _AXES.items():
        tests[f"the move along {name}"] = [
            _Spoke(f"move {{}}{name}", procedure.move_m * axis, _NONE, held)
        ]
    # The gripper axis that is least like a world axis tells the most.
    gripper_axes = zip("xyz", arm.gripper_axes(home), strict=True)
    tests["the move along a gripper axis"] = [
        _Spoke(f"move gripper {{}}{name}", procedure.move_m * axis, _NONE, held)
        for name, axis in sorted(gripper_axes, key=lambda named: np.abs(named[1]).max())
    ]
    for number, axis in enumerate(_turn_axes(arm, home)[: procedure.turns], 1):
        about = held if len(held) else axis[None]
        tests[f"turn {number}"] = [
            _Spoke(f"turn {number}", _NONE, procedure.turn_rad * axis, about)
        ]
    kinds = (_WHOLE, _SPLIT) if len(home) >= 3 else (_WHOLE,)
    for what, alternatives in tests.items():
        ways = [(s, each) for some in kinds for each in alternatives for s in some]
        is_blocked = False
        for shares, spoke in ways:
            if not (paths := spoke.paths(arm, home, shares)):
                continue
            if all(map(arm.can_follow, paths)):
                moves = []
                for share, path in zip(shares, paths, strict=True):
                    label = spoke.label.format("+" if share > 0 else "-")
                    moves += [Move(label, path), Move("home", path[::-1])]
                yield moves, []
                break
            is_blocked = True
        else:
            why = "would not keep clear" if is_blocked else "is out of reach of these joints"
            yield [], [f"Left out {what}: it {why}."]


def _rich_stretch(arm: PlannedArm, home: Floats, procedure: Procedure) -> tuple[Floats, list[str]]:
    """Return a swing of all joints that keeps clear, and the joints that swing less for that."""
    amplitude = rich_swing(arm)
    # A joint near one limit swings about a centre that lies further from it.
    centre = np.clip(home, arm.lower + 1.1 * amplitude, arm.upper - 1.1 * amplitude)
    usual = centre + np.outer((-1, 1), amplitude)
    ends = usual.copy()
    while True:
        middle, half = ends.mean(axis=0), (ends[1] - ends[0]) / 2
        path = _rich_path(arm, home, middle, half, procedure)
        if not len(blocked := arm.blocked_on(path)):
            return path, list(itertools.compress(arm.joint_names, (ends != usual).any(axis=0)))
        # Cut the end of a joint's swing that the blocked postures lie most towards, up to home.
        cut = ends + np.outer((1, -1), _CUT * amplitude)
        can = np.array([cut[0] <= home, cut[1] >= home]) & (half > _NARROWEST * amplitude)
        if not can.any():
            raise arm.refusal(blocked, "the joints have no room to swing around home", MORE_ROOM)
        leaning = np.outer((-1, 1), (blocked.mean(axis=0) - middle) / half)
        end = np.argmax(np.where(can, leaning, -np.inf))
        ends.flat[end] = cut.flat[end]


def _rich_path(
    arm: PlannedArm, home: Floats, centre: Floats, amplitude: Floats, procedure: Procedure
) -> Floats:
    """Return a swing of every joint about a centre at a rate of its own, from home and back."""
    count = len(home)
    s = np.linspace(0, 1, 2001)[:, None]
    half_cycles = round(2 * procedure.rich_cycles) - count // 2
    rates = max(half_cycles, 2) + np.random.default_rng(1).permutation(count)
    inward = (centre - home) * np.minimum(1, 20 * rates * np.minimum(s, 1 - s) / np.pi)
    q = home + inward + amplitude * (-1) ** np.arange(count) * np.sin(np.pi * rates * s)
    return np.asarray(np.clip(q, arm.lower, arm.upper))


def _target_tour(arm: PlannedArm, home: Floats, visits: int) -> tuple[list[Move], bool]:
    """Return laps of the targets from home and back, and whether their legs are straight."""
    names, held = [f"target {n}" for n in range(1, TARGETS + 1)], _held_axes(arm, home)
    path = home[None]
    for straight in (True, False):
        for targets in _target_sets(arm, home):
            ring = np.vstack([targets, targets[:1]])
            if not straight:
                legs = list(map(joint_line, [home, *targets], ring))
            elif len(legs := _lines(arm, home, arm.pose(ring), held)) < len(ring):
                continue
            # A redundant arm ends a lap in another posture. The last leg makes up for that.
            closing = legs[-1] + joint_line(0 * home, legs[0][-1] - legs[-1][-1])
            closing = np.clip(closing, arm.lower, arm.upper)
            lap = [*map(Move, names[1:], legs[1:-1]), Move(names[0], closing)]
            last = legs[-2][-1]
            back = (_lines(arm, last, arm.pose(home[None]), held) or [joint_line(last, home)])[0]
            path = np.vstack([*legs[:-1], closing])
            if arm.can_follow(path) and arm.can_follow(path := back):
                laps = [Move(names[0], legs[0]), *(lap * visits)[:-1]]
                return [*laps, Move("home", back)], straight
    raise arm.refusal(
        arm.blocked_on(path), "there is no room for the targets around home", MORE_ROOM
    )


def _target_sets(arm: PlannedArm, home: Floats) -> Iterator[Floats]:
    """Yield sets of postures whose tool centres lie far apart, in ever smaller regions."""
    rng = np.random.default_rng(2)
    for scale in np.linspace(0.7, 0.25, 10):
        q = home + scale * swing(arm.joints, mid_range(arm.joints)) * rng.uniform(
            -1, 1, (100, len(home))
        )
        q = np.clip(q, arm.lower, arm.upper)
        q = np.vstack([home, q[arm.is_clear(q)]])
        if len(q) <= TARGETS:
            continue
        X, chosen = arm.pose(q), [0]
        for _ in range(TARGETS):
            apart = [X.distance_m(X[i]) + 0.01 * X.angle_rad(X[i]) for i in chosen]
            chosen.append(int(np.argmax(np.min(apart, axis=0))))
        yield q[chosen[1:]]


def _lines(arm: PlannedArm, q: Floats, keyframes: Pose, held: Floats) -> list[Floats]:
    """Return the lines through the keyframes, up to the first that cannot be followed."""
    legs = []
    for index in range(len(keyframes)):
        path = arm.line(q, keyframes[index], held)
        if path is None:
            break
        legs.append(path)
        q = path[-1]
    return legs


def _pick_and_place(arm: PlannedArm, q: Floats, home: Floats, task: PickAndPlace) -> list[Move]:
    keyframes: dict[str, Pose] = {}
    for name, X_WO in (("pick", task.X_WO), ("place", task.X_WO_placed)):
        X_WT = X_WO @ task.X_OT
        keyframes |= {f"pre-{name}": _LIFT @ X_WT, name: X_WT, f"post-{name}": _LIFT @ X_WT}
    keyframes["home"] = arm.pose(home)
    legs = _lines(arm, home, Pose.concatenate(list(keyframes.values())), _held_axes(arm, home))
    if len(legs) < len(keyframes):
        name = list(keyframes)[len(legs)]
        goal, near = (np.round(keyframes[n].as_values(), 3).tolist() for n in (name, "home"))
        raise BlockedError(
            f"the arm cannot reach the {name} pose {goal} in a straight line. Move the object or "
            f"change the grasp, to bring the tool nearer to its home pose {near}."
        )
    remedy = "Move the object or change the grasp"
    near = arm.allowing(np.array([leg[-1] for leg in legs]), "the pick-and-place", remedy)
    if len(blocked := near.blocked_on(np.vstack([q, *legs]))):
        raise near.refusal(blocked, "the pick-and-place is not clear", remedy)
    return [Move("initial", joint_line(home, home)), *map(Move, keyframes, legs)]
