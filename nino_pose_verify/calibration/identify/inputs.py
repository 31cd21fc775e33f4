"""What an identification works on, and what to record if that is not enough."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from nino_pose_verify.calibration.flaws import MOST_OBSERVATIONS, with_arm
from nino_pose_verify.calibration.frames_alone import FramesAlone, unkept
from nino_pose_verify.calibration.identify.places import with_places
from nino_pose_verify.calibration.takes import Take, with_clocks
from nino_pose_verify.calibration.together import (
    Together,
    from_one_origin,
    gripper_of,
    with_limbs,
)
from nino_pose_verify.data.frames import same_body
from nino_pose_verify.data.identification_results import LEAST_POSTURES
from nino_pose_verify.data.recording import row_number
from nino_pose_verify.errors import CannotFitError, InputError, naming
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.terms import Flaw, Term
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Ints
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.kinematics.corrections import same_posture
from nino_pose_verify.kinematics.model import KinematicChain, RobotModel
from nino_pose_verify.kinematics.wiring import Wiring
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.pipeline.robot.joints import JointTrack, calculate
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import row_name

#: This bounds the memory of the Jacobian.
_MOST_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Input:
    """One gripper in one recording, whose poses are calculated from its joints."""

    recording: Pipeline
    number: int
    """Which of the user's inputs that is."""
    tracks: Sequence[JointTrack] = ()
    """The joints of every gripper in that recording."""

    @property
    def path(self) -> str:
        """What the user calls it."""
        return str(self.recording.inputs["input"])

    @property
    def model(self) -> RobotModel | None:
        """The given one."""
        return self.recording.robot.feedback.model

    def segment(self, wiring: Wiring) -> Segment:
        """Return its pairs, with gross faults of the joints corrected."""
        given = self.recording.longest
        if not (wiring and given.feedback and self.model):
            return given
        track = _rewired(given.feedback, wiring, self.model)
        assert track.samples.joints is not None
        X_WG, known = calculate(track.chain, track.samples.joints, track.samples.anchor)
        known &= np.isin(track.samples.stamps_ns, given.robot.stamps_ns)
        robot = PoseTimeline(track.samples.stamps_ns, X_WG)[known]
        return replace(given, robot=robot, feedback=track, links=None)


class Inputs:
    """The recordings of one robot. The lists have an entry for each gripper in each recording.

    Raises `InputError` if they do not go together, and `CannotFitError` if they show too little.
    """

    def __init__(
        self,
        grippers: Sequence[Sequence[Input]],
        wiring: Wiring,
        keep: Collection[str],
        flaws: Sequence[type[Flaw]],
    ) -> None:
        # One that has times comes first, as it gives the delay. The latest gives the origin.
        ordered = [
            sorted(each, key=lambda i: (i.recording.longest.is_posture_table, -i.number))
            for each in grippers
        ]
        self.inputs = [one for each in ordered for one in each]
        starts = from_one_origin([each[0].recording.settings for each in ordered], keep)
        terms, settings = zip(*(unkept(keep, each) for each in starts), strict=True)
        takes = [
            with_clocks(_takes(*each, wiring))
            for each in zip(ordered, settings, terms, strict=True)
        ]
        given = self.inputs[0].model
        assert given
        self.wiring, self.given_model, self.model = (
            wiring,
            given,
            wiring.rewired(given) if wiring else given,
        )
        self.chains = [each[0].observations.arm.chain for each in takes if each[0].observations.arm]
        _refuse_other_robots(self.chains, self.model, [each[0].segment for each in takes])

        def observations(gripper: int) -> dict[int, Observations]:
            return {
                one.number: with_limbs(
                    take.observations,
                    gripper,
                    self.chains,
                    [_rewired(t, wiring, given) for t in one.tracks],
                )
                for one, take in zip(ordered[gripper], takes[gripper], strict=True)
            }

        placed = with_places([*map(observations, range(len(takes)))], terms[0], flaws)
        alones = []
        for own, blocks, own_terms in zip(takes, placed, terms, strict=True):
            own = [replace(t, observations=b) for t, b in zip(own, blocks.values(), strict=True)]
            with naming(own[0].observations.settings.namespace * (len(takes) > 1)):
                alones.append(FramesAlone.of(own, own_terms))
        self.together = Together(alones)
        self.takes = [
            replace(
                take,
                observations=self.together.block(
                    gripper, replace(take.observations, frames=fitted.frames)
                ),
            )
            for gripper, alone in enumerate(alones)
            for take, fitted in zip(alone.takes, alone.estimate.stack.blocks, strict=True)
        ]

    @property
    def most_rows(self) -> int:
        """How many rows of each recording are taken."""
        return _MOST_ROWS // len(self.takes)

    def rows(self) -> Stack:
        """Return the observations to fit: every posture, and enough of each motion."""
        blocks = []
        for every in (take.observations for take in self.takes):
            most = min(self.most_rows, MOST_OBSERVATIONS) if every.in_time else self.most_rows
            blocks.append(every.thinned(most))
        rows = Stack.of(blocks, self.together.start)
        return rows.only(rows.known[0])

    def of_gripper(self, gripper: int) -> list[Input]:
        """Return a gripper's inputs, in the user's order."""
        pairs = zip(self.inputs, self.takes, strict=True)
        own = (one for one, take in pairs if gripper_of(take.observations) == gripper)
        return sorted(own, key=lambda one: one.number)

    def notes(self, rows: Stack, gripper: int) -> list[str]:
        """Say how each of a gripper's recordings was read, and how much of it is fitted."""
        said: list[str] = []
        for one in (own := self.of_gripper(gripper)):
            block, notes = rows.blocks[at := self.inputs.index(one)], list(one.recording.notes)
            if self.chains[1:]:  # What one gripper does not use is mostly another's.
                notes = [each for each in notes if getattr(each, "code", "") != "unused"]
            used, count = len(block), len(self.takes[at].segment.mocap)
            if block.in_time:
                notes.append(remark("frames_used", used=used))
            elif used < count:
                notes.append(remark("rows_used", used=used, count=count, most=_MOST_ROWS))
            if len(own) > 1:
                notes = [remark("of_recording", path=one.path, note=note) for note in notes]
            said += notes
        return said

    def moves(self, fit: Stack, gripper: int) -> list[str]:
        """Say which of a gripper's recordings have an origin of their own, if any have."""
        models = Stack.of([take.observations for take in self.takes], fit.values).models
        own = [(one.path, models[self.inputs.index(one)]) for one in self.of_gripper(gripper)]
        if len({model.block.names.place for _, model in own}) == 1:
            return []
        stays = [(path, model) for path, model in own if not model.block.names.place] or own[-1:]
        X_WM = stays[0][1].X_WM
        moved = [
            remark("own_origin", path=path, by=(m.X_WM.distance_m(X_WM), m.X_WM.angle_rad(X_WM)))
            for path, m in own
            if path not in dict(stays)
        ]
        return [remark("places", moved=moved, saved=[*dict(stays)])]

    def names(self, rows: Stack, chosen: Bools) -> list[tuple[str, str]]:
        """Return the input and the row that some of the rows stand for."""
        names = []
        for one, model, own in zip(self.inputs, rows.models, rows.split(chosen), strict=True):
            robot_ns, labels = one.recording.longest.robot.stamps_ns, one.recording.labels
            for stamp_ns in model.stamps_ns[own].tolist():
                row = f"{(stamp_ns - robot_ns[0]) / NS_PER_S:.2f} s"
                if labels:
                    row = row_name(row_number(stamp_ns), labels[robot_ns.searchsorted(stamp_ns)])
                names.append((one.path, row))
        return names


def _takes(
    inputs: Sequence[Input], settings: Settings, terms: Sequence[Term], wiring: Wiring
) -> list[Take]:
    found, segments = [], [one.segment(wiring) for one in inputs]
    for one, segment in zip(inputs, segments, strict=True):
        _refuse_other(segment, segments[0], f"{one.path} and {inputs[0].path}")
        with naming(one.path):
            take = Take.of(segment, settings, terms)
        observations = with_arm(take.observations, segment)[0]
        if not (observations and observations.arm):
            raise CannotFitError(
                f"{one.path} has no measurement at a time when the joints are known. "
                "'nino-verify doctor' says what it holds."
            )
        found.append(replace(take, observations=observations))
    return found


def _rewired(track: JointTrack, wiring: Wiring, model: RobotModel) -> JointTrack:
    if not wiring:
        return track
    assert track.samples.joints is not None
    q = wiring.mixing.true(track.chain.joint_names, track.samples.joints)
    chain = wiring.rewired(model).chain(track.chain.target, track.chain.source)
    return JointTrack(chain, replace(track.samples, joints=q))


def refuse_few(rows: Stack, units: Ints) -> None:
    """Raise unless there are enough different postures to fit some and test on others."""
    count, joints = len(np.unique(units)), len(rows.first.arm.chain.joints)
    if rows.first.block.in_time:
        if not has_moved(rows).any():
            raise CannotFitError(
                "no joint moves. Record 30 s or more in which every joint swings through its "
                "range; 'nino-verify plan' makes such a motion."
            )
    elif count < LEAST_POSTURES:
        raise CannotFitError(
            f"a robot cannot be identified from {count} different postures: it takes "
            f"{LEAST_POSTURES} at least. Record about {max(5 * joints, 20)}, with every joint "
            "moved through its range; 'nino-verify plan --postures' chooses them."
        )


def unmoved_note(rows: Stack) -> list[str]:
    """Name the joints that stood still."""
    if not (names := list(compress(rows.first.arm.chain.joint_names, ~has_moved(rows)))):
        return []
    return [remark("unmoved", joints=names, is_one=len(names) == 1)]


def has_moved(rows: Stack) -> Bools:
    """Return which of the chain's joints take more than one position."""
    return np.asarray(np.ptp(rows.feedback, axis=0) >= same_posture(rows.first.arm.chain))


def _refuse_other(segment: Segment, first: Segment, both: str) -> None:
    """Raise unless one model and one pair of frames can serve both segments."""
    chains = [each.feedback and each.feedback.chain.checksum for each in (segment, first)]
    names = segment.mocap.name, first.mocap.name
    differences = {
        "have different robot models. Give one in robot_model": chains[0] != chains[1],
        "differ in whether an orientation is measured. Identify them one at a time": (
            segment.position_only != first.position_only
        ),
        f"measure different bodies, {names[1]!r} and {names[0]!r}. Use recordings of one marker "
        "body, under one name": all(names) and not same_body(*names),
    }
    for said, differs in differences.items():
        if differs:
            raise InputError(f"{both} {said}.")


def _refuse_other_robots(
    chains: Sequence[KinematicChain], model: RobotModel, segments: Sequence[Segment]
) -> None:
    """Raise unless one model and one fit can serve every gripper."""
    ends = {step.joint.name for chain in chains for step in chain.places}
    for chain, segment in zip(chains, segments, strict=True):
        is_in_model = {chain.target, chain.source} <= {*model.links}
        passed = {step.joint.name for step in chain.steps} - {s.joint.name for s in chain.places}
        if not is_in_model or model.chain(chain.target, chain.source).checksum != chain.checksum:
            why = "have different robot models"
        elif segment.position_only != segments[0].position_only:
            why = "differ in whether an orientation is measured"
        elif passed & ends:
            why = f"have frames that lie on the way to {chain.source!r}"
        else:
            continue
        raise InputError(f"the grippers {why}. Identify them one at a time, with --namespace.")
